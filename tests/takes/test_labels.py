import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earpoint.errors import EarpointError, EarpointWarning
from earpoint.takes.labels import Label, read_labels

NAMES = ["a.wav", "día 1/b, c;d.WAV", "=e.flac"]


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return touch(tmp_path_factory.mktemp("labels"), NAMES)


def read(folder, content, **options):
    (folder / "list.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_labels(folder / "list.csv", **options)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    azimuths_deg=st.lists(st.integers(-1799, 1800).map(lambda n: n / 10), min_size=3, max_size=3),
    delimiter=st.sampled_from(",;\t"),
    decimal_mark=st.sampled_from(".,"),
    minus=st.sampled_from("-−–"),
    unit=st.sampled_from(["", "°", " °", " deg", "º"]),
    slash=st.sampled_from("/\\"),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n{0}{0}\n"]),
    start=st.sampled_from(["", "\ufeff", "Robot takes, day 2\n", "\ufeffsep={0}\n# note\n\n"]),
    header=st.sampled_from([("file", "azimuth_deg"), ("FILE", "Azimuth (°)"), (" Path ", "angle")]),
    order=st.permutations(range(3)),
)
def test_a_csv_reads_the_same_however_it_was_saved(
    folder, azimuths_deg, delimiter, decimal_mark, minus, unit, slash, newline, start, header, order
):
    rows = [(*header, "notes")]
    for name, azimuth_deg in zip(NAMES, azimuths_deg, strict=True):
        number = f"{azimuth_deg:g}".replace(".", decimal_mark).replace("-", minus)
        rows.append((name.replace("/", slash), number + unit, "fine; really"))
    lines = [
        delimiter.join(f'"{row[n]}"' if delimiter in row[n] else row[n] for n in order)
        for row in rows
    ]
    labels = read(folder, start.format(delimiter) + newline.format(delimiter).join(lines))
    assert labels == [Label(folder / n, a) for n, a in zip(NAMES, azimuths_deg, strict=True)]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.binary(max_size=40) | st.text('a.wav,;"\n-13/\\\0°', max_size=40).map(str.encode))
def test_anything_below_the_header_is_read_or_refused_in_one_line(folder, body):
    try:
        outcome = all(label.path.is_file() for label in read(folder, b"file,azimuth_deg\n" + body))
    except EarpointError as error:
        outcome = "list.csv" in str(error) and "\n" not in str(error)
    assert outcome


@pytest.mark.parametrize(
    "typed",
    [
        r"C:\Users\me\takes\día 1\b, c;d.WAV",
        "DÍA 1/B, C;D.wav",
        "./día 1/b, c;d",
        unicodedata.normalize("NFD", NAMES[1]),
    ],
)
def test_paths_are_found_as_on_the_system_that_wrote_them(folder, typed):
    assert read(folder, f'file,azimuth_deg\n"{typed}",5')[0].path == folder / NAMES[1]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32", "utf-8", "utf-8-sig"])
def test_accents_and_signs_survive_what_excel_and_powershell_save(folder, encoding):
    text = f'"file"\tAzimuth (°)\r\n{NAMES[1]}\t–22,5°'
    assert read(folder, text.encode(encoding)) == [Label(folder / NAMES[1], -22.5)]


@pytest.mark.parametrize(
    "text",
    [
        "start_s,duration_s\na.wav,30,1.5,2",
        "onset,offset\na.wav,30,1.5,3.5",
        "Begin Time (s),End Time (s),Duration\na.wav,30,1.5,3.5,2.0",
        "end,dur\na.wav,30,3.5,2",
        "start_ms,stop [ms]\na.wav,30,1500,3500",
        "start,end\n,deg,ms,s\na.wav,30,1500,3.5",
    ],
)
def test_a_stretch_is_read_however_its_columns_are_named(folder, text):
    assert read(folder, f"file,azimuth_deg,{text}") == [Label(folder / "a.wav", 30, 1.5, 3.5)]


def test_columns_that_are_not_read_are_named(folder):
    with pytest.warns(EarpointWarning, match="nothing is read from 'side', 'skip_s';"):
        read(folder, "file,azimuth_deg,side,Notes,skip_s\na.wav,30,right,windy,2")


def test_stretches_repeats_and_clockwise_angles(folder):
    text = "file,azimuth_deg,start_s,end_s\na.wav,330,,2.5\na.wav,90,2.5,\na.wav,90,2.5,"
    assert read(folder, text, positive="right") == [
        Label(folder / "a.wav", 30, 0, 2.5),
        Label(folder / "a.wav", -90, 2.5),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a.wav,30", "add the header file,azimuth_deg"),
        ("file,azimuth_deg\n", "no rows"),
        (b"PK\3\4\0\0 a workbook", "CSV UTF-8"),
        ("file,azimuth_deg\nщит.wav,30".encode("cp1251"), "CSV UTF-8"),
        ("file,azimuth_deg,offset,duration\na.wav,30,2,1", "'offset' could be a start or an end"),
        ("file,azimuth_deg,start,end,duration\na.wav,30,2,5,1", "line 2: its duration is not"),
        ("file,azimuth_deg\na.wav,1_5", "'1_5', not a number"),
        pytest.param("file,azimuth_deg" + "\na.wav,30" * 500_001, "500,000 lines", id="long"),
        ("file,azimuth_deg\na.wav,22,5", "line 2: has more cells"),
        ("file,azimuth_deg\n\na.wav,", "line 3: azimuth_deg is empty"),
        ("file,azimuth_deg\na.wav,30 left", "'30 left', not a number"),
        ("file,azimuth_deg\na.wav,900", "no azimuth"),
        ("file,azimuth_deg\nz.wav,30", "no file 'z.wav'"),
        ("file,azimuth_deg\na.wav,30\na.wav,60", "line 3: .*same part .* as line 2"),
        ('file,azimuth_deg,note\na.wav,30,"open\n=e.flac,60,', "quotes"),
        ("file,azimuth_deg,onset_frame\na.wav,30,500", "unit of 'onset_frame'"),
        ("file,azimuth_deg,start_s,end_s\na.wav,30,2,1", "a later end"),
        ("file,azimuth,angle\na.wav,30,60", "both 'azimuth' and 'angle'"),
    ],
)
def test_a_doubtful_csv_is_refused_with_its_line(folder, content, message):
    with pytest.raises(EarpointError, match=message):
        read(folder, content)


@pytest.mark.parametrize(
    "azimuths_deg",
    [
        {"-30.wav": -30, "330.wav": -30, "+45.WAV": 45, "−22.5.wav": -22.5, "0 (2).wav": 0},
        {"az030/1.wav": 30, "az030/take2.wav": 30, "az-060/1.wav": -60, "az000/1.wav": 0},
        {"left_45deg.flac": 45, "Right-45.wav": -45, "front.wav": 0, "30 degrees left.wav": 30},
        {"left/15.wav": 15, "right/15.wav": -15, "L60.wav": 60, "75R.wav": -75, "back.wav": 180},
        {"take1_-30.wav": -30, "take2_60.wav": 60, "take_3_90.wav": 90},
        {"take_-30.wav": -30, "take_0.wav": 0, "take_30.wav": 30},
        {"take--30.wav": -30, "take-0.wav": 0, "take-30.wav": 30},
        {"m30.wav": -30, "p22p5.wav": 22.5, "az_minus15.wav": -15, "minus_45.wav": -45},
        {"30/001.wav": 30, "30/002.wav": 30, "-60/001.wav": -60},
        {"2024-05-01_az30_el10_48k.wav": 30, "20240501_48kHz_-15.wav": -15, "30_1.5m.wav": 30},
        {"s01_30.wav": 30, "s02_60.wav": 60, "s03_-90.wav": -90},
    ],
)
def test_names_carry_angles(tmp_path, azimuths_deg):
    labels = read_labels(touch(tmp_path, azimuths_deg))
    assert {str(x.path.relative_to(tmp_path)): x.azimuth_deg for x in labels} == azimuths_deg


@pytest.mark.parametrize(
    "names",
    [
        ["take-30.wav", "take-60.wav", "take-0.wav"],
        ["30_60.wav", "0.wav", "90.wav"],
        ["30/60.wav", "60/90.wav"],
        ["az030/45deg.wav"],
        ["left_-30.wav"],
        ["left_330.wav"],
        ["back_left_45.wav"],
        ["1.wav", "2.wav", "3.wav", "4.wav"],
        ["Voice 011.m4a", "Voice 012.m4a"],
        ["Track 07.wav", "Track 12.wav", "Track 31.wav"],
    ],
)
def test_names_with_two_readings_are_refused(tmp_path, names):
    with pytest.raises(EarpointError, match="ambiguous"):
        read_labels(touch(tmp_path, names))


def test_clockwise_counting_leaves_the_words_left_and_right_alone(tmp_path):
    labels = read_labels(touch(tmp_path, ["30.wav", "left_60.wav"]), "right")
    assert [label.azimuth_deg for label in labels] == [-30, 60]


def test_a_file_without_an_angle_is_named_and_left_out(tmp_path):
    with pytest.warns(EarpointWarning, match="fan.wav: left out"):
        assert len(read_labels(touch(tmp_path, ["30.wav", "fan.wav"]))) == 1


@pytest.mark.parametrize(
    "name", ["ZOOM00{}.WAV", "TASCAM_00{}.wav", "230501_00{}.wav", "R00{}.wav"]
)
def test_a_recorders_counter_is_no_angle(tmp_path, name):
    with pytest.raises(EarpointError, match="no name in it carries an angle"):
        read_labels(touch(tmp_path, [name.format(count) for count in (10, 20, 30)]))


@pytest.mark.parametrize(
    "name",
    [
        "azi_60_ele_-15.wav",
        "azi_60,0_ele_-15,0.wav",
        "el-15/60.wav",
        "elev-15/H-15e060a.wav",
        "IRC_1002_C_R0195_T060_P345.wav",
    ],
)
def test_names_carry_elevations(tmp_path, name):
    assert read_labels(touch(tmp_path, [name])) == [Label(tmp_path / name, 60, elevation_deg=-15)]


@pytest.mark.parametrize("name", ["labels.csv", "Labels.CSV", "labels.csv.csv", "labels.csv.txt"])
def test_a_folders_own_list_goes_before_its_names(tmp_path, name):
    (tmp_path / name).write_text("file,azimuth_deg\n30.wav,-5")
    assert read_labels(touch(tmp_path, ["30.wav"])) == [Label(tmp_path / "30.wav", -5)]
