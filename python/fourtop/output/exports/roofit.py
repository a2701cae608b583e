"""The likelihood as a HistFactory RooWorkspace, in which the coefficients are parameters."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.errors import FitError
from fourtop.inference.likelihood import Likelihood
from fourtop.output.exports.channel import CHANNEL, STRENGTH, Channel, Entry
from fourtop.output.root_objects import histogram, write_objects
from fourtop.runtime.pyroot import ROOT
from fourtop.theory.polynomials import Basis, monomials

Floats = NDArray[np.float64]

_PULL_MAX, _GAMMA_MAX, _CENTRE_MAX, _STRENGTH_MAX = 100, 100, 1000, 1e6
_FREE_MAX = 1000
_AGREEMENT = 0.01


@contextmanager
def _quiet() -> Iterator[None]:
    """HistFactory and Minuit's trial steps talk; whether a fit succeeded is read from its value."""
    service = ROOT.RooMsgService.instance()
    levels = service.globalKillBelow(), ROOT.gErrorIgnoreLevel
    service.setGlobalKillBelow(ROOT.RooFit.FATAL)
    ROOT.gErrorIgnoreLevel = ROOT.kFatal
    ROOT.std.cout.setstate(ROOT.std.ios.failbit)
    try:
        with ROOT.TDirectory.TContext(ROOT.nullptr):
            yield
    finally:
        ROOT.std.cout.clear()
        service.setGlobalKillBelow(levels[0])
        ROOT.gErrorIgnoreLevel = levels[1]


def _given_away(*arguments: Any) -> Any:
    """HistFactory deletes the histograms that it is given."""
    made = histogram(*arguments)
    ROOT.SetOwnership(made, False)
    return made


def _sample(entry: Entry, multipliers: Sequence[str]) -> Any:
    factory = ROOT.RooStats.HistFactory
    sample = factory.Sample(entry.name)
    sample.SetHisto(_given_away(entry.name, entry.counts, entry.errors))
    sample.SetNormalizeByTheory(False)
    if not entry.statistics:
        sample.ActivateStatError()
    elif entry.statistics.widths.size:
        own = factory.ShapeSys()
        own.SetName(entry.statistics.name)
        own.SetErrorHist(_given_away(f"{entry.name}_widths", entry.statistics.widths))
        own.SetConstraintType(factory.Constraint.Gaussian)
        sample.AddShapeSys(own)
    for name in multipliers:
        sample.AddNormFactor(name, 1, 0, _STRENGTH_MAX)
    for name in entry.free:
        sample.AddNormFactor(name, 1, 0, _FREE_MAX)
    for name, factor in entry.factors.items():
        sample.AddOverallSys(name, 1 / factor, factor)
    for name, (up, down) in entry.shapes.items():
        shape = factory.HistoSys()
        shape.SetName(name)
        shape.SetHistoHigh(_given_away(f"{entry.name}_{name}_up", up))
        shape.SetHistoLow(_given_away(f"{entry.name}_{name}_down", down))
        sample.AddHistoSys(shape)
    return sample


class Workspace:
    """A process's change is a sum over samples at a few points, each times a polynomial.

    Unlike the monomials' own histograms these are positive, as HistFactory assumes.
    """

    def __init__(self, channel: Channel, names: Sequence[str]) -> None:
        self._channel, self._names = channel, names
        self._formulas: dict[str, str] = {}
        with _quiet():
            factory = ROOT.RooStats.HistFactory.HistoToWorkspaceFactoryFast
            self.workspace = factory.MakeCombinedModel(self._measurement())
            self._configure()

    def _function(self, measurement: Any, kind: str, basis: Basis, factors: Floats) -> list[str]:
        """The name of a new function for this polynomial; none if it is constant."""
        known, plain = self._channel.templates.coefficients, self._channel.parameters
        sizes = monomials(basis.exponents, [abs(known[name].step) for name in basis.names])
        kept = np.abs(factors) * sizes > 1e-11
        used = [name for i, name in enumerate(basis.names) if basis.exponents[kept, i].any()]
        if not used:
            return []
        terms = (
            "*".join(
                [
                    f"({np.format_float_positional(value, 15, fractional=False, trim='-')})",
                    *np.repeat([plain[name] for name in basis.names], powers),
                ]
            )
            for value, powers in zip(factors[kept], basis.exponents[kept], strict=True)
        )
        # It is in brackets, or ROOT 6.38's HS3 exporter would take the sum for a product.
        name, formula = f"{kind}_{len(self._formulas)}", f"({'+'.join(terms)})"
        ranges = (f"{plain[n]}[0,{-known[n].reach},{known[n].reach}]" for n in used)
        measurement.AddPreprocessFunction(name, formula, ",".join(ranges))
        self._formulas[name] = formula
        return [name]

    def _entries(self, measurement: Any) -> Iterator[tuple[Entry, list[str]]]:
        """Each with the functions that multiply it."""
        channel, templates = self._channel, self._channel.templates
        basis = Basis([templates.coefficients[name] for name in self._names])
        scalings = {part.sample: basis.terms_of(part.scaling) for part in templates.components}
        functions = {
            n: self._function(measurement, "scaling", basis, x) for n, x in scalings.items()
        }
        yield from ((channel.entry(part), functions[part.sample]) for part in templates.components)
        for response in templates.responses:
            morphing = response.morphing
            assert morphing
            basis = Basis(
                [morphing.coefficients[n] for n in self._names if n in morphing.coefficients]
            )
            weights = basis.lagrange.copy()
            weights[0, 0] = 0  # the first point is the SM, which the change is without
            for index, point in enumerate(basis.points if basis.names else ()):
                entry = channel.rate_entry(response, morphing.mixture(point))
                weight = self._function(measurement, "weight", basis, weights[:, index])
                yield replace(entry, name=f"{entry.name}_{index}"), weight

    def _measurement(self) -> Any:
        factory, channel = ROOT.RooStats.HistFactory, self._channel
        measurement, region = factory.Measurement(CHANNEL, CHANNEL), factory.Channel(CHANNEL)
        measurement.SetPOI(STRENGTH)
        measurement.SetLumi(1)
        measurement.AddConstantParam("Lumi")
        region.SetData(_given_away("data", channel.data))
        region.SetStatErrorConfig(0, "Gaussian")
        entries, functions = zip(*self._entries(measurement), strict=True)
        for entry, own in zip(channel.together(list(entries)), functions, strict=True):
            region.AddSample(_sample(entry, [STRENGTH] * bool(entry.statistics) + own))
        measurement.AddChannel(region)
        return measurement

    def _configure(self) -> None:
        workspace = self.workspace
        for function in workspace.allFunctions():
            if isinstance(function, ROOT.PiecewiseInterpolation):
                function.setPositiveDefinite(False)  # negative weights can make a bin negative
        for variable in workspace.allVars():
            if variable.GetName().startswith("alpha_"):
                variable.setRange(-_PULL_MAX, _PULL_MAX)
            if variable.GetName().startswith("gamma_"):
                is_background = variable.GetName().startswith("gamma_stat_")
                variable.setRange(0 if is_background else -_GAMMA_MAX, _GAMMA_MAX)
            # RooFit normalises a constraint over its centre's range, which must not cut it off.
            if variable.GetName().startswith("nom_"):
                variable.setRange(-_CENTRE_MAX, _CENTRE_MAX)
        if self._names:
            workspace[STRENGTH].setConstant(True)
            interests = ROOT.RooArgSet(
                *(workspace[self._channel.parameters[name]] for name in self._names)
            )
            workspace["ModelConfig"].SetParametersOfInterest(interests)

    def write(self, stem: Path) -> None:
        write_objects(stem.with_suffix(".root"), {"combined": self.workspace})
        with _quiet():
            text = ROOT.RooJSONFactoryWSTool(self.workspace).exportJSONtoString()
        content = json.loads(str(text))
        # That exporter also leaves x[i] in place of a parameter that comes twice in a formula.
        for function in content.get("functions", []):
            function["expression"] = self._formulas[function["name"]]
        # Its importer looks for this here, and would take Poisson constraints.
        for distribution in content["distributions"]:
            if distribution["type"] == "histfactory_dist":
                distribution["staterror"] = {"constraint_type": "Gauss"}
        stem.with_suffix(".hs3.json").write_text(json.dumps(content, indent=1))

    def confirm(self, likelihood: Likelihood, values: Sequence[float]) -> None:
        """Raises FitError unless RooFit has the same deviance at each value of the likelihood's
        one parameter, and Minuit finds nothing lower from there. It changes the parameters."""
        if not values:
            return
        fixed = likelihood.free(False)
        starts = np.vstack([likelihood.best[1], likelihood.at_nominal(np.c_[values])])
        ours, points = likelihood.minimise(starts, fixed)
        name = (*likelihood.model.names, STRENGTH)[0]
        with _quiet():
            settings = self.workspace["ModelConfig"]
            nll = settings.GetPdf().createNLL(
                self.workspace["obsData"], GlobalObservables=settings.GetGlobalObservables()
            )
            # The workspace has no stop at zero, so it is another model where that acts.
            theirs = [
                self._profile(nll, name, likelihood, point)
                if likelihood.is_smooth_at(point)
                else np.nan
                for point in points
            ]
        gaps = np.abs(np.subtract(theirs, theirs[0]) - (ours - ours[0]))
        if np.any(gaps > _AGREEMENT * np.maximum(ours - ours[0], 1)):
            raise FitError(
                f"RooFit does not confirm the fit at {name} = {points[np.nanargmax(gaps), 0]:.4g}; "
                "try fewer bins, with a larger fit.effective_background_min"
            )

    def _profile(self, nll: Any, name: str, likelihood: Likelihood, point: Floats) -> float:
        plain, free = self._channel.parameters, likelihood.templates.free.values()
        held = {plain[each]: 0.0 for each in self._names} | {STRENGTH: 1.0}
        for parameter, value in (
            held | {plain[name] if likelihood.model.names else name: point[0]}
        ).items():
            self.workspace[parameter].setVal(value)
            self.workspace[parameter].setConstant(True)
        starts: dict[str, float] = {}
        for nuisance, pull in zip(likelihood.nuisances, point[1:], strict=True):
            starts |= (
                {plain[nuisance]: np.exp(pull)}
                if nuisance in free
                else {f"alpha_{plain[nuisance]}": pull}
            )
        parts = "signal_statistics", "change_statistics", f"stat_{CHANNEL}"
        for part, gammas in zip(parts, likelihood.evaluate(point).gammas, strict=True):
            starts |= {f"gamma_{part}_bin_{index}": gamma for index, gamma in enumerate(gammas)}
        for parameter, value in starts.items():
            if variable := self.workspace.var(parameter):
                variable.setVal(value)
        minimiser = ROOT.RooMinimizer(nll)
        minimiser.setPrintLevel(-1)
        minimiser.setPrintEvalErrors(-1)
        minimiser.setStrategy(0)
        minimiser.minimize("Minuit2", "migrad")
        return 2 * float(nll.getVal())
