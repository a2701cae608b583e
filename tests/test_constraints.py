import re

import pytest

from fourtop.config import TwoHiggs
from fourtop.errors import DataError
from fourtop.hypotheses.constraints import Constraints, read_constraints

HIGGSBOUNDS = """\
 # generated with HiggsBounds, on a day
 #   HBresult   : scenario allowed flag
 #cols:  n     Mh(1)     Mh(2)  HBresult  chan   additional(1)
 #
         1    125.00    600.00         1    12     0.15000E+01
         2    125.00    700.00        -1     0     0.20000E+01
         3    125.00    800.00         0    12     0.50000E+00
"""


def read(folder, text, **columns):
    (folder / "t.csv").write_bytes(text.encode())
    return read_constraints(folder / "t.csv", TwoHiggs(**columns))


@pytest.mark.parametrize(
    "text",
    [
        ",mass,tan_beta,allowed\n0,600,1.5,True\n1,800,0.5,False\n",
        '\ufeff"Mass";"tan_beta";"Allowed"\r\n600;1.5;1\r\n;;\r\n800;0.5;0',
        "allowed\tmass\ttan_beta\tnote\nyes\t6e2\t1.5\ta, b\nno\t800\t.5\t\n",
    ],
)
def test_tables_as_programs_save_them(tmp_path, text):
    assert read(tmp_path, text) == Constraints([(600, 1.5)], [(800, 0.5)])


def test_higgsbounds_own_file(tmp_path):
    columns = {"mass_column": "Mh(2)", "tan_beta_column": "additional(1)"}
    found = read(tmp_path, HIGGSBOUNDS, allowed_column="HBresult", **columns)
    assert found == Constraints([(600, 1.5)], [(800, 0.5)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HIGGSBOUNDS, "set two_higgs.mass_column to one of the first line's: n, Mh(1)"),
        ("mass;tan_beta;allowed\n600;1,5;1", "line 2: '1,5' is not a positive number"),
        ("mass,tan_beta,allowed\n600,1,5,1", "line 2: has 4 cells under 3 names"),
        ("mass,tan_beta,allowed\n600,1.5,0.7", "line 2: allowed is '0.7'; write 1 or 0"),
        ("mass,tan_beta,allowed\n#N/A,1.5,1", "line 2: '#N/A' is not a positive number"),
        ("mass,tan_beta,allowed\n", "has no points"),
    ],
)
def test_a_fault_is_placed(tmp_path, text, message):
    with pytest.raises(DataError, match=re.escape(message)):
        read(tmp_path, text)
