"""Builds the package once, and gives each test real processes in a runtime folder of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from processes import ROOT, SACCADE

SMALL_DEMO = ("--set", "camera.size=320x180", "--set", "stereo.disparities=32")


def pytest_configure(config):
    folder = tempfile.mkdtemp(prefix="saccade-python-")
    config.add_cleanup(lambda: shutil.rmtree(folder))
    build = ["build", "--build-base", folder, "--build-lib", f"{folder}/lib"]
    subprocess.run([sys.executable, "setup.py", "--quiet", *build], cwd=ROOT, check=True)
    sys.path.insert(0, f"{folder}/lib")
    os.environ["PYTHONPATH"] = f"{folder}/lib"


@pytest.fixture(autouse=True)
def runtime_folder(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="saccade-run-") as folder:
        monkeypatch.setenv("SACCADE_RUNTIME_DIR", folder)
        yield Path(folder)


@pytest.fixture
def start():
    """Starts `saccade WORDS...`, and kills it after the test."""
    started = []

    def start_one(*words):
        started.append(subprocess.Popen([SACCADE, *words], stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start_one
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def demo(start):
    return lambda *words: start("run", ROOT / "config/demo.yaml", *SMALL_DEMO, *words)


@pytest.fixture
def pipeline(start, tmp_path):
    """Runs a config, given as text."""

    def run(text, *words):
        path = tmp_path / f"{abs(hash(text))}.yaml"
        path.write_text(text)
        return start("run", path, *words)

    return run
