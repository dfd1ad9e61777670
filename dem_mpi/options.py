"""The settings as command options, declared once for all commands."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dem_mpi.settings import CALIBRATED_CLOSING_FRICTION, DEFAULT_PEBBLES, Settings
from mixdata.errors import InputError
from mixdata.option_groups import Command, option_group, options_of
from mixdata.options import parse_numbers

if TYPE_CHECKING:
    from dem_mpi.shapes import Shape

_NUMBERS = {
    "diameter_mm": ("--diameter", "Of the mould, in mm."),
    "height_mm": ("--height", "Of the design cylinder that the retained fractions refer to, in mm."),
    "pressure_kpa": ("--pressure", "On each platen, in kPa."),
    "modulus_gpa": ("--modulus", "Effective modulus of the contacts, in GPa."),
    "stiffness_ratio": ("--stiffness-ratio", "Normal over shear stiffness."),
    "friction": ("--friction", "Between bodies."),
    "closing_friction": (
        "--closing-friction",
        "Between bodies while the platens close: the one calibrated setting. "
        f"0.4 is the paper read literally.  [default: {CALIBRATED_CLOSING_FRICTION}, at most --friction]",
    ),
    "wall_friction": ("--wall-friction", "Against the mould and platens."),
    "closing_modulus_gpa": (
        "--closing-modulus",
        "While the platens close, in GPa.  [default: 833 x pressure]",
    ),
    "damping": ("--damping", "Share of its velocity that a body loses in a step while the platens close."),
    "strain_rate": ("--strain-rate", "The most that the column shortens in a step."),
    "loose_fraction": ("--loose-fraction", "Solid fraction of the column as placed."),
    "tolerance": ("--tolerance", "Mean unbalanced over mean contact force, at rest."),
    "max_steps": ("--max-steps", "Give up after so many steps."),
}

SeedOption = Annotated[int, typer.Option("--seed", help="Decides every random draw.")]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", "-j", help="Local cores, without MPI.  [default: all]")
]
FinestOption = Annotated[
    float | None, typer.Option("--finest", metavar="MM", help="Leave out what is finer than this sieve.")
]
_MeshOption = Annotated[
    list[Path] | None, typer.Option("--mesh", help="Clumps fitted to this STL or OBJ stone; may be repeated.")
]
_ShapesOption = Annotated[
    int | None, typer.Option("--shapes", help="Clumps of so many shapes from the library.")
]
_ShapeSeedOption = Annotated[int, typer.Option("--shape-seed", help="Decides the library's shapes.")]
_PebblesOption = Annotated[int, typer.Option("--pebbles", help="Spheres in a clump.")]
_SizesOption = Annotated[
    str | None, typer.Option("--sizes", metavar="LIST", help="Use only these sizes in mm, as of steel balls.")
]


def _shapes(count: int | None, meshes: list[Path] | None, seed: int, pebbles: int) -> tuple["Shape", ...]:
    if count is None and not meshes:
        return ()
    from dem_mpi.parallel.launch import team_on, world
    from dem_mpi.shapes import shape_from_mesh, shape_library

    def fit() -> tuple["Shape", ...]:
        library = () if count is None else shape_library(count, seed, pebbles)
        return library + tuple(shape_from_mesh(mesh, pebbles) for mesh in meshes or ())

    with team_on(world()) as team:
        return team.on_first(fit)  # linear algebra may round differently on another node


def _settings(
    default_shapes: int | None,
    /,
    sizes: _SizesOption = None,
    shapes: _ShapesOption = None,
    mesh: _MeshOption = None,
    shape_seed: _ShapeSeedOption = 0,
    pebbles: _PebblesOption = DEFAULT_PEBBLES,
    **numbers: Any,
) -> Settings:
    count = default_shapes if shapes is None and not mesh else shapes
    if count is None and not mesh and (shape_seed, pebbles) != (0, DEFAULT_PEBBLES):
        raise InputError("--pebbles and --shape-seed describe clumps; add --shapes or --mesh")
    sizes_mm = tuple(parse_numbers(sizes, "--sizes")) if sizes else ()
    return Settings(**numbers, sizes_mm=sizes_mm, shapes=_shapes(count, mesh, shape_seed, pebbles))


def with_settings(default_shapes: int | None = None) -> Callable[[Command], Command]:
    """Replace a command's `settings` parameter by one option a setting."""
    numbers = {name: typer.Option(flag, help=text) for name, (flag, text) in _NUMBERS.items()}
    build = partial(_settings, default_shapes)
    return option_group("settings", build, [*options_of(Settings, numbers), *options_of(build)])
