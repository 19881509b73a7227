"""The posterior the slow way: one fit for each model, and quadrature. It shares no arithmetic
with the library."""

from collections import Counter
from functools import cache
from itertools import combinations
from math import comb
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import orth
from scipy.optimize import brentq
from scipy.special import betaln, logsumexp, softmax, stdtr

from medianmodel.priors.models import Bernoulli

PRIORS = ["g", "hyper-g", "hyper-g-n", "zellner-siow", "robust", "empirical-bayes", "bic"]
MODEL_PRIORS = {
    "uniform": lambda m, p: -p * np.log(2),
    "bernoulli(0.2)": lambda m, p: m * np.log(0.2) + (p - m) * np.log(0.8),
    "beta-binomial": lambda m, p: betaln(1 + m, 1 + p - m),
}
LOG_G, STEP = np.linspace(-40, 110, 7501, retstep=True)


def evidence(prior, n, k, u, k0=0):
    """The log Bayes factor, and the first two moments of g/(1+g), beside k0 kept columns."""
    if k == 0:
        return 0.0, 0.0, 0.0
    if prior == "bic":
        return -n / 2 * np.log(u) - k / 2 * np.log(n), 1.0, 1.0
    if prior in ("g", "empirical-bayes"):
        g = n if prior == "g" else max((1 - u) / k / (u / (n - 1 - k0 - k)) - 1, 0)
        return _log_factor(n - k0, k, u, g), g / (1 + g), (g / (1 + g)) ** 2
    heights, s = _integrand(prior, n, k, u, k0)
    return logsumexp(heights) + np.log(STEP), softmax(heights) @ s, softmax(heights) @ s**2


def _log_factor(n, k, u, g):
    return (n - 1 - k) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * u)


def _integrand(prior, n, k, u, k0):
    c = (1 + n) / (1 + k0 + k)
    g = np.exp(LOG_G) + (c - 1 if prior == "robust" else 0)
    density = {
        "hyper-g": lambda: np.log(0.5) - 1.5 * np.log1p(g),
        "hyper-g-n": lambda: np.log(0.5 / n) - 1.5 * np.log1p(g / n),
        "zellner-siow": lambda: stats.invgamma.logpdf(g, 0.5, scale=n / 2),
        "robust": lambda: np.log(0.5 * c**0.5) - 1.5 * np.log1p(g),
    }[prior]()
    return _log_factor(n - k0, k, u, g) + density + LOG_G, g / (1 + g)


def given_g(prior, n, k, u, k0):
    """The values of g/(1+g) that matter in one model, and their posterior probabilities."""
    if k == 0 or prior in ("g", "empirical-bayes", "bic"):
        return np.array([evidence(prior, n, k, u, k0)[1]]), np.ones(1)
    heights, shrinkage = _integrand(prior, n, k, u, k0)
    weights = softmax(heights[::5])
    return shrinkage[::5][weights > 1e-9], weights[weights > 1e-9]


def log_prior_of(model_prior, chosen, free):
    """`model_prior` is one of `MODEL_PRIORS`, or has a `probability` and `named` ones."""
    if isinstance(model_prior, str):
        return MODEL_PRIORS[model_prior](len(chosen), len(free))
    each = {name: model_prior.named.get(name, model_prior.probability) for name in free}
    return sum(np.log(each[name] if name in chosen else 1 - each[name]) for name in free)


def posterior(
    data,
    prior="zellner-siow",
    model_prior="beta-binomial",
    keep=(),
    max_size=None,
    heredity=None,
    weights=None,
    max_columns=np.inf,
):
    """Every model's probability and risk, by its names, and the averages."""
    n = len(data)
    heredity = heredity or {}
    precision = np.ones(n) if weights is None else np.asarray(weights)
    root = np.sqrt(precision)
    centre = np.average(data.y, weights=precision)
    y = root * (data.y - centre).to_numpy()
    names = [name for name in data if name != "y"]
    columns = {name: pd.get_dummies(data[[name]], drop_first=True, dtype=float) for name in names}
    keep = set(keep)
    for _ in names:
        keep = keep.union(*(heredity.get(name, []) for name in keep))

    def least_squares(model):
        X = pd.concat([data[[]], *(columns[name] for name in model)], axis=1).astype(float)
        means = precision @ X / precision.sum()
        X = (X - means).mul(root, axis=0)
        lengths = np.sqrt((X**2).sum())
        unit = (X / lengths).to_numpy()
        basis = orth(unit, 1e-8) if model else unit
        solve = pd.DataFrame(np.linalg.pinv(unit, 1e-8) / lengths.to_numpy()[:, None], X.columns)
        return SimpleNamespace(
            means=means, rank=basis.shape[1], fit=basis @ (y @ basis), solve=solve
        )

    base = least_squares(sorted(keep))
    k0 = base.rank
    total = (y - base.fit) @ (y - base.fit)
    names = [name for name in names if name in keep or least_squares([*keep, name]).rank > k0]
    free = [name for name in names if name not in keep]
    sizes = range(1 + (len(free) if max_size is None else max_size))
    subsets = [set(chosen) for size in sizes for chosen in combinations(free, size)]
    subsets = [c for c in subsets if all(set(heredity.get(j, [])) & set(free) <= c for j in c)]
    counts = Counter(map(len, subsets))
    each = {}
    for chosen in subsets:
        if sum(columns[name].shape[1] for name in chosen) > max_columns:
            continue
        model = tuple(name for name in names if name in chosen | keep)
        own = least_squares(model)
        rank = own.rank - k0
        u = (y - own.fit) @ (y - own.fit) / total
        log_factor, first, second = evidence(prior, n, rank, u, k0)
        # Given g, the estimates are the kept model's, plus a shrunk step towards least squares'.
        start = base.solve.reindex(own.solve.index, fill_value=0.0)
        step = own.solve - start
        freedom = n - 1 - k0 - rank * (prior == "bic")
        noise = total * (1 - first * (1 - u)) / max(freedom - 2, 1)
        spread = total * (first - second * (1 - u)) / max(freedom - 2, 1)
        log_prior = log_prior_of(model_prior, chosen, free)
        if model_prior == "beta-binomial":
            log_prior += np.log(comb(len(free), len(chosen)) / counts[len(chosen)])
        mean = start @ y + first * (step @ y)
        variance = (second - first**2) * (step @ y) ** 2
        variance += noise * (start**2).sum(axis=1) + spread * (step**2).sum(axis=1)
        each[model] = SimpleNamespace(
            log_prior=log_prior,
            score=log_factor + log_prior,
            fit=base.fit + first * (own.fit - base.fit),
            first=mean,
            second=mean**2 + variance,
            means=own.means,
            start=start.to_numpy(),
            step=step.to_numpy(),
            freedom=freedom,
            rank=rank,
            u=u,
        )
    models = list(each)
    fitted = list(each.values())
    scores = [model.score for model in fitted]
    probability = softmax(scores)
    prior_probability = softmax([model.log_prior for model in fitted])
    mean = probability @ pd.DataFrame([model.first for model in fitted]).fillna(0)
    second = probability @ pd.DataFrame([model.second for model in fitted]).fillna(0)
    fits = np.array([model.fit for model in fitted])
    risks = ((fits - probability @ fits) ** 2).sum(axis=1) / precision.sum()
    holds = np.array([[name in model for name in names] for model in models])

    def distribution(row, intercept=0.0, variance=0.0):
        """The distribution function of intercept·β0 + row·β, plus noise of this variance × σ²."""
        parts = []
        for model, share in zip(fitted, probability, strict=True):
            x = (row.reindex(model.means.index, fill_value=0) - intercept * model.means).to_numpy()
            start, step = x @ model.start, x @ model.step
            s, chance = given_g(prior, n, model.rank, model.u, k0)
            noise = total * (1 - s * (1 - model.u)) / model.freedom
            leverage = intercept / precision.sum() + start @ start + s * (step @ step)
            scale = noise * (variance + leverage)
            location = intercept * centre + start @ y + s * (step @ y)
            parts.append([share * chance, location, scale**0.5, 0 * s + model.freedom])
        share, location, scale, freedom = np.hstack(parts)
        return lambda x: share @ stdtr(freedom, (x - location) / scale.clip(1e-100))

    return SimpleNamespace(
        score=dict(zip(models, scores, strict=True)),
        probability=dict(zip(models, probability, strict=True)),
        prior=dict(zip(models, prior_probability, strict=True)),
        risk=dict(zip(models, risks, strict=True)),
        spread=probability @ risks,
        inclusion=probability @ holds,
        prior_inclusion=prior_probability @ holds,
        sizes=np.bincount([len(model) - len(keep) for model in models], probability),
        coefficients=pd.DataFrame({"mean": mean, "sd": np.sqrt(second - mean**2)}),
        fit=centre + probability @ fits / root,
        distribution=distribution,
    )


def limits(distribution, level):
    """Equal-tailed limits, from a distribution function."""
    tails = [(1 - level) / 2, (1 + level) / 2]
    return [brentq(lambda x, t=t: distribution(x) - t, -1e5, 1e5, maxiter=500) for t in tails]


def effect(data, model, name):
    """One coefficient's mean and 95% limits in one model, under the default prior."""
    X = (data[model] - data[model].mean()).to_numpy()
    y = (data.y - data.y.mean()).to_numpy()
    n, j = len(y), model.index(name)
    slopes, (residual,), *_ = np.linalg.lstsq(X, y)
    u = residual / (y @ y)
    s, chance = given_g("zellner-siow", n, len(model), u, 0)
    scale = np.sqrt(s * np.linalg.inv(X.T @ X)[j, j] * (y @ y) * (1 - s * (1 - u)) / (n - 1))
    ends = limits(lambda x: chance @ stdtr(n - 1, (x - s * slopes[j]) / scale), 0.95)
    return [chance @ s * slopes[j], *ends]


def table(n, p, slopes=(1, 0.5), rho=0.5, seed=0):
    """Equicorrelated predictors x1, x2, ..., and a response y with unit noise."""
    rng = np.random.default_rng(seed)
    X = rho**0.5 * rng.normal(size=(n, 1)) + (1 - rho) ** 0.5 * rng.normal(size=(n, p))
    data = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(p)])
    return data.assign(y=X[:, : len(slopes)] @ np.array(slopes, float) + rng.normal(size=n))


def blocks(n, sizes, rho=0.98, others=2, slope=1.0, seed=0):
    """Blocks of near-copies with an effect in each, and then some columns of noise."""
    parts = [table(n, size, [], rho, 100 * seed + j).iloc[:, :-1] for j, size in enumerate(sizes)]
    noise = table(n, others, [], 0, 100 * seed + 99)
    X = np.hstack([*parts, noise.iloc[:, :-1]])
    data = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(X.shape[1])])
    return data.assign(y=noise.y + slope * sum(part.x1 for part in parts))


SCENARIOS = [
    f"{prior}/{features}"
    for place, prior in enumerate(PRIORS)
    for features in [
        ["plain", "group", "dependent", "kept", "limit", "heredity", "named"][place],
        ["kept+limit", "dependent+kept", "group+kept", "weights", "group+limit"][place % 5],
        ["group+dependent", "group+dependent+kept", "dependent+limit"][place % 3],
        ["heredity+group", "heredity+limit", "heredity+kept", "heredity+dependent"][place % 4],
        ["named+weights", "named+limit+group", "named+kept+heredity"][place % 3],
        ["weights+kept+group", "weights+heredity+named+limit"][place % 2],
    ]
]
"""Each names a prior, and the awkward features that `scenario` gives a small problem."""


def scenario(name):
    """The data and the options of one of `SCENARIOS`."""
    seed = SCENARIOS.index(name)
    prior, features = name.split("/")
    rng = np.random.default_rng(seed)
    data = table(rng.integers(20, 60), rng.integers(5, 8), rho=rng.uniform(0, 0.95), seed=seed)
    options = {"prior": prior, "model_prior": list(MODEL_PRIORS)[seed % 3]}
    if "group" in features:
        data["x3"] = rng.permutation(np.resize(list("abcd"), len(data)))
        data["y"] += data.x3 == "a"
    if "dependent" in features:
        data["x4"] = data.x1 - 2 * data.x2
    if "kept" in features:
        options["keep"] = [f"x{rng.integers(1, 5)}"]
    if "limit" in features:
        options["max_size"] = int(rng.integers(1, 4))
    if "heredity" in features:
        options["heredity"] = {"x1": ["x5"], "x2": ["x3", "x4"], "x4": ["x5"]}
    if "named" in features:
        options["model_prior"] = Bernoulli(0.3, named={"x1": 0.02, "x5": 0.9})
    if "weights" in features:
        options["weights"] = rng.lognormal(2, 0.7, len(data))
    return data, options


@cache
def posterior_of(name):
    """The `posterior` of one of `SCENARIOS`."""
    data, options = scenario(name)
    return posterior(data, **options)


def correlation(data, one, other, keep=(), weights=None):
    """The largest canonical correlation of two predictors, less the kept ones."""
    root = np.ones(len(data)) if weights is None else np.sqrt(weights)

    def columns(names):
        return (
            root[:, None] * pd.get_dummies(data[list(names)].assign(one=1), dtype=float).to_numpy()
        )

    base = orth(columns(keep), 1e-9)
    a, b = (orth(columns([*keep, name]), 1e-9) for name in (one, other))
    return np.linalg.norm(a.T @ b - a.T @ base @ base.T @ b, 2)
