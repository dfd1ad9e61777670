"""Writing a specimen. Rank 0 writes what the ranks send it, a slice of ids at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from dem_mpi.kernels.state import Array
from dem_mpi.parallel.team import Team
from dem_mpi.picture import draw_specimen
from dem_mpi.specimen import Specimen
from mixdata.commands import to_json
from mixdata.files import all_or_none, atomic_path, write_text

_SLICE_IDS = 4096


def _in_id_order(records: Array, team: Team, render: Callable[[Array], Any]) -> Iterator[Any]:
    """On rank 0, `render` of one slice of ids after another. Ranks take turns to sort and render a slice."""
    ids = records["id"].copy()
    last_id = max(team.all_gather(int(ids.max(initial=0))))
    for first_id in range(0, last_id + 1, _SLICE_IDS * team.size):
        bounds = np.searchsorted(ids, first_id + _SLICE_IDS * np.arange(team.size + 1))
        mine = team.route(records[bounds[0] : bounds[-1]], np.diff(bounds))[0]
        yield from team.gather(render(mine.take(np.argsort(mine["id"]))))


def _csv_lines(records: Array) -> bytes:
    line = ",".join("%r" for _ in records.dtype.names or ()) + "\n"
    return "".join([line % row for row in records.tolist()]).encode()


def _write_csv(file: IO[bytes] | None, records: Array, team: Team) -> None:
    if file:
        file.write(",".join(records.dtype.names or ()).encode() + b"\n")
    for lines in _in_id_order(records, team, _csv_lines):
        if file:
            file.write(lines)


def _vtk_arrays(records: Array, start: int) -> list[tuple[str, str, Array]]:
    """The section, name and values of each array that a VTK grid of vertices has for some particles."""
    vertices = np.arange(start, start + len(records))
    data = [name for name in records.dtype.names or () if name not in "xyz"]
    return [
        ("Points", "Points", np.column_stack([records[axis] for axis in "xyz"])),
        ("Cells", "connectivity", vertices),
        ("Cells", "offsets", vertices + 1),
        ("Cells", "types", np.ones(len(records), np.uint8)),
        *(("PointData", name, records[name]) for name in data),
    ]


def _start_vtu(file: IO[bytes], template: Array, count: int) -> list[int]:
    """Write all of the file but its values, and return where each array's values start."""
    sections: dict[str, str] = {}
    offsets, sizes = [0], []
    for section, name, values in _vtk_arrays(template, 0):
        components = 3 if values.ndim == 2 else 1
        kind = {"f": "Float64", "i": "Int64", "u": "UInt8"}[values.dtype.kind]
        sections[section] = sections.get(section, "") + (
            f'<DataArray type="{kind}" Name="{name}" NumberOfComponents="{components}" '
            f'format="appended" offset="{offsets[-1]}"/>\n'
        )
        sizes.append(count * components * values.itemsize)
        offsets.append(offsets[-1] + 8 + sizes[-1])
    file.write(
        '<?xml version="1.0"?>\n'
        '<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">\n'
        f'<UnstructuredGrid>\n<Piece NumberOfPoints="{count}" NumberOfCells="{count}">\n'
        f"{''.join(f'<{section}>{arrays}</{section}>' for section, arrays in sections.items())}"
        '</Piece>\n</UnstructuredGrid>\n<AppendedData encoding="raw">\n_'.encode()
    )
    base = file.tell()
    for offset, size in zip(offsets, sizes, strict=False):
        file.seek(base + offset)
        file.write(size.to_bytes(8, "little"))
    file.seek(base + offsets[-1])
    file.write(b"\n</AppendedData>\n</VTKFile>\n")
    return [base + offset + 8 for offset in offsets[:-1]]


def _write_vtu(file: IO[bytes] | None, records: Array, team: Team) -> None:
    """Written by hand because mesh libraries want the whole specimen in memory."""
    count, written = sum(team.all_gather(len(records))), 0
    cursors = _start_vtu(file, records[:0], count) if file else []
    for chunk in _in_id_order(records, team, lambda chunk: chunk):
        if file:
            for index, (_, _, values) in enumerate(_vtk_arrays(chunk, written)):
                file.seek(cursors[index])
                cursors[index] += file.write(values.tobytes())
        written += len(chunk)


def write_specimen(specimen: Specimen, folder: Path, team: Team) -> None:
    """Write all of the specimen's files. None replaces an earlier one until all are complete."""

    @contextmanager
    def created(name: str) -> Iterator[IO[bytes] | None]:
        if team.rank != 0:
            yield None
            return
        with atomic_path(folder / name) as scratch, scratch.open("wb") as file:
            yield file

    with all_or_none():
        with created("particles.csv") as file:
            _write_csv(file, specimen.particles, team)
        with created("particles.vtu") as file:
            _write_vtu(file, specimen.particles, team)
        if specimen.clumps is not None:
            with created("clumps.csv") as file:
                _write_csv(file, specimen.clumps, team)
        if picture := draw_specimen(specimen, team):
            with atomic_path(folder / "specimen.png") as scratch:
                picture.save(scratch, compress_level=3)
        if team.rank == 0:
            write_text(folder / "result.json", to_json(specimen.summary(), indent=1))
    if team.rank == 0 and specimen.clumps is None:
        (folder / "clumps.csv").unlink(missing_ok=True)  # it would describe an earlier specimen
