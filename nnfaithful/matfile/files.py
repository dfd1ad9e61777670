"""Reading and writing .mat files of every generation, through mat-io."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matio
import numpy as np
from matio.utils import matclass

from mixdata.errors import InputError
from mixdata.files import StrPath, atomic_path
from nnfaithful.matfile.layout import NetworkStruct, from_matlab, map_items, to_matlab

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,62}")
_PARTS = {"nnetInput", "nnetOutput", "nnetLayer", "nnetBias", "nnetWeight"}


def _from_object(classname: str, fields: dict[str, Any]) -> Any:
    if classname == "nnetParam":
        return _plain(fields.get("values", {}))
    plain = (
        _plain(fields["any"]) if "any" in fields else {name: _plain(item) for name, item in fields.items()}
    )
    return NetworkStruct(plain) if classname == "network" else plain  # since 2025 the fields are under 'any'


def _plain(value: Any) -> Any:
    """What mat-io read, in the layout of `matfile.values`. Tables and other objects stay as they are."""
    classname = getattr(value, "classname", None) if type(value).__module__ == matclass.__name__ else None
    if isinstance(value, matclass.MatlabCanonicalEmpty):
        return np.zeros((0, 0))
    if isinstance(value, matclass.MatlabOpaque):
        ours = classname in {"network", "nnetParam", *_PARTS} and isinstance(value.properties, dict)
        return _from_object(value.classname, value.properties) if ours else value
    if isinstance(value, matclass.EmptyMatStruct):
        return {} if value.size == 1 else np.zeros((0, 0))
    if not isinstance(value, np.ndarray):
        return value
    if classname in {"network", "nnetParam", *_PARTS} and value.dtype.names and value.size == 1:
        return _from_object(classname, dict(zip(value.dtype.names, value.item(), strict=True)))
    if type(value) is not np.ndarray:
        return value
    if value.dtype.kind == "U" and value.size <= 1:
        return "".join(value.flat)
    if value.dtype.names and value.size == 1:
        return {name: _plain(item) for name, item in zip(value.dtype.names, value.item(), strict=True)}
    if value.dtype == object and value.size == 1 and value.item() is None:
        return {}
    return map_items(_plain, value) if value.dtype.kind in "OV" else value


def _writable(value: Any) -> Any:
    if isinstance(value, dict):
        if not value:
            return matclass.EmptyMatStruct(np.empty((1, 1), dtype=object))
        record = np.empty((1, 1), [(_checked(name), object) for name in value])
        for name, item in value.items():
            record[name][0, 0] = _writable(item)
        return matclass.MatlabObject(record, "network") if isinstance(value, NetworkStruct) else record
    if isinstance(value, str):
        return np.array([value])
    return map_items(_writable, value) if type(value) is np.ndarray and value.dtype.kind in "OV" else value


def _checked(name: Any) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InputError(
            f"{name!r} cannot name a MATLAB variable or field: use a letter, then letters, digits and _"
        )
    return name


def _read_singly(path: StrPath) -> dict[str, Any]:
    """The variables that can be read, so that one odd object does not cost the whole workspace."""
    variables: dict[str, Any] = {}
    for name in matio.whosmat(str(path)):
        try:
            variables |= matio.load_from_mat(str(path), variable_names=[name])
        except Exception as error:
            warnings.warn(
                f"{path}: the variable '{name}' cannot be read and is left out ({error})", stacklevel=4
            )
    return variables


def read_variables(path: StrPath) -> dict[str, Any]:
    """A file's variables in MATLAB's layout."""
    with Path(path).open("rb") as file:  # so that a missing file is reported as such
        is_marked = file.read(6) == b"MATLAB"
    with warnings.catch_warnings():
        for category in (matclass.MatReadWarning, matclass.MatConvertWarning):
            warnings.simplefilter("ignore", category)
        try:
            variables = matio.load_from_mat(str(path))
        except Exception as error:  # a damaged file fails in the reader in any number of ways
            try:
                variables = _read_singly(path)
            except Exception:
                variables = {}
            if not variables:
                cause = (
                    f"it is cut short, damaged or too large: {error}"
                    if is_marked
                    else "it has no such header"
                )
                raise InputError(f"{path}: not a readable .mat file ({cause})") from None
    return {name: _plain(value) for name, value in variables.items() if not name.startswith("__")}


def write_variables(path: StrPath, variables: Mapping[str, Any], version: str = "v7") -> None:
    """Write variables that are in MATLAB's layout."""
    if version not in ("v7", "v7.3"):
        raise InputError(f"the version of a .mat file must be 'v7' or 'v7.3', not {version!r}")
    prepared = {_checked(name): _writable(value) for name, value in variables.items()}
    with atomic_path(path) as scratch:
        try:
            matio.save_to_mat(str(scratch), prepared, version=version, oned_as="row")
        except (matclass.MatWriteError, TypeError) as error:
            raise InputError(f"{path}: {error}") from None


def _with_suffix(path: StrPath) -> Path:
    path = Path(path)
    return path if path.suffix or path.is_file() else path.with_name(f"{path.name}.mat")


def load(path: StrPath) -> dict[str, Any]:
    """A .mat file's variables by name, with networks, training records and process settings ready for use."""
    variables = read_variables(_with_suffix(path))
    for name, value in variables.items():
        try:
            variables[name] = from_matlab(value)
        except InputError as error:
            raise InputError(f"{path}: '{name}': {error}") from None
    return variables


def save(
    path: StrPath, variables: Mapping[str, Any] | None = None, *, version: str = "v7", **named: Any
) -> None:
    """Write variables, given as a dict or by name, in the layout that MATLAB itself writes."""
    if not isinstance(variables, Mapping | None):
        raise InputError("give each variable its name, as in save(path, net=net)")
    converted = {name: to_matlab(value) for name, value in {**(variables or {}), **named}.items()}
    write_variables(_with_suffix(path), converted, version)
