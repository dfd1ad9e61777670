"""The toolbox's networks as scikit-learn estimators, with a row per sample. Needs granulab[sklearn]."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnfaithful.constructors import fitnet, patternnet
from nnfaithful.data import Array
from nnfaithful.helpers import ind2vec
from nnfaithful.stream import seeded_stream
from nnfaithful.training.run import train


class _NetworkEstimator(BaseEstimator):
    """Fitting leaves `net_` and `record_`, and the toolbox's global random stream as it was.

    `random_state=k` gives the numbers of `rng(k)` in MATLAB. `validation_fraction` of the samples decide
    when to stop; none are set aside for testing. `trainFcn=None` is the constructor's default, and
    `train_params` sets any other field of trainParam.
    """

    def __init__(
        self,
        hidden_layer_sizes: Any = (10,),
        *,
        trainFcn: str | None = None,
        transferFcn: str = "tansig",
        epochs: int = 1000,
        validation_fraction: float = 0.15,
        regularization: float = 0.0,
        train_params: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.trainFcn = trainFcn
        self.transferFcn = transferFcn
        self.epochs = epochs
        self.validation_fraction = validation_fraction
        self.regularization = regularization
        self.train_params = train_params
        self.random_state = random_state

    def _train(self, constructor: Any, X: Array, t: Array) -> Self:
        seed = self.random_state
        seed = seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31)
        with seeded_stream(int(seed)):
            net = constructor(self.hidden_layer_sizes)
            net.trainFcn = self.trainFcn or net.trainFcn
            for layer in net.layers[:-1]:
                layer.transferFcn = self.transferFcn
            for name, value in ({"epochs": self.epochs} | (self.train_params or {})).items():
                setattr(net.trainParam, name, value)
            held = self.validation_fraction
            net.divideParam.update(trainRatio=1 - held, valRatio=held, testRatio=0)
            net.performParam.regularization = self.regularization
            if X.shape[0] < 2:
                raise ValueError("a network cannot be fitted to one sample (n_samples=1)")
            self.net_, self.record_ = train(net, X.T, t, progress=False)
        self.n_iter_ = self.record_["num_epochs"]
        return self

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.net_(validate_data(self, X, reset=False, dtype=np.float64).T).T


class NetworkRegressor(MultiOutputMixin, RegressorMixin, _NetworkEstimator):
    """`fitnet`, trained by trainlm unless `trainFcn` says otherwise."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=np.float64)
        self._flat_targets = y.ndim == 1
        return self._train(fitnet, X, np.asarray(y, dtype=np.float64).T)

    def predict(self, X: Any) -> Array:
        y = self._outputs(X)
        return y[:, 0] if self._flat_targets else y


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    """`patternnet`, trained by trainscg unless `trainFcn` says otherwise."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("a classifier needs more than one class")
        return self._train(patternnet, X, ind2vec(indices))

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)

    def predict(self, X: Any) -> Any:
        chosen = self._outputs(X).argmax(axis=1)
        return self.classes_[chosen]
