"""Reading text, and writing files without ever leaving half of one."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mixdata.errors import InputError

StrPath = str | os.PathLike[str]

_FOREIGN_WORD = re.compile(rb"[A-Za-z]*[\x80-\xff][^\s'\"%,;]*")
_finished: ContextVar[dict[Path, Path] | None] = ContextVar("finished", default=None)  # scratch: target


@contextmanager
def all_or_none() -> Iterator[None]:
    """The files written in this block appear, in order, only once all of them are complete."""
    if _finished.get() is not None:
        yield
        return
    finished: dict[Path, Path] = {}
    token = _finished.set(finished)
    try:
        yield
        for scratch, target in finished.items():
            scratch.replace(target)
    finally:
        _finished.reset(token)
        for scratch in finished:
            scratch.unlink(missing_ok=True)


@contextmanager
def _scratch_for(path: StrPath) -> Iterator[Path]:
    """A hidden file beside `path`, with the same suffix. Errors name `path`, which the user knows."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target}: is a folder; name a file")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem[:50]}.{os.urandom(4).hex()}.partial{target.suffix}")
    try:
        scratch.touch()
        try:
            yield scratch
        except BaseException:
            scratch.unlink(missing_ok=True)
            raise
    except OSError as error:
        if error.filename is None or str(scratch) in map(str, (error.filename, error.filename2)):
            raise OSError(error.errno, error.strerror or str(error), str(target)) from None
        raise


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` once the block succeeds."""
    with _scratch_for(path) as scratch:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if (finished := _finished.get()) is None:
            scratch.replace(path)
        else:
            finished[scratch] = Path(path)


def check_outputs(*outputs: StrPath | None, inputs: Iterable[StrPath | None] = ()) -> None:
    """Before long work, refuse a file that cannot be written or would replace an input or another output."""
    sources = {Path(source).resolve() for source in inputs if source}
    targets = [Path(output).resolve() for output in outputs if output]
    for output, target in zip(filter(None, outputs), targets, strict=True):
        if target in sources:
            raise InputError(f"{output}: the output would replace the input; choose another name")
        if targets.count(target) > 1:
            raise InputError(f"{output}: is named for two outputs")
        with _scratch_for(output) as scratch:
            scratch.unlink()


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def append_text(path: StrPath, text: str, sync: bool = False) -> None:
    """Add UTF-8 text to a file, or leave it as it was."""
    try:
        with Path(path).open("ab", buffering=0) as file:
            size, rest = file.tell(), memoryview(text.encode())
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                file.truncate(size)
                raise
            if sync:
                os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def read_text(path: StrPath, encoding: str | None = None, errors: str = "strict") -> str:
    """Read a text file in whichever encoding it was saved, without its byte order mark."""
    raw = Path(path).read_bytes()
    if encoding is None and (not raw.isascii() or b"\0" in raw):
        import chardet

        # Among many numbers or much code, a few Chinese words pass for Latin ones, and the reverse.
        words = b" ".join(_FOREIGN_WORD.findall(raw)) or raw
        era = chardet.EncodingEra.MODERN_WEB
        encoding = chardet.detect(words, encoding_era=era, prefer_superset=True)["encoding"]
    try:
        return raw.decode(encoding or "utf-8", errors).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not text; save the file as UTF-8") from None
    except LookupError:
        raise InputError(f"there is no encoding named {encoding}") from None
