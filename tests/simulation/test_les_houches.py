"""Reading the user's Les Houches and HepMC files, which needs no generator."""

import gzip
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fourtop.errors import ConfigError
from fourtop.runtime import progress
from fourtop.simulation import les_houches, supplied
from fourtop.simulation.gridpack import INTEGRAL, Integral
from support.les_houches import hepmc_text, les_houches_text


@pytest.fixture
def split(recipe, tmp_path):
    """Gives the parts and the integral of files with these bytes."""

    def run(*contents, keys="", suffix=".lhe", size=2):
        for index, content in enumerate(contents):
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / f"in{index}{suffix}").write_bytes(data)
        made = recipe(f'lhe = "in*{suffix}"\n{keys}')
        (target := tmp_path / "lhe").mkdir(exist_ok=True)
        supplied.split_les_houches(made, supplied.files_of(made), size, target, progress.ignore)
        return supplied.load_parts(target), Integral.load(target / INTEGRAL)

    return run


@settings(
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.integers(-3, 9), max_size=12), st.integers(1, 5), st.integers(200, 900))
def test_every_event_is_in_one_part(split, tmp_path, monkeypatch, more, size, block):
    monkeypatch.setattr(les_houches, "_BLOCK", block)
    weights = [40, *more]
    parts, _ = split(les_houches_text(weights), size=size)
    texts = [gzip.decompress((tmp_path / part.path).read_bytes()).decode() for part in parts]
    found = [re.findall(r"<event>\s*4 1 (\S+)", text) for text in texts]
    assert [int(weight) for part in found for weight in part] == weights
    assert [part.events for part in parts] == list(map(len, found))
    assert parts[0].pythia["Fourtop:weightUnit"] == sum(map(abs, weights)) / len(weights)


@pytest.mark.parametrize(
    ("saved", "suffix"),
    [
        (lambda text: gzip.compress(text.encode()), ".lhe.gz"),
        (lambda text: text.replace("\n", "\r\n"), ".lhe"),
        (lambda text: f'\ufeff<?xml version="1.0"?>\n{text}', ".lhe"),
        (lambda text: text.replace("<header>", "<header> café").encode("latin-1"), ".lhe"),
        (lambda text: text.replace("2.0 0.01", "0.2D+01 0.01"), ".lhe"),
    ],
)
def test_a_file_as_it_may_be_saved(split, saved, suffix):
    parts, integral = split(saved(les_houches_text()), suffix=suffix)
    assert [part.events for part in parts] == [2, 2, 1]
    assert (integral.cross_section, integral.error) == (2000, 10)


def test_without_a_stated_cross_section_it_is_the_mean_weight(split):
    assert split(les_houches_text([3, 3, 3, -3], picobarns=-1))[1].cross_section == 1500


def test_runs_of_one_process_count_by_their_events_however_they_are_normalised(split):
    summing = les_houches_text([2.2 / 3] * 3, picobarns=2.2)
    parts, integral = split(les_houches_text([2.0]), summing)
    assert integral.cross_section == pytest.approx(2150)
    assert [part.pythia["Fourtop:weightUnit"] for part in parts] == pytest.approx(
        [2, 2.2 / 3, 2.2 / 3]
    )


@pytest.mark.parametrize(
    ("header", "key", "value"),
    [
        ("  PYTHIA8 = parton_shower\n 0 = ickkw", "TimeShower:globalRecoil", True),
        ("file generated with POWHEG-BOX-V2", "POWHEG:veto", 1),
        (" 1 = ickkw ! 0 no matching\n 20.0 = xqcut", "JetMatching:qCut", 30),
        (" 0 = ickkw\n -1.0 = ktdurham", "JetMatching:merge", None),
    ],
)
def test_the_shower_follows_the_generator(split, header, key, value):
    assert split(les_houches_text(header=header))[0][0].pythia.get(key) == value


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([""], "in0.lhe: not a Les Houches file"),
        (["HepMC::Version 3"], "use `hepmc`"),
        ([les_houches_text([])], "has no events"),
        ([les_houches_text()[:-60]], "is cut short"),
        ([les_houches_text().removesuffix("</LesHouchesEvents>\n")], "is cut short"),
        ([les_houches_text(["nan"])], "other than numbers"),
        ([les_houches_text([1, -2])], "its weights sum to -1"),
        ([les_houches_text(beam=6800)], "at 13600 GeV, and simulation.energy is 13000"),
        ([les_houches_text(header="HERWIG6 = parton_shower")], "made for HERWIG6"),
        ([les_houches_text(header="PYTHIA8 = parton_shower\n3 = ickkw")], "such as FxFx"),
        ([les_houches_text(header="30 = ktdurham")], "CKKW-L"),
        ([les_houches_text(), les_houches_text(picobarns=5)], "from 2000 to 5000 fb"),
    ],
)
def test_a_file_that_would_give_wrong_events_is_refused(split, contents, message):
    with pytest.raises(ConfigError, match=r"analysis.toml: samples.x.lhe: .*" + re.escape(message)):
        split(*contents)


def test_hepmc_2_with_a_variation_in_front_needs_its_nominal_weight_named(recipe, tmp_path):
    text = hepmc_text(2, [1], 1).replace("U GEV", 'N 3 "MUR=0.5" "MUR=2" "Weight"\nU GEV')
    (path := tmp_path / "a.hepmc").write_text(text)
    with pytest.raises(ConfigError, match=r"MUR=0.5, may be a variation.*2 is Weight"):
        supplied.hepmc_part(recipe('hepmc = "a.hepmc"'), path)
    assert (
        supplied.hepmc_part(recipe('hepmc = "a.hepmc"\nnominal_weight = 2'), path).hepmc_version
        == 2
    )
