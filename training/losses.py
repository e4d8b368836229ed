"""What training minimizes. Cross-entropy and the pinball loss reward honest doubt."""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.methods.steered.candidates import CANDIDATES, HUMAN
from earpoint.methods.steered.layout import STEP_DEG, neighbours
from training import tables
from training.devices import KINDS, MS
from training.frontend import gather, grid_deg
from training.network import Answers, Localizer
from training.recognition import choose, summarize
from training.scenes import Scenes, fold_deg
from training.twins import Sides, sides

WEIGHTS = {
    "density": 1.0, "mass": 0.3, "salience": 1.0, "prominence": 1.2,
    "angle": 1.0, "margin": 1.0, "confidence": 1.2, "share": 0.15,
    "microphones": 1.0, "gain": 0.3, "side": 1.0,
}  # fmt: skip
_NEARLY_SURE = 0.96
_MARGIN_QUANTILE = 0.9
_SIZE_TOLERANCE = 0.025
_EXACT_DEG = 1.0
# Confidence is about the angle, not about whether a source is there. Moments without one that can
# be heard count only so far that a guess forced on plain hiss is never sure.
_EMPTY_WEIGHT = 0.08
# Miswiring is rarer in life than in training, and fear of it would delay every first syllable.
_MISLEADING_WEIGHT = 0.15
# A weaker source is neither asked for nor held against the network.
_PROMINENT_SNR_DB = 0.0


class Examples(NamedTuple):
    """What the network that recognizes microphones sees of some clips, and the truth."""

    seen: Tensor
    kind: Tensor
    size: Tensor
    gain_db: Tensor
    sound: Tensor


class Outcome(NamedTuple):
    answers: Answers
    candidate: Tensor
    examples: Examples | Sides | None
    losses: dict[str, Tensor]


def _mean(each: Tensor, weights: Tensor) -> Tensor:
    return (each * weights).sum() / (weights.sum() + 1e-3)


def _mass_loss(density: Tensor, true_density: Tensor, scenes: Scenes) -> Tensor:
    """Cross-entropy on the density within 10 degrees of each direction or its twin.

    The density loss barely tells a sum of 0.85 from one of 1, yet detection turns on that.
    """
    lateral_deg = fold_deg(grid_deg(scenes.grid))
    beyond_deg = (lateral_deg[:, None] - lateral_deg).abs() - CONFIDENCE_RADIUS_DEG
    window = (0.5 - beyond_deg / STEP_DEG).clamp(0, 1)
    stated, true = density @ window, (true_density @ window).clamp(max=1)
    capped = stated.clamp(1e-8, _NEARLY_SURE)
    # Past the cap the logarithm of the doubt goes on as a straight line, to keep its gradient.
    log_doubt = (1 - capped).log() - (stated - capped) / (1 - _NEARLY_SURE)
    each = -true * stated.clamp(1e-8, 1).log() - (1 - true) * log_doubt
    copies = 1 if scenes.grid.mirrored else 2
    return _mean(each.sum(2), scenes.scored) * STEP_DEG / (2 * CONFIDENCE_RADIUS_DEG * copies)


def peaks(density: Tensor, scenes: Scenes) -> tuple[Tensor, Tensor, Tensor]:
    """Return, at each direction, its blurred height and the mean and the mass around it."""
    azimuths_deg = grid_deg(scenes.grid)
    offsets_deg = (azimuths_deg[:, None] - azimuths_deg + 180) % 360 - 180
    around = (offsets_deg.abs() <= CONFIDENCE_RADIUS_DEG).float()
    heights = density @ (1 - offsets_deg.abs() / CONFIDENCE_RADIUS_DEG).clamp(min=0)
    mass = density @ around + 1e-12
    return heights, azimuths_deg + density @ (around * offsets_deg) / mass, mass


def _peak_losses(answers: Answers, scenes: Scenes) -> dict[str, Tensor]:
    """Judge what a user would read, where they would read it: at the peaks."""
    heights, means_deg, mass = peaks(answers.density_logit.sigmoid(), scenes)
    summits = (heights >= heights.roll(1, 2)) & (heights >= heights.roll(-1, 2))
    salience = peaks(answers.salience_logit.detach().softmax(2), scenes)[0] * summits
    first = salience == salience.amax(2, keepdim=True)
    # A closer look may move a source to its twin, so answers must be right there too.
    twin = torch.tensor(neighbours(scenes.grid, 1)[:, 3])
    likely = (mass > 0.4) | ((mass > 0.05) & (mass[..., twin] > 0.4))
    given = summits & (likely | first) & scenes.scored[..., None]
    heard = scenes.present.any(1)[..., None]
    reported = given & heard
    misses_deg = (fold_deg(scenes.paths_deg)[..., None] - fold_deg(means_deg)[:, None]).abs()
    miss_deg, nearest = torch.where(scenes.present[..., None], misses_deg, 180).min(1)
    near = reported & (miss_deg < 1.5 * CONFIDENCE_RADIUS_DEG)
    short = miss_deg.detach().clamp(min=0.3).log() - answers.log_margin_deg
    pinball = torch.maximum(_MARGIN_QUANTILE * short, (_MARGIN_QUANTILE - 1) * short)
    share_error = answers.log_share - scenes.shares.mT.gather(2, nearest).log()
    right = (miss_deg <= CONFIDENCE_RADIUS_DEG).float()
    surprise = binary_cross_entropy_with_logits(answers.confidence_logit, right, reduction="none")
    counts = ((scenes.audible() & heard[..., 0]) | scenes.setup.misleading[:, None])[..., None]
    return {
        # The density's own loss is almost blind to the last degree.
        "angle": _mean((miss_deg / _EXACT_DEG).log1p(), near & (mass > 0.2)),
        "margin": _mean(pinball, reported),
        "confidence": _mean(surprise, given * torch.where(counts, 1, _EMPTY_WEIGHT)),
        "share": _mean(share_error.abs(), near),
    }


def _locating_losses(answers: Answers, scenes: Scenes) -> dict[str, Tensor]:
    true = scenes.density()
    each = binary_cross_entropy_with_logits(answers.density_logit, true, reduction="none")
    heard = scenes.present.any(1)
    there = binary_cross_entropy_with_logits(
        answers.prominence_logit, heard.float(), reduction="none"
    )
    clear = ~heard | (scenes.snr_db[:, None] >= _PROMINENT_SNR_DB)
    weights = torch.where(scenes.setup.misleading, _MISLEADING_WEIGHT, 1)
    return {
        "density": _mean(each.sum(2), scenes.scored),
        "mass": _mass_loss(answers.density_logit.sigmoid(), true, scenes),
        "salience": _mean(
            -(scenes.salience() * answers.salience_logit.log_softmax(2)).sum(2), scenes.scored
        ),
        "prominence": _mean(there, (scenes.scored & clear) * weights[:, None]),
        **_peak_losses(answers, scenes),
    }


@cache
def _candidates() -> tuple[Tensor, Tensor]:
    kinds = [KINDS.index(each.kind) for each in CANDIDATES]
    kinds[HUMAN] = KINDS.index("human")
    sizes = [each.spacing_m or each.width for each in CANDIDATES]
    return torch.tensor(kinds), torch.tensor(sizes).log()


def true_candidates(kind: Tensor, size: Tensor) -> Tensor:
    """Share each scene among the candidates of its kind that are nearest in size."""
    kinds, log_sizes = _candidates()
    apart = (size.log()[:, None] - log_sizes) / _SIZE_TOLERANCE
    return torch.where(kind[:, None] == kinds, -(apart**2) / 2, -1e9).softmax(1)


def example_losses(network: Localizer, examples: Examples | Sides) -> dict[str, Tensor]:
    """Judge whichever network learns from this kind of example."""
    if isinstance(examples, Sides):
        log_odds = network.twins(examples.by_unit, examples.traits)
        return {"side": binary_cross_entropy_with_logits(log_odds, examples.front)}
    logits, gain_db = network.recognition(examples.seen.float())
    true = true_candidates(examples.kind, examples.size)
    wrong = cross_entropy(logits, true, reduction="none")
    return {
        "microphones": _mean(wrong, examples.sound),
        "gain": _mean((gain_db - examples.gain_db).abs(), examples.sound & (examples.kind != MS)),
    }


def judge(network: Localizer, scenes: Scenes) -> Outcome:
    """Run the networks as a stream would, on the microphones that they take a scene to have."""
    observation, setup = scenes.observation, scenes.setup
    trust, scene = network.weigh(observation, scenes.ego)
    used, best = setup.calibrated, torch.zeros_like(setup.kind)
    examples: Examples | Sides | None
    if scenes.grid.mirrored:
        seen = summarize(observation, trust, setup.heard_first[None])[0]
        every = seen.half(), setup.kind, setup.size, setup.gain_db, ~setup.miswired
        examples = Examples(*(each[:: scenes.pieces] for each in every))
        with torch.no_grad():
            logits, gain_db = network.recognition(seen)
        best, doubts = choose(logits)
        asked = setup.unannounced
        assumed = best * asked, gain_db * asked, doubts * asked[:, None]
        used = tables.nominal(scenes.grid, *assumed).where(asked | setup.announced_head, used)
    cues, totals = gather(observation, trust)
    answers = network.locator(scenes.grid)(cues, totals, scene, used, scenes.ego)
    if not scenes.grid.mirrored:
        density, share = answers.density_logit.sigmoid(), answers.log_share.clamp(max=0).exp()
        examples = sides(scenes, cues.detach(), density.detach(), share.detach())
    return Outcome(answers, best, examples, _locating_losses(answers, scenes))
