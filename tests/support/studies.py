"""Small analysis files, and their samples as the stages see them."""

from fourtop.config import Analysis, Cuts, analysis_file
from fourtop.pipeline.stages import Pipeline
from fourtop.selection.events_file import EventsFile
from fourtop.selection.samples import load_sample
from fourtop.storage import layout

NANOAOD = '[input]\nformat = "nanoaod"\nbtag_scores = [0.05]\n'


def table(name, role, keys="", cross_section=1):
    files = "" if "files" in keys else f'files = "{name}.root"\n'
    return f'[samples.{name}]\nrole = "{role}"\n{files}cross_section = {cross_section}\n{keys}\n'


def selected(folder, text):
    """The samples by name. The file need not be a whole analysis."""
    (folder / "a.toml").write_text(text)
    file = analysis_file.load(folder / "a.toml", is_whole=False)
    Pipeline(file, folder / "out", ["select"], 1).run()
    analysis = file.analysis()
    return {
        name: load_sample(analysis, name, EventsFile(folder / "out" / layout.events_file(name)))
        for name in analysis.samples
    }


def loaded(sample, path, cuts=None):
    """From an events file."""
    analysis = Analysis(samples={"x": sample}, selection=cuts or Cuts())
    return load_sample(analysis, "x", EventsFile(path))


def run(folder, text, stages=("select", "train", "fit")):
    (folder / "a.toml").write_text(text)
    Pipeline(analysis_file.load(folder / "a.toml"), folder / "out", stages, 1).run()
