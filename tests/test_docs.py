import doctest
import importlib
import re
from pathlib import Path

import pytest

from fourtop import config

DOCS = Path(__file__).parents[1] / "docs"
THEORY = "morphing", "oblique", "polynomials", "scalar", "two_higgs"


@pytest.mark.parametrize("module", ["nn.conv", "nn.hgnn", *(f"theory.{name}" for name in THEORY)])
def test_examples_in_docstrings(module):
    outcome = doctest.testmod(importlib.import_module(f"fourtop.{module}"))
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_every_key_of_the_analysis_file_is_documented():
    documented = set(re.findall(r"`\[*(\w+)", (DOCS / "analysis-file.md").read_text()))
    tables = [t for t in vars(config).values() if isinstance(t, type(config.Table))]
    assert {key for table in tables for key in table.model_fields} - documented == set()
