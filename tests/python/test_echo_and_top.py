"""`saccade echo`, `snapshot` and `top`, against a real pipeline."""

import json
import os
import pty
import signal
import subprocess
import zlib

import numpy as np
import pytest
import saccade
from PIL import Image
from processes import CAMERA_ONLY, SACCADE, run, wait_for


def test_echo_sums_up_what_python_reads(demo, start):
    address = "demo/stereo.depth,features,tracks"
    echo = start("echo", address, "--checksum")
    demo("--frames", "3", "--set", "wait_for_readers=2", "--set", "camera.fps=0")
    for frame in saccade.Reader(address):
        depth, features, tracks = (json.loads(echo.stdout.readline()) for _ in frame)
        assert (depth["frame"], depth["capture_ns"]) == (frame.number, frame.capture_ns)
        assert depth["known"] == pytest.approx(1 - np.isnan(frame.depth).mean(), 1e-5)
        assert depth["mean"] == pytest.approx(frame.depth[np.isfinite(frame.depth)].mean(), 1e-4)
        assert int(depth["checksum"], 16) == zlib.crc32(frame.depth)
        listed = frame[1].keypoints.view("u1").tobytes() + frame[1].descriptors.tobytes()
        assert int(features["checksum"], 16) == zlib.crc32(listed)
        assert tracks["count"] == len(frame[2].matches)
    assert (frame.number, echo.stdout.read(), echo.wait()) == (2, "", 0)


def test_echo_counts_and_explains(pipeline):
    pipeline(CAMERA_ONLY)
    assert len(run(SACCADE, "echo", "BARE/Camera", "--frames", "3").stdout.splitlines()) == 3
    assert "camera.left, status" in run(SACCADE, "echo", "bare/depth", status=2).stderr
    assert "its topics are camera.left, status" in run(SACCADE, "echo", "bare", status=2).stderr
    assert "PIPELINE/TOPIC" in run(SACCADE, "echo", "/bare/camera", status=2).stderr
    assert '"bare/camera" is no' in run(SACCADE, "top", "bare/camera", status=2).stderr
    assert ".png" in run(SACCADE, "snapshot", "bare/camera", "-o", "a.jpg", status=2).stderr
    late = run(SACCADE, "echo", "absent/depth", "--timeout", "0.05", status=1)
    assert "no pipeline named absent" in late.stderr


def test_echo_stops_cleanly(pipeline, start):
    pipeline(CAMERA_ONLY)
    echo = start("echo", "bare/camera")
    echo.stdout.readline()
    echo.send_signal(signal.SIGINT)
    echo.communicate()
    assert echo.returncode == 0


def test_snapshot_draws_all_that_is_named_or_says_why_not(pipeline, tmp_path):
    pipeline("""
name: rig
stages:
  camera: {type: synthetic, size: 160x120}
  small:  {type: convert, input: camera.left, size: 80x60}
  stereo: {type: stereo, input: camera, disparities: 16}
  cloud:  {type: cloud, input: stereo}
  orb:    {type: orb, input: camera.left}
publish: [camera.left, small, cloud, orb]
""")
    out = tmp_path / "now.png"
    for topics, words in [("small,orb", "after the 160x120 image"), ("small,cloud", "be drawn")]:
        assert words in run(SACCADE, "snapshot", f"rig/{topics}", "-o", out, status=2).stderr
    run(SACCADE, "snapshot", "rig/small,camera,orb", "-o", out)
    coloured = np.ptp(np.array(Image.open(out)), axis=2) > 0
    assert coloured.shape == (120, 240) and coloured[:, 80:].any() and not coloured[:, :80].any()


def top(*words, status=0):
    return json.loads(run(SACCADE, "top", "--json", *words, status=status).stdout)["pipelines"]


def test_top_shows_every_pipeline_though_one_is_frozen(pipeline):
    assert top() == [] and "No pipeline" in run(SACCADE, "top").stdout
    assert "no pipeline named absent" in top("absent", status=1)[0]["error"]
    frozen = pipeline(CAMERA_ONLY, "--set", "name=asleep")
    pipeline(CAMERA_ONLY)
    with saccade.Reader("bare/camera") as reader:
        reader.read()
        wait_for(lambda: len(saccade.pipelines()) == 2)
        frozen.send_signal(signal.SIGSTOP)
        os.waitpid(frozen.pid, os.WUNTRACED)
        asleep, bare = top()
    assert "not answered" in asleep["error"]
    (stage,) = bare["stages"]
    assert (bare["name"], bare["readers"], stage["readers"]) == ("bare", 1, 1)
    assert (stage["name"], stage["state"]) == ("camera", "running") and stage["frames"] > 0
    assert set(stage["drops"]) == {"missed", "damaged", "slow", "unpaired", "stopped"}
    table = run(SACCADE, "top", "bare", "--count", "2", "--interval", "0.25").stdout
    assert table.count("camera running") == 2 and "\033" not in table


def test_top_redraws_on_a_terminal(pipeline):
    pipeline(CAMERA_ONLY)
    screen, terminal = pty.openpty()
    with subprocess.Popen([SACCADE, "top", "--interval", "0.25"], stdout=terminal) as process:
        os.close(terminal)
        shown = b""
        while shown.count(b"camera running") < 2:
            shown += os.read(screen, 4096)
        process.terminate()
    os.close(screen)
    assert process.returncode == 0 and shown.count(b"\033[H") >= 2
