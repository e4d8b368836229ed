"""Good takes are kept on any device, and only bad ones are left out."""

import numpy as np
import pytest
from support.scenes import pair_responses, scene, sphere_head, takes, write_sound

import earpoint
from earpoint import EarpointError, EarpointWarning, Responses, Sound, calibrate_with_report
from earpoint.heads.rooms import diffuse_noise

AZIMUTHS = range(-90, 91, 30)
HEAD = sphere_head(frontal=False)
# Both microphones lie on the left half of a ball.
LOPSIDED = Responses(
    HEAD.azimuths_deg,
    np.dstack([earpoint.sphere_responses(0.08, ear_azimuth_deg=e).taps[..., 0] for e in (80, -10)]),
    16_000,
)
DEVICES = {
    "80 cm": pair_responses(0.8),
    "xy": pair_responses(0.0, aim_deg=45),
    "crossed xy": pair_responses(-0.02, aim_deg=45),
    "askew": pair_responses(0.12, yaw_deg=25),
    "off centre": pair_responses(0.1, centre_m=(0.2, 0.15), distance_m=1.0),
    "lopsided": LOPSIDED,
}


def recorded(head, azimuths_deg=AZIMUTHS, **options):
    made = takes(azimuths_deg, 1.5, head=head, **{"t60_s": 0.3, "snr_db": 25, **options})
    return [(take.sound, take.azimuth_deg) for take in made]


def steady(azimuth_deg, seed=0):
    """Noise from a loudspeaker in a lively room, without its start or its end."""
    dry = Sound(0.02 * np.random.default_rng(seed).normal(size=40_000), 16_000)
    wet = earpoint.render(dry, HEAD, azimuth_deg, t60_s=0.7, snr_db=15, seed=seed)
    return Sound(wet.audio[12_000:40_000], 16_000)


def background(seed=0):
    return Sound(0.02 * diffuse_noise(HEAD, 24_000, np.random.default_rng(seed)), 16_000)


def heard_deg(model, azimuth_deg, head=HEAD):
    sound = scene(azimuth_deg, head=head, seed=99)
    return earpoint.locate(sound, model=model, sources=1, min_confidence=0).azimuth_deg


@pytest.mark.filterwarnings("ignore:the held-out error is large", "error")
@pytest.mark.parametrize("device", DEVICES)
def test_right_labels_are_accepted_on_any_pair(device):
    pairs = recorded(DEVICES[device])
    model, report = calibrate_with_report(pairs)
    assert report.takes == len(AZIMUTHS)
    assert heard_deg(model, 15, DEVICES[device]) == pytest.approx(15, abs=6)
    assert earpoint.evaluate(pairs[2:5], {"own": model}).scores["own"].l1_deg < 10


@pytest.mark.parametrize("device", ["80 cm", "xy", "askew"])
def test_wrong_labels_are_still_found_on_them(device):
    pairs = recorded(DEVICES[device])
    with pytest.raises(EarpointError, match="run against the sound"):
        earpoint.calibrate([(sound, -azimuth_deg) for sound, azimuth_deg in pairs])
    pairs[4] = (pairs[2][0], 30)
    with pytest.warns(EarpointWarning) as caught:
        (suspect,) = calibrate_with_report(pairs)[1].suspects
    assert str(caught[0].message).startswith("take 5: is labelled 30°")
    assert suspect.heard_deg == pytest.approx(-30, abs=12)


@pytest.mark.filterwarnings("error")
def test_takes_of_a_steady_source_are_kept():
    pairs = [(steady(azimuth_deg, n), azimuth_deg) for n, azimuth_deg in enumerate(AZIMUTHS)]
    model, report = calibrate_with_report(pairs)
    assert report.takes == len(AZIMUTHS)
    assert earpoint.angles.fold_deg(heard_deg(model, 45)) == pytest.approx(45, abs=3)


@pytest.mark.filterwarnings("error")
def test_a_bang_is_not_taken_for_the_steady_source_behind_it():
    pairs = [(steady(azimuth_deg, n), azimuth_deg) for n, azimuth_deg in enumerate(AZIMUTHS)]
    pairs[4][0].audio[20_000:23_000] += 8 * steady(-60, 9).audio[:3000]
    assert calibrate_with_report(pairs)[1].takes == len(AZIMUTHS)


@pytest.mark.filterwarnings("ignore:the held-out error is large", "error")
def test_noisy_takes_that_locate_can_place_are_kept():
    pairs = recorded(HEAD, range(-60, 61, 30), snr_db=-2)
    assert all(earpoint.locate(sound).sources for sound, _ in pairs)
    model, report = calibrate_with_report(pairs)
    assert report.takes == len(pairs)
    assert heard_deg(model, 45) == pytest.approx(45, abs=5)


@pytest.mark.filterwarnings("error")
def test_a_noiseless_coincident_pair_is_no_wiring_fault():
    pairs = recorded(DEVICES["xy"], (-45, 0, 45), t60_s=None, snr_db=None, hiss_db=None)
    assert calibrate_with_report(pairs)[1].takes == 3


def test_swapped_ears_among_more_channels_are_named():
    pairs = [(Sound(np.tile(s.audio, 2), 16_000), a) for s, a in recorded(HEAD, (-45, 45))]
    with pytest.raises(EarpointError, match=r"swapped give `channels=\(3, 4\)`"):
        earpoint.calibrate(pairs, channels=(4, 3))


def test_background_alone_is_left_out_or_refused():
    pairs = recorded(HEAD)
    pairs[3] = (background(), 0)
    with pytest.warns(EarpointWarning, match="take 4: left out.*only background"):
        assert calibrate_with_report(pairs)[1].takes == len(pairs) - 1
    with pytest.raises(EarpointError, match="no take holds a source"):
        earpoint.calibrate([(background(n), a) for n, a in enumerate(AZIMUTHS)])


def test_takes_at_other_heights_are_left_out(tmp_path):
    for sound, azimuth_deg in recorded(HEAD, (-45, 45)):
        for elevation_deg in (20, 60):
            write_sound(tmp_path / f"az_{azimuth_deg:g}_ele_{elevation_deg}.wav", sound)
    with pytest.warns(EarpointWarning, match="2 takes at elevations other than 20°"):
        assert calibrate_with_report(tmp_path)[1].takes == 2
