"""The sampler against the posterior, enumerated with n by n covariance matrices and no rotation."""

from dataclasses import replace
from itertools import combinations, product
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyvarsel.inference.averaging.average import average
from pyvarsel.inference.averaging.groups import Group, at_level, grow
from pyvarsel.inference.averaging.moves import _exp
from pyvarsel.inference.averaging.posterior import Posterior
from pyvarsel.inference.averaging.rotation import Rotation
from pyvarsel.inference.averaging.scaling import Scaled, Scaling
from pyvarsel.inference.averaging.settings import DEFAULTS, AverageSettings
from pyvarsel.inputs.prepare import prepare


class Coarse(AverageSettings):
    """Short grids, so that they can be enumerated."""

    def ridge_prior(self, n, largest):
        return np.array([[0, 0.1, 1, 10], np.log([0.5, 0.1, 0.3, 0.1])])

    def effect_prior(self, n, largest):
        return np.array([[0.05, 0.5, 5], np.log([0.3, 0.5, 0.2])])


class NoRidge(Coarse):
    def ridge_prior(self, n, largest):
        return np.zeros((2, 1))


LONG = Coarse(few_terms=0).brief(400)


def table(n=30, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    data["b"] = 0.9 * data["a"] + 0.4 * data["b"]
    data["g"], data["w"] = np.resize(list("pqqrrr"), n), rng.uniform(0.5, 2, n)
    signal = 0.7 * data["a"] + 0.6 * (data["g"] == "q") + 0.7 * data["c"] * data["d"]
    return data.assign(y=signal + rng.normal(size=n))


def sampled(problem, settings=LONG, variance=0.0, seed=0):
    X = problem.columns
    rotation = Rotation.of(Scaled(X, Scaling.of(X, settings.kurtosis), X.weights.mean()))
    rng = np.random.default_rng(seed)
    return Posterior.of(problem, rotation, [problem.keep] * 2, settings, rng, variance)


def enumerated(posterior, variance=0.0, settings=LONG):
    """Each model's probability, and the mean and covariance of the coefficients of Z."""
    problem, scaled = posterior.problem, posterior.rotation.Z
    X, p, keep = problem.columns, problem.n_candidates, problem.keep
    Z, y = scaled.read(np.arange(X.starts[-1])), X.centred(problem.response.y) * scaled.root
    df, free = (
        problem.n - problem.intercept - problem.width(keep),
        set(range(problem.n_terms)) - set(keep),
    )
    most = p if problem.max_terms is None else problem.max_terms - len(keep)
    rows = []
    for chosen in (x for size in range(most + 1) for x in combinations(sorted(free), size)):
        terms = tuple(sorted(keep + chosen))
        if problem.with_margins(terms) != terms:
            continue
        for (lam, a), (tau, b) in product(settings.ridge_prior(0, 0).T, LONG.effect_prior(0, 0).T):
            prior = np.full(Z.shape[1], lam / scaled.scaling.variances.sum())
            prior[X.of(chosen)] += tau
            prior[X.of(keep)] += 1e4
            inverse = np.linalg.inv(np.eye(problem.n) + Z * prior @ Z.T)
            rss, gain = y @ inverse @ y, prior[:, None] * Z.T @ inverse
            misfit = rss / variance if variance else df * np.log(rss)
            size = len(chosen) * np.log(LONG.growth) - np.log(comb(p, len(chosen)))
            mean, spread = (
                gain @ y,
                (np.diag(prior) - gain @ Z * prior) * (variance or rss / (df - 2)),
            )
            log = (np.linalg.slogdet(inverse)[1] - misfit) / 2 + a + b + size
            rows.append(
                (log, np.isin(range(problem.n_terms), terms), mean, spread + np.outer(mean, mean))
            )
    log, held, means, seconds = map(np.array, zip(*rows, strict=True))
    mass = np.exp(log - log.max()) / np.exp(log - log.max()).sum()
    return (
        mass,
        held,
        mass @ means,
        np.tensordot(mass, seconds, 1) - np.outer(mass @ means, mass @ means),
    )


@pytest.mark.parametrize(
    ("formula", "options", "n", "variance"),
    [
        ("y ~ a + b + c + d", {}, 30, 0),
        ("y ~ a + b + c + d", {}, 30, 1.5),
        ("y ~ a + b + c + g", {"weights": "w"}, 30, 0),
        ("y ~ a*g + c*d", {}, 30, 0),
        ("y ~ a + b + c*d + g", {"keep": ["g", "c"]}, 30, 0),
        ("y ~ a + b + c*d", {"max_terms": 3}, 30, 0),
        ("y ~ a + b + g - 1", {}, 30, 0),
        ("y ~ a + b + c + d + w + g", {}, 7, 0),
    ],
)
def test_the_sampler_matches_the_enumerated_posterior(formula, options, n, variance):
    posterior = sampled(prepare(formula, table(n), **options).problem, variance=variance)
    mass, held, mean, covariance = enumerated(posterior, variance)
    np.testing.assert_allclose(posterior.probability, mass @ held, atol=0.025)
    coef = posterior._scaled_coefficients(12_000, np.random.default_rng(0))[0]
    sd = np.sqrt(covariance.diagonal())
    np.testing.assert_allclose((coef[:, 0] - mean) / sd, 0, atol=0.05)
    np.testing.assert_allclose(coef[:, 1:].std(axis=1), sd, rtol=0.08)


def test_a_groups_probability_is_that_of_holding_any_member():
    sparse_only = NoRidge(few_terms=0).brief(400)
    posterior = sampled(prepare("y ~ a + b + c + d", table(100)).problem, sparse_only)
    mass, held, *_ = enumerated(posterior, settings=sparse_only)
    grown = grow(posterior, 0.5)
    assert {frozenset(group.terms) for group in grown} >= {frozenset([0, 1])}
    for terms, cover in grown:
        assert set(terms) <= {0, 1} or len(terms) == 1  # only a and b are correlated
        assert cover[-1] == pytest.approx(mass @ held[:, terms].any(axis=1), abs=0.02)


def test_groups_are_cut_at_the_level_and_the_smaller_of_two_that_overlap_wins():
    grown = [Group([1, 2, 3], [0.5, 0.9, 0.99]), Group([3, 4], [0.6, 0.96]), Group([7], [0.9])]
    assert [group.terms for group in at_level(grown, 0.95)] == [[3, 4]]
    assert [group.terms for group in at_level(grown, 0.9)] == [[7], [3, 4], [1, 2]]
    tied = Group([1, 2, 3, 4], [0.9, 0.95, 0.99, 1])
    assert at_level([tied], 0.95)[0].terms == [1, 2, 3]


def test_the_vectorised_exponential():
    x = np.linspace(-60, 0, 200)
    np.testing.assert_allclose([_exp(value) for value in x], np.exp(x), rtol=1e-5)
    assert _exp(-np.inf) == 0


def kernel_of(formula, data):
    X = prepare(formula, data).problem.columns
    Z = Scaled(X, Scaling.of(X, 3), 1.0).read(np.arange(X.starts[-1]))
    return Z @ Z.T


def test_the_prior_does_not_depend_on_a_terms_coding():
    data = table(60)
    recoded = data.assign(a=1e3 * data["a"] + 1e6, g=pd.Categorical(data["g"], list("rqp")))
    np.testing.assert_allclose(
        kernel_of("y ~ a + g", data), kernel_of("y ~ a + g", recoded), atol=1e-8
    )


def test_a_rare_dummy_has_nearly_the_prior_of_a_less_rare_one():
    """With variance v its kurtosis is 1 / v - 3, so its squared scale is 3 / (1 - 3v)."""
    shares = np.array([0.01, 0.05])
    X = prepare(np.arange(100)[:, None] < 100 * shares, np.arange(100.0)).problem.columns
    np.testing.assert_allclose(Scaling.of(X, 3).scales ** 2, 3 / (1 - 3 * shares * (1 - shares)))


def test_reading_in_parts_gives_the_same_rotation(monkeypatch):
    rng = np.random.default_rng(0)
    X = prepare(
        sparse.random_array((40, 30_000), density=0.2, rng=rng), rng.normal(size=40)
    ).problem.columns
    Z, coef = Scaled(X, Scaling.of(X, 3), 1.0), rng.normal(size=(30_000, 2))
    whole = Z.read(np.arange(30_000))
    monkeypatch.setattr("pyvarsel.inference.averaging.rotation._HELD", 0)
    parts = Rotation.of(Z)
    assert parts.held is None
    np.testing.assert_allclose(parts.cross(parts.times(coef)), whole.T @ (whole @ coef), atol=1e-6)


def test_chains_run_longer_when_they_must_and_say_if_that_was_not_enough():
    problem = prepare("y ~ a + b + c + d", table()).problem
    usual, exact = (
        sampled(problem, DEFAULTS),
        sampled(problem, replace(DEFAULTS, error=0.02, enough_batches=48)),
    )
    assert len(exact.sample.draws.lam) > len(usual.sample.draws.lam)
    assert exact.sample.error <= 0.02 and exact.sample.mixed
    assert not sampled(problem, replace(DEFAULTS, disagreement=0)).sample.mixed


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_glms_probabilities_are_near_those_of_its_exact_likelihood(family):
    """The reference integrates each model's likelihood by Laplace's method at its own mode."""
    rng, n = np.random.default_rng(3), 300
    X = rng.normal(size=(n, 3))
    eta = X @ ([0.6, 0.25, 0] if family == "binomial" else [0.3, 0.12, 0])
    y = (
        rng.binomial(1, 1 / (1 + np.exp(-eta)))
        if family == "binomial"
        else rng.poisson(np.exp(eta))
    )
    problem = prepare(X, y, family=family).problem
    response, Z = problem.response, (X - X.mean(axis=0)) / X.std(axis=0)
    unit, rows = response.variance(y.mean()), []
    for held in product([False, True], repeat=3):
        A = np.column_stack([np.ones(n), Z[:, list(held)]])
        for tau, prior in LONG.effect_prior(n, np.inf).T:
            P, b = np.diag([0] + [unit / tau] * sum(held)), np.zeros(A.shape[1])
            for _ in range(20):
                H = A.T * response.variance(response.mean(A @ b)) @ A + P
                b += np.linalg.solve(H, A.T @ (y - response.mean(A @ b)) - P @ b)
            log = -response.loss(A @ b) - (b @ P @ b + np.linalg.slogdet(H)[1]) / 2 + prior
            rows.append(
                (log + sum(held) * np.log(unit / tau) / 2 - np.log(comb(3, sum(held))), held)
            )
    log, held = map(np.array, zip(*rows, strict=True))
    mass = np.exp(log - log.max())
    found = average(problem, False, rng, NoRidge(batches=100, most_batches=101))
    np.testing.assert_allclose(found.probability, mass @ held / mass.sum(), atol=0.05)
