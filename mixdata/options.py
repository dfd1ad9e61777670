"""The command options that describe one mix."""

import re
from collections.abc import Callable
from typing import Annotated

import typer

from mixdata.errors import InputError
from mixdata.gradation import Gradation, Sieves
from mixdata.sieves import SERIES, parse_sieve

RetainedOption = Annotated[
    str | None,
    typer.Option(
        "--retained",
        metavar="LIST",
        help="Fraction or percent of the whole mix in each size class, coarsest first. "
        "4 values mean 16 ... 2.36 mm, 5 mean 19 ... 2.36 mm.",
    ),
]
PassingOption = Annotated[
    str | None,
    typer.Option(
        "--passing",
        metavar="LIST",
        help="Percent or fraction passing each sieve, from 100% down. 6 values mean 19 ... 2.36 mm.",
    ),
]
SievesOption = Annotated[
    str | None,
    typer.Option(
        "--sieves",
        metavar="LIST",
        help="The sieves, in mm or by US name (3/8in, #4); or 'us' for the US series down to 2.36 mm.",
    ),
]
SheetOption = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME", help="The workbook's sheet, if not the first with data."),
]


def _items(text: str) -> list[str]:
    return [item.strip() for item in re.split("[,，]", text.strip().strip("[]"))]


def parse_numbers(text: str, option: str) -> list[float]:
    """The numbers in a list separated by commas or spaces; `option` names it in errors."""
    numbers = []
    for item in _items(text):
        for word in item.split() or [""]:
            try:
                numbers.append(float(word.removesuffix("%")))
            except ValueError:
                raise InputError(
                    f"{option}: {word!r} is not a number; write a list such as 6,30,16"
                ) from None
    return numbers


def _parse_sieves(text: str | None) -> Sieves:
    if text is None or text.casefold() in SERIES:
        return text
    sizes = []
    for item in _items(text):
        size = parse_sieve(item)
        if size is None:
            raise InputError(f"--sieves: {item!r} is neither a size in mm nor a US sieve such as 3/8in or #4")
        sizes.append(size)
    return sizes


def check_one_source(file: object, retained: str | None, passing: str | None, sieves: str | None) -> None:
    if file and (retained or passing or sieves):
        raise InputError("give either a file or --retained, --passing and --sieves, not both")


def gradation_from_options(retained: str | None, passing: str | None, sieves: str | None = None) -> Gradation:
    """The mix that `--retained` or `--passing`, with `--sieves`, describes."""
    build: Callable[[list[float], Sieves], Gradation]
    if retained is not None and passing is None:
        option, text, build = "--retained", retained, Gradation.from_retained
    elif passing is not None and retained is None:
        option, text, build = "--passing", passing, Gradation.from_passing
    else:
        raise InputError(
            "give the mix by one of --retained and --passing, such as --retained 0.06,0.30,0.16,0.33"
        )
    values, sizes = parse_numbers(text, option), _parse_sieves(sieves)
    if "%" in text:
        values = [value / 100 for value in values]
        if max(values) > 1:
            raise InputError(f"{option}: {100 * max(values):g}% is more than the whole mix")
    try:
        return build(values, sizes)
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
