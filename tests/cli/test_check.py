"""`check` names each fault and nothing else."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
from support.encoders import ffmpeg
from support.scenes import pair_responses, scene, write_sofa
from support.sound_server import RATE_HZ, sound_server

from earpoint.cli.main import main


def heard(azimuth_deg, **options):
    return scene(azimuth_deg, 2, sample_rate_hz=RATE_HZ, **options).audio


def delay_right(ears, delay_ms):
    return np.column_stack([ears[:, 0], np.roll(ears[:, 1], round(delay_ms * RATE_HZ / 1000))])


@pytest.fixture
def save(tmp_path):
    def save(name, audio):
        soundfile.write(tmp_path / name, audio, RATE_HZ, "PCM_24")
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize(
    ("spoil", "verdict"),
    [
        (lambda ears: ears, "OK"),
        (lambda ears: ears / np.abs(ears).max(), "OK"),
        (lambda ears: ears * [0, 1], "left channel is dead"),
        (lambda ears: ears[:, [1, 1]], "duplicated mono"),
        (lambda ears: ears * [-1, 1], "polarity is inverted"),
        (lambda ears: np.clip(ears / np.abs(ears).max() * [3, 1], -1, 1), "left channel is clip"),
        (lambda ears: np.clip(ears / np.abs(ears).max(), [-0.3, -1], [0.3, 1]), "is clipping"),
        (lambda ears: delay_right(ears, 8), "out of step: the left one is 8."),
        (lambda ears: delay_right(ears, -400), "out of step: the right one is 399."),
        (lambda ears: 0 * ears, "no sound"),
        (lambda ears: np.random.default_rng(0).normal(0, 0.01, ears.shape), "no sound"),
    ],
)
def test_a_recording_of_a_source_at_the_side(save, capsys, spoil, verdict):
    assert main(["check", save("[red].wav", spoil(heard(85)))]) == (verdict != "OK")
    (line,) = capsys.readouterr().out.splitlines()
    assert "[red].wav: " in line
    assert verdict in line


@pytest.mark.parametrize("suffix", [".mp3", ".ogg", ".opus"])
def test_duplicated_mono_is_found_through_lossy_coding(save, tmp_path, capsys, suffix):
    coded = ffmpeg(save("mono.wav", heard(30)[:, [0, 0]]), tmp_path / f"coded{suffix}")
    assert main(["check", str(coded)]) == 1
    assert "duplicated mono" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("spoil", "verdicts"),
    [
        (lambda ears: ears, ["OK"]),
        (lambda ears: ears[:, ::-1], ["swapped"]),
        (lambda ears: ears * [1, 0.5], ["dB louder on the left"]),
        (lambda ears: delay_right(ears, 0.5), ["0.50 ms earlier on the left"]),
        (lambda ears: delay_right(ears, -1.5), ["1.50 ms earlier on the right"]),
        (lambda ears: delay_right(ears, 10)[:, ::-1], ["10.00 ms", "swapped"]),
        (lambda ears: ears * [1, -0.5], ["polarity", "gain offset"]),
    ],
)
def test_sounds_from_the_front_and_the_left_in_a_room(save, capsys, spoil, verdicts):
    front, left = (save(f"{a}.wav", spoil(heard(a, t60_s=0.4, snr_db=25))) for a in (0, 90))
    assert main(["check", "--front", front, "--left", left]) == (verdicts != ["OK"])
    lines = capsys.readouterr().out.splitlines()
    assert all(verdict in line for verdict, line in zip(verdicts, lines, strict=True))


def test_a_codec_that_merges_the_treble_is_named(save, tmp_path, capsys):
    ears = scene(50, 3, t60_s=0.3, snr_db=30).audio
    for level, verdict in ((0.2, "OK"), (1.0, "codec")):
        soundfile.write(tmp_path / "coded.ogg", ears, 16_000, compression_level=level)
        assert main(["check", str(tmp_path / "coded.ogg")]) == (verdict != "OK")
        assert verdict in capsys.readouterr().out


@pytest.mark.parametrize(
    ("microphones", "spoil", "verdict"),
    [
        ((0.06,), lambda ears: ears, "OK"),
        ((0.06,), lambda ears: np.column_stack([ears[:-1, 0], ears[1:, 1]]), "angles by 21°"),
        ((0.4,), lambda ears: np.column_stack([ears[:-1, 0], ears[1:, 1]]), "OK"),
        ((0, 45), lambda ears: ears, "OK"),
        ((0, 45), lambda ears: ears * [1, 0.75], "dB louder on the left channel, which shifts"),
        ((0, 45), lambda ears: ears[:, ::-1], "swapped"),
    ],
)
def test_offsets_are_judged_in_degrees_for_the_model(tmp_path, capsys, microphones, spoil, verdict):
    head, model = pair_responses(*microphones), str(tmp_path / "pair.earpoint")
    assert main(["calibrate", str(write_sofa(tmp_path / "pair.sofa", head)), "-o", model]) == 0
    front, left = (str(tmp_path / name) for name in ("front.wav", "left.wav"))
    for path, azimuth_deg in ((front, 0), (left, 90)):
        soundfile.write(path, spoil(scene(azimuth_deg, 2, head=head, snr_db=30).audio), 16_000)
    capsys.readouterr()
    # The sound from the left shows how far apart the microphones are, as a model does.
    for more in [["--model", model]] + [[]] * (len(microphones) == 1):
        assert main(["check", "--front", front, "--left", left, *more]) == (verdict != "OK")
        (line,) = capsys.readouterr().out.splitlines()
        assert verdict in line


def test_the_microphones_can_be_named(tmp_path, capsys):
    def verdict(mics, head, spoil):
        path = tmp_path / "front.wav"
        soundfile.write(path, spoil(scene(0, 2, head=head, t60_s=0.2, snr_db=30).audio), 16_000)
        main(["check", str(path), "--front", str(path), "--mics", mics])
        return capsys.readouterr().out

    def one_sample_late(ears):
        return np.column_stack([ears[:-1, 0], ears[1:, 1]])

    assert "time offset" in verdict("6cm", pair_responses(0.06), one_sample_late)
    assert verdict("40cm", pair_responses(0.4), one_sample_late).count("OK") == 2
    mid_side = verdict("ms", pair_responses(0, 45), lambda ears: ears @ [[0.5, 0.5], [0.5, -0.5]])
    assert mid_side.count("OK") == 2


def test_the_live_and_distinct_channels_of_a_recorder_are_found(save, capsys):
    left, right = heard(40, snr_db=30).T
    hiss = np.random.default_rng(0).normal(0, 0.003, len(left))
    path = save(
        "six.wav", np.column_stack([0 * left, hiss, left, -0.5 * left, right, 0 * left + 0.1])
    )
    assert main(["check", path]) == 0
    survey, advice, verdict = capsys.readouterr().out.splitlines()
    assert "live and distinct: 3, 5; silent: 1, 6; only steady noise: 2; the same as 3: 4" in survey
    assert "--channels 3,5" in advice
    assert "OK" in verdict

    assert main(["check", path, "--channels", "1,3"]) == 1
    survey, verdict = capsys.readouterr().out.splitlines()
    assert "live and distinct: 3, 5" in survey
    assert "left channel is dead" in verdict

    assert main(["locate", path]) == 1
    assert "earpoint check" in (message := capsys.readouterr().err)
    assert "1,2" not in message


@pytest.mark.parametrize(("live", "status"), [(1, 1), (4, 0)])
def test_no_pair_is_suggested_unless_exactly_two_channels_are_live(save, capsys, live, status):
    array = np.hstack([heard(40, snr_db=30), heard(-20, snr_db=30)]) * (np.arange(4) < live)
    assert main(["check", save("array.wav", array)]) == status
    out = capsys.readouterr().out
    assert "live and distinct: " + ", ".join("1234"[:live]) in out
    assert "1,2" not in out


def test_one_bad_file_does_not_stop_the_others(save, capsys):
    assert main(["check", "missing.wav", save("good.wav", heard(10))]) == 1
    out, err = capsys.readouterr()
    assert "good.wav: OK" in out
    assert "missing.wav: no such file" in err


def test_a_device_with_swapped_cables_is_found_from_prompted_sounds():
    with sound_server() as server, server.run("check") as check:
        for prompt, azimuth_deg in (("in front", 0), ("own left", 90)):
            check.err.wait_for(prompt)
            with server.playing(scene(azimuth_deg, 20, sample_rate_hz=RATE_HZ).audio[:, ::-1]):
                check.err.wait_for("Got it")
        assert check.finish() == 1
    (line,) = check.out.all
    assert line.startswith("pulse: the channels are swapped")


def test_a_device_with_many_channels_is_surveyed_first():
    # A sound server gives any number of channels. Asked for four, it repeats the two that it has.
    script = (
        "import sys; from earpoint.cli import check, main; devices = check.input_devices();"
        "check.input_devices = lambda: [each._replace(channels=4) for each in devices];"
        "sys.exit(main.main(['check', '--device', 'pulse']))"
    )
    left_only = scene(40, 20, sample_rate_hz=RATE_HZ).audio * [1, 0]
    with sound_server() as server, server.playing(left_only):
        done = subprocess.run(
            [sys.executable, "-c", script], env=server.environment, capture_output=True, timeout=60
        )
    assert done.returncode == 1
    assert b"live and distinct: 1; silent: 2, 4; the same as 1: 3" in done.stdout
