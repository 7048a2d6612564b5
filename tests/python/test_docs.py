"""The configs, `saccade` commands and links that the README and the docs show."""

import re
import shlex
import shutil

import cv2
import pytest
import yaml
from processes import ROOT, SACCADE, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need an embedding program's own type, or the reader's video or ROS files.
NEEDS_MORE = ("type: invert", "clip.mp4", "left.yaml")
ENDLESS = ("run", "top", "echo", "view", "record")


def blocks(language):
    for page in PAGES:
        for block in re.findall(
            rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
        ):
            yield page.name, block


CONFIGS = [(page, text) for page, text in blocks("yaml") if not any(n in text for n in NEEDS_MORE)]
COMMANDS = [
    (page, shlex.split(line, comments=True)[1:])
    for page, block in blocks("sh")
    for line in block.splitlines()
    if line.startswith(("saccade ", "build/saccade "))
]


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    """Holds the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "config", "config")
    shutil.copy("config/calibration/placeholder-pair.yaml", "camchain.yaml")
    shutil.copy("config/calibration/placeholder-realsense.json", "camera.json")
    (tmp_path / "front.yaml").write_text(CONFIGS[0][1])
    for eye, names in enumerate([("a", "left", "poster"), ("b", "right")]):
        picture = cv2.imread(min(ROOT.glob(f"config/sample-recording/mav0/cam{eye}/data/*.png")))
        for name in names:
            cv2.imwrite(f"{name}.png", cv2.resize(picture, (480, 270)))


def succeeds(*words):
    return run(SACCADE, *words).stdout


@pytest.mark.parametrize(("page", "text"), CONFIGS, ids=[page for page, _ in CONFIGS])
def test_a_config_is_valid(page, text, tmp_path):
    shown = yaml.safe_load(text)
    if "name" not in shown:  # a part of one
        stages = shown.get("stages", shown)
        before = {
            "camera": {"type": "synthetic"},
            "rectify": {"type": "rectify", "input": "camera"},
        }
        publish = shown.get("publish", list(stages))
        stages = stages if "camera" in stages else before | stages
        text = yaml.safe_dump({"name": "part", "stages": stages, "publish": publish})
    (tmp_path / "shown.yaml").write_text(text)
    assert "is valid" in succeeds("check", "shown.yaml")


def test_the_commands_that_end_succeed():
    finite = [words for _, words in COMMANDS if words[0] not in (*ENDLESS, "bench")]
    assert len(finite) > 5
    for words in finite:
        succeeds(*words)


def test_the_commands_that_read_a_pipeline_work_on_one(demo):
    """The demo stands in for the rig named front."""
    demo("--set", "name=front")
    limits = {"top": "--count=1", "echo": "--frames=1", "record": "--frames=2"}
    for _, words in COMMANDS:
        if words[0] in limits:
            succeeds("echo", "front/tracks", "--frames=1")
            succeeds(*words, limits[words[0]])
        elif words[:2] == ["run", "config/replay.yaml"]:
            assert "tracks" in succeeds(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
