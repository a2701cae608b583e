"""The names of the files in a run's folder. docs/outputs.md describes them."""

RESULTS, CONTOURS = "results.json", "contours.json"
HISTOGRAMS, PAGE = "histograms.root", "report.html"
LOG = "fourtop.log"
AXIS = "axis"  # among the models and the scores

# The variants of the events that a model scores.
NOMINAL, DATA = "", "data"

DATA_EVENTS = "events/observed/data.root"


def shifted(variation: str | None, sign: int) -> str:
    """The variant for one side of the user's variation of objects, or else of the jet scale."""
    return f"{f'objects/{variation}' if variation else 'jets'}-{'up' if sign > 0 else 'down'}"


def variant_name(variant: str) -> str:
    """As the user writes it, in the name of a file."""
    return variant.replace("/", "-")


def at_mass(name: str, mass: float) -> str:
    """Among the scores, of a model that reads a mass."""
    return f"{name}-{mass:.10g}"


def events_file(sample: str) -> str:
    return f"events/{sample}.root"


def model_file(name: str) -> str:
    return f"models/{name}.safetensors"


def scores_file(name: str, variant: str = NOMINAL) -> str:
    return f"scores/{variant}/{name}.root" if variant else f"scores/{name}.root"


def times_file(name: str) -> str:
    return f"times/{name}.json"
