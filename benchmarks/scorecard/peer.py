"""The speed baseline: what a user would write with pyroomacoustics.

It gives four answers a second, on a grid of 5 degrees. Run it as a script, with a file's name.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pyroomacoustics as pra
import soundfile
from scipy.signal import resample_poly

RATE_HZ = 16_000


def locate(path: str) -> Iterator[float]:
    ears_m = np.array([[0, 0], [0.11, -0.11]])
    grid_rad = np.radians(np.arange(-90, 91, 5))
    doa = pra.doa.algorithms["NormMUSIC"](ears_m, RATE_HZ, 512, azimuth=grid_rad)
    file_rate_hz = soundfile.info(path).samplerate
    for block in soundfile.blocks(path, file_rate_hz // 4, fill_value=0):
        spectra = pra.transform.stft.analysis(resample_poly(block, RATE_HZ, file_rate_hz), 512, 256)
        doa.locate_sources(spectra.transpose(2, 1, 0))
        yield float(np.degrees(doa.azimuth_recon[0]))


if __name__ == "__main__":
    for azimuth_deg in locate(sys.argv[1]):
        print(azimuth_deg)
