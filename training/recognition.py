"""The network that tells the microphones from the sound, as `steered.recognition` runs it."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from earpoint.methods.steered import recognition
from earpoint.methods.steered.candidates import CANDIDATES, GROSS_MISTAKE, mistakes
from earpoint.methods.steered.layout import FRAMES_PER_HOP
from earpoint.methods.steered.recognition import DILATIONS, OUTPUTS, PLACES
from training.frontend import Observation
from training.layers import bias, matrix

MOMENTS = 5
SEEN = 7 * MOMENTS
ODD = 2 * MOMENTS
"""The first of the inputs change their sign in a mirror."""
WIDTH = 56


@cache
def _constants() -> tuple[Tensor, Tensor]:
    return torch.tensor(recognition.log_frequency_pooling()), torch.tensor(
        recognition.verdict_cells()
    )


@torch.no_grad()
def summarize(observation: Observation, trust: Tensor, counted: Tensor) -> Tensor:
    """Return the network's (spans, scenes, places, inputs), for (spans, scenes, hops) flags."""
    over_usual, over_recent = observation.features[..., 0], observation.features[..., 2]
    ramps = (
        over_usual - 0.4,
        over_recent - 0.18,
        -0.1 - over_recent,
        over_usual - over_recent - 0.25,
    )
    loud, rising, falling, lively = ((each * recognition.RAMP_SLOPE).clamp(0, 1) for each in ramps)
    onset, decay = loud * rising, lively * falling
    gates = onset, decay, (lively - decay) * (1 - onset), (1 - lively) * (1 - onset), trust[0] ** 2
    limit = recognition.LEVEL_LIMIT
    level = (observation.level * recognition.LEVEL_SCALE).clamp(-limit, limit)
    real, imaginary = observation.phase
    cues = imaginary, level, real, level * level, level * imaginary, torch.ones_like(level)
    frames = counted.movedim(0, 1).float().repeat_interleave(FRAMES_PER_HOP, 2)
    sums = torch.stack([torch.stack([frames @ (cue * gate) for gate in gates]) for cue in cues])
    means = sums[:-1] / (sums[-1] + 1)
    seen = torch.cat([*means, means[0] ** 2 + means[2] ** 2, sums[-1].log1p() / 4])
    return (seen @ _constants()[0]).permute(2, 1, 3, 0)


def mirrored(seen: Tensor) -> Tensor:
    return torch.cat([-seen[..., :ODD], seen[..., ODD:]], -1)


class Recognition(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.seen, self.seen_bias = matrix(SEEN, WIDTH, 2.0), bias(PLACES, WIDTH, value=0.1)
        self.nearby = nn.ParameterList(matrix(3 * WIDTH, WIDTH, 1.4) for _ in DILATIONS)
        self.overall = nn.ParameterList(matrix(WIDTH, WIDTH, 0.3) for _ in DILATIONS)
        self.back = nn.ParameterList(matrix(WIDTH, WIDTH, 0.5) for _ in DILATIONS)
        self.bias = bias(len(DILATIONS), WIDTH)
        self.whole, self.whole_bias = matrix(WIDTH, WIDTH), bias(WIDTH, value=0.2)
        coincident = sum(not each.spacing_m for each in CANDIDATES)
        self.spaced, self.coincident = matrix(WIDTH, OUTPUTS, 0.3), matrix(WIDTH, coincident, 0.1)
        self.verdict_bias, self.gain = bias(len(CANDIDATES)), matrix(WIDTH, 1, 0.5)

    def forward(self, seen: Tensor) -> tuple[Tensor, Tensor]:
        """Return the candidates' logits and the gain offset in dB, for (n, places, inputs)."""
        with torch.autocast(seen.device.type, torch.bfloat16, self.training, False):
            hidden = (seen @ self.seen + self.seen_bias).relu()
            blocks = zip(DILATIONS, self.nearby, self.overall, self.bias, self.back, strict=True)
            for reach, nearby, overall, offset, back in blocks:
                padded = pad(
                    hidden.to(torch.bfloat16 if self.training else seen.dtype), (0, 0, reach, reach)
                )
                around = torch.cat([padded[:, n * reach :][:, :PLACES] for n in range(3)], 2)
                mixed = around @ nearby
                mixed = mixed + (hidden.mean(1, keepdim=True) @ overall + offset).to(mixed.dtype)
                hidden = hidden + mixed.relu() @ back
        whole = (hidden.mean(1) @ self.whole + self.whole_bias).relu()
        outputs = torch.cat([(hidden @ self.spaced).flatten(1), whole @ self.coincident], 1)
        return outputs[:, _constants()[1]] + self.verdict_bias, (whole @ self.gain)[:, 0]


@cache
def mistake_costs() -> Tensor:
    return torch.tensor(mistakes())


def choose(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Return the candidate that risks least, and the doubts that remain."""
    posterior, costs = logits.softmax(1), mistake_costs()
    doubt, best = (posterior @ costs).min(1)
    gross = (posterior * (costs.T[best] > GROSS_MISTAKE)).sum(1)
    return best, torch.stack([doubt, gross], 1)
