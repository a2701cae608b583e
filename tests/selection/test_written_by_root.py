"""Files with what only ROOT itself writes: offset maps, and the layouts of classes."""

import json
import subprocess

import pytest

from fourtop.config import Cuts
from fourtop.selection.event_loop import count_events
from support import delphes

pytestmark = pytest.mark.starts_programs

COPY = """
#include <ROOT/TIOFeatures.hxx>
%s
void copy() {
  TFile in("plain.root"), out("%s", "recreate");
  auto source = in.Get<TTree>("Delphes");
  auto tree = source->CloneTree(0);
  %s
  for (Long64_t entry = 0; entry < source->GetEntries(); ++entry) {
    source->GetEntry(entry);
    tree->Fill();
  }
  tree->Write();
}
"""
WITH_AN_OFFSET_MAP = """
  ROOT::TIOFeatures features;
  features.Set(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap);
  tree = new TTree("Delphes", "");
  tree->SetIOFeatures(features);
  static char space[64][4096];
  int used = 0;
  for (auto branch : TRangeDynCast<TBranch>(source->GetListOfBranches())) {
    auto leaf = static_cast<TLeaf*>(branch->GetListOfLeaves()->At(0));
    const TString type = leaf->GetTypeName();
    const char* code = type == "Float_t" ? "/F" : type == "Int_t" ? "/I" : "/i";
    branch->SetAddress(space[used]);
    tree->Branch(branch->GetName(), space[used++], TString(leaf->GetTitle()) + code, 2000);
  }
"""
WITH_PARTICLES = """
  auto particles = new TClonesArray("GenParticle");
  tree->Branch("Particle", &particles);
  particles->ConstructedAt(0);
"""


def particle(extra):
    """Delphes has added members to its classes without a new class version."""
    members = ", ".join(f"m{index}" for index in range(12 + extra))
    return (
        f"struct GenParticle : TObject {{ int PID, Status; float E, Px, Py, Pz, {members};"
        "ClassDefOverride(GenParticle, 2) };"
    )


@pytest.fixture
def plain(tmp_path):
    return delphes.write(tmp_path / "plain.root", delphes.random_events(600, seed=2))


def copied(plain, name, changes, declarations=""):
    plain.with_name("copy.C").write_text(COPY % (declarations, name, changes))
    command = ["root", "-l", "-b", "-q", "copy.C"]
    subprocess.run(command, cwd=plain.parent, check=True, capture_output=True)
    return plain.with_name(name)


def count(path):
    return count_events([path], Cuts().selection())


def test_an_offset_map_changes_nothing(plain):
    mapped = copied(plain, "mapped.root", WITH_AN_OFFSET_MAP)
    assert count(mapped) == count(plain)


def test_two_versions_of_delphes_are_read_together_and_quietly(plain, fourtop):
    paths = [copied(plain, f"{n}.root", WITH_PARTICLES, particle(n)) for n in (0, 3)]
    done = fourtop("cutflow", *paths, "--json")
    assert json.loads(done.stdout)["events"] == 1200
    assert done.stderr == ""
