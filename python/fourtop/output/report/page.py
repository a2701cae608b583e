"""The `plot` stage: the figures, the tables in LaTeX, and report.html with both in it."""

import base64
import json
from pathlib import Path

import jinja2

from fourtop.output.report import plots, searches, tables
from fourtop.output.report.latex import to_latex
from fourtop.results.whole import Results
from fourtop.runtime import progress
from fourtop.storage import layout


def write_report(run: Path, target: Path, report: progress.Report = progress.ignore) -> None:
    results = Results.load(run / layout.RESULTS)
    plots.draw(run, target / "plots", report)
    pictures = {
        path.stem: base64.b64encode(path.read_bytes()).decode()
        for path in sorted((target / "plots").glob("*.png"))
    }
    common = [tables.comparison(results, run), tables.yields(results), tables.cutflow(results)]
    taggers, studies = (
        {
            name: [*part.headline(results, name), *part.details(results, name)]
            for name in results.taggers
        }
        for part in (tables, searches)
    )
    (target / "tables").mkdir()
    for table in (
        table for group in (common, *taggers.values(), *studies.values()) for table in group
    ):
        (target / "tables" / f"{table.name}.tex").write_text(to_latex(table), encoding="utf-8")

    template = jinja2.Template(
        Path(__file__).with_name("page.html").read_text(encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = template.render(
        results=results,
        common={table.name: table for table in common},
        taggers=taggers,
        studies=studies,
        pictures=pictures,
        settings={k: json.dumps(v, ensure_ascii=False) for k, v in _flat(results.settings).items()},
    )
    (target / layout.PAGE).write_text(page, encoding="utf-8")


def _flat(table: dict[str, object], prefix: str = "") -> dict[str, object]:
    """With dotted keys."""
    flat: dict[str, object] = {}
    for key, value in table.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
