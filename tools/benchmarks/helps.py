"""The slowest `--help` of each command."""

from importlib import import_module
from pathlib import Path

import typer
from side_by_side import BIN, command_seconds, print_row, run_parts


def helps(_: Path) -> None:
    for program in ("nnfaithful", "dem-mpi", "ctmeso"):
        group = typer.main.get_group(import_module(f"{program.replace('-', '_')}.cli").app)
        times = {
            name: command_seconds(BIN / program, *name.split(), "--help") for name in ("", *group.commands)
        }
        slowest = max(times, key=times.__getitem__)
        print_row("--help", f"{program} {slowest}", f"slowest of {len(times)}", times[slowest])


if __name__ == "__main__":
    run_parts([helps])
