import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian

from ctmeso import open_scan
from mixdata import InputError

VOLUME = np.random.default_rng(0).integers(0, 250, (12, 20, 24), np.uint8)


def read_all(path, pixel_mm=0.1, **options):
    with open_scan(path, pixel_mm, **options) as scan:
        return np.array([scan.read(index) for index in range(len(scan))])


def write_folder(folder, volume=VOLUME, suffix="png"):
    folder.mkdir(exist_ok=True)
    for number, image in enumerate(volume, 1):
        Image.fromarray(image).save(folder / f"切片 {number}.{suffix}")
    return folder


@pytest.mark.parametrize(
    ("suffix", "volume"),
    [
        ("png", VOLUME),
        ("BMP", VOLUME),
        ("png", VOLUME * np.uint16(200)),
        ("tif", VOLUME * np.uint16(200)),
        ("tiff", VOLUME / np.float32(7)),
        ("tif", VOLUME[..., None].repeat(3, 3)),
        ("png", VOLUME[..., None].repeat(4, 3)),
    ],
)
def test_folders_load_in_natural_order(tmp_path, suffix, volume):
    folder = write_folder(tmp_path / "试件 1", volume, suffix)
    (folder / "notes.txt").write_text("195 kV")
    (folder / f"._切片 1.{suffix}").write_bytes(b"resource fork")
    np.testing.assert_array_equal(read_all(folder), volume[..., 0] if volume.ndim == 4 else volume)


def test_jpeg_colour_and_not_a_number(tmp_path):
    Image.new("RGB", (20, 20), (200, 100, 50)).save(tmp_path / "core.jpg")
    assert read_all(tmp_path / "core.jpg") == pytest.approx(0.299 * 200 + 0.587 * 100 + 0.114 * 50, abs=1.5)
    image = np.full((20, 20), 5.0)
    image[0, :2] = np.nan, 2
    assert read_all(image)[0, 0, :3].tolist() == [2, 2, 5]


@pytest.mark.parametrize(
    ("options", "scale"),
    [
        (
            {
                "imagej": True,
                "resolution": (0.02, 0.02),
                "metadata": {"unit": "um", "spacing": 80, "axes": "ZYX"},
            },
            (0.05, 0.08),
        ),
        (
            {
                "imagej": True,
                "truncate": True,
                "resolution": (20, 20),
                "metadata": {"unit": "mm", "axes": "ZYX"},
            },
            (0.05, None),
        ),
        (
            {
                "ome": True,
                "metadata": {"axes": "ZYX", "PhysicalSizeX": 50, "PhysicalSizeY": 50, "PhysicalSizeZ": 80},
            },
            (0.05, 0.08),
        ),
        ({"resolution": (200, 200), "resolutionunit": "CENTIMETER", "compression": "lzw"}, (0.05, None)),
    ],
)
def test_multi_page_tiff_and_its_scale(tmp_path, options, scale):
    tifffile.imwrite(tmp_path / "scan.tif", VOLUME, **options)
    np.testing.assert_array_equal(read_all(tmp_path / "scan.tif"), VOLUME)
    with open_scan(tmp_path / "scan.tif") as scan:
        assert (scan.pixel_size_mm, scan.slice_spacing_mm) == pytest.approx(scale)
    with open_scan(tmp_path / "scan.tif", 0.2, 0.3) as scan:
        assert (scan.pixel_size_mm, scan.slice_spacing_mm) == (0.2, 0.3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"resolution": (96, 96), "resolutionunit": "INCH"},
        {"resolution": (28.346, 28.346), "resolutionunit": "CENTIMETER"},
    ],
)
def test_pixel_size_is_never_guessed(tmp_path, options):
    tifffile.imwrite(tmp_path / "scan.tif", VOLUME, **options)
    with pytest.raises(InputError, match="--pixel-size"):
        open_scan(tmp_path / "scan.tif")


def test_raw_volumes(tmp_path):
    path = tmp_path / "scan.raw"
    path.write_bytes(b"head" + VOLUME.astype(">u2").tobytes())
    np.testing.assert_array_equal(read_all(path, raw="24x20,uint16,big,header=4"), VOLUME)
    for layout, message in (
        (None, "needs its layout"),
        ("24x20x12,uint16", "do not fit"),
        ("24,20", "is not like"),
        ("99999x99999,uint8", "limit"),
    ):
        with pytest.raises(InputError, match=message):
            read_all(path, raw=layout)


def write_dicom(folder, volume=VOLUME):
    for index, name in enumerate(np.random.default_rng(1).permutation(len(volume))):
        data = pydicom.Dataset()
        data.file_meta = pydicom.dataset.FileMetaDataset()
        data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        data.SOPClassUID, data.SeriesInstanceUID = CTImageStorage, "1.2.3"
        data.set_pixel_data(volume[index].astype(np.uint16), "MONOCHROME2", 16)
        data.ImagePositionPatient, data.ImageOrientationPatient = [0, 0, 0.5 * index - 2], [1, 0, 0, 0, 1, 0]
        data.PixelSpacing, data.SliceThickness, data.RescaleSlope, data.RescaleIntercept = (
            [0.2, 0.2],
            9,
            2,
            -1000,
        )
        data.save_as(folder / f"IM{name}", enforce_file_format=True)


def test_dicom_series_is_ordered_by_position(tmp_path):
    write_dicom(tmp_path)
    np.testing.assert_array_equal(read_all(tmp_path), 2.0 * VOLUME - 1000)
    scan = open_scan(tmp_path)
    assert (scan.pixel_size_mm, scan.slice_spacing_mm) == (0.2, 0.5)
    (tmp_path / scan.source.names[5]).unlink()
    with pytest.raises(InputError, match="missing between") as raised:
        open_scan(tmp_path)
    assert scan.source.names[4] in str(raised.value)


def test_faulty_slices_are_named(tmp_path):
    folder = write_folder(tmp_path)
    Image.fromarray(VOLUME[0, :18]).save(folder / "切片 1.png")
    with pytest.raises(InputError, match=r"切片 1\.png: is 24 x 18"):
        read_all(folder)
    write_folder(folder)
    (folder / "切片 3.png").write_bytes((folder / "切片 3.png").read_bytes()[:200])
    with pytest.raises(InputError, match=r"切片 3\.png: cannot be read"):
        read_all(folder)
    (folder / "切片 3.png").unlink()
    with pytest.raises(InputError, match="slice 3 is missing"):
        read_all(folder)
    assert len(read_all(folder, sections=True)) == 11


def test_a_stack_that_was_cut_short_is_refused(tmp_path):
    path = tmp_path / "scan.tif"
    with tifffile.TiffWriter(path) as tiff:
        for image in VOLUME:
            tiff.write(image, metadata=None)
    whole = path.read_bytes()
    for size in range(len(whole) // 2, len(whole) // 2 + 700, 53):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"scan\.tif"):
            read_all(path)


def test_previews_are_left_out_and_two_series_are_refused(tmp_path):
    folder = write_folder(tmp_path)
    Image.new("L", (30, 30)).save(folder / "preview.bmp")
    assert open_scan(folder, 0.1).ignored == ("preview.bmp",)
    write_folder(folder, suffix="tif")
    with pytest.raises(InputError, match="several series"):
        open_scan(folder, 0.1)


@pytest.mark.parametrize(
    "names",
    [
        "z_0.5 z_0.75 z_1 z_1.25 z_1.5",
        "z_-1.50mm z_-0.75mm z_0.00mm z_0.75mm z_1.50mm",
        "0.25 0.5 0.75",
        "0.000 0.333 0.667 1.000",
        "slice-8 slice-9 slice-10 slice-11",
        "v1.8 v1.9 v1.10 v1.11",
    ],
)
def test_slices_named_by_depth_or_number_keep_their_order(tmp_path, names):
    for name, image in zip(names.split(), VOLUME, strict=False):
        Image.fromarray(image).save(tmp_path / f"{name}.png")
    np.testing.assert_array_equal(read_all(tmp_path), VOLUME[: len(names.split())])
