"""Streams on standard input, as real programs write them."""

import io
import os
import shutil
import struct
import subprocess
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from support.encoders import arecord_s24, ffmpeg
from support.environment import require

from earpoint.audio.decoder import RawPcm
from earpoint.audio.files import open_audio
from earpoint.errors import EarpointError, EarpointWarning

AUDIO = np.random.default_rng(0).integers(-120, 120, (9001, 2)).astype(np.float32) / 128
PCM = (AUDIO * 2**15).astype("<i2").tobytes()


def wav_header(data_bytes, channels=2, rate_hz=48_000, trailing_bytes=0):
    riff_bytes = min(36 + data_bytes + trailing_bytes, 2**32 - 1)
    fmt = struct.pack("<IHHIIHH", 16, 1, channels, rate_hz, 0, 2 * channels, 16)
    return b"RIFF%bWAVEfmt %bdata%b" % (
        riff_bytes.to_bytes(4, "little"),
        fmt,
        data_bytes.to_bytes(4, "little"),
    )


@pytest.fixture
def send(monkeypatch):
    """Make stdin a real pipe into which a thread writes these pieces."""
    reader, writer = os.pipe()

    def write(pieces):
        with suppress(BrokenPipeError), os.fdopen(writer, "wb") as pipe:
            for piece in pieces:
                pipe.write(piece)
                pipe.flush()

    with os.fdopen(reader) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield lambda pieces: threading.Thread(target=write, args=[pieces], daemon=True).start()


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "in.wav", AUDIO, 48_000, "PCM_16")
    return tmp_path / "in.wav"


def read(channels=None, raw=None):
    with open_audio("-", channels, raw) as audio:
        assert audio.sample_rate_hz == 48_000
        return np.concatenate(list(audio.blocks()))


@pytest.mark.parametrize("encoding", ["u8", "s16le", "s24le", "s32le", "f32le", "f64le"])
@pytest.mark.parametrize("container", ["wav", "wav -rf64 always", "w64", None])
def test_ffmpeg_streams_arrive_exactly(send, wav, encoding, container):
    options = ["-c:a", f"pcm_{encoding}", "-f", *(container or encoding).split()]
    send([ffmpeg(wav, wav.with_name("out"), *options, piped=True).read_bytes()])
    raw = None if container else RawPcm(48_000, 2, encoding)
    np.testing.assert_array_equal(read(raw=raw), AUDIO)


def test_a_sox_stream_arrives_exactly(send):
    require(shutil.which("sox"), "sox is not installed")
    command = "sox -V1 -t s16 -r 48000 -c 2 - -t wav -b 24 -".split()  # noqa: SIM905
    send([subprocess.run(command, input=PCM, stdout=subprocess.PIPE, check=True).stdout])
    np.testing.assert_array_equal(read(), AUDIO)


@pytest.mark.parametrize("bits", ["16", "24"])
def test_the_w64_that_sox_garbles_in_a_pipe_is_refused_even_when_saved(send, tmp_path, bits):
    require(shutil.which("sox"), "sox is not installed")
    command = f"sox -V1 -t s16 -r 48000 -c 2 - -t w64 -b {bits} -".split()
    stream = subprocess.run(command, input=PCM, stdout=subprocess.PIPE, check=True).stdout
    (tmp_path / "saved.w64").write_bytes(stream)
    send([stream])
    for source in ("-", tmp_path / "saved.w64"):
        with pytest.raises(EarpointError, match="have it write WAV"):
            open_audio(source)


@pytest.mark.parametrize("sign_extended", [False, True])
@pytest.mark.parametrize("version", ["old", "new", "raw"])
def test_arecords_24_bits_in_32_arrive_exactly(send, version, sign_extended):
    send([arecord_s24(AUDIO, 48_000, version, sign_extended)])
    raw = RawPcm(48_000, 2, "s24in32le") if version == "raw" else None
    np.testing.assert_array_equal(read(raw=raw), AUDIO)


def test_a_wild_sample_is_refused_with_its_time(send):
    audio = AUDIO.copy()
    audio[4800, 1] = -1e25
    send([audio.tobytes()])
    with pytest.raises(EarpointError, match=r"-: .* first -1e\+25 at 0\.100 s"):
        read(raw=RawPcm(48_000, 2, "f32le"))


@pytest.mark.parametrize("options", ["-c:a pcm_s24le -rf64 always -f wav", "-f aiff"])
def test_a_pipe_with_a_name_is_read_as_stdin_is(send, wav, options):
    send([ffmpeg(wav, wav.with_name("out"), *options.split()).read_bytes()])
    with open_audio(f"/dev/fd/{sys.stdin.fileno()}") as audio:
        np.testing.assert_array_equal(np.concatenate(list(audio.blocks())), AUDIO)


@pytest.mark.parametrize("declared_bytes", [0, 1024, 0x80000000])
def test_a_length_that_the_writer_could_not_know_is_ignored(send, declared_bytes):
    stream = wav_header(declared_bytes) + PCM
    send(stream[start : start + 7] for start in range(0, len(stream), 7))
    np.testing.assert_array_equal(read((2, 1)), AUDIO[:, ::-1])


def test_audio_goes_on_past_the_two_gib_that_the_header_declares(send):
    mebibyte = bytes(2**20)
    send([wav_header(0x80000000), *[mebibyte] * 2049])
    with open_audio("-", None, None) as audio:
        assert sum(map(len, audio.blocks())) == 2049 * 2**20 // 4


def test_tags_after_the_audio_are_not_samples(send):
    tags = b"LIST\x10\0\0\0INFOINAM\x04\0\0\0abc\0"
    send([wav_header(len(PCM), trailing_bytes=len(tags)), PCM, tags])
    np.testing.assert_array_equal(read(), AUDIO)


def test_audio_is_handed_on_before_the_stream_ends(send):
    heard = threading.Event()

    def pieces():
        yield wav_header(0xFFFFFFFF) + PCM[:1920]
        yield PCM[1920:] if heard.wait(30) else b""

    send(pieces())
    with open_audio("-", None, None) as audio:
        blocks = audio.blocks()
        assert len(next(blocks)) == 480
        heard.set()
        assert sum(map(len, blocks)) == len(AUDIO) - 480


def test_a_stream_that_is_cut_short_gives_what_it_has(send):
    send([wav_header(len(PCM)), PCM[:4002]])
    with pytest.warns(EarpointWarning, match="cut short"):
        np.testing.assert_array_equal(read(), AUDIO[:1000])


@pytest.mark.parametrize("claims_to_seek", [False, True], ids=["posix", "windows"])
def test_ogg_is_read_from_a_pipe(send, tmp_path, monkeypatch, claims_to_seek):
    class Pipe(io.FileIO):
        def seekable(self):
            return claims_to_seek

    monkeypatch.setattr(os, "fdopen", lambda n, mode, closefd=True, **_: Pipe(n, mode, closefd))
    soundfile.write(tmp_path / "in.ogg", AUDIO, 48_000)
    send([(tmp_path / "in.ogg").read_bytes()])
    np.testing.assert_array_equal(read(), soundfile.read(tmp_path / "in.ogg", dtype="float32")[0])


def test_flac_is_read_when_redirected_and_refused_when_piped(send, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "in.flac", AUDIO, 48_000)
    send([(tmp_path / "in.flac").read_bytes()])
    with pytest.raises(EarpointError, match=r"FLAC.*cannot be read from a pipe"):
        read()
    with (tmp_path / "in.flac").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        np.testing.assert_array_equal(read(), AUDIO)


@pytest.mark.parametrize(
    ("stream", "raw", "message"),
    [
        (b"", None, "empty"),
        (wav_header(0), None, "empty"),
        (wav_header(0)[:30], None, "damaged"),
        (wav_header(0, channels=0), None, "damaged"),
        (wav_header(0, channels=1), None, "mono"),
        (wav_header(0, channels=4), None, "`channels`"),
        (wav_header(0, rate_hz=0), None, "sample rate"),
        (wav_header(0), RawPcm(48_000), "leave out `raw`"),
        (PCM[:100], None, "`raw`"),
    ],
    ids=range(9),
)
def test_bad_streams_are_refused_with_the_cause(send, stream, raw, message):
    send([stream])
    with pytest.raises(EarpointError, match=message):
        read(raw=raw)
