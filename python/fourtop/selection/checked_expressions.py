"""Rewrites a user's C++ so that reading beyond the end of an RVec throws, and gives no value."""

import re

_TOKEN = re.compile(r"""\s+|"(?:\\.|[^"\\])*"|\w+(?:<[\w:, ]+>(?=\s*[({]))?|::|->|.""", re.DOTALL)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_UNCHECKED = re.compile(r"(?<![\w.:])(?:ROOT::)?(?:VecOps::)?(Min|Max|Take)(?=\s*\()")
_JOINS = (".", "->", "::")
_KEYWORDS = ("return", "else", "and", "or", "not")


def with_checked_indices(expression: str) -> str:
    """The functions that it calls are in cpp/dataframe/dataframe.hpp.

    >>> with_checked_indices("2 * jet_pt[jet_is_b][n]")
    '2 * fourtop::checked::at(fourtop::checked::at(jet_pt, jet_is_b), n)'
    """
    tokens = _TOKEN.findall(_UNCHECKED.sub(r"fourtop::checked::\1", expression))
    return _rewritten(tokens[::-1], None)


def _rewritten(tokens: list[str], closing: str | None) -> str:
    """Takes tokens from the end of the list, up to the closing bracket."""
    done, operand, previous = "", "", ""  # the operand is what a subscript here would belong to
    while tokens and (token := tokens.pop()) != closing:
        if token.isspace():
            done, operand = (done, operand + token) if operand else (done + token, "")
            continue
        if token in _CLOSING:
            inner = _rewritten(tokens, _CLOSING[token])
            if token == "[" and operand:
                operand = f"fourtop::checked::at({operand}, {inner})"
            else:
                operand += f"{token}{inner}{_CLOSING[token]}"
        elif previous == "." and token in ("front", "back"):
            operand = f"fourtop::checked::filled({operand.rstrip()[:-1]}).{token}"
        elif token in _JOINS or previous in _JOINS:
            operand += token
        elif re.match(r"\w", token) and token not in _KEYWORDS:
            done, operand = done + operand, token
        else:
            done, operand = done + operand + token, ""
        previous = token
    return done + operand
