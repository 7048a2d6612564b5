"""Odd image files through the `images` source, against what Pillow and OpenCV make of them."""

import struct
import zlib

import cv2
import numpy as np
import saccade
from PIL import Image
from processes import PATIENCE_S, SACCADE, run

WIDTH, HEIGHT = 37, 21
NOISE = np.random.default_rng(1).integers(0, 65536, (HEIGHT, WIDTH, 4), dtype=np.uint16)
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(colour_type, bits, interlaced, size=(WIDTH, HEIGHT)):
    samples = NOISE[..., : {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colour_type]] >> (16 - bits)
    rows = [
        b"\0" + np.packbits(row.reshape(-1, 1) >> np.arange(bits)[::-1] & 1).tobytes()
        for x, y, across, down in (ADAM7 if interlaced else [(0, 0, 1, 1)])
        for row in samples[y::down, x::across]
    ]
    parts = [chunk(b"IHDR", struct.pack(">IIBBBBB", *size, bits, colour_type, 0, 0, interlaced))]
    if colour_type == 3:
        parts += [chunk(b"PLTE", NOISE.tobytes()[: 3 << bits]), chunk(b"tRNS", b"\x80")]
    parts += [chunk(b"IDAT", zlib.compress(b"".join(rows))), chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def pnm(kind, white):
    samples = NOISE[..., : 3 if kind % 3 == 0 else 1] % np.uint32(white + 1)
    header = f"P{kind} # made\r\n# here\n{WIDTH}\t{HEIGHT}\n{white}\n".encode()
    if kind <= 3:
        return header + " ".join(map(str, samples.ravel())).encode(), samples
    return header + samples.astype(">u2" if white > 255 else "u1").tobytes(), samples


def pillow(path, mode, **options):
    Image.fromarray(np.uint8(NOISE[..., :3] >> 8)).convert(mode).save(path, **options)
    return path


def assert_played_as(pipeline, paths, expected, tolerance):
    pipeline(
        "name: files\nwait_for_readers: 1\npublish: [camera.color]\nstages:\n"
        f"  camera: {{type: images, left: {list(map(str, paths))}}}\n"
    )
    with saccade.Reader("files/camera.color") as reader:
        for path, colours in zip(paths, expected):
            found = reader.read(PATIENCE_S)[0].image.astype(float)
            assert np.abs(found - colours).max() <= tolerance, path.name


def test_every_kind_of_png(pipeline, tmp_path):
    depths = {6: [16, 8], 4: [16, 8], 3: [8, 4, 2, 1], 2: [16, 8], 0: [16, 8, 4, 2, 1]}
    paths = []
    for colour_type, bits in ((kind, bits) for kind in depths for bits in depths[kind]):
        for interlaced in 0, 1:
            paths.append(tmp_path / f"{colour_type}-{bits}-{interlaced}.png")
            paths[-1].write_bytes(png(colour_type, bits, interlaced))
    assert_played_as(pipeline, paths, [cv2.imread(str(path))[..., ::-1] for path in paths], 1)


def test_pnm_with_any_maximum(pipeline, tmp_path):
    paths, expected = [], []
    for white in 65535, 4095, 1000, 256, 255, 100, 1:
        for kind in 6, 5, 3, 2:
            data, samples = pnm(kind, white)
            paths.append(tmp_path / f"{kind}-{white}.pnm")
            paths[-1].write_bytes(data)
            expected.append(samples * 255.0 / white)
    assert_played_as(pipeline, paths, expected, 1)


def test_jpeg_and_bitmaps(pipeline, tmp_path):
    paths = [
        pillow(tmp_path / "progressive.jpg", "RGB", progressive=True),
        pillow(tmp_path / "whole.jpg", "RGB", subsampling=0),
        pillow(tmp_path / "grey.jpg", "L", progressive=True),
        pillow(tmp_path / "bits.pbm", "1"),
    ]
    expected = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    assert_played_as(pipeline, paths, expected, 1)


def test_what_cannot_be_read_is_named(tmp_path):
    progressive = pillow(tmp_path / "a.jpg", "RGB", progressive=True).read_bytes()
    for data, words in [
        (pillow(tmp_path / "a.jpg", "CMYK").read_bytes(), "CMYK"),
        (progressive[:-200], "damaged JPEG"),
        (png(2, 8, 1)[:-100], "cut short"),
        (pnm(5, 1000)[0][:-1], "cut short"),
        (png(0, 8, 0, size=(100_000, 100_000)), "past the limit"),
        (png(0, 8, 0, size=(2_000_000, 1)), "past the limit"),
        (b"P5 4000000000 4000000000 255 ", "damaged PNM"),
    ]:
        path = tmp_path / "odd"
        path.write_bytes(data)
        errors = run(SACCADE, "features", path, "-o", tmp_path / "out.csv", status=2).stderr
        assert f"{path}: " in errors and words in errors
