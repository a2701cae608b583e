"""Small Les Houches and HepMC files, written without any generator."""

import numpy as np

_W_TO_MUON = """\
<event>
 4 1 {weight} 80.0 0.0078 0.118
 2 -1 0 0 501 0 0 0 40 40 0 0 9
 -1 -1 0 0 0 501 0 0 -40 40 0 0 9
 -13 1 1 2 0 0 40 0 0 40 0 0 9
 14 1 1 2 0 0 -40 0 0 40 0 0 9
<rwgt>
<wgt id='1'> 1.0 </wgt>
</rwgt>
</event>
"""


def les_houches_text(weights=(2.0,) * 5, header="", picobarns=2.0, beam=6500):
    events = "".join(_W_TO_MUON.format(weight=weight) for weight in weights)
    return (
        f'<LesHouchesEvents version="3.0">\n<header>\n{header}\n</header>\n<init>\n'
        f"2212 2212 {beam} {beam} 0 0 0 0 3 1\n{picobarns} 0.01 1.0 1\n</init>\n"
        f"{events}</LesHouchesEvents>\n"
    )


def hepmc_text(version, weights, picobarns):
    """Each event has a central muon of 50 GeV, and a neutrino against it."""
    kind = "Asciiv3" if version == 3 else "IO_GenEvent"
    lines = [f"HepMC::Version {version}.02.06", f"HepMC::{kind}-START_EVENT_LISTING"]
    for number, weight in enumerate(weights):
        x, y = 50 * np.cos(number), 50 * np.sin(number)
        particles = [(2212, 0, 0, z, 6500, 4) for z in (6500, -6500)]
        particles += [(-13, x, y, 0.1, 50.001, 1), (14, -x, -y, 0.1, 50.001, 1)]
        if version == 3:
            lines += [f"E {number} 1 4", "U GEV MM", f"W {weight}"]
            lines += [f"A 0 GenCrossSection {picobarns} 0.01 -1 -1"]
        else:
            lines += [f"E {number} 0 80 0.118 0.0078 1 -1 1 1 2 0 1 {weight}", "U GEV MM"]
            lines += [f"C {picobarns} 0.01", "V -1 0 0 0 0 0 2 2 0"]
        for index, (kind_of, *p, status) in enumerate(particles, start=1):
            momentum, is_beam = " ".join(map(str, p)), status == 4
            if version == 3:
                lines += ["V -1 0 [1,2]"] * (index == 3)
                lines += [f"P {index} {0 if is_beam else -1} {kind_of} {momentum} 0 {status}"]
            else:
                lines += [f"P {index} {kind_of} {momentum} 0 {status} 0 0 {-is_beam} 0"]
    return "\n".join([*lines, f"HepMC::{kind}-END_EVENT_LISTING", ""])
