"""A coefficient is known by its model, its block and Λ."""

import re

import pytest

from fourtop.errors import DataError
from fourtop.presets.coefficients import TABLES
from fourtop.selection.weight_names import Wanted, name_weights

SMEFTSIM = "Block smeft\n 44 0.0 # cQQ1\n 45 0.0 # ctG\n 48 0.0 # ctt\n"
TOP_GROUP = (
    "Block dim6\n 1 2000.0 # Lambda\nBlock dim64f\n 20 0.0 # cQQ1\n 21 0.0 # cQQ8\n 22 0.0 # ctt1\n"
)
CTT = [{}, {"ctt": 1}, {"ctt": -1}]


def header(card, *contents, attributes=""):
    weights = "".join(
        f"<weight id='w{i}' {attributes}>{text}\n</weight>\n" for i, text in enumerate(contents)
    )
    group = f"<weightgroup name='mg_reweighting'>\n{weights}</weightgroup>"
    return f"<LesHouchesEvents>\n<slha>\n{card}</slha>\n<initrwgt>\n{group}\n</initrwgt>\n"


def scan(card, key):
    return header(card, "", *(f"set param_card {key} {value}" for value in (1, -1, 2)))


def launches(*lines):
    return "".join(f"launch\n{line}\n" for line in lines)


@pytest.fixture
def named(tmp_path):
    def read(*texts, parameters=tuple(TABLES), generated_at=None):
        paths = [tmp_path / f"{index}.dat" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return name_weights(paths, Wanted(parameters), generated_at)

    return read


@pytest.mark.parametrize(
    ("card", "key", "name", "unit"),
    [
        (SMEFTSIM, "smeft 44", "cQQ1", 1),
        (TOP_GROUP, "dim64f 20", "cQQ1", 0.125),
        (TOP_GROUP, "dim64f 21", "cQQ8", 0.125),
        (TOP_GROUP, "dim64f 22", "ctt", 0.25),
    ],
)
def test_points_are_in_smeftsims_convention_at_one_tev(named, card, key, name, unit):
    found = named(scan(card, key))
    assert found["weights"] == [{}, *({name: unit * value} for value in (1, -1, 2))]
    assert any("converted" in note for note in found["weight_header"]["notes"]) == (unit != 1)


@pytest.mark.parametrize("line", ["set smeft 48 {}", "set ctt = {}", "set param_card SMEFT 48 {}"])
def test_each_form_of_a_set(named, line):
    assert named(launches(*map(line.format, (0, 1, -1))), SMEFTSIM)["weights"] == CTT


def test_a_tiny_value_is_zero_and_the_unused_weights_are_noted(named):
    lines = [f"set ctt {c}\nset ctG {other}" for other in (1e-50, 1) for c in (1e-50, 1, -1)]
    found = named(launches(*lines), generated_at={"ctt": 1, "ctG": 1})
    assert (found["weights"], found["weight_places"]) == (CTT, [0, 1, 2, -1, -1, -1])
    assert "3 weights are unused, since they move ctg" in found["weight_header"]["notes"]


def test_a_background_has_scales_and_no_points_in_any_model(named):
    found = named(header(TOP_GROUP, "", attributes='MUR="2.0" MUF="1.0"'), parameters=[])
    assert (found["weights"], found["scale_weights"]) == ([], [[2, 1]])


def test_powhegs_scales(named):
    lines = (f" renscfact={x} facscfact={x} " for x in ("1d0", "2d0", "0.5d0"))
    assert named(header("", *lines), parameters=[])["scale_weights"] == [[2, 2], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (scan("Block smeft\n 31 0.0 # cqq1\n", "smeft 31"), "without a separate third generation"),
        (scan("Block mine\n 1 0.0 # ctt\n", "mine 1"), "its convention is unknown"),
        (launches("set cQQ1 0", "set cQQ1 1"), "SMEFT@NLO's cQQ1 is twice SMEFTsim's"),
        (scan(SMEFTSIM.replace("45 0.0", "45 1.0"), "smeft 48"), "no weight has ctg at zero"),
        ("", "the file is empty"),
        (header(SMEFTSIM, "standard", "plus"), "has only labels for its weights"),
        (
            launches("set ctt 0\nchange process p p > t t~ t t~ NP^2==1", "set ctt 1"),
            "line 4: this weight is of another process",
        ),
        (
            "change process p p > t t~ t t~ NP^2==1\n" + launches("set ctt 0", "set ctt 1"),
            "only a part of the squared amplitude (NP^2==1)",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_our_coefficient_or_not_a_rate_is_refused(named, text, message):
    with pytest.raises(DataError, match=re.escape(message)):
        named(text)
