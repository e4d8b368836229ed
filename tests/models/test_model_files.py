"""Model files: what is saved comes back, and what is unsound is refused with the cause."""

import io
import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import earpoint
from earpoint import EarpointError
from earpoint.cli.main import main
from earpoint.methods.contract import State
from earpoint.models import archive
from earpoint.models.archive import Archive, read_archive, write_archive

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
SMALL = Archive("steered", {"from": "tête.sofa"}, State({"n": 3}, {"a": np.arange(6.0)}))
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "scratch.earpoint"


@pytest.fixture(autouse=True)
def _without_the_last_tests_file(scratch):
    scratch.unlink(missing_ok=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "builtin.earpoint"
    earpoint.load().save(path)
    return path


def rewrite(source, target, members=(), compression=zipfile.ZIP_STORED, **manifest):
    with zipfile.ZipFile(source) as old:
        content = {name: old.read(name) for name in old.namelist()} | dict(members)
    content["earpoint.json"] = json.dumps(json.loads(content["earpoint.json"]) | manifest)
    with zipfile.ZipFile(target, "w", compression) as new:
        for name, member in content.items():
            new.writestr(name, member)
    return target


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def refusal(read, path):
    """Return the message that refuses a file, checked to be one line that names it, or None."""
    try:
        read(path)
    except EarpointError as error:
        message = str(error)
    else:
        return None
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return message


@seeded
@given(
    array=arrays.arrays(
        st.sampled_from(["?", "i2", "u8", "f2", "f4", ">f8", "c8"]),
        arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
        elements={"allow_nan": False},
    ),
    setting=JSON_VALUES,
)
def test_any_state_comes_back_as_it_was(scratch, array, setting):
    write_archive(scratch, Archive("m", {}, State({"s": setting}, {"group/a": array.T})))
    state = read_archive(scratch).state
    assert state.settings == {"s": setting}
    np.testing.assert_array_equal(state.arrays["group/a"], array.T, strict=True)


def test_every_damaged_byte_and_every_cut_is_refused_or_harmless(scratch):
    write_archive(scratch, SMALL)
    clean, rng = scratch.read_bytes(), np.random.default_rng(0)
    for position in range(len(clean)):
        scratch.write_bytes(clean[:position])
        assert refusal(read_archive, scratch)
        damaged = bytearray(clean)
        damaged[position] ^= int(rng.integers(1, 256))
        scratch.write_bytes(damaged)
        if not refusal(read_archive, scratch):
            assert repr(read_archive(scratch)) == repr(SMALL)


@seeded
@given(key=st.sampled_from(["format", "method", "origin", "settings", "arrays"]), value=JSON_VALUES)
def test_any_manifest_gives_a_working_model_or_one_line(saved, scratch, key, value):
    rewrite(saved, scratch, **{key: value})
    if not refusal(earpoint.load, scratch):
        assert earpoint.load(scratch).stream(16_000).push(np.zeros((4000, 2)))


@seeded
@given(data=st.data(), shape=arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
def test_any_array_of_the_wrong_shape_gives_a_working_model_or_one_line(
    saved, scratch, data, shape
):
    name = data.draw(st.sampled_from(sorted(earpoint.load().method.state().arrays)))
    rewrite(saved, scratch, {f"{name}.npy": npy(np.ones(shape, np.float32))})
    if not refusal(earpoint.load, scratch):
        assert earpoint.load(scratch).stream(16_000).push(np.zeros((4000, 2)))


def test_a_model_saves_to_the_same_bytes_and_numpy_can_open_it(saved, scratch):
    earpoint.load(saved).save(scratch)
    assert scratch.read_bytes() == saved.read_bytes()
    with np.load(saved, allow_pickle=False) as opened:
        assert json.loads(opened["earpoint.json"])["format"] == 1


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ({"format": 2, "arrays": None}, "format 2, from a newer Earpoint"),
        ({"method": "sonar"}, "needs the method 'sonar'"),
        ({"arrays": []}, "damaged (missing"),
    ],
)
def test_the_cause_is_named(saved, scratch, manifest, cause):
    assert cause in refusal(earpoint.load, rewrite(saved, scratch, **manifest))


def test_foreign_files_are_not_called_damaged(scratch):
    zipped = io.BytesIO()
    np.savez(zipped, a=np.ones(3))
    for content in (pickle.dumps({"a": 1}), zipped.getvalue(), b"RIFF" + bytes(100)):
        scratch.write_bytes(content)
        assert "is not an Earpoint model" in refusal(earpoint.load, scratch)


@pytest.mark.parametrize(
    ("array", "cause"), [(np.array([{}]), "other than numbers"), (np.array([np.nan]), "NaN")]
)
def test_pickled_objects_and_nan_are_refused(scratch, array, cause):
    write_archive(scratch, SMALL)
    assert cause in refusal(read_archive, rewrite(scratch, scratch, {"a.npy": npy(array)}))


def test_sizes_are_refused_before_they_are_allocated(scratch, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2**20)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    for member, cause in ((header.getvalue(), "does not hold"), (npy(np.zeros(2**20)), "limit")):
        write_archive(scratch, SMALL)
        rewrite(scratch, scratch, {"a.npy": member}, zipfile.ZIP_DEFLATED)
        tracemalloc.start()
        message = refusal(read_archive, scratch)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert cause in message
        assert peak_bytes < 2**20


def test_a_model_that_could_not_be_loaded_is_not_saved_over_a_good_one(scratch, monkeypatch):
    write_archive(scratch, SMALL)
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(EarpointError, match="over the limit"):
        earpoint.load().save(scratch)
    assert read_archive(scratch).origin == SMALL.origin


def test_info_describes_a_model(scratch, capsys):
    earpoint.Model(earpoint.load().method, {"calibrated from": "[red]tête.sofa"}).save(scratch)
    assert main(["info", str(scratch)]) == 0
    facts = dict(
        map(str.strip, line.split("  ", 1)) for line in capsys.readouterr().out.splitlines()
    )
    assert facts["method"] == "steered"
    assert facts["calibrated from"] == "[red]tête.sofa"
    assert facts["front and back"] == "not told apart"
