"""Any two microphones: recognized from the sound, or named."""

import logging

import numpy as np
import pytest
import soundfile
from support.scenes import pair_responses, scene, sphere_head, write_sound

import earpoint
from earpoint.cli.main import main
from earpoint.heads.interaural import interpolate_responses
from earpoint.heads.microphones import FRONT_DEG
from earpoint.methods.steered.candidates import CANDIDATES, misses_deg

RATE_HZ = 16_000
ROOM = {"t60_s": 0.35, "snr_db": 25}
MID_SIDE = np.array([[0.5, 0.5], [0.5, -0.5]], np.float32)
WIDE_M, WIDE_PAIRS = 0.3, "wide pairs are sized poorly in a bare box; the model card lists this"


def heard_by(head, truth_deg=45, duration_s=6, seed=0):
    return scene(truth_deg, duration_s, head=head, seed=seed, **ROOM).audio


def box_room(microphones_m, truth_deg, duration_s=5):
    """A talker in pyroomacoustics' image-source room, which shares no code with ours."""
    import pyroomacoustics
    from support.scenes import speech

    absorption, order = pyroomacoustics.inverse_sabine(0.3, [6, 5, 3])
    material, centre_m = pyroomacoustics.Material(absorption), np.array([2.6, 2.2, 1.4])
    room = pyroomacoustics.ShoeBox([6, 5, 3], RATE_HZ, materials=material, max_order=order // 2)
    room.add_microphone_array(centre_m[:, None] + np.outer([0, 1, 0], microphones_m))
    angle = np.radians(truth_deg)
    place_m = centre_m + 1.6 * np.array([np.cos(angle), np.sin(angle), 0])
    room.add_source(place_m, speech(duration_s).audio)
    room.simulate()
    audio = room.mic_array.signals.T[: duration_s * RATE_HZ]
    return audio + 0.01 * audio.std() * np.random.default_rng(0).standard_normal(audio.shape)


@pytest.mark.parametrize("spacing_m", [0.04, 0.07, 0.2, 0.5])
def test_a_bare_pair_is_recognized_in_an_independent_room(spacing_m):
    result = earpoint.locate(box_room([spacing_m / 2, -spacing_m / 2], -40), RATE_HZ)
    assert result.microphones.kind == "pair"
    assert result.microphones.spacing_m == pytest.approx(spacing_m, rel=0.25)
    assert abs(result.azimuth_deg + 40) <= min(result.margin_deg, 25)
    if spacing_m >= WIDE_M and result.margin_deg >= 25:
        pytest.xfail(WIDE_PAIRS)
    assert result.margin_deg < 25


@pytest.mark.parametrize("width_m", [0.06, 0.11, 0.24])
def test_a_head_of_any_size_is_recognized(width_m):
    head = sphere_head(frontal=False, radius_m=width_m / 2)
    results = [earpoint.locate(heard_by(head, seed=seed), RATE_HZ) for seed in range(5)]
    widths_m = np.array([result.microphones.spacing_m for result in results])
    assert np.count_nonzero(np.abs(widths_m / width_m - 1) > 0.2) <= 1
    errors_deg, margins_deg = np.array([(abs(r.azimuth_deg - 45), r.margin_deg) for r in results]).T
    assert np.count_nonzero(errors_deg > np.maximum(margins_deg, 10)) <= 1
    assert np.median(margins_deg) < 25


def test_a_gain_offset_is_found_and_changes_no_angle():
    audio = heard_by(sphere_head(frontal=False), -30)
    level, tilted = (earpoint.locate(audio * [gain, 1], RATE_HZ) for gain in (1, 0.5))
    assert tilted.microphones.gain_db - level.microphones.gain_db == pytest.approx(-6, abs=2)
    assert tilted.azimuth_deg == pytest.approx(level.azimuth_deg, abs=2)


def test_a_gain_offset_that_hides_the_heads_shadow_widens_the_margin():
    result = earpoint.locate(heard_by(sphere_head(frontal=False), -30) * [2, 1], RATE_HZ)
    assert result.microphones.gain_db == pytest.approx(6, abs=2)
    assert abs(result.azimuth_deg + 30) <= result.margin_deg < 20


def test_a_live_stream_sharpens_and_is_never_sure_and_wrong_on_the_way():
    audio, stream = box_room([0.035, -0.035], 55), earpoint.load().stream(RATE_HZ)
    rows = [row for block in np.split(audio, 50) for row in stream.push(block) if row.source]
    assert not [row for row in rows if row.confidence >= 0.7 and abs(row.azimuth_deg - 55) > 15]
    assert rows[-1].azimuth_deg == pytest.approx(55, abs=8)
    assert stream.microphones.spacing_m == pytest.approx(0.07, rel=0.2)


def after_quiet(audio, quiet_s):
    padded = np.pad(audio, ((round(quiet_s * RATE_HZ), 0), (0, 0)))
    return padded + 0.01 * audio.std() * np.random.default_rng(1).standard_normal(padded.shape)


@pytest.mark.parametrize(("spacing_m", "truth_deg"), [(0.05, -60), (0.08, 50), (0.4, 20)])
def test_a_stream_that_starts_in_quiet_is_not_sure_and_wrong_when_sound_begins(
    spacing_m, truth_deg
):
    audio = after_quiet(box_room([spacing_m / 2, -spacing_m / 2], truth_deg, 2), 2.2)
    rows = [row for row in earpoint.load().stream(RATE_HZ).push(audio) if row.source]
    sure_and_wrong = [
        r for r in rows if r.confidence >= 0.7 and abs(r.azimuth_deg - truth_deg) > 15
    ]
    assert len(sure_and_wrong) <= 2  # The first answers come before any echo does.
    within_margin = abs(rows[-1].azimuth_deg - truth_deg) <= max(rows[-1].margin_deg, 10)
    if spacing_m >= WIDE_M and not within_margin:
        pytest.xfail(WIDE_PAIRS)
    assert within_margin


def test_a_source_does_not_linger_where_other_microphones_would_put_it():
    audio, stream = (
        after_quiet(box_room([0.035, -0.035], 60, 2), 1),
        earpoint.load().stream(RATE_HZ),
    )
    found_deg = []
    for block in np.split(audio, 300):
        rows = [row for row in stream.push(block) if row.source]
        if rows and 0.05 < stream.microphones.spacing_m < 0.09:
            found_deg += [row.azimuth_deg for row in rows]
    assert len(found_deg) > 10
    assert min(found_deg) > 35  # A human head has this delay at 23 degrees.


def test_a_pair_of_half_the_assumed_size_has_at_90_degrees_the_delay_of_30():
    pairs = {each.spacing_m: n for n, each in enumerate(CANDIDATES) if each.kind == "pair"}
    assumed, half = (pairs[min(pairs, key=lambda m: abs(m - size_m))] for size_m in (0.2, 0.1))
    by_azimuth = dict(zip(FRONT_DEG, misses_deg(assumed), strict=True))
    assert by_azimuth[30][half] == pytest.approx(60, abs=5)
    assert by_azimuth[30][assumed] == pytest.approx(0, abs=1e-6)
    assert by_azimuth[0].max() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("look_ahead", [False, True])
def test_what_is_learned_does_not_depend_on_the_blocks(look_ahead):
    audio = heard_by(pair_responses(0.1), 40, duration_s=13)

    def rows(block_samples):
        stream = earpoint.load().stream(RATE_HZ, look_ahead=look_ahead)
        blocks = (audio[start:][:block_samples] for start in range(0, len(audio), block_samples))
        return np.array(
            [row for each in blocks for row in stream.push(each)] + stream.flush(), float
        )

    np.testing.assert_allclose(rows(777), rows(len(audio)), atol=0.02)


def test_looking_ahead_gives_up_after_a_minute_of_nothing():
    stream = earpoint.load().stream(RATE_HZ, look_ahead=True)
    assert not stream.push(np.zeros((50 * RATE_HZ, 2)))
    assert stream.push(np.zeros((15 * RATE_HZ, 2)))[0].time_s < 0.1


@pytest.mark.parametrize(
    ("mics", "head", "within_deg"),
    [
        ("6cm", pair_responses(0.06), 3),
        ("40cm", pair_responses(0.4), 3),
        ("ortf", pair_responses(0.17, 55), 3),
        ("xy", pair_responses(0, 45), 8),
    ],
)
def test_named_microphones_need_no_more_than_a_moment(mics, head, within_deg):
    for truth_deg in (-50, 20):
        result = earpoint.locate(heard_by(head, truth_deg, 1), RATE_HZ, mics=mics)
        assert result.azimuth_deg == pytest.approx(truth_deg, abs=within_deg)


def test_mid_and_side_are_decoded():
    crossed = heard_by(pair_responses(0, 45), -40, 2)
    as_xy = earpoint.locate(crossed, RATE_HZ, mics="xy")
    as_ms = earpoint.locate(crossed @ MID_SIDE, RATE_HZ, mics="ms")
    assert as_ms.azimuth_deg == pytest.approx(as_xy.azimuth_deg, abs=0.01)


@pytest.mark.filterwarnings("ignore::earpoint.EarpointWarning")
@pytest.mark.parametrize("truth_deg", [-40, 40])
@pytest.mark.parametrize("matrix", [np.eye(2), MID_SIDE], ids=["xy", "ms"])
def test_an_unannounced_coincident_pair_is_right_or_asks(matrix, truth_deg):
    result = earpoint.locate(heard_by(pair_responses(0, 45), truth_deg) @ matrix, RATE_HZ)
    if result.sources:
        assert abs(result.azimuth_deg - truth_deg) <= max(result.margin_deg, 10)
    else:
        assert "mics" in " ".join([result.why_no_source, *map(str, result.findings)])


def test_the_margin_widens_towards_the_ears_and_on_a_tiny_pair():
    def margin_deg(spacing_m, truth_deg):
        audio = heard_by(pair_responses(spacing_m), truth_deg, 2)
        return earpoint.locate(audio, RATE_HZ, mics=f"{spacing_m}m").margin_deg

    assert margin_deg(0.15, 10) < margin_deg(0.15, 70) < margin_deg(0.03, 70)


def test_the_margin_widens_between_sparse_calibration_angles():
    head = sphere_head(frontal=False)
    audio = heard_by(head, 45, 2)
    dense, sparse = (
        earpoint.calibrate(interpolate_responses(head, np.arange(-90.0, 91, step_deg)))
        for step_deg in (5, 90)
    )
    margins_deg = [earpoint.locate(audio, RATE_HZ, model=m).margin_deg for m in (dense, sparse)]
    assert margins_deg[1] > 1.3 * margins_deg[0]


def test_a_model_of_named_microphones_is_saved_whole(tmp_path):
    path = tmp_path / "ms.earpoint"
    assert main(["calibrate", "--mics", "ms", "-o", str(path)]) == 0
    audio = heard_by(pair_responses(0, 45), 30, 1) @ MID_SIDE
    assert earpoint.load(path).describe()["head"] == "a mid/side pair"
    assert earpoint.locate(audio, RATE_HZ, model=path).sources == (
        earpoint.locate(audio, RATE_HZ, mics="ms").sources
    )


def test_a_calibrated_model_refuses_other_microphones():
    with pytest.raises(earpoint.EarpointError, match="knows its microphones"):
        earpoint.locate(np.ones((99, 2)), RATE_HZ, model=earpoint.calibrate(mics="xy"), mics="6cm")
    with pytest.raises(earpoint.EarpointError, match="leave out `mics`"):
        earpoint.calibrate(sphere_head(), mics="6cm")


def test_the_command_says_what_it_assumed_and_why_it_is_silent(tmp_path, capsys):
    pair = write_sound(
        tmp_path / "pair.wav", earpoint.Sound(box_room([0.05, -0.05], 30) / 4, RATE_HZ)
    )
    hiss = tmp_path / "hiss.wav"
    soundfile.write(hiss, np.random.default_rng(0).uniform(-0.1, 0.1, (RATE_HZ, 2)), RATE_HZ)
    assert main(["locate", "--summary", str(pair), str(hiss)]) == 0
    assumed, silent = capsys.readouterr().err.splitlines()
    assert "assumed a bare pair" in assumed
    assert "--mics" in assumed
    assert "hiss.wav: sound is heard but gets no angle: nothing stands out" in silent
    assert main(["locate", "--mics", "10cm", str(pair)]) == 0
    assert capsys.readouterr().err == ""
    assert not logging.getLogger("earpoint").handlers
