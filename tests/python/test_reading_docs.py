"""Runs the programs in docs/reading.md, and the example reader, against the demo."""

import re
import sys

import pytest
from processes import BUILD, ROOT, run

PROGRAMS = re.findall(r"```(c|python)\n(.*?)```", (ROOT / "docs/reading.md").read_text(), re.DOTALL)
A_SHORT_RUN = ("--frames", "3", "--set", "wait_for_readers=1", "--set", "camera.fps=0")


def test_the_page_has_both_languages():
    assert {language for language, _ in PROGRAMS} == {"c", "python"}


@pytest.mark.parametrize("program", PROGRAMS, ids=[language for language, _ in PROGRAMS])
def test_each_program_prints_its_frames(program, demo, tmp_path):
    language, source = program
    command = (sys.executable, "-c", source)
    if language == "c":
        command = (tmp_path / "reader",)
        flags = ("-Wall", "-Werror", f"-I{ROOT}/base/include", f"-I{ROOT}/client/include")
        library = ("-D_GNU_SOURCE", *(ROOT / "client").glob("*.c"))
        run("cc", *flags, "-xc", "-", *library, "-o", *command, input=source)
    demo(*A_SHORT_RUN)
    assert len(run(*command).stdout.splitlines()) == 3


def test_the_example_reader(demo):
    demo(*A_SHORT_RUN)
    lines = run(BUILD / "client/read_depth").stdout.splitlines()
    assert len(lines) == 3 and re.fullmatch(r"frame 2: \S+ m ahead, \d\d+ tracks", lines[2])
