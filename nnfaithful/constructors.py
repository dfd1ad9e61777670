"""Feed-forward networks under each of MATLAB's names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mixdata.errors import InputError
from nnfaithful.data import as_matrix, cell2mat, check_not_columns, check_same_samples, is_empty
from nnfaithful.initialisation import initialise, remember
from nnfaithful.model import Network
from nnfaithful.parts import whole_number
from nnfaithful.stream import draw
from nnfaithful.structs import Struct

PROCESSING = ("removeconstantrows", "mapminmax")
PLOTS = ("plotperform", "plottrainstate", "ploterrhist", "plotregression")


def layer_sizes(sizes: Any) -> list[int]:
    counts = [] if is_empty(sizes) else [whole_number(size, "a layer's size") for size in np.ravel(sizes)]
    if 0 in counts:
        raise InputError("a layer needs at least one neuron")
    return counts


def stack(sizes: Sequence[int], transfers: Sequence[str], cascade: bool = False, inputs: int = 1) -> Network:
    """Layers in a row, each fed by the one before or, in a cascade, by the input and all before."""
    count = len(sizes)
    net = Network(inputs, count)
    net.biasConnect[:] = net.outputConnect[-1] = True
    net.inputConnect[: count if cascade else 1] = True
    net.layerConnect[:] = np.tri(count, k=-1) if cascade else np.eye(count, k=-1)
    for index, (layer, size, transfer) in enumerate(zip(net.layers, sizes, transfers, strict=True)):
        name = "Output" if index == count - 1 else "Hidden" if count == 2 else f"Hidden {index + 1}"
        layer.size, layer.transferFcn, layer.initFcn, layer.name = size, transfer, "initnw", name
    net.adaptFcn = "adaptwb"
    return net


def _set_learning(net: Network, learnFcn: str = "learngdm") -> None:
    for part, _ in net.blocks():
        part.learnFcn = learnFcn
        part.learnParam = Struct(lr=0.01, mc=0.9) if learnFcn == "learngdm" else Struct(lr=0.01)


def unsized(name: str, hiddenSizes: Any, trainFcn: str, cascade: bool = False, inputs: int = 1) -> Network:
    """A network with today's defaults, which its first `train` sizes to the data."""
    hidden = layer_sizes(hiddenSizes)
    net = stack([*hidden, 0], ["tansig"] * len(hidden) + ["purelin"], cascade, inputs)
    net.name, net.trainFcn, net.divideFcn, net.plotFcns = name, trainFcn, "dividerand", list(PLOTS)
    _set_learning(net)
    for port in (*net.inputs, net.output):
        port.processFcns = PROCESSING
    return net


def feedforwardnet(hiddenSizes: Any = 10, trainFcn: str = "trainlm") -> Network:
    """Tansig hidden layers and a linear output."""
    return unsized("Feed-Forward Neural Network", hiddenSizes, trainFcn)


def fitnet(hiddenSizes: Any = 10, trainFcn: str = "trainlm") -> Network:
    """`feedforwardnet`, under the name for function fitting."""
    net = unsized("Function Fitting Neural Network", hiddenSizes, trainFcn)
    net.plotFcns.append("plotfit")
    return net


def cascadeforwardnet(hiddenSizes: Any = 10, trainFcn: str = "trainlm") -> Network:
    """Like `feedforwardnet`, but each layer takes the input and every earlier layer."""
    return unsized("Cascade-Forward Neural Network", hiddenSizes, trainFcn, cascade=True)


def patternnet(
    hiddenSizes: Any = 10, trainFcn: str = "trainscg", performFcn: str = "crossentropy"
) -> Network:
    """A classifier: targets have a 1 in the row of each sample's class, and outputs are probabilities."""
    net = unsized("Pattern Recognition Neural Network", hiddenSizes, trainFcn)
    net.layers[-1].transferFcn, net.performFcn = "softmax", performFcn
    net.output.processParams[-1].ymin = 0.0
    net.plotFcns[-1:] = ["plotconfusion", "plotroc"]
    draw(21)  # MATLAB's constructor uses up this many, whatever the network's size
    return net


def _names(given: Any, default: Sequence[str]) -> list[str]:
    """Function names, with the defaults for those left out."""
    names = [] if is_empty(given) else [given] if isinstance(given, str) else list(np.ravel(given))
    return [str(name) for name in [*names, *default[len(names) :]]][: len(default)]


def _from_ranges(cascade: bool, ranges: Any, sizes: Any, TF: Any = None, *functions: Any) -> Network:
    counts = layer_sizes(sizes)
    net = stack(counts, _names(TF, ["tansig"] * len(counts)), cascade)
    net.input.range = net.input.exampleInput = ranges
    for layer in net.layers:
        layer.name = "Layer"
    return _finish(net, *functions)


def _from_data(
    cascade: bool,
    version: int,
    P: Any,
    T: Any,
    S: Any = None,
    TF: Any = None,
    BTF: Any = None,
    BLF: Any = None,
    PF: Any = None,
    IPF: Any = None,
    OPF: Any = None,
    DDF: Any = None,
) -> Network:
    p, t, hidden = cell2mat(P, "the inputs"), cell2mat(T, "the targets"), layer_sizes(S)
    check_not_columns(p, t)
    # Otherwise they may be ranges, or separate examples.
    if max(len(p), len(t)) > min(p.shape[1], t.shape[1]) != 2:
        check_same_samples(p, t)
    net = stack([*hidden, 0], _names(TF, ["tansig"] * len(hidden) + ["purelin"]), cascade)
    output = net.output
    usual = ("fixunknowns", *PROCESSING) if version <= 6 or np.isnan(p).any() else PROCESSING
    net.input.processFcns = usual if IPF is None else IPF
    output.processFcns = PROCESSING if OPF is None else OPF
    net.input.exampleInput, output.exampleOutput = p, t
    net.divideFcn = "dividerand" if DDF is None else DDF
    if version <= 6 and "valRatio" in net.divideParam:
        net.divideParam.update(trainRatio=0.6, valRatio=0.2, testRatio=0.2)
    return _finish(net, BTF, BLF, PF)


def _finish(net: Network, BTF: Any = None, BLF: Any = None, PF: Any = None) -> Network:
    net.trainFcn, net.performFcn = _names(BTF, ["trainlm"])[0], _names(PF, ["mse"])[0]
    net.plotFcns = ["plotperform", "plottrainstate", "plotregression"]
    _set_learning(net, _names(BLF, ["learngdm"])[0])
    return initialise(net)


def _is_old_form(P: Any, T: Any, third: Any = None, *_rest: Any) -> bool:
    if not is_empty(third):
        return isinstance(np.ravel(third)[0], str)
    sizes = cell2mat(T)
    return (
        cell2mat(P).shape[1] == 2 and min(sizes.shape) == 1 and bool(((sizes >= 1) & (sizes % 1 == 0)).all())
    )


def _either_form(cascade: bool, version: int, args: tuple[Any, ...]) -> Network:
    old_form = _is_old_form(*args)
    net = _from_ranges(cascade, *args) if old_form else _from_data(cascade, version, *args)
    net.version = str(version)
    if version <= 6 and net.trainFcn == "trainlm":
        net.trainParam.update(min_grad=1e-10, mem_reduc=1)
    return net


def newff(P: Any, T: Any, *args: Any, version: int = 8) -> Network:
    """An initialised feed-forward network, from either of MATLAB's forms.

    `newff(P, T, S, TF, BTF, BLF, PF, IPF, OPF, DDF)` takes data and the hidden sizes; it scales and splits.
    `newff(ranges, sizes, TF, BTF, BLF, PF)` takes every layer's size and does neither.
    `version=6` gives the defaults and the trainlm rule of 2009.
    """
    return _either_form(False, version, (P, T, *args))


def newcf(P: Any, T: Any, *args: Any, version: int = 8) -> Network:
    """Like `newff`, but each layer takes the input and every earlier layer."""
    return _either_form(True, version, (P, T, *args))


def newfit(P: Any, T: Any, *args: Any) -> Network:
    """`newff`, under its 2008 name for function fitting."""
    return _from_data(False, 8, P, T, *args)


def newpr(P: Any, T: Any, S: Any = None, TF: Any = None, BTF: Any = None, *args: Any) -> Network:
    """The classifier of 2008: `newff` with a tansig output layer and trainscg."""
    transfers = _names(TF, ["tansig"] * (len(layer_sizes(S)) + 1))
    return _from_data(False, 8, P, T, S, transfers, _names(BTF, ["trainscg"])[0], *args)


def from_weights(
    weights: Sequence[Any],
    biases: Sequence[Any],
    transferFcns: Sequence[str] | None = None,
    input_range: Any = None,
    output_range: Any = None,
) -> Network:
    """A feed-forward network with given weights, one matrix (neurons x inputs) and one bias per layer.

    A range, with a row [least, greatest] for each element, adds mapminmax to [-1, 1] on its side.
    """
    matrices = [as_matrix(matrix, "a weight") for matrix in weights]
    transfers = _names(transferFcns, ["tansig"] * (len(matrices) - 1) + ["purelin"])
    net = stack([len(matrix) for matrix in matrices], transfers)
    net.trainFcn, net.divideFcn = "trainlm", "dividerand"
    net.input.size = matrices[0].shape[1]
    for port, limits in ((net.input, input_range), (net.output, output_range)):
        if limits is not None:
            port.processFcns, port.range = "mapminmax", limits
    net.IW[0, 0] = matrices[0]
    for index, matrix in enumerate(matrices[1:]):
        net.LW[index + 1, index] = matrix
    net.b = [np.ravel(bias) for bias in biases]
    return remember(net)
