"""The cues of stimuli whose answers are known, and of a sphere against its closed form."""

import tracemalloc

import numpy as np
import pytest
from scipy import signal, special
from support.scenes import sphere_head, write_sofa

import earpoint
from earpoint.binaural.result import CUE_NAMES, CuePool, joined
from earpoint.heads.sphere import SPEED_OF_SOUND_M_S

RATE_HZ = 48_000
RADIUS_M = 0.0875

pytestmark = pytest.mark.filterwarnings("error")


def noise(duration_s=1.0, itd_s=0.0, ild_db=0.0, rate_hz=RATE_HZ, seed=0):
    """White noise that reaches the left ear `itd_s` earlier and `ild_db` louder."""
    left = 0.1 * np.random.default_rng(seed).standard_normal(round(duration_s * rate_hz))
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(len(left), 1 / rate_hz) * itd_s)
    right = np.fft.irfft(np.fft.rfft(left) * delay, len(left)) * 10 ** (-ild_db / 20)
    return np.column_stack([left, right])


def tone(frequency_hz, itd_s=0.0, duration_s=0.5):
    times_s = np.arange(round(duration_s * RATE_HZ))[:, None] / RATE_HZ
    ramp = np.sin(np.pi / 2 * np.minimum(np.minimum(times_s, times_s[::-1]) / 0.05, 1)) ** 2
    return ramp * np.sin(2 * np.pi * frequency_hz * (times_s - [0, itd_s]))


def summary(audio, rate_hz=RATE_HZ, **options):
    return earpoint.cues(audio, rate_hz, summary=True, **options)


@pytest.mark.parametrize("rate_hz", [8000, 16_000, 22_050, 44_100, 96_000])
@pytest.mark.parametrize(
    ("itd_s", "ild_db"), [(0, 0), (0, 12), (13e-6, 0), (-437e-6, 6), (1e-3, -20)]
)
def test_a_delay_and_a_gain_are_read_in_every_band(rate_hz, itd_s, ild_db):
    found = summary(noise(1, itd_s, ild_db, rate_hz), rate_hz)
    assert 0.85 * min(8000, 0.45 * rate_hz) < found.frequency_hz[-1] <= 0.45 * rate_hz
    np.testing.assert_allclose(found.itd_s, itd_s, rtol=0.02, atol=2e-6)
    np.testing.assert_allclose(found.ild_db, ild_db, atol=0.1)
    assert found.coherence.min() > 0.99


def test_every_window_of_steady_noise_gives_its_cues():
    found = earpoint.cues(noise(1, 300e-6, -4), RATE_HZ, low_hz=250)
    np.testing.assert_allclose(found.time_s, np.arange(100) / 100)
    np.testing.assert_allclose(found.itd_s[3:-2], 300e-6, atol=5e-6)
    assert np.median(np.abs(found.ild_db + 4)) < 0.1
    assert found.coherence[3:-2].min() > 0.995


def test_antiphase_noise_is_coherent_and_half_a_period_apart():
    found = summary(noise() * [1, -1])
    np.testing.assert_allclose(found.coherence, 1, atol=1e-5)
    np.testing.assert_allclose(found.ipd_deg, 180, atol=1e-2)
    half_period_s = 0.5 / found.frequency_hz
    within = half_period_s < 1.1e-3
    np.testing.assert_allclose(np.abs(found.itd_s[within]), half_period_s[within], rtol=0.02)
    assert np.isnan(found.itd_s[~within]).all()


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_coherence_is_the_correlation_of_mixed_noises(correlation):
    common, own = noise(8, rate_hz=16_000)[:, 0], noise(8, rate_hz=16_000, seed=1)[:, 0]
    mixed = correlation * common + np.sqrt(1 - correlation**2) * own
    found = summary(np.column_stack([common, mixed]), 16_000, low_hz=1000)
    np.testing.assert_allclose(found.coherence, correlation, atol=0.06)


def test_a_tone_gives_its_phase_and_level_and_the_delay_nearest_zero():
    low = summary(tone(500, 400e-6), low_hz=500, high_hz=500)
    assert (low.itd_s, low.ipd_deg) == (pytest.approx(400e-6, abs=1e-6), pytest.approx(72, abs=0.1))
    np.testing.assert_allclose(summary(tone(500, 400e-6), high_hz=2000).itd_s, 400e-6, atol=3e-6)
    high = earpoint.cues(tone(2000, 400e-6), RATE_HZ, low_hz=2000, high_hz=2000)
    np.testing.assert_allclose(high.itd_s[10:40], -100e-6, atol=1e-6)
    np.testing.assert_allclose(high.level_db[10:40], -3.01, atol=0.02)


def test_a_click_on_the_first_sample_is_not_cut():
    click = np.zeros((100, 2))
    click[0, 0], click[12, 1] = 1, 0.5
    found = summary(click)
    np.testing.assert_allclose(found.itd_s, 12 / RATE_HZ, atol=1e-6)
    np.testing.assert_allclose(found.ild_db, 6.02, atol=0.02)


def test_the_summary_matches_scipys_gammatones_and_a_plain_cross_correlation():
    audio = noise(1, 250e-6, 3) + 0.7 * noise(1, -600e-6, -5, seed=1)
    found = summary(audio, low_hz=700, high_hz=4000)
    for band, centre_hz in enumerate(found.frequency_hz):
        taps, _ = signal.gammatone(centre_hz, "fir", numtaps=2400, fs=RATE_HZ)
        left, right = signal.fftconvolve(audio, taps[:, None], axes=0).T
        correlation = signal.correlate(right, left) / np.sqrt((left @ left) * (right @ right))
        fine = signal.resample_poly(correlation[len(left) - 201 : len(left) + 200], 20, 1)
        lags_s = (np.arange(len(fine)) / 20 - 200) / RATE_HZ
        peak = np.argmax(np.where(np.abs(lags_s) <= 1.1e-3, fine, -1))
        assert found.itd_s[band] == pytest.approx(lags_s[peak], abs=8e-6)
        assert found.ild_db[band] == pytest.approx(
            20 * np.log10(left.std() / right.std()), abs=0.02
        )
        assert fine[peak] - 0.005 < found.coherence[band] < fine[peak] + 0.04


def test_swapping_the_ears_mirrors_every_cue():
    audio = noise(0.3, 250e-6, 3) + noise(0.3, -600e-6, seed=1)
    straight, swapped = (earpoint.cues(audio, RATE_HZ, channels=ears) for ears in [(1, 2), (2, 1)])
    np.testing.assert_allclose(straight.itd_s[1:], -swapped.itd_s[1:], atol=1e-8)
    np.testing.assert_allclose(straight.ild_db, -swapped.ild_db, atol=1e-4)
    np.testing.assert_allclose(straight.coherence, swapped.coherence, atol=1e-5)


@pytest.mark.parametrize("window_s", [0.002, 0.025, 0.3])
def test_a_row_is_centred_on_its_time(window_s):
    click, between_rows_s = np.zeros((RATE_HZ, 2)), 0.6 + window_s / 4
    filter_delay_s = 3.5 / (2 * np.pi * 1.019 * (24.7 + 0.108 * 6000))
    click[round((between_rows_s - filter_delay_s) * RATE_HZ)] = 1
    found = earpoint.cues(click, RATE_HZ, low_hz=6000, high_hz=6000, window_s=window_s)
    power = 10 ** (found.level_db[:, 0].astype(float) / 10)
    assert found.time_s @ power / power.sum() == pytest.approx(between_rows_s, abs=2e-4)
    assert 1 - window_s / 2 <= found.time_s[-1] + 1e-9 < 1


def test_a_span_keeps_the_recordings_times():
    audio = np.vstack([noise(0.5, 200e-6), noise(0.5, -200e-6)])
    assert summary(audio, end_s=0.5).itd_s == pytest.approx(200e-6, abs=1e-5)
    late = earpoint.cues(audio, RATE_HZ, start_s=0.5, end_s=0.8)
    assert (late.time_s[0], late.time_s[-1]) == pytest.approx((0.5, 0.79))
    assert np.median(late.itd_s) == pytest.approx(-200e-6, abs=1e-6)


def test_silence_has_no_cues_and_one_ear_alone_an_infinite_level_difference():
    after = earpoint.cues(np.vstack([noise(0.1), np.zeros((RATE_HZ, 2))]), RATE_HZ)
    assert np.isnan([after.itd_s[-1], after.ild_db[-1], after.coherence[-1]]).all()
    alone = summary(noise() * [1, 0])
    assert np.isposinf(alone.ild_db).all()
    assert np.isnan([alone.itd_s, alone.coherence, alone.ipd_deg]).all()


def test_wide_limits_reach_long_delays_and_many_bands():
    found = summary(noise(1, 4e-3), low_hz=50, high_hz=20_000, max_itd_s=5e-3)
    assert len(found.frequency_hz) > 32
    np.testing.assert_allclose(found.itd_s, 4e-3, atol=3e-5)


@pytest.mark.usefixtures("small_blocks")
def test_a_summary_needs_no_more_memory_for_a_longer_sound():
    def peak_bytes(duration_s):
        audio = np.broadcast_to(np.float32([0.1, 0.2]), (duration_s * RATE_HZ, 2))
        tracemalloc.start()
        summary(audio)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # What is loaded once counts against neither.
    assert peak_bytes(60) < 1.2 * peak_bytes(20)


def test_a_pool_keeps_evenly_spaced_rows():
    whole, pool = earpoint.cues(noise(), RATE_HZ), CuePool(most_rows=20)
    for first in range(0, 100, 7):
        pool.add(joined([whole], slice(first, first + 7)))
    np.testing.assert_array_equal(pool.cues().time_s, whole.time_s[::8])
    np.testing.assert_array_equal(pool.cues().itd_s, whole.itd_s[::8])


def rayleigh(frequencies_hz, incidence_deg):
    """The pressure on a rigid sphere, straight from SciPy's spherical Bessel functions."""
    ka, orders = 2 * np.pi * frequencies_hz * RADIUS_M / SPEED_OF_SOUND_M_S, np.arange(45)[:, None]
    slopes = special.spherical_jn(orders, ka, True) - 1j * special.spherical_yn(orders, ka, True)
    legendre = special.eval_legendre(orders, np.cos(np.radians(incidence_deg)))
    return np.sum(1j ** (orders - 1) * (2 * orders + 1) * legendre / slopes, axis=0) / ka**2


@pytest.fixture(scope="module")
def sphere():
    return earpoint.cues(sphere_head(15, sample_rate_hz=RATE_HZ))


def test_a_spheres_delay_is_kuhns_in_the_bass_and_near_woodworths_in_the_treble(sphere):
    lateral, unit_s = np.radians(sphere.azimuth_deg), RADIUS_M / SPEED_OF_SOUND_M_S
    np.testing.assert_allclose(sphere.itd_s[:, 0], 3 * unit_s * np.sin(lateral), atol=8e-6)
    woodworth_s = unit_s * (lateral + np.sin(lateral))
    front = np.abs(sphere.azimuth_deg) <= 45
    np.testing.assert_allclose(sphere.itd_s[front, -1], woodworth_s[front], rtol=0.05, atol=1e-9)


def test_a_spheres_levels_and_phase_are_rayleighs(sphere):
    frequencies_hz = np.arange(10.0, 12_000, 20)
    widths_hz = 1.019 * (24.7 + 0.108 * sphere.frequency_hz)
    gains = (1 + ((frequencies_hz[:, None] - sphere.frequency_hz) / widths_hz) ** 2) ** -4
    gains /= gains.sum(axis=0)
    for row, azimuth_deg in enumerate(sphere.azimuth_deg):
        left, right = (rayleigh(frequencies_hz, azimuth_deg - ear_deg) for ear_deg in (90, -90))
        left_db, right_db, mean_db = 10 * np.log10(
            np.array([abs(left) ** 2, abs(right) ** 2, (abs(left) ** 2 + abs(right) ** 2) / 2])
            @ gains
        )
        np.testing.assert_allclose(sphere.ild_db[row], left_db - right_db, atol=0.05)
        np.testing.assert_allclose(sphere.level_db[row], mean_db, atol=0.05)
        turn = np.exp(-1j * np.radians(sphere.ipd_deg[row])) * ((left * right.conj()) @ gains)
        assert np.abs(np.angle(turn, deg=True)).max() < 1


@pytest.mark.parametrize("kind", ["sofa", "steered", "peak"])
def test_a_sofa_file_and_models_of_the_sphere_give_its_cues(sphere, kind, tmp_path):
    path = write_sofa(tmp_path / "head.sofa", sphere_head(15))
    if kind != "sofa":
        earpoint.calibrate(path, method=kind).save(path := tmp_path / "model")
    found = earpoint.cues(path)
    rows, bands = np.isin(found.azimuth_deg, sphere.azimuth_deg), slice(15)
    np.testing.assert_allclose(found.itd_s[rows, bands], sphere.itd_s[:, bands], atol=15e-6)
    np.testing.assert_allclose(found.ild_db[rows, bands], sphere.ild_db[:, bands], atol=0.3)
    assert np.isnan(found.level_db).all() == (kind != "sofa")


def test_columns_hold_a_row_for_each_band_in_each_place(sphere):
    columns = sphere.columns()
    assert list(columns) == ["azimuth_deg", "frequency_hz", *CUE_NAMES]
    row = (columns["azimuth_deg"] == 30) & (columns["frequency_hz"] == sphere.frequency_hz[4])
    assert columns["ild_db"][row] == sphere.ild_db[sphere.azimuth_deg == 30, 4]


@pytest.mark.parametrize("audio", [noise(0.2), noise(0.001), np.zeros((900, 2)), noise() * [1, 0]])
@pytest.mark.parametrize("whole", [False, True])
def test_any_sound_can_be_drawn(audio, whole):
    figure = earpoint.cues(audio, RATE_HZ, summary=whole).plot()
    figure.draw_without_rendering()
    assert figure.axes[0].has_data()


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((noise(0.1),), {}, "needs its rate"),
        ((noise(0.1), 8000), {"low_hz": 5000}, "holds no band"),
        ((noise(0.1), 8000), {"high_hz": 50}, "`low_hz` must not lie above"),
        ((noise(0.1), 8000), {"window_s": 20}, "`window_s` must lie"),
        ((noise(0.1), 8000), {"start_s": 5}, "nothing follows"),
        ((noise(0.1), 8000), {"elevation_deg": 30}, "SOFA"),
        ((noise(0.1) * np.nan, 8000), {}, "NaN"),
        ((sphere_head(), 8000), {}, "own rate"),
        ((sphere_head(),), {"channels": (2, 1)}, "leave out `channels`"),
    ],
)
def test_unusable_input_is_refused(arguments, options, cause):
    with pytest.raises(earpoint.EarpointError, match=cause):
        earpoint.cues(*arguments, **options)
