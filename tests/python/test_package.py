"""The Python package, against a real pipeline."""

import copy
import gc
import os
import select
import signal
import sys
import threading
import time

import numpy as np
import pytest
import saccade
from processes import CAMERA_ONLY, PATIENCE_S, ROOT, run, wait_for


def test_arrays_agree_with_each_other(demo):
    demo("--frames", "4", "--set", "wait_for_readers=1", "--set", "camera.fps=0")
    before = None
    for frame in saccade.Reader("Demo/Stereo.Depth, stereo.confidence,features,tracks"):
        camera, matches = frame[0].camera, frame["tracks"].matches
        assert frame.depth.shape == (camera.height, camera.width) == (180, 320)
        assert camera.rectified and camera.matrix[0, 2] == camera.cx
        assert 1 < np.nanmedian(frame["STEREO.DEPTH"].image) < 20
        assert np.array_equal(np.isnan(frame.depth), frame[1].image == 0)
        assert frame.skipped == 0 and frame.capture_ns < frame[0].publish_ns < time.monotonic_ns()

        keypoints, descriptors = frame["features"].keypoints, frame["features"].descriptors
        assert descriptors.shape == (len(keypoints), 32)
        assert frame["tracks"].header["count"] == len(matches)
        if before is not None:
            assert len(matches) > 50 and frame["tracks"].other_frame == frame.number - 1
            assert np.array_equal(keypoints["y"][matches["index2"]], matches["y2"])
            differing = before[matches["index1"]] ^ descriptors[matches["index2"]]
            assert np.array_equal(np.unpackbits(differing, axis=1).sum(1), matches["distance"])
        before = descriptors.copy()
    assert frame.number == 3


def test_enums_match_the_header():
    claims = [f"SACCADE_{each.name} == {each.value}" for each in saccade.Format]
    claims += [f"SACCADE_LENS_{each.name} == {each.value}" for each in saccade.Lens]
    source = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    header = ROOT / "base/include/saccade/types.h"
    run("cc", "-fsyntax-only", "-include", header, "-xc", "-", input=source)


def test_points_disparity_and_sift(pipeline):
    pipeline("""
name: more
stages:
  camera: {type: synthetic, size: 161x97}
  stereo: {type: stereo, input: camera, disparities: 16}
  cloud:  {type: cloud, input: stereo}
  sift:   {type: sift, input: camera.left}
publish: [stereo.depth, stereo.disparity, cloud, sift]
""")
    depth, disparity, cloud, sift = saccade.Reader("more/stereo,stereo.disparity,cloud,sift").read()
    known = np.isfinite(depth.image)
    assert known.mean() > 0.5 and np.array_equal(cloud.image["z"][known], depth.image[known])
    product = depth.image[known] * disparity.image[known]
    assert np.allclose(product, depth.camera.fx * depth.camera.baseline, rtol=1e-3)
    assert np.allclose(depth.camera.rotation, np.eye(3))
    assert np.allclose(np.linalg.norm(sift.descriptors.astype(float), axis=1), 512, rtol=0.05)


@pytest.mark.filterwarnings("ignore:.*_clear_type_cache:DeprecationWarning")
def test_nothing_leaks_for_a_frame(reader):
    def use_frames():
        for _ in range(20):
            frame = reader.read()
            _ = frame["CAMERA"].image, frame[-1].camera, repr(frame), repr(frame[0]), list(frame)
            _ = saccade.topics("bare", PATIENCE_S), saccade.pipelines()
        gc.collect()
        sys._clear_type_cache()  # it keeps the names of attributes
        return sys.getallocatedblocks()

    counts = [use_frames() for _ in range(5)]
    assert min(np.diff(counts)) < 10


@pytest.fixture
def reader(pipeline):
    pipeline(CAMERA_ONLY)
    with saccade.Reader("bare/camera") as opened:
        yield opened


def test_a_view_is_read_only_and_keeps_its_lease(reader):
    gc.disable()  # a lease must end by reference counting alone
    try:
        corner = reader.read()[0].image[:8, :8]
        seen = corner.copy()
        with pytest.raises(ValueError):
            corner[0, 0] = 1
        with pytest.raises(ValueError):
            corner.flags.writeable = True
        for _ in range(40):
            reader.read()
        second = reader.read()
        with pytest.raises(saccade.TooManyFrames, match="copy"):
            reader.read()
        with pytest.raises(TypeError, match="pickle"):
            copy.deepcopy(second)
        del second
        assert not np.array_equal(reader.read()[0].image[:8, :8], seen)
        reader.close()
        assert np.array_equal(corner, seen)
    finally:
        gc.enable()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_frame_alone(reader):
    image = reader.read()[0].image
    seen = image.copy()
    if (child := os.fork()) == 0:
        del image
        reader.close()
        os._exit(0)
    os.waitpid(child, 0)
    for _ in range(40):
        reader.read(PATIENCE_S)
    assert np.array_equal(image, seen)


def test_mistakes_are_explained(reader):
    frame = reader.read()
    assert "camera" in frame and "depth" not in frame
    with pytest.raises(TypeError, match="holds GREY8, which has no matches"):
        _ = frame[0].matches
    with pytest.raises(TypeError, match="DEPTH"):
        _ = frame.depth
    with pytest.raises(KeyError, match="camera"):
        frame["depth"]
    with pytest.raises(FileNotFoundError, match=r"camera\.left, status"):
        saccade.Reader("bare/depth").read()
    with pytest.raises(OSError, match="PIPELINE/TOPIC"):
        saccade.Reader("bare")
    with pytest.raises(TimeoutError, match="no pipeline named absent"):
        saccade.Reader("absent/depth").read(0.15)


def test_listing_and_status(reader):
    assert wait_for(saccade.pipelines) == ["bare"]
    layout = saccade.topics("bare", PATIENCE_S)["camera.left"]
    assert (layout.format, layout.camera.width) == (saccade.Format.GREY8, 64)
    assert list(saccade.Reader("bare/status").read()[0].stages["name"]) == [b"camera"]
    with pytest.raises(ConnectionRefusedError):
        saccade.topics("absent")


def test_select(reader):
    numbers = []
    while len(numbers) < 5:
        assert select.select([reader], [], [], PATIENCE_S)[0]
        try:
            numbers.append(reader.read(0).number)
        except TimeoutError:
            continue
    assert numbers == sorted(set(numbers))


def test_iterating_follows_a_restart_at_another_size(pipeline, caplog):
    first = pipeline(CAMERA_ONLY)
    frames = saccade.Reader("bare/camera")
    old = next(frames)[0].image
    seen = old.copy()
    first.kill()
    first.wait()
    pipeline(CAMERA_ONLY, "--set", "camera.size=96x64")
    wait_for(lambda: next(frames)[0].image.shape == (64, 96))
    assert "bare died" in caplog.text
    assert np.array_equal(old, seen)


def test_a_wait_ends_on_ctrl_c_or_close():
    reader = saccade.Reader("absent/depth")
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        reader.read()
    signal.signal(signal.SIGALRM, handler)
    threading.Timer(0.05, reader.close).start()
    with pytest.raises(ValueError, match="closed"):
        reader.read()


def test_pip_installs_the_checkout(pipeline, tmp_path):
    pipeline(CAMERA_ONLY)
    pip = (sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation")
    run(*pip, "--no-deps", "--target", tmp_path, ROOT)
    assert (tmp_path / "saccade/py.typed").exists()
    script = "import saccade; print(saccade.__file__, saccade.Reader('bare/camera').read()[0])"
    done = run(sys.executable, "-c", script, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.stdout.startswith(str(tmp_path)) and "Message camera.left" in done.stdout
