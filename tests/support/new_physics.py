"""A toy analysis with every hypothesis, whose weights come from amplitudes written out here."""

import json

import numpy as np

from fourtop.hypotheses.weights import default_points
from support import delphes

MASSES = [500, 800]
COLLECTIONS = delphes.COLLECTIONS | {"Particle": delphes.PARTICLE}


def squared(point, pair_mass, ht):
    """Three helicities: one for each parity, and one in which the two interfere."""
    mass, width = point.get("MS", 1), point.get("WS", 1)
    propagator = 2e4 / (pair_mass**2 - mass**2 + 1j * mass * width)
    even, odd = (point.get(name, 0) ** 2 * propagator for name in ("xiEven", "xiA"))
    standard = 1 + point.get("Hhat", 0) * (ht / 250) ** 2
    return (
        abs(0.5 + 3 * even) ** 2 + abs(0.5 + 4 * odd) ** 2 + 0.5 * abs(standard + even - odd) ** 2
    )


def events(count, seed, jets, points=()):
    """With points, an event's jets grow with the mass of its hardest top pair."""
    made, rng = delphes.random_events(count, seed, jets), np.random.default_rng(seed)
    for event, pair_mass in zip(made, rng.uniform(360, 1100, count), strict=True):
        for jet in event["Jet"]:
            jet["PT"] = delphes.single(jet["PT"] * (pair_mass / 700 if jets > 6 else 1))
        ht = sum(jet["PT"] for jet in event["Jet"])
        event["Event"][0]["Weight"] = 1.0
        event["Weight"] = [{"Weight": squared(point, pair_mass, ht)} for point in points]
        # The first pair has that mass, and the others far more.
        momentum = np.sqrt(pair_mass**2 / 4 - 173**2)
        tops = [(6, momentum, 0), (-6, -momentum, 0), (6, 0, 3e4), (-6, 0, -3e4)]
        event["Particle"] = [
            {"PID": pid, "Status": 22, "Px": x, "Py": y, "Pz": 0, "E": np.hypot(173, x + y)}
            for pid, x, y in tops
        ]
    return made


def as_toml(value):
    return json.dumps(value).replace('":', '" =')


def write_analysis(folder, more=""):
    """Returns the file, and each sample's events."""
    samples = {
        "tttt": ("signal", 2500, 9, 1.0, []),
        "ttH": ("background", 6000, 5, 20.0, []),
        "oblique": ("hhat", 2500, 9, 1.0, default_points("hhat")),
        "heavy": ("scalar", 2500, 9, 1.0, default_points("scalar", MASSES)),
    }
    text, made = 'selection = "bsm"\nluminosities = [140, 3000]\n', {}
    for seed, (name, (role, count, jets, rate, points)) in enumerate(samples.items()):
        made[name] = events(count, seed, jets, points)
        delphes.write(folder / f"{name}.root", made[name], COLLECTIONS)
        text += f'[samples.{name}]\nrole = "{role}"\nfiles = ["{name}.root"]\n'
        text += f"cross_section = {rate}\n" + f"weights = {as_toml(points)}\n" * bool(points)
    text += (
        "[network]\nmembers = 1\nwidth = 16\ndepth = 1\n[training]\nepochs = 8\nbatch_size = 32\n"
    )
    (folder / "analysis.toml").write_text(
        text + "[split]\nfolds = 2\nvalidation_share = 0.25\n" + more
    )
    return folder / "analysis.toml", made
