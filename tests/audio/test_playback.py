"""The device's own loudspeaker is taken out, and everything else is left as it was."""

import csv

import numpy as np
import pytest
import soundfile
from support.playback import LOUDSPEAKER_DEG, ONSET_S, TALKER_DEG, interruption
from support.scenes import scene
from support.voices import ANSWER, QUESTION, REMARK, spoken, stage

import earpoint
from earpoint.audio.playback.canceller import without_playback
from earpoint.cli.main import main


def cleaned(audio, rate_hz=16_000, block_samples=10**6):
    blocks = [audio[at : at + block_samples] for at in range(0, len(audio), block_samples)]
    return np.concatenate(list(without_playback(blocks, rate_hz)))


def heard(estimates):
    return np.array([(e.time_s, e.azimuth_deg) for e in estimates if e.source]).T


def assert_only_the_talker(estimates, talker_deg=TALKER_DEG):
    times_s, azimuths_deg = heard(estimates)
    assert len(times_s) > 12
    assert times_s.min() > ONSET_S - 0.2
    assert np.abs(azimuths_deg - talker_deg).max() < 15


@pytest.mark.parametrize(("rate_hz", "delay_s"), [(8000, 0), (16_000, 0.3), (44_100, 0.12)])
def test_the_talker_is_found_and_the_loudspeaker_is_not(rate_hz, delay_s):
    audio = interruption(rate_hz, delay_s).audio
    deaf = earpoint.locate(audio, rate_hz, channels=(1, 2))
    assert deaf.azimuth_deg == pytest.approx(LOUDSPEAKER_DEG, abs=10)
    assert_only_the_talker(earpoint.locate(audio, rate_hz, playback=3).frames)


def test_a_talker_in_line_with_the_loudspeaker_is_still_heard():
    audio = interruption(talker_deg=LOUDSPEAKER_DEG).audio
    assert_only_the_talker(earpoint.locate(audio, 16_000, playback=3).frames, LOUDSPEAKER_DEG)


def test_the_talker_comes_out_in_time_with_both_cues_unbent():
    audio, talker = interruption()
    ears = cleaned(audio)
    assert np.sum(talker**2) > 2 * np.sum((ears - talker) ** 2)
    found, truth = (np.fft.rfft(each.reshape(-1, 500, 2), axis=1) for each in (ears, talker))
    # Each ear's transfer from the talker's true sound, in bands of 400 Hz up to 3.2 kHz.
    gains = (found * truth.conj())[:, 4:100].reshape(len(found), 8, -1, 2).sum(axis=(0, 2))
    gains /= (np.abs(truth) ** 2)[:, 4:100].reshape(len(found), 8, -1, 2).sum(axis=(0, 2))
    assert np.abs(np.angle(gains[:, 0] / gains[:, 1])).max() < 0.15
    assert np.abs(20 * np.log10(np.abs(gains[:, 0] / gains[:, 1]))).max() < 1.5


def test_a_loudspeaker_on_another_clock_is_removed_too():
    audio = interruption().audio.copy()
    audio[:, 2] = earpoint.Sound(audio[:, 2], 16_000).at_rate(16_001)[: len(audio)]
    assert_only_the_talker(earpoint.locate(audio, 16_000, playback=3).frames)


def test_blocks_do_not_matter_and_a_stream_agrees_with_a_file():
    audio = interruption().audio
    np.testing.assert_array_equal(cleaned(audio, block_samples=333), cleaned(audio))
    stream, estimates = earpoint.load().stream(16_000), []
    for block in audio.reshape(-1, 160, 3):
        estimates += stream.push(block[:, :2], playback=block[:, 2])
    assert_only_the_talker(estimates + stream.flush())


def test_silent_playback_changes_nothing():
    ears = scene(30, sample_rate_hz=48_000).audio
    audio = np.column_stack([ears, np.zeros(len(ears), np.float32)])
    np.testing.assert_allclose(cleaned(audio, 48_000)[:-1600], ears[:-1600], atol=1e-6)


def test_a_loudspeaker_that_is_switched_off_does_not_deafen():
    audio = np.column_stack([scene(30, 5, snr_db=30).audio, np.resize(spoken(), 5 * 16_000)])
    plain, cleaned = (
        earpoint.locate(audio, 16_000, channels=(1, 2), playback=p) for p in (None, 3)
    )
    assert heard(cleaned.frames).shape[1] > 0.5 * heard(plain.frames).shape[1]


def test_listen_takes_any_channel_and_records_what_locate_can_replay(tmp_path, monkeypatch, capsys):
    audio = interruption().audio
    soundfile.write(tmp_path / "robot.wav", audio[:, [2, 1, 1, 0]], 16_000, "FLOAT")
    recording = str(tmp_path / "kept.wav")
    with (tmp_path / "robot.wav").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert main(["listen", "-", "--channels=4,2", "--playback=1", "--record", recording]) == 0
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    assert all(abs(float(row["azimuth_deg"] or TALKER_DEG) - TALKER_DEG) < 15 for row in rows)
    assert main(["locate", recording, "--playback", "3", "--summary"]) == 0
    (row,) = csv.DictReader(capsys.readouterr().out.splitlines())
    assert float(row["azimuth_deg"]) == pytest.approx(TALKER_DEG, abs=10)


def test_segments_and_extract_give_the_interruption_alone():
    played = np.resize(np.concatenate([spoken(QUESTION), spoken(REMARK)]), 6 * 16_000)
    voice = spoken(ANSWER, "en-us+f3") * 10 ** (-10 / 20)
    talker, echo = stage(6, (voice, 40, 2.5)), stage(6, (played, -25, 0.1))
    audio = np.column_stack([talker + echo, played])
    turns = earpoint.segments(audio, 16_000, playback=3, speech_only=True)
    assert [turn.azimuth_deg for turn in turns] == pytest.approx([40] * len(turns), abs=10)
    assert turns[0].start_s == pytest.approx(2.5, abs=0.5)
    (extracted,) = earpoint.extract(audio, 16_000, playback=3)
    assert np.corrcoef(extracted.audio, talker[:, 0])[0, 1] > 0.7


@pytest.mark.parametrize(
    ("n_channels", "keywords", "message"),
    [
        (2, {"playback": 2}, "too few"),
        (3, {"playback": 4}, "too few"),
        (3, {"playback": 0}, "`playback` must"),
        (3, {"playback": 2, "channels": (1, 2)}, "one of the ears"),
        (4, {"playback": 3}, "`channels"),
    ],
)
def test_a_channel_that_cannot_be_the_playback_is_refused(n_channels, keywords, message):
    with pytest.raises(earpoint.EarpointError, match=message):
        earpoint.locate(np.zeros((800, n_channels)), 16_000, **keywords)


def test_playback_of_another_length_than_its_block_is_refused():
    with pytest.raises(earpoint.EarpointError, match=r"`playback`.*\(160,\)"):
        earpoint.load().stream(16_000).push(np.zeros((160, 2)), playback=np.zeros(100))
