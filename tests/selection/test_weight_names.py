import gzip
import re

import numpy as np
import pytest

from fourtop.config import Cuts, analysis_file
from fourtop.errors import FourtopError
from fourtop.selection.event_loop import write_events
from support import delphes, studies
from support.templates import morphing

# As MadGraph 3.5 writes it. The events were generated at ctt = 1.
HEADER = """\
<LesHouchesEvents version="3.0">
<header>
<slha>
Block smeft
    4 0.000000e+00 # ctG
    5 1.000000e+00 # ctt
Block smeftcutoff
    1 1.000000e+03 # LambdaSMEFT
Block mass
    6 1.730000e+02 # MT
</slha>
<initrwgt>
<weightgroup name="Central scale variation" combine="envelope">
<weight id="1" MUR="0.5" MUF="0.5" PDF="247000" > MUR=0.5 MUF=0.5  </weight>
<weight id="2" MUR="0.5" MUF="0.5" DYN_SCALE="1" PDF="247000" > MUR=0.5 MUF=0.5 </weight>
<weight id="3" MUR="2.0" MUF="2.0" PDF="247000" > MUR=2.0 MUF=2.0  </weight>
<weight id="4" MUR="1.0" MUF="1.0" PDF="247001" > PDF=247000 MemberID=1 </weight>
</weightgroup>
<weightgroup name='mg_reweighting' weight_name_strategy='includeIdInWeightName'>
<weight id='sm'>set param_card smeft 5 0.0 # orig: 1.0
</weight>
<weight id='same'></weight>
<weight id='other'>set param_card smeft 4 1.0 # orig: 0.0
</weight>
<weight id='minus'>set param_card smeft 5 -1.0 # orig: 1.0
</weight>
<weight id='lighter'>set param_card mass 6 170.0 # orig: 173.0
</weight>
<weight id='far'>set param_card smeft 5 8.0 # orig: 1.0
set param_card smeftcutoff 1 2000.0 # orig: 1000.0
</weight>
</weightgroup>
</initrwgt>
</header>
<event>
"""
CARD = """\
change rwgt_dir here  # a comment
launch --rwgt_name=sm
  set ctt 0
launch
launch
  set ctG 1.
launch
  set param_card CTT -1d0
launch
  set MT 170
launch
  set ctt 2
"""
SCALES = [1.2, 77, 0.9, 77]
POINTS = [1 / 9, 1, 77, 1 / 9, 77, 25 / 9]  # (1 + 2 ctt)², over its generated value
AT_ONE = "generated_at = { ctt = 1, MT = 173 }\n"


def load(folder, name, text, ratios, keys=""):
    (folder / name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    events = [
        e | {"Weight": [{"Weight": e["Event"][0]["Weight"] * ratio} for ratio in ratios]}
        for e in delphes.random_events(100, seed=1, jets=8)
    ]
    write_events([delphes.write(folder / "in.root", events)], Cuts(), folder / "e")
    table = f'role = "morphing"\nfiles = "in.root"\ncross_section = 1\nweights_from = "{name}"\n'
    (folder / "a.toml").write_text(f"[samples.x]\n{table}{keys}")
    sample = analysis_file.load(folder / "a.toml", is_whole=False).plan.samples["x"]
    return sample, studies.loaded(sample, folder / "e")


@pytest.mark.parametrize(
    "case",
    [
        ("events.lhe", HEADER, SCALES + POINTS),
        ("events.lhe.gz", HEADER, [1, *SCALES, *POINTS]),
        ("reweight_card.dat", CARD.replace("\n", "\r\n"), [1, *POINTS], AT_ONE),
        ("reweight_card.dat", CARD, [*SCALES, *POINTS, 77], AT_ONE + "first_weight = 4"),
    ],
)
def test_each_point_and_scale_gets_its_entry(tmp_path, case):
    listed, sample = load(tmp_path, *case)
    assert listed.weights == [{}, {"ctt": 1}, {"ctt": -1}, {"ctt": 2}]
    morphed = sample.point_weights @ morphing(listed.weights).mixture({"ctt": 4})
    np.testing.assert_allclose(morphed, 9 * sample.weights, 1e-5)
    if "lhe" in case[0]:
        assert listed.scale_weights == [[0.5, 0.5], [2, 2]]
        assert sample.scale_ratios[:, 0] == pytest.approx([1.2, 0.9])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (("c.dat", CARD, POINTS), "line 2: this launch leaves ctg as it was generated"),
        (("c.dat", CARD, SCALES + POINTS, AT_ONE), "names 6; say where they start"),
        (("c.dat", CARD, [2, *POINTS], AT_ONE), "names 6; say where they start"),
        (("c.dat", CARD, POINTS[::-1], AT_ONE), "weights_from: the events' weights do not lie on"),
        (
            ("c.dat", "launch\nset smeft 5 1", POINTS),
            "line 2: 'set smeft 5 1' names a block and an index",
        ),
        (("c.dat", "launch\nset ctt scan:[1,2]", POINTS), "does not give a name and a number"),
        (("e.lhe", HEADER.partition("<initrwgt>")[0], POINTS), "its header names no weights"),
        (("e.lhe", HEADER, POINTS, "weights = [{}]"), "has both `weights_from` and `weights`"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, case, message):
    with pytest.raises(FourtopError, match=re.escape(message)):
        load(tmp_path, *case)
