"""Fit the weights (section 3.2). As none is negative, orthant-wise L-BFGS is L-BFGS with bounds."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import Bounds, minimize
from torch import Tensor

from kbc.data.facts import Array
from kbc.ontology.corpus import Corpus
from kbc.ontology.likelihood import Likelihood, offsets_of
from kbc.ontology.rules import KINDS, Ontology, Rules
from kbc.runtime.threads import on_one_core

# Each kind's share of λ1. An entity's membership is cheap, so that a weight near 1 means "is one".
L1_SHARES = {"members": 0.25, "parents": 1.0, "gamma": 1.0, "composites": 1.0, "alpha": 0.01}
OWN_SHARE = 0.6  # for a γ on nouns' own concepts, which recalls what was seen and generalises nothing
L2 = {"members": 0.01, "parents": 0.01, "gamma": 2.0, "composites": 4.0, "alpha": 0.01}
# Unbounded, α would grow so that β and γ could shrink and escape the L1 penalty.
HIGHEST, HIGHEST_STATED_ALPHA, LOWEST_STATED = 8.0, 30.0, 1.0
PROBES = 6


class _Parameters(NamedTuple):
    """An entry for each rule. α is its own parameter; β and γ are tanh(parameter / 2), the paper's σ."""

    start: Array
    lowest: Array
    highest: Array
    l1: Array
    l2: Array


def fit(ontology: Ontology, corpus: Corpus, l1: float, iterations: int) -> Ontology:
    """Maximises equation 1, from the ontology's weights."""
    sizes = [len(getattr(ontology, kind)) for kind in KINDS]
    if not any(sizes):
        return ontology
    likelihood = Likelihood(ontology, corpus, offsets_of(corpus))
    by_kind = (_parameters(ontology, kind, l1) for kind in KINDS)
    start, lowest, highest, first_order, second_order = map(np.concatenate, zip(*by_kind, strict=True))

    def weights_of(parameters: Tensor) -> dict[str, Tensor]:
        split = zip(KINDS, parameters.split(sizes), strict=True)
        return {kind: values if kind == "alpha" else torch.tanh(values / 2) for kind, values in split}

    def objective(scaled: Array) -> tuple[float, Array]:
        values = scaled * scale
        parameters = torch.tensor(values, requires_grad=True)
        terms = likelihood.terms(weights_of(parameters))
        loss, gradients = likelihood.loss(*terms, pool.map)
        (gradient,) = torch.autograd.grad(terms, parameters, gradients)
        penalty = ((first_order + second_order * values / 2) * values).sum()
        return loss + penalty, (gradient.numpy() + first_order + second_order * values) * scale

    with ThreadPoolExecutor(torch.get_num_threads()) as pool, on_one_core():
        parameters = torch.tensor(start, requires_grad=True)
        scale = _scale(likelihood, likelihood.terms(weights_of(parameters)), parameters)
        options = {"maxiter": iterations, "maxfun": 2 * iterations, "maxcor": 6, "ftol": 1e-6}
        bounds = Bounds(lowest / scale, highest / scale)
        found = minimize(objective, start / scale, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    fitted = weights_of(torch.as_tensor(found * scale))
    return replace(ontology, **{kind: replace(getattr(ontology, kind), weights=fitted[kind].numpy()) for kind in KINDS})


def _parameters(ontology: Ontology, kind: str, l1: float) -> _Parameters:
    rules: Rules = getattr(ontology, kind)
    charged = np.full(len(rules), L1_SHARES[kind])
    if kind == "members":
        charged *= ontology.rows.sizes[rules.links[:, 0]]
    elif kind in ("gamma", "composites"):
        charged *= np.where(rules.links[:, :-1].max(axis=1) < ontology.words, OWN_SHARE, 1)
    lowest = LOWEST_STATED * rules.stated
    highest = np.where(rules.stated & (kind == "alpha"), HIGHEST_STATED_ALPHA, HIGHEST)
    start = rules.weights if kind == "alpha" else 2 * np.arctanh(rules.weights.clip(max=0.9999))
    free = ~rules.stated
    return _Parameters(start.clip(lowest, highest), lowest, highest, l1 * charged * free, L2[kind] * free)


def _scale(likelihood: Likelihood, terms: tuple[Tensor, Tensor], parameters: Tensor) -> Array:
    """One over the root of each parameter's curvature, estimated from random probes. Unscaled, L-BFGS crawls."""
    observed = likelihood.loss(*terms, normalised=False)[1][1].abs().sqrt()
    rng = np.random.default_rng(0)
    probes = (observed * torch.as_tensor(rng.choice([-1.0, 1.0], len(observed))) for _ in range(PROBES))
    squares = [torch.autograd.grad(terms[1], parameters, probe, retain_graph=True)[0].square() for probe in probes]
    return (torch.stack(squares).mean(dim=0) + 0.3).rsqrt().numpy()
