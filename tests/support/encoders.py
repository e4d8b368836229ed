"""Files as real programs write them."""

import shutil
import subprocess

from support.environment import require


def ffmpeg(source, target, *options, piped=False):
    """Convert a file. If `piped`, ffmpeg cannot go back to put the length in the header."""
    require(shutil.which("ffmpeg"), "ffmpeg is not installed")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", source, *options]
    done = subprocess.run([*command, "-" if piped else target], check=True, stdout=subprocess.PIPE)
    if piped:
        target.write_bytes(done.stdout)
    return target
