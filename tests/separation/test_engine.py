"""The separation engine, told the truth about where each source is."""

import numpy as np
import pytest
from nara_wpe.wpe import wpe
from scipy.signal import butter, sosfilt
from support.mixtures import level_db, share_db
from support.scenes import scene, sphere_head

import earpoint
from earpoint.separation import separator
from earpoint.separation.dereverberation import dereverberate
from earpoint.separation.paths import Path
from earpoint.separation.spectra import InverseStft, Stft

RATE_HZ = 16_000


@pytest.fixture(scope="module")
def table():
    return earpoint.calibrate(sphere_head()).method.table


def seated(azimuth_deg, start_s=0, end_s=60):
    times_s = np.arange(start_s, end_s, 0.064)
    return Path(times_s, np.full(len(times_s), float(azimuth_deg)))


def separate(table, audio, paths, rate_hz=RATE_HZ, block=10**9):
    blocks = np.split(audio, range(block, len(audio), block))
    return np.hstack(list(separator.Separator(table, rate_hz).separate(blocks, paths, [*paths])))


def test_the_inverse_transform_gives_the_audio_back():
    audio = np.random.default_rng(0).standard_normal((4096, 2), np.float32)
    stft, inverse = Stft(512, 128), InverseStft(512, 128)
    left = np.concatenate([inverse.push(stft.push(part)[0]) for part in np.split(audio, [384])])
    np.testing.assert_allclose(left[384:], audio[:-384, 0], atol=1e-5)


def test_dereverberation_takes_away_as_much_echo_as_nara_wpe_does():
    dry, wet = (Stft(1024, 256).push(scene(30, 6.4, t60_s=t60_s).audio) for t60_s in (None, 0.8))
    reference = wpe(wet.transpose(2, 0, 1).astype(complex), 10, 2, 2).transpose(1, 2, 0)
    before_db, reference_db, ours_db = (
        level_db(each - dry) for each in (wet, reference, dereverberate(wet))
    )
    assert ours_db < before_db - 2
    assert ours_db < reference_db + 0.5


@pytest.mark.parametrize("rate_hz", [8_000, 16_000, 44_100])
def test_each_talker_comes_out_as_the_nearer_ear_heard_them_alone(table, rate_hz):
    left, right = (
        scene(azimuth_deg, 3.001, sample_rate_hz=rate_hz, seed=seed).audio
        for seed, azimuth_deg in enumerate((40, -20))
    )
    sources = separate(table, left + right, {1: seated(40), 2: seated(-20)}, rate_hz)
    assert sources.shape == (2, len(left))
    # Neither a gain nor a delay is allowed for. The ears themselves give about 3 dB.
    assert share_db(sources[0], left[:, 0]) > 9
    assert share_db(sources[1], right[:, 1]) > 9


def test_the_treble_above_the_table_goes_to_whoever_makes_it(table):
    noise = np.random.default_rng(0).normal(0, 0.05, 96_000)
    turns = np.arange(96_000) // 12_000 % 2
    head = earpoint.sphere_responses(sample_rate_hz=48_000)
    first, second = (
        earpoint.render(earpoint.Sound(noise * (turns == n), 48_000), head, azimuth_deg).audio
        for n, azimuth_deg in enumerate((40, -20))
    )
    source = separate(table, first + second, {1: seated(40), 2: seated(-20)}, 48_000)[0]
    treble = butter(8, 9_000, "high", fs=48_000, output="sos")
    assert share_db(sosfilt(treble, source), sosfilt(treble, first[:, 0])) > 12


def test_windows_join_without_a_seam_however_the_audio_arrives(table, monkeypatch):
    monkeypatch.setattr(separator, "WINDOW_S", 2.0)
    talker = scene(40, 7).audio
    audio, paths = talker + scene(-40, 7, seed=1).audio, {1: seated(40), 2: seated(-40)}
    whole = separate(table, audio, paths)
    np.testing.assert_array_equal(separate(table, audio, paths, block=999), whole)
    pieces = zip(np.split(whole[0], 14), np.split(talker[:, 0], 14), strict=True)
    assert min(share_db(*piece) for piece in pieces) > 6


def test_a_source_is_silent_while_another_has_the_floor(table):
    first, second = (scene(a, 3, seed=a + 90, t60_s=0.4, snr_db=30).audio for a in (40, -20))
    paths = {1: seated(40, 0, 3), 2: seated(-20, 3, 6)}
    source = separate(table, np.vstack([first, second]), paths)[0]
    assert level_db(source[4 * RATE_HZ :]) < level_db(source[: 3 * RATE_HZ]) - 35


def test_no_source_clips_where_the_mixture_did_not(table):
    audio = np.clip(40 * scene(40, 2, t60_s=0.5).audio, -1, 1)
    assert 0.9 < np.abs(separate(table, audio, {1: seated(40)})).max() <= 1 + 1e-6


@pytest.mark.parametrize(
    "spoil",
    [
        lambda audio: audio[:1],
        lambda audio: audio[:300],
        lambda audio: 0 * audio,
        lambda audio: 1e-20 * audio,
        lambda audio: 1e20 * audio,
        lambda audio: audio + 0.5,
        lambda audio: audio[:, [0, 0]],
        lambda audio: audio * np.float32([1, 0]),
        lambda audio: np.vstack([0 * audio, audio, -audio, 0 * audio]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_audio_gives_numbers_of_the_right_length_and_size(table, spoil):
    audio = spoil(scene(40, 1).audio)
    sources = separate(table, audio, {1: seated(40), 2: seated(0)})
    assert sources.shape == (2, len(audio))
    assert np.abs(sources).max() <= 2 * np.abs(audio).max()
