import re
from pathlib import Path

import pytest

from fourtop.config import Analysis, analysis_file
from fourtop.config.printing import preset_text
from fourtop.config.responses import scaling_of
from fourtop.errors import ConfigError
from fourtop.presets.scalings import TTH

EXAMPLES = Path(__file__).parents[1] / "examples"
VALID = """\
luminosities = [140]

[samples.tttt]
role = "signal"
files = ["tttt.root"]
cross_section = 12

[samples.ttH]
role = "background"
files = ["ttH.root"]
cross_section = 500.0
"""
RATE = "[systematics.rates.x]\nuncertainty = 0.1\n"
MORPHING = '[samples.eft]\nrole = "morphing"\nfiles = ["e.root"]\ncross_section = 1\n'
BSM = 'selection = "bsm"\n' + VALID
HHAT, SCALAR = (MORPHING.replace("morphing", role) for role in ("hhat", "scalar"))


def load(folder, text, **options):
    (folder / "analysis.toml").write_text(text, **options)
    return analysis_file.load(folder / "analysis.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            VALID.replace("cross_section", "crosssection"),
            "samples.tttt.crosssection: unknown key; did you mean `cross_section`?",
        ),
        (VALID.replace("luminosities", "luminosity"), "did you mean `luminosities`?"),
        (VALID + "seed = 1", "samples.ttH.seed: unknown key here; move it above"),
        (VALID + "[training]\nepoch = 3", "training.epoch: unknown key; did you mean `epochs`?"),
        (
            VALID + "filter = { jet_pt = 3 }",
            "samples.ttH.filter.jet_pt: unknown key; did you mean `jet_pt_min`?",
        ),
        (VALID + "[split]\nzzz = 3", "the keys here are method, folds"),
        (
            VALID.replace("= 12", '= "12"'),
            "samples.tttt.cross_section: must be a number, in fb, or text with a unit",
        ),
        (VALID.replace("= 12", '= "0,012 pb"'), "or text with a unit"),
        (VALID.replace("= 12", '= "12 Mb"'), "or text with a unit"),
        (VALID.replace("tttt.root", r"data\sample.root"), "write / between folders"),
        (VALID + '[input]\nformat = "nanoaod"', "give them as `btag_scores`"),
        (VALID + '[input.columns]\nJets = "x"', "reads no 'Jets'; did you mean Jet?"),
        (VALID + '[input.columns]\nMuon = ""', "cannot leave out Muon"),
        (VALID + "[input]\nbtag_scores = [0.3]\n[selection]\nbtag_bit = 1", "there are only 1"),
        (VALID.replace("= 12", "= true"), "must be a number"),
        (VALID.replace("= 12", "= -1"), "should be greater than 0, not -1"),
        (VALID.replace("= 12", "= nan"), "should be a finite number"),
        (
            VALID.replace("= 12", "= 1,2"),
            "not valid TOML: Expected newline or end of document after a statement (at line 6",
        ),
        (
            VALID.replace("cross_section = 12", ""),
            "samples.tttt.cross_section: this key is required",
        ),
        (
            VALID.replace('["tttt.root"]', "3"),
            "samples.tttt.files: must be a list in square brackets",
        ),
        (VALID.replace("[140]", "[140, 140.0]"), "luminosities: 140.0 is listed twice"),
        (
            VALID.replace('"background"', '"bkg"'),
            "should be 'signal', 'background', 'morphing', 'hhat' or 'scalar', not 'bkg'",
        ),
        (VALID.replace('"background"', '"signal"'), 'add a sample with role = "background"'),
        (VALID.replace("samples.ttH", 'samples."../x"'), "becomes a file name"),
        (VALID + MORPHING, "samples.eft: a morphing sample needs `weights`"),
        (
            VALID + MORPHING + "weights = [{}, {cTT = 1}]",
            "samples.eft.weights: no coefficient is named cTT; did you mean ctt?",
        ),
        (VALID + MORPHING + "weights = [{}, {ctt = 1}]", "do not determine the dependence on ctt"),
        (VALID + '[fit]\ncoefficients = ["ctt"]', "limits on ctt need a sample with weights"),
        (
            VALID + "filter = { lepton_pt_min = 15 }",
            "selection.lepton_pt_min: asks for events that samples.ttH.filter has removed",
        ),
        (VALID + "filter = { lepton_eta_max = 2.4 }", "selection.lepton_eta_max: asks for"),
        (VALID + "[tuning.part]\nwidth = 20", "tuning.part.width: must be a multiple of 8"),
        (VALID + "[tuning.bdt]\ndept = 2", "tuning.bdt.dept: unknown key; did you mean `depth`?"),
        (VALID + "[fit]\ntoys = 0", "fit: a 95% threshold needs at least 200 `toys`"),
        (VALID + "[systematics]\njet_energy_scale = 3", "less than or equal to 0.25"),
        (VALID + RATE + 'samples = ["tth"]', "rates.x.samples: 'tth' is none of tttt, ttH"),
        (VALID + RATE + "sample = []", "rates.x.sample: unknown key; did you mean `samples`?"),
        (VALID + "[templates.ttH]\nrates = [1]", "templates.ttH: that name is taken"),
        (VALID + "[templates.x]\nrates = [1, 2]", "`score_edges` needs 1 rising values"),
        (VALID + "[data]\nluminosity = 1", "data: give either `files` or `counts`"),
        (VALID + "[data]\nluminosity = 1\ncounts.bdt = [1]", "`taggers` does not list it"),
        (VALID + "filter = { btag_bit = 1 }", "selection.btag_bit: asks for"),
        (BSM + "filter = { jet_pt_min = 25 }", "selection.jet_pt_min: asks for"),
        (BSM + "filter = { sr2l_jets_min = 4 }", "selection.regions.2SSDL: asks for events that"),
        (BSM + "filter = { z_distance_min = 15 }", "selection.regions.3L: asks for events that"),
        (VALID + '[selection]\nname = "bsm"\nsr2l_ht_min = 5', 'is a cut of name = "cms"'),
        (VALID + "[selection]\nlepton_pt_by_rank = [10, 25]", "starts with the hardest lepton"),
        (VALID + '[selection]\nonly = ["SR2"]', "'SR2', which is none of SR2l"),
        (VALID + "[selection.regions.SR2l]", "give yours another name"),
        (VALID + "[selection.regions.a]\njet_min = 2", "did you mean `jets_min`?"),
        (VALID + "[selection.regions.a]\nht_min = 2\nht_max = 1", "`ht_max` is below `ht_min`"),
        (
            VALID + "filter = { sr2l_jets_min = 1 }\n[selection.regions.a]\nleptons_min = 2",
            "selection.regions.a: asks for events that samples.ttH.filter",
        ),
        (VALID + MORPHING + "weights = [{Hhat = 1}]", 'belongs to a sample with role = "hhat"'),
        (VALID + HHAT + "weights = [{}, {Hhat = 1}]", "give 3 values"),
        (VALID + SCALAR + "weights = [{}, {xiA = 1}]", "needs a mass MS"),
        (VALID + SCALAR + "weights = [{}, {xiA = 1, MS = 500, WS = 50}]", "two values of xiEven"),
        (
            VALID + "uncertainty = 30",
            'uncertainty: must be a share below 2, such as 0.3, or "free"',
        ),
        (
            VALID.replace("= 12", '= 12\nuncertainty = "free"'),
            "the strength floats a signal's rate",
        ),
        (VALID + 'scaling = { "ctt^3" = 1 }', "scaling: ctt^3 exceeds its coefficients' `power`"),
        (VALID + "scaling = { ctG = 1 }", "needs a table [coefficients.ctG]"),
        (VALID + MORPHING + 'weights = [{}]\nvaries = "tth"', "varies: 'tth' is none of tttt, ttH"),
        (VALID + '[coefficients."a b"]', "start the name with a letter"),
        (VALID + '[selection]\ncut = "njets > 3"', "selection.cut: "),
        (VALID + '[selection]\nname = "none"', "there is no signal region"),
        (VALID + "[selection]\nloose_leptons_max = 0", "finds no loose lepton"),
        (
            VALID + "[selection.regions.a]\nbins = { ht = [0, 500] }",
            "a tagger bins the signal regions",
        ),
        (VALID + "[selection.regions.a]\nbins = { ht = [500, 0] }", "two or more, rising"),
        (VALID + "[data]\nluminosity = 1\ncounts.SR2l = 4", "counts by region need taggers = []"),
        (VALID + '[systematics.objects.x]\nof = "jets"', "give either `scale` or `smearing`"),
        (VALID + "[two_higgs]", 'two_higgs: this needs a sample with role = "scalar"'),
    ],
)
def test_a_fault_is_placed_and_explained(tmp_path, text, message):
    with pytest.raises(ConfigError, match=r"^\S*analysis.toml: [^\n]*" + re.escape(message)):
        load(tmp_path, text)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_example_loads(path):
    assert analysis_file.load(path, is_whole="minor" not in path.name).plan.to_simulate


def test_the_printed_coefficients_change_nothing_when_pasted(tmp_path):
    plain, pasted = (load(tmp_path, VALID + x).plan for x in ("", preset_text("coefficients")))
    assert list(pasted.coefficients) == plain.known_coefficients
    assert all(pasted.coefficient(n) == plain.coefficient(n) for n in pasted.coefficients)


def test_a_missing_file_gets_a_suggestion_before_any_work(tmp_path, fourtop):
    (tmp_path / "ttt.root").touch()
    path = load(tmp_path, VALID).path
    done = fourtop("run", path, "--out", tmp_path / "out", fails=True)
    assert re.search(r"samples.tttt.files: .*no such file; did you mean ttt.root\?", done.stderr)
    assert not (tmp_path / "out").exists()


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, VALID, encoding="utf-8-sig", newline="\r\n") == load(tmp_path, VALID)
    with pytest.raises(ConfigError, match="not UTF-8"):
        load(tmp_path, VALID, encoding="utf-16")


@pytest.mark.parametrize("text", ["0.35 pb", "350fb", " 3.5e-4 nb", "350000 ab", "3.5E-7 µb"])
def test_a_cross_section_with_a_unit(tmp_path, text):
    plan = load(tmp_path, VALID.replace("500.0", f'"{text}"')).plan
    assert plan.samples["ttH"].cross_section == 350


def test_recorded_settings_mean_the_same_when_read_again(tmp_path):
    analysis = load(tmp_path, VALID + "filter = { lepton_pt_min = 7 }").analysis()
    assert Analysis(**analysis.settings()).settings() == analysis.settings()
    assert analysis.settings()["samples"]["ttH"]["filter"] == {"lepton_pt_min": 7}


def test_only_the_sample_named_tth_scales_by_default(tmp_path):
    assert scaling_of(load(tmp_path, VALID).plan, "ttH") == TTH
    assert scaling_of(load(tmp_path, VALID + "scales_like_tth = false").plan, "ttH") == {}
    assert scaling_of(load(tmp_path, VALID.replace("s.ttH", "s.ttW")).plan, "ttW") == {}
