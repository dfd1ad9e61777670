"""Writing an exported network to a file."""

import json
import re
from pathlib import Path

from mixdata.errors import InputError
from mixdata.files import StrPath, atomic_path, write_text
from nnfaithful.exporting.graph import graph_of
from nnfaithful.exporting.source import matlab_source, python_source
from nnfaithful.model import Network
from nnfaithful.unsupported import look_up
from nnfaithful.userdata import saved_names

_SUFFIXES = {"python": ".py", "m": ".m", "onnx": ".onnx"}
_IDENTIFIER = r"[A-Za-z][A-Za-z0-9_]{0,62}"


def default_path(model: StrPath, to: str) -> Path:
    """A new file beside the .mat file, with a name that can be imported or called."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", Path(model).stem).strip("_")[:50]
    name = f"{stem}_predict" if stem[:1].isalpha() else f"predict_{stem}".rstrip("_")
    path = Path(model).with_name(name + look_up(_SUFFIXES, to, "export format"))
    if path.exists() and b"nnfaithful" not in path.read_bytes()[:300]:
        raise InputError(f"{path} exists and is not an earlier export: choose a name with --output")
    return path


def export(net: Network, path: StrPath, to: str | None = None) -> None:
    """Write the network, with its scaling, as 'python', 'm' or 'onnx'; by default as the file's suffix says.

    The Python file defines `predict(x)`; the MATLAB function is named after its file.
    """
    path = Path(path)
    to = to or look_up({suffix: name for name, suffix in _SUFFIXES.items()}, path.suffix, "export suffix")
    if path.suffix != look_up(_SUFFIXES, to, "export format"):
        raise InputError(f"{path}: a file in the format '{to}' must end in {_SUFFIXES[to]}")
    graph = graph_of(net)
    # As JSON, so that no name can end the comment that it stands in.
    legend = [
        f"The rows of {variable} are {json.dumps(names, ensure_ascii=False)}."
        for variable, side in (("x", "input"), ("y", "output"))
        if (names := saved_names(net, side))
    ]
    if to == "python":
        write_text(path, python_source(graph, "predict", legend))
    elif to == "m":
        if not re.fullmatch(_IDENTIFIER, path.stem):
            raise InputError(
                f"{path}: MATLAB can only call a file named by a letter, then letters, digits and _"
            )
        write_text(path, matlab_source(graph, path.stem, legend))
    else:
        try:
            from nnfaithful.exporting.onnx_model import onnx_bytes
        except ModuleNotFoundError:
            raise InputError("exporting to ONNX needs the extra: pip install 'granulab[onnx]'") from None
        with atomic_path(path) as scratch:
            scratch.write_bytes(onnx_bytes(graph))


def genFunction(net: Network, path: StrPath = "neural_function", *_options: object) -> None:
    """MATLAB's name for the export to a .m function."""
    export(net, Path(path).with_suffix(".m"))
