import contextlib
import gzip
import json
import math
import shutil

import pytest
import uproot

from fourtop.config import Cuts
from fourtop.errors import DataError
from fourtop.selection.event_loop import count_events, write_events
from support import delphes

EVENTS = delphes.random_events(300, seed=2)


def count(*paths):
    return count_events(paths, Cuts().selection(), 2)


@pytest.fixture
def good(tmp_path):
    return delphes.write(tmp_path / "good.root", EVENTS)


def test_a_truncated_file_is_refused_among_good_ones(good, tmp_path, fourtop):
    cut = tmp_path / "cut.root"
    cut.write_bytes(good.read_bytes()[: good.stat().st_size * 6 // 10])
    done = fourtop("cutflow", good, cut, fails=True)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert "cut.root: the file is damaged or unfinished" in done.stderr


@pytest.mark.parametrize("place", [3, 40, -8])
def test_a_damaged_basket_is_refused(good, place):
    with uproot.open(good) as file:
        key = file["Delphes/Jet.Eta"].basket_key(0)
    offset = key.fSeekKey + (key.fKeylen if place > 0 else key.fNbytes) + place
    content = bytearray(good.read_bytes())
    content[offset : offset + 4] = b"\xff\x00\xff\x7f"
    good.write_bytes(content)
    with pytest.raises(DataError, match=r"good.root, entry 0: branch Jet.Eta .* damaged"):
        count(good)


@pytest.mark.parametrize("place", [*range(-19, -1, 2), 0, 3, 6, 9, 14])
def test_a_damaged_basket_header_is_refused_or_harmless(good, place):
    """Its own fields are the last 19 bytes of its key, whose sizes are among the first."""
    wanted = count(good)
    with uproot.open(good) as file:
        key = file["Delphes/Jet.Mass"].basket_key(0)
    content = bytearray(good.read_bytes())
    content[key.fSeekKey + place % key.fKeylen] ^= 0x7F
    good.write_bytes(content)
    with contextlib.suppress(DataError):
        assert count(good) == wanted


def test_missing_branches_are_named(tmp_path):
    collections = {name: leaves for name, leaves in delphes.COLLECTIONS.items() if name != "Muon"}
    with pytest.raises(DataError, match=r"a.root: the tree lacks Muon.PT, Muon.Eta"):
        count(delphes.write(tmp_path / "a.root", EVENTS, collections))
    with pytest.raises(DataError, match=r"b.root: there is no tree named Delphes in it, but Other"):
        count(delphes.write(tmp_path / "b.root", EVENTS, tree="Other"))


def test_double_precision_leaves_give_the_same_counts(good, tmp_path):
    wide = {
        name: {leaf: kind.replace("f4", "f8") for leaf, kind in leaves.items()}
        for name, leaves in delphes.COLLECTIONS.items()
    }
    assert count(delphes.write(tmp_path / "wide.root", EVENTS, wide)) == count(good)


@pytest.mark.parametrize("compression", [None, uproot.LZ4(1), uproot.LZMA(1), uproot.ZSTD(1)])
def test_every_compression_gives_the_same_counts(good, tmp_path, compression):
    assert count(delphes.write(tmp_path / "c.root", EVENTS, compression=compression)) == count(good)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"MissingET": []}, "MissingET.MET is empty"),
        ({"Event": []}, "Event.Weight is empty"),
        ({"Event": [{"Weight": math.inf}]}, "Event.Weight holds a value that is not finite"),
        ({"Jet": [delphes.jet(math.nan)]}, "Jet.PT holds a value that is not finite"),
        ({"Muon": [delphes.lepton(eta=math.nan)]}, "Muon.Eta holds a value that is not finite"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, change, message):
    path = delphes.write(tmp_path / "bad.root", [*EVENTS[:7], EVENTS[7] | change, *EVENTS[8:]])
    with pytest.raises(DataError, match=f"bad.root, entry 7: {message}"):
        count(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'<LesHouchesEvents version="3.0">', "a Les Houches file"),
        (gzip.compress(b'<LesHouchesEvents version="3.0">', mtime=0), "a Les Houches file"),
        (b"\nHepMC::Version 2.06.09", "a HepMC file"),
        (b"", "the file is empty"),
        (b"hello", "not a ROOT file"),
        (b"root" + bytes(50), "the file is damaged"),
    ],
)
def test_other_formats_are_named(tmp_path, content, message):
    (tmp_path / "x.root").write_bytes(content)
    with pytest.raises(DataError, match=f"x.root: {message}"):
        count(tmp_path / "x.root")


def test_a_file_counts_once(good, tmp_path):
    (tmp_path / "link.root").symlink_to(good)
    with pytest.raises(DataError, match=r"link.root: already listed as .*good.root"):
        count(good, tmp_path / "link.root")
    copy = shutil.copy(good, tmp_path / "copy.root")
    with pytest.raises(DataError, match=r"good.root, entry (\d+): the same .*copy.root, entry \1;"):
        write_events([good, copy], Cuts(), tmp_path / "events.root")


def test_a_sample_of_empty_trees_is_refused(tmp_path):
    empty = delphes.write(tmp_path / "empty.root", [])
    assert count(empty).events == 0
    with pytest.raises(DataError, match=r"empty.root: no events at all"):
        write_events([empty], Cuts(), tmp_path / "events.root")


@pytest.mark.parametrize("name", ["é t'\"à.root", "run:1 [50%].root"])
def test_any_file_name_works(good, tmp_path, name, fourtop):
    done = fourtop("cutflow", shutil.copy(good, tmp_path / name), "--json")
    assert json.loads(done.stdout)["regions"] == count(good).to_json()["regions"]


@pytest.mark.parametrize("name", ["a#1.root", "a?.root", "$HOME.root"])
def test_a_name_that_root_would_misread_is_refused(good, tmp_path, name):
    with pytest.raises(DataError, match="open another file; rename it"):
        count(shutil.copy(good, tmp_path / name))


def test_the_files_of_a_sample_have_as_many_weights(good, tmp_path):
    other = delphes.write(tmp_path / "other.root", [delphes.event(weights=[1, 2])])
    with pytest.raises(
        DataError, match=r"other.root, entry 0: has 2 weights, and .*good.root has 0"
    ):
        write_events([good, other], Cuts(), tmp_path / "events.root")
