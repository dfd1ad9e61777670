"""What the porosity commands print and write."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import mean, stdev
from typing import TYPE_CHECKING, Any

from mixdata import Band, InputError
from nnfaithful.porosity.prediction import Prediction

if TYPE_CHECKING:
    from nnfaithful.porosity.design import Design
    from nnfaithful.porosity.training import Fit


def aligned(columns: dict[str, Sequence[Any]]) -> str:
    """Columns as text for a terminal."""

    def shown(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)

    texts = [[name, *map(shown, values)] for name, values in columns.items()]
    widths = [max(map(len, column)) for column in texts]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*texts, strict=True))


def prediction_record(outcome: Prediction | InputError, shape_factor: bool) -> dict[str, Any]:
    """A prediction, or its refusal, as JSON."""
    if isinstance(outcome, InputError):
        return {"porosity": None, "model": None, "in_range": False, "interval": None, "note": str(outcome)}
    return vars(outcome) | ({"shape_reduced": outcome.shape_reduced} if shape_factor else {})


def prediction_columns(records: list[dict[str, Any]]) -> dict[str, Sequence[Any]]:
    """Records as table columns; a range becomes two, and is left out if no mix has one."""
    columns: dict[str, Sequence[Any]] = {}
    for key in ("name", "porosity", "model", "in_range"):
        columns[key] = [record[key] for record in records]
    for key in ("interval", "shape_reduced"):
        ranges = [record.get(key) or (None, None) for record in records]
        if any(low is not None for low, _ in ranges):
            columns[f"{key}_low"], columns[f"{key}_high"] = zip(*ranges, strict=True)
    return columns


def prediction_text(prediction: Prediction, shape_factor: bool = False) -> str:
    about = [f"{prediction.model} model"]
    if prediction.interval:
        about.append("90% interval {:.4f} to {:.4f}".format(*prediction.interval))
    if prediction.in_range:
        about.append("inside its trained range")
    text = f"porosity {prediction.porosity:.4f} ({', '.join(about)})"
    if shape_factor:
        text += "\nwith the paper's shape reduction factor: {:.4f} to {:.4f}".format(
            *prediction.shape_reduced
        )
    return text


def fit_record(fit: "Fit") -> dict[str, Any]:
    return {
        "target": fit.samples.target_name,
        "inputs": fit.samples.input_names,
        "hidden": fit.hidden,
        "n_train": int((~fit.is_test).sum()),
        "n_test": int(fit.is_test.sum()),
        "r2_train": fit.r2_train,
        "mse_train": fit.mse_train,
        "r2_test": fit.r2_test,
        "mse_test": fit.mse_test,
    }


def fit_text(fit: "Fit") -> str:
    record = fit_record(fit)
    sets = ["train", "test"] if fit.is_test.any() else ["train"]
    scores: dict[str, Sequence[Any]] = {
        "set": sets,
        "samples": [record[f"n_{name}"] for name in sets],
        "R2": [record[f"r2_{name}"] for name in sets],
        "MSE": [f"{record[f'mse_{name}']:.3g}" for name in sets],
    }
    inputs = ", ".join(fit.samples.input_names)
    return f"{fit.samples.target_name} from {inputs}, with {fit.hidden} hidden nodes\n{aligned(scores)}"


def design_columns(name: str, design: "Design") -> dict[str, Sequence[Any]]:
    """A job-mix formula's percent passing, and the retained fractions that models take."""
    mix = design.gradation
    passing = {f"passing_{size:g}": [round(100 * mix.passing_at(size), 2)] for size in mix.sieves_mm}
    return {"name": [name], **passing, **{column: [share] for column, share in mix.columns().items()}}


def design_record(design: "Design", band: Band, simulated: list[float]) -> dict[str, Any]:
    mix = design.gradation
    record = {
        "band": band.name,
        "porosity": design.prediction.porosity,
        "interval": design.prediction.interval,
        "sieves_mm": mix.sieves_mm,
        "passing": {
            f"{size:g}": round(100 * share, 2) for size, share in zip(mix.sieves_mm, mix.passing, strict=True)
        },
        "retained": mix.coarser_than().retained,
        "blend": design.blend,
        "bailey": asdict(design.bailey),
    }
    if simulated:
        difference = mean(simulated) - design.prediction.porosity
        record["verified"] = {"porosity": mean(simulated), "difference": difference, "specimens": simulated}
    return record


def design_text(design: "Design", band: Band, simulated: list[float]) -> str:
    sieves = design.gradation.sieves_mm
    curves = {"passing_%": design.gradation, "band_low": band.lower, "band_high": band.upper}
    table: dict[str, Sequence[Any]] = {"sieve_mm": [f"{size:g}" for size in sieves]}
    table |= {name: [f"{100 * mix.passing_at(size):.1f}" for size in sieves] for name, mix in curves.items()}
    lines = [prediction_text(design.prediction), aligned(table)]
    if design.blend:
        lines.append("blend: " + ", ".join(f"{name} {share:.1%}" for name, share in design.blend.items()))
    ratios = {"CA": design.bailey.ca, "FAc": design.bailey.fa_c, "FAf": design.bailey.fa_f}
    shown = (f"{name} {'unknown' if value is None else f'{value:.2f}'}" for name, value in ratios.items())
    lines.append("Bailey ratios: " + ", ".join(shown))
    if simulated:
        scatter = f", s.d. {stdev(simulated):.4f}" if len(simulated) > 1 else ""
        lines.append(
            f"DEM check: {mean(simulated):.4f} (mean of {len(simulated)}{scatter}), "
            f"{mean(simulated) - design.prediction.porosity:+.4f} from the prediction"
        )
    return "\n".join(lines)
