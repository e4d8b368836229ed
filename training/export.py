"""Writing what ships, and the outputs that a test holds the NumPy inference to."""

from pathlib import Path

import numpy as np
import torch

from earpoint.arrays import Floats
from earpoint.audio.sound import Sound
from earpoint.heads.render import render
from earpoint.heads.sounds import synthetic_speech
from earpoint.heads.sphere import sphere_responses
from earpoint.methods.steered.layers import WEIGHTS_PATH
from earpoint.methods.steered.layout import CIRCLE, ROW_SAMPLES, SAMPLE_RATE_HZ
from earpoint.methods.steered.method import BUILTIN_HEAD_PATH
from earpoint.methods.steered.steering import unit_cues
from earpoint.methods.steered.table import Table
from training.frontend import Heads, covariances, observe
from training.network import Localizer
from training.prominence import Prominence

REFERENCE_PATH = Path(__file__).parents[1] / "tests/methods/steered/network-outputs.npz"
_REFERENCE_ROWS = 12


def export(network: Localizer, prominence: Prominence, builtin: Table) -> None:
    """Write the weights, the built-in head and the reference outputs into the checkout."""
    network = network.eval()
    weights = network.state_dict() | prominence.state_dict(prefix="prominence.")
    np.savez(WEIGHTS_PATH, **{name: value.numpy() for name, value in weights.items()})
    np.savez(
        BUILTIN_HEAD_PATH,
        phase_rad=builtin.phase_rad,
        level_difference_db=builtin.level_difference_db,
    )
    np.savez_compressed(REFERENCE_PATH, **_reference(network, prominence, builtin))


def _reference(network: Localizer, prominence: Prominence, builtin: Table) -> dict[str, Floats]:
    """One scene, met with the built-in head and with a full circle that knows a device's noise."""
    rng = np.random.default_rng(0)
    dry = Sound(synthetic_speech(1.0, SAMPLE_RATE_HZ, rng), SAMPLE_RATE_HZ)
    scene = render(dry, sphere_responses(), 35.0, t60_s=0.4, snr_db=10.0, seed=0).audio
    audio = scene[: _REFERENCE_ROWS * ROW_SAMPLES].astype(np.float16)
    ego_covariance = covariances(torch.tensor(rng.normal(size=(1, 2, 2048))).float()).mean(2)
    rows = np.arange(len(CIRCLE.azimuths_deg)) % len(builtin.phase_rad)
    circle = Table(
        CIRCLE, builtin.phase_rad[rows], builtin.level_difference_db[rows], "recorded", 15
    )

    def outputs(table: Table, *, has_ego: bool) -> Floats:
        """Each row's density, and then its prominence."""
        phase_rad, level = (torch.tensor(cue[None]).float() for cue in unit_cues(table))
        facts = table.kind == "generic", table.kind == "recorded", table.spacing_deg, has_ego
        generic, recorded, spacing_deg, known = (torch.tensor([float(fact)]) for fact in facts)
        heads = Heads(
            table.grid, phase_rad, level, generic, recorded, spacing_deg, known, ego_covariance
        )
        observation = observe(torch.tensor(audio.T[None]).float(), heads)
        logits, at_best = network(observation, heads)
        both = torch.cat([logits, prominence(at_best)[..., None]], 2)
        return both[0].sigmoid().detach().numpy()

    return {
        "audio": audio,
        "circle_rows": rows,
        "ego_covariance": ego_covariance[:, 0].numpy(),
        "builtin_outputs": outputs(builtin, has_ego=False),
        "circle_outputs": outputs(circle, has_ego=True),
    }
