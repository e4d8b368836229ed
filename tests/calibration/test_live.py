"""The guided calibration, with a scripted person and through a real sound server."""

import re
import signal
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from support.scenes import pair_responses, scene
from support.sound_server import RATE_HZ, sound_server

import earpoint
from earpoint.calibration.live import TakeFolder, record_takes
from earpoint.calibration.prompted import PromptedInput
from earpoint.cli.main import main
from earpoint.errors import EarpointError
from earpoint.takes.labels import read_labels


def talk(azimuth_deg):
    return scene(azimuth_deg, 3, t60_s=0.3).audio


def scripted(answer_to):
    """Answer each prompt with a sound, over a hum and hiss. Return device, `say` and log."""
    said, pending = [], []
    rng = np.random.default_rng(0)
    hum = 0.01 * np.sin(2 * np.pi * 50 * np.arange(1600) / 16_000)[:, None]

    def say(text):
        said.append(text)
        if "Speak" in text:
            answer = answer_to(float(re.search(r"from (\S+)°", text)[1]))
            pending.extend(answer[: len(answer) // 1600 * 1600].reshape(-1, 1600, 2))

    def blocks():
        while True:
            block = hum + rng.normal(0, 3e-4, (1600, 2)) + (pending.pop(0) if pending else 0)
            yield np.clip(block, -1, 1).astype(np.float32)

    microphone = PromptedInput(
        SimpleNamespace(name="ears", sample_rate_hz=16_000, blocks=blocks), say
    )
    return microphone, say, said


def guided_run(folder, azimuths_deg, answers):
    """Answer each prompt with the next sound; return what was said."""
    answers = iter(answers)
    microphone, say, said = scripted(lambda _: next(answers))
    record_takes(microphone, TakeFolder(folder), azimuths_deg, 1.5, say)
    return "\n".join(said)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (lambda: 40 * talk(30), "clipping"),
        (lambda: talk(-30), "other side"),
        (lambda: talk(0), "same place"),
        (lambda: np.concatenate([talk(0)[:16_000], talk(70)]), "moved"),
    ],
)
def test_a_bad_take_is_repeated(tmp_path, bad, reason):
    said = guided_run(tmp_path, [0, 30], [talk(0), bad(), talk(30)])
    assert said.count("must be repeated") == 1
    assert reason in said
    labels = read_labels(tmp_path)
    assert [label.azimuth_deg for label in labels] == [0, 30]
    assert earpoint.locate(labels[1].path).azimuth_deg == pytest.approx(30, abs=6)


@pytest.mark.parametrize("head", [pair_responses(0, aim_deg=45), pair_responses(0.5, yaw_deg=40)])
def test_good_takes_on_other_pairs_are_not_repeated(tmp_path, head):
    answers = [scene(a, 3, head=head, t60_s=0.3, seed=a).audio for a in (60, 30, 0)]
    assert "repeated" not in guided_run(tmp_path, [60, 30, 0], answers)


def test_a_steady_source_is_not_repeated(tmp_path):
    dry = earpoint.Sound(0.05 * np.random.default_rng(0).normal(size=48_000), 16_000)
    noise = earpoint.render(dry, earpoint.sphere_responses(), 75, t60_s=0.6)
    assert "repeated" not in guided_run(tmp_path, [75], [noise.audio])


@pytest.mark.parametrize(("astray_deg", "takes"), [(0, 4), (14, 9)])
def test_the_guide_asks_for_more_only_if_four_takes_fall_short(
    tmp_path, monkeypatch, astray_deg, takes
):
    head = pair_responses(0.1)

    def answer_to(azimuth_deg):
        stands_deg = azimuth_deg + astray_deg * np.sign(azimuth_deg) * (abs(azimuth_deg) == 30)
        return scene(stands_deg, 3, head=head, seed=round(azimuth_deg) % 360).audio

    rounds = []

    def open_prompted(_):
        microphone, say, said = scripted(answer_to)
        monkeypatch.setattr("earpoint.cli.calibrate.say", say)
        rounds.append(said)
        return nullcontext(microphone)

    monkeypatch.setattr("earpoint.cli.calibrate.open_prompted", open_prompted)
    model = tmp_path / "robot.earpoint"
    words = ["--live", "-o", str(model), "--take-seconds", "1.5", "--channels", "2,1"]
    assert main(["calibrate", *words]) == 0
    said = [line for lines in rounds for line in lines]
    assert sum("Speak" in line for line in said) == takes
    assert any("at the height of the talkers" in line for line in said)
    # The device's cables are swapped, and its takes are kept as it would record them.
    swapped = scene(-60, head=head).audio[:, ::-1]
    assert earpoint.locate(swapped, 16_000, model=model).azimuth_deg == pytest.approx(-60, abs=4)
    kept = earpoint.locate(tmp_path / "robot-takes/take_+060.wav", model=model)
    assert kept.azimuth_deg == pytest.approx(60, abs=4)


def test_a_door_before_the_talker_is_not_part_of_the_take(tmp_path):
    door = talk(-60)[:8000]
    guided_run(tmp_path, [45], [np.concatenate([door, np.zeros((48_000, 2)), talk(45)])])
    (source,) = earpoint.locate(read_labels(tmp_path)[0].path).sources
    assert source.azimuth_deg == pytest.approx(45, abs=8)


@pytest.mark.parametrize(
    ("gains", "message"), [([1, -1], "polarity"), ([0, 0], "no sound rose above")]
)
def test_a_lasting_fault_ends_the_run_and_keeps_the_good_takes(tmp_path, gains, message):
    with pytest.raises(EarpointError, match=message):
        guided_run(tmp_path, [0, 30], [talk(0), *[talk(30) * gains] * 4])
    assert list(TakeFolder(tmp_path).azimuths_deg.values()) == [0]


def test_deleting_a_take_asks_for_it_again(tmp_path):
    guided_run(tmp_path, [0, 30], [talk(0), talk(30)])
    (tmp_path / "take_+000.wav").unlink()
    assert TakeFolder(tmp_path).azimuths_deg == {"take_+030.wav": 30}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["."], "name a new folder"),
        (["--angles", "10"], "both sides"),
        (["--angles", "0:90:0"], "angles, such as"),
        (["--take-seconds", "0"], "take-seconds"),
        (["--positive", "right"], "leave out"),
    ],
)
def test_bad_requests_are_refused_before_recording(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labels.csv").write_text("file,azimuth_deg\nmine.wav,30\n")
    assert main(["calibrate", "--live", "-o", "robot.earpoint", *words]) != 0
    assert message in capsys.readouterr().err
    assert (tmp_path / "labels.csv").read_text().endswith("mine.wav,30\n")


def test_an_interrupted_calibration_resumes_and_learns_a_small_head(tmp_path):
    head = earpoint.sphere_responses(0.05, np.arange(-60, 61, 30), RATE_HZ)
    model = tmp_path / "robot.earpoint"
    words = ["calibrate", "--live", "-o", model, "--angles", "60:-60:60", "--take-seconds", 1]
    asked_deg = []

    def answer(running):
        asked_deg.append(float(re.search(r"from (\S+)°", running.err.wait_for("Speak"))[1]))
        with server.playing(scene(asked_deg[-1], 20, head=head, sample_rate_hz=RATE_HZ).audio):
            running.err.wait_for("Got it")

    with sound_server() as server:
        with server.run(*words) as first:
            answer(first)
            first.process.send_signal(signal.SIGINT)
            assert first.finish() == 130
        with server.run(*words) as second:
            answer(second)
            answer(second)
            assert second.finish() == 0
    assert asked_deg == [60, 0, -60]
    assert "too few directions" in second.err.text
    unheard = scene(-60, head=head, sample_rate_hz=RATE_HZ, seed=9)
    located = earpoint.locate(unheard.audio, RATE_HZ, model=model)
    assert located.azimuth_deg == pytest.approx(-60, abs=5)
