"""A network that the user trained on mixes, as a model to design with."""

from dataclasses import dataclass

import numpy as np

from mixdata import Gradation, InputError
from mixdata.tables.mixes import sieves_of_columns
from nnfaithful import Network
from nnfaithful.porosity.prediction import Prediction
from nnfaithful.porosity.regions import Region
from nnfaithful.userdata import saved_names


@dataclass(frozen=True)
class OwnModel:
    net: Network
    sieves_mm: tuple[float, ...]

    @classmethod
    def of(cls, net: Network) -> "OwnModel":
        names = saved_names(net, "input") or []
        sieves = sieves_of_columns(names)
        if sieves is None or net.output.size != 1:
            raise InputError(
                "a design needs a network with one output that `nnfaithful train` fitted to the retained_ "
                f"columns of a dataset; this one's inputs are {', '.join(names) or 'unnamed'}"
            )
        return cls(net, sieves)

    @property
    def _whole(self) -> int:
        """What the whole mix was in the training table: 1, or 100 percent."""
        return 100 if self.net.input.range.max() > 1 else 1

    def trained_part(self, region: Region, to_classes: np.ndarray) -> Region:
        """The mixes whose size classes, `to_classes @ x`, all lie within their range in training."""
        part = region.within(to_classes, self.net.input.range / self._whole)
        if part is None:
            raise InputError(
                f"no mix on offer in band {region.band.name} lies in the range that the network was trained "
                "on; train it on a dataset of this band"
            )
        return part

    def porosity(self, retained: np.ndarray) -> np.ndarray:
        """For each column of retained fractions."""
        return self.net(retained * self._whole)[0]

    def predict(self, gradation: Gradation) -> Prediction:
        retained = np.array(gradation.on_sieves(self.sieves_mm).retained)[:, None]
        return Prediction(float(self.porosity(retained)[0]), "own", True)
