"""The folder in which a live calibration keeps its takes, so that it can be resumed."""

import csv
from pathlib import Path

import soundfile

from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.takes.labels import LABELS_NAME
from earpoint.util.csv_reader import read_csv
from earpoint.util.files import atomic_write

_COLUMNS = ("file", "azimuth_deg")


class TakeFolder:
    """Takes, their labels file and the device's noise. Each is whole on disk once it is added.

    A take counts as done while both its file and its row exist; deleting either asks for it again.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.labels_path = path / LABELS_NAME
        self.noise_path = path / "noise.wav"
        self.azimuths_deg: dict[str, float] = {}
        if self.labels_path.is_file():
            sheet = read_csv(self.labels_path, _COLUMNS)
            rows = dict(zip(sheet.cells["file"], sheet.numbers("azimuth_deg"), strict=True))
            foreign = not all(name.startswith("take_") for name in rows)
            self.azimuths_deg = {n: float(a) for n, a in rows.items() if (path / n).is_file()}
        else:
            foreign = path.exists() and not (
                path.is_dir()
                and all(p.name.startswith(("take_", "noise.wav", ".")) for p in path.iterdir())
            )
        if foreign:
            raise EarpointError(
                f"{path}: holds something other than a live calibration; name a new folder"
            )

    def save_noise(self, noise: Sound) -> None:
        self._save(self.noise_path, noise)

    def add(self, azimuth_deg: float, take: Sound) -> None:
        stem = f"take_{azimuth_deg:+04g}"
        # A row whose angle was corrected by hand keeps its file.
        while f"{stem}.wav" in self.azimuths_deg:
            stem += "_again"
        self._save(self.path / f"{stem}.wav", take)
        self.azimuths_deg[f"{stem}.wav"] = azimuth_deg
        self.save_labels()

    def save_labels(self) -> None:
        with atomic_write(self.labels_path) as temporary, temporary.open("w", newline="") as file:
            csv.writer(file).writerows([_COLUMNS, *self.azimuths_deg.items()])

    def _save(self, path: Path, sound: Sound) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as temporary:
            soundfile.write(temporary, sound.audio, round(sound.sample_rate_hz), "FLOAT")
