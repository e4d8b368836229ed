"""Files as real programs write them."""

import shutil
import struct
import subprocess

import numpy as np

from support.environment import require


def ffmpeg(source, target, *options, piped=False):
    """Convert a file. If `piped`, ffmpeg cannot go back to put the length in the header."""
    require(shutil.which("ffmpeg"), "ffmpeg is not installed")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", source, *options]
    done = subprocess.run([*command, "-" if piped else target], check=True, stdout=subprocess.PIPE)
    if piped:
        target.write_bytes(done.stdout)
    return target


def arecord_s24(audio, rate_hz, version, sign_extended=False):
    """The bytes of `arecord -f S24_LE`: an "old" or a "new" WAV header, or "raw" with none."""
    words = np.round(audio * 2**23).astype("<i4")
    samples = (words if sign_extended else words & 0xFFFFFF).tobytes()
    if version == "raw":
        return samples
    frame_bytes, bits = {"old": (8, 24), "new": (6, 32)}[version]
    layout = struct.pack("<IHHIIHH", 16, 1, 2, rate_hz, rate_hz * frame_bytes, frame_bytes, bits)
    sizes = (struct.pack("<I", len(samples) + more) for more in (36, 0))
    return b"RIFF%bWAVEfmt %bdata%b%b" % (next(sizes), layout, next(sizes), samples)
