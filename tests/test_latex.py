from fourtop.output.report.latex import to_latex
from fourtop.output.report.text import TextTable


def test_symbols_become_maths_and_the_users_text_stays_text():
    rows = [["extra_tops-2", "[-1.5, 2]\n[3, 4]"], ["a_t", r"\input{x} & $y$ 5% ~"]]
    lines = to_latex(TextTable("x", "At 140 fb⁻¹", ["", "μ"], rows)).splitlines()
    assert r"\caption{At 140 fb$^{-1}$}" in lines
    assert r"extra\_tops-2 & {[}$-$1.5, 2] $\cup$ {[}3, 4] \\" in lines
    assert r"$a_t$ & \textbackslash{}input\{x\} \& \$y\$ 5\% \textasciitilde{} \\" in lines
