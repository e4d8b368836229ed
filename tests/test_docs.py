"""Every command and snippet in the README and docs/ runs as it is printed."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from support.environment import require
from support.scenes import scene, speech, sphere_head, takes, write_sofa, write_sound
from support.voices import interview

import earpoint
from earpoint.cli.main import main

CHECKOUT = Path(__file__).resolve().parents[1]
PACKAGE = Path(earpoint.__file__).parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [(language, code) for language, code in fenced if language in languages]


def pages_with(*languages):
    chosen = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """The files that the docs assume a reader has."""
    folder = tmp_path_factory.mktemp("files")
    write_sound(folder / "talk.wav", scene(30, 2, snr_db=25))
    write_sound(folder / "interview.wav", earpoint.Sound(interview()[0], 16_000))
    write_sound(folder / "speech.wav", speech(2))
    for seed in range(2):
        write_sound(folder / f"speech/voice{seed}.wav", speech(4, seed=seed))
    write_sofa(folder / "head.sofa", sphere_head())
    write_sofa(folder / "room.sofa", sphere_head(10))
    labels = ["file,azimuth_deg"]
    for take in takes(range(-90, 91, 30)):
        write_sound(folder / "takes" / take.name, take.sound)
        labels.append(f"takes/{take.name},{take.azimuth_deg}")
    (folder / "labels.csv").write_text("\n".join(labels))
    (folder / "yaw.csv").write_text("time_s,yaw_deg\n0,0\n2,10\n")
    earpoint.calibrate(sphere_head()).save(folder / "robot.earpoint")
    return folder


@pages_with("sh", "python")
def test_the_blocks_of_a_page_run_in_order(page, users_files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "files"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    for language, code in blocks(page, "sh", "python"):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for line in filter(None, code.splitlines()):
            program, *words = shlex.split(line, comments=True)
            if program == "earpoint" and not re.search(r"[|*<>]", line):
                assert main(words) == 0, (line, capsys.readouterr().err)
                continue
            require(shutil.which(program), f"{program} is not installed")
            subprocess.run(["bash", "-o", "pipefail", "-c", line], check=True)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(PACKAGE.rglob("*.py")) if ">>>" in path.read_text(encoding="utf-8")],
    ids=lambda path: path.relative_to(PACKAGE).as_posix(),
)
def test_the_examples_in_docstrings_hold(path, users_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "files"))
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    module = import_module(name.removesuffix(".__init__"))
    failed, tried = doctest.testmod(module, extraglobs={"earpoint": earpoint, "np": np})
    assert tried
    assert not failed


@pages_with("console")
def test_commands_that_need_a_device_or_a_long_time_are_well_formed(page, monkeypatch):
    """Other tests run their like: through a sound server, and from a built wheel."""
    for _, code in blocks(page, "console"):
        for line in re.findall(r"^\$ (.*)", code, re.M):
            match shlex.split(line, comments=True):
                case ["earpoint", command, *words]:
                    monkeypatch.setattr(
                        import_module(f"earpoint.cli.{command}"), "run", lambda _: 0
                    )
                    assert main([command, *words]) == 0
                case ["make", *_] as words:
                    subprocess.run([*words, "--dry-run"], cwd=CHECKOUT, check=True)
                case words:
                    assert words[:2] == ["pip", "install"]


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text(encoding="utf-8"))
    for target, anchor in links:
        path = page.parent / (target or page.name)
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text(encoding="utf-8").partition("## Documentation")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []
