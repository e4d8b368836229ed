"""The public surface: what it exports, how it describes itself, and how it refuses."""

import inspect
import math
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from support.scenes import scene, write_sound

import earpoint
from earpoint import angles
from earpoint.cli.main import main
from earpoint.methods import gcc

CHECKOUT = Path(__file__).resolve().parents[1]
FUNCTIONS = [name for name in earpoint.__all__ if inspect.isfunction(getattr(earpoint, name))]
DOCUMENTED = re.compile(r"^(Returns|Yields)\n-+$.*^>>> ", re.M | re.S)
TRACKING = {"sources", "min_confidence", "memory_s", "jump_deg", "offset_deg"}


@pytest.fixture(scope="module")
def talk():
    return scene(30, snr_db=25)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns_and_gives_an_example(name):
    text = inspect.getdoc(getattr(earpoint, name))
    assert DOCUMENTED.search(text)


def public_parts():
    """The functions and methods of the public modules beside `earpoint` itself."""
    modules = [import_module(f"earpoint.methods.gcc.{name}") for name in gcc.__all__] + [angles]
    things = [getattr(earpoint.auditory, name) for name in earpoint.auditory.__all__]
    for module in modules:
        things += [x for x in vars(module).values() if inspect.getmodule(x) is module]
    for thing in things:
        members = (
            [getattr(thing, name) for name in vars(thing)] if inspect.isclass(thing) else [thing]
        )
        for member in members:
            written = inspect.isfunction(member) or inspect.ismethod(member)
            if written and not member.__name__.startswith("_"):
                yield member


def test_the_public_modules_say_what_each_part_returns_and_give_an_example():
    texts = {part.__qualname__: inspect.getdoc(part) or "" for part in public_parts()}
    assert {"wrap_deg", "Cochlea.process", "FisherDiscriminant.fit"} < texts.keys()
    assert [name for name, text in texts.items() if not DOCUMENTED.search(text)] == []


def test_the_docs_and_examples_import_only_what_is_public():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("examples/*.py")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    paths = set(re.findall(r"^from (earpoint\.\S+) import", text, re.M))
    assert paths
    for path in paths - {"earpoint.angles", "earpoint.auditory"}:
        package, _, module = path.rpartition(".")
        assert module in import_module(package).__all__, path


@pytest.mark.parametrize("function", [earpoint.locate, earpoint.locate_many, earpoint.Model.stream])
def test_tracking_options_show_in_signatures_and_docstrings(function):
    parameters = inspect.signature(function).parameters
    assert parameters.keys() >= TRACKING
    assert parameters["jump_deg"].default == 15
    assert set(function.__doc__.splitlines()) >= TRACKING


def test_a_mistyped_keyword_is_named_beside_the_right_ones(talk):
    with pytest.raises(TypeError, match=r"locate\(\).*'min_confidense'.*min_confidence"):
        earpoint.locate(talk, min_confidense=0.5)
    with pytest.raises(earpoint.EarpointError, match="no option `ego_nosie`"):
        earpoint.calibrate(earpoint.sphere_responses(), ego_nosie="fan.wav")


def test_errors_name_keywords_in_python_and_flags_in_the_shell(tmp_path, capsys):
    path = write_sound(tmp_path / "four.wav", earpoint.Sound(np.zeros((800, 4)), 16_000))
    for keywords, in_python, flags, in_the_shell in [
        ({}, "with `channels`", [], "with --channels"),
        ({"memory_s": -1}, "`memory_s` must", ["--memory", "-1"], "--memory must"),
    ]:
        with pytest.raises(earpoint.EarpointError, match=re.escape(in_python)):
            earpoint.locate(path, **keywords)
        assert main(["locate", str(path), *flags]) == 1
        assert in_the_shell in capsys.readouterr().err


def test_a_warning_points_at_the_callers_line(talk):
    with pytest.warns(earpoint.EarpointWarning, match="dead") as caught:
        earpoint.locate(talk.audio * [1, 0], talk.sample_rate_hz)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("yaw", [20, lambda _: 20, np.array([[0, 20], [1, 380]]), [(0.5, 20)]])
def test_a_steady_yaw_may_be_given_in_any_form(talk, yaw):
    (source,) = earpoint.locate(talk, yaw=yaw).sources
    assert source.world_azimuth_deg == pytest.approx(source.azimuth_deg + 20, abs=0.1)


@pytest.mark.parametrize(
    "yaw", [np.zeros(16_000), [[1, 0], [0, 5]], math.nan, math.sin, lambda t: t * math.nan]
)
def test_a_yaw_that_means_nothing_is_refused(talk, yaw):
    with pytest.raises(earpoint.EarpointError, match="yaw"):
        earpoint.locate(talk, yaw=yaw)


def test_a_stream_takes_one_yaw_for_each_block(talk):
    with pytest.raises(earpoint.EarpointError, match="`head_yaw_deg` must be one number"):
        earpoint.load().stream(16_000).push(talk.audio, np.zeros(len(talk.audio)))


def test_a_result_gives_columns_of_floats(talk):
    result = earpoint.locate(np.pad(talk.audio, ((0, 8000), (0, 0))), 16_000)
    columns = result.columns()
    assert list(columns) == list(earpoint.Estimate._fields)
    heard = [frame.azimuth_deg for frame in result.frames if frame.source]
    assert len(heard) < len(columns["time_s"]) == len(result.frames)
    assert columns["azimuth_deg"][~np.isnan(columns["source"])].tolist() == heard
    assert result.columns(summary=True)["azimuth_deg"].tolist() == [result.azimuth_deg]
    assert earpoint.locate(np.zeros((999, 2)), 16_000).columns(summary=True)["source"].size == 0


def test_a_result_is_drawn_on_the_axes_that_it_is_given(talk, tmp_path):
    figure = Figure()
    ours, theirs = figure.subfigures(2)[0].subplots(2)
    assert earpoint.locate(talk).plot(tmp_path / "both.png", ax=ours) is figure
    assert (ours.has_data(), theirs.has_data()) == (True, False)
    assert (tmp_path / "both.png").stat().st_size
