"""The test data, and the earpoint command that is run on clips made from it."""

import csv
import io
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import sofar
import soundfile

from benchmarks.scorecard.answers import Rows, errors_deg
from benchmarks.scorecard.stage import RATE_HZ, Array, Clip, Responses, Stage, read_responses

FORCED = ("--sources", "1", "--min-confidence", "0")


class CommandError(Exception):
    """The command exited with a status other than 0."""


class Bench:
    """What a suite works with. `data` is the test folder, and `scratch` takes clips and models."""

    def __init__(self, command: Sequence[str], data: Path, scratch: Path) -> None:
        self._command, self.data, self.scratch = command, data, scratch
        self.anechoic = data / "rooms/surrey-anechoic.sofa"
        self.rooms = [path for path in self.sofa_files("rooms") if path != self.anechoic]
        # Only these were measured with the manikin that `anechoic` calibrates.
        self.manikin_rooms = [room for room in self.rooms if room.stem.startswith("surrey")]
        self.heads = self.sofa_files("heads")

    def sofa_files(self, folder: str) -> list[Path]:
        return sorted((self.data / folder).glob("*.sofa"))

    def stage(self, path: Path, name: str, responses: Responses | None = None) -> Stage:
        """Seed a stage by a file and a name. Its responses are by default the file's front half."""
        return Stage(self.data, responses or read_responses(path), f"{path.stem} {name}")

    def run(self, *words: object) -> str:
        done = subprocess.run([*self._command, *map(str, words)], capture_output=True, text=True)
        if done.returncode:
            reason = done.stderr.strip().rpartition("\n")[2]
            raise CommandError(f"earpoint {words[0]} exited with {done.returncode}: {reason}")
        return done.stdout

    def save(self, clips: Sequence[Clip]) -> list[Path]:
        """Write clips to a new folder, under names that say nothing about the answer."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        numbers = np.random.default_rng(0).permutation(len(clips))
        paths = [folder / f"clip{number:04}.wav" for number in numbers]
        for path, clip in zip(paths, clips, strict=True):
            soundfile.write(path, clip.audio, RATE_HZ, "PCM_24")
        return paths

    def locate(self, clips: Sequence[Clip], *options: object) -> list[Rows]:
        return self.locate_files(self.save(clips), *options)

    def locate_files(self, paths: Sequence[Path], *options: object) -> list[Rows]:
        found: dict[str, Rows] = {path.name: [] for path in paths}
        printed = self.run("locate", "--format", "csv", *options, *sorted(paths))
        for row in csv.DictReader(io.StringIO(printed)):
            if row["azimuth_deg"]:
                found[Path(row["file"]).name].append(row)
        return list(found.values())

    def forced_errors_deg(self, clips: Sequence[Clip], *options: object) -> Array:
        return errors_deg(self.locate(clips, "--summary", *FORCED, *options), clips)

    def calibrate(self, source: Path) -> tuple[str, Path]:
        """Calibrate once for each file name, and return the option that selects the model."""
        model = self.scratch / f"{source.stem}.earpoint"
        if not model.exists():
            self.run("calibrate", source, "-o", model)
        return "--model", model

    def calibrate_every_15_degrees(self, head: Responses, name: str) -> tuple[str, Path]:
        kept = head.azimuths_deg % 15 == 0
        sofa = sofar.Sofa("SimpleFreeFieldHRIR")
        sofa.Data_IR, sofa.Data_SamplingRate = head.taps[kept].transpose(0, 2, 1), RATE_HZ
        sofa.SourcePosition = [[each_deg % 360, 0, 1.5] for each_deg in head.azimuths_deg[kept]]
        path = self.scratch / f"{name}-every-15.sofa"
        sofar.write_sofa(str(path), sofa)
        return self.calibrate(path)
