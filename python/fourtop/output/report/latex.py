"""A table as LaTeX that needs no package."""

import re

from fourtop.output.report.text import TextTable

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"}
_SPECIAL |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
# A bracket after \\ would be read as its argument.
_SPECIAL |= {"[": "{[}", "*": "{*}", "<": "$<$", ">": "$>$", ">=": r"$\geq$", "|": "$|$"}
_SYMBOLS = {
    **{"⁻" + raised: f"^{{-{power}}}" for power, raised in enumerate("¹²³⁴⁵⁶⁷⁸", start=1)},
    **{raised: f"^{power}" for power, raised in enumerate("¹²³⁴⁵⁶⁷⁸", start=1)},
    "≥": r"\geq",
    "±": r"\pm",
    "∓": r"\mp",
    "μ": r"\mu",
    "Δ": r"\Delta",
    "σ": r"\sigma",
    "ξ": r"\xi",
    "β": r"\beta",
    "Γ": r"\Gamma",
    "×": r"\times",
    "Ĥ": r"\hat{H}",
    "χ²": r"\chi^2",
    "√(s+b)": r"\sqrt{s+b}",
    "κ_t": r"\kappa_t",
    "a_t": "a_t",
    "b_t": "b_t",
    "f_CP": "f_{CP}",
    "H_T": "H_T",
}
_REPLACEMENTS = _SPECIAL | {text: f"${maths}$" for text, maths in _SYMBOLS.items()} | {"-": "$-$"}
# Whole words only, so that a sample named extra_tops keeps its name.
_PATTERN = re.compile(
    "|".join(
        [
            r"(?<![\w.])(?:[κab]_t|f_CP|H_T)(?![\w.+-])",
            r"(?<!\w)-(?=\d)",
            *(re.escape(key) for key in _SYMBOLS if "_" not in key),
            *map(re.escape, sorted(_SPECIAL, key=len, reverse=True)),
        ]
    )
)


def _escaped(text: str) -> str:
    return _PATTERN.sub(lambda found: _REPLACEMENTS[found[0]], text)


def to_latex(table: TextTable) -> str:
    def line(cells: list[str]) -> str:
        return (
            " & ".join(
                _escaped(cell).replace("\n$\\pm$", "; $\\pm$").replace("\n", r" $\cup$ ")
                for cell in cells
            )
            + r" \\"
        )

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escaped(table.caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\hline",
        line(table.header),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
