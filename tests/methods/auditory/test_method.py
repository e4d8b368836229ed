"""What these methods owe beyond the contract that all methods share."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from support.scenes import scene, takes

import earpoint
from earpoint.audio.files import audio_files_in, read_mono
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.sofa import read_sofa
from earpoint.methods.auditory.method import Lso
from earpoint.methods.auditory.options import AuditoryOptions
from earpoint.methods.contract import Material
from earpoint.rendering.scene import render

AZIMUTHS_DEG = range(-75, 76, 15)


@pytest.fixture(scope="module")
def olives(data):
    return earpoint.calibrate(data / "test/rooms/surrey-anechoic.sofa", method="olives")


@pytest.fixture(scope="module")
def lso():
    material = Material(takes=takes(range(-40, 41, 10)))
    return earpoint.Model(Lso.fit(material, AuditoryOptions(feature="both", internal_noise=True)))


def spoken(data, room, **options):
    """Yield an azimuth and half a second of speech from it, each in another voice."""
    responses = read_sofa(data / "test/rooms" / room)
    for azimuth_deg, path in zip(AZIMUTHS_DEG, audio_files_in(data / "test/speech"), strict=False):
        pieces = read_mono(path).audio[:48_000].reshape(-1, 8000)
        dry = Sound(pieces[pieces.std(axis=1).argmax()], 16_000)
        yield azimuth_deg, render(dry, responses, azimuth_deg, **options).audio[:8000]


@pytest.mark.parametrize("level_dbfs", [-40, -6])
def test_olives_finds_anechoic_speech_at_any_level(olives, data, level_dbfs):
    errors_deg = []
    for azimuth_deg, audio in spoken(data, "surrey-anechoic.sofa"):
        recorded = np.clip(audio * 10 ** (level_dbfs / 20) / audio.std(), -1, 1)
        errors_deg.append(earpoint.locate(recorded, 16_000, model=olives).azimuth_deg - azimuth_deg)
    assert np.mean(np.abs(errors_deg)) <= 3


@pytest.mark.parametrize("snr_db", [None, 5])
def test_olives_is_right_or_unsure_in_a_room_that_it_never_heard(olives, data, snr_db):
    sure_errors_deg = [
        abs(frame.azimuth_deg - azimuth_deg)
        for azimuth_deg, audio in spoken(data, "surrey-c.sofa", snr_db=snr_db)
        for frame in earpoint.locate(audio, 16_000, model=olives).frames
        if frame.azimuth_deg is not None and frame.confidence >= 0.8
    ]
    assert np.sum(np.greater(sure_errors_deg, 10)) <= 0.1 * len(sure_errors_deg) + 1
    assert snr_db is not None or len(sure_errors_deg) > 40


def test_telephone_band_sound_in_a_fast_file_is_found(olives, data):
    band = signal.butter(10, (300, 3400), "bandpass", fs=16_000, output="sos")
    for azimuth_deg, audio in list(spoken(data, "surrey-anechoic.sofa"))[1::4]:
        narrow = Sound(signal.sosfilt(band, audio, axis=0), 16_000).at_rate(48_000)
        found_deg = earpoint.locate(narrow, 48_000, model=olives).azimuth_deg
        assert found_deg == pytest.approx(azimuth_deg, abs=5)


def test_the_lso_gives_the_same_rows_at_any_gain(lso):
    audio = scene(20).audio
    quiet, loud = (earpoint.locate(gain * audio, 16_000, model=lso) for gain in (0.01, 3))
    assert quiet.azimuth_deg == pytest.approx(20, abs=5)
    for name in ("azimuth_deg", "confidence"):
        np.testing.assert_allclose(quiet.columns()[name], loud.columns()[name], 0, 0.5)


def test_options_and_internal_noise_survive_a_model_file(lso, tmp_path):
    lso.save(tmp_path / "lso.earpoint")
    loaded, audio = earpoint.load(tmp_path / "lso.earpoint"), scene(-20).audio
    assert loaded.describe()["feature"] == "both"
    first, second = (earpoint.locate(audio, 16_000, model=model) for model in (lso, loaded))
    assert first.frames == second.frames


def test_a_state_that_does_not_fit_together_is_refused(lso):
    state = lso.method.state()
    for unsound in (
        replace(state, settings={**state.settings, "bands": 12}),
        replace(state, settings={**state.settings, "noise_seed": -1}),
        replace(state, arrays={**state.arrays, "labels": state.arrays["labels"] + 1}),
    ):
        with pytest.raises(ValueError, match=r"shape|negative|labels"):
            Lso.from_state(unsound)


@pytest.mark.parametrize(
    "options", [{"feature": "peak"}, {"classifier": "svm"}, {"neighbours": 0}, {"level_db_spl": 0}]
)
def test_bad_options_are_named(options):
    with pytest.raises(EarpointError, match=next(iter(options)).split("_")[0]):
        AuditoryOptions(**options)


def test_more_neighbours_than_patterns_is_refused():
    with pytest.raises(EarpointError, match="fewer than"):
        Lso.fit(Material(takes=takes([-5, 0, 5])), AuditoryOptions(neighbours=5000))
