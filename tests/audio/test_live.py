"""What a slow reader gets from live audio, and what the recording keeps."""

import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from earpoint.audio.clock import Capture
from earpoint.audio.live import LiveInput
from earpoint.audio.microphone import Device, choose_device, input_devices
from earpoint.audio.recorder import Recorder
from earpoint.errors import EarpointError

RATE_HZ = 8000


def ramp(duration_s, *, paced):
    """A source whose samples hold their own time."""
    times_s = np.arange(duration_s * RATE_HZ, dtype=np.float32) / RATE_HZ

    def blocks():
        for block in np.column_stack([times_s, times_s]).reshape(-1, 400, 2):
            time.sleep(0.05 * paced)
            yield block

    return SimpleNamespace(name="ramp", sample_rate_hz=RATE_HZ, blocks=blocks)


def read_after_a_stall(live, stall_s):
    losses_s, time_s = [], 0.0
    live.on_loss = losses_s.append
    for block in live.blocks():
        assert block[0, 0] == pytest.approx(time_s + sum(losses_s))
        time.sleep(stall_s * (time_s == 0))
        time_s += len(block) / RATE_HZ
    return time_s, sum(losses_s)


def test_a_slow_reader_loses_old_audio_and_learns_how_much_but_the_recording_is_whole(tmp_path):
    with (
        Recorder(tmp_path / "all.wav", RATE_HZ) as recorder,
        LiveInput(ramp(2, paced=True), duration_s=1.82, recorder=recorder) as live,
    ):
        heard_s, lost_s = read_after_a_stall(live, 1.7)
    assert lost_s > 0
    assert heard_s + lost_s == pytest.approx(1.82)
    recorded, _ = soundfile.read(tmp_path / "all.wav")
    np.testing.assert_allclose(recorded[:, 0], np.arange(14_560) / RATE_HZ, atol=1e-6)


def test_audio_from_a_file_waits_for_a_slow_reader():
    with LiveInput(ramp(20, paced=False)) as live:
        assert read_after_a_stall(live, 1.2) == (pytest.approx(20), 0)


@pytest.mark.parametrize("name", ["gap.wav", "gap.FLAC"])
def test_lost_audio_is_recorded_as_silence(tmp_path, name):
    with Recorder(tmp_path / name, RATE_HZ) as recorder:
        for start_sample in (0, 100_000):
            recorder.write(Capture(np.full((10, 2), 0.5, np.float32), start_sample, 0.0))
    recorded, _ = soundfile.read(tmp_path / name)
    np.testing.assert_array_equal(np.flatnonzero(recorded[:, 1]), np.r_[0:10, 100_000:100_010])
    assert (tmp_path / name).read_bytes()[:4] in (b"RIFF", b"fLaC")


def test_devices_are_chosen_by_number_name_or_part_of_a_name():
    names = {0: "USB Ears 2", 3: "USB Ears", 5: "Webcam"}
    devices = [Device(n, name, "ALSA", 2, 48_000, n == 5) for n, name in names.items()]
    chosen = [choose_device(devices, wanted).number for wanted in (None, "3", "usb ears", "cam")]
    assert chosen == [5, 3, 3, 5]
    with pytest.raises(
        EarpointError, match=r"several.*0 \(USB Ears 2, ALSA\), 3 \(USB Ears, ALSA\)$"
    ):
        choose_device(devices, "usb")
    with pytest.raises(EarpointError, match="no capture device"):
        choose_device(devices, "2")


def test_a_device_that_windows_lists_for_each_host_api_is_taken_from_the_usual_one():
    listed = [("Webcam", "MME"), ("USB Ears", "MME"), ("USB Ears", "Windows WASAPI")]
    devices = [Device(n, *named, 2, 48_000, n == 0) for n, named in enumerate(listed)]
    assert [choose_device(devices, wanted).number for wanted in ("usb", "2")] == [1, 2]
    with pytest.raises(EarpointError, match=r"1 \(USB Ears, MME\), 2 \(USB Ears, Windows WASAPI"):
        choose_device(devices, "headset")


@pytest.mark.parametrize(
    ("host_api", "name", "claimed", "channels"),
    [
        ("PulseAudio", "Default Source", 32, None),
        ("PulseAudio", "Microphone array", 6, 6),
        ("ALSA", "Mixing desk (hw:1,0)", 32, 32),
    ],
)
def test_a_sound_servers_32_channels_are_not_believed(
    monkeypatch, host_api, name, claimed, channels
):
    info = {"index": 0, "hostapi": 0, "name": name, "max_input_channels": claimed}
    portaudio = SimpleNamespace(
        query_devices=lambda: [info | {"default_samplerate": 48_000.0}],
        query_hostapis=lambda _: {"name": host_api},
        default=SimpleNamespace(device=(0, 0)),
    )
    monkeypatch.setitem(sys.modules, "sounddevice", portaudio)
    assert input_devices()[0].channels == channels


def test_a_reader_is_woken_only_when_it_has_something_to_do():
    live = LiveInput(ramp(1, paced=True))
    live.next_wake = lambda sample: sample + 1000
    with live:
        assert [len(block) for block in live.blocks()] == [400, *[1200] * 6, 400]
