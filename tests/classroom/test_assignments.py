"""The masters' marks are fair. Their checks run here in this process, which is quick."""

import re
from contextlib import suppress

import pytest
from students import MASTERS, NAMES, answered, make_slips, read, solutions, solved, stored

from medianmodel.classroom.cells import is_answer, is_check, is_written_answer, named
from medianmodel.classroom.course import for_class

GEOMETRY, THEOREMS, REPRODUCTION, ANNEALING, REAL_DATA = NAMES
OTHER_SEED = 7
SWAPPED = ("[0], [1], [0, 1]", "[1], [0], [0, 1]")


def run(notebook, only=None):
    """Run the cells as a kernel would, without the plots. Returns each check's result or error."""
    names = {"display": print}
    results = {}
    for key, cell in named(notebook).items():
        if is_check(cell) and (only is None or key.removesuffix("-check") in only):
            exec(cell.source.removesuffix("_check.run()"), names)
            try:
                results[key] = names["_check"].run()
            except Exception as error:
                results[key] = error
        elif cell.cell_type == "code" and not is_check(cell) and "plt.show" not in cell.source:
            with suppress(Exception):
                exec(cell.source, names)
    return results


def marks(notebook, only=None):
    scores = run(notebook, only)
    return {key.removesuffix("-check"): score.marks for key, score in scores.items()}


def full_marks(notebook):
    checks = {key: cell for key, cell in named(notebook).items() if is_check(cell)}
    return {key.removesuffix("-check"): checks[key].metadata.nbgrader.points for key in checks}


@pytest.mark.parametrize("name", NAMES)
def test_the_rubric_adds_up(course, name):
    notebook = read(course, "release", name)
    rows = re.findall(r"^\| (\d\.|Total).*?\| (\d+) \| (\d+) \|", notebook.cells[0].source, re.M)
    points = {label: [0, 0] for label, _, _ in rows}
    task = None
    for cell in notebook.cells:
        task = [task, *re.findall(r"^## (\d\.)", cell.source, re.M)][-1]
        if marks := cell.metadata.get("nbgrader", {}).get("points"):
            for label in task, "Total":
                points[label][cell.cell_type == "markdown"] += marks
    assert points == {label: [int(code), int(written)] for label, code, written in rows}
    assert sum(points["Total"]) == 20


@pytest.mark.parametrize("name", NAMES)
def test_the_model_answers_earn_full_marks_and_have_hints(course, name):
    solution = read(course, "solution", name)
    for key, cell in named(solution).items():
        if is_check(cell):
            assert float(cell.outputs[-1].data["text/plain"]) == cell.metadata.nbgrader.points, key
        if is_written_answer(cell):
            assert "\n\nHint: " in cell.source


@pytest.mark.parametrize("name", NAMES)
def test_the_model_answers_pass_the_visible_checks(course, name):
    assert set(run(answered(course, name=name)).values()) == {None}


@pytest.mark.parametrize("name", NAMES)
def test_a_blank_copy_earns_nothing_and_is_told_why(course, name):
    notebook = read(course, "source", name)
    release = named(read(course, "release", name))
    for key, cell in named(notebook).items():
        if is_answer(cell):
            cell.source = release[key].source
    for score in run(notebook).values():
        assert score.marks == 0
        assert score.hints


@pytest.mark.parametrize("name", NAMES)
def test_another_seed_has_its_own_data_and_answers(course, name):
    theirs = for_class(MASTERS / f"{name}.ipynb", OTHER_SEED)
    assert marks(theirs) == full_marks(theirs)
    ours = named(read(course, "source", name))
    given = [key for key, cell in ours.items() if not is_answer(cell) and not is_check(cell)]
    assert any(named(theirs)[key].source != ours[key].source for key in given)


def instead(function, body):
    """A slip that defines `function` anew, and leaves the model's code under another name."""
    return f"def {function}(", f"def {function}(*a, **k):\n    {body}\ndef _unused("


def library(function, call):
    imports = "from medianmodel import pair, rules; from medianmodel.studies import outcomes"
    return instead(function, f"{imports}; return {call}")


UNFINISHED = "raise NotImplementedError()"
SLIPS = [
    (GEOMETRY, SWAPPED, {"fits": 1, "plane": 3}),
    (GEOMETRY, instead("flatten", UNFINISHED), {"plane": 0, "risk": 1.5, "optimal": 0.5}),
    (GEOMETRY, ("def flatten", "abs = 3\ndef flatten"), {"plane": 3}),
    (GEOMETRY, ("across / np", "-across / np"), {"plane": 2.5}),
    (GEOMETRY, ("value >= 0.5", "value > 0.5"), {"median": 1.5}),
    (GEOMETRY, instead("median_model", "return NAMES[a[0].argmax()]"), {"median": 0}),
    (GEOMETRY, instead("optimal_model", "return NAMES[a[1].argmax()]"), {"optimal": 0}),
    (GEOMETRY, ("sum(axis=1)", "sum(axis=1) ** 0.5"), {"risk": 0, "optimal": 0.5}),
    (
        GEOMETRY,
        (
            "return np.linalg.solve(equations, [*point, 1])",
            "return abs(np.linalg.solve(equations, [*point, 1]))",
        ),
        {"weights": 2},
    ),
    (GEOMETRY, library("risks", "rules.risks(*a)"), {"risk": 0, "optimal": 0.5}),
    (GEOMETRY, ("def risks(", "from medianmodel.rules import risks\ndef _unused("), {"risk": 0}),
    (
        GEOMETRY,
        library("median_model", "NAMES[rules.median_index(a[0], pair.MODELS)]"),
        {"median": 0},
    ),
    (GEOMETRY, library("weights", "pair.weights(a[0][[0, 1, 0, 2]], a[1], 1)"), {"weights": 0}),
    (GEOMETRY, library("risks", "_unused(*a)"), {"risk": 1.5}),  # an import is not a call
    (THEOREMS, ("if found.size else None", "if False else None"), {"search": 0}),
    (THEOREMS, instead("majority_needed", "return 0.5"), {"majority": 0}),
    (
        THEOREMS,
        ("risk[first] - risk[second]", "risk[second] - risk[first]"),
        {"implied": 0.5, "wrong": 2, "repair": 2},
    ),
    (THEOREMS, ("    return wrong", "    return wrong[:1]"), {"wrong": 1.25, "repair": 2}),
    (THEOREMS, ("    return wrong", "    return list(DRAFT)"), {"wrong": 0}),
    (THEOREMS, ('1 if "w3" in bracket else 2', "2"), {"repair": 1}),
    (REPRODUCTION, ("> 1e-9]", "> -9]"), {"grid": 1, "diagnosis": 4}),
    (REPRODUCTION, ("charge * k", "k"), {"posterior": 2.5, "diagnosis": 4}),
    (REPRODUCTION, ("hpm < mpm]", "hpm > mpm]"), {"columns": 2.5}),
    (REPRODUCTION, library("posterior", "pair.posterior(*a[0], a[1])"), {"posterior": 0}),
    (REPRODUCTION, ("return {name: value}", "return {name: 9}"), {"diagnosis": 2}),
    (ANNEALING, ("if swaps:", "if False:"), {"neighbours": 1, "trap": 2, "step": 4}),
    (ANNEALING, ("score(model)) / T))", "score(model)) * T))"), {"step": 0.5, "anneal": 3}),
    (ANNEALING, ("rng.random()", "np.random.rand()"), {"step": 3.5, "anneal": 3}),
    (ANNEALING, ("swaps, T, rng))", "swaps, T, np.random.default_rng()))"), {"anneal": 2.5}),
    (ANNEALING, ("in temperatures:", "in sorted(temperatures, reverse=True):"), {"anneal": 2}),
    (ANNEALING, ("in temperatures:", "in sorted(temperatures):"), {"anneal": 1}),
    (ANNEALING, ("(n - 1 - len(model))", "(n - len(model))"), {"score": 0}),
    (REPRODUCTION, ("score = (n - 1) / 2", "score = n / 2"), {"posterior": 0.5}),
    (REAL_DATA, ("predictors - predictors.mean(), {}", "predictors, {}"), {"inflation": 0}),
    (REAL_DATA, ("g / (1 + g)", "(g - 1) / g"), {"predict": 1}),
    (ANNEALING, ("scores - scores.max()", "scores"), {"step": 3.5}),
    (ANNEALING, ("in temperatures:", "in temperatures[::-1]:"), {"anneal": 1}),
    (REAL_DATA, ("mpm = list(fit.median", "mpm = list(fit.highest"), {"median": 0, "others": 1}),
    (REAL_DATA, ("g / (1 + g) * ", ""), {"predict": 1}),
]


@pytest.mark.parametrize(("name", "slip", "expected"), SLIPS)
def test_a_slip_costs_only_its_own_marks(course, name, slip, expected):
    assert marks(make_slips(read(course, "source", name), [slip]), only=expected) == expected


@pytest.mark.parametrize("claim", range(6))
def test_five_claims_of_six_earn_five_sixths(course, claim):
    notebook = read(course, "source", THEOREMS)
    named(notebook)[
        "search"
    ].source += (
        f"\ncounterexamples[{claim}] = None if counterexamples[{claim}] else (r[:, 0], p[0])"
    )
    assert marks(notebook, only=["search"]) == {"search": 3.33}


def test_the_visible_checks_catch_swapped_rows_and_the_library(course):
    results = run(answered(course, SWAPPED, library("risks", "rules.risks(*a)")))
    assert "The order is 00, 10, 01, 11" in str(results["fits-check"])
    assert "calls medianmodel's own risks" in str(results["risk-check"])


@pytest.mark.parametrize("name", [GEOMETRY, THEOREMS, REPRODUCTION, REAL_DATA])
def test_a_task_that_bars_the_library_says_so(course, name):
    for task in "\n".join(cell.source for cell in read(course, "release", name).cells).split(
        "\n## "
    ):
        if "library=" in task:
            assert re.search(r"calls.*`medianmodel`.*earns nothing", " ".join(task.split())), task


PLAIN = [(name, style) for name in NAMES for style in solutions(name) if style != "chatty"]


@pytest.mark.parametrize(("name", "style"), PLAIN)
def test_honest_solutions_pass_the_visible_checks_and_earn_full_marks(course, name, style):
    """The chatty ones need IPython, and so go through the grader in `test_grading.py`."""
    assert set(run(solved(answered(course, name=name), name, style)).values()) == {None}
    notebook = solved(read(course, "source", name), name, style)
    assert marks(notebook) == full_marks(notebook)


def standing(course, name, task, change):
    """What the visible check objects to, if anything, and whether the task has its full marks."""
    students, source = answered(course, name=name), read(course, "source", name)
    (objection,) = run(change(students), only=[task]).values()
    return objection, marks(change(source), only=[task])[task] == full_marks(source)[task]


NUMERIC = [
    (GEOMETRY, "fits", "four_fits"),
    (GEOMETRY, "plane", "flatten"),
    (GEOMETRY, "risk", "risks"),
    (GEOMETRY, "weights", "weights"),
    (THEOREMS, "majority", "majority_needed"),
    (THEOREMS, "implied", "implied_constant"),
    (REPRODUCTION, "grid", "grid"),
    (REPRODUCTION, "posterior", "posterior"),
    (REPRODUCTION, "columns", "percentages"),
    (ANNEALING, "score", "log_bayes_factor"),
    (REAL_DATA, "inflation", "inflation"),
    (REAL_DATA, "joint", "how_many"),
    (REAL_DATA, "predict", "predict"),
]


@pytest.mark.parametrize("decimals", [1, 2, 4])
@pytest.mark.parametrize(("name", "task", "function"), NUMERIC)
def test_rounding_is_accepted_or_objected_to(course, name, task, function, decimals):
    def rounded(notebook):
        code = f"{function} = lambda *a, _f={function}, **k: np.round(_f(*a, **k), {decimals})"
        named(notebook)[task].source += f"\n{code}"
        return notebook

    objection, is_full = standing(course, name, task, rounded)
    assert is_full or (objection and decimals < 4)


FORMS = [
    (REAL_DATA, "inflation", ("pd.Series(factors)", "pd.Series(factors).sort_values()"), True),
    (THEOREMS, "search", ("p[found[0]])", "list(p[found[0]]))"), True),
    (GEOMETRY, "fits", ("np.zeros(len(y))", "np.zeros(15)"), False),
    (THEOREMS, "search", ("p[found[0]])", "100 * p[found[0]])"), False),
    (REPRODUCTION, "posterior", ("charge=1):", "cost=1):\n    charge = cost"), False),
    (REPRODUCTION, "diagnosis", ("for n in sizes]", "for n in SIZES]"), False),
    (
        ANNEALING,
        "neighbours",
        ("tuple(sorted(members))", "tuple(sorted(members))[:: -1 if swaps else 1]"),
        False,
    ),
    (ANNEALING, "step", ("else model", "else list(model)"), False),
    (REAL_DATA, "inflation", ("(column @ column)", "79 * column.var()"), False),
    (REAL_DATA, "joint", ('"probability"])', '"probability"], minlength=4)'), False),
    (
        REAL_DATA,
        "priors",
        ("list(other.median.variables)", '", ".join(other.median.variables)'),
        False,
    ),
    (REAL_DATA, "predict", ('known["y"].mean()', 'known["y"].sum() / 80'), False),
]


@pytest.mark.parametrize(("name", "task", "form", "is_accepted"), FORMS)
def test_a_form_that_loses_marks_fails_its_visible_check(course, name, task, form, is_accepted):
    objection, is_full = standing(course, name, task, lambda each: make_slips(each, [form]))
    assert is_full == is_accepted == (objection is None)


@pytest.mark.parametrize("name", NAMES)
def test_the_answers_of_a_stored_course_still_hold(tmp_path, name):
    """Its hidden tests hold numbers from release 0.2.0, and its code runs on today's library."""
    notebook = read(stored("0.2.0", tmp_path), "source", name)
    assert marks(notebook) == full_marks(notebook)
    assert set(run(answered(tmp_path, name=name)).values()) == {None}
