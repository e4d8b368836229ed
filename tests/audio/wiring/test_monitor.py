"""The monitor must catch real faults at once, and leave healthy sound alone."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from support.scenes import pair_responses, scene, speech, write_sofa

import earpoint
from earpoint.audio.files import read_mono
from earpoint.audio.sound import Sound
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.audio.wiring.monitor import WiringMonitor
from earpoint.heads.sofa import read_sofa
from earpoint.heads.sphere import sphere_responses
from earpoint.rendering.scene import render

RATE_HZ = 16_000
HOP = 256
HOPS_PER_S = RATE_HZ / HOP


def watch(audio, rate_hz=RATE_HZ, hop=HOP, expectation=None):
    monitor = WiringMonitor(rate_hz, hop, expectation)
    flags = monitor.faulty(audio[: len(audio) // hop * hop].astype(np.float32))
    return flags, monitor.findings


def checks(findings):
    return [finding.check for finding in findings]


def delay_left(ears, samples):
    return np.column_stack([np.roll(ears[:, 0], samples), ears[:, 1]])


def assert_healthy(audio):
    flags, findings = watch(audio)
    assert not flags.any()
    assert findings == []


def noise(shape, level=1.0, seed=0):
    return level * np.random.default_rng(seed).standard_normal(shape)


def filtered(audio, edges_hz, kind):
    return sosfilt(butter(8, edges_hz, kind, fs=RATE_HZ, output="sos"), audio, axis=0)


def in_16_bits(audio):
    return np.round(audio * 2**15) / 2**15


TIMES_S = np.arange(RATE_HZ) / RATE_HZ
SOURCES = {
    "speech": lambda: speech().audio,
    "telephone": lambda: filtered(speech().audio, (300, 3400), "bandpass"),
    "high-passed": lambda: filtered(noise(RATE_HZ, 0.1), 3000, "highpass"),
    "clap": lambda: np.roll(noise(RATE_HZ, 0.3) * np.exp(-TIMES_S / 0.008), 5000),
    **{f"{f} Hz": lambda f=f: 0.1 * np.sin(2 * np.pi * f * TIMES_S) for f in (120, 650, 6000)},
}
FAULTS = {
    "zero": (lambda ears: ears * [1, 0], "dead"),
    "constant": (lambda ears: ears * [0, 1] + [0.02, 0], "dead"),
    "hiss": (lambda ears: ears * [1, 0] + noise(ears.shape, 1e-4), "dead"),
    "copy": (lambda ears: ears[:, [0, 0]], "duplicated"),
    "panned": (lambda ears: in_16_bits(ears[:, [0, 0]] * [1, 0.5]), "panned"),
    "negated copy": (lambda ears: ears[:, [0, 0]] * [1, -1], "antiphase"),
    "inverted": (lambda ears: ears * [1, -1], "polarity"),
    "late": (lambda ears: delay_left(ears, 200), "delay"),
}
SLOW_TO_JUDGE = ("polarity", "delay")
PAIRS = {"3 cm": (0.03,), "60 cm": (0.6,), "ORTF": (0.17, 55), "XY": (0, 45)}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("radius_m", [0.025, 0.0875, 0.125])
def test_any_sound_from_any_side_of_any_head_is_healthy(source, radius_m):
    head = sphere_responses(radius_m, np.array([-90.0, -45, 0, 20, 70]))
    for azimuth_deg in head.azimuths_deg:
        assert_healthy(render(Sound(SOURCES[source](), RATE_HZ), head, azimuth_deg).audio)


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros((RATE_HZ, 2)),
        lambda: np.zeros((RATE_HZ, 2)) + np.array([0.1, -0.03]),
        lambda: noise((60 * RATE_HZ, 2), 0.01),
        lambda: filtered(noise((60 * RATE_HZ, 2), 0.1), 200, "lowpass"),
        lambda: scene(80, 3, t60_s=0.8, snr_db=-5).audio,
        lambda: scene(0, 3).audio + np.array([0.2, -0.1]),
        lambda: in_16_bits(scene(0, 3).audio),
        lambda: np.column_stack([speech(3).audio, 0.1 * np.roll(speech(3).audio, 13)]),
    ],
    ids=["silence", "offset", "hiss", "wind", "room", "ahead offset", "ahead", "20 dB and 0.8 ms"],
)
def test_hard_cases_are_healthy(make):
    assert_healthy(make())


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("gain_db", [0, 30])
def test_any_pair_at_any_gain_is_healthy_and_shows_an_inverted_channel(pair, gain_db):
    head = pair_responses(*PAIRS[pair])
    for azimuth_deg, t60_s in ((-90, 0.5), (0, 0.3), (50, None)):
        ears = scene(azimuth_deg, 2, head=head, t60_s=t60_s, snr_db=20).audio
        ears = ears * [1, 10 ** (-gain_db / 20)]
        assert_healthy(ears)
        assert checks(watch(ears * [-1, 1])[1]) == ["polarity"]


@pytest.mark.parametrize("azimuth_deg", [-70, -20, 0, 40])
def test_mid_and_side_pass_or_are_told_their_option(azimuth_deg):
    ears = scene(azimuth_deg, 2, head=pair_responses(0, 45), t60_s=0.3, snr_db=25).audio
    findings = watch(ears @ [[0.5, 0.5], [0.5, -0.5]])[1]
    assert all("mics='ms'" in finding.cure for finding in findings)
    assert findings or azimuth_deg >= 0


@pytest.mark.parametrize("late_ms", [-38, -9, 3, 4, 21])
def test_channels_out_of_step_are_named_and_measured(late_ms):
    ears = scene(0, 2, t60_s=0.4, snr_db=20).audio
    (finding,) = watch(delay_left(ears, 16 * late_ms))[1]
    early = "right" if late_ms > 0 else "left"
    assert f"out of step: the {early} one is {abs(late_ms)}.0 ms early" in finding.problem


def test_a_model_narrows_the_possible_delays(tmp_path):
    head = pair_responses(0.06)
    expectation = earpoint.calibrate(write_sofa(tmp_path / "pair.sofa", head)).method.expectation
    ears = scene(-90, 2, head=head, t60_s=0.4, snr_db=20).audio
    assert watch(ears, expectation=expectation)[1] == []
    assert watch(delay_left(ears, 16))[1] == []
    assert checks(watch(delay_left(ears, 16), expectation=expectation)[1]) == ["delay"]


def test_polarity_is_judged_against_the_model(tmp_path):
    sphere = sphere_responses()
    spectra = np.fft.rfft(np.pad(sphere.taps, ((0, 0), (16, 0), (0, 0))), 256, axis=1)
    # One ear's phase is half a turn out in the bass, and comes round by 2.5 kHz.
    spectra[..., 1] *= np.exp(1j * np.interp(np.arange(129) * 62.5, [1000, 2500], [np.pi, 0]))
    head = earpoint.Responses(sphere.azimuths_deg, np.fft.irfft(spectra, axis=1), RATE_HZ)
    expectation = earpoint.calibrate(write_sofa(tmp_path / "odd.sofa", head)).method.expectation
    muffled = filtered(scene(40, 2, head=head, snr_db=20).audio, 700, "lowpass")
    assert checks(watch(muffled)[1]) == ["polarity"]
    assert not watch(muffled, expectation=expectation)[0].any()


@pytest.mark.parametrize("name", ["ari-nh2", "ari-nh172", "ari-nh898", "thk-ku100"])
def test_published_heads_are_upright_to_their_own_models(data, name):
    head = read_sofa(data / f"test/heads/{name}.sofa")
    expectation = earpoint.calibrate(head).method.expectation
    voices = sorted((data / "test/speech").iterdir())
    for path, azimuth_deg in zip(voices, range(-160, 180, 60), strict=False):
        ears = render(Sound(read_mono(path).audio[: 3 * RATE_HZ], RATE_HZ), head, azimuth_deg).audio
        assert not watch(ears, expectation=expectation)[0].any()
        assert checks(watch(ears * [1, -1], expectation=expectation)[1]) == ["polarity"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("rate_hz", "hop"), [(16_000, 256), (16_000, 1024), (44_100, 500)])
def test_a_fault_is_caught_as_the_sound_starts_and_held_through_pauses(fault, rate_hz, hop):
    spoil, check = FAULTS[fault]
    for azimuth_deg in (10, -80):
        ears = scene(azimuth_deg, 2, sample_rate_hz=rate_hz).audio
        flags, findings = watch(spoil(ears), rate_hz, hop)
        onset_s = np.argmax(np.abs(ears[:, 0]) > ears.std()) / rate_hz
        wait_s = 0.4 if check in SLOW_TO_JUDGE else 0.07
        assert flags[int((onset_s + wait_s) * rate_hz / hop) :].all()
        assert checks(findings) == [check]


def test_inverted_polarity_is_caught_under_diffuse_noise():
    assert checks(watch(scene(60, 3, snr_db=-5).audio * [1, -1])[1]) == ["polarity"]


def test_crosstalk_into_an_empty_input_is_no_low_gain():
    ears = scene(10, 3).audio
    flags, findings = watch(ears[:, [0, 0]] * [2e-3, 1] + noise(ears.shape, 3e-5))
    assert checks(findings) == ["dead"]
    assert flags.mean() > 0.9


def test_a_dithered_copy_is_caught_once_the_level_is_known():
    mono = speech(3).audio
    dither = np.random.default_rng(0).triangular(-1, 0, 1, (len(mono), 2)) / 2**15
    flags, findings = watch(in_16_bits(0.1 * mono[:, None] / mono.std() + dither))
    assert checks(findings) == ["duplicated"]
    assert flags[round(2 * HOPS_PER_S) :].all()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_comes_and_goes_is_followed_however_the_hops_are_split(fault):
    spoil, check = FAULTS[fault]
    ears = scene(25, 16).audio
    ears[4 * RATE_HZ : 10 * RATE_HZ] = spoil(ears[4 * RATE_HZ : 10 * RATE_HZ])
    flags, findings = watch(ears)
    times_s = (np.arange(len(flags)) + 1) / HOPS_PER_S
    wait_s = 3.5 if check in SLOW_TO_JUDGE else 0.5
    assert flags[(times_s > 4 + wait_s) & (times_s <= 10)].all()
    assert not flags[(times_s <= 4) | (times_s > 10 + wait_s)].any()
    assert checks(findings) == [check]

    cuts = HOP * np.cumsum(np.random.default_rng(0).integers(0, 5, len(flags)))
    monitor = WiringMonitor(RATE_HZ, HOP)
    split = [monitor.faulty(part) for part in np.split(ears, cuts)]
    np.testing.assert_array_equal(np.concatenate(split), flags)


@pytest.mark.parametrize("name", ["rooms/surrey-c", "rooms/surrey-anechoic", "heads/thk-ku100"])
def test_real_speech_through_measured_responses(data, name):
    head = read_sofa(data / f"test/{name}.sofa")
    voices = sorted((data / "test/speech").iterdir())
    for path, azimuth_deg in zip(voices, range(-90, 91, 30), strict=False):
        voice = read_mono(path)
        ears = render(Sound(voice.audio[: 4 * RATE_HZ], RATE_HZ), head, azimuth_deg).audio
        assert_healthy(ears)
        for spoil, check in FAULTS.values():
            assert checks(watch(spoil(ears))[1]) == [check]


@pytest.mark.parametrize("rate_hz", [8_000, 48_000])
def test_an_offset_through_the_resampler_is_no_fault_and_hides_none(rate_hz):
    offsets = np.array([0.2, 0.05], np.float32)
    quiet = noise((rate_hz, 2), 1e-5).astype(np.float32)
    assert inspect_wiring([0 * quiet + offsets], rate_hz) == []
    assert inspect_wiring([quiet + offsets], rate_hz) == []
    assert inspect_wiring([quiet + offsets * np.float32([1, 0])], rate_hz) == []
    one_ear = scene(30, sample_rate_hz=rate_hz).audio * np.float32([0, 1])
    (finding,) = inspect_wiring([one_ear + offsets], rate_hz)
    assert finding.problem == "the left channel is dead"


def test_hiss_at_the_start_of_a_stream_never_delays_the_first_word():
    word = scene(40, 1).audio
    word = word[np.argmax(np.abs(word[:, 0]) > 0.3 * word.max()) :][:2048]
    for seed in range(300):
        flags, _ = watch(np.concatenate([noise((8192, 2), 1e-3, seed), word]), hop=1024)
        assert not flags[8:].any()
