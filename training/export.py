"""Writing what ships, and the outputs that a test holds the NumPy inference to."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from earpoint.audio.sound import Sound
from earpoint.heads.microphones import Microphones
from earpoint.heads.sounds import synthetic_speech
from earpoint.heads.sphere import sphere_responses
from earpoint.methods.steered.layers import WEIGHTS_PATH, shipped_weights
from earpoint.methods.steered.layout import (
    CIRCLE,
    FREQUENCIES_HZ,
    FRONT,
    HOP_SAMPLES,
    SAMPLE_RATE_HZ,
    UNITS,
)
from earpoint.methods.steered.steering import unit_cues
from earpoint.methods.steered.twins import PEAK_TRAITS, UNIT_TRAITS
from earpoint.rendering.scene import render
from earpoint.util.arrays import Floats
from training.frontend import Ego, Tables, covariances, gather, observe
from training.network import Localizer
from training.recognition import mirrored, summarize

REFERENCE_PATH = Path(__file__).parents[1] / "tests/methods/steered/network-outputs.npz"
_REFERENCE_HOPS = 12


def shipped_state() -> dict[str, Tensor]:
    shipped_weights.cache_clear()
    return {name: torch.tensor(value) for name, value in shipped_weights().items()}


def export(network: Localizer) -> None:
    """Write the weights, at half precision, and the reference outputs into the checkout."""
    weights = {name: value.half().numpy() for name, value in network.state_dict().items()}
    np.savez(WEIGHTS_PATH, allow_pickle=False, **weights)
    network.load_state_dict(shipped_state())
    np.savez_compressed(REFERENCE_PATH, allow_pickle=False, **_reference(network.eval()))


@torch.no_grad()
def _reference(network: Localizer) -> dict[str, Floats]:
    """One scene, met with a doubtful human head and with a full circle that knows a servo."""
    rng = np.random.default_rng(0)
    dry = Sound(synthetic_speech(1.0, SAMPLE_RATE_HZ, rng), SAMPLE_RATE_HZ)
    scene = render(dry, sphere_responses(), 35.0, t60_s=0.4, snr_db=10.0, seed=0).audio
    audio = scene[: _REFERENCE_HOPS * HOP_SAMPLES].astype(np.float16)
    noise = covariances(torch.tensor(rng.normal(size=(1, 2, 2048))).float()).mean(2)
    human = Microphones().cues(FREQUENCIES_HZ)
    cues = torch.tensor(np.array(unit_cues(np.angle(human.phase), human.level_difference_db)))
    stored: dict[str, Tensor] = {"ego_covariance": noise[:, 0]}

    for name, grid in (("front", FRONT), ("circle", CIRCLE)):
        flag = torch.tensor([float(not grid.mirrored)])
        phase_rad, level = cues[
            :, None, torch.arange(len(grid.azimuths_deg)) % cues.shape[1]
        ].float()
        gaps_deg, doubts = 4 * flag + 0 * level[..., 0], torch.tensor([[0.1, 0.2]]) * (1 - flag)
        tables, ego = (
            Tables(grid, phase_rad, level, 1 - flag, flag, gaps_deg, doubts),
            Ego(flag, flag, noise),
        )
        observation = observe(covariances(torch.tensor(audio.T[None]).float()), ego)
        trust, summary = network.weigh(observation, ego)
        answers = network.locator(grid)(*gather(observation, trust), summary, tables, ego)
        stored[f"{name}_density"] = answers.density_logit[0].sigmoid()
        stored[f"{name}_margin_deg"] = answers.log_margin_deg[0].exp()
        stored[f"{name}_confidence"] = answers.confidence_logit[0].sigmoid()
        stored[f"{name}_prominence"] = answers.prominence_logit[0].sigmoid()
        if grid.mirrored:
            seen = summarize(observation, trust, torch.ones(1, 1, _REFERENCE_HOPS))[0]
            logits, gains_db = network.recognition(torch.cat([seen, mirrored(seen)]))
            stored["logits"], stored["gain_db"] = logits.mean(0), (gains_db[0] - gains_db[1]) / 2
    shapes = {"by_unit": (3, 2, UNITS, UNIT_TRAITS), "peak_traits": (3, 2, PEAK_TRAITS)}
    seen_of_peaks = {name: torch.tensor(rng.normal(size=n)).float() for name, n in shapes.items()}
    stored |= {**seen_of_peaks, "log_odds": network.twins(*seen_of_peaks.values())}
    return {"audio": audio, **{name: each.numpy() for name, each in stored.items()}}
