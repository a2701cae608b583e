"""NanoAOD as CMS has written it over the years."""

import json

import awkward as ak
import numpy as np
import pytest
import uproot

from fourtop.config import Cuts, Input
from fourtop.errors import DataError
from fourtop.selection.event_loop import count_events
from support import delphes, nanoaod

EVENTS = nanoaod.as_delphes(delphes.random_events(200, seed=5, jets=8))


def count(*paths, **input):
    return count_events(paths, Cuts(btag_bit=1).selection(), input=Input(**nanoaod.INPUT, **input))


def changed(path, change):
    """Written again, with this done to its branches."""
    return nanoaod.write(path, EVENTS, 100, change=change)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return count(nanoaod.write(tmp_path_factory.mktemp("nano") / "v9.root", EVENTS, 100))


@pytest.mark.starts_programs
def test_version_15_needs_no_settings(tmp_path, plain, fourtop):
    def as_version_15(branches):
        jets = branches["Jet"][branches["Jet"].jetId > 0]
        branches["Jet"] = ak.without_field(jets, "jetId")
        branches |= {f"PFMET_{leaf}": branches.pop(f"MET_{leaf}") for leaf in ("pt", "phi")}

    done = fourtop("cutflow", changed(tmp_path / "v15.root", as_version_15), "--json")
    assert json.loads(done.stdout) == plain.to_json()


def test_the_jet_id_is_a_bit_field(tmp_path, plain):
    def without_the_tight_bit(branches):
        jets = branches["Jet"]
        branches["Jet"] = ak.with_field(jets, ak.where(jets.jetId > 0, 6, 4), "jetId")

    assert count(changed(tmp_path / "a.root", without_the_tight_bit)) == plain


def test_a_value_that_no_cut_looks_at_may_be_anything(tmp_path, plain):
    def isolation(below):
        def change(branches):
            own = branches["Electron"]
            values = ak.where(own.pt < below, np.nan, own.pfRelIso03_all)
            assert ak.any(np.isnan(values))
            branches["Electron"] = ak.with_field(own, values, "pfRelIso03_all")

        return change

    assert count(changed(tmp_path / "soft.root", isolation(9))) == plain
    with pytest.raises(DataError, match="Electron_pfRelIso03_all holds a value that is not finite"):
        count(changed(tmp_path / "hard.root", isolation(50)))


def test_simulation_without_its_weights_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"Runs shows that this is simulation, .* lacks genWeight"):
        count(changed(tmp_path / "a.root", lambda branches: branches.pop("genWeight")))


@pytest.mark.starts_programs
def test_an_rntuple_is_called_one(tmp_path, fourtop):
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Events", {"MET_pt": np.ones(3, "f4")})
    assert "Events is an RNTuple" in fourtop("cutflow", tmp_path / "a.root", fails=True).stderr
