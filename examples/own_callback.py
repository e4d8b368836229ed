"""Feed a stream from your own audio callback.

    python examples/own_callback.py [DEVICE]

A callback must never wait, so it only copies each block into a queue. The main thread locates.
"""

import queue
import sys
from contextlib import suppress

import sounddevice

import earpoint

RATE_HZ = 48_000


def main(device=None):
    stream = earpoint.load().stream(RATE_HZ)
    blocks = queue.SimpleQueue()

    def callback(block, frames, time, status):
        blocks.put(block.copy())  # PortAudio reuses its buffer.

    with sounddevice.InputStream(RATE_HZ, 480, device, channels=2, callback=callback):
        print("Listening; Ctrl-C stops.", file=sys.stderr)
        while True:
            for estimate in stream.push(blocks.get()):
                if estimate.azimuth_deg is not None:
                    print(f"{estimate.time_s:6.2f} s  {estimate.azimuth_deg:6.1f}", flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
