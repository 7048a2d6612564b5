"""Where the program and the data sets are, and how to run it and wait for it."""

import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SACCADE_BUILD", ROOT / "build")).resolve()
SACCADE = BUILD / "saccade"
PATIENCE_S = 120

CAMERA_ONLY = """
name: bare
stages:
  camera: {type: synthetic, size: 64x48, fps: 100}
publish: [camera.left]
"""


def data_path(name):
    """Under SACCADE_TEST_DATA. Skips the test where that is not set."""
    if not (folder := os.environ.get("SACCADE_TEST_DATA")):
        pytest.skip("SACCADE_TEST_DATA is not set")
    return Path(folder, name)


def run(*words, status=0, **options):
    done = subprocess.run(
        words, capture_output=True, text=True, timeout=PATIENCE_S, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def wait_for(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
