"""The hypergraph layer and network. Needs only torch and NumPy."""

from fourtop.nn.conv import HypergraphConv, Incidence
from fourtop.nn.hgnn import HGNN
from fourtop.nn.hypergraphs import Batch, Hypergraphs

__all__ = ["HGNN", "Batch", "HypergraphConv", "Hypergraphs", "Incidence"]
