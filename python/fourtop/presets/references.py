"""Published results, to set ours beside."""

ATLAS_ENERGY = 13_000
ATLAS_LABEL = "ATLAS, 140 fb^{#minus1}, 13 TeV, expected: EPJC 83 (2023) 496"
ATLAS_EXPECTED: dict[str, tuple[float, float]] = {
    "ctt": (-1.2, 1.4),
    "cQQ1": (-1.25, 1.6),
    "cQt1": (-2.6, 2.1),
    "cQt8": (-4.3, 5.1),
}
"""95% intervals of its 2023 observation of four tops. Its cQQ1 is twice ours, and halved here."""

HHAT_STEP, HHAT_RATE = 0.04, (0.03, 0.15)
"""Englert et al., at 14 TeV: σ/σ_SM = 1 + 0.03 (Ĥ/0.04) + 0.15 (Ĥ/0.04)²."""
