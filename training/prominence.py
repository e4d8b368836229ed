"""The last step: on the finished networks' insides, learn which peaks stand out."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, relu

from earpoint.angles import CONFIDENCE_RADIUS_DEG
from training.network import Localizer, Memory, bias, matrix
from training.optimizer import Optimizer
from training.scenes import Scenes, arc_deg

# A weaker source is neither asked for nor held against the network.
_PROMINENT_SNR_DB = 0.0
_WIDTH = 48
_EPOCHS = 8
_BATCH_ROWS = 2048
_RATE = 2e-3


class Prominence(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.seen, self.seen_bias = matrix(inputs, _WIDTH, 0.5), bias(_WIDTH, value=0.2)
        self.memory = Memory(_WIDTH, _WIDTH)
        self.mix, self.mix_bias = matrix(2 * _WIDTH, _WIDTH), bias(_WIDTH, value=0.2)
        self.logit, self.logit_bias = matrix(_WIDTH, 1, 0.5), bias(1)

    def forward(self, at_best: Tensor) -> Tensor:
        seen = relu(at_best @ self.seen + self.seen_bias)
        mixed = relu(torch.cat([seen, self.memory(seen)], 2) @ self.mix + self.mix_bias)
        return (mixed @ self.logit)[..., 0] + self.logit_bias


@torch.no_grad()
def _examples(network: Localizer, scenes: Scenes) -> tuple[Tensor, Tensor, Tensor]:
    """Return what is known at each row's best direction, whether it is a source, and a weight."""
    logits, at_best = network(scenes.observation, scenes.heads)
    best_deg = torch.tensor(scenes.heads.grid.azimuths_deg)[logits.argmax(2)]
    near = arc_deg(scenes.paths_deg, best_deg[:, None]) <= 1.5 * CONFIDENCE_RADIUS_DEG
    found = (near & scenes.present).any(1)
    counts = scenes.scored & (~found | (scenes.snr_db[:, None] >= _PROMINENT_SNR_DB))
    return at_best.half(), found.float(), counts.float()


def fit_prominence(network: Localizer, lessons: Iterable[Scenes], seed: int) -> Prominence:
    by_length = defaultdict(list)
    for scenes in lessons:
        by_length[scenes.scored.shape[1]].append(_examples(network, scenes))
    groups = [[torch.cat(part) for part in zip(*each, strict=True)] for each in by_length.values()]

    torch.manual_seed(seed)
    batches = [
        (group, clips)
        for group in groups
        for _ in range(_EPOCHS)
        for clips in torch.randperm(len(group[0])).split(_BATCH_ROWS // group[0].shape[1])
    ]
    prominence = Prominence(groups[0][0].shape[2])
    optimizer = Optimizer(prominence)
    for step, index in enumerate(torch.randperm(len(batches)).tolist()):
        group, clips = batches[index]
        at_best, found, counts = (part[clips] for part in group)
        prominence.zero_grad()
        binary_cross_entropy_with_logits(prominence(at_best.float()), found, counts).backward()
        optimizer.step(_RATE * (1 - step / len(batches)))
    return prominence
