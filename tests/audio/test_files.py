"""Reading audio files: exact samples, damaged files and refusals."""

import struct
import sys

import numpy as np
import pytest
import soundfile
from support.encoders import arecord_s24, ffmpeg

from earpoint import EarpointError, EarpointWarning, read_ears, read_mono
from earpoint.audio.files import audio_files_in, open_audio
from earpoint.audio.inputs import MonoPair
from earpoint.errors import held_warnings

pytestmark = pytest.mark.filterwarnings("error::earpoint.EarpointWarning")

RATE_HZ = 48_000
# Longer than one block, and exact in every format from 16 bits up.
NOISE = (np.random.default_rng(0).integers(-9000, 9000, (150_000, 2)) / 2**15).astype(np.float32)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "clean.wav", NOISE, RATE_HZ, "PCM_16")
    return tmp_path / "clean.wav"


def declare_length(path, audio_bytes):
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 4, min(audio_bytes + 36, 2**32 - 1))
    struct.pack_into("<I", content, content.index(b"data") + 4, audio_bytes)
    path.write_bytes(content)


def cut(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *[("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[(container, "PCM_24") for container in ("WAVEX", "RF64", "W64", "FLAC", "AIFF", "CAF")],
    ],
)
def test_lossless_files_give_their_samples_whatever_they_are_called(tmp_path, container, subtype):
    path = tmp_path / "Séance n° 1 [red].MP3"
    soundfile.write(path, NOISE, RATE_HZ, subtype, format=container)
    sound = read_ears(path)
    assert sound.sample_rate_hz == RATE_HZ
    np.testing.assert_array_equal(sound.audio, NOISE)


@pytest.mark.parametrize("container", ["wav", "w64", "flac"])
def test_files_saved_from_a_pipe_are_read_whole(wav, container):
    path = ffmpeg(wav, wav.with_name("piped"), "-f", container, piped=True)
    np.testing.assert_array_equal(read_ears(path).audio, NOISE)


@pytest.mark.parametrize("placeholder", [0x7FFFF000, 0x80000000])
def test_the_placeholder_lengths_of_sox_and_arecord_are_no_fault(wav, placeholder):
    declare_length(wav, placeholder)
    np.testing.assert_array_equal(read_ears(wav).audio, NOISE)


def test_a_file_longer_than_its_placeholder_is_not_ended_there(wav):
    declare_length(wav, 0x80000000)
    with wav.open("r+b") as file:
        file.truncate(44 + 3 * 2**30)  # Sparse, so it takes no room.
    with open_audio(wav) as audio:
        assert audio.frames == 3 * 2**30 // 4


@pytest.mark.parametrize("declared_bytes", [0, 40_000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_an_unfinished_header_yields_all_that_is_there(wav, subtype, declared_bytes):
    soundfile.write(wav, NOISE, RATE_HZ, subtype)
    declare_length(wav, declared_bytes)
    with pytest.warns(EarpointWarning, match=f"clean.wav: its header declares {declared_bytes} "):
        np.testing.assert_array_equal(read_ears(wav).audio, NOISE)


def test_an_unfinished_aiff_yields_all_that_is_there(wav):
    path = ffmpeg(wav, wav.with_name("piped.aiff"), "-f", "aiff", piped=True)
    with pytest.warns(EarpointWarning, match="declares 0 bytes"):
        np.testing.assert_array_equal(read_ears(path).audio, NOISE)


def test_an_unfinished_rf64_yields_all_that_is_there(wav):
    path = ffmpeg(wav, wav.with_name("piped.wav"), "-rf64", "always", "-f", "wav", piped=True)
    with pytest.warns(EarpointWarning, match="declares 0 bytes"):
        np.testing.assert_array_equal(read_ears(path).audio, NOISE)


@pytest.mark.parametrize("opening", [b"iXML" + struct.pack("<I", 20_000), b"ID3\x03\0\0\0\0"])
def test_tags_after_the_audio_are_not_audio(wav, opening):
    wav.write_bytes(wav.read_bytes() + opening + b"x" * 20_000)
    np.testing.assert_array_equal(read_ears(wav).audio, NOISE)


@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF", "FLAC"])
def test_a_truncated_file_yields_what_is_there(tmp_path, container):
    soundfile.write(tmp_path / "cut", NOISE, RATE_HZ, "PCM_16", format=container)
    cut(tmp_path / "cut", 0.6)
    with pytest.warns(EarpointWarning, match=r"cut: is cut short or damaged after 1\.\d\d s"):
        audio = read_ears(tmp_path / "cut").audio
    assert len(audio) > 0.56 * len(NOISE)
    np.testing.assert_array_equal(audio, NOISE[: len(audio)])


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.ogg", ()), ("a.opus", ()), ("a.mp3", ()), ("a.m4a", ("-movflags", "faststart"))],
)
def test_a_truncated_lossy_file_yields_what_is_there(wav, name, options):
    path = ffmpeg(wav, wav.with_name(name), *options)
    cut(path, 0.8)
    with pytest.warns(EarpointWarning, match="cut short"):
        assert 0.5 * len(NOISE) < len(read_ears(path).audio) < 0.9 * len(NOISE)


def test_joined_ogg_files_do_not_end_in_silence_about_it(wav):
    path = ffmpeg(wav, wav.with_name("joined.ogg"))
    path.write_bytes(path.read_bytes() * 2)
    with pytest.warns(EarpointWarning, match="goes on past"):
        read_ears(path)


@pytest.mark.parametrize("sign_extended", [False, True])
@pytest.mark.parametrize("version", ["old", "new"])
def test_arecords_24_bits_in_32_are_read_exactly(wav, version, sign_extended):
    content = arecord_s24(NOISE, RATE_HZ, version, sign_extended)
    wav.write_bytes(content + b"LIST\4\0\0\0INFO")
    np.testing.assert_array_equal(read_ears(wav).audio, NOISE)
    wav.write_bytes(content[: 44 + 8 * RATE_HZ + 5])
    with pytest.warns(EarpointWarning, match="cut short or damaged after 1.00 s"):
        np.testing.assert_array_equal(read_ears(wav).audio, NOISE[:RATE_HZ])


def test_samples_that_fill_the_padding_are_not_taken_for_arecords(wav):
    wav.write_bytes(arecord_s24(NOISE * 256, RATE_HZ, "old", sign_extended=True))
    with pytest.raises(EarpointError, match=r"clean\.wav: .* 24 bits but fill 32"):
        read_ears(wav)


@pytest.mark.parametrize("value", [1e25, -1e10, np.inf, np.nan])
def test_one_wild_sample_is_refused_with_its_time(wav, value):
    audio = NOISE.copy()
    audio[3 * RATE_HZ, 0] = value
    soundfile.write(wav, audio, RATE_HZ, "FLOAT")
    with pytest.raises(EarpointError, match=r"clean\.wav: holds NaN, .* at 3\.000 s"):
        read_ears(wav)


def test_floats_on_the_scale_of_integers_are_not_wild(wav):
    soundfile.write(wav, NOISE * 2**31, RATE_HZ, "FLOAT")
    np.testing.assert_array_equal(read_ears(wav).audio, NOISE * 2**31)


@pytest.mark.parametrize("clock_s", ["0", "100"])
def test_sound_that_starts_late_in_a_film_keeps_the_films_time(wav, clock_s):
    film = ["-itsoffset", "-1.6", "-f", "lavfi", "-i", "color=d=5:s=16x16", "-c:v", "mpeg4"]
    shift = [
        "-c:a",
        "alac",
        "-vsync",
        "passthrough",
        "-output_ts_offset",
        f"{float(clock_s) + 1.6}",
    ]
    audio = read_ears(ffmpeg(wav, wav.with_name("film.mov"), *film, *shift)).audio
    np.testing.assert_array_equal(audio, np.pad(NOISE, [(round(1.6 * RATE_HZ), 0), (0, 0)]))


def test_an_m4a_is_read_whatever_its_titles_encoding(wav):
    title = "title=café".encode("cp1252")
    path = ffmpeg(wav, wav.with_name("a.m4a"), "-c:a", "alac", "-metadata", title)
    np.testing.assert_array_equal(read_ears(path).audio, NOISE)


def test_an_m4a_without_its_index_says_so(wav):
    path = ffmpeg(wav, wav.with_name("a.m4a"))
    cut(path, 0.6)
    with pytest.raises(EarpointError, match=r"a\.m4a: has no readable index"):
        read_ears(path)


def test_a_video_without_sound_says_so(wav):
    path = ffmpeg(wav, wav.with_name("a.mp4"), "-f", "lavfi", "-i", "color=d=0.1:s=16x16", "-an")
    with pytest.raises(EarpointError, match="no sound track"):
        read_ears(path)


def test_m4a_without_pyav_names_the_extra(wav, monkeypatch):
    path = ffmpeg(wav, wav.with_name("a.m4a"))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(EarpointError, match="PyAV, which is Earpoint's mp4 extra"):
        read_ears(path)


def test_channels_are_numbered_from_one_and_only_the_ears_matter(tmp_path):
    audio = np.full((len(NOISE), 8), np.nan, np.float32)
    audio[:, [5, 4]] = NOISE
    soundfile.write(tmp_path / "eight.wav", audio, RATE_HZ, "FLOAT")
    np.testing.assert_array_equal(read_ears(tmp_path / "eight.wav", (6, 5)).audio, NOISE)


@pytest.mark.parametrize("channels", [(0, 1), (1, 3), (2, 2), (-1, 2)])
def test_impossible_channels_are_refused(wav, channels):
    with pytest.raises(EarpointError, match="two different channels from 1 to 2"):
        read_ears(wav, channels)


@pytest.mark.parametrize(
    ("shape", "rate_hz", "cause"),
    [
        ((10, 2), 7999, "7999 Hz"),
        ((10, 2), 2_000_000, "2000000 Hz"),
        ((10, 257), RATE_HZ, "257 channels are over the limit"),
        ((0, 2), RATE_HZ, "is empty"),
    ],
)
def test_input_outside_the_limits_is_refused(wav, shape, rate_hz, cause):
    soundfile.write(wav, np.zeros(shape), rate_hz)
    with pytest.raises(EarpointError, match=cause):
        read_ears(wav, (1, 2))


@pytest.mark.parametrize(("rate_hz", "limit_minutes"), [(48_000, 46.6), (8000, 90)])
def test_a_file_too_long_to_hold_is_refused_from_its_header(wav, rate_hz, limit_minutes):
    soundfile.write(wav, NOISE, rate_hz, "PCM_16")
    audio_bytes = 4 * rate_hz * round(60 * limit_minutes + 6)
    declare_length(wav, audio_bytes)
    with wav.open("r+b") as file:
        file.truncate(44 + audio_bytes)
    with pytest.raises(EarpointError, match=f"too long to read whole .* {limit_minutes:.1f} min"):
        read_ears(wav)


@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF", "FLAC"])
def test_a_damaged_header_gives_audio_or_one_line(tmp_path, container):
    path, rng, refusals = tmp_path / "damaged", np.random.default_rng(1), []
    soundfile.write(path, NOISE[:3000], RATE_HZ, "PCM_16", format=container)
    clean = path.read_bytes()
    for _ in range(150):
        content = bytearray(clean[: rng.choice([len(clean), rng.integers(110, 200)])])
        content[rng.integers(110)] = rng.choice([0, 255, rng.integers(256)])
        path.write_bytes(content)
        try:
            with held_warnings():
                assert read_ears(path).audio.size
        except EarpointError as error:
            refusals.append(str(error))
    assert refusals
    assert all(line.startswith(str(path)) and "\n" not in line for line in refusals)


def test_a_dry_sound_with_two_channels_is_mixed_down(wav):
    with pytest.warns(EarpointWarning, match="mixed down"):
        np.testing.assert_allclose(read_mono(wav).audio, NOISE.mean(axis=1))


def test_a_folder_lists_its_audio_in_order_without_hidden_files(tmp_path):
    for name in ("b.WAV", "a.flac", "day 2/c.M4A", "._b.WAV", ".trash/d.wav", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in audio_files_in(tmp_path)] == ["a.flac", "b.WAV", "c.M4A"]


def test_a_pair_is_read_in_step_until_the_shorter_file_ends(tmp_path):
    ears = np.tile(NOISE, (2, 1))
    soundfile.write(tmp_path / "left.wav", ears[:, 0], RATE_HZ)
    soundfile.write(tmp_path / "right.flac", ears[:280_000, 1], RATE_HZ)
    with (
        MonoPair(tmp_path / "left.wav", tmp_path / "right.flac", None) as pair,
        pytest.warns(EarpointWarning, match="one file ends first"),
    ):
        np.testing.assert_array_equal(np.concatenate(list(pair.blocks())), ears[:280_000])


def test_files_that_are_no_pair_are_refused(wav, tmp_path):
    soundfile.write(tmp_path / "left.wav", NOISE[:, 0], RATE_HZ)
    soundfile.write(tmp_path / "right.wav", NOISE[:, 1], 44_100)
    with pytest.raises(EarpointError, match="rates differ"):
        MonoPair(tmp_path / "left.wav", tmp_path / "right.wav", None)
    with pytest.raises(EarpointError, match=r"clean\.wav: has 2 channels"):
        MonoPair(tmp_path / "left.wav", wav, None)
