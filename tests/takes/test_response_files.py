"""A folder of impulse responses is a head, as a SOFA file is."""

import numpy as np
import pytest
from support.scenes import scene, speech, sphere_head, write_sound

import earpoint
from earpoint import EarpointError, EarpointWarning, Sound
from earpoint.cli.main import main
from earpoint.heads.rooms import reverberation
from earpoint.takes.response_files import read_head

HEAD = sphere_head(15, radius_m=0.05)


def publish(folder, head=HEAD, name="azi_{:g}.wav"):
    for azimuth_deg, taps in zip(head.azimuths_deg, head.taps, strict=True):
        sound = Sound(0.2 * taps, head.sample_rate_hz)
        write_sound(folder / name.format(azimuth_deg % 360), sound, "PCM_24")
    return folder


def heard_deg(model):
    return earpoint.locate(scene(40, head=HEAD), model=model).azimuth_deg


@pytest.mark.filterwarnings("error")
def test_a_folder_of_responses_calibrates(tmp_path):
    model, report = earpoint.calibrate_with_report(publish(tmp_path))
    assert heard_deg(model) == pytest.approx(40, abs=2)
    assert report.lines() == ["Learned from responses at 13 directions from -90° to 90°."]


@pytest.mark.filterwarnings("error")
def test_room_responses_of_unequal_lengths_and_rates_are_a_head_too(tmp_path):
    for n, (azimuth_deg, taps) in enumerate(zip(HEAD.azimuths_deg, HEAD.taps, strict=True)):
        room = reverberation(HEAD, 0.5 + n / 20, np.random.default_rng(n))
        room[: len(taps)] += taps
        rate_hz = (16_000, 48_000)[n % 2]
        sound = Sound(
            0.2 * Sound(np.pad(room, ((300, 0), (0, 0))), 16_000).at_rate(rate_hz), rate_hz
        )
        write_sound(tmp_path / f"{azimuth_deg:g}.wav", sound, "FLOAT")
    model, report = earpoint.calibrate_with_report(tmp_path)
    assert report.takes == 0
    assert heard_deg(model) == pytest.approx(40, abs=2)


@pytest.mark.filterwarnings("error")
def test_names_may_carry_elevations(tmp_path):
    for elevation_deg in (-45, 0, 60):
        ring = earpoint.sphere_responses(0.05, HEAD.azimuths_deg, elevation_deg=elevation_deg)
        publish(tmp_path, ring, f"azi_{{:g}}_ele_{elevation_deg}.wav")
    model = earpoint.calibrate(tmp_path)
    assert heard_deg(model) == pytest.approx(40, abs=2)
    # Seen from 60° up, the left ear's side lies on the cone of 30°.
    above = earpoint.render(speech(), tmp_path, 90, elevation_deg=60)
    assert earpoint.locate(above, model=model).azimuth_deg == pytest.approx(30, abs=2)


def test_clockwise_names_are_mirrored_as_in_a_sofa_file(tmp_path):
    publish(tmp_path, earpoint.Responses(-HEAD.azimuths_deg, HEAD.taps, 16_000))
    with pytest.warns(EarpointWarning, match="wrong way"):
        assert heard_deg(earpoint.calibrate(tmp_path)) == pytest.approx(40, abs=2)


@pytest.mark.parametrize("clap", [False, True])
def test_recordings_are_not_taken_for_responses(tmp_path, clap):
    burst = np.random.default_rng(0).normal(size=4000) * np.exp(-np.arange(4000) / 40)
    dry = Sound(0.1 * np.pad(burst, (8000, 0)), 16_000) if clap else speech(0.3)
    for azimuth_deg in (-45, 45):
        write_sound(tmp_path / f"{azimuth_deg}.wav", earpoint.render(dry, HEAD, azimuth_deg))
    with pytest.raises(EarpointError, match="holds recordings"):
        read_head(tmp_path)


def test_a_matlab_file_is_told_what_is_read(tmp_path, capsys):
    from scipy.io import savemat

    savemat(path := tmp_path / "hrir_final.mat", {"hrir_l": HEAD.taps[..., 0]})
    assert main(["calibrate", str(path), "-o", str(tmp_path / "head.earpoint")]) == 1
    assert "does not read MATLAB files; give the head as a SOFA file" in capsys.readouterr().err
    with pytest.raises(EarpointError, match="folder of two-channel impulse responses"):
        earpoint.read_sofa(path)
