"""Choosing a model for a mix, and asking it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mixdata.errors import InputError
from mixdata.gradation import Gradation
from nnfaithful.porosity import dem_model, published

MODELS = ("auto", "published", "dem")
AGREEMENT = 0.01  # an extrapolation further than this from the dem model is not trusted
SHAPE_FACTORS = (0.541, 0.606)  # the paper's Equations 10 and 11


@dataclass(frozen=True)
class Prediction:
    """The porosity of a mix's stone above 2.36 mm, as spheres compacted at 600 kPa."""

    porosity: float
    model: str  # "Gradation-13", "Gradation-16" or "dem"
    in_range: bool  # of the model asked for; "auto" asks for the published networks
    interval: tuple[float, float] | None = None  # holds 90% of simulated specimens; the dem model only
    note: str = ""

    @property
    def shape_reduced(self) -> tuple[float, float]:
        """The porosity times the paper's reduction factors for real aggregate shapes."""
        return self.porosity * SHAPE_FACTORS[0], self.porosity * SHAPE_FACTORS[1]


def predict_porosity(gradation: Gradation, model: str = "auto") -> Prediction:
    """Predict one mix's porosity; a mix that the model cannot represent raises `InputError`.

    "published" is the paper's Gradation-13 or Gradation-16 network, by the largest stone. "dem" is fitted to
    our own specimens. "auto" is "published", but "dem" where, outside its range, the two disagree.
    """
    (outcome,) = predict_each([gradation], model)
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def predict_each(gradations: Sequence[Gradation], model: str = "auto") -> list[Prediction | InputError]:
    """`predict_porosity` for many mixes at once, with the refusal in place of each that has no answer."""
    if model not in MODELS:
        raise InputError(f"unknown model {model!r}; choose from {', '.join(MODELS)}")
    outcomes: dict[int, Prediction | InputError] = {}
    wanted: dict[str, dict[int, tuple[float, ...]]] = {name: {} for name in (*published.NETWORKS, "dem")}
    for index, gradation in enumerate(gradations):
        try:
            name = _model_for(gradation, model)
            wanted[name][index] = gradation.on_sieves(_sieves_mm(name)).retained
        except InputError as refusal:
            outcomes[index] = refusal

    for name in published.NETWORKS:
        if wanted[name]:
            retained = np.array(list(wanted[name].values())).T
            porosities = published.published_network(name)(retained)[0].tolist()
            notes = published.range_notes(name, retained)
            for index, porosity, note in zip(wanted[name], porosities, notes, strict=True):
                outcomes[index] = Prediction(porosity, name, not note, note=note)
                if model == "auto" and note:
                    wanted["dem"][index] = gradations[index].on_sieves(dem_model.SIEVES_MM).retained

    if wanted["dem"]:
        answers = _ask_dem(np.array(list(wanted["dem"].values())).T)
        for index, answer in zip(wanted["dem"], answers, strict=True):
            extrapolated = outcomes.get(index)
            if not isinstance(extrapolated, Prediction):
                outcomes[index] = answer
            elif abs(extrapolated.porosity - answer.porosity) > AGREEMENT:
                notes = [extrapolated.note, "the dem model answers instead", answer.note]
                outcomes[index] = replace(answer, in_range=False, note="; ".join(filter(None, notes)))
            else:
                note = f"{extrapolated.note}; --model dem gives {answer.porosity:.4f}"
                outcomes[index] = replace(extrapolated, note=note)
    return [outcomes[index] for index in range(len(gradations))]


def _sieves_mm(name: str) -> tuple[float, ...]:
    return dem_model.SIEVES_MM if name == "dem" else published.NETWORKS[name].sieves_mm


def _model_for(gradation: Gradation, model: str) -> str:
    """The first model that can represent the mix."""
    if gradation.passing_at(dem_model.SIEVES_MM[-1]) == 1:
        raise InputError("the mix has no stone above 2.36 mm")
    names = ["dem"] if model == "dem" else list(published.NETWORKS)
    for name in names:
        if gradation.max_size_mm <= _sieves_mm(name)[0]:
            return name
    limit_mm = _sieves_mm(names[-1])[0]
    stone = gradation.coarser_than()
    stone = stone.on_sieves(size for size in stone.sieves_mm if size <= stone.max_size_mm)
    passing = ",".join(f"{100 * share:.6g}" for share in stone.passing)
    sieves = ",".join(f"{size:g}" for size in stone.sieves_mm)
    other = "use --model dem, or " if gradation.max_size_mm <= dem_model.SIEVES_MM[0] else ""
    raise InputError(
        f"{100 * (1 - gradation.passing_at(limit_mm)):.3g}% of the mix is above {limit_mm:g} mm, which "
        f"{'the dem model' if model == 'dem' else 'the published networks'} cannot represent; "
        f"{other}simulate it: dem-mpi compact --passing {passing} --sieves {sieves}"
    )


def _ask_dem(retained: np.ndarray) -> list[Prediction]:
    columns = dem_model.porosity(retained), dem_model.half_width(retained), retained.sum(axis=0)
    answers = []
    for porosity, half_width, stone in np.column_stack(columns).tolist():
        note = ""
        if stone < dem_model.LEAST_STONE - 1e-9:
            note = f"only {stone:.1%} of the mix is above 2.36 mm; "
            note += f"the dem model was trained from {dem_model.LEAST_STONE:.0%}"
        interval = porosity - half_width, porosity + half_width
        answers.append(Prediction(porosity, "dem", not note, interval, note))
    return answers
