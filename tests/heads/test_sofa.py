"""Every way of storing one head must read as that head, and all else must be refused in a line."""

import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt
from support.scenes import pair_responses, sphere_head, write_sofa

from earpoint.errors import EarpointError, EarpointWarning
from earpoint.heads.interaural import interaural_delays_s
from earpoint.heads.sofa import read_sofa

HEAD = sphere_head(30, frontal=False)
AZIMUTHS = HEAD.azimuths_deg
IR = HEAD.taps.transpose(0, 2, 1)
CARTESIAN = {"Type": "cartesian", "Units": "metre"}
SPHERICAL = {"Type": "spherical", "Units": "degree, degree, metre"}


def spherical(azimuths_deg, elevation_deg=0.0, distance_m=1.5):
    return np.column_stack(np.broadcast_arrays(azimuths_deg, elevation_deg, distance_m))


def cartesian(azimuths_deg, distance_m=1.5):
    radians = np.radians(azimuths_deg)
    return distance_m * np.column_stack([np.cos(radians), np.sin(radians), 0 * radians])


def write(path, convention="SimpleFreeFieldHRIR", **variables):
    """Write what sofar would refuse to. A variable is values, (values, attributes) or None."""
    plain = {"Data_IR": IR, "Data_SamplingRate": [16e3]}
    plain["SourcePosition"] = (spherical(AZIMUTHS), SPHERICAL)
    with h5py.File(path, "w") as file:
        file.attrs["SOFAConventions"] = np.bytes_(convention)
        for name, value in (plain | variables).items():
            values, attributes = value if isinstance(value, tuple) else (value, {})
            if values is not None:
                file.create_dataset(name.replace("_", "."), data=values).attrs.update(attributes)
    return path


def assert_is_the_head(responses):
    np.testing.assert_allclose(responses.azimuths_deg, AZIMUTHS)
    np.testing.assert_allclose(responses.taps, HEAD.taps, atol=1e-6)
    assert responses.sample_rate_hz == 16_000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "head.sofa"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("sofa") / "head.sofa"


SPECTRA = np.fft.rfft(IR)
FREQUENCIES_HZ = np.fft.rfftfreq(IR.shape[2], 1 / 16_000)
TRANSFER = {"Data_Real": SPECTRA.real, "Data_Imag": SPECTRA.imag, "N": FREQUENCIES_HZ}


@pytest.mark.parametrize(
    ("convention", "fields"),
    [
        ("SimpleFreeFieldHRIR", {}),
        ("GeneralFIR", {}),
        ("GeneralFIR-E", {"Data_IR": IR[..., None]}),
        ("SimpleFreeFieldHRTF", TRANSFER),
    ],
)
def test_reads_what_sofar_writes(path, convention, fields):
    assert_is_the_head(read_sofa(write_sofa(path, HEAD, convention, **fields)))


AHEAD = ([[2.0, 0, 0]], CARTESIAN)
ZEROS = ([[0.0, 0, 0]], SPHERICAL)
HARMONICS = ([[0.0, 0, 0]], {"Type": "spherical harmonics"})
SAME_HEAD = {
    "cartesian": {"SourcePosition": (cartesian(AZIMUTHS), CARTESIAN)},
    "room with a moving listener": {
        "convention": "SingleRoomSRIR",
        "SourcePosition": [[3.0, 2, 1]],
        "ListenerPosition": [3, 2, 1] - cartesian(AZIMUTHS),
    },
    "no type": {"SourcePosition": (spherical(AZIMUTHS), {"Units": "deg, deg, m"})},
    "no attributes": {"SourcePosition": spherical(AZIMUTHS % 360)},
    "empty attributes": {"SourcePosition": (cartesian(AZIMUTHS), {"Type": h5py.Empty("S1")})},
    "capitals": {"SourcePosition": (spherical(AZIMUTHS), {"Type": np.bytes_("Spherical ")})},
    "degrees called cartesian": {"SourcePosition": (spherical(AZIMUTHS), CARTESIAN)},
    "radians": {"SourcePosition": (spherical(np.radians(AZIMUTHS)), {"Units": "radian"})},
    "no distance": {"SourcePosition": (spherical(AZIMUTHS, 0, 0), SPHERICAL)},
    "one distance": {"SourcePosition": (spherical(AZIMUTHS, 0, AZIMUTHS == 0), SPHERICAL)},
    "emitters around a spherical origin": {
        "convention": "FreeFieldHRIR",
        "Data_IR": IR.transpose(1, 2, 0)[None],
        "SourcePosition": ZEROS,
        "EmitterPosition": (spherical(AZIMUTHS)[..., None], SPHERICAL),
    },
    "emitters without distances": {
        "Data_IR": IR.transpose(1, 2, 0)[None],
        "SourcePosition": ZEROS,
        "EmitterPosition": (spherical(AZIMUTHS, 0, 0), SPHERICAL),
    },
    "one place for all emitters": {
        "Data_IR": np.stack([IR, IR], axis=3),
        "EmitterPosition": ([[0.0, 0, 0]], CARTESIAN),
    },
    "one emitter called a harmonic": {"Data_IR": IR[..., None], "EmitterPosition": HARMONICS},
    "listener around a spherical origin": {
        "SourcePosition": ZEROS,
        "ListenerPosition": (-cartesian(AZIMUTHS), CARTESIAN),
    },
    "listener turning before a source without a distance": {
        "SourcePosition": ZEROS,
        "ListenerView": cartesian(-AZIMUTHS),
    },
    "raised ring": {"SourcePosition": (spherical(AZIMUTHS, 4), SPHERICAL)},
    "receivers mirrored": {"ReceiverPosition": [[0, -0.09, 0], [0, 0.09, 0]]},
    "turning listener": {"SourcePosition": AHEAD, "ListenerView": cartesian(-AZIMUTHS)},
    "spherical view, cartesian up": {
        "SourcePosition": AHEAD,
        "ListenerView": (spherical(-AZIMUTHS), SPHERICAL),
        "ListenerUp": [[0, 0, 1.0]],
    },
    "view left at zero": {"ListenerView": [[0.0, 0, 0]]},
    "listener on its head": {
        "SourcePosition": (spherical(-AZIMUTHS), SPHERICAL),
        "ListenerUp": [[0, 0, -1.0]],
    },
    "bare numbers": {"Data_SamplingRate": 16_000, "Data_Delay": [0, 0]},
    "emitters before samples": {
        "convention": "MultiSpeakerBRIR",
        "Data_IR": IR.reshape(2, -1, *IR.shape[1:]).transpose(1, 2, 0, 3),
        "SourcePosition": [[0.0, 0, 0]],
        "EmitterPosition": (cartesian([0, 180])[..., None], CARTESIAN),
        "ListenerView": (cartesian(-AZIMUTHS[:6]), CARTESIAN),
    },
    "emitters after samples": {
        "convention": "SingleRoomMIMOSRIR",
        "Data_IR": IR.transpose(1, 2, 0)[None],
        "SourcePosition": [[0.0, 0, 0]],
        "EmitterPosition": (spherical(AZIMUTHS)[..., None], SPHERICAL),
    },
    "other distances, elevations and repeats": {
        "Data_IR": np.concatenate([2 * IR, 3 * IR, IR, 4 * IR, 5 * IR]),
        "SourcePosition": np.concatenate(
            [
                spherical(AZIMUTHS, 0, 0.4),
                spherical(AZIMUTHS + 5, 10),
                spherical(AZIMUTHS),
                spherical(AZIMUTHS + 360),
                spherical(AZIMUTHS + 10, 0, 0.25),
            ]
        ),
    },
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAME_HEAD)
def test_each_form_gives_the_same_head(path, form):
    assert_is_the_head(read_sofa(write(path, **SAME_HEAD[form])))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    order=st.permutations(range(len(AZIMUTHS))),
    place=st.tuples(*[st.floats(-20, 20)] * 3),
    facing_deg=st.floats(-360, 360),
    distance_m=st.floats(0.2, 10),
)
def test_the_listener_may_stand_anywhere(scratch, order, place, facing_deg, distance_m):
    write(
        scratch,
        Data_IR=IR[order],
        SourcePosition=(place + cartesian(AZIMUTHS[order] + facing_deg, distance_m), CARTESIAN),
        ListenerPosition=([place], CARTESIAN),
        ListenerView=(spherical([facing_deg]), SPHERICAL),
    )
    assert_is_the_head(read_sofa(scratch))


def test_fractional_delays_are_put_into_the_responses(path):
    leads = 5.3 * np.sin(np.radians(AZIMUTHS))
    pulses = np.zeros_like(IR)
    pulses[..., 0] = 1
    head = read_sofa(write(path, Data_IR=pulses, Data_Delay=40 + np.outer(leads, [-0.5, 0.5])))
    assert interaural_delays_s(head) * 16_000 == pytest.approx(leads, abs=0.06)


def test_second_order_sections_agree_with_scipy(path):
    sections = butter(4, 3000, fs=16_000, output="sos")
    delays = np.where(np.sin(np.radians(AZIMUTHS))[:, None] * [1, -1] < -0.1, 7, 0)
    stored = np.tile(sections.ravel(), (len(IR), 2, 1))
    write_sofa(path, HEAD, "SimpleFreeFieldHRSOS", Data_SOS=stored, Data_Delay=delays)
    left, right = read_sofa(path).taps[np.flatnonzero(AZIMUTHS == 90)[0]].T
    expected = sosfilt(sections, np.eye(1, 100)[0])
    np.testing.assert_allclose([left[:100], right[7:107]], [expected, expected], atol=1e-5)


def test_simulated_transfer_functions_lack_zero_hertz_and_start_early(path):
    early = (SPECTRA * np.exp(2j * np.pi * FREQUENCIES_HZ * 20 / 16_000))[..., 1:]
    write(path, Data_IR=None, Data_Real=early.real, Data_Imag=early.imag, N=FREQUENCIES_HZ[1:])
    assert interaural_delays_s(read_sofa(path)) == pytest.approx(
        interaural_delays_s(HEAD), abs=5e-6
    )


def write_spectra(path, spectra, frequencies_hz, **variables):
    transfer = {"Data_Real": spectra.real, "Data_Imag": spectra.imag, "N": frequencies_hz}
    return write(path, Data_IR=None, **transfer, **variables)


@pytest.mark.filterwarnings("error")
def test_conjugate_spectra_give_the_same_head(path):
    assert_is_the_head(read_sofa(write_spectra(path, SPECTRA.conj(), FREQUENCIES_HZ)))


def test_conjugate_spectra_at_clockwise_azimuths_are_mirrored_too(path):
    write_spectra(path, SPECTRA.conj(), FREQUENCIES_HZ, SourcePosition=spherical(-AZIMUTHS))
    with pytest.warns(EarpointWarning, match="wrong way"):
        assert_is_the_head(read_sofa(path))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("count", "bulk_s"), [(200, 0.003), (60, 0.006), (27, 0.02)])
def test_log_spaced_spectra_may_hold_the_time_of_flight(path, count, bulk_s, sign):
    frequencies_hz = np.geomspace(20, 8000, count)
    times_s = bulk_s + np.arange(IR.shape[2]) / 16_000
    spectra = IR @ np.exp(-2j * np.pi * sign * np.outer(times_s, frequencies_hz))
    head = read_sofa(write_spectra(path, spectra, frequencies_hz))
    assert interaural_delays_s(head) == pytest.approx(interaural_delays_s(HEAD), abs=1e-5)


@pytest.mark.filterwarnings("error")
def test_crossed_capsules_are_placed_by_level_although_the_far_one_is_earlier(path):
    crossed = pair_responses(-0.02, aim_deg=45)
    head = read_sofa(write_sofa(path, crossed))
    np.testing.assert_allclose(head.taps, crossed.taps, atol=1e-6)


def test_an_elevation_picks_its_ring(path):
    rings = [spherical(AZIMUTHS, elevation_deg) for elevation_deg in (-30, 0, 40)]
    write(path, Data_IR=np.concatenate([2 * IR, 3 * IR, IR]), SourcePosition=np.concatenate(rings))
    assert_is_the_head(read_sofa(path, elevation_deg=40))
    with pytest.warns(EarpointWarning, match="read at 40°.*nearest to 30°"):
        assert read_sofa(path, elevation_deg=30).elevation_deg == 40
    with pytest.raises(EarpointError, match="from -30° to 40°, none within 15° of 80°"):
        read_sofa(path, elevation_deg=80)
    with pytest.raises(EarpointError, match="elevation_deg"):
        read_sofa(path, elevation_deg=np.nan)


def test_ears_are_picked_from_more_receivers(path):
    write(path, Data_IR=np.concatenate([0 * IR, IR[:, ::-1]], axis=1))
    assert_is_the_head(read_sofa(path, channels=(4, 3)))


def test_clockwise_azimuths_are_mirrored_with_one_warning(path):
    write(path, SourcePosition=(spherical(-AZIMUTHS), SPHERICAL))
    with pytest.warns(EarpointWarning, match="wrong way") as caught:
        assert_is_the_head(read_sofa(path))
    assert len(caught) == 1


def test_failed_measurements_are_left_out(path):
    holed = IR.copy()
    holed[2], holed[5, 1, 9] = 0, np.nan
    with pytest.warns(EarpointWarning, match="2 of 12"):
        head = read_sofa(write(path, Data_IR=holed))
    assert list(head.azimuths_deg) == list(np.delete(AZIMUTHS, [2, 5]))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"Data_IR": IR[:, :1]}, "1 receiver,"),
        ({"Data_IR": np.tile(IR, (1, 16, 1))}, "32 receivers"),
        ({"Data_IR": IR[:, [0, 0]]}, "sound the same"),
        ({"Data_IR": 0 * IR}, "silent"),
        ({"Data_IR": IR[:, 0]}, "is shaped"),
        ({"Data_IR": None, "convention": "GeneralString"}, "holds GeneralString data"),
        ({"convention": "SimpleHeadphoneIR"}, "holds SimpleHeadphoneIR data"),
        ({"SourcePosition": spherical(AZIMUTHS, 45)}, "12 directions at elevations from 45"),
        ({"SourcePosition": spherical(AZIMUTHS + 90)}, "from one side"),
        ({"SourcePosition": spherical(AZIMUTHS[:5])}, "for 12 measurements"),
        ({"SourcePosition": spherical(2 * AZIMUTHS + 1.5 * np.arange(12))}, "do not follow"),
        ({"SourcePosition": [[0.0, 0, 0]]}, "no directions"),
        ({"SourcePosition": None}, "SourcePosition is missing"),
        ({"Data_IR": np.stack([IR] * 4, axis=3), "EmitterPosition": HARMONICS}, "harmonics"),
        ({"Data_IR": IR[..., ::-1]}, "backwards in time"),
        ({"Data_SamplingRate": [44.1]}, "44.1 Hz"),
        ({"Data_Delay": [[0, 1e9]]}, "Data.Delay"),
    ],
)
def test_refusals_name_the_file_and_what_it_holds(path, variables, message):
    with pytest.raises(EarpointError, match=f"head.sofa: .*{message}"):
        read_sofa(write(path, **variables))


@pytest.mark.parametrize(
    ("variable", "shape"),
    [
        ("Data.IR", (10**9, 2, 256)),
        ("Data.IR", (12, 2, 10**10)),
        ("Data.IR", (12, 2, 256, 10**8)),
        ("SourcePosition", (10**11, 3)),
        ("Data.SamplingRate", (10**11,)),
        ("Data.Delay", (10**11, 2)),
    ],
)
def test_huge_declared_sizes_are_refused_unread(path, variable, shape):
    with h5py.File(write(path, **{variable.replace(".", "_"): None}), "a") as file:
        file.create_dataset(variable, shape, "f8", chunks=True)
    with pytest.raises(EarpointError, match="over the limit"):
        read_sofa(path)


def assert_read_or_refused(path):
    try:
        head = read_sofa(path)
    except EarpointError as error:
        problem = str(error)
    else:
        assert np.isfinite(head.taps).all()
        assert np.all(np.diff(head.azimuths_deg) > 0)
        return
    assert problem.startswith(str(path))
    assert "\n" not in problem


@pytest.mark.filterwarnings("ignore::earpoint.errors.EarpointWarning", "error::RuntimeWarning")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    variable=st.sampled_from(
        [
            "Data_IR",
            "Data_Delay",
            "Data_SamplingRate",
            "SourcePosition",
            "SourceView",
            "ListenerPosition",
            "ListenerView",
            "ListenerUp",
            "EmitterPosition",
        ]
    ),
    shape=st.lists(st.sampled_from([0, 1, 2, 3, 12]), max_size=4),
    fill=st.sampled_from([0.0, 1.0, -3.5, 1e300, np.nan, np.inf, b"text"]),
)
def test_any_malformed_variable_is_read_or_refused(scratch, variable, shape, fill):
    assert_read_or_refused(write(scratch, **{variable: np.full(shape, fill)}))


@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.95])
def test_a_download_that_was_cut_short_is_refused(path, share):
    content = write(path).read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(EarpointError, match="fetch it again"):
        read_sofa(path)


@pytest.mark.filterwarnings("error")
def test_every_measured_file_has_left_positive(data):
    paths = [path for path in data.rglob("*.sofa") if not path.name.startswith("UniS")]
    assert len(paths) > 50
    for path in paths:
        head = read_sofa(path)
        sines = np.sin(np.radians(head.azimuths_deg))
        assert np.corrcoef(sines, interaural_delays_s(head))[0, 1] > 0.95, path


def test_surreys_published_file_matches_the_corrected_one(data, tmp_path):
    published = shutil.copy(data / "as-published/UniS_Anechoic_BRIR_48k.sofa", tmp_path / "A.SOFA")
    with pytest.warns(EarpointWarning, match="wrong way"):
        delays_s = interaural_delays_s(read_sofa(published))
    corrected = read_sofa(data / "test/rooms/surrey-anechoic.sofa")
    assert delays_s == pytest.approx(interaural_delays_s(corrected), abs=1e-5)


def test_cipic_gives_its_plane_with_or_without_the_delay_field(data):
    inside, apart = (read_sofa(path) for path in sorted(data.glob("as-published/CIPIC_*")))
    assert len(inside.azimuths_deg) == 50
    assert 90 not in inside.azimuths_deg
    differences_s = interaural_delays_s(apart) - interaural_delays_s(inside)
    assert np.median(abs(differences_s)) < 1e-5
