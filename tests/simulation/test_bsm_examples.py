"""Small versions of examples/bsm-*.toml. Four tops come from quarks alone, which is quick."""

import json
import re
from pathlib import Path

import pytest

from fourtop.theory.scalar import pair_width

pytestmark = pytest.mark.generators

EXAMPLES = Path(__file__).parents[2] / "examples"
AT_ONE_SCALE = "run_card = { dynamical_scale_choice = 4 }\n"
QUARKS = f'process = "u u~ > t t~ t t~ QED<=2 / a z"\n{AT_ONE_SCALE}k_factor = 40'
SIZES = {"20_000": 2500, "24_000": 6000, "30_000": 2000}
SMALL = """
pythia = { "PartonLevel:MPI" = false }
[split]
folds = 2
validation_share = 0.35
[network]
members = 1
[training]
epochs = 10
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, fourtop):
    folder = tmp_path_factory.mktemp("bsm")

    def small(name):
        text = (EXAMPLES / f"bsm-{name}.toml").read_text().replace('process = "tttt"', QUARKS)
        text = re.sub(r"\[samples\.(tt[WZ]|\w+bb)\][^\[]*", "", text)
        text = re.sub(r"events = (.*)", lambda found: f"events = {SIZES[found[1]]}", text)
        text = text.replace("500, 600, 700, 800, 900, 1000", "610")
        more = "[hhat]\nht_min = 300\n" * (name == "hhat")
        (folder / "a.toml").write_text(text.replace('"flat-btag"', f'"flat-btag"{SMALL}{more}'))
        fourtop("run", folder / "a.toml", "--out", folder / "out")
        return json.loads((folder / "out/results.json").read_text())["taggers"]

    return small


def test_sm_four_tops(run):
    taggers = run("four-tops")
    assert list(taggers) == ["hgnn", "edgeconv"]
    for found in taggers["hgnn"]["channels"].values():
        assert found["auc"] > 0.65
        reach = [count["reach"]["2"] for count in found["counting"]["139"].values()]
        assert reach[0] < reach[-1]


def test_hhat(run):
    found = run("hhat")["hgnn"]["hhat"]
    assert found["rate"]["quadratic"][0] > 5 * found["rate"]["quadratic"][1]
    early, _, late = (limit["expected"][2] for limit in found["limits"].values())
    assert 0.02 < late < early < 0.5


def test_the_scalar_at_narrow_widths_is_that_which_is_made_on_its_shell(run, simulate):
    found = run("scalar")["hgnn"]
    table = '[samples.{0}]\nrole = "signal"\nprocess = "{1}"\nevents = 10\nparameters = {{ {2} }}\n'
    processes = {
        "even": ("u u~ > t t~ s0", "xiEven = 1, MS = 610, WS = 1"),
        "odd": ("u u~ > t t~ a0", "xiA = 1, MS = 610, WS = 1"),
        "ttH": ("p p > t t~ s0", "xiEven = 1, MS = 510, WS = 1"),
        "ttA": ("p p > t t~ a0", "xiA = 1, MS = 510, WS = 1"),
    }
    tables = (
        table.format(n, *keys) + AT_ONE_SCALE * ("u~" in keys[0]) for n, keys in processes.items()
    )
    samples = simulate("".join(tables))
    on_shell = {name: sample.record["cross_section"] for name, sample in samples.items()}
    assert 8 < on_shell["ttH"] < 10.5  # two public scans have 8 to 10, and 11 to 14
    assert 11 < on_shell["ttA"] < 14.7
    for parity in ("even", "odd"):
        narrow, wider, _ = (
            point["cross_sections"]["resonance"] + [point["width"] * 610]
            for point in found["scalar"]["points"]
            if point["parity"] == parity
        )
        # Off the shell, the rate times the width has a part that grows with the width.
        value, error = (2 * narrow[0] * narrow[2] - wider[0] * wider[2], 2 * narrow[1] * narrow[2])
        assert value / 40 == pytest.approx(
            on_shell[parity] * pair_width(parity, 610), abs=3 * error / 40
        )
        assert 3 * error < 0.6 * value
    assert len(found["two_higgs"]["exclusions"]) == 3
