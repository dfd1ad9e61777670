"""The command options that say how to read and segment a scan."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ctmeso.settings import Settings
from mixdata.option_groups import option_group, options_of

if TYPE_CHECKING:
    from ctmeso.scans.scan import Scan

Workers = Annotated[
    int | None, Option("--workers", metavar="N", min=1, help="Threads to use; all cores by default.")
]
Number = float | None


@dataclass(frozen=True)
class Reading:
    pixel_size: Annotated[
        Number, Option(metavar="MM", help="Width of a pixel; by default what the files state.")
    ] = None
    slice_spacing: Annotated[
        Number, Option(metavar="MM", help="Distance between slices; needed for 3-D results.")
    ] = None
    raw: Annotated[
        str | None,
        Option(metavar="LAYOUT", help="Of a raw volume: 1000x1000x400,uint16[,big][,header=BYTES]."),
    ] = None
    sections: Annotated[
        bool, Option("--sections", help="The images are separate sections, not one stack.")
    ] = False

    def open(self, path: Path, photo: bool = False) -> "Scan":
        from ctmeso.scans.scan import open_scan

        return open_scan(
            path, self.pixel_size, self.slice_spacing, raw=self.raw, sections=self.sections or photo
        )


_SETTINGS = {
    "stones": Option("--stones", metavar="bright|dark", help="How stones look against the mortar."),
    "photo": Option("--photo", help="Photos or flatbed scans of cut faces, which show no voids."),
    "labels": Option(
        "--labels", metavar="LIST", help="The images are masks: outside=0,void=1,mortar=2,aggregate=3."
    ),
    "specimen": Option(
        "--specimen", metavar="OUTLINE", help="auto, frame, or a circle x,y,radius in pixels."
    ),
    "margin_px": Option("--margin", metavar="PIXELS", help="Width of the rim to leave out."),
    "flatten": Option("--flatten/--no-flatten", help="Remove beam hardening and uneven lighting."),
    "rings": Option("--rings/--no-rings", help="Remove ring artefacts."),
    "denoise_px": Option("--denoise", metavar="PIXELS", help="Width of the Gaussian filter; 0 for none."),
    "void_threshold": Option("--void-threshold", metavar="GREY", help="Grey value between void and mortar."),
    "aggregate_threshold": Option(
        "--aggregate-threshold", metavar="GREY", help="Grey value between mortar and stone."
    ),
    "air_voids_percent": Option(
        "--air-voids", metavar="PERCENT", help="Match the void threshold to the lab's air voids."
    ),
    "neck_ratio": Option("--neck-ratio", metavar="RATIO", help="Higher splits more stones; 0 splits none."),
    "min_void_px": Option("--min-void", metavar="PIXELS", help="Smaller voids are noise."),
    "contact_mm": Option("--contact", metavar="MM", help="Coarse stones this close are in contact."),
}


with_reading = option_group("reading", Reading, options_of(Reading))
with_settings = option_group("settings", Settings, options_of(Settings, _SETTINGS))
