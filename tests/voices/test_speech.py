"""Which source is a voice, and when it talks."""

import numpy as np
import pytest
import soxr
from support.scenes import sphere_head
from support.voices import ANSWER, RATE_HZ, REMARK, interview, spoken, stage, tune

import earpoint


def azimuths_deg(answers):
    return [answer.azimuth_deg for answer in answers]


def beside_music(voice):
    return stage(3.5, (1.3 * tune(3.5), -35, 0), (voice, 40, 0.6))


def assert_turns(found, truth, *, within_s=0.25):
    assert azimuths_deg(found) == pytest.approx([turn[2] for turn in truth], abs=6)
    np.testing.assert_allclose([turn[:2] for turn in found], np.array(truth)[:, :2], atol=within_s)


@pytest.mark.parametrize(
    ("text", "voice", "pitch"),
    [
        (ANSWER, "en-us", 50),
        ("Wie seid ihr damals auf die Insel gekommen?", "de", 40),
        ("Mis padres vinieron cuando yo era pequeña.", "es+f4", 99),
    ],
)
def test_music_beside_a_talker_is_no_second_talker(text, voice, pitch):
    audio = beside_music(spoken(text, voice, pitch))
    everything = earpoint.locate(audio, RATE_HZ)
    assert sorted(azimuths_deg(everything.sources)) == pytest.approx([-35, 40], abs=6)
    speech = earpoint.locate(audio, RATE_HZ, speech_only=True)
    assert azimuths_deg(speech.sources) == pytest.approx([40], abs=6)
    rows = [row for row in speech.frames if row.source]
    assert {row.source for row in rows} == {speech.sources[0].source}
    assert rows[0].time_s < 0.6 + 0.5
    assert set(rows) <= set(everything.frames)
    assert {row.time_s for row in speech.frames} == {row.time_s for row in everything.frames}


def test_the_one_source_that_is_asked_for_is_the_voice():
    audio = beside_music(spoken())
    voices = earpoint.locate(audio, RATE_HZ, speech_only=True).frames
    assert earpoint.locate(audio, RATE_HZ, speech_only=True, sources=1).frames == voices


@pytest.mark.parametrize("gain", [1, 1e-3])
def test_turns_keep_overlaps_and_tell_speech_from_other_sound_at_any_gain(gain):
    audio, truth = interview()
    turns = earpoint.segments(gain * audio, RATE_HZ)
    assert [(t.source, t.speech) for t in turns] == [(1, True), (2, True), (1, True), (3, False)]
    assert_turns(turns, truth)
    assert turns[1].start_s < turns[0].end_s
    alone = gain * audio[round(truth[2][0] * RATE_HZ) : round(truth[2][1] * RATE_HZ)]
    assert turns[2].level_db == pytest.approx(20 * np.log10(alone.std()), abs=4)


def test_options_choose_among_the_turns_and_change_none():
    audio, _ = interview()
    turns = earpoint.segments(audio, RATE_HZ)
    assert earpoint.segments(audio, RATE_HZ, speech_only=True) == turns[:3]
    assert earpoint.segments(audio, RATE_HZ, sources=1) == [turns[0], turns[2]]
    best = max(turn.confidence for turn in turns)
    surest = [turn for turn in turns if turn.confidence == best]
    assert earpoint.segments(audio, RATE_HZ, min_confidence=best) == surest != turns


def test_the_mount_the_yaw_and_the_start_shift_the_turns():
    audio, truth = interview()
    turns = earpoint.segments(audio, RATE_HZ, offset_deg=100, yaw=-20, start_s=5.2, end_s=6.0)
    assert_turns(turns, [(5.2, 6.0, 140)], within_s=1e-6)
    assert (turns[0].speech, turns[0].source) == (True, 1)
    assert turns[0].world_azimuth_deg == pytest.approx(truth[2][2] + 80, abs=6)
    assert turns[0].mirror_deg == pytest.approx(-120, abs=6)


@pytest.mark.parametrize(("pause_s", "count"), [(0.45, 1), (1.1, 2)])
def test_only_short_pauses_are_bridged(pause_s, count):
    remark = spoken(REMARK)
    again_s = 0.3 + len(remark) / RATE_HZ + pause_s
    turns = earpoint.segments(stage(5, (remark, 20, 0.3), (remark, 20, again_s)), RATE_HZ)
    assert [turn.speech for turn in turns] == [True] * count


def test_speech_ends_though_a_fan_at_the_same_place_goes_on():
    fan, remark = np.random.default_rng(0).normal(0, 0.01, 6 * RATE_HZ), spoken(REMARK)
    before, talk, after = earpoint.segments(stage(6, (fan, 20, 0), (remark, 20, 2)), RATE_HZ)
    assert (before.speech, talk.speech, after.speech) == (False, True, False)
    assert_turns([talk], [(2, 2 + len(remark) / RATE_HZ, 20)])
    assert before.end_s <= talk.start_s < talk.end_s <= after.start_s


def test_one_word_from_a_new_place_is_speech():
    (turn,) = earpoint.segments(stage(2, (spoken("Hello"), -50, 0.7)), RATE_HZ)
    assert turn.speech


def test_a_talker_who_walks_keeps_one_turn():
    (turn,) = earpoint.segments(stage(3.5, (spoken(ANSWER), (-40, 40), 0.3)), RATE_HZ)
    assert turn.speech


def test_silence_and_a_moment_of_sound_have_no_turns():
    assert earpoint.segments(np.zeros((RATE_HZ, 2)), RATE_HZ, min_confidence=0) == []
    assert earpoint.segments(interview()[0][:10], RATE_HZ) == []


@pytest.mark.parametrize("block_samples", [441, 30_000])
def test_a_stream_hands_over_the_files_turns_soon_after_each_ends(block_samples):
    audio = soxr.resample(interview()[0], RATE_HZ, 44_100)
    turns, delays_s, promised_s = [], [], 0.0
    stream = earpoint.load().stream(44_100, mics="head", speech_only=True, on_segment=turns.append)
    buffer = np.empty((block_samples, 2), np.float32)
    for start in range(0, len(audio) - block_samples, block_samples):
        buffer[:] = audio[start : start + block_samples]
        stream.push(buffer)
        for turn in turns[len(delays_s) :]:
            assert turn.start_s >= promised_s
            delays_s.append(start / 44_100 - turn.end_s)
        promised_s = stream.settled_s
    assert promised_s > turns[-1].end_s
    assert max(delays_s) < 1
    offline = earpoint.segments(audio, 44_100, mics="head", speech_only=True)
    assert_turns(turns, [(t.start_s, t.end_s, t.azimuth_deg) for t in offline], within_s=1e-6)


def test_a_method_with_another_hop_and_no_table_hears_the_same_turns():
    audio, truth = interview()
    model = earpoint.calibrate(sphere_head(10), method="peak")
    first_s = truth[2][0] - 0.3
    turns = earpoint.segments(audio, RATE_HZ, model=model, speech_only=True, start_s=first_s)
    assert_turns(turns, truth[2:3], within_s=0.3)
