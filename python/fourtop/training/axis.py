"""The fit's learned axis: how much more an event's rate grows with the contact coefficients.

An H-GNN learns q / (q + b), where q is the density of the terms in c², and b that of all that the
SM expects, four tops included. A morphing event has a weight in both, so its label lies between 0
and 1; that leaves far less noise than two samples with hard labels would.
"""

import numpy as np
import torch

from fourtop import progress
from fourtop.config import Analysis
from fourtop.selection.events import Events
from fourtop.selection.samples import SelectedSample
from fourtop.theory.contact_terms import quadratic_shares
from fourtop.theory.morphing import Morphing
from fourtop.training.bundle import Bundle, Design
from fourtop.training.checkpoints import Checkpoint
from fourtop.training.cross_fit import NO_CHECKPOINT, fit_folds, score_samples
from fourtop.training.labels import Labelled, by_size, require_enough
from fourtop.training.recipes import recipe_for
from fourtop.training.scores import Scores
from fourtop.training.trainer import Examples

_MEMBERS_MAX = 2  # the fit only asks which of a few ranges an event is in


def train_axis(
    analysis: Analysis,
    samples: list[SelectedSample],
    threads: int,
    checkpoint: Checkpoint = NO_CHECKPOINT,
    report: progress.Report = progress.ignore,
) -> tuple[Bundle, Scores, float]:
    """As `train_tagger`, with the folds and the recipe of `hgnn`."""
    torch.set_num_threads(threads)
    recipe = recipe_for(analysis, "hgnn")
    recipe = recipe.model_copy(update={"members": min(recipe.members, _MEMBERS_MAX)})
    design = Design.of(analysis, "hgnn", recipe.shape)
    standard = Labelled.of(samples, design.split)
    sample = next(sample for sample in samples if sample.role == "morphing")
    require_enough([sample], design.split)
    morphing = Morphing(analysis.samples[sample.name].weights)

    # SM four tops are in both samples, so each gives half of them.
    halves = np.where(standard.is_signal, 0.5, 1)
    others = halves * np.concatenate([by_size(other.weights) for other in standard.samples])
    expected = np.concatenate([by_size(sample.point_weights @ morphing.mixture({})) / 2, others])
    contact = by_size(quadratic_shares(sample.point_weights, morphing, analysis.coefficients))
    contact = np.pad(contact, (0, len(others)))
    both = contact + expected / expected.sum()
    labels = np.divide(contact, both, out=np.zeros_like(both), where=both > 0)

    events = Events.concatenate([sample.events, standard.events])
    targets = labels.astype(np.float32), (both / both.mean()).astype(np.float32)
    examples = Examples(design.inputs(events), *targets)
    bundle, histories = fit_folds(
        design, recipe, examples, events.keys, analysis.seed, checkpoint, report
    )
    summary = {"validation_losses": [history.losses for history in histories]}
    seconds = sum(history.seconds for history in histories)
    return bundle, Scores(score_samples(bundle, samples), [], summary), seconds
