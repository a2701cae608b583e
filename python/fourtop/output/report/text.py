"""Tables of text, for the terminal, the page and LaTeX, and the numbers in them."""

from dataclasses import dataclass

from fourtop.results.records import OBSERVED, ClsLimit, Intervals

ERROR_ROW = "  simulation error"


@dataclass(frozen=True)
class TextTable:
    name: str  # of its file
    caption: str
    header: list[str]
    rows: list[list[str]]  # a cell may have several lines


def by_columns(
    name: str, caption: str, corner: str, columns: dict[str, dict[str, str]]
) -> TextTable:
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    rows = [
        [shown, *(column.get(key, "") for column in columns.values())]
        for label in labels
        for key, shown in ((label, label), (label + ERROR_ROW, ERROR_ROW))
        if key in labels and not label.endswith(ERROR_ROW)
    ]
    return TextTable(name, caption, [corner, *columns], rows)


def digits(value: float) -> str:
    """Three that matter, without an exponent. What is only rounding is zero."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    decimals = 2 - int(f"{value:.2e}".partition("e")[2])
    return f"{value:.{max(decimals, 0)}f}" if abs(value) >= 1e-7 else "0.000"


def number(value: float | None, absent: str = "none") -> str:
    return absent if value is None else digits(value)


def with_error(value: str, error: float | None) -> str:
    """To the same decimal place as the value."""
    return f"{value} ± {error:.{len(value.partition('.')[2])}f}" if error else value


def describe_limit(intervals: Intervals, refusal: str | None = None) -> str:
    if intervals is None:
        return f"refused: {refusal}" if refusal else "refused"
    if intervals == [(None, None)]:
        return "no limit"
    ends = ([number(end, "no limit") for end in pair] for pair in intervals)
    return "\n".join(f"[{low}, {high}]" for low, high in ends) or "none allowed"


def describe_cls(limit: ClsLimit | None, data_set: str, is_lower: bool = False) -> str:
    """The median with its error from the simulation and its 68% band, after any observed one."""
    if limit is None:
        return "refused"
    _, first, median, second, _ = limit.expected
    ends, absent = ((second, first), "none") if is_lower else ((first, second), "no limit")
    expected = number(median, absent)
    if median is not None:
        expected = with_error(expected, limit.error)
        expected += " [{}, {}]".format(*(number(end, absent) for end in ends))
    return (
        f"{number(limit.observed, absent)}, expected {expected}"
        if data_set == OBSERVED
        else expected
    )


def data_set_label(data_set: str) -> str:
    return "Observed" if data_set == OBSERVED else f"{data_set} fb⁻¹"
