"""Picks prompted sounds out of live audio: it waits for one, and knows when it has enough."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from earpoint.audio.files import AudioInput
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.takes.activity import frame_samples, frame_spectra
from earpoint.util.arrays import Floats

_STEP_FRAMES = 5
_STEP_S = 0.1
_QUIETEST_FLOOR_POWER = 1e-9
_ABOVE_FLOOR = 10.0
_BELOW_LOUDEST = 1e-3
_PAUSE_BELOW_LOUDEST = 3e-3
_LEAD_IN_STEPS = 3
_STRAY_STEPS = 6
"""A sound shorter than this with a pause after it is a footstep or a door, not the take."""
_STRAY_PAUSE_STEPS = 15
_PAUSE_STEPS = 7
_REMINDER_STEPS = 100
_PATIENCE_STEPS = 600
_NOISE_ATTEMPTS = 3


class PromptedInput:
    """Listens to live audio in steps of 0.1 s. `say` gets reminders for the person."""

    def __init__(self, audio: AudioInput, say: Callable[[str], None]) -> None:
        self.name = audio.name
        self._rate_hz = audio.sample_rate_hz
        self._steps = self._in_steps(audio.blocks())
        self._say = say
        self._floor_power = _QUIETEST_FLOOR_POWER
        self._loudest_power = 0.0

    def background(self, duration_s: float) -> Sound:
        """Record the steady noise, from which later sounds must stand out."""
        for attempt in range(1, _NOISE_ATTEMPTS + 1):
            steps, powers = zip(
                *(self._next() for _ in range(round(duration_s / _STEP_S))), strict=True
            )
            self._floor_power = max(float(np.percentile(powers, 30)), _QUIETEST_FLOOR_POWER)
            if max(powers) < _ABOVE_FLOOR * self._floor_power or attempt == _NOISE_ATTEMPTS:
                break
            self._say("Something made a sound. Once more: stay quiet.")
        return Sound(np.concatenate(steps), self._rate_hz)

    def sound(self, enough_s: float) -> Sound:
        """Wait for a sound, and return it once it has lasted this long, not counting its pauses."""
        lead_in: deque[Floats] = deque(maxlen=_LEAD_IN_STEPS)
        steps: list[Floats] = []
        powers: list[float] = []
        quiet_steps = loud_steps = 0
        while loud_steps < round(enough_s / _STEP_S):
            step, power = self._next()
            threshold = max(_ABOVE_FLOOR * self._floor_power, _BELOW_LOUDEST * max([0, *powers]))
            quiet_steps = 0 if power > threshold else quiet_steps + 1
            self._remind(quiet_steps)
            if quiet_steps == _STRAY_PAUSE_STEPS and loud_steps < _STRAY_STEPS:
                steps, powers = [], []
            if quiet_steps >= _STRAY_PAUSE_STEPS or (quiet_steps and not steps):
                lead_in.append(step)
            else:
                steps += [*lead_in, step]
                lead_in.clear()
                powers.append(power)
            loud_steps = sum(heard > max(threshold, _BELOW_LOUDEST * power) for heard in powers)
        self._loudest_power = max(powers)
        return Sound(np.concatenate(steps), self._rate_hz)

    def pause(self) -> None:
        """Wait until the last sound has ended, so that none of it is taken for the next."""
        threshold = max(
            _ABOVE_FLOOR * self._floor_power, _PAUSE_BELOW_LOUDEST * self._loudest_power
        )
        quiet_steps = 0
        for waited_steps in range(1, _PATIENCE_STEPS):
            quiet_steps = quiet_steps + 1 if self._next()[1] < threshold else 0
            if quiet_steps == _PAUSE_STEPS:
                return
            if waited_steps % _REMINDER_STEPS == 0:
                self._say("Waiting for quiet.")
        raise EarpointError(f"{self.name}: the sound never stopped; silence it and start again")

    def _remind(self, quiet_steps: int) -> None:
        if quiet_steps == _PATIENCE_STEPS:
            raise EarpointError(
                f"{self.name}: no sound rose above the background in {quiet_steps * _STEP_S:.0f} s;"
                " check that it is the right device and is not muted"
            )
        if quiet_steps and quiet_steps % _REMINDER_STEPS == 0:
            self._say("Nothing heard. Come closer, speak up or raise the input gain.")

    def _next(self) -> tuple[Floats, float]:
        """Return the next step, and its power in the band of speech."""
        step = next(self._steps)
        sound = Sound(step, self._rate_hz)
        spectra, _ = frame_spectra(sound)
        return step, float(np.vdot(spectra, spectra).real) / (len(step) * frame_samples(sound))

    def _in_steps(self, blocks: Iterator[Floats]) -> Iterator[Floats]:
        held: Floats = np.zeros((0, 2), np.float32)
        samples = _STEP_FRAMES * frame_samples(Sound(held, self._rate_hz))
        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) >= samples:
                yield held[:samples]
                held = held[samples:]
        raise EarpointError(f"{self.name}: the audio ended too soon; start again")
