"""MATLAB's containers as Python sees them: structs, objects with fixed properties, and cell grids."""

import inspect
from typing import Any, ClassVar, Self

import numpy as np

from nnfaithful.unsupported import suggestion


def clone(value: Any) -> Any:
    """A deep copy of the toolbox's values, many times faster than `copy.deepcopy`."""
    kind = type(value)
    if kind in _IMMUTABLE:
        return value
    if kind is list:
        return [clone(item) for item in value]
    if isinstance(value, dict):
        return kind(_cloned_fields(value))
    if kind is np.ndarray and value.dtype == object:
        return np.frompyfunc(clone, 1, 1)(value)
    if kind is np.ndarray and not value.flags.writeable:
        return value
    return value.copy() if hasattr(value, "copy") else value


def _cloned_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: item if type(item) in _IMMUTABLE else clone(item) for name, item in fields.items()}


_IMMUTABLE = frozenset({str, float, int, bool, tuple, type(None)})


class Struct(dict[str, Any]):
    """A dict whose keys are also attributes, in any letter case. `s.lambda_` stands for `s['lambda']`."""

    __slots__ = ()

    def _key(self, name: str) -> str | None:
        if name in self:
            return name
        wanted = name.lower().removesuffix("_")
        return next((key for key in self if key.lower() == wanted), None)

    def __getattr__(self, name: str) -> Any:
        key = self._key(name)
        if key is None:
            raise AttributeError(
                f"no field '{name}'; {suggestion(name, self)}" if self else f"no field '{name}'"
            )
        return self[key]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return list(self)

    def copy(self) -> Self:
        return clone(self)


class Properties:
    """An object with a fixed set of properties, found in any letter case; a misspelt one is an error."""

    _spelling: ClassVar[dict[str, str]]
    _names: ClassVar[frozenset[str]]

    def __init_subclass__(cls) -> None:
        declared = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
        declared += [name for name in dir(cls) if isinstance(getattr(cls, name, None), property)]
        cls._names = frozenset(declared)
        cls._spelling = {name.lower(): name for name in declared if not name.startswith("_")}

    def _spelt(self, name: str) -> str:
        if name.lower() not in self._spelling:
            hint = suggestion(name, self._spelling.values())
            raise AttributeError(f"{type(self).__name__} has no property '{name}'; {hint}")
        return self._spelling[name.lower()]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return object.__getattribute__(self, self._spelt(name))

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name if name in self._names else self._spelt(name), value)

    def copy(self) -> Self:
        """An independent copy, as assignment makes in MATLAB."""
        twin = object.__new__(type(self))
        vars(twin).update(_cloned_fields(vars(self)))
        return twin

    def __copy__(self) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        shown = (f"  {name}: {_brief(getattr(self, name))}" for name in self._spelling.values())
        return "\n".join([type(self).__name__, *shown])


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return str(value.tolist()) if value.size <= 6 else f"[{'x'.join(map(str, value.shape))}]"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return f"[{len(value)} structs]"
    return repr(value)


class Grid:
    """A two-dimensional cell array that takes `grid[i][j]` or `grid[i, j]`."""

    def __init__(self, rows: list[Any]) -> None:
        self._rows = rows

    def __getitem__(self, index: int | tuple[int, int]) -> Any:
        return self._rows[index[0]][index[1]] if isinstance(index, tuple) else self._rows[index]

    def __setitem__(self, index: int | tuple[int, int], value: Any) -> None:
        if not isinstance(index, tuple) and len(self._rows[index]) != 1:
            raise IndexError("give both indices, as in net.LW[1, 0]")
        row, column = index if isinstance(index, tuple) else (index, 0)
        self._rows[row][column] = value

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Any:
        return iter(self._rows)

    def __repr__(self) -> str:
        return repr([list(row) for row in self._rows])
