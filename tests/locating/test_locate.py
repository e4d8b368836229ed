"""`earpoint.locate`, and the same answer from files as people have them."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy import signal
from support.encoders import ffmpeg
from support.scenes import scene, sphere_head, write_sound

import earpoint
from earpoint import EarpointError, EarpointWarning, Sound
from earpoint.errors import held_warnings

pytestmark = pytest.mark.filterwarnings("error::earpoint.EarpointWarning")

RATE_HZ = 48_000
TRUTH_DEG = 35


@pytest.fixture(scope="module")
def talk():
    audio = scene(TRUTH_DEG, 2.0, sample_rate_hz=RATE_HZ, hiss_db=45).audio
    return Sound((0.5 * audio / np.abs(audio).max()).astype(np.float32), RATE_HZ)


@pytest.fixture(scope="module")
def wav(talk, tmp_path_factory):
    return write_sound(tmp_path_factory.mktemp("talk") / "talk.wav", talk, "FLOAT")


@pytest.fixture(scope="module")
def model():
    return earpoint.calibrate(sphere_head())


@pytest.fixture(scope="module")
def clean(wav, model):
    return earpoint.locate(wav, model=model)


def test_a_result_gives_the_strongest_source_and_all_behind_it(clean, wav):
    assert clean.azimuth_deg == pytest.approx(TRUTH_DEG, abs=2)
    assert clean.mirror_deg == pytest.approx(180 - clean.azimuth_deg)
    assert clean.confidence > 0.8
    assert (clean.name, clean.duration_s, clean.findings) == (str(wav), 2.0, [])
    assert sorted({frame.time_s for frame in clean.frames}) == pytest.approx(clean.evidence.times_s)
    best = clean.evidence.density.sum(axis=0).argmax()
    assert clean.evidence.azimuths_deg[best] == pytest.approx(TRUTH_DEG, abs=3)


def test_silence_gives_none():
    result = earpoint.locate(np.zeros((8000, 2)), 16_000)
    assert (result.azimuth_deg, result.mirror_deg, result.confidence) == (None, None, None)
    assert result.frames
    assert result.plot().axes[0].get_legend() is None


def test_arrays_sounds_and_pairs_agree_with_the_file(clean, talk, model, tmp_path):
    pair = tuple(
        write_sound(tmp_path / f"{ear}.wav", Sound(talk.audio[:, ear], RATE_HZ), "FLOAT")
        for ear in (0, 1)
    )
    eight = np.zeros((len(talk.audio), 8), np.int32)
    eight[:, 4:6] = talk.audio * 2**31
    for result in (
        earpoint.locate(talk, model=model),
        earpoint.locate(talk.audio.astype(float), RATE_HZ, model=model),
        earpoint.locate(eight, RATE_HZ, model=model, channels=(5, 6)),
        earpoint.locate(pair, model=model),
        earpoint.locate(pair[::-1], model=model, channels=(2, 1)),
    ):
        assert result.azimuth_deg == pytest.approx(clean.azimuth_deg, abs=0.01)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("8-bit.wav", ("-c:a", "pcm_u8")),
        ("mu-law.wav", ("-c:a", "pcm_mulaw", "-ar", "8000")),
        ("192k.wav", ("-c:a", "pcm_s24le", "-ar", "192000")),
        ("11k.flac", ("-ar", "11025")),
        ("a.ogg", ()),
        ("a.opus", ()),
        ("a.mp3", ()),
        ("a.m4a", ()),
        ("lossless.m4a", ("-c:a", "alac")),
        ("CAMERA.MP4", ("-f", "lavfi", "-i", "color=d=2:s=16x16", "-c:v", "mpeg4")),
        ("CAMERA.MOV", ("-c:a", "pcm_s16be")),
    ],
)
def test_every_format_gives_the_same_azimuth(clean, wav, model, name, options):
    result = earpoint.locate(ffmpeg(wav, wav.with_name(name), *options), model=model)
    assert result.azimuth_deg == pytest.approx(clean.azimuth_deg, abs=1.5)
    assert result.duration_s == pytest.approx(2.0, abs=0.05)


def filtered(audio, band_hz, kind):
    return signal.sosfilt(signal.butter(12, band_hz, kind, fs=RATE_HZ, output="sos"), audio, axis=0)


SPOILERS = {
    "low-passed": lambda audio: filtered(audio, 2000, "lowpass"),
    "telephone": lambda audio: filtered(audio, (300, 3400), "bandpass"),
    "dc offset": lambda audio: audio * 0.1 + [0.3, -0.2],
    "very quiet": lambda audio: audio * 1e-3,
    "clipped": lambda audio: np.clip(audio * 8, -1, 1),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_imperfect_sound_gives_the_same_azimuth(clean, talk, model, tmp_path, spoiler):
    path = write_sound(tmp_path / "a.wav", Sound(SPOILERS[spoiler](talk.audio), RATE_HZ), "PCM_16")
    with held_warnings() as cautions:
        result = earpoint.locate(path, model=model)
    assert result.azimuth_deg == pytest.approx(clean.azimuth_deg, abs=2)
    assert spoiler == "clipped" or not cautions


def test_a_wiring_fault_is_one_warning_and_no_angle(talk, tmp_path):
    soundfile.write(tmp_path / "twice.wav", np.tile(talk.audio[:, :1], (3, 2)), RATE_HZ)
    with pytest.warns(EarpointWarning, match=r"twice\.wav: .*identical") as caught:
        result = earpoint.locate(tmp_path / "twice.wav")
    assert len(caught) == 1
    assert result.azimuth_deg is None
    assert [finding.check for finding in result.findings] == ["duplicated"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((900, 2)),), "needs its rate"),
        ((np.zeros((2, 900)), 16_000), "transposing"),
        ((np.zeros(900), 16_000), "is mono"),
        ((np.zeros((900, 4)), 16_000), "has 4 channels"),
        ((np.zeros((0, 2)), 16_000), "is empty"),
        ((np.full((900, 2), np.nan), 16_000), "NaN"),
        ((np.zeros((900, 2)), 16), "16 Hz"),
        (("talk.wav", 16_000), "its own rate"),
        ((["a.wav", "b.wav"],), "locate_many"),
    ],
)
def test_a_mistaken_call_is_explained(arguments, cause):
    with pytest.raises(EarpointError, match=cause):
        earpoint.locate(*arguments)


@pytest.mark.parametrize("offset_deg", [0, 170])
def test_the_plot_puts_the_estimates_on_their_evidence_with_left_up(wav, model, offset_deg):
    axes = earpoint.locate(wav, model=model, offset_deg=offset_deg).plot().axes[0]
    expected_deg = (TRUTH_DEG + offset_deg + 180) % 360 - 180
    brightest_deg = axes.images[0].get_array().sum(axis=1).argmax() - 180
    assert brightest_deg == pytest.approx(expected_deg, abs=3)
    assert np.median(axes.collections[1].get_offsets().data[:, 1]) == pytest.approx(
        expected_deg, abs=3
    )
    labels = {label.get_position()[1]: label.get_text() for label in axes.get_yticklabels()}
    assert "left" in labels[90]
    assert "right" in labels[-90]


def test_every_public_name_is_itself_and_no_module():
    assert all(getattr(earpoint, name).__name__ == name for name in earpoint.__all__)


def test_a_plain_locate_imports_nothing_heavy(wav):
    script = (
        "import sys; from earpoint.cli.main import main\n"
        "main(['--help']); assert 'numpy' not in sys.modules\n"
        f"assert main(['locate', {str(wav)!r}]) == 0\n"
        "heavy = {'scipy', 'numba', 'sklearn', 'h5py', 'matplotlib', 'rich', 'av'}\n"
        "assert not heavy & set(sys.modules), heavy & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
