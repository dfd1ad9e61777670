"""The `nnfaithful` command."""

from pathlib import Path
from typing import Annotated

import typer

from mixdata.commands import JsonFlag, make_app, run_app, to_json, warn
from mixdata.options import SheetOption
from nnfaithful.octave.commands import app as octave_app
from nnfaithful.porosity.commands import app as porosity_app

app = make_app("MATLAB's shallow networks: train them, open MATLAB's files, and run its scripts.")
app.add_typer(porosity_app)
app.add_typer(octave_app)

ModelArgument = Annotated[Path, typer.Argument(help="A .mat file that holds a network.", metavar="NET.mat")]
NameOption = Annotated[
    str | None, typer.Option("--net", help="The network's variable, if there are several.")
]
InputScaling = Annotated[
    str | None,
    typer.Option(
        help="The variable with the mapminmax or mapstd settings that the script applied to inputs, or none."
    ),
]
OutputScaling = Annotated[
    str | None, typer.Option(help="Likewise for the targets; it is undone on the outputs.")
]


@app.command()
def predict(
    model: ModelArgument,
    table: Annotated[Path, typer.Argument(help="CSV, TSV or a workbook, with a row for each sample.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write this table instead of printing.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(help="The input columns in order, separated by commas.")
    ] = None,
    sheet: SheetOption = None,
    name: NameOption = None,
    input_scaling: InputScaling = None,
    output_scaling: OutputScaling = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a saved network's outputs to a table."""
    from mixdata.tables import check_table_output, format_rows, write_table
    from nnfaithful.matfile.choosing import load_network
    from nnfaithful.tabular import predict_table

    if output:
        check_table_output(output, inputs=[table])
    net = load_network(model, name, input_scaling, output_scaling)
    names = [part.strip() for part in columns.split(",")] if columns else None
    result = predict_table(net, table, names, sheet, for_text=not output or output.suffix.lower() != ".xlsx")
    for note in result.notes:
        warn(note)
    merged = result.given | result.outputs
    if output:
        write_table(output, merged)
    if as_json:
        print(to_json({"inputs": result.inputs, "outputs": result.outputs, "in_range": result.in_range}))
    elif not output:
        print(format_rows([list(merged), *zip(*merged.values(), strict=True)]), end="")


@app.command()
def export(
    model: ModelArgument,
    to: Annotated[str, typer.Option(help="python (needs numpy alone), m (MATLAB or Octave) or onnx.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: beside the .mat file.")
    ] = None,
    name: NameOption = None,
    input_scaling: InputScaling = None,
    output_scaling: OutputScaling = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a saved network as a standalone function, with its scaling included."""
    from nnfaithful.exporting import targets
    from nnfaithful.matfile.choosing import load_network

    path = output or targets.default_path(model, to)
    chosen = load_network(model, name, input_scaling, output_scaling)
    targets.export(chosen.net, path, to)
    for note in chosen.notes():
        warn(note)
    print(to_json({"path": path}) if as_json else path)


def main() -> None:
    run_app(app)
