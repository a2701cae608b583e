"""PyROOT, or a message that says how to get it."""

import os

from fourtop.errors import MissingRootError

# ROOT 6.38.00 sets this itself, but only after cppyy has warned that it is unset.
os.environ.setdefault("CPPYY_API_PATH", "none")
try:
    import ROOT
except ImportError as error:
    raise MissingRootError("fitting and plotting", error) from None

__all__ = ["ROOT"]
