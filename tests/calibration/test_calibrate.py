from dataclasses import replace

import numpy as np
import pytest
from support.scenes import scene, speech, sphere_head, takes, write_sofa, write_sound

import earpoint
from earpoint.audio.sound import Sound
from earpoint.calibration.calibrate import calibrate, calibrate_with_report
from earpoint.errors import EarpointError, EarpointWarning
from earpoint.rendering.scene import render

# Half a person's size, so that the built-in head would be far off.
ROBOT = sphere_head(radius_m=0.045)
AZIMUTHS = range(-90, 91, 30)


@pytest.fixture(scope="module")
def pairs():
    return [(t.sound, t.azimuth_deg) for t in takes(AZIMUTHS, 2, head=ROBOT, snr_db=25)]


def heard_deg(model, azimuth_deg):
    return earpoint.locate(scene(azimuth_deg, head=ROBOT, seed=99), model=model).azimuth_deg


def rewired(pairs, mixing):
    return [(replace(s, audio=s.audio @ np.float32(mixing)), a) for s, a in pairs]


def test_a_sofa_file_gives_directions_between_its_own(tmp_path):
    model = calibrate(write_sofa(tmp_path / "robot.sofa", sphere_head(15, radius_m=0.045)))
    assert heard_deg(model, 40) == pytest.approx(40, abs=2)
    assert "robot.sofa" in model.origin["calibrated from"]


@pytest.mark.filterwarnings("error")
def test_takes_of_any_rate_and_length_give_the_head_and_a_held_out_error(tmp_path):
    for number, azimuth_deg in enumerate(AZIMUTHS):
        rate_hz = (16_000, 44_100, 48_000)[number % 3]
        sound = scene(azimuth_deg, 1.5 + number % 2, head=ROBOT, sample_rate_hz=rate_hz, snr_db=25)
        write_sound(tmp_path / f"az{azimuth_deg % 360:03}" / "1.flac", sound)
    model, report = calibrate_with_report(tmp_path)
    assert heard_deg(model, -45) == pytest.approx(-45, abs=3)
    assert list(report.held_out.classes_deg) == list(AZIMUTHS)[1:-1]
    assert report.held_out.score.l1_deg < 4
    assert report.lines()[-1].startswith("Held-out error")


def test_stretches_of_one_long_recording(tmp_path, pairs):
    write_sound(tmp_path / "all.wav", Sound(np.vstack([s.audio for s, _ in pairs]), 16_000))
    rows = [f"all.wav,{a},{2 * n},{2 * n + 2}\n" for n, (_, a) in enumerate(pairs)]
    (tmp_path / "list.csv").write_text("file,azimuth_deg,start_s,end_s\n" + "".join(rows))
    assert heard_deg(calibrate(tmp_path / "list.csv"), 30) == pytest.approx(30, abs=3)

    (tmp_path / "list.csv").write_text("file,azimuth_deg,start_s,end_s\nall.wav,0,0,2000")
    with pytest.raises(EarpointError, match=r"lasts 14.00 s.*in seconds"):
        calibrate(tmp_path / "list.csv")


def test_labels_against_the_acoustics_name_both_cures_and_either_works(pairs):
    clockwise, swapped = [(s, -a) for s, a in pairs], rewired(pairs, [[0, 1], [1, 0]])
    for source, cure in ((clockwise, {"positive": "right"}), (swapped, {"channels": (2, 1)})):
        with pytest.raises(EarpointError, match=r"positive='right'.*channels=\(2, 1\)"):
            calibrate(source)
        talk = rewired([(scene(30, head=ROBOT), 30)], np.eye(2)[:: -1 if source is swapped else 1])
        found = earpoint.locate(talk[0][0], model=calibrate(source, **cure))
        assert found.azimuth_deg == pytest.approx(30, abs=3)


@pytest.mark.parametrize(("wrong", "true_deg"), [(0, 60), (3, -30), (4, -30)])
def test_a_mislabelled_take_is_named_and_does_not_bend_the_model(pairs, wrong, true_deg):
    spoiled = list(pairs)
    spoiled[wrong] = (scene(true_deg, 2, head=ROBOT), pairs[wrong][1])
    with pytest.warns(EarpointWarning, match=f"take {wrong + 1}: .*disagrees with its neighbours"):
        model, report = calibrate_with_report(spoiled)
    (suspect,) = report.suspects
    assert suspect.heard_deg == pytest.approx(true_deg, abs=10)
    assert heard_deg(model, 15) == pytest.approx(15, abs=3)


@pytest.mark.parametrize(
    ("relabel", "message"),
    [(abs, "do not follow"), (np.radians, "span too little"), (lambda a: a + 90, "from one side")],
)
def test_labels_that_are_wrong_as_a_set_are_refused(pairs, relabel, message):
    with pytest.raises(EarpointError, match=message):
        calibrate([(sound, relabel(azimuth_deg)) for sound, azimuth_deg in pairs])


@pytest.mark.parametrize(
    ("mixing", "fault"),
    [([[1, 0], [0, 0]], "dead"), ([[1, 1], [0, 0]], "identical"), ([[0, 0], [0, 0]], "silent")],
)
def test_one_faulty_take_is_left_out_and_a_faulty_rig_refused(pairs, mixing, fault):
    with pytest.warns(EarpointWarning, match=f"take 1: left out.*{fault}"):
        assert calibrate_with_report(rewired(pairs[:1], mixing) + pairs[1:])[1].takes == 6
    with pytest.raises(EarpointError, match=fault):
        calibrate(rewired(pairs, mixing))


def test_ego_noise_in_the_folder_is_no_take_and_is_not_reported(tmp_path, pairs):
    for sound, azimuth_deg in pairs:
        write_sound(tmp_path / f"{azimuth_deg:g}.wav", sound)
    fan = render(Sound(0.02 * np.random.default_rng(0).normal(size=64_000), 16_000), ROBOT, 70)
    noise = write_sound(tmp_path / "fan_50.wav", Sound(fan.audio[:32_000], 16_000))
    model, report = calibrate_with_report(tmp_path, ego_noise=noise)
    assert report.takes == len(pairs)
    assert earpoint.locate(fan.audio[32_000:64_000], 16_000, model=model).azimuth_deg is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "no method is called"),
        ({"degree": 3}, "no option `degree`"),
        ({"speech": [speech()]}, "takes no `speech`"),
        ({"method": "fisher", "ego_noise": scene(0)}, "takes no `ego_noise`"),
        ({"ego_noise": Sound(np.zeros((16_000, 2)), 16_000)}, "silent"),
        ({"update": earpoint.load()}, "cannot be updated"),
    ],
)
def test_what_would_be_ignored_is_refused(options, message):
    with pytest.raises(EarpointError, match=message):
        calibrate(ROBOT, **options)


def test_speech_takes_in_one_measured_room_find_speech_in_another(data):
    voices = [earpoint.read_mono(path) for path in sorted(data.glob("test/speech/*"))[:14]]
    first, second = (earpoint.read_sofa(data / f"test/rooms/surrey-{room}.sofa") for room in "ac")
    recorded = [
        (
            render(replace(voice, audio=voice.audio[:64_000]), first, azimuth_deg, snr_db=25),
            azimuth_deg,
        )
        for voice, azimuth_deg in zip(voices, range(-90, 91, 15), strict=False)
    ]
    model, report = calibrate_with_report(recorded)
    assert not report.suspects
    found = earpoint.locate(render(voices[-1], second, -40, snr_db=15), model=model)
    assert found.azimuth_deg == pytest.approx(-40, abs=3)
