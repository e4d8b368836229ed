"""`earpoint.listen` on real pipes."""

import os
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from support.scenes import scene, write_sound
from support.voices import interview

import earpoint

RAW = earpoint.RawPcm(16_000, encoding="f32le")


@contextmanager
def paced(audio, before_each=lambda time_s: None):
    """A pipe that another thread fills as fast as the audio sounds."""
    reader, writer = os.pipe()

    def send():
        start_s = time.monotonic()
        with suppress(BrokenPipeError), os.fdopen(writer, "wb", 0) as pipe:
            for start in range(0, len(audio), 320):
                end_s = (start + 320) / 16_000
                time.sleep(max(start_s + end_s - time.monotonic(), 0))
                before_each(end_s)
                pipe.write(audio[start : start + 320].astype("<f4").tobytes())

    sender = threading.Thread(target=send)
    sender.start()
    with os.fdopen(reader, "rb") as pipe:
        yield pipe
    sender.join()


def test_it_gives_locates_estimates_with_times_of_capture_that_only_rise(tmp_path):
    path = write_sound(tmp_path / "talk.wav", scene(40, 5), "PCM_16")
    with path.open("rb") as pipe, earpoint.listen(pipe, offset_deg=10, mics="head") as listener:
        first = next(listener)
        estimates = [first, *listener]
    expected = earpoint.locate(path, offset_deg=10, mics="head")
    for name in ("time_s", "azimuth_deg"):
        found = np.array([getattr(estimate, name) for estimate in estimates], float)
        np.testing.assert_allclose(found, expected.columns()[name], atol=0.01)
    assert first.unix_time_s == pytest.approx(time.time(), abs=30)
    steps_s = np.diff([(e.time_s, e.unix_time_s) for e in estimates], axis=0)
    np.testing.assert_array_equal(*np.sign(steps_s).T)


def test_yaw_from_another_thread_finds_a_talker_behind():
    def yaw_deg(time_s):
        return 40 * np.clip(time_s - 0.5, 0, 1.2)

    listeners = []

    def tell(time_s):
        for listener in listeners:
            listener.set_yaw(yaw_deg(time_s))

    audio = scene(lambda times_s: 170 - yaw_deg(times_s), 2.5).audio
    with paced(audio, tell) as pipe, earpoint.listen(pipe, raw=RAW, mics="head") as listener:
        listeners.append(listener)
        last = [estimate for estimate in listener if estimate.source][-1]
        with pytest.raises(earpoint.EarpointError, match="`yaw_deg`"):
            listener.set_yaw(float("nan"))
    assert last.world_azimuth_deg == pytest.approx(170, abs=9.9)
    assert last.mirror_deg is None


def test_another_thread_stops_it_while_the_pipe_is_silent():
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as pipe, os.fdopen(writer, "wb", 0) as sender:
        sender.write(scene(40, 0.25).audio.tobytes())
        with earpoint.listen(pipe, raw=RAW) as listener:
            next(listener)
            threading.Timer(0.05, listener.stop).start()
            assert len(list(listener)) == 3


def test_audio_captured_while_muted_stays_muted_for_a_reader_that_comes_late():
    with paced(scene(40, 1.6).audio) as pipe, earpoint.listen(pipe, raw=RAW) as listener:
        listener.mute()
        time.sleep(0.6)
        listener.unmute()
        unmuted_s = time.time()
        heard_s = [estimate.unix_time_s for estimate in listener if estimate.source]
    assert min(heard_s) > unmuted_s - 0.15


def test_turns_come_among_the_estimates(tmp_path):
    audio, truths = interview()
    path = write_sound(tmp_path / "interview.wav", earpoint.Sound(audio, 16_000))
    with path.open("rb") as pipe, earpoint.listen(pipe, turns=True, speech_only=True) as listener:
        items = list(listener)
    turns = [item for item in items if isinstance(item, earpoint.Segment)]
    assert [turn.azimuth_deg for turn in turns] == pytest.approx([t[2] for t in truths[:3]], abs=10)
    assert len(items) > len(audio) / 1024


def test_a_live_source_is_forgotten_after_half_a_minute(tmp_path):
    talk = scene(40, 0.6).audio
    audio = np.concatenate([talk, np.zeros((31 * 16_000, 2), np.float32), talk])
    path = write_sound(tmp_path / "twice.wav", earpoint.Sound(audio, 16_000))
    with path.open("rb") as pipe, earpoint.listen(pipe) as listener:
        assert {estimate.source for estimate in listener} == {None, 1, 2}
