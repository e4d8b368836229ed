"""What recordings hold besides a talker, none of which may become a sure, wrong source."""

import numpy as np
import pytest
import soundfile
from scipy.signal import chirp
from support.scenes import scene, speech, sphere_head

import earpoint
from earpoint import Sound, render

RATE_HZ = 16_000
TIMES_S = np.arange(3 * RATE_HZ) / RATE_HZ
HEAD = sphere_head(frontal=False)


def placed(dry, azimuth_deg, seed=0, **room):
    room = {"t60_s": 0.3, "snr_db": 30, **room}
    audio = render(Sound(dry, RATE_HZ), HEAD, azimuth_deg, seed=seed, **room).audio[: len(dry)]
    return 0.05 * audio / audio.std()


def sure_azimuths_deg(audio, **options):
    rate = () if not isinstance(audio, np.ndarray) else (RATE_HZ,)
    sources = earpoint.locate(audio, *rate, **options).sources
    return [source.azimuth_deg for source in sources if source.confidence >= 0.7]


@pytest.mark.parametrize("kind", ["buzz", "hiss"])
def test_hum_in_both_channels_is_no_source(kind):
    rng = np.random.default_rng(0)
    buzz = sum(np.sin(2 * np.pi * (60 * n * TIMES_S + rng.random())) / n for n in range(1, 80))
    hum = buzz if kind == "buzz" else rng.standard_normal(len(TIMES_S))
    talker = placed(np.pad(speech(1).audio, (2 * RATE_HZ, 0)), -45)
    audio = talker + 0.01 * (hum / hum.std())[:, None]
    assert sure_azimuths_deg(audio) == [pytest.approx(-45, abs=6)]


def test_a_low_rate_codec_puts_nothing_straight_ahead(tmp_path):
    path = tmp_path / "message.ogg"
    soundfile.write(path, placed(speech(3).audio, 50), RATE_HZ, "VORBIS", compression_level=0.95)
    assert sure_azimuths_deg(path, mics="head") == [pytest.approx(50, abs=10)]


@pytest.mark.parametrize("delay_s", [0.007, 0.025])
def test_one_hard_wall_is_no_second_talker(delay_s):
    dry = speech(3).audio
    echo = np.pad(dry, (round(delay_s * RATE_HZ), 0))[: len(dry)]
    audio = placed(dry, 35) + 0.6 * placed(echo, -50, seed=1)
    assert sure_azimuths_deg(audio) == [pytest.approx(35, abs=6)]


def test_a_sweep_scatters_no_ghosts():
    audio = placed(chirp(TIMES_S, 50, 3, 7500, "logarithmic", phi=-90), -30)
    assert all(abs(each + 30) <= 15 for each in sure_azimuths_deg(audio))


@pytest.mark.parametrize("pitch_hz", [900, 3100, 3900])
def test_an_alarms_beeps_are_placed(pitch_hz):
    beeps = np.sin(2 * np.pi * pitch_hz * TIMES_S) * (TIMES_S % 1 > 0.6)
    assert earpoint.locate(placed(beeps, 40), RATE_HZ).azimuth_deg == pytest.approx(40, abs=12)


def servo(seed):
    """A whine that comes and goes at one place on the body."""
    rng = np.random.default_rng(seed)
    turns = np.cumsum(430 * (1 + 0.15 * np.sin(2.1 * TIMES_S + seed))) / RATE_HZ
    whine = sum(np.sin(2 * np.pi * n * turns) / n for n in range(1, 12))
    dry = (whine + 0.3 * rng.standard_normal(len(turns))) * ((TIMES_S + 0.3 * seed) % 1.1 < 0.5)
    return placed(dry, -50, seed, t60_s=0.15)


def test_a_servo_that_comes_and_goes_is_left_out(tmp_path):
    earpoint.calibrate(HEAD, ego_noise=Sound(servo(0), RATE_HZ)).save(tmp_path / "robot.earpoint")
    model = earpoint.load(tmp_path / "robot.earpoint")
    assert "comes and goes" in model.describe()["device's own noise"]
    assert sure_azimuths_deg(servo(1), mics="head") == [pytest.approx(-50, abs=6)]
    assert earpoint.locate(servo(1), RATE_HZ, model=model).sources == []
    talker = scene(30, 3, head=HEAD, t60_s=0.3).audio
    found = earpoint.locate(servo(2) + 0.05 * talker / talker.std(), RATE_HZ, model=model).sources
    assert [source.azimuth_deg for source in found] == [pytest.approx(30, abs=4)]
