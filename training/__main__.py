"""Rebuild the shipped weights. Run it again to resume."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch

from training.average_head import write_average_head
from training.corpus import Corpus
from training.export import export, shipped_state
from training.fit import Recipe, fit
from training.heads import HeadBank
from training.network import Localizer
from training.validation import validation_scenes

_VALIDATION_STAGES = 36


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder of heads/, speech/, voices/, sounds/, noise/, animals/")
    add("--steps", type=int, default=Recipe.steps)
    add("--stages", type=float, default=Recipe.stages, help="new rooms in each step")
    add("--scenes", type=int, default=Recipe.scenes, help="scenes in each step")
    add("--rate", type=float, default=Recipe.rate, help="the peak learning rate")
    add("--seed", type=int, default=Recipe.seed)
    add("--checkpoint", type=Path, default=Path("build/training.pt"))
    add("--from-shipped", action="store_true", help="start from the shipped weights, not afresh")
    return parser


def main() -> None:
    given = _parser().parse_args()
    recipe = Recipe(given.steps, given.stages, given.scenes, given.rate, given.seed)
    write_average_head(given.data / "heads")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        taught, kept_back = (
            (
                HeadBank(given.data, validation=validation, pool=pool),
                Corpus(given.data, clips, validation=validation, seed=recipe.seed, pool=pool),
            )
            for validation, clips in ((False, 300), (True, 30))
        )
    held_out = validation_scenes(_VALIDATION_STAGES, *kept_back)
    torch.manual_seed(recipe.seed)
    network = Localizer()
    if given.from_shipped:
        network.load_state_dict(shipped_state())
    given.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    fit(network, recipe, taught, held_out, given.checkpoint)
    export(network)


if __name__ == "__main__":
    main()
