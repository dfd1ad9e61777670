"""Running Debian's LAMMPS on granulab's specimens. Units are mm, N, tonnes and seconds."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DENSITY = 2.65e-9


def lammps_command(ranks: int) -> list[str]:
    return ["mpirun.openmpi", "--allow-run-as-root", "-n", str(ranks), "lmp"] if ranks > 1 else ["lmp"]


def run_lammps(
    spheres: NDArray,
    diameter: float,
    height: float,
    script: str,
    types: NDArray | None = None,
    ranks: int = 1,
) -> str:
    """Read `spheres` (records with x, y, z, radius and perhaps clump), run `script` and return the log."""
    types = np.ones(len(spheres), int) if types is None else types
    ids, half = np.arange(1, len(spheres) + 1), diameter / 2 + 1
    clumped = "clump" in (spheres.dtype.names or ())
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "spheres").open("w") as data:
        data.write(f"spheres\n\n{len(ids)} atoms\n{types.max()} atom types\n")
        data.write(f"{-half} {half} xlo xhi\n{-half} {half} ylo yhi\n-1 {height + 1} zlo zhi\n\nAtoms\n\n")
        columns = [
            ids,
            types,
            2 * spheres["radius"],
            np.full(len(ids), DENSITY),
            *(spheres[k] for k in "xyz"),
        ]
        np.savetxt(data, np.column_stack(columns), "%.17g")
        if clumped:
            data.write("\nMolecules\n\n")
            np.savetxt(data, np.column_stack([ids, spheres["clump"] + 1]), "%d")
        data.flush()
        read = "read_data spheres"
        if clumped:
            read = (
                "atom_modify map array\n"
                + f"fix clumps all property/atom mol ghost yes\n{read} fix clumps NULL Molecules"
            )
        start = "units lj\natom_style sphere\nboundary f f f\nnewton off\ncomm_modify vel yes"
        (Path(folder) / "script").write_text(f"{start}\n{read}\n{script}")
        command = [*lammps_command(ranks), "-in", "script", "-log", "none"]
        finished = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
        )
    if finished.returncode:
        raise SystemExit(f"LAMMPS failed:\n{finished.stdout[-2000:]}{finished.stderr[-2000:]}")
    return finished.stdout


def seconds_per_step(
    spheres: NDArray, diameter: float, height: float, steps: int, skin: float, ranks: int = 1
) -> float:
    """Of a packed specimen with linear contacts and shear history, leaving out LAMMPS's set-up."""
    largest = 2 * spheres["radius"].max()
    collections = " ".join(f"{largest * share * 1.005:g}" for share in (0.25, 0.5, 1))
    motion = "fix move all nve/sphere"
    if "clump" in (spheres.dtype.names or ()):
        motion = (
            f"neigh_modify exclude molecule/intra all\ncomm_modify cutoff {1.5 * largest:g}\n"
            "fix move all rigid/small molecule"
        )
    script = f"""
        pair_style gran/hooke/history 1e5 1e5 0 0 0.4 0
        pair_coeff * *
        neighbor {skin} multi
        neigh_modify delay 0 collection/interval 3 {collections}
        fix platens all wall/gran hooke/history 1e5 1e5 0 0 0 0 zplane 0 {height!r}
        fix mould all wall/gran hooke/history 1e5 1e5 0 0 0 0 zcylinder {diameter / 2}
        fix drag all viscous 1e-3
        {motion}
        timestep 2e-8
        thermo_style custom step
        run 20
        run {steps}
    """
    log = run_lammps(spheres, diameter, height, script, ranks=ranks)
    return float(re.findall(r"Loop time of (\S+)", log)[-1]) / steps
