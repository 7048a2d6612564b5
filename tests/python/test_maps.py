"""Where `rectify` takes each pixel from, against OpenCV's maps for the same cameras."""

import cv2
import numpy as np
import pytest
import saccade
from processes import PATIENCE_S, ROOT, data_path

TOLERANCE_PX = 0.05
# A 16-bit ramp that starts again after this many pixels shows a position to 1/256 of one.
PERIOD = 256

SAMPLES = "tests/calibration/samples"
RIGS = [
    (f"{SAMPLES}/kalibr.yaml", (1280, 720), ""),
    (f"{SAMPLES}/kalibr.yaml", (1280, 720), "size: 900x700, field_of_view: 70"),
    ("euroc/kimera-d455/*", (640, 480), ""),
    ("euroc/original/*/*", (752, 480), ""),
    ("kalibr/equidistant-flat/*", (960, 800), ""),
    ("kalibr/equidistant-t265/*", (848, 800), ""),
    ("kalibr/radtan-hdpr/*", (1024, 768), ""),
    ("kalibr/radtan-kaist-vio/*", (640, 480), ""),
    ("kitti/raw/*", (1392, 512), ""),
    ("opencv/k1-names/*", (1280, 960), "baseline_unit: mm"),
    ("opencv/m1-names-roi/*", (1280, 720), "baseline_unit: 0.025"),
    ("ros/equidistant-mono-alphasense/*", (1440, 1080), ""),
    ("ros/equidistant-mono-imx390/*", (1936, 1096), ""),
    ("ros/plumb_bob-block-lists/*", (640, 480), ""),
    ("ros/plumb_bob-positive-tx/*", (640, 480), "swap_cameras: true"),
    ("ros/plumb_bob-ps4/*", (632, 400), ""),
    ("ros/plumb_bob-titania/*", (1920, 1200), ""),
    ("ros/rational-mono-tier4/*", (2880, 1860), ""),
    ("ros-json/rational-isaac/*", (1920, 1200), ""),
    ("zed/old/*", (1280, 720), ""),
    ("zed/with-ty-tz/*", (2208, 1242), ""),
]


def find_files(pattern):
    if pattern.startswith(SAMPLES):
        return [str(ROOT / pattern)]
    return sorted(map(str, data_path("calibration").glob(pattern)))


def opencv_map(raw, ideal):
    fisheye = raw.lens == saccade.Lens.EQUIDISTANT
    return (cv2.fisheye if fisheye else cv2).initUndistortRectifyMap(
        raw.matrix,
        raw.distortion[: 4 if fisheye else 8],
        ideal.rotation.T @ raw.rotation,
        ideal.matrix,
        (ideal.width, ideal.height),
        cv2.CV_32FC1,
    )


@pytest.mark.parametrize(("pattern", "size", "keys"), RIGS)
def test_maps_are_opencvs(pattern, size, keys, pipeline, tmp_path):
    files = find_files(pattern)
    width, height = size
    for name, ramp in zip("yx", np.mgrid[:height, :width]):
        cv2.imwrite(str(tmp_path / f"{name}.pgm"), np.uint16(ramp % PERIOD * (65536 // PERIOD)))
    eyes = ["left"] if "mono" in pattern else ["left", "right"]
    topics = ",".join(f"rectify.raw_{eye},rectify.{eye}" for eye in eyes)
    images = ", ".join(f"{eye}: [x.pgm, y.pgm]" for eye in eyes)
    pipeline(
        f"name: maps\nwait_for_readers: 1\npublish: [{topics}]\nstages:\n"
        f"  camera: {{type: images, {images}}}\n"
        f"  rectify: {{type: rectify, input: camera, calibration: {files}, {keys}}}\n"
    )
    with saccade.Reader(f"maps/{topics}") as reader:
        frames = [
            [
                (message.camera, message.image / (65536 / PERIOD))
                for message in reader.read(PATIENCE_S)
            ]
            for _ in "xy"
        ]
    for eye in range(len(eyes)):
        expected = np.array(opencv_map(frames[0][2 * eye][0], frames[0][2 * eye + 1][0]))
        found = np.array([frame[2 * eye + 1][1] for frame in frames])
        on_a_slope = (np.abs(expected % PERIOD - (PERIOD - 1) / 2) < PERIOD / 2 - 1).all(axis=0)
        on_a_slope &= (expected > 0).all(axis=0)
        on_a_slope &= (expected[0] < width - 1) & (expected[1] < height - 1)
        assert on_a_slope.mean() > 0.95
        worst = np.hypot(*(found - expected % PERIOD))[on_a_slope].max()
        print(f"{pattern}: {worst:.4f} px")
        assert worst < TOLERANCE_PX
