"""t t → t t by the Feynman rules, written out with Dirac matrices."""

import itertools

import numpy as np

_PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_ZERO, _ONE = np.zeros((2, 2)), np.eye(2)
GAMMA = np.array(
    [
        np.block([[_ZERO, _ONE], [_ONE, _ZERO]]),
        *(np.block([[_ZERO, sigma], [-sigma, _ZERO]]) for sigma in _PAULI),
    ]
)
GAMMA5 = 1j * GAMMA[0] @ GAMMA[1] @ GAMMA[2] @ GAMMA[3]
METRIC = np.array([1, -1, -1, -1])
LEFT, RIGHT = GAMMA @ (np.eye(4) - GAMMA5) / 2, GAMMA @ (np.eye(4) + GAMMA5) / 2

# [out, in, out, in] of the two lines
SINGLET = np.einsum("ab,cd->abcd", np.eye(3), np.eye(3))
OCTET = (SINGLET.transpose(0, 3, 2, 1) - SINGLET / 3) / 2


def spinors(p, mass):
    """A column for each spin."""
    slashed = np.einsum("m,mij->ij", METRIC * p, GAMMA)
    return (slashed + mass * np.eye(4)) @ np.vstack([_ONE, _ONE]) / np.sqrt(2 * (p[0] + mass))


def _direct(incoming, outgoing, m):
    """[spins of the lines, colours of the lines], with line k from incoming[k] to outgoing[k]."""
    bars = [spinors(p, m["MT"]).conj().T @ GAMMA[0] for p in outgoing]
    kets = [spinors(p, m["MT"]) for p in incoming]
    t = METRIC @ (incoming[0] - outgoing[0]) ** 2

    def vectors(a, b):
        return np.einsum("m,mab,mcd->abcd", METRIC, bars[0] @ a @ kets[0], bars[1] @ b @ kets[1])

    def scalars(even, odd):
        vertex = even * np.eye(4) + 1j * odd * GAMMA5
        return np.einsum("ab,cd->abcd", bars[0] @ vertex @ kets[0], bars[1] @ vertex @ kets[1])

    def higgs(hhat):
        """With the second paper's top coupling and propagator."""
        coupling = scalars(1 - 0.061 * m["ctHRe"] - hhat, -0.061 * m["ctHIm"])
        return coupling / (t - m["MH"] ** 2) - scalars(1, 0) * hhat / m["MH"] ** 2

    linear_in_hhat = higgs(0) + m["Hhat"] * (higgs(1) - higgs(-1)) / 2
    heavy = scalars(m["xiEven"], m["xiOdd"]) + scalars(0, m["xiA"])
    exchange = linear_in_hhat + heavy / (t - m["MS"] ** 2)
    yukawa_squared = m["MT"] ** 2 * np.sqrt(2) * m["Gf"]
    mixed = vectors(LEFT, RIGHT) + vectors(RIGHT, LEFT)
    contact = 2 * m["ctt"] * vectors(RIGHT, RIGHT) + 2 * m["cQQ1"] * vectors(LEFT, LEFT)
    singlet = 1e-6 * (contact + m["cQt1"] * mixed) - yukawa_squared * exchange
    octet = 1e-6 * (m["cQt8"] * mixed + 2 * m["cQQ8"] * vectors(LEFT, LEFT))
    octet += 4 * np.pi * m["aS"] * vectors(GAMMA, GAMMA) / t
    return np.multiply.outer(singlet, SINGLET) + np.multiply.outer(octet, OCTET)


def squared_amplitude(momenta, parameters):
    """Averaged and symmetrised as by MadGraph; with gluons, but no photon or Z."""
    direct, crossed = (
        _direct(momenta[:2], order, parameters) for order in itertools.permutations(momenta[2:])
    )
    amplitude = direct - crossed.transpose(2, 1, 0, 3, 6, 5, 4, 7)
    return np.sum(np.abs(amplitude) ** 2) / (4 * 9 * 2)
