"""The binned profile likelihood, in RooFit."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop.config import Fit
from fourtop.errors import FitError
from fourtop.inference.templates import Templates
from fourtop.pyroot import ROOT

_LOG_NORMAL = 1  # FlexibleInterpVar's code for κ^θ
_TOLERANCE = 0.01  # Minuit then stops about 1e-5 above the minimum
_AGREEMENT = 1e-4
_MAX_RESTARTS = 10
_CONVERGED = 0, 1  # 1 speaks only of the covariance, which is not used


@contextmanager
def _quiet() -> Iterator[None]:
    """Minuit's trial steps make RooFit talk; whether a fit succeeded is read from its status."""
    service = ROOT.RooMsgService.instance()
    levels = service.globalKillBelow(), ROOT.gErrorIgnoreLevel
    service.setGlobalKillBelow(ROOT.RooFit.FATAL)
    ROOT.gErrorIgnoreLevel = ROOT.kFatal
    try:
        yield
    finally:
        service.setGlobalKillBelow(levels[0])
        ROOT.gErrorIgnoreLevel = levels[1]


class Likelihood:
    """Poisson bins on Asimov SM data. Bin i expects

        L κ_L^θ_L (κ_s^θ_s sᵢ + γᵢ Σ_b κ_b^θ_b κ_3b^θ_3b κ_7j^θ_7j bᵢ)

    where κ = 1 + the relative uncertainty, each θ has a unit Gaussian constraint, the two tail
    factors act on their own events only, and γᵢ is Gaussian about 1 with the simulation's error.
    """

    def __init__(
        self,
        templates: Templates,
        luminosity: float,
        settings: Fit,
        tth_samples: Collection[str] = (),
    ) -> None:
        self._luminosity = luminosity
        self._owned: list[Any] = []  # RooFit nodes only borrow each other
        self._nuisances: dict[str, tuple[Any, float, float]] = {}  # with centre and width
        self._constraints: list[Any] = []
        self._centres: list[Any] = []
        with _quiet():
            self._build(templates, settings, tth_samples)

    def __del__(self) -> None:
        while self._owned:  # users before what they use
            self._owned.pop().__destruct__()

    def deviance(self, signal: NDArray[np.float64], tth_scale: float = 1.0) -> float:
        """−2 ln of the profile likelihood ratio to the SM, for a signal in fb."""
        for parameter, rate in zip(self._signal, signal, strict=True):
            parameter.setVal(self._luminosity * rate)
        self._tth_scale.setVal(tth_scale)
        for parameter, centre, width in self._nuisances.values():
            parameter.setVal(centre)
            parameter.setError(width)
        # At high counts Migrad can stop in a narrow valley and call it the minimum. So a value
        # counts only once a fresh start from it, with the full Hessian, finds nothing lower.
        with _quiet():
            before, _ = self._minimise(strategy=1)
            for _restart in range(_MAX_RESTARTS):
                after, valid = self._minimise(strategy=2)
                if valid and abs(before - after) < _AGREEMENT * max(1, after):
                    return max(0.0, after)
                before = after
        raise FitError(
            f"the fit at {self._luminosity:g} fb⁻¹ did not converge; try fewer bins, with a larger "
            "fit.effective_background_min"
        )

    def significance(self) -> float:
        """The Asimov discovery significance."""
        return math.sqrt(self.deviance(np.zeros(len(self._signal))))

    def _minimise(self, strategy: int) -> tuple[float, bool]:
        """The deviance that Migrad reaches from the present values, and whether it converged."""
        minimiser = ROOT.RooMinimizer(self._nll)
        minimiser.setPrintLevel(-1)
        minimiser.setPrintEvalErrors(-1)
        minimiser.setStrategy(strategy)
        minimiser.setEps(_TOLERANCE)
        status = minimiser.minimize("Minuit2", "migrad")
        return 2 * float(self._nll.getVal() - self._best), status in _CONVERGED

    def _new(self, kind: Any, *arguments: Any) -> Any:
        name = f"node{len(self._owned)}"
        self._owned.append(kind(name, name, *arguments))
        return self._owned[-1]

    def _constant(self, value: float) -> Any:
        return self._new(ROOT.RooRealVar, float(value))

    def _nuisance(
        self, name: str, centre: float = 0, width: float = 1, lowest: float = -math.inf
    ) -> Any:
        if name not in self._nuisances:
            parameter, observed = self._constant(centre), self._constant(centre)
            parameter.setConstant(False)
            if math.isfinite(lowest):
                parameter.setMin(lowest)
            spread = self._new(ROOT.RooConstVar, float(width))
            self._constraints.append(self._new(ROOT.RooGaussian, observed, parameter, spread))
            self._centres.append(observed)
            self._nuisances[name] = parameter, centre, width
        return self._nuisances[name][0]

    def _rate_factor(self, uncertainties: dict[str, float]) -> Any:
        kappas = np.array([1 + size for size in uncertainties.values()])
        parameters = ROOT.RooArgList(*map(self._nuisance, uncertainties))
        low, high = (ROOT.std.vector["double"](values) for values in (1 / kappas, kappas))
        factor = self._new(ROOT.RooStats.HistFactory.FlexibleInterpVar, parameters, 1.0, low, high)
        factor.setAllInterpCodes(_LOG_NORMAL)
        return factor

    def _histogram(self, axis: Any, counts: NDArray[np.float64]) -> Any:
        histogram = self._new(ROOT.RooDataHist, ROOT.RooArgSet(axis))
        for index, count in enumerate(counts):
            histogram.set(index, float(count), -1.0)
        return histogram

    def _build(self, templates: Templates, settings: Fit, tth_samples: Collection[str]) -> None:
        luminosity, n_bins = self._luminosity, len(templates.signal)
        axis = self._new(ROOT.RooRealVar, 0.0, float(n_bins))
        axis.setBins(n_bins)

        def by_bin(parameters: list[Any]) -> Any:
            return self._new(
                ROOT.ParamHistFunc, ROOT.RooArgList(axis), ROOT.RooArgList(*parameters)
            )

        self._signal = [self._constant(luminosity * rate) for rate in templates.signal]
        self._tth_scale = self._constant(1)
        errors = np.sqrt(templates.background_variance) / templates.background
        statistics = by_bin(
            [self._nuisance(f"bin {i}", 1, e, lowest=0) for i, e in enumerate(errors)]
        )
        shared = {"luminosity": settings.luminosity_uncertainty}
        shapes = [by_bin(self._signal)]
        factors = [self._rate_factor(shared | {"signal": settings.signal_uncertainty})]
        for part in templates.backgrounds:
            uncertainties = shared | {f"rate of {part.sample}": settings.background_uncertainty}
            if part.many_b_jets:
                uncertainties["many b jets"] = settings.many_b_jets_uncertainty
            if part.many_jets:
                uncertainties["many jets"] = settings.many_jets_uncertainty
            histogram = self._histogram(axis, luminosity * part.bins)
            terms = [statistics, self._new(ROOT.RooHistFunc, ROOT.RooArgSet(axis), histogram)]
            if part.sample in tth_samples:
                terms.append(self._tth_scale)
            shapes.append(self._new(ROOT.RooProduct, ROOT.RooArgList(*terms)))
            factors.append(self._rate_factor(uncertainties))

        counts = self._new(
            ROOT.RooRealSumPdf, ROOT.RooArgList(*shapes), ROOT.RooArgList(*factors), True
        )
        # Poisson terms in logarithms, on counts that are not rounded.
        counts.setAttribute("BinnedLikelihood")
        model = self._new(ROOT.RooProdPdf, ROOT.RooArgList(counts, *self._constraints))
        asimov = self._histogram(axis, luminosity * (templates.signal + templates.background))
        self._nll = model.createNLL(
            asimov, GlobalObservables=ROOT.RooArgSet(*self._centres), Offset="bin"
        )
        self._owned.append(self._nll)
        self._best = float(self._nll.getVal())  # Asimov data are fitted best by the nominal values
