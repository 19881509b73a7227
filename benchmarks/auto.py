"""Whether the cost by which `method="auto"` chooses follows the measured time.

python benchmarks/auto.py
"""

import numpy as np
import pandas as pd
from measuring import finish, report, simulated, timed

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.exact.planning import plan_enumeration


def with_groups(data, count, levels):
    rng = np.random.default_rng(1)
    labels = [f"level {level}" for level in range(levels)]
    return data.assign(**{f"g{j}": rng.choice(labels, len(data)) for j in range(count)})


def nearly_perfect(data, signals, noise):
    fit = data.iloc[:, 1 : 1 + signals].sum(axis=1)
    return data.assign(y=fit + noise * np.random.default_rng(1).normal(size=len(data)))


def cases():
    plain = simulated(200, 26)
    shares = np.exp(plain.iloc[:, 1:25])
    copies = pd.concat([plain.iloc[:, :12], plain.iloc[:, 1:12].add_suffix("_copy")], axis=1)
    yield "26 numbers", plain, {}
    yield "26 numbers, fixed g", plain, {"prior": "g"}
    yield "19 groups of 3 levels", with_groups(simulated(1000, 1), 19, 3), {}
    yield "16 groups of 8 levels", with_groups(simulated(1000, 1), 16, 8), {}
    yield "13 groups of 20 levels", with_groups(simulated(1000, 1), 13, 20), {}
    yield "20 numbers and 6 groups of 20", with_groups(simulated(1000, 20), 6, 20), {}
    kept = {"keep": ["g0"]}
    yield "a kept group of 200 levels", with_groups(simulated(2000, 25), 1, 200), kept
    groups = with_groups(with_groups(simulated(2000, 1), 18, 3), 1, 200)
    yield "the same, beside groups", groups, kept
    yield "100 kept numbers", simulated(500, 125), {"keep": [f"x{j}" for j in range(26, 126)]}
    yield "shares that sum to 1", shares.div(shares.sum(axis=1), axis=0).assign(y=plain.y), {}
    yield "every column twice", copies, {}
    yield "more columns than rows", simulated(20, 25), {}
    yield "a near-perfect fit by 3", nearly_perfect(plain, 3, 1e-6), {}
    yield "a near-perfect fit by 20", nearly_perfect(plain, 20, 1e-6), {}
    yield "a perfect fit", nearly_perfect(plain, 2, 0), {}
    yield "60 numbers, at most 5", simulated(200, 60), {"max_size": 5}
    yield "2,000 numbers, at most 2", simulated(200, 2000), {"max_size": 2}
    yield "all pairs of 7", simulated(200, 7), {"formula": "y ~ (.)**2"}


if __name__ == "__main__":
    mm.select(mm.load("uscrime"), "y")  # compile, or load the compiled code
    for name, data, options in cases():
        response = None if "formula" in options else "y"
        problem = prepare(data, response, Options(**options)).problem
        foreseen = plan_enumeration(problem).cost / 1e9
        run = timed(mm.select, data, response, method="enumerate", progress=False, **options)
        ratio = run.cpu / foreseen
        print(f"{name}: {foreseen:.2f} CPU seconds foreseen, {run.cpu:.2f} measured")
        report("  out by a factor of", max(ratio, 1 / ratio), most=3)
    run = timed(mm.select, with_groups(simulated(1000, 1), 23, 20), "y", progress=False)
    report(f"23 groups of 20 levels under the defaults ({run.result.method}): seconds", run.wall)
    finish()
