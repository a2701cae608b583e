"""The same events give the same sample, however they are stored, named or listed."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from fourtop.config import Cuts, Input, Sample
from fourtop.errors import DataError
from fourtop.selection.event_loop import count_events, write_events
from fourtop.selection.events_file import EventsFile
from fourtop.storage.inputs import expand
from support import delphes, nanoaod, physics, studies

EVENTS = [
    event | {"Weight": [{"Weight": event["Event"][0]["Weight"] * x} for x in (1.5, 0.5)]}
    for event in nanoaod.as_delphes(delphes.random_events(900, seed=5, jets=8))
]
CUTS = Cuts(btag_bit=1)


def selected(folder, sources, **input):
    write_events(sources, CUTS, folder / "events.root", 2, input=Input(**input))
    sample = Sample(role="background", files=["x"], cross_section=1, scale_weights=[[2, 2], [1, 1]])
    return studies.loaded(sample, folder / "events.root", CUTS)


def assert_same(sample, other, share=1):
    assert sample.events.jets.tolist() == other.events.jets.tolist()
    assert sample.events.leptons.tolist() == other.events.leptons.tolist()
    assert sample.jet_flavours.tolist() == other.jet_flavours.tolist()
    assert sample.cutflow == other.cutflow
    np.testing.assert_allclose(sample.weights, share * other.weights, 1e-6 * (share != 1))
    np.testing.assert_allclose(sample.scale_ratios, other.scale_ratios, 1e-6)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    sample = selected(folder, [delphes.write(folder / "in.root", EVENTS)])
    assert len(sample.events) == sum(bool(physics.cms_region(e, bit=1)) for e in EVENTS) > 100
    return sample


def test_other_names_of_the_tree_a_collection_and_a_leaf(tmp_path, plain, fourtop):
    def renamed(table, each):
        met = each(table["MissingET"], lambda x: {"Et": x["MET"], "Phi": x["Phi"]})
        kept = {name: table[name] for name in table.keys() - {"Jet"}}
        return kept | {"JetPUPPI": table["Jet"], "MissingET": met}

    events = [renamed(event, lambda rows, change: list(map(change, rows))) for event in EVENTS]
    collections = renamed(delphes.COLLECTIONS, lambda kinds, change: change(kinds))
    path = delphes.write(tmp_path / "in.root", events, collections, tree="reco")
    columns = {"Jet": "JetPUPPI", "MissingET.MET": "MissingET.Et"}
    assert_same(selected(tmp_path, [path], tree="reco", columns=columns), plain)
    with pytest.raises(DataError, match=r"the tree lacks Jet.Truth;"):
        selected(tmp_path, [path], tree="reco", columns=columns | {"Jet.Flavor": "Jet.Truth"})
    (tmp_path / "a.toml").write_text(
        '[input.columns]\nJet = "JetPUPPI"\nMissingET.MET = "MissingET.Et"'
    )
    options = "--settings", tmp_path / "a.toml", "--tree", "reco", "--btag-bit", 1, "--json"
    assert json.loads(fourtop("cutflow", path, *options).stdout) == plain.cutflow.to_json()


def test_nanoaod_loses_its_fakes_and_counts_the_events_before_its_skim(tmp_path, plain):
    path = nanoaod.write(tmp_path / "nano.root", EVENTS, 4 * plain.cutflow.sum_of_weights)
    assert_same(selected(tmp_path, [path], **nanoaod.INPUT), plain, share=0.25)
    for looser in ({"overlap_radius": 0}, {"muon_id_min": 0}, {"columns": {"Jet.Id": ""}}):
        assert selected(tmp_path, [path], **nanoaod.INPUT, **looser).cutflow != plain.cutflow


def test_nanoaod_data_weigh_one(tmp_path, plain):
    path = nanoaod.write(tmp_path / "data.root", EVENTS)
    flow = count_events([path], CUTS.selection(), input=Input(**nanoaod.INPUT))
    assert [row.sum_of_weights for row in flow.rows] == [row.events for row in plain.cutflow.rows]


def test_a_score_is_not_taken_for_tag_bits(tmp_path):
    path = delphes.write(tmp_path / "in.root", EVENTS)
    with pytest.raises(DataError, match=r"Jet.Mass is a score, not tag bits"):
        selected(tmp_path, [path], columns={"Jet.BTag": "Jet.Mass"})


@pytest.mark.parametrize(
    "names",
    [
        ["jobs é/*/*.root"],
        ["**/part?.root"],
        ["lists/all.txt"],
        ["jobs é\\2\\part2.root", "jobs é/[01]/*.root", "jobs é/3/part3.root"],
    ],
)
def test_patterns_and_lists_in_any_order(tmp_path, plain, names):
    folder = tmp_path / "run [1]"
    for index, part in enumerate([EVENTS[500:], [], EVENTS[:7], EVENTS[7:500]]):
        (folder / f"jobs é/{index}").mkdir(parents=True)
        delphes.write(folder / f"jobs é/{index}/part{index}.root", part)
    (folder / "lists").mkdir()
    lines = "\ufeff# all jobs\r\n../jobs é/3/part3.root \r\n\r\n../jobs é/[012]/*.root"
    (folder / "lists/all.txt").write_text(lines)
    assert_same(selected(tmp_path, expand(names, folder)), plain)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["in.root", "out*.root"], r"out\*.root: no file matches"),
        (["in.root", "*.root"], "already listed"),
        (["none.txt"], "none.txt: lists no file"),
        (["gap.txt"], "lost.root: no such file"),
        (["data\tttW.root"], "as an escape; write /"),
    ],
)
def test_no_name_goes_unnoticed(tmp_path, names, message):
    delphes.write(tmp_path / "in.root", EVENTS[:5])
    (tmp_path / "none.txt").write_text("# nothing\n")
    (tmp_path / "gap.txt").write_text("in.root\nlost.root\n")
    with pytest.raises(DataError, match=message):
        selected(tmp_path, expand(names, tmp_path))


@pytest.fixture
def served():
    """A folder, and its address on an XRootD server of our own."""
    if not shutil.which("xrootd"):
        pytest.skip("needs xrootd")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)  # xrootd will not run as the superuser
        user = ["-R", "nobody"] if os.geteuid() == 0 else []
        command = ["xrootd", "-p", str(port), "-I", "v4", "-a", name, *user, "-c", "cfg"]
        Path(name, "files").mkdir()
        Path(name, "cfg").write_text(f"all.export {name}/files r/o\nxrd.allow host localhost\n")
        with subprocess.Popen(command, cwd=name, stderr=subprocess.DEVNULL) as server:
            while server.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            assert server.poll() is None
            yield Path(name, "files"), f"root://127.0.0.1:{port}/{name}/files"
            server.kill()


@pytest.mark.starts_programs
def test_an_address_goes_to_root_and_a_changed_file_is_read_again(served, tmp_path, plain, fourtop):
    folder, address = served
    path = delphes.write(folder / "in.root", EVENTS, basket=50)
    assert_same(selected(tmp_path, expand([f"{address}/in.root"], tmp_path)), plain)
    with pytest.raises(DataError, match=r"in.root: already listed as root://"):
        selected(tmp_path, [f"{address}/in.root", path])
    assert (
        "lost.root: the file is absent"
        in fourtop("cutflow", f"{address}/lost.root", fails=True).stderr
    )

    table = '[samples.{0}]\nrole = "{0}"\nfiles = "{1}/in.root"\ncross_section = 1\n'
    (tmp_path / "a.toml").write_text(
        "".join(table.format(r, address) for r in ("signal", "background"))
    )
    arguments = "select", tmp_path / "a.toml", "--out", tmp_path / "out"
    assert ["up to date" in fourtop(*arguments).stderr for _ in range(2)] == [False, True]
    delphes.write(folder / "new", EVENTS[:100]).replace(path)
    fourtop(*arguments)
    assert EventsFile(tmp_path / "out/events/signal.root").cutflow.events == 100
