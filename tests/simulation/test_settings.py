import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourtop.config import Sample, analysis_file
from fourtop.errors import ConfigError
from fourtop.presets import processes
from fourtop.presets.coefficients import usual_points
from fourtop.results.notes import notes
from fourtop.simulation import cards
from fourtop.simulation.gridpack import _parameters
from fourtop.simulation.recipe import model_files
from fourtop.simulation.user_model import for_its_model, placeholders
from fourtop.theory.param_card import ParamCard
from support import templates as models

TTH = 'process = "ttH"\n'
RUN2 = '[simulation]\ndetector = "run2"\n'
SCALAR = 'process = "tttt"\nrole = "scalar"\n'


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('process = "ttHH"', "samples.x.process: no process is named 'ttHH'. Did you mean ttH?"),
        ("process = 4", "samples.x.process: must be a name"),
        ("", "samples.x.process: this key is required"),
        ('process = "p p > t t~ [QCD]"', "leading order"),
        ('process = "p p > t t~ t t~ NP^2==1"', "a part of the squared amplitude"),
        ('process = "p p > t t~; shell ls"', "neither a MadGraph process nor"),
        ('process = ["p p > t t~", "!ls > x"]', "neither a MadGraph process nor"),
        ('process = "p p > t t~\\nlaunch"', "'launch' is neither"),
        ('process = ["define v = w+ w-"]', "needs a process line"),
        (TTH + 'files = ["a.root"]', "samples.x.files: a sample has either `files` or a `process`"),
        (TTH + "cross_section = 500", "samples.x.cross_section: the simulation finds this itself"),
        (TTH + "energy = 14000", "samples.x.energy: unknown key here; move it to the table [sim"),
        (TTH + "extra_jet = 1", "did you mean `extra_jets`?"),
        ('process = "tZ"\nextra_jets = 1', "`extra_jets` is for ttW, ttZ, ttH"),
        (TTH + 'role = "hhat"', 'a hhat sample has process = "tttt"'),
        (TTH + 'coefficients = ["ctG"]', "one of your own needs a table [coefficients.ctG]"),
        (TTH + "run_card = { ebeam1 = 7000 }", "sets ebeam1 itself; use simulation.energy"),
        (TTH + 'run_card = { ptj = "1\\n2 = ptb" }', "samples.x.run_card.ptj: must be a number"),
        (TTH + 'run_card = { global_flag = "$(shell ls)" }', "must be a number"),
        (TTH + "parameters = { MT = 172, mt = 171 }", "MT is given twice"),
        (TTH + "parameters = { xiEven = 1, MS = 700 }", "give its mass MS and its width WS"),
        (TTH + "masses = [500]", '`masses` belongs to a sample with role = "scalar"'),
        (SCALAR + "masses = [300]", "masses[0]: should be greater than or equal to 360"),
        (SCALAR + "masses = 500", "samples.x.masses: must be a list"),
        (SCALAR + "[scalar]\nwidths = [0.5]", "do not reach a width of 0.5 of the mass"),
        (TTH + "[selection.regions.a]", 'a: asks for events that samples.x.decays = "same-sign"'),
        (TTH + "[simulation]\nenergy = 13.6", "simulation.energy: is in GeV"),
        (TTH + '[simulation]\npythia = { "24:onMode" = false }', "normalisation would not follow"),
        (TTH + '[simulation]\npythia = { "Random:seed" = 1 }', "sets Random:seed itself"),
        (TTH + "[selection]\nlepton_pt_min = 7", "the detector card of samples.x has removed"),
        ("events = 0\n" + TTH, "samples.x.events: must be a whole number from 1"),
        ("events = { selected = 5 }\n" + TTH, "a table such as { effective = 500 }"),
        ('process = "flips"', 'its rate needs simulation.detector = "run2"'),
        (f'process = "flips"\ndecays = "inclusive"\n{RUN2}', "flips chooses its own decays"),
        (SCALAR + 'sampling = "weighted"', "sampling: its cross sections need every event"),
        (f'{TTH}{RUN2}[selection]\nname = "bsm"', "electron_isolation_max: the run2 detector"),
        (f"{TTH}{RUN2}[selection]\nlepton_pt_min = 7", "use loose_lepton_pt_min"),
        (TTH + '[simulation]\npdf = "../a"', "simulation.pdf: "),
        ('lhe = "a"\n' + TTH, "samples.x.process: a sample has one of `files`, `process`, `lhe`"),
        ('lhe = "a"\nhepmc = "b"', "name files in either `lhe` or `hepmc`"),
        ('lhe = "a"\nrole = "morphing"', "give Delphes `files` and `weights_from`"),
        ('hepmc = "a"\nsampling = "plain"', "showered already; remove `sampling`"),
        ('files = ["a.root"]\ncross_section = 1', "samples.x.events: belongs to a sample that has"),
    ],
)
def test_a_fault_is_placed_and_explained(recipe, keys, message):
    with pytest.raises(ConfigError, match=r"^\S*analysis.toml: [^\n]*" + re.escape(message)):
        recipe(keys)


def test_lines_pasted_from_a_madgraph_script_serve(recipe):
    pasted = (
        'process = """\r\ndefine v = w+ w-\r\ngenerate p p > t t~ v\r\nadd process  p p > t t~ z"""'
    )
    assert recipe(pasted).hard.lines == ["define v = w+ w-", "p p > t t~ v", "p p > t t~ z"]


def test_extra_jets_come_before_the_excluded_particles(recipe):
    hard = recipe('process = "TTZ"\nextra_jets = 2').hard
    assert hard.lines == [f"p p > t t~ lep+ lep-{jets} / h" for jets in ("", " j", " j j")]
    assert hard.unmatched_lines == hard.lines[:1]


def test_every_named_process_passes_the_checks_on_a_users_lines():
    for process in processes.PROCESSES.values():
        assert processes.find(list(process.lines)).lines == process.lines


def test_no_two_chunks_or_samples_share_a_seed(recipe):
    recipes = recipe(TTH, "a"), recipe(TTH, "b"), recipe(TTH + "[simulation]\nseed = 1", "a")
    seeds = [r.seed(i) for r in recipes for i in range(2000)] + [r.hard.seed for r in recipes]
    assert len(set(seeds)) == len(seeds)
    assert 0 < min(seeds) <= max(seeds) <= 900_000_000


@pytest.mark.parametrize(
    ("keys", "is_weighted"),
    [
        (TTH, True),
        (TTH + 'sampling = "plain"', False),
        (TTH + 'decays = "inclusive"', False),
        (SCALAR, False),
        (TTH + '[simulation]\npythia = { "PartonLevel:all" = false }', False),
    ],
)
def test_sampling_is_weighted_where_only_selected_events_are_wanted(recipe, keys, is_weighted):
    assert recipe(keys).shower.is_weighted == is_weighted


@pytest.mark.parametrize(
    ("energy", "k_factor", "count"), [(14e3, 1.28, 1), (13e3, 1.28, 0), (14e3, 2, 0)]
)
def test_a_k_factor_from_another_energy_is_noted(tmp_path, energy, k_factor, count):
    tables = {"samples": {"x": {"role": "signal", "process": "ttH", "events": 1}}}
    file = analysis_file.of_tables(
        tmp_path / "a", tables | {"simulation": {"energy": energy}}, False
    )
    made = Sample(role="signal", files="a.root", cross_section=1, k_factor=k_factor)
    found = list(notes(file.analysis({"x": made}), [], {}))
    assert (
        sum("its K-factor of 1.28 is for 13 TeV: the NLO value" in note for note in found) == count
    )


def test_a_morphing_sample_is_generated_with_the_operators_that_it_varies(recipe):
    morphing = 'role = "morphing"\nprocess = "tttt"\n'
    assert recipe(morphing).hard.parameters == {"ctt": 1, "cQQ1": 1, "cQt1": -1.5, "cQt8": 3}
    few = recipe(morphing + "weights = [{}, { ctt = 1 }, { ctt = -1 }]\nparameters = { CTT = 2 }")
    assert few.hard.parameters == {"CTT": 2}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1, 1), min_size=6, max_size=6))
def test_the_default_points_give_any_rate_to_single_precision(shares):
    ranges = {"ctt": 3, "cQQ1": 3, "cQt1": 6, "cQt8": 10, "ctHRe": 40, "ctHIm": 40}
    point = {name: share * ranges[name] for name, share in zip(ranges, shares, strict=True)}
    amplitudes, points = np.random.default_rng(0).normal(size=(20, 8)), usual_points()
    stored = np.array([models.rate(amplitudes, p) for p in points], np.float32)
    morphed = stored @ models.morphing(points).mixture(point)
    assert morphed == pytest.approx(models.rate(amplitudes, point), 1e-3)


def test_the_spare_points_are_not_needed():
    morphing = models.morphing(usual_points()[:-2])
    assert morphing.determines(list(morphing.coefficients))


def test_a_users_coefficient_is_set_by_its_parameter_in_every_order_of_the_process(recipe):
    table = '[coefficients.k]\nparameter = "ymt"\noffset = 173\nfactor = 10\nstep = 2'
    made = recipe(TTH + f'coefficients = ["k"]\n{table}')
    assert (made.hard.lines, made.hard.parameters) == (["p p > t t~ h QED<=99"], {"ymt": 193})
    assert made.shower.points[:3] == [{"ymt": 173}, {"ymt": 193}, {"ymt": 153}]


def test_a_users_model_is_copied_without_its_pickles(recipe, tmp_path):
    with pytest.raises(ConfigError, match=r"samples.x.model: .*no UFO folder"):
        model_files(recipe(TTH + 'model = "ufo"'))
    (tmp_path / "ufo").mkdir()
    for name in ("particles.py", "py3_model.pkl", "restrict_massless.dat"):
        (tmp_path / "ufo" / name).touch()
    names = [path.name for path in model_files(recipe(TTH + 'model = "ufo"'))]
    assert names == ["particles.py", "restrict_massless.dat"]
    with pytest.raises(ConfigError, match="choose one such as massless"):
        model_files(recipe(TTH + 'model = "ufo"\nrestriction = "masless"'))


def user_model(folder, restriction, block="SMEFT"):
    """Its operators are zero by default, and its restriction has them at placeholders."""
    (folder / "ufo").mkdir()
    (folder / "ufo/particles.py").touch()
    codes = {"cQQ1": 44, "cQQ8": 45, "ctt": 48}
    parameters = [(name, 0, block, code) for name, code in codes.items()] + [("MB", 4, "MASS", 5)]
    (folder / "ufo/parameters.py").write_text(
        "".join(
            f"{name} = Parameter(name = '{name}', nature = 'external', value = {value},\n"
            f"    lhablock = '{own}', lhacode = [ {code} ])\n"
            for name, value, own, code in parameters
        )
    )
    lines = (f" {codes[name]} {value} # {name}\n" for name, value in restriction.items())
    (folder / "ufo/restrict_some.dat").write_text(f"Block {block}\n{''.join(lines)}")
    return 'process = "tttt"\nmodel = "ufo"\nrestriction = "some"\n'


def test_a_models_placeholders_are_zero_unless_the_user_sets_them(recipe, tmp_path):
    keys = user_model(tmp_path, {"cQQ1": 0.11, "cQQ8": 0.12, "ctt": 0.13})
    text = "Block smeft\n 44 0.11 # cQQ1\n 45 0.12 # cQQ8\n 48 0.13 # ctt\n"
    card = _parameters(recipe(keys + "parameters = { ctt = 2 }"), ParamCard(text))
    assert [card[name] for name in ("cQQ1", "cQQ8", "ctt")] == [0, 0, 2]


def test_a_placeholder_that_madgraph_would_fix_is_refused(recipe, tmp_path):
    with pytest.raises(ConfigError, match=r"restriction: its card has cqq8 at 1, so MadGraph"):
        placeholders(recipe(user_model(tmp_path, {"cQQ8": 1})))


def test_points_are_converted_to_the_models_convention(recipe, tmp_path):
    keys = user_model(tmp_path, {"cQQ1": 0.11}, "DIM64F") + 'role = "morphing"\n'
    made = for_its_model(recipe(keys + "weights = [{}, { cQQ1 = 1 }, { cQQ1 = -1 }]"), tmp_path)
    assert made.shower.points == [{}, {"cQQ1": 2}, {"cQQ1": -2}]


PARAM_CARD = """\
Block mass
    6 1.730000e+02 # MT
  24 8.041900e+01 # w+ : cmath.sqrt(MZ)
  22 0.000000e+00 # a : 0.0
Block sminputs
    3 1.180000e-01 # aS (Note that Parameter not used if you use a PDF set)
Block mixing
    1 2 5.000000e-01 # V12
DECAY   6 1.491500e+00 # WT
DECAY   8 1.491500e+00 # tp : WT
Block QNUMBERS 9000035  # s0
        1 0  # 3 times electric charge
"""


def test_the_param_card_has_only_the_free_parameters():
    card = ParamCard(PARAM_CARD)
    keys = [card.key(name) for name in ("mt", "aS", "V12", "WT")]
    assert keys == ["MASS_6", "SMINPUTS_3", "MIXING_1_2", "DECAY_6"]
    assert not any(name in card for name in ("w", "a", "3"))
    card["MT"] = 172.5
    assert ParamCard(card.text())["MT"] == 172.5
    assert card.text().splitlines()[2:] == PARAM_CARD.splitlines()[2:]


def test_a_particle_that_shares_a_width_follows_it():
    card = ParamCard(PARAM_CARD)
    card["WT"] = 2
    card.add_decay("WT", (5, 24))
    assert re.findall(r"DECAY +(\d) 2.0+e\+00 .*\n  1.0 2 5 24\n", card.text()) == ["6", "8"]


def test_a_run_card_value_replaces_its_own_line_only():
    card = " 20 = ptj ! ptj = x\n -1 = ptjmax\n# 5 = ptj\n"
    edited = cards.edit_run_card(card, {"ptj": 0, "mmll": 10})
    values = [cards.run_card_value(edited, key) for key in ("ptj", "ptjmax", "mmll", "ptb")]
    assert values == ["0", "-1", "10", None]
