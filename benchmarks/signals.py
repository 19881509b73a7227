"""Signals and the recommended model on real genotypes, beside the R package susieR.

    python benchmarks/signals.py [--data FOLDER] [sets] [wide] [scaling] [overhead]

The folder holds genotypes.csv.gz and genotypes-wide.csv.gz, each with the response first. Times are
CPU seconds of a whole warm call under the defaults, with its summary, which holds the signals.
"""

from itertools import product

import numpy as np
import pandas as pd
from measuring import in_new_process, r_output, report, run_parts, simulated, timed

import medianmodel as mm
from medianmodel.selector.search import exact_posterior
from medianmodel.studies.genotypes import genotypes

EFFECTS = [1, 2, 3, 4, 5]
EXPLAINED = [0.05, 0.1, 0.2, 0.4]
REPEATS = 10

SUSIE = """
X <- as.matrix(d[-(1:{count})]); storage.mode(X) <- 'double'
for (i in 1:{count}) {{
  t <- system.time(fit <- suppressMessages(susieR::susie(X, d[[i]], refine = {refine})))
  cat(t[1] + t[2], sapply(fit$sets$cs, paste, collapse = ',', USE.NAMES = FALSE) |> unlist(), '\\n')
}}
"""


def blas_of_r():
    """The library behind R's matrix products. susieR is several times faster with a tuned one."""
    return r_output("cat(normalizePath(extSoftVersion()[['BLAS']]))", pd.DataFrame({"x": [0]}))


def susie(X, responses, refine):
    """For each response, the seconds and the sets."""
    data = pd.DataFrame(np.column_stack([*responses, X]))
    printed = r_output(SUSIE.format(count=len(responses), refine=str(refine).upper()), data)
    return [
        (float(seconds), [{int(j) - 1 for j in found.split(",")} for found in sets])
        for seconds, *sets in map(str.split, printed.splitlines())
    ]


def with_summary(X, y):
    fit = mm.select(X, y, progress=False)
    str(fit)
    return fit


def simulated_response(X, effects, explained, rng):
    """The columns that have an effect, the true mean, and a response whose noise has variance 1."""
    causes = rng.choice(X.shape[1], effects, replace=False)
    mean = X[:, causes] @ rng.normal(size=effects)
    mean *= np.sqrt(explained / (1 - explained)) / mean.std()
    return set(causes.tolist()), mean, mean + rng.normal(size=len(X))


def scored(name, runs, truths):
    """The share of false sets, the share of effects caught, the mean size and the median time."""
    pairs = [(sets, truth) for (_, sets), truth in zip(runs, truths, strict=True)]
    every = [(found, truth) for sets, truth in pairs for found in sets]
    false = sum(not found & truth for found, truth in every)
    caught = sum(len(truth & set().union(*sets)) for sets, truth in pairs) / sum(map(len, truths))
    size = np.mean([len(found) for found, _ in every])
    seconds = np.median([seconds for seconds, _ in runs])
    print(
        f"{name}: {len(every)} sets, {false} false ({false / len(every):.1%}), {caught:.1%} of "
        f"effects caught, mean size {size:.1f}, median {seconds:.2f} s"
    )
    return false / len(every), caught, size, seconds


def sets(tables):
    if "genotypes" not in tables:
        return
    X = tables["genotypes"].iloc[:, 1:].to_numpy()
    rng = np.random.default_rng(2020)
    settings = list(product(EFFECTS, EXPLAINED)) * REPEATS
    truths, means, responses = zip(*(simulated_response(X, *s, rng) for s in settings), strict=True)
    print("R's BLAS:", blas_of_r())
    ours, errors, losses = [], [], []
    for mean, y in zip(means, responses, strict=True):
        fit, _, seconds = timed(with_summary, X, y)
        numbered = [{int(name[1:]) - 1 for name in found} for found in fit.signals().members]
        ours.append((seconds, numbered))
        errors.append(fit.inclusion_error.max())
        rules = ["recommended", "highest", "median", "average"]
        losses.append({rule: ((fit.predict(X, rule) - mean) ** 2).mean() for rule in rules})
    false, caught, size, seconds = scored("Ours", ours, truths)
    peers = [scored(f"susieR, refine {r}", susie(X, responses, r), truths) for r in (False, True)]
    peer_false, peer_caught, peer_size, peer_seconds = np.transpose(peers)
    report("False sets, %", 100 * false, most=6)
    report("  over susieR's, in its better mode", false / peer_false.min(), most=0.999)
    report(
        "Effects caught, points below its better mode", 100 * (peer_caught.max() - caught), most=3
    )
    report("Mean size over its smaller", size / peer_size.min(), most=1.2)
    loss = pd.DataFrame(losses).mean()
    print("True squared error, % of the noise variance:", (100 * loss).round(2).to_dict())
    report("  recommended over the HPM", loss.recommended / loss.highest, most=0.999)
    report("  recommended over the MPM", loss.recommended / loss["median"], most=0.25)
    report("Median time over that of refine = TRUE", seconds / peer_seconds[1], most=1)
    report("  over that of its default", seconds / peer_seconds[0])
    report(
        "Share of fits that reach an error of 0.0025", np.mean(np.less(errors, 0.0025)), least=0.667
    )


def warm_fit(X, y):
    compile_or_load()
    fit, _, seconds = timed(with_summary, X, y)
    return seconds, fit.inclusion_error.max()


def wide(tables):
    if "genotypes-wide" not in tables:
        return
    table = tables["genotypes-wide"]
    X, y = table.iloc[:, 1:], table.iloc[:, 0]
    (seconds, error), megabytes = in_new_process(warm_fit, X, y)
    ((peer_seconds, _),) = susie(X, [y], refine=False)
    print("R's BLAS:", blas_of_r())
    print(f"genotypes-wide: susie {peer_seconds:.2f} s, ours {seconds:.2f} s")
    report("  our time over theirs", seconds / peer_seconds, most=5)
    report("  largest stated error", error, most=0.04)
    report("  peak MB", megabytes, most=1500)


def simulated_fit(columns, seed):
    rng = np.random.default_rng(seed)
    X = genotypes(1000, columns, rng)
    return warm_fit(X, simulated_response(X, 5, 0.2, rng)[2])


def scaling(_):
    totals = []
    for columns in (2000, 20_000):
        runs = [in_new_process(simulated_fit, columns, seed) for seed in range(3)]
        seconds, error, megabytes = np.mean([(*result, peak) for result, peak in runs], axis=0)
        print(f"1,000 × {columns:,}: {seconds:.2f} s, error {error:.2g}, {megabytes:,.0f} MB")
        totals.append(np.array([seconds, megabytes]))
    for what, ratio in zip(["time", "memory"], totals[1] / totals[0], strict=True):
        report(f"  ten times the columns: times the {what}", ratio, most=12)


def near_copies(size, count):
    """28 predictors, among which are `count` blocks of this size with an effect in each."""
    data = simulated(200, 28, signals=0)
    rng = np.random.default_rng(1)
    for first in range(1, size * count, size):
        shared = rng.normal(size=(200, 1))
        data.iloc[:, first : first + size] = shared + 0.05 * rng.normal(size=(200, size))
        data["y"] += shared[:, 0]
    return data


def overhead(_):
    """Against the same enumeration with no thought for signals."""
    for size, count in [(2, 10), (3, 4), (7, 4)]:
        data = near_copies(size, count)
        whole = timed(with_summary, data, "y", repeats=3)
        usual, exact_posterior.WORTH_A_GUIDE = exact_posterior.WORTH_A_GUIDE, np.inf
        bare = timed(mm.select, data, "y", progress=False, repeats=3).cpu
        exact_posterior.WORTH_A_GUIDE = usual
        found = len(whole.result.signals())
        what = f"{count} blocks of {size}, {found} signals: their share of a fit of {bare:.1f} s"
        report(what, whole.cpu / bare - 1, most=0.2)


def compile_or_load():
    for method in ("enumerate", "sample"):
        str(mm.select(mm.load("uscrime"), "y", method=method, steps=1000))


if __name__ == "__main__":
    run_parts(__doc__, [sets, wide, scaling, overhead], compile_or_load)
