"""File names as a script written on Windows means them."""

import re
from pathlib import Path

from mixdata.files import read_text
from nnfaithful.octave.services import Call

_DRIVE = re.compile(r"[A-Za-z]:/")


def _matched(start: Path, parts: list[str]) -> Path:
    """Follow `parts` from `start`, taking a name in another letter case where the exact one is absent."""
    for part in parts:
        if not (start / part).exists() and start.is_dir():
            alike = sorted(
                entry.name for entry in start.iterdir() if entry.name.casefold() == part.casefold()
            )
            part = alike[0] if alike else part
        start /= part
    return start


def resolve(call: Call, cwd: str, name: str, purpose: str = "read") -> Path:
    """Where `name` is, or is to be written.

    A path on a Windows drive stands for as much of its end as exists under the working folder. Nothing is
    removed on such a guess.
    """
    text = name.replace("\\", "/")
    if not _DRIVE.match(text):
        path = Path(text).expanduser() if text.startswith("~/") else Path(text)
        return _matched(Path(cwd) / path.anchor, list(path.parts[bool(path.anchor) :]))
    parts = [part for part in text[3:].split("/") if part]
    for start in range(len(parts) if purpose != "remove" else 0):
        path = _matched(Path(cwd), parts[start:])
        if path.exists() or ((purpose == "write" or "*" in path.name) and path.parent.is_dir()):
            call.host.note(f"{name} is on a Windows drive; using {path}")
            return path
    return Path(cwd) / name


def find(call: Call, cwd: str, name: str, suffixes: tuple[str, ...]) -> Path:
    """An existing file, whose name may lack its suffix and which may lie in a folder added to the path."""
    for folder in (cwd, *map(str, call.host.mirror.folders)):
        for suffix in suffixes:
            if (path := resolve(call, folder, name + suffix)).is_file():
                return path
    raise FileNotFoundError(2, f"no such file in {cwd}", name)


def locate(call: Call, cwd: str, name: str, purpose: str) -> tuple[str]:
    if not name or "://" in name:
        return (name,)
    path = resolve(call, cwd, name, purpose)
    if purpose == "text" and path.is_file() and not path.read_bytes().isascii():
        copy = call.host.scratch / "text" / path.name
        copy.parent.mkdir(exist_ok=True)
        copy.unlink(missing_ok=True)  # an earlier file of this name may still be open
        copy.write_text(read_text(path), encoding="utf-8", newline="")
        path = copy
    is_unchanged = path == Path(cwd) / name
    return (name if is_unchanged else str(path),)
