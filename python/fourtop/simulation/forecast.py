"""What a sample's simulation will cost and give, before it has run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Forecast:
    """Of what is still to do, except for `selected`."""

    sample: str
    integrates: bool
    events: int  # hard ones
    core_seconds: float
    megabytes: float
    selected: float | None  # in the whole finished sample
    is_measured: bool  # on the sample's own chunks, and not taken from typical figures
    is_due: bool
