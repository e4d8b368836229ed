"""The streaming core, through the built-in head."""

import numpy as np
import pytest
from support.scenes import scene

import earpoint
from earpoint.angles import arc_deg, fold_deg

RATE_HZ = 16_000


@pytest.fixture
def stream():
    return earpoint.load().stream(RATE_HZ, mics="head")


def run(stream, audio):
    return stream.push(audio) + stream.flush()


def test_time_stamps_say_when_the_sound_was(stream):
    audio = 1e-4 * np.random.default_rng(0).standard_normal((2 * RATE_HZ, 2))
    talk = scene(30).audio
    audio[RATE_HZ:] += np.roll(talk, -np.argmax(np.abs(talk[:, 0]) > 0.1 * talk.max()), axis=0)
    first_s = next(row.time_s for row in run(stream, audio) if row.source)
    assert first_s == pytest.approx(1.0, abs=0.07)


def test_reset_starts_afresh(stream):
    first = run(stream, scene(30).audio)
    with pytest.raises(earpoint.EarpointError, match="reset"):
        stream.push(np.zeros((10, 2)))
    stream.reset()
    assert run(stream, scene(30).audio) == first


def test_a_reused_buffer_does_no_harm(stream):
    audio, buffer, rows = scene(30).audio, np.empty((160, 2), np.float32), []
    for buffer[:] in audio.reshape(-1, 160, 2):
        rows += stream.push(buffer)
    rows += stream.flush()
    stream.reset()
    np.testing.assert_allclose(
        np.array(rows, float), np.array(run(stream, audio), float), atol=0.01
    )


@pytest.mark.parametrize(("dtype", "centre"), [(np.int16, 0), (np.int32, 0), (np.uint8, 128)])
def test_integer_samples_are_taken_as_they_are(stream, dtype, centre):
    audio = scene(-20, snr_db=25).audio
    run(stream, (centre + audio / np.abs(audio).max() * 0.4 * np.iinfo(dtype).max).astype(dtype))
    assert stream.sources[0].azimuth_deg == pytest.approx(-20, abs=4)


@pytest.mark.parametrize(
    "block", [np.zeros(100), np.zeros((2, 100)), np.full((100, 2), np.nan), [["a", "b"]]]
)
def test_a_bad_block_is_refused_and_the_stream_goes_on(stream, block):
    with pytest.raises(earpoint.EarpointError):
        stream.push(block)
    assert any(row.source for row in run(stream, scene(30).audio))


def test_lost_audio_moves_later_time_stamps(stream):
    before = stream.push(scene(30).audio)
    stream.skip(5)
    assert stream.push(scene(30).audio)[0].time_s == pytest.approx(before[-1].time_s + 5.064)


def test_a_turn_of_thirty_degrees_settles_front_and_back(data):
    """With the built-in head, on heads and voices that it never met."""
    rng, voices = np.random.default_rng(0), sorted((data / "test/speech").iterdir())
    settled = []
    for path in sorted((data / "test/heads").iterdir()):
        head = earpoint.read_sofa(path)
        for _ in range(15):
            world_deg = rng.uniform(-75, 75) + rng.choice([0, 180])
            turn_deg = rng.choice([-30, 30])

            def yaw_deg(times_s, turn_deg=turn_deg):
                return np.interp(times_s, [1.2, 1.7], [0, turn_deg])

            voice = earpoint.read_mono(rng.choice(voices)).audio[: 3 * RATE_HZ]
            dry = earpoint.Sound(voice, RATE_HZ)
            heard = earpoint.render(dry, head, lambda t, w=world_deg: w - yaw_deg(t), snr_db=15)
            stream = earpoint.load().stream(RATE_HZ, sources=1)
            last = [row for row in stream.push(heard.audio, yaw_deg) if row.source][-1]
            right = arc_deg(world_deg, last.world_azimuth_deg) < 25
            assert right or last.mirror_deg is not None
            # Near the axis through the ears, the twins are too close to be told apart.
            if abs(fold_deg(world_deg - turn_deg)) < 70:
                settled.append(last.mirror_deg is None)
    assert np.mean(settled) >= 0.95


@pytest.mark.parametrize("rate_hz", [8_000, 16_000, 44_100])
def test_an_offset_makes_no_click_at_either_end(rate_hz):
    hiss = 0.3 + 1e-4 * np.random.default_rng(0).standard_normal((rate_hz // 2, 2))
    rows = run(earpoint.load().stream(rate_hz, sources=1, min_confidence=0), hiss)
    assert len(rows) == 8
    assert max(row.confidence for row in rows) < 0.3


def test_muting_hides_a_motor_and_keeps_times_and_tracks():
    audio = scene(35, 4, snr_db=25).audio
    audio[24_000:40_000] += 3 * scene(-60, 1, seed=5).audio
    stream, estimates = earpoint.load().stream(16_000), []
    for start in range(0, len(audio), 400):
        stream.muted = 23_600 <= start < 40_000
        estimates += stream.push(audio[start : start + 400])
    heard = [estimate for estimate in estimates if estimate.source]
    assert np.diff([estimate.time_s for estimate in estimates])[1:] == pytest.approx(0.064)
    assert {estimate.source for estimate in heard} == {1}
    assert [estimate for estimate in heard if 1.55 < estimate.time_s < 2.4] == []
    assert heard[0].time_s < 1 < 3 < heard[-1].time_s


@pytest.mark.parametrize("rate_hz", [8_000, 16_000, 44_100, 96_000])
def test_a_stream_knows_which_sample_brings_its_next_estimate(rate_hz):
    stream, pushed = earpoint.load().stream(rate_hz), 0
    for _ in range(7):
        due = stream.next_estimate_after(pushed)
        assert not stream.push(np.zeros((due - pushed - 1, 2)))
        assert len(stream.push(np.zeros((1, 2)))) == 1
        pushed = due


@pytest.mark.parametrize("look_ahead", [False, True])
def test_a_second_thread_changes_no_estimate(look_ahead):
    audio = np.concatenate([scene(azimuth_deg, 4).audio for azimuth_deg in (40, -20, 5) * 3])
    blocks = np.array_split(audio, 7)
    one, other = (earpoint.load().stream(44_100 / 3, look_ahead=look_ahead) for _ in range(2))
    assert list(one.push_all(blocks)) == [other.push(block) for block in blocks]
    assert one.flush() == other.flush()
    assert len(one.sources) == 3
