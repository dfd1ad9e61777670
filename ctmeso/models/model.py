"""A fitted model: its file, and its predictions."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ctmeso.models import variables
from ctmeso.models.equation import Equation, paper_mean_interval
from ctmeso.models.features import Feature
from ctmeso.settings import Settings
from mixdata import Gradation
from mixdata.commands import to_json
from mixdata.errors import InputError
from mixdata.files import StrPath, write_text

MODEL_FORMAT = 1
METHODS = ("stepwise", "ridge")
LEVEL = 0.9
PIXEL_SIZE_SLACK = 1.2
RANGE_SLACK = 0.1
SIMULATED = "The model was trained on simulated specimens."


@dataclass(frozen=True)
class Fit:
    """One target under one method. The errors are those of gradations left out of the fit."""

    equation: Equation
    mae: float
    r2: float | None
    half_width: float
    """Of the 90% prediction interval."""
    observed: tuple[float, ...]
    held_out: tuple[float, ...]


@dataclass(frozen=True)
class Model:
    predicts: str
    """"gradation" or "mesostructure"."""
    fits: dict[str, dict[str, Fit]]
    """By method, then by target."""
    best_method: str
    settings: dict[str, Any]
    pixel_size_range_mm: tuple[float, float]
    specimens: int
    gradations: int
    simulated: bool
    skipped: tuple[str, ...] = ()
    """Targets that too few gradations have a value for."""

    def save(self, path: StrPath) -> None:
        write_text(path, to_json({"kind": "ctmeso model", "format": MODEL_FORMAT, **asdict(self)}))

    def scan_settings(self) -> Settings:
        """The settings with which a new scan has to be analysed."""
        if own := [name for name, value in self.settings.items() if value == "given"]:
            raise InputError(
                f"the model's specimens each had their own {own[0]}: "
                f"run ctmeso analyze first, and give its folder"
            )
        return Settings(
            **{field.name: self.settings.get(field.name, field.default) for field in fields(Settings)}
        )

    def _predict(self, inputs: dict[str, float], method: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Each target's value and interval, and what the answer has to say about itself."""
        method = method or self.best_method
        if method not in self.fits:
            raise InputError(f"the method must be one of {', '.join(self.fits)}, not {method!r}")
        fits = self.fits[method]
        used = {feature.name: feature for fit in fits.values() for feature in fit.equation.features}
        table = {name: np.array([inputs.get(name, np.nan)]) for name in (*inputs, *used)}
        missing = [name for name in used if np.isnan(table[name][0])]
        if len(missing) > len(used) / 5:
            raise InputError(
                f"the model needs {', '.join(missing[:5])}, which this specimen has no value for"
            )
        beyond = {
            name: abs(table[name][0] - (f.low + f.high) / 2) / (f.high - f.low) - 0.5
            for name, f in used.items()
        }
        outside = [name for name, share in beyond.items() if share > RANGE_SLACK]
        if len(far := [name for name in outside if beyond[name] > 1]) > len(used) / 5:
            raise InputError(
                f"{len(far)} of the model's {len(used)} features, such as {far[0]}, lie far outside its "
                "training range; it holds only for mixes and specimen sizes like its own"
            )
        values = variables.constrain({name: fit.equation(table) for name, fit in fits.items()})
        lows, highs = (
            variables.constrain({name: values[name] + sign * fit.half_width for name, fit in fits.items()})
            for sign in (-1, 1)
        )
        results = {}
        for name in fits:
            value = float(values[name][0])
            results[name] = value, [min(value, float(lows[name][0])), max(value, float(highs[name][0]))]
        notes = [SIMULATED] * self.simulated
        if missing:
            notes.append(f"No value for {', '.join(missing)}: the training median stands in.")
        if outside:
            notes.append(
                f"Outside the training range, so the intervals may be too narrow: {', '.join(outside)}."
            )
        about = {
            "level": LEVEL,
            "method": method,
            "in_range": not outside,
            "simulated": self.simulated,
            "notes": notes,
        }
        return results, about

    def predict_gradation(self, summary: Mapping[str, Any], method: str | None = None) -> dict[str, Any]:
        """Percent passing, CA and FA with prediction intervals, from the summary of an analysis."""
        if self.predicts != "gradation":
            raise InputError("this model predicts mesostructure: give it a gradation, with --passing")
        variables.check_settings(summary, self.settings, "the model's specimens")
        finest, coarsest = self.pixel_size_range_mm
        if not finest / PIXEL_SIZE_SLACK <= summary["pixel_size_mm"] <= coarsest * PIXEL_SIZE_SLACK:
            raise InputError(
                f"{summary.get('scan')}: has pixels of {summary['pixel_size_mm']:g} mm, but the model was "
                f"trained at {finest:g} to {coarsest:g} mm, and counts of small objects depend on that"
            )
        results, about = self._predict(variables.mesostructure_inputs(summary), method)
        sieves = {name.removeprefix("passing_"): results.pop(name) for name in variables.PASSING}
        return {
            "passing": {size: value for size, (value, _) in sieves.items()},
            "prediction_interval": {size: interval for size, (_, interval) in sieves.items()},
            **{
                name: {"value": value, "prediction_interval": interval}
                for name, (value, interval) in results.items()
            },
            **about,
        }

    def predict_mesostructure(
        self, gradation: Gradation, method: str | None = None, slices: int = 800
    ) -> dict[str, Any]:
        """Each parameter's mean and deviation over slices; `slices` only sets the paper's interval."""
        if self.predicts != "mesostructure":
            raise InputError(
                "this model predicts gradation: give it a scan, or the results of ctmeso analyze"
            )
        if slices < 2:
            raise InputError(f"the paper's interval needs at least 2 slices, not {slices}")
        results, about = self._predict(variables.gradation_inputs(gradation), method)
        parameters: dict[str, dict[str, Any]] = {}
        for target, (value, interval) in results.items():
            name, _, key = target.rpartition(".")
            parameters.setdefault(name, {}).update({key: value, f"{key}_prediction_interval": interval})
        for item in parameters.values():
            if "sd" in item:
                item["paper_mean_interval"] = list(
                    paper_mean_interval(item["mean"], item["sd"], slices, LEVEL)
                )
        return {"parameters": parameters, **about}


def _fit(stored: dict[str, Any]) -> Fit:
    terms = stored["equation"]
    features = tuple(Feature(**feature) for feature in terms["features"])
    equation = Equation(
        float(terms["intercept"]), features, tuple(map(float, terms["coefficients"])), terms["diagnostics"]
    )
    fit = Fit(
        equation,
        stored["mae"],
        stored["r2"],
        float(stored["half_width"]),
        tuple(stored["observed"]),
        tuple(stored["held_out"]),
    )
    with np.errstate(all="ignore"):
        trial = equation({"": np.zeros(1)} | {feature.name: np.array([np.nan]) for feature in features})
    if not np.isfinite(trial + fit.half_width).all():
        raise ValueError("an equation does not give a number")
    return fit


def load_model(path: StrPath) -> Model:
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored.pop("kind") != "ctmeso model":
            raise ValueError("it is of another kind")
        if (version := stored.pop("format")) != MODEL_FORMAT:
            raise ValueError(f"it has format {version!r}, and this version reads {MODEL_FORMAT}")
        fits = {
            method: {name: _fit(fit) for name, fit in stored["fits"][method].items()} for method in METHODS
        }
        if stored["predicts"] not in ("gradation", "mesostructure") or stored["best_method"] not in METHODS:
            raise ValueError("it does not say what it predicts, or how")
        if stored["predicts"] == "gradation" and any(
            set(variables.PASSING) - set(each) for each in fits.values()
        ):
            raise ValueError("a sieve is missing")
        finest, coarsest = map(float, stored["pixel_size_range_mm"])
        rebuilt = {
            "fits": fits,
            "pixel_size_range_mm": (finest, coarsest),
            "skipped": tuple(stored["skipped"]),
            "simulated": bool(stored["simulated"]),
        }
        return Model(**stored | rebuilt | {"settings": dict(stored["settings"])})
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: is not a model that ctmeso fit wrote ({cause})") from None
