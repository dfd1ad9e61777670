"""The commands `porosity`, `train`, `study` and `design`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mixdata.commands import JsonFlag, make_app, progress, to_json, warn
from mixdata.errors import InputError
from mixdata.files import all_or_none, check_outputs
from mixdata.options import (
    PassingOption,
    RetainedOption,
    SheetOption,
    SievesOption,
    check_one_source,
    gradation_from_options,
    parse_numbers,
)

if TYPE_CHECKING:
    from nnfaithful.porosity.samples import Samples

app = make_app("Porosity from gradation.")

DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="A table with one sample to a row.")]
TargetOption = Annotated[
    str | None, typer.Option(help="The column to predict. [default: porosity, or the last]")
]
InputsOption = Annotated[
    str | None,
    typer.Option(
        help="Input columns, separated by commas. [default: the retained_ columns, or all numeric ones]"
    ),
]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, help="Seed of the splits and initial weights.")
]
_MAX_WARNINGS = 5


@app.command()
def porosity(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table of mixes.")] = None,
    retained: RetainedOption = None,
    passing: PassingOption = None,
    sieves: SievesOption = None,
    model: Annotated[
        str,
        typer.Option(
            help="published: the paper's networks, to 19 mm. dem: fitted to our simulations, to 26.5 mm, "
            "with an interval. auto: published, but dem where they disagree outside the published range."
        ),
    ] = "auto",
    shape_factor: Annotated[
        bool, typer.Option("--shape-factor", help="Also apply the paper's reduction factor, 0.541 to 0.606.")
    ] = False,
    sheet: SheetOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a table of the results.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Predict the porosity of one mix, or of each mix in a file."""
    from mixdata.tables import Mix, check_table_output, mix_columns, read_mixes, write_table
    from nnfaithful.porosity import reports
    from nnfaithful.porosity.prediction import Prediction, predict_each

    check_one_source(file, retained, passing, sieves)
    if output:
        check_table_output(output, inputs=[file])
    mixes = (
        read_mixes(file, sheet) if file else [Mix("1", gradation_from_options(retained, passing, sieves), "")]
    )
    outcomes = predict_each([mix.gradation for mix in mixes], model)
    records = [reports.prediction_record(outcome, shape_factor) for outcome in outcomes]
    named = [{"name": mix.name} | record for mix, record in zip(mixes, records, strict=True)]
    notes = [
        f"{mix.place} (mix {mix.name}): {record['note']}" if file else record["note"]
        for mix, record in zip(mixes, records, strict=True)
        if record["note"]
    ]
    answers = [outcome for outcome in outcomes if isinstance(outcome, Prediction)]
    if not answers:
        raise InputError(notes[0])
    for note in notes[:_MAX_WARNINGS]:
        warn(note)
    if len(notes) > _MAX_WARNINGS:
        warn(f"{len(notes) - _MAX_WARNINGS} more mixes have notes, which --output and --json give in full")
    if len(answers) < len(mixes):
        warn(f"no porosity for {len(mixes) - len(answers)} of {len(mixes)} mixes")

    columns = reports.prediction_columns(named)
    if output:
        gradations = mix_columns(mix.gradation for mix in mixes)
        notes_column = {"note": [record["note"] for record in records]}
        write_table(output, {**columns, **gradations, **notes_column})
    if as_json:
        print(to_json({"mixes": named} if file else records[0]))
    elif not file:
        print(reports.prediction_text(answers[0], shape_factor))
    else:
        print(f"wrote {len(mixes)} mixes to {output}" if output else reports.aligned(columns))


def _samples(data: Path, target: str | None, inputs: str | None, sheet: str | None) -> "Samples":
    from nnfaithful.porosity.samples import read_samples

    samples = read_samples(data, target, inputs.split(",") if inputs else None, sheet)
    if samples.failed_rows:
        warn(f"{data}: left out {samples.failed_rows} rows whose status is not 'ok'")
    return samples


@app.command()
def train(
    data: DataArgument,
    target: TargetOption = None,
    inputs: InputsOption = None,
    hidden: Annotated[
        int | None,
        typer.Option(min=1, max=200, help="Hidden nodes. [default: one for each input, 4 to 10]"),
    ] = None,
    test: Annotated[float, typer.Option(min=0, help="The share of samples held out, or their count.")] = 0.25,
    restarts: Annotated[int, typer.Option(min=1, max=1000, help="Trainings to choose the best of.")] = 10,
    epochs: Annotated[int, typer.Option(min=1, help="Most epochs of each training.")] = 100,
    seed: SeedOption = 0,
    sheet: SheetOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the network to this .mat file.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(help="The regression plot. [default: beside the network, as NAME-regression.png]"),
    ] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Draw no plot.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a network with the paper's settings, and score it on held-out samples."""
    from nnfaithful.porosity import reports
    from nnfaithful.porosity.training import fit_network

    if output and output.suffix.lower() != ".mat":
        raise InputError(f"{output}: name the network's file .mat")
    if output and not plot:
        plot = output.with_name(f"{output.stem}-regression.png")
    plot = None if no_plot else plot
    samples = _samples(data, target, inputs, sheet)
    check_outputs(output, plot, inputs=[data])
    with progress("training", restarts) as report:
        fit = fit_network(
            samples, hidden, test=test, restarts=restarts, epochs=epochs, seed=seed, report=report
        )
    if fit.r2_test < 0:
        warn("on the held-out samples the network does worse than their mean; use fewer --hidden nodes")
    with all_or_none():
        if output:
            fit.save(output)
        if plot:
            from nnfaithful.porosity.plots import regression_plot

            regression_plot(plot, fit)
    if as_json:
        print(to_json(reports.fit_record(fit) | {"network": output, "plot": plot}))
        return
    print(reports.fit_text(fit))
    written = " and ".join(str(path) for path in (output, plot) if path)
    print(f"wrote {written}" if written else "add -o net.mat to keep the network and its regression plot")


def _counts(text: str | None, option: str) -> list[int] | None:
    if text is None:
        return None
    numbers = parse_numbers(text, option)
    if not all(number >= 1 and number.is_integer() for number in numbers):
        raise InputError(f"{option} takes whole numbers from 1, not {text}")
    return sorted({int(number) for number in numbers})


@app.command()
def study(
    data: DataArgument,
    target: TargetOption = None,
    inputs: InputsOption = None,
    sizes: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Training sizes. [default: 25,50,...,175, as data allow]"),
    ] = None,
    hidden: Annotated[
        str | None, typer.Option(metavar="LIST", help="Node counts. [default: 3,4,...,13]")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=1000, help="Trainings of each combination.")] = 10,
    test: Annotated[int, typer.Option(min=2, help="Test samples of each training.")] = 25,
    seed: SeedOption = 0,
    sheet: SheetOption = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the tables and figures.")
    ] = Path("study"),
    as_json: JsonFlag = False,
) -> None:
    """Find how many samples and hidden nodes a dataset needs (the paper's Table 9, Figures 5 and 6)."""
    from nnfaithful.porosity import reports
    from nnfaithful.porosity.study import run_study

    samples = _samples(data, target, inputs, sheet)
    check_outputs(output / "best.csv", output / "trainings.csv", inputs=[data])
    with progress("repeats", repeats) as report:
        result = run_study(
            samples,
            _counts(sizes, "--sizes"),
            _counts(hidden, "--hidden"),
            repeats=repeats,
            test=test,
            seed=seed,
            report=report,
        )
    result.write(output)
    if as_json:
        print(to_json({"trainings": result.r2.size, "folder": output, **result.best()}))
    else:
        print(
            f"{reports.aligned(result.best())}\nwrote {result.r2.size} trainings and two figures to {output}"
        )


@app.command()
def design(
    band: Annotated[
        str, typer.Option(help="A band such as SMA-13 or G16, or a table holding a lower and an upper limit.")
    ],
    minimize: Annotated[bool, typer.Option("--minimize", help="Find the lowest porosity.")] = False,
    maximize: Annotated[bool, typer.Option("--maximize", help="Find the highest porosity.")] = False,
    target: Annotated[float | None, typer.Option(help="Find a mix with this porosity, such as 0.37.")] = None,
    stockpiles: Annotated[Path | None, typer.Option(help="A table of gradations to blend.")] = None,
    sheet: SheetOption = None,
    network: Annotated[
        Path | None,
        typer.Option(metavar="NET.mat", help="Search with this network from `train`, not the shipped model."),
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the answer by DEM, at its default settings.")
    ] = False,
    replicates: Annotated[int, typer.Option(min=1, max=1000, help="Specimens for --verify.")] = 5,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the mix as a table.")] = None,
    chart: Annotated[
        Path | None, typer.Option(help="The gradation chart. [default: beside the table, as NAME-chart.png]")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the gradation in a band with the lowest, the highest or a target porosity."""
    from mixdata.tables import check_table_output, read_band, read_named_mixes, write_table
    from nnfaithful.porosity import reports
    from nnfaithful.porosity.design import Goal, design_gradation, simulate_porosity

    if minimize + maximize + (target is not None) != 1:
        raise InputError("give one of --minimize, --maximize and --target")
    if target is not None and not 0 < target < 1:
        raise InputError(f"--target is a fraction such as 0.37, not {target:g}")
    goal: Goal = target if target is not None else "lowest" if minimize else "highest"
    limits = read_band(band)
    if output:
        check_table_output(output)
        chart = chart or output.with_name(f"{output.stem}-chart.png")
    check_outputs(output, chart, inputs=[stockpiles, band, network])
    net = None
    if network:
        from nnfaithful.matfile.choosing import load_network

        net = load_network(network).net
    found = design_gradation(limits, goal, read_named_mixes(stockpiles, sheet) if stockpiles else None, net)
    with all_or_none():
        if output:
            write_table(output, reports.design_columns(f"{limits.name} {goal}", found))
        if chart:
            from mixdata.charts import gradation_chart

            gradation_chart(chart, {f"porosity {found.prediction.porosity:.4f}": found.gradation}, limits)
    simulated = []
    if verify:
        with progress("specimens", replicates) as report:
            simulated = simulate_porosity(found.gradation, replicates, report)
    if as_json:
        print(to_json(reports.design_record(found, limits, simulated)))
    else:
        print(reports.design_text(found, limits, simulated))
