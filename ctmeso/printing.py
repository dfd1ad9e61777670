"""The commands' answers as text and as tables."""

import math
from typing import TYPE_CHECKING, Any

from mixdata.files import StrPath

if TYPE_CHECKING:
    from ctmeso.sieving.estimate import GradationEstimate
    from mixdata import Band


def ratios(summary: dict[str, Any]) -> str:
    values = {name: summary[f"{name}_ratio"] for name in ("void", "aggregate", "mortar")}
    shares = (
        f"{name} " + ("not measured" if v is None or math.isnan(v) else f"{v:.2%}")
        for name, v in values.items()
    )
    return f"slices {summary['slices']}, blank {summary['blank_slices']}, " + ", ".join(shares)


def curve(answer: dict[str, Any]) -> str:
    rows = (
        "{:>9} {:11.1f}   {:5.1f} to {:5.1f}".format(size, value, *answer["prediction_interval"][size])
        for size, value in answer["passing"].items()
    )
    return "\n".join(["Sieve, mm  Passing, %   90% interval", *rows])


def _estimate(label: str, value: float, interval: list[float]) -> str:
    return f"{label} {value:.4g}, 90% prediction interval {interval[0]:.4g} to {interval[1]:.4g}"


def verdict(estimate: "GradationEstimate", band: "Band") -> dict[str, Any]:
    """The estimate's record, with how it stands to a band."""
    outside, doubtful = estimate.outside(band), estimate.doubtful(band)
    notes = [f"Outside {band.name} at {', '.join(outside)} mm."] * bool(outside)
    notes += [
        f"Perhaps outside {band.name} at {', '.join(doubtful)} mm, where only the interval reaches it."
    ] * bool(doubtful)
    notes = estimate.notes + (notes or [f"The estimate lies inside {band.name} at every sieve."])
    return estimate.record() | {
        "band": band.name,
        "outside_band": outside,
        "doubtful_band": doubtful,
        "notes": notes,
    }


def predicted_gradation(answer: dict[str, Any]) -> list[str]:
    bailey = [(name, answer[name]) for name in ("CA", "FA") if name in answer]
    return [
        curve(answer),
        *(_estimate(name, item["value"], item["prediction_interval"]) for name, item in bailey),
    ]


def predicted_mesostructure(answer: dict[str, Any], slices: int) -> list[str]:
    lines = []
    for name, item in answer["parameters"].items():
        keys = [key for key in ("mean", "sd") if key in item]
        lines += [
            name,
            *(_estimate(f"  {key}", item[key], item[f"{key}_prediction_interval"]) for key in keys),
        ]
        if interval := item.get("paper_mean_interval"):
            lines.append(
                f"  the paper's interval for the mean of {slices} slices, without the model's error: "
                f"{interval[0]:.5g} to {interval[1]:.5g}"
            )
    return lines


def write_curve(path: StrPath, name: str, answer: dict[str, Any]) -> None:
    """One row that reads back as a mix, with the intervals after it."""
    from mixdata.tables import write_table

    passing = {f"passing_{size}": [round(value, 2)] for size, value in answer["passing"].items()}
    top = {} if max(answer["passing"].values()) >= 100 else {"passing_26.5": [100.0]}
    intervals = {
        f"{end}_at_{size}": [round(value, 2)]
        for size, interval in answer["prediction_interval"].items()
        for end, value in zip(("low", "high"), interval, strict=True)
    }
    notes = " ".join(answer["notes"] + ["All of the mix is taken to pass 26.5 mm."] * bool(top))
    write_table(path, {"name": [name], **top, **passing, **intervals, "notes": [notes]})
