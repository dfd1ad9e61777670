"""Where figures go."""

import re
import shutil
import signal
import subprocess
from pathlib import Path

from mixdata.errors import GranulabError, InputError
from mixdata.files import atomic_path
from nnfaithful.octave.services import Call
from nnfaithful.octave.services.paths import resolve

_WRITABLE = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pdf", ".eps", ".svg"}
# Octave leaves line breaks in labels, which gnuplot wants escaped.
_LABEL = re.compile(rb'(?:title|label) "(?:[^"\\]|\\.)*"', re.DOTALL)
_LEGEND = re.compile(rb"^set key (?=inside|outside)", re.MULTILINE)
_SUFFIX_OF_TYPE = {"jpeg": "jpg", "tiff": "tif", "tiffn": "tif", "epsc": "eps", "meta": "emf"}


def keeps_figures(call: Call) -> tuple[bool]:
    return (call.host.figures is not None,)


def keep_figure(call: Call, drawn: str) -> None:
    """Store a figure that is being closed, or is still open at the end, under the next number."""
    host = call.host
    assert host.figures is not None
    path = host.figures / f"figure{len(host.saved_figures) + 1}.png"
    keep_picture(call, drawn, str(path))
    host.saved_figures.append(path)


def picture_name(call: Call, cwd: str, name: str, kind: str) -> tuple[str]:
    """The file that `saveas` or `print` writes."""
    if not re.search(r"\.[A-Za-z]{3,4}$", name):
        name += "." + _SUFFIX_OF_TYPE.get(kind.lower(), kind.lower())
    path = resolve(call, cwd, name, "write")
    if path.suffix.lower() not in _WRITABLE:
        call.host.note(
            f"{path.suffix} files cannot be written; such figures are saved as NAME{path.suffix}.png"
        )
        path = path.with_name(path.name + ".png")
    if not path.parent.is_dir():
        raise InputError(f"{name}: the folder {path.parent} does not exist")
    return (str(path),)


def keep_picture(call: Call, drawn: str, wanted: str) -> None:
    with atomic_path(wanted) as scratch:
        if Path(drawn).suffix == scratch.suffix.lower():
            shutil.copyfile(drawn, scratch)
        else:
            from PIL import Image

            with Image.open(drawn) as picture:
                picture.convert("RGB").save(scratch, quality=95 if "jp" in scratch.suffix.lower() else None)


def run_gnuplot(call: Call, program: str, commands: str) -> None:
    script = Path(commands)
    text = _LABEL.sub(lambda label: label[0].replace(b"\n", rb"\n"), script.read_bytes())
    script.write_bytes(_LEGEND.sub(b"set key opaque ", text))  # or lines would cross the legend
    done = subprocess.run(
        [program, commands], cwd=call.host.scratch, capture_output=True, stdin=subprocess.DEVNULL, check=False
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-300:]
        raise GranulabError(
            f"gnuplot: {said or (signal.strsignal(-done.returncode) if done.returncode < 0 else 'failed')}"
        )
