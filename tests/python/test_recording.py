"""A recording of a live run replays to that run's results, and old recordings keep opening."""

import cv2
import numpy as np
import pytest
import saccade
from processes import PATIENCE_S, ROOT, SACCADE, run

SAMPLES = ROOT / "tests/calibration/samples"
RECORDINGS = ROOT / "tests/python/recordings"

LIVE = "{type: synthetic, size: 256x144, fps: 300, loop: 7}"
ONE_DEVICE = (f"camera: {LIVE}", "input: camera", "camera.left, camera.right")
TWO_DEVICES = (
    f"a: {LIVE}\n  b: {LIVE}",
    "left: a.left, right: b.right, max_skew: 0.05",
    "a.left, rectify.raw_left, rectify.raw_right",
)
RIG = """
name: {name}
wait_for_readers: {readers}
stages:
  {sources}
  rectify: {{type: rectify, {keys}}}
  stereo: {{type: stereo, input: rectify, disparities: 32}}
  features: {{type: orb, input: rectify.left}}
publish: [stereo.depth, features, rectify.left, rectify.right, {publish}]
"""


def results(frame):
    features = frame["features"]
    assert len(features.keypoints) > 0
    return frame.depth.tobytes(), features.keypoints.tobytes(), features.descriptors.tobytes()


@pytest.mark.parametrize(
    ("rig", "files", "view"),
    [
        (ONE_DEVICE, ["ros-left.yaml", "ros-right.yaml"], ""),
        (ONE_DEVICE, ["kitti-raw.txt"], "size: 200x100"),
        (ONE_DEVICE, ["fisheye.yaml"], "size: 300x200, field_of_view: 120"),
        (TWO_DEVICES, ["zed.conf"], "field_of_view: 60"),
    ],
)
def test_a_live_run_with_drops_replays_byte_for_byte(rig, files, view, start, pipeline, tmp_path):
    fisheye = tmp_path / "fisheye.yaml"
    fisheye.write_text((SAMPLES / "kalibr.yaml").read_text().replace("radtan", "equidistant"))
    paths = [str(fisheye if name == fisheye.name else SAMPLES / name) for name in files]
    sources, inputs, publish = rig
    keys = f"{inputs}, calibration: {paths}, calibration_size: 1280x720, calibration_fit: scale"
    folder = tmp_path / "drive"

    recorder = start("record", "live", "-o", folder)
    camera = pipeline(
        RIG.format(name="live", readers=0, sources=sources, keys=f"{keys}, {view}", publish=publish)
    )
    live = {}
    with saccade.Reader("live/stereo.depth,features") as reader:
        recorded = set()
        while len(recorded & live.keys()) < 5:
            frame = reader.read(PATIENCE_S)
            live[frame.source_ns] = results(frame)
            del frame
            assert recorder.poll() is None
            recorded = {int(path.stem) for path in folder.glob("mav0/cam1/data/*.png")}
    camera.terminate()
    assert recorder.wait(PATIENCE_S) == 0

    # Only the frames that were read live are replayed, which keeps the test short.
    for rows in folder.glob("mav0/*/data.csv"):
        rows.write_text("".join(f"{time},{time}.png\n" for time in sorted(recorded & live.keys())))
    source = f"camera: {{type: dataset, path: {folder}}}"
    keys = f"input: camera, {view}"
    pipeline(RIG.format(name="replay", readers=1, sources=source, keys=keys, publish="camera"))
    with saccade.Reader("replay/stereo.depth,features") as reader:
        replayed = {frame.source_ns: results(frame) for frame in reader}
    assert len(replayed) >= 5
    assert all(live[time] == result for time, result in replayed.items())


def replay(pipeline, folder, topics):
    pipeline(
        f"name: replay\nwait_for_readers: 1\npublish: [{topics}]\n"
        f"stages:\n  camera: {{type: dataset, path: {folder}}}\n"
    )
    with saccade.Reader(f"replay/{topics}") as reader:
        return [
            (frame.source_ns, [(message.layout, message.image.copy()) for message in frame])
            for frame in reader
        ]


def test_uncalibrated_depth_keeps_its_unit(start, pipeline, tmp_path):
    counts = np.arange(48, dtype=np.uint16).reshape(6, 8)
    cv2.imwrite(str(tmp_path / "depth.png"), counts)
    recorder = start("record", "rig", "-o", tmp_path / "drive", "--frames", "2")
    pipeline(
        "name: rig\npublish: [camera.depth]\nstages:\n"
        "  camera: {type: images, left: depth.png, depth_unit: 0.0001, loop: true, pace: recorded}"
    )
    assert recorder.wait(PATIENCE_S) == 0
    (_, [(layout, image)]), _ = replay(pipeline, tmp_path / "drive", "camera.depth")
    assert (layout.depth_unit, layout.camera.lens) == (0.0001, saccade.Lens.UNKNOWN)
    assert np.array_equal(image, counts)


# The folders in recordings/ are as `saccade record` wrote them. Add others, but never change one.
# In each, the pixel (x, y) of frame n and camera c is 100 c + 50 n + 8 y + x.
RAMP = np.arange(48).reshape(6, 8)


def test_an_old_recording_of_a_pair_opens(pipeline):
    frames = replay(pipeline, RECORDINGS / "pair", "camera.left,camera.right")
    assert [time for time, _ in frames] == [0, 50_000_000]
    for n, (_, eyes) in enumerate(frames):
        for c, (layout, image) in enumerate(eyes):
            assert layout.format == saccade.Format.GREY16
            assert np.array_equal(image, 100 * c + 50 * n + RAMP)
    right = frames[0][1][1][0].camera
    assert right.lens == saccade.Lens.RADIAL_TANGENTIAL
    assert (right.fx, right.fy) == pytest.approx((702 / 160, 703 / 120))
    assert list(right.distortion[:4]) == [-0.21, 0.06, -0.001, 0.003]
    assert right.translation == pytest.approx([0.119929555, -0.001631783, -0.004386241], abs=1e-8)


def test_an_old_recording_of_depth_opens(pipeline):
    frames = replay(pipeline, RECORDINGS / "depth", "camera.depth")
    assert len(frames) == 2
    for n, (_, [(layout, image)]) in enumerate(frames):
        assert (layout.depth_unit, layout.camera.fx) == (0.001, pytest.approx(700 / 160))
        assert np.array_equal(image, 50 * n + RAMP)


def test_depth_is_not_replayed_as_an_eye(tmp_path):
    for name, folder in ("cam0", "depth"), ("cam1", "pair"):
        (tmp_path / name).symlink_to(RECORDINGS / folder / "mav0/cam0")
    words = ("check", ROOT / "config/replay.yaml", "--set", f"camera.path={tmp_path}")
    assert "`cameras: [cam0]`" in run(SACCADE, *words, status=2).stderr
