"""Decides what Event.Weight and each entry of Weight.Weight are, from settings and from events."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Sample, WeightHeader
from fourtop.errors import DataError, MorphingError
from fourtop.selection import weight_orders
from fourtop.selection.weight_orders import Order
from fourtop.theory.morphing import Weighting

Floats = NDArray[np.float64]

_ROUNDING = 1e-4
_SAME_RATE = 0.01  # a weight that was computed again may differ from the nominal one by this
_TELLING_EVENTS = 3


@dataclass(frozen=True)
class WeightTable:
    """Some events' weights, as their file has them."""

    origin: str  # how a message about them starts
    own: Floats  # Event.Weight
    entries: Floats  # Weight.Weight; a row for each event
    branches: Sequence[tuple[str, int]] = ()  # those that make up a row, and their lengths
    is_nanoaod: bool = False

    @property
    def count(self) -> int:
        return int(self.entries.shape[1])

    @property
    def starts_with_own(self) -> bool:
        """As in every file that Pythia's weights have reached, directly or through HepMC."""
        if self.is_nanoaod or not self.count:
            return False
        return bool(np.allclose(self.entries[:, 0], self.own, rtol=_ROUNDING, atol=0))

    def nominal(self, entry: int | None) -> Floats:
        return self.own if entry is None else self.entries[:, entry]


@dataclass(frozen=True)
class Layout:
    nominal: int | None  # the entry that takes the place of Event.Weight, if one does
    points: tuple[int, ...] = ()  # the entry of each of the sample's `weights`
    scales: tuple[int | None, ...] = ()  # and of its `scale_weights`; None where the file lacks one


def _has_one_size(weights: Floats) -> NDArray[np.bool]:
    """For each column, whether all that are not zero do: those of unweighted events."""
    sizes = np.abs(weights)
    largest = sizes.max(axis=0, initial=0)
    return np.asarray((largest > 0) & np.all((sizes == 0) | (sizes > (1 - _ROUNDING) * largest), 0))


def hidden_nominal(table: WeightTable) -> int | None:
    """The nominal weight's entry, where HepMC 2 has put a variation first, and so in Event.Weight.

    Generators make events of one weight, but for its sign. A variation differs for every event.
    """
    if not table.starts_with_own or len(np.unique(np.abs(table.own))) < _TELLING_EVENTS:
        return None
    candidates = np.flatnonzero(_has_one_size(table.entries))
    if _has_one_size(table.own) or not len(candidates):
        return None
    if vetoing := [str(entry) for entry in candidates if not table.entries[:, entry].all()]:
        raise DataError(
            f"{table.origin}: Event.Weight is a variation, and entries {', '.join(vetoing[:5])} of "
            "Weight.Weight carry the vetoes of jet matching; give the one of your matching scale, "
            "Weight_MERGING=… in the HepMC file, as `nominal_weight` under `input`"
        )
    sizes = np.abs(table.entries[0, candidates]) / np.abs(table.own).mean()
    return int(candidates[np.argmin(np.abs(np.log(sizes)))])


def decide(
    name: str,
    sample: Sample,
    weighting: Weighting | None,
    table: WeightTable,
    varied: Mapping[int, str] = {},
    nominal: int | None = None,
) -> Layout:
    """`varied` has the entries that the user's variations read; `nominal`, that one if it is known.

    Raises DataError unless exactly one reading fits the settings and the events.
    """
    for entry, key in varied.items():
        if entry >= table.count:
            raise _miscount(table, f"{key} needs entry {entry}, counted from 0")
    if sample.weight_header and (sample.weights or sample.scale_weights):
        return _named(f"samples.{name}", sample, sample.weight_header, weighting, table, nominal)
    nominal = hidden_nominal(table) if nominal is None else nominal
    entries = _listed(f"samples.{name}", sample, table, set(varied), nominal)
    return Layout(nominal, (*entries[: len(sample.weights)],), (*entries[len(sample.weights) :],))


def _miscount(table: WeightTable, fault: str) -> DataError:
    return DataError(f"{table.origin}: Weight.Weight has {table.count} entries, but {fault}")


def _listed(
    place: str, sample: Sample, table: WeightTable, varied: set[int], nominal: int | None
) -> list[int]:
    """The entries of the points and the scales that the user has listed."""
    n_points, n_scales = len(sample.weights), len(sample.scale_weights)
    if not n_points + n_scales:
        return []
    places = sample.weight_places or list(range(n_points + n_scales))
    offsets = [places.index(wanted) for wanted in range(n_points + n_scales)]
    if (first := sample.first_weight) is not None:
        if first + len(places) > table.count:
            fault = f"{place} names {len(places)} from its `first_weight`, which is {first}"
            raise _miscount(table, fault)
        return [first + offset for offset in offsets]

    if len(table.branches) > 1 and sample.weight_places is None:
        starts = np.cumsum([0, *(count for _, count in table.branches)]).tolist()
        whole = [list(range(*ends)) for ends in itertools.pairwise(starts)]
        points = [run for run in whole if len(run) == n_points] if n_points else [[]]
        scales = [run for run in whole if len(run) == n_scales] if n_scales else [[]]
        if len(fitting := [p + s for p in points for s in scales if not set(p) & set(s)]) == 1:
            return fitting[0]

    # Pythia puts the event's own weight before those of the Les Houches file. HepMC 2 moves it
    # to the end, so one at both ends leaves the order open.
    may_skip = table.starts_with_own and not nominal and not _agree(table.entries[:, -1], table.own)
    for first in (1, 0) if may_skip else (0,):
        if {*range(first + len(places)), *varied} == set(range(table.count)):
            return [first + offset for offset in offsets]
    listed = [f"weights lists {n_points} points"] * bool(n_points)
    listed += [f"scale_weights lists {n_scales}"] * bool(n_scales)
    raise _miscount(
        table,
        f"{place}.{' and '.join(listed)}; list one for each entry, or say where they start with "
        "`first_weight`, or take them from the generator's files with `weights_from`",
    )


def _named(
    place: str,
    sample: Sample,
    header: WeightHeader,
    weighting: Weighting | None,
    table: WeightTable,
    nominal: int | None,
) -> Layout:
    """Tries each order in which programs write the header's weights, against the events."""
    places, n_points = sample.weight_places or [], len(sample.weights)
    indices = [places.index(wanted) for wanted in range(n_points + len(sample.scale_weights))]
    if sample.first_weight is not None:
        nominal = hidden_nominal(table) if nominal is None else nominal
        first = sample.first_weight
        orders = list(weight_orders.orders_from(first, header, table.count, bool(nominal)))
    elif table.is_nanoaod:
        scales = dict(zip(indices[n_points:], sample.scale_weights, strict=True))
        orders = [weight_orders.nanoaod_order(header, scales, table.branches)]
        orders.append(next(weight_orders.delphes_orders(header)))
        orders = [order for order in orders if len(order.meanings) == table.count][:1]
    else:
        orders = list(weight_orders.delphes_orders(header))

    def layout(order: Order) -> Layout:
        entries = {meaning: entry for entry, meaning in enumerate(order.meanings)}
        own = nominal if order.nominal is None else order.nominal or None
        points = tuple(entries[index] for index in indices[:n_points])
        return Layout(own, points, tuple(map(entries.get, indices[n_points:])))

    def has_the_count(order: Order) -> bool:
        if len(order.meanings) != table.count or not set(indices[:n_points]) <= set(order.meanings):
            return False
        if order.nominal is None:
            return True
        weights = table.nominal(order.nominal)
        return table.starts_with_own and (
            nominal is None or _agree(weights, table.nominal(nominal))
        )

    orders = list(filter(has_the_count, orders))
    if not orders:
        fault = f"{place}.weights_from names {len(header.ids)}; say where they start"
        raise _miscount(table, f"{fault}, with `first_weight`, or give the Les Houches file")
    if weighting:
        orders = _on_one_polynomial(place, weighting, table, orders, layout)
    orders = [order for order in orders if _is_borne_out(order, layout(order), header, table)]
    if not orders:
        raise DataError(
            f"{table.origin}: its weights are not those that {place}.weights_from names, in any "
            "order that Pythia, HepMC or Delphes gives; are the two files from one run?"
        )
    if others := [order for order in orders if layout(order) != layout(orders[0])]:
        raise DataError(
            f"{table.origin}: nothing shows whether its weights are as in {orders[0].made_by} or "
            f"in {others[0].made_by}; in {place}, say where they start with `first_weight`, or "
            "list them as `weights`"
        )
    return layout(orders[0])


def _on_one_polynomial(
    place: str,
    weighting: Weighting,
    table: WeightTable,
    orders: list[Order],
    layout: Callable[[Order], Layout],
) -> list[Order]:
    kept, faults = [], []
    for order in orders:
        try:
            weighting.check(table.entries[:, list(layout(order).points)])
            kept.append(order)
        except MorphingError as error:
            faults.append(error)
    if not kept:
        raise MorphingError(f"{place}.weights_from: {faults[0]}")
    return kept


def _agree(weights: Floats, others: Floats) -> bool:
    return bool(np.nansum(np.abs(weights - others)) <= _SAME_RATE * np.nansum(np.abs(others)))


def _is_borne_out(order: Order, layout: Layout, header: WeightHeader, table: WeightTable) -> bool:
    nominal = table.nominal(layout.nominal)
    unchanged = (i for i, meaning in enumerate(order.meanings) if meaning in header.unchanged)
    if not all(_agree(table.entries[:, entry], nominal) for entry in unchanged):
        return False
    if order.copies:
        used, copies = (table.entries[:, list(side)] for side in zip(*order.copies, strict=True))
        factor = np.nansum(np.abs(used)) / np.nansum(np.abs(copies))
        if not all(_agree(a, factor * b) for a, b in zip(used.T, copies.T, strict=True)):
            return False
    is_unweighted = order.nominal is not None and _has_one_size(table.entries).any()
    return not is_unweighted or bool(_has_one_size(nominal))
