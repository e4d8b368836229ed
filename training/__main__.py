"""Rebuild the shipped weights and the built-in head. Run it again to resume."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from earpoint.heads.sofa import read_sofa
from training.builtin_head import average_head
from training.corpus import Corpus
from training.export import export
from training.fit import Recipe, fit, lessons, validation_scenes
from training.heads import HeadBank
from training.prominence import fit_prominence


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of heads/, speech/, noise/ and animals/")
    parser.add_argument("--steps", type=int, default=Recipe.steps)
    parser.add_argument("--stages", type=int, default=Recipe.stages, help="rooms in each step")
    parser.add_argument("--rate", type=float, default=Recipe.rate, help="the peak learning rate")
    parser.add_argument("--seed", type=int, default=Recipe.seed)
    parser.add_argument("--checkpoint", type=Path, default=Path("build/training.pt"))
    given = parser.parse_args()
    recipe = Recipe(given.steps, given.stages, given.rate, given.seed)

    builtin = average_head([read_sofa(path) for path in sorted((given.data / "heads").iterdir())])
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        taught, kept_back = (
            (
                HeadBank(given.data, builtin, validation=validation, seed=recipe.seed, pool=pool),
                Corpus(given.data, validation=validation, seed=recipe.seed, pool=pool),
            )
            for validation in (False, True)
        )
    given.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    network = fit(recipe, *taught, validation_scenes(recipe, *kept_back), given.checkpoint)
    crowds = lessons(recipe, recipe.prominence_steps, *taught)
    export(network, fit_prominence(network, crowds, recipe.seed), builtin)


if __name__ == "__main__":
    main()
