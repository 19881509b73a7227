"""Solutions with one slip each, which are model-written. Each is a model answer with one change.

A slip lists the opening words of every hint that it may get. Each was read against the slip, and
names something that the slip really breaks.
"""

from typing import NamedTuple

from students import NAMES

GEOMETRY, THEOREMS, REPRODUCTION, ANNEALING, REAL_DATA = NAMES


class Slip(NamedTuple):
    assignment: str
    task: str
    what: str
    right: str
    wrong: str
    hints: tuple[str, ...]
    is_local: bool
    """Whether the answer's results still show that the rest of the task is right."""


SLIPS = []


def slips_in(assignment, task):
    def add(what, right, wrong, *hints, is_local=True):
        SLIPS.append(Slip(assignment, task, what, right, wrong, hints, is_local))

    return add


slip = slips_in(GEOMETRY, "fits")
slip("swapped rows", "[0], [1], [0, 1]", "[1], [0], [0, 1]", "The second row")
slip("X is not centred", "X - X.mean(axis=0), y", "X, y", "The fits are centred")
slip("y is scaled", "y - y.mean()", "(y - y.mean()) / y.std() / len(y) ** 0.5", "The fits are cen")
slip("the fits are added", "array(fits)", "array([*fits[:3], fits[1] + fits[2]])", "The last row")

slip = slips_in(GEOMETRY, "plane")
slip("the wrong side", "across / np", "-across / np", "Model 10 is above")
slip("a long second axis", "across / np.linalg.norm(across)", "across", "The second coordinate")
slip("a slanted second axis", " - (fits[1] @ along) * along", "", "The second axis is at right")
slip(
    "a long first axis",
    "fits[3] / np.linalg.norm(fits[3])",
    "fits[3]",
    "The first axis",
    "The second axis is at right",
)
slip("01 sets the side", "fits[1] - (fits[1]", "fits[2] - (fits[2]", "Model 10 is above")

slip = slips_in(GEOMETRY, "median")
JOINED = 'return "".join("1" if value >= 0.5 else "0" for value in inclusion)'
BRANCHES = """if min(inclusion) >= 0.5:
        return "11"
    elif inclusion[0] >= 0.5:
        return "10"
    elif inclusion[1] >= 0.5:
        return "01"
"""
slip("no branch for the null model", JOINED, BRANCHES, "The MPM when neither")
slip("the null model falls to else", JOINED, BRANCHES + '    return "01"', "The MPM when neither")
slip("a half is not enough", "value >= 0.5", "value > 0.5", "An inclusion probability of exactly")
slip("x2 comes first", "in inclusion)", "in inclusion[::-1])", "The MPM when one")

slip = slips_in(GEOMETRY, "risk")
slip("not squared", "sum(axis=1)", "sum(axis=1) ** 0.5", "A risk is a squared")
slip("an unweighted average", "p @ points", "points.mean(axis=0)", "The average weights")

slip = slips_in(GEOMETRY, "optimal")
slip("the HPM", "argmin(risks(points, p))", "argmax(p)", "The optimal model when it is not")

slip = slips_in(GEOMETRY, "weights")
SOLVED = "np.linalg.solve(equations, [*point, 1])"
slip("no negative weight", SOLVED, f"abs({SOLVED})", "A point outside")
slip("not transposed", "(equations,", "(equations.T,", "The weights mix")
slip("no third equation", SOLVED, "np.linalg.lstsq(corners.T, point)[0]", "The weights sum")

slip = slips_in(THEOREMS, "search")
slip("any case", "(cases == case) & ", "", "In your example")
slip("no premise", " & (choice[rule] == pair.NAMES.index(picked))", "", "In your example")
slip(
    "the greatest risk",
    "p).argmin(",
    "p).argmax(",
    "In your example",
    "You gave None",
    is_local=False,
)

slip = slips_in(THEOREMS, "majority")
slip("model 3 is no rival", "range(4)", "range(3)", "The threshold does not depend")
slip("model 0 for m", "D[:, [m]]", "D[:, [0]]", "The threshold does not depend")
slip(
    "j is never k",
    "(D[:, [m]] - D[:, rivals]).max(axis=0)",
    "np.array([max(0, *(D[j, m] - D[j, k] for j in rivals if j != k)) for k in rivals])",
    "The threshold when the worst case",
)
# By the triangle inequality this gives 1/2 for any points, just as `return 0.5` does.
slip("not squared", "sum(axis=2)", "sum(axis=2) ** 0.5", "For m = 0 you give 0.5", is_local=False)

slip = slips_in(THEOREMS, "implied")
slip("the wrong sign", "risk[first] - risk[second]", "risk[second] - risk[first]", "The sign")
slip("times the bracket", ") / evaluate", ") * evaluate", "The size")
slip("over the constant", "_, bracket = DRAFT", "bracket, _ = DRAFT", "The size")

slip = slips_in(THEOREMS, "wrong")
slip("only the first", "return wrong", "return wrong[:1]", "Finding every", "Your list leaves")
slip(
    "one-sided",
    "not np.allclose(ratios, 1)",
    "max(ratios) > 1.001",
    "Finding a constant that is too s",
    "Your list leaves",
)
slip(
    "no tolerance",
    "np.allclose(ratios, 1)",
    "np.equal(ratios, 1).all()",
    "Rounding error",
    "Your list accuses",
)

slip = slips_in(THEOREMS, "repair")
slip("always twice", '1 if "w3" in bracket else 2', "2", "For an identity")
slip("never twice", '1 if "w3" in bracket else 2', "1", "For an identity")

slip = slips_in(REPRODUCTION, "grid")
slip("r12 may be 0", "if k != 0", "", "The values of r12")
slip("i is less than j", "range(1, j + 1)", "range(1, j)", "The pairs")
slip("a fixed step", "unit = step", "unit = 0.2", "The spacing")
slip("no square root", "np.sqrt(n)", "n", "The spacing")
slip("every point is kept", "> 1e-9]", "> -9]", "Which points are kept")
slip("singular points are kept", "> 1e-9]", ">= 0]", "Which points are kept")

slip = slips_in(REPRODUCTION, "posterior")
slip("n for n - 1", "score = (n - 1) / 2", "score = n / 2", "The term that rewards")
slip("no charge", "charge * k", "k", "The setting charge")
slip("k for k / 2", "k / 2 * np.log", "k * np.log", "The cost of a predictor")
slip("g is n", "g_over_n * n", "n", "The setting g_over_n")
slip("n for g in the fit", "(1 + g * u)", "(1 + n * u)", "The setting g_over_n")
slip("half the prior", " + (2 - k) * np.log(1 - theta)", "", "The cost of a", "The setting theta")
slip("one largest logarithm", "score.max(axis=1, keepdims=True)", "score.max()", "Each row sums")

slip = slips_in(REPRODUCTION, "columns")
slip("e and f are swapped", "hpm < mpm]", "hpm > mpm]", "Points at which the rules differ")
slip(
    "c and d are swapped",
    "agree, mpm_best, hpm_best",
    "agree, hpm_best, mpm_best",
    "Points at which just",
)
slip("shares", "100 * np", "np", "The result is six")
slip("no tolerance", "rtol=1e-9", "rtol=0", "Risks are equal")
slip("the default tolerance", ", rtol=1e-9, atol=0", "", "Risks are equal")
slip("10 and 01 are swapped", ">= 0.5) + 2 * (", ">= 0.5) * 2 + (", "Points at which the MPM has")
slip("empty columns are dropped", ", minlength=6", "", "Return six numbers")

slip = slips_in(REPRODUCTION, "diagnosis")
slip("the global sizes", "for n in sizes]", "for n in SIZES]", "A table and sizes other")
slip("the global table", "diagnose(reported,", "diagnose(table,", "A table and sizes other")
slip("the first row alone", "(rows - reported)", "(rows - reported)[0]", "A table in which one row")
slip(
    "the loop's last value",
    "_, name, value = found[0]",
    "name = found[0][1]",
    "Giving the setting's value",
    "Your diagnosis of your colleague",
)

slip = slips_in(ANNEALING, "score")
slip("a global N for g", "1 + n", "1 + N", "The score must not change")
slip("n for n - 1", "(n - 1 - len(model))", "(n - len(model))", "The score of a model that")
slip("no inverse", "np.linalg.solve(corr[np.ix_(inside, inside)], c)", "c", "The reward for two")
slip("u is squared", "1 + n * u", "1 + n * u**2", "The reward for one")
slip("the null model fails", "list(model)", "np.array(model)", "You give the null model")

slip = slips_in(ANNEALING, "neighbours")
slip("no swaps", "if swaps:", "if False:", "Swaps are the only")
slip("always swaps", "if swaps:", "if True:", "Swaps are the only")
slip("not itself", "[inside] + ", "", "A model is its own")
slip("no drops", "inside ^ {j}", "inside | {j}", "A flip adds or drops", "Each neighbour is")
slip("not sorted", "tuple(sorted(members))", "tuple(members)", "Each neighbour is")

slip = slips_in(ANNEALING, "trap")
slip("no full model", "range(p + 1)", "range(p)", "brute_force, when the best model is empty")
slip("greedy swaps", "p, False)", "p, True)", "greedy, when no flip")
slip("one greedy step", "while (better", "if (better", "greedy, when the climb")

slip = slips_in(ANNEALING, "step")
ACCEPT = "np.exp(min(0, (scores[j] - score(model)) / T))"
COLD = "Accepting a move downhill when T"
slip("**1/T", ACCEPT, "min(1, np.exp(scores[j] - score(model)) ** 1 / T)", COLD)
slip("times T", "score(model)) / T", "score(model)) * T", COLD)
slip("no T", "score(model)) / T", "score(model))", COLD)
slip(
    "a tempered proposal",
    "(scores - scores.max())",
    "((scores - scores.max()) / T)",
    "The temperature makes no",
)
slip("a uniform proposal", ", p=weight / weight.sum()", "", "The proposal")
slip("always accepted", "rng.random() < accept", "True", "Accepting a move downhill at T", COLD)
slip("overflow", "scores - scores.max()", "scores", "Your step works on small scores")
slip("swaps is ignored", "p, swaps)\n", "p, False)\n", "A step may be a swap")
slip("another generator", "rng.random()", "_other.random()", "The steps depend on rng")

slip = slips_in(ANNEALING, "anneal")
slip(
    "sorted temperatures", "in temperatures:", "in sorted(temperatures)[::-1]:", "There is one step"
)
slip("a new generator", "swaps, T, rng))", "swaps, T, np.random.default_rng()))", "Each step draws")
slip("always from the start", "path[-1]", "path[0]", "Each step starts")
slip("no start in the path", "return path", "return path[1:]", "The path holds")
slip("swaps is ignored", "swaps, T, rng))", "False, T, rng))", "Each step gets")

slip = slips_in(REAL_DATA, "median")
slip("a half is not enough", ">= 0.5", "> 0.5", "An inclusion probability of exactly")
slip("the best model's vote", '"].sum()', '"].max()', "The MPM goes by")

slip = slips_in(REAL_DATA, "support")
slip("inclusions are added", "p[N >= 1].sum()", "p @ N", "P(at least one)")
slip("not conditional", " / p[N <= 1].sum()", "", "The support, when")
slip("every predictor counts", "members & set(held)", "held", "Predictors outside")

slip = slips_in(REAL_DATA, "signal")
slip("at least one is tested", "group)[1]", "group)[0]", "A set that surely has")
slip("never all the candidates", "len(candidates) + 1", "len(candidates)", "A signal may be one")
slip("a fixed level", ">= level", ">= 0.95", "A support that just reaches")
slip(
    "the largest first",
    "1, len(candidates) + 1",
    "len(candidates), 0, -1",
    "A signal has no member",
)
slip("nothing is returned", "return []", "return None", "No set qualifies")
slip(
    "the first that passes",
    "key=support.get",
    "key=lambda group: support[group] >= level",
    "Several sets of the smallest",
)

slip = slips_in(REAL_DATA, "spread")
slip(
    "not weighted",
    '(models["probability"] * models["risk"]).sum()',
    'models["risk"].mean()',
    "The spread weights",
)
slip("the best 100", ").sum()", ").head(100).sum()", "Every model")

slip = slips_in(REAL_DATA, "choice")
slip("the test is reversed", "<= find_spread", "> find_spread", "Testing the MPM's risk")
slip("equal is not enough", "<= find_spread", "< find_spread", "An MPM whose risk equals")
slip("every model is a rival", ".head(count)", "", "Only the count")
slip("the HPM takes over", "min(rivals, key=risk.get)", "rivals[1]", "The model that takes")
slip("the MPM is no rival", "[median, *", "[*", "A failed MPM is still")

slip = slips_in(REAL_DATA, "copies")
slip("the last copy goes", "> 1:", "> 0:", "Copies go one by one")
slip("no Bayes factor", "factor[m] >= factor[model]", "True", "The Bayes factor may not")
slip("the spread is the limit", "max(risk[model], find", "(find", "The risk may rise")
slip(
    "the best Bayes factor",
    "min(smaller, key=risk.get)",
    "max(smaller, key=factor.get)",
    "Either of two",
)

slip = slips_in(REAL_DATA, "predict")
slip(
    "centring on the new rows",
    "new[variables] - centre",
    "new[variables] - new[variables].mean()",
    "A row's prediction",
)
slip("no shrinkage", "g / (1 + g) * ", "", "The slopes are shrunk")
slip("the mean is shrunk", "return level +", "return g / (1 + g) * level +", "On the known rows")
slip("X is not centred", "known[variables] - centre,", "known[variables],", "For a huge g")

slip = slips_in(REAL_DATA, "compare")
slip(
    "absolute errors",
    "(y - first) ** 2 - (y - second) ** 2",
    "abs(y - first) - abs(y - second)",
    "The mean difference",
)
slip("m for m - 1", "ddof=1", "", "The standard error")

slip = slips_in(REAL_DATA, "priors")
slip(
    "the model prior is left at its default",
    ", model_prior=model_prior",
    "",
    "The support when model_prior",
)
slip("the prior is left at its default", " prior=prior,", "", "The support when prior")
slip("the global patients", 'table, "y"', 'patients, "y"', "The support in a table other")
