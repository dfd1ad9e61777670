"""MATLAB's global stream of uniform random numbers, which initial weights and data splits draw from."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from mixdata.errors import InputError
from nnfaithful.data import Array, Indices
from nnfaithful.structs import Struct
from nnfaithful.unsupported import look_up


class _Generator(Protocol):
    state: Any

    def __init__(self, seed: int) -> None: ...
    def draw(self, count: int) -> Array: ...


class _Twister:
    """MT19937, the default. Its state is 624 words and the position among them."""

    def __init__(self, seed: int) -> None:
        _numpy_twister.seed(seed or 5489)

    def draw(self, count: int) -> Array:
        return _numpy_twister.random_sample(count)

    @property
    def state(self) -> Any:
        _, key, position, *_ = _numpy_twister.get_state()
        return np.append(key, np.uint32(position))

    @state.setter
    def state(self, words: Any) -> None:
        _numpy_twister.set_state(("MT19937", words[:624].astype(np.uint32), int(words[624]), 0, 0.0))


class _Congruential:
    """Park and Miller's generator, which `rand('seed', k)` selects."""

    MODULUS = 2**31 - 1

    def __init__(self, seed: int) -> None:
        swapped = ((seed & 0x7FFF) << 16) + (seed & 0x8000) + (seed >> 16)
        self.state = np.array([min(swapped, self.MODULUS - 1) or 1144108930], dtype=np.uint32)

    def draw(self, count: int) -> Array:
        words = np.array([int(self.state[0]), int(self.state[0]) * 16807 % self.MODULUS])
        while len(words) <= count:  # each pass jumps the whole block ahead by its own length
            words = np.append(words, words * pow(16807, len(words), self.MODULUS) % self.MODULUS)
        self.state = words[count : count + 1].astype(np.uint32)
        return words[1 : count + 1] / self.MODULUS


def _xorshift(word: int) -> int:
    word ^= (word << 13) & 0xFFFFFFFF
    word ^= word >> 17
    return word ^ (word << 5) & 0xFFFFFFFF


class _SubtractWithBorrow:
    """Marsaglia's generator, which `rand('state', k)` selects.

    Its state is 32 fractions, the borrow, the position and a shift register that scrambles the output.
    """

    def __init__(self, seed: int) -> None:
        word = start = seed or 2**31
        fractions = []
        for _ in range(32):
            bits = 0
            for _ in range(53):
                word = _xorshift(word)
                bits = 2 * bits + (word >> 19 & 1)
            fractions.append(math.ldexp(bits, -53))
        self.state = np.array([*fractions, 0.0, 0, start])

    def draw(self, count: int) -> Array:
        *fractions, borrow, position, word = self.state.tolist()
        position, word = int(position), int(word)
        drawn = np.empty(count)
        for index in range(count):
            value = fractions[(position + 20) % 32] - fractions[(position + 5) % 32] - borrow
            value, borrow = (value + 1, 2.0**-53) if value < 0 else (value, 0.0)
            fractions[position], position = value, (position + 1) % 32
            low, word = word, _xorshift(word)
            bits = struct.unpack("Q", struct.pack("d", value))[0] ^ ((word & 0xFFFFF) << 32 | low)
            drawn[index] = struct.unpack("d", struct.pack("Q", bits))[0]
        self.state = np.array([*fractions, borrow, position, word])
        return drawn


_GENERATORS: dict[str, type[_Generator]] = {
    "twister": _Twister,
    "v4": _Congruential,
    "v5uniform": _SubtractWithBorrow,
}
_numpy_twister = np.random.RandomState()
_current = Struct(Type="twister", Seed=0, generator=_Twister(0))


def get_state() -> Struct:
    """The generator's type, seed and state, as MATLAB's `s = rng` gives them."""
    return Struct(Type=_current["Type"], Seed=_current["Seed"], State=_current["generator"].state.copy())


def set_state(settings: Any) -> None:
    """Return to a state from `get_state`."""
    rng(int(np.ravel(settings["Seed"])[0]), settings["Type"])
    _current["generator"].state = np.ravel(settings["State"]).copy()


def rng(seed: Any = None, generator: str | None = None) -> Struct | None:
    """Seed the stream with a whole number, 'default' or 'shuffle'; `s = rng()` and `rng(s)` save and restore.

    `generator` is 'twister', 'v4' (as `rand('seed', k)`) or 'v5uniform' (as `rand('state', k)`).
    """
    if seed is None:
        return get_state()
    if isinstance(seed, dict):
        set_state(seed)
        return None
    if seed == "default":
        seed, generator = 0, "twister"
    elif seed == "shuffle":
        seed = np.random.default_rng().integers(2**32)
    if isinstance(seed, str) or not 0 <= seed < 2**32:
        raise InputError(f"the seed must be a whole number from 0 to 2^32 - 1, not {seed!r}")
    kind = generator or _current["Type"]
    _current.update(generator=look_up(_GENERATORS, kind, "generator")(int(seed)), Type=kind, Seed=int(seed))
    return None


@contextmanager
def seeded_stream(seed: int) -> Iterator[None]:
    """Seed the default generator, and afterwards leave the stream as it was."""
    before = get_state()
    rng(seed, "twister")
    try:
        yield
    finally:
        set_state(before)


def setdemorandstream(seed: int = 0) -> None:
    """Seed the default generator, as MATLAB's examples do."""
    rng(seed, "twister")


def draw(count: int) -> Array:
    """The next `count` numbers of the stream."""
    return _current["generator"].draw(count)


def rand(*size: Any) -> Any:
    """Uniform numbers in (0, 1), filled by column. As in MATLAB, `rand(n)` is n x n and `rand()` a number."""
    if not size:
        return float(draw(1)[0])
    shape = [max(int(length), 0) for length in (np.ravel(size[0]) if len(size) == 1 else size)]
    shape = shape * 2 if len(shape) == 1 else shape
    return draw(math.prod(shape)).reshape(shape, order="F")


def rands(rows: int, columns: int = 1) -> Array:
    """Uniform numbers in (-1, 1)."""
    return 2 * rand(rows, columns) - 1


def randi(limits: Any, *size: Any) -> Any:
    """Whole numbers from 1 to `limits`, or between a pair of limits, both included. These are not indices."""
    low, high = (1, *np.ravel(limits))[-2:]
    return (low + np.floor((high - low + 1) * np.asarray(rand(*size)))).astype(np.int64)[()]


def randperm(n: int) -> Indices:
    """MATLAB's permutation of n items, counted from 0."""
    return np.argsort(draw(int(n)), kind="stable")
