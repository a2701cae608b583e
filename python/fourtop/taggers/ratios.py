"""H-GNNs that learn where new physics adds to the rate, from the events' weights.

Each learns n / (n + d), for two densities n and d. A weighted event is in both, so its label lies
between 0 and 1; that leaves far less noise than two samples with hard labels would.
"""

import numpy as np

from fourtop.config import Analysis
from fourtop.config.recipes import Recipe
from fourtop.hypotheses.interface import Learning
from fourtop.selection.samples import SelectedSample
from fourtop.taggers.cross_fit import Problem
from fourtop.training.bundle import Design


def ratio_design(analysis: Analysis, learning: Learning) -> tuple[Design, Recipe]:
    """It serves all signal regions."""
    recipe = learning.recipe(analysis)
    design = Design.of(analysis, "hgnn", recipe.shape)
    return design.model_copy(update={"reads_mass": bool(learning.masses)}), recipe


def ratio_problem(analysis: Analysis, learning: Learning, samples: list[SelectedSample]) -> Problem:
    design, recipe = ratio_design(analysis, learning)
    densities = learning.densities(analysis, samples)
    both = densities.new + densities.standard
    labels = np.divide(densities.new, both, out=np.zeros_like(both), where=both > 0)
    targets = labels.astype(np.float32), (both / both.mean()).astype(np.float32)
    return Problem.of(design, recipe, analysis.seed, densities.events, targets, densities.masses)
