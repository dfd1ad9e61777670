"""The `ctmeso` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ctmeso import printing
from ctmeso.options import Reading, Workers, with_reading, with_settings
from ctmeso.settings import Settings
from mixdata.commands import JsonFlag, make_app, progress, run_app, to_json, warn
from mixdata.errors import InputError
from mixdata.files import all_or_none, check_outputs
from mixdata.options import PassingOption, RetainedOption, SheetOption, SievesOption, gradation_from_options

app = make_app("Mesostructure parameters and gradation of asphalt and concrete, from CT slices.")
BandOption = Annotated[
    str | None, Option("--band", metavar="NAME", help="A band such as SMA-13, or a table of limits.")
]
PlotOption = Annotated[
    Path | None, Option("--plot", metavar="FILE", help="Write a chart: .png, .svg or .pdf.")
]
CurveOption = Annotated[
    Path | None, Option("-o", "--output", metavar="TABLE", help="Write the gradation as a table of one mix.")
]
SCAN_HELP = "A folder of slices, a multi-page TIFF, a DICOM series, a raw volume or one image."


@app.command()
@with_settings
@with_reading
def analyze(
    scans: Annotated[list[Path], Argument(metavar="SCAN...", help=SCAN_HELP)],
    reading: Reading,
    settings: Settings,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Folder for tables and report.")
    ] = None,
    masks: Annotated[
        bool, Option("--masks", help="Write phases.tif: 0 outside, 1 void, 2 mortar, 3 aggregate.")
    ] = False,
    report: Annotated[bool, Option("--report/--no-report", help="Write report.html.")] = True,
    workers: Workers = None,
    as_json: JsonFlag = False,
) -> None:
    """Segment scans and measure their voids and stones.

    Several scans go into one folder each, and a repeated command skips those that are finished.
    """
    import ctmeso
    from ctmeso.batch import SPECIMENS

    if output is None and (masks or len(scans) > 1):
        raise InputError("give -o DIR for the masks, or for the results of several scans")
    if output and (len(scans) > 1 or (output / SPECIMENS).exists()):
        batch = ctmeso.analyze_many(
            scans,
            lambda path: reading.open(Path(path), settings.photo),
            output,
            settings,
            masks=masks,
            report=report,
            workers=workers,
        )
        for name, summary in batch.summaries.items():
            for note in summary["notes"]:
                warn(f"{name}: {note}")
        lines = [f"{name}: {printing.ratios(summary)}" for name, summary in batch.summaries.items()]
        print(
            to_json({"specimens": batch.summaries, "resumed": batch.resumed, "failed": batch.failed})
            if as_json
            else "\n".join(lines)
        )
        if batch.failed:
            raise InputError(
                f"{len(batch.failed)} of {len(scans)} scans failed:\n  " + "\n  ".join(batch.failed.values())
            )
        return
    with reading.open(scans[0], settings.photo) as scan, progress("slices", len(scan)) as advance:
        if output:
            analysis = ctmeso.save_analysis(
                scan, output, settings, masks=masks, report=report, workers=workers, on_progress=advance
            )
        else:
            analysis = ctmeso.analyze(scan, settings, workers=workers, on_progress=advance)
    for note in analysis.summary["notes"]:
        warn(note)
    print(to_json(analysis.summary) if as_json else printing.ratios(analysis.summary))


@app.command()
@with_settings
@with_reading
def gradation(
    path: Annotated[Path, Argument(metavar="SCAN", help=SCAN_HELP)],
    reading: Reading,
    settings: Settings,
    method: Annotated[
        str, Option(metavar="auto|sections|volume", help="Unfold sections, or sieve in 3-D.")
    ] = "auto",
    cut: Annotated[
        str, Option(metavar="across|along|random", help="How sections lie to the direction of compaction.")
    ] = "across",
    fines: Annotated[
        float | None, Option(metavar="PERCENT", help="Of the mix that passes the smallest visible sieve.")
    ] = None,
    band: BandOption = None,
    output: CurveOption = None,
    plot: PlotOption = None,
    workers: Workers = None,
    as_json: JsonFlag = False,
) -> None:
    """Estimate a specimen's gradation, with no training scans."""
    import ctmeso
    from mixdata.tables import check_table_output, read_band

    limits = read_band(band) if band else None
    if output:
        check_table_output(output)
    with reading.open(path, settings.photo) as scan, progress("slices", len(scan)) as advance:
        check_outputs(output, plot, inputs=[*scan.files, band])
        estimate = ctmeso.estimate_gradation(
            scan, settings, method=method, cut=cut, fines_percent=fines, workers=workers, on_progress=advance
        )
    answer = printing.verdict(estimate, limits) if limits else estimate.record()
    print(to_json(answer) if as_json else "\n".join([printing.curve(answer), *answer["notes"]]))
    with all_or_none():
        if output:
            printing.write_curve(output, path.resolve().stem, answer)
        if plot:
            estimate.plot(plot, limits)


@app.command()
def fit(
    design: Annotated[
        Path, Argument(metavar="TABLE", help="Each specimen's name and gradation, down to 0.6 mm.")
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL.json", help="Where to write the model.")],
    results: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Holds each specimen's results, under its name; by default the table's folder.",
        ),
    ] = None,
    parameter: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Predict this parameter from gradation instead; repeatable."),
    ] = None,
    sheet: SheetOption = None,
    plot: PlotOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit and cross-validate the regressions between mesostructure and gradation."""
    from ctmeso.models import display, fitting

    if output.suffix.lower() != ".json":
        raise InputError(f"{output}: name the model's file .json")
    check_outputs(output, plot, inputs=[design])
    model = fitting.fit_model(*fitting.read_design(design, results, sheet), parameter or ())
    with all_or_none():
        model.save(output)
        if plot:
            display.plot_validation(model, plot)
    print(to_json(display.overview(model)) if as_json else display.describe(model))


@app.command()
@with_reading
def predict(
    model_path: Annotated[Path, Argument(metavar="MODEL.json")],
    reading: Reading,
    specimen: Annotated[
        Path | None, Argument(metavar="[SPECIMEN]", help="A folder that ctmeso analyze wrote, or a scan.")
    ] = None,
    passing: PassingOption = None,
    retained: RetainedOption = None,
    sieves: SievesOption = None,
    method: Annotated[
        str | None, Option(metavar="stepwise|ridge", help="By default the one that validated better.")
    ] = None,
    slices: Annotated[
        int, Option(metavar="N", help="The number of slices in the paper's interval for the mean.")
    ] = 800,
    output: CurveOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Predict a specimen's gradation, or a gradation's mesostructure, with a fitted model."""
    import ctmeso
    from mixdata.tables import check_table_output

    model = ctmeso.load_model(model_path)
    if model.predicts == "mesostructure":
        if specimen or output:
            raise InputError("this model predicts mesostructure: give it --passing or --retained only")
        answer = model.predict_mesostructure(
            gradation_from_options(retained, passing, sieves), method, slices
        )
        lines = printing.predicted_mesostructure(answer, slices)
    else:
        if specimen is None or passing or retained:
            raise InputError("this model predicts gradation: name a scan or its results, and no mix")
        if output:
            check_table_output(output)
        if specimen.suffix == ".json" or (specimen / "summary.json").exists():
            summary = ctmeso.read_summary(specimen)
        else:
            settings = model.scan_settings()
            with reading.open(specimen, settings.photo) as scan, progress("slices", len(scan)) as advance:
                summary = ctmeso.analyze(scan, settings, on_progress=advance).summary
        answer = model.predict_gradation(summary, method)
        lines = printing.predicted_gradation(answer)
        if output:
            printing.write_curve(output, specimen.resolve().stem, answer)
    print(
        to_json(answer) if as_json else "\n".join([*lines, f"Method: {answer['method']}.", *answer["notes"]])
    )


@app.command()
def simulate(
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="Folder for the scan and its truth.")
    ],
    band: Annotated[
        str | None, Option(metavar="NAME", help="Use the middle of this band, such as SMA-13.")
    ] = None,
    passing: PassingOption = None,
    retained: RetainedOption = None,
    sieves: SievesOption = None,
    air_voids: Annotated[
        float | None, Option(metavar="PERCENT", help="20 for an OGFC band, otherwise 4.")
    ] = None,
    binder: Annotated[float, Option(metavar="PERCENT", help="Of the specimen's volume.")] = 11.0,
    diameter: Annotated[float, Option(metavar="MM")] = 100.0,
    height: Annotated[float, Option(metavar="MM", help="Approximate: the packing decides.")] = 63.5,
    slices: Annotated[
        int, Option(metavar="N", min=1, max=20_000, help="Spread evenly through the height.")
    ] = 10,
    pixel_size: Annotated[float, Option(metavar="MM")] = 0.1,
    blur: Annotated[float, Option(metavar="PIXELS")] = 1.0,
    noise: Annotated[float, Option(metavar="SHARE", help="Of the contrast between stone and air.")] = 0.04,
    cupping: Annotated[float, Option(metavar="SHARE", help="By which the centre is darker.")] = 0.25,
    rings: Annotated[float, Option(metavar="SHARE", help="Of the contrast between stone and air.")] = 0.015,
    seed: Annotated[int, Option(metavar="N")] = 0,
    shape_seed: Annotated[int, Option(metavar="N", help="Chooses the library of stone shapes.")] = 0,
    workers: Workers = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a virtual specimen of known gradation, and its simulated scan."""
    import ctmeso
    import mixdata

    if bool(band) == bool(passing or retained):
        raise InputError("give the mix by one of --band, --passing and --retained")
    mix = mixdata.band(band, fines=True).middle if band else gradation_from_options(retained, passing, sieves)
    if (output / "scan.tif").exists() and not (output / "truth.json").exists():
        raise InputError(f"{output / 'scan.tif'}: exists and is not a simulated scan; choose another folder")
    if air_voids is None:
        air_voids = 20 if band and band.upper().startswith("OGFC") else 4
    check_outputs(output / "scan.tif")
    scanner = ctmeso.Scanner(pixel_size, blur, noise, cupping, rings)
    specimen = ctmeso.simulate(
        mix,
        air_voids_percent=air_voids,
        binder_percent=binder,
        diameter_mm=diameter,
        height_mm=height,
        seed=seed,
        shape_seed=shape_seed,
    )
    with progress("slices", slices) as advance:
        truth = specimen.save(output, slices, scanner, workers, advance)
    print(
        to_json(truth)
        if as_json
        else f"{output / 'scan.tif'}: {slices} simulated slices of {truth['stones']:,} stones"
    )


def main() -> None:
    run_app(app)
