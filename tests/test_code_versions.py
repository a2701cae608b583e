"""A change of the code redoes only the stages that it can affect."""

import hashlib
from pathlib import Path

import pytest

from fourtop.storage import code_versions

STAGES = "select", "train", "fit", "plot"


@pytest.mark.parametrize(
    ("source", "redone"),
    [
        ("macros/scan.C", ["plot"]),
        ("inference/toys.py", ["fit", "plot"]),
        ("cpp/likelihood", ["fit", "plot"]),
        ("taggers/cross_fit.py", ["train", "fit", "plot"]),
        ("cpp/selection", list(STAGES)),
    ],
)
def test_a_changed_source(monkeypatch, source, redone):
    digests, before = code_versions.source_digests(), list(map(code_versions.code_version, STAGES))
    assert source in digests
    monkeypatch.setattr(code_versions, "source_digests", lambda: digests | {source: "other"})
    pairs = zip(STAGES, before, strict=True)
    assert [stage for stage, old in pairs if code_versions.code_version(stage) != old] == redone


def test_compiled_code_goes_by_its_sources_and_not_by_where_it_was_built():
    sources = sorted((Path(__file__).parents[1] / "cpp/selection").glob("*.?pp"))
    joined = "".join(map(code_versions.file_digest, sources)).encode()
    assert code_versions.source_digests()["cpp/selection"] == hashlib.sha256(joined).hexdigest()
