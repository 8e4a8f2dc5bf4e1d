"""Every way to give a picture."""

import io

import numpy as np
import pytest
from material import SIGN, STREET, STREET_BOX, read
from PIL import Image

import daymark


def padded(pixels):
    return np.pad(pixels, ((3, 5), (7, 2), (0, 0)))[3:-5, 7:-2]


LAYOUTS = {
    "reversed channels": lambda bgr: (bgr[..., ::-1], "rgb"),
    "a crop": lambda bgr: (padded(bgr), "bgr"),
    "every other pixel": lambda bgr: (bgr.repeat(2, 0).repeat(2, 1)[::2, ::2], "bgr"),
    "negative strides": lambda bgr: (bgr[::-1, ::-1].copy()[::-1, ::-1], "bgr"),
    "column-major": lambda bgr: (np.asfortranarray(bgr), "bgr"),
    "channels first": lambda bgr: (bgr.transpose(2, 0, 1).copy().transpose(1, 2, 0), "bgr"),
    "read-only": lambda bgr: (np.frombuffer(bgr.tobytes(), np.uint8).reshape(bgr.shape), "bgr"),
    "an unused fourth channel": lambda bgr: (np.dstack([bgr, 0 * bgr[..., 0]]), "bgr"),
    "opaque": lambda bgr: (np.dstack([bgr[..., ::-1], 0 * bgr[..., 0] + 255]), "rgba"),
    "Pillow": lambda bgr: (Image.fromarray(bgr[..., ::-1]), None),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_pixels_give_the_same_result(finder, layout):
    expected, (picture, channels) = finder.find(read(STREET), channels="bgr"), LAYOUTS[layout](read(STREET))
    assert expected and finder.find(picture, channels=channels).detections == expected.detections


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_bytes_are_the_file(finder, kind):
    assert finder.find(kind(STREET.read_bytes())).detections == finder.find(STREET).detections


def test_gray_needs_no_channel_order():
    gray = read(STREET)[..., 1]
    finder = daymark.learn(gray, box=STREET_BOX)
    expected = finder.find(np.broadcast_to(gray[..., None], (*gray.shape, 3)), channels="rgb").detections
    for picture in (gray, gray[..., None], Image.fromarray(gray), Image.fromarray(gray.astype(np.uint16) * 257)):
        assert expected and finder.find(picture).detections == expected


def test_a_pillow_image_is_turned_upright_as_its_file_is(finder):
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.open(STREET).rotate(90, expand=True).save(file, "JPEG", exif=exif, quality=95)
    for picture in (Image.open(file), file.getvalue()):
        assert finder.find(picture)[0].box == pytest.approx(STREET_BOX, abs=3)


def test_transparency_masks_a_view():
    cutout = np.pad(np.asarray(Image.open(SIGN).convert("RGBA")), ((60, 60), (90, 90), (0, 0)))
    assert daymark.learn(cutout, channels="rgba").find(STREET)[0].box == pytest.approx(STREET_BOX, abs=4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (700, 1), (9, 9)])
def test_tiny_pictures_show_nothing(finder, town, shape):
    picture = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    assert not finder.find(picture) and not finder.tracker().track(picture, 0) and not town.identify(picture)
    assert daymark.Sift().extract(picture).descriptors.shape[1] == 128


@pytest.mark.parametrize(
    ("picture", "error", "message"),
    [
        ("missing.jpg", FileNotFoundError, "missing.jpg"),
        (b"no picture", daymark.BadFileError, "bytes"),
        (None, TypeError, "cv2.imread"),
        (np.zeros((9, 9, 3), np.uint8), daymark.InvalidError, "channels="),
        (np.zeros((9, 9)), daymark.InvalidError, "float64"),
        (np.zeros((3, 9, 9), np.uint8), daymark.InvalidError, "channels last"),
        (np.zeros((0, 9), np.uint8), daymark.InvalidError, "rows"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), daymark.TooLargeError, "200 megapixels"),
    ],
)
def test_what_is_no_picture_raises_its_own_exception(finder, picture, error, message):
    with pytest.raises(error, match=message):
        finder.find(picture)
