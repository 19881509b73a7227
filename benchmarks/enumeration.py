"""Exact enumeration: its rate against the R packages BAS and BMS, scaling, memory and accuracy.

    python benchmarks/enumeration.py [--ozone ozone35.csv]

The ozone data are `Ozone35` of the R package BayesVarSel.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from measuring import finish, in_new_process, in_r, report, simulated, timed
from scipy.special import softmax

import medianmodel as mm

BMS = """
t <- system.time(fit <- BMS::bms(d, g = nrow(d), mprior = 'uniform', mcmc = 'enumerate',
                                 user.int = FALSE))
cat(t[1] + t[2], coef(fit, order.by.pip = FALSE)[, 'PIP'])
"""
BAS = """
times <- sapply(c('deterministic', 'BAS'), function(method) {{
  t <- system.time(fit <<- BAS::bas.lm(y ~ ., d, prior = '{prior}', alpha = {alpha},
                   modelprior = BAS::uniform(), method = method, n.models = 2^(ncol(d) - 1)))
  t[1] + t[2]
}})
cat(min(times), fit$probne0[-1])
"""
"""The faster of BAS's two ways to visit every model."""
PEERS = [
    ("BAS", "zellner-siow", BAS.format(prior="JZS", alpha=1), 1e-6),
    (
        "BAS by Laplace's approximation",
        "zellner-siow",
        BAS.format(prior="ZS-null", alpha=200),
        0.02,
    ),
    ("BAS", "g", BAS.format(prior="g-prior", alpha=200), 1e-6),
    ("BMS", "g", BMS, 1e-6),
]
OTHER_PRIORS = ["hyper-g", "hyper-g-n", "zellner-siow", "robust", "empirical-bayes", "bic"]

select = partial(mm.select, method="enumerate", model_prior="uniform", progress=False)


def against_the_peers():
    small = simulated(200, 18)
    large = simulated(200, 28)
    select(small, "y")  # compile, or load the compiled code
    ours = {}
    for prior in ["g", *OTHER_PRIORS]:
        ours[prior] = timed(select, large, "y", prior=prior, repeats=3).cpu
        report(f"{prior} at p = 28, models per CPU second", 2**28 / ours[prior])
        report("  CPU time over that of g", ours[prior] / ours["g"], most=5)
    for peer, prior, code, tolerance in PEERS:
        seconds, *inclusion = in_r(code, small)
        run = timed(select, small, "y", prior=prior, repeats=5)
        report(f"{peer}, {prior}, at p = 18: models per CPU second", 2**18 / seconds)
        gap = abs(run.result.inclusion - inclusion).max()
        report("  largest gap in an inclusion probability", gap, most=tolerance)
        report("  times faster on the same table", seconds / run.cpu, least=2)
        ratio = 2**28 / ours[prior] / (2**18 / seconds)
        report("  our rate at p = 28 over theirs", ratio, least=2000 if peer == "BMS" else 2)


def two_cores():
    data = simulated(200, 30)
    runs = []
    for workers in (1, 2):
        with ThreadPoolExecutor(workers) as pool:
            runs.append(timed(select, data, "y", executor=pool, repeats=3))
    assert runs[0].result.to_dict() == runs[1].result.to_dict()
    report("Two cores over one at p = 30, same results", runs[0].wall / runs[1].wall, least=1.7)


def warm_seconds(n, p):
    select(simulated(50, 15), "y")
    return timed(select, simulated(n, p), "y", repeats=3).wall


def sizes():
    for n, p in [(200, 20), (200, 26), (200, 32), (100_000, 20), (1_000_000, 20)]:
        seconds, megabytes = in_new_process(warm_seconds, n, p)
        report(f"n = {n:,}, p = {p}: seconds", seconds)
        report("  peak MB", megabytes, most=500 if n == 200 else None)


def by_qr(X, y, kept):
    """The free predictors' inclusion probabilities, from one QR fit for each model."""
    n = len(y)
    always = np.column_stack([np.ones(n), X[:, kept]])
    freedom = n - always.shape[1]
    total = np.linalg.qr(np.column_stack([always, y]), "r")[-1, -1] ** 2
    models = np.array(list(product([False, True], repeat=(~kept).sum())))
    scores = []
    for model in models:
        held = np.column_stack([always, X[:, ~kept][:, model], y])
        u = np.linalg.qr(held, "r")[-1, -1] ** 2 / total
        scores.append(-(model.sum() * np.log1p(n) + freedom * np.log1p(n * u)) / 2)
    return softmax(scores) @ models


def ozone(path):
    data = pd.read_csv(path)
    X, y = data.iloc[:, 1:], data.iloc[:, 0]
    run, megabytes = in_new_process(timed, select, X, y)
    report("ozone35: seconds", run.wall, most=600)
    report("  peak MB", megabytes, most=500)
    print("  HPM:", run.result.highest)
    gap = abs(select(X.iloc[:, ::-1], y).inclusion - run.result.inclusion).max()
    report("  largest change with the columns reversed", gap, most=1e-8)
    inflation = np.linalg.inv(X.corr()).diagonal()
    kept = inflation < np.sort(inflation)[-16]
    ours = select(X, y, prior="g", keep=list(X.columns[kept])).inclusion[~kept]
    gap = abs(ours - by_qr(X.to_numpy(), y.to_numpy(), kept)).max()
    report("  largest gap from QR, with the 16 most collinear columns free", gap, most=1e-8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ozone", help="a CSV file with the response first")
    path = parser.parse_args().ozone
    against_the_peers()
    two_cores()
    sizes()
    if path:
        ozone(path)
    finish()
