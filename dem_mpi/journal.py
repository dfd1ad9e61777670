"""A dataset's CSV file, which grows a row at a time and can be continued after a kill.

Beside it, `<name>.json` records the settings. Rows are appended as they finish and sorted at the end.
"""

import csv
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dem_mpi.identity import check_identity, read_record
from mixdata.errors import InputError
from mixdata.files import append_text, write_text
from mixdata.tables import format_rows

DATASET_FORMAT = 1
_REMEDY = "choose another output file, or delete this one"
_LOCK_WAIT_S = 5  # the ranks of a killed job take a moment to end


class Journal:
    def __init__(
        self, path: Path, identity: dict[str, Any], header: list[str], plan: list[list[Any]]
    ) -> None:
        """`plan` holds the leading cells of every row, starting with its number from 1."""
        self.path, self._settings_path = path, path.with_name(path.name + ".json")
        self._header, self._plan = format_rows([header]), plan
        self.lines: dict[int, str] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_WAIT_S)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{path}: another run is writing this file") from None
        try:
            if path.exists() and path.stat().st_size:
                self._resume(identity)
            else:
                write_text(
                    self._settings_path, json.dumps({"format": DATASET_FORMAT, "run": identity}, indent=1)
                )
            self.sort()
        except BaseException:
            self.close()
            raise

    def _resume(self, identity: dict[str, Any]) -> None:
        if not self._settings_path.exists():
            raise InputError(
                f"{self.path}: exists, and has no {self._settings_path.name} beside it; {_REMEDY}"
            )
        check_identity(
            read_record(self._settings_path, DATASET_FORMAT, ("run",))["run"], identity, self.path, _REMEDY
        )
        # What follows the last line end is a row that a kill cut short.
        lines = [f"{line}\n" for line in self.path.read_text("utf-8", "replace").split("\n")[:-1]]
        if lines[:1] != [self._header]:
            raise InputError(f"{self.path}: its columns are not this command's; {_REMEDY}")
        width = self._header.count(",") + 1
        for number, line in enumerate(lines[1:], 2):
            cells = next(csv.reader([line]))
            row = int(cells[0]) if len(cells) == width and cells[0].isdecimal() else 0
            if row > len(self._plan):
                raise InputError(
                    f"{self.path}, line {number}: the file has more specimens than the {len(self._plan)} "
                    "asked for; ask for as many, or choose another output file"
                )
            if not 1 <= row <= len(self._plan) or not line.startswith(
                format_rows([self._plan[row - 1]])[:-1] + ","
            ):
                raise InputError(f"{self.path}, line {number}: is not a specimen of this command; {_REMEDY}")
            self.lines[row] = line

    def succeeded(self) -> set[int]:
        return {row for row, line in self.lines.items() if line.endswith(",ok\n")}

    def append(self, row: int, results: list[Any]) -> None:
        line = format_rows([[*self._plan[row - 1], *results]])
        append_text(self.path, line, sync=True)
        self.lines[row] = line

    def sort(self) -> None:
        write_text(self.path, self._header + "".join(self.lines[row] for row in sorted(self.lines)))

    def close(self) -> None:
        with suppress(OSError):  # Windows removes it on release instead
            Path(self._lock.lock_file).unlink()
        self._lock.release()
