"""Spin correlations and steering, before the shower, against MadGraph's own decay chains."""

import awkward as ak
import numpy as np
import pytest

pytestmark = pytest.mark.generators

EVENTS = 6000
HEAD = f"""\
[simulation]
chunk_events = {EVENTS}
pythia = {{ "PartonLevel:all" = false }}
"""
TOPS = "(t > b w+, w+ > e+ ve), (t~ > b~ w-, w- > e- ve~)"
# From light quarks alone, the tops are polarised (with a W) or correlated (with a Z).
CASES = {
    "W": ("u d~ > t t~ w+", "w+ > mu+ vm", 24),
    "Z": ("u u~ > t t~ z", "z > mu+ mu-", 23),
}


def sample(name, process, more=""):
    keys = f'role = "background"\nprocess = "{process}"\nevents = {EVENTS}\n{more}'
    return f"[samples.{name}]\n{keys}\n"


def four_vectors(particles):
    return np.stack(
        [ak.to_numpy(particles[k], allow_missing=False) for k in ("E", "Px", "Py", "Pz")], 1
    ).astype(float)


def direction_in(frame, p):
    mass = np.sqrt(frame[:, :1] ** 2 - (frame[:, 1:] ** 2).sum(1, keepdims=True))
    along = (frame[:, 1:] * p[:, 1:]).sum(1, keepdims=True)
    vector = p[:, 1:] + frame[:, 1:] * (along / (frame[:, :1] + mass) - p[:, :1]) / mass
    return vector / np.linalg.norm(vector, axis=1, keepdims=True)


def analysers(simulated, boson):
    """Of each top and the boson: its down-type fermion's direction in its frame, and helicity."""
    particles = simulated.particles
    index = ak.local_index(particles)
    mother = particles.M1
    grandmother = ak.where(mother < 0, -1, particles.M1[ak.where(mother < 0, 0, mother)])
    is_fermion = abs(particles.PID) < 17
    components, wanted = [], np.ones(len(particles), bool)
    for pid, ancestor in ((6, grandmother), (-6, grandmother), (boson, mother)):
        parent = ak.firsts(index[(pid == particles.PID) & (particles.M1 < 0)])
        is_analyser = particles.PID < 0 if pid == 23 else particles.PID % 2 == 1
        child = ak.firsts(particles[is_fermion & is_analyser & (ancestor == parent)])
        if pid == 23:
            wanted = np.isin(ak.to_numpy(child.PID), [-11, -13, -15])
        frame = four_vectors(ak.firsts(particles[index == parent]))
        direction = direction_in(frame, four_vectors(child))
        flight = frame[:, 1:] / np.linalg.norm(frame[:, 1:], axis=1, keepdims=True)
        components.append(np.column_stack([direction, (direction * flight).sum(1)]))
    return [component[wanted] for component in components]


def moments(t, tbar, v):
    products = [t, tbar, v, v**2, t * tbar, t * v, tbar * v, t * tbar * v[:, ::-1]]
    return np.hstack(products)


def pulls(a, b):
    return (a.mean(0) - b.mean(0)) / np.sqrt(a.var(0) / len(a) + b.var(0) / len(b))


@pytest.mark.parametrize("case", CASES)
def test_decays_have_the_spin_correlations_of_the_full_matrix_element(simulate, case):
    production, decay, boson = CASES[case]
    chain = sample("chain", f"{production}, {TOPS}, {decay}", 'decays = "inclusive"')
    samples = simulate(HEAD + sample("ours", production) + chain)
    t, tbar, v = analysers(samples["ours"], boson)
    full = moments(*analysers(samples["chain"], boson))
    assert np.abs(pulls(moments(t, tbar, v), full)).max() < 4

    # The comparison can tell a flipped spin, and tops that are polarised but not correlated.
    wrong = [(-t, tbar, v), (t, -tbar, v)]
    wrong += [(t, tbar, -v) if case == "W" else (t, np.roll(tbar, 1, axis=0), v)]
    assert all(np.abs(pulls(moments(*directions), full)).max() > 5 for directions in wrong)


def test_steered_events_weigh_what_counting_inclusive_ones_gives(simulate):
    lines = '["g g > t t~ h", "u d~ > t t~ w+", "u d~ > w+ z"]'
    keys = f'role = "background"\nprocess = {lines}\nrun_card = {{ dsqrt_shat = 600 }}\n'
    steered = f"[samples.steered]\n{keys}events = 3000\n"
    inclusive = f'[samples.inclusive]\n{keys}events = {2 * EVENTS}\ndecays = "inclusive"\n'
    samples = simulate(HEAD + steered + inclusive)

    def direct_pairs(simulated):
        """The rate with a same-sign pair that needs no tau, by process, and its error."""
        pid = simulated.particles.PID
        counts = [ak.sum((pid == 11 * sign) | (pid == 13 * sign), 1) for sign in (1, -1)]
        has_pair = ak.to_numpy((counts[0] > 1) | (counts[1] > 1))
        process = ak.to_numpy(simulated.leaves["Event.ProcessID"][:, 0])
        weights = np.array([simulated.fb * has_pair * (process == n) for n in (1, 2, 3)])
        return weights.sum(1), np.linalg.norm(weights, axis=1)

    (ours, our_error), (counted, error) = (
        direct_pairs(samples[n]) for n in ("steered", "inclusive")
    )
    assert np.all(np.abs(ours - counted) < 3.5 * np.hypot(our_error, error))
    assert np.all(error < 0.2 * counted)
    assert samples["inclusive"].record["filter_efficiency"] == 1
