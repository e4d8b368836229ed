"""A model remembers which channels of its device are the ears."""

import json
import zipfile

import numpy as np
import pytest
from support.scenes import scene, sphere_head, write_sofa, write_sound

import earpoint
from earpoint import EarpointError, Sound
from earpoint.cli.main import main

HEAD = sphere_head(15)
EARS = scene(40).audio


def on_channels(audio, channels, count):
    """Spread (..., 2) ears over a device's channels; the others hold the ears swapped."""
    spread = np.tile(audio[..., ::-1], count // 2)
    spread[..., np.subtract(channels, 1)] = audio
    return spread


def calibrated(folder, channels, count):
    taps = on_channels(HEAD.taps, channels, count).transpose(0, 2, 1)
    fields = {"Data_IR": taps, "Data_Delay": np.zeros((1, count))}
    fields["ReceiverPosition"] = np.zeros((count, 3))
    sofa = write_sofa(folder / "device.sofa", HEAD, "GeneralFIR", **fields)
    path = folder / f"device-{count}.earpoint"
    earpoint.calibrate(sofa, channels=channels).save(path)
    return path


@pytest.mark.parametrize(("channels", "count"), [((3, 4), 4), ((5, 2), 6), ((2, 1), 2)])
def test_the_devices_recordings_need_no_channels(tmp_path, capsys, channels, count):
    model = calibrated(tmp_path, channels, count)
    sound = Sound(on_channels(EARS, channels, count), 16_000)
    assert earpoint.load(model).channels == channels
    assert earpoint.locate(sound, model=model).azimuth_deg == pytest.approx(40, abs=2)
    assert earpoint.evaluate([(sound, 40)], {"own": model}).scores["own"].l1_deg < 2

    path = write_sound(tmp_path / "talk.wav", sound)
    assert main(["locate", str(path), "--model", str(model), "--summary", "--format", "jsonl"]) == 0
    assert json.loads(capsys.readouterr().out)["azimuth_deg"] == pytest.approx(40, abs=2)


def test_a_choice_of_channels_and_a_file_of_the_ears_alone_still_hold(tmp_path):
    model = calibrated(tmp_path, (3, 4), 4)
    assert earpoint.locate(EARS, 16_000, model=model).azimuth_deg == pytest.approx(40, abs=2)
    chosen = earpoint.locate(on_channels(EARS, (1, 3), 4), 16_000, model=model, channels=(1, 3))
    assert chosen.azimuth_deg == pytest.approx(40, abs=2)
    with pytest.raises(EarpointError, match="cannot be the ears"):
        earpoint.locate(EARS, 16_000, model=model, channels=(3, 4))


def test_ego_noise_in_an_array_has_the_same_channels():
    swapped = Sound(EARS[:, ::-1], 16_000)
    model = earpoint.calibrate(HEAD, ego_noise=swapped, channels=(2, 1))
    plain = earpoint.calibrate(HEAD, ego_noise=Sound(EARS, 16_000))
    learned, expected = (each.method.state().arrays["ego_covariance"] for each in (model, plain))
    np.testing.assert_allclose(learned, expected, rtol=1e-4, atol=1e-6)


def test_models_of_different_channels_are_not_compared_by_guessing(tmp_path):
    models = [calibrated(tmp_path, (3, 4), 4), calibrated(tmp_path, (2, 1), 2)]
    with pytest.raises(EarpointError, match="different channels"):
        earpoint.evaluate([(scene(40), 40)], models)


@pytest.mark.parametrize("channels", [[1, 1], [0, 1], [1], [1, "2"], None])
def test_impossible_channels_are_damage(tmp_path, channels):
    with zipfile.ZipFile(calibrated(tmp_path, (2, 1), 2)) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(members["earpoint.json"]) | {"channels": channels}
    with zipfile.ZipFile(tmp_path / "edited.earpoint", "w") as zipped:
        for name, content in (members | {"earpoint.json": json.dumps(manifest)}).items():
            zipped.writestr(name, content)
    with pytest.raises(EarpointError, match="damaged"):
        earpoint.load(tmp_path / "edited.earpoint")
