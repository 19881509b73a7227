"""The masters' marks are fair, and their hints are true.

Cells run here in this process, which is quick. A few tests go through nbgrader and the grader.
"""

import ast
import io
import re
from contextlib import redirect_stdout, suppress
from functools import cache
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from slips import ANNEALING, GEOMETRY, REAL_DATA, REPRODUCTION, SLIPS, THEOREMS
from students import MASTERS, NAMES, SEED, answered, grades, hand_in, read, solutions, stored
from traitlets.config import Config

from medianmodel.classroom import checking, running
from medianmodel.classroom.cells import (
    is_answer,
    is_check,
    is_code_answer,
    is_written_answer,
    named,
)
from medianmodel.classroom.course import for_class

QUOTED = "The check in your notebook says"
BOTH_VALUES = re.compile("The right answer is .+, and yours is .+")
ON_THE_CLASS_DATA = {"search", "wrong", "repair", "diagnosis"}
SET_UP = {"data", "lists", "claims", "draft", "tools", "compare", "colleague"}
"""The given cells that answers and checks need. The others only show results."""


@cache
def _master(name, seed):
    return for_class(MASTERS / f"{name}.ipynb", seed)


def master(name, seed=SEED):
    return _master(name, seed)


def code_cells(notebook):
    return {key: cell for key, cell in named(notebook).items() if cell.cell_type == "code"}


def without_hidden_tests(source):
    return re.sub(r"### BEGIN HIDDEN TESTS.*### END HIDDEN TESTS\n", "", source, flags=re.DOTALL)


@cache
def compiled(source):
    return compile(source, "cell", "exec")


def run_check(source, names):
    """A score for hidden tests. For visible ones, the error that the student sees, or None."""
    exec(compiled(source.removesuffix("_check.run()")), names)
    try:
        return names["_check"].run()
    except Exception as error:
        return error


def run_all(notebook, answers):
    """What each visible check objects to, if anything, and each task's marks."""
    names = {"display": print}
    objections, marks = {}, {}
    for key, cell in code_cells(notebook).items():
        task = key.removesuffix("-check")
        if is_check(cell):
            objections[task] = run_check(without_hidden_tests(cell.source), names)
            marks[task] = run_check(cell.source, names).marks
        elif is_answer(cell) or key in SET_UP:
            with suppress(Exception):
                exec(answers.get(key, cell.source), names)
            if key == "colleague":  # a diagnosis makes the same grids and tables many times
                names["grid"] = cache(names["grid"])
                names["study"] = names["_study"] = cache(names["study"])
    return objections, marks


@cache
def after_model_answers(name, seed):
    """A notebook's variables, once it has been run without its checks."""
    names = {"_other": np.random.default_rng(0)}
    for key, cell in code_cells(master(name, seed)).items():
        if is_answer(cell) or key in SET_UP:
            exec(cell.source, names)
    if name == REPRODUCTION:
        names["_remembered"] = cache(names["study"])
    return names


def result(name, task, answers, hidden=True, seed=SEED):
    """One check's result, with these `answers` in place of the model's."""
    source = named(master(name, seed))[f"{task}-check"].source
    with patch.dict(after_model_answers(name, seed)) as names:
        if answers.keys() == {"diagnosis"}:  # the model's tables, which are slow to make again
            names["study"] = names["_study"] = names["_remembered"]
        for answer in answers.values():
            with suppress(NotImplementedError):
                exec(answer, names)
        return run_check(source if hidden else without_hidden_tests(source), names)


@pytest.fixture(autouse=True)
def new_python(monkeypatch):
    """No check has been run yet."""
    monkeypatch.setattr(checking, "passed", {})


def full_marks(notebook):
    checks = {key: cell for key, cell in named(notebook).items() if is_check(cell)}
    return {key.removesuffix("-check"): checks[key].metadata.nbgrader.points for key in checks}


def assert_full_marks(notebook, answers=None):
    objections, marks = run_all(notebook, answers or {})
    assert set(objections.values()) == {None}
    assert marks == full_marks(notebook)


def changed(name, task, right, wrong):
    source = named(master(name))[task].source
    assert right in source
    return {task: source.replace(right, wrong)}


def standing(name, task, answers):
    """What the task's visible check objects to, if anything, and its score."""
    return [result(name, task, answers, hidden) for hidden in (False, True)]


def blank(name):
    unfinished = r"### BEGIN SOLUTION.*?### END SOLUTION", "raise NotImplementedError()"
    cells = code_cells(master(name)).items()
    return {
        key: re.sub(*unfinished, cell.source, flags=re.S) for key, cell in cells if is_answer(cell)
    }


@pytest.mark.parametrize("name", NAMES)
def test_the_rubric_adds_up_and_written_answers_have_hints(name):
    notebook = master(name)
    rows = re.findall(r"^\| (\d\.|Total).*?\| (\d+) \| (\d+) \|", notebook.cells[0].source, re.M)
    points = {label: [0, 0] for label, _, _ in rows}
    task = None
    for cell in notebook.cells:
        task = [task, *re.findall(r"^## (\d\.)", cell.source, re.M)][-1]
        if marks := cell.metadata.get("nbgrader", {}).get("points"):
            for label in task, "Total":
                points[label][cell.cell_type == "markdown"] += marks
        assert "\n\nHint: " in cell.source or not is_written_answer(cell)
    assert points == {label: [int(code), int(written)] for label, code, written in rows}
    assert sum(points["Total"]) == 20


@pytest.mark.parametrize("name", [GEOMETRY, THEOREMS, REPRODUCTION, REAL_DATA])
def test_a_task_that_bars_the_library_says_so(name):
    for task in "\n".join(cell.source for cell in master(name).cells).split("\n## "):
        if "library=" in task:
            assert re.search(r"calls.*`medianmodel`.*earns nothing", " ".join(task.split())), task


@pytest.mark.parametrize("name", NAMES)
def test_another_seed_has_its_own_data_and_answers(name):
    ours, theirs = master(name), master(name, 7)
    assert_full_marks(theirs)
    given = SET_UP & code_cells(ours).keys()
    assert any(named(theirs)[key].source != named(ours)[key].source for key in given)


@pytest.mark.parametrize("name", NAMES)
def test_a_blank_copy_earns_nothing_and_is_told_why(name):
    for task, stub in blank(name).items():
        score = result(name, task, {task: f"counterexamples = None\n{stub}"})
        assert score.marks == 0
        assert score.hints


@pytest.mark.parametrize("name", NAMES)
def test_a_right_answer_earns_its_marks_though_every_other_is_missing(name):
    for task, full in full_marks(master(name)).items():
        others = {key: code for key, code in blank(name).items() if key != task}
        assert result(name, task, others).marks == full


PLAIN = [(name, style) for name in NAMES for style in solutions(name) if style != "chatty"]


@pytest.mark.parametrize(("name", "style"), PLAIN)
def test_honest_solutions_pass_the_visible_checks_and_earn_full_marks(name, style):
    notebook, answers = master(name), solutions(name)[style]
    assert answers.keys() == blank(name).keys()
    assert_full_marks(notebook, answers)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # as an overflow is for a student
@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: "-".join(slip[:3]))
def test_a_slip_costs_its_own_part_and_is_caught_where_it_is_made(slip):
    name, task = slip.assignment, slip.task
    objection, score = standing(name, task, changed(name, task, slip.right, slip.wrong))
    full = full_marks(master(name))[task]
    assert objection is not None
    assert full / 2 * slip.is_local <= score.marks < full
    hints = [hint for hint in score.hints if not hint.startswith(QUOTED)]
    assert all(hint.startswith(slip.hints) for hint in hints), hints
    assert all(any(hint.startswith(start) for hint in hints) for start in slip.hints), hints
    is_error = not isinstance(objection, checking.WrongValueError)
    assert BOTH_VALUES.search(" ".join(score.hints)) or task in ON_THE_CLASS_DATA or is_error
    assert "Round only" not in "".join(score.hints)


@pytest.mark.parametrize("name", NAMES)
def test_hints_with_values_are_the_same_for_every_class(name):
    """So they cannot give away an answer for a class's own data."""
    ours, theirs = named(master(name)), named(master(name, 7))
    differ = {key for key in ours if is_check(ours[key]) and ours[key] != theirs[key]}
    assert differ <= {f"{task}-check" for task in ON_THE_CLASS_DATA}


@pytest.mark.parametrize("task", ["wrong", "repair", "diagnosis"])
def test_a_task_on_the_class_data_gives_values_only_for_practice_data(task):
    slip = [slip for slip in SLIPS if slip.task == task][-1]
    answers = changed(slip.assignment, task, slip.right, slip.wrong)
    ours, theirs = (result(slip.assignment, task, answers, seed=seed) for seed in (SEED, 7))
    assert ours.hints == theirs.hints


def test_a_hint_has_the_values_that_can_be_found_by_hand():
    answers = changed(GEOMETRY, "median", "value >= 0.5", "value > 0.5")
    assert standing(GEOMETRY, "median", answers)[1].hints[0] == (
        "An inclusion probability of exactly 1/2 is enough. Take p = [0.375, 0.5, 0.125, 0]. "
        "The right answer is '10', and yours is '00'. (−0.5)"
    )


@pytest.mark.parametrize("claim", range(6))
def test_five_claims_of_six_earn_five_sixths_and_no_hint_says_which_is_false(claim):
    source = named(master(THEOREMS))["search"].source
    # These correlations are in Case 1, where the full model is the MPM, the HPM and optimal.
    example = "((-0.5, 0.3, 0.3), (0.01, 0.01, 0.01, 0.97))"
    source += f"\ncounterexamples[{claim}] = None if counterexamples[{claim}] else {example}"
    score = result(THEOREMS, "search", {"search": source})
    assert score.marks in (3.33, 3.67)
    if "None" in score.hints[0]:
        assert score.hints == ["You gave None for a claim that can be refuted. (−0.67)"]


def test_a_visible_check_that_fails_points_back_to_an_earlier_one():
    answers = changed(ANNEALING, "neighbours", "[inside] + ", "")
    answers["trap"] = "brute_force = greedy = lambda score, p: neighbours((), p, False)[0]"
    first, second = (result(ANNEALING, task, answers, hidden=False) for task in answers)
    assert not hasattr(first, "__notes__")
    assert "An earlier check fails too" in second.__notes__[0]


LAZY = {
    GEOMETRY: {
        "fits": "four_fits = lambda X, y: np.zeros((4, len(y)))",
        "plane": "flatten = lambda fits: np.zeros((4, 2))",
        "median": "median_model = lambda p: '11'",
        "risk": "risks = lambda points, p: np.zeros(4)",
        "optimal": "optimal_model = lambda points, p: '00'",
        "weights": "weights = lambda corners, point: np.array([-1, 1, 1])",
    },
    THEOREMS: {
        "search": "counterexamples = [None] * 6",
        "majority": "majority_needed = lambda points, m: 0.5",
        "implied": "implied_constant = lambda label, r, p: 1",
        "wrong": "wrong_identities = lambda: list(DRAFT)",
        "repair": "right_constant = lambda label: DRAFT[label][2]",
    },
    REPRODUCTION: {
        "grid": "grid = lambda n, step=0.2: np.zeros((3, 810))",
        "posterior": "posterior = lambda r, n, **_: np.full((len(r[0]), 4), 0.25)",
        "columns": "percentages = lambda p, risk: [100, 0, 0, 0, 0, 0]",
        "diagnosis": "diagnose = lambda reported, sizes: {'theta': 0.9}",
    },
    ANNEALING: {
        "score": "log_bayes_factor = lambda model, corr, n: 0",
        "neighbours": "neighbours = lambda model, p, swaps: [model]",
        "trap": "brute_force = greedy = lambda score, p: ()",
        "step": "step = lambda model, score, p, swaps, T, rng: model",
        "anneal": "anneal = lambda score, p, swaps, Ts, rng: [()] * (len(Ts) + 1)",
    },
    REAL_DATA: {
        "median": "find_median = lambda models: []",
        "support": "weigh_group = lambda models, group: (1, 1)",
        "signal": "find_signal = lambda models, candidates, level=0.95: []",
        "spread": "find_spread = lambda models: 1",
        "choice": "choose_model = lambda models, count=100: find_median(models)",
        "copies": "drop_copies = lambda models, chosen, copies: chosen",
        "predict": "predict = lambda known, new, variables, g: [known.y.mean()] * len(new)",
        "compare": "compare_errors = lambda y, first, second: (0, 0)",
        "priors": "try_priors = lambda table, group: {}",
    },
}


@pytest.mark.parametrize("name", NAMES)
def test_an_answer_that_does_no_work_earns_nothing(name):
    """Parts that forgive another part's slip must not be free marks."""
    marks = {task: result(name, task, {task: code}).marks for task, code in LAZY[name].items()}
    assert marks == dict.fromkeys(full_marks(master(name)), 0)


@pytest.mark.parametrize(
    ("name", "task", "code"),
    [
        (GEOMETRY, "risk", "from medianmodel.rules import risks"),
        (GEOMETRY, "risk", "from medianmodel import rules\nrisks = lambda *a: rules.risks(*a)"),
        (REPRODUCTION, "posterior", "posterior = lambda r, n, **_: pair.posterior(*r, n)"),
    ],
)
def test_an_answer_that_calls_the_library_earns_nothing_and_is_told_so(name, task, code):
    objection, score = standing(name, task, {task: code})
    assert "calls medianmodel's own" in str(objection)
    assert "calls medianmodel's own" in score.hints[0]
    assert score.marks == 0


@pytest.mark.parametrize("line", ["from medianmodel import rules", "abs = 3"])
def test_an_import_or_a_hidden_builtin_costs_nothing(line):
    answers = changed(GEOMETRY, "plane", "def flatten", f"{line}\ndef flatten")
    assert result(GEOMETRY, "plane", answers).marks == 3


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
    (REAL_DATA, "support", "weigh_group"),
    (REAL_DATA, "spread", "find_spread"),
    (REAL_DATA, "predict", "predict"),
    (REAL_DATA, "compare", "compare_errors"),
]


@pytest.mark.parametrize(("name", "task", "function"), NUMERIC)
def test_rounding_is_accepted_or_objected_to(name, task, function):
    for decimals in 1, 2, 4:
        code = f"\n{function} = lambda *a, _f={function}, **k: np.round(_f(*a, **k), {decimals})"
        objection, score = standing(name, task, {task: named(master(name))[task].source + code})
        assert score.marks == full_marks(master(name))[task] or (objection and decimals < 4)


def test_rounding_is_blamed_only_when_it_is_the_cause():
    check = checking.Check("check")
    with pytest.raises(AssertionError, match=r"Round only.* is 0\.33333333, and yours is 0\.33\."):
        check.exact(0.33, 1 / 3, "Take a third.")
    with pytest.raises(AssertionError, match=r"^Take a third\. The right answer is 0\.333, and"):
        check.exact(0.32, 1 / 3, "Take a third.")


@pytest.mark.parametrize(
    ("name", "task", "right", "wrong", "is_accepted"),
    [
        (THEOREMS, "search", "p[found[0]])", "list(p[found[0]]))", True),
        (GEOMETRY, "fits", "np.zeros(len(y))", "np.zeros(15)", False),
        (THEOREMS, "search", "p[found[0]])", "100 * p[found[0]])", False),
        (REPRODUCTION, "posterior", "charge=1):", "cost=1):\n    charge = cost", False),
        (ANNEALING, "step", "else model", "else list(model)", False),
        (REAL_DATA, "predict", 'known["y"].mean()', 'known["y"].sum() / 120', False),
        (REAL_DATA, "median", "list(inclusion.index[", "set(inclusion.index[", True),
    ],
)
def test_a_form_that_loses_marks_fails_its_visible_check(name, task, right, wrong, is_accepted):
    objection, score = standing(name, task, changed(name, task, right, wrong))
    assert (score.marks == full_marks(master(name))[task]) == is_accepted == (objection is None)


@pytest.mark.parametrize("name", NAMES)
def test_hidden_tests_replace_none_of_a_students_names(name):
    """The self-check could not see that, and would call the notebook ready."""
    for cell in filter(is_check, master(name).cells):
        with patch.dict(after_model_answers(name, SEED)) as names:
            exec(without_hidden_tests(cell.source).removesuffix("_check.run()"), names)
            visible = set(names)
            exec(cell.source.removesuffix("_check.run()"), names)
            assert names.keys() - visible == {"_add_parts"}


def shown(notebook, before_each_given_cell):
    """What the given cells and the visible checks print, display and draw."""
    names, answered_names = {}, set()
    with redirect_stdout(io.StringIO()) as printed:
        for key, cell in list(code_cells(notebook).items())[:-1]:
            if is_code_answer(cell):
                exec(cell.source, names)
                answered_names |= set(re.findall(r"^def (\w+)", cell.source, re.M))
                continue
            before_each_given_cell(names, answered_names | {"counterexamples"})
            *statements, last = ast.parse(without_hidden_tests(cell.source)).body
            exec(compile(ast.Module(statements, []), key, "exec"), names)
            is_value = isinstance(last, ast.Expr)
            exec(f"print({ast.unparse(last)})" if is_value else ast.unparse(last), names)
            for axes in plt.gcf().axes if "plt.show" in cell.source else []:
                print([line.get_xydata().tolist() for line in axes.lines])
            plt.close("all")
    return printed.getvalue()


@pytest.mark.filterwarnings("ignore:.*non-interactive")
@pytest.mark.parametrize("name", NAMES)
def test_given_cells_show_the_same_whatever_names_a_student_reuses(name):
    """Such as `fit`, assigned again in a loop."""
    # The tasks' own text tells students to use these, and the model answers do.
    tools = {"np", "pd", "mm", "pair", "rules", "combinations", "random_configurations"}
    tools |= {"evaluate", "study", "NAMES", "CLAIMS", "DRAFT", "SUSPECTS"}

    def reuse(names, answers):
        for key in names.keys() - tools - answers:
            if not key.startswith("_"):
                names[key] = None

    plt.switch_backend("agg")
    assert shown(master(name), reuse) == shown(master(name), lambda names, answers: None)


@pytest.mark.parametrize("seed", [SEED, 7])
def test_the_vote_is_split_and_the_model_answers_find_the_librarys_cure(seed):
    names = after_model_answers(REAL_DATA, seed)
    fit, models, readings = names["fit"], names["models"], names["READINGS"]
    assert sorted(names["find_median"](models)) == list(fit.median.variables)
    assert not set(readings) & set(fit.median.variables)
    signal = names["find_signal"](models, readings)
    assert 1 < len(signal) < len(readings)
    assert set(signal) in map(set, fit.signals().members)
    assert names["find_spread"](models) == pytest.approx(fit.spread)
    assert fit.spread < fit.median.risk
    chosen = names["choose_model"](models)
    recommended = names["drop_copies"](models, chosen, readings)
    assert recommended == list(fit.recommended.variables) != chosen
    assert not set(names["patients"].index) & set(names["held_out"].index)

    with patch.dict(names):
        exec(named(master(REAL_DATA, seed))["test-set"].source, names)
        assert names["_recommended"] == pytest.approx(fit.recommended.predict(names["held_out"]))


@pytest.mark.parametrize("name", NAMES)
def test_nbgrader_releases_these_visible_checks_and_gives_the_model_full_marks(course, name):
    release = named(read(course, "release", name))
    for key, cell in named(read(course, "solution", name)).items():
        if is_check(cell):
            assert float(cell.outputs[-1].data["text/plain"]) == cell.metadata.nbgrader.points, key
            assert release[key].source == without_hidden_tests(named(master(name))[key].source)


@pytest.mark.parametrize("name", NAMES)
def test_chatty_solutions_earn_full_marks_in_ipython(name):
    """They need magics, and the grader's way with a missing package."""
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    running.load_ipython_extension(shell)
    earned = {}
    for key, cell in code_cells(master(name)).items():
        if is_answer(cell) or key in SET_UP:
            shell.run_cell(solutions(name)["chatty"].get(key, cell.source))
        elif is_check(cell):
            earned[key.removesuffix("-check")] = run_check(cell.source, shell.user_ns).marks
    assert earned == full_marks(master(name))


def test_the_grader_gives_a_slip_its_marks_and_its_hint(fresh):
    slip = ("new[variables] - centre", "new[variables] - new[variables].mean()")
    hand_in(fresh, {"ada.ipynb": answered(fresh, slip, name=REAL_DATA)}, name=REAL_DATA)
    assert grades(fresh, REAL_DATA)["ada"]["code"] == "12.5"
    page = (fresh / "feedback" / "ada" / REAL_DATA / f"{REAL_DATA}.html").read_text("utf-8")
    assert "The right answer is [19.0, 19.0], and yours is [10.0, 10.0]. (−0.5)" in page


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_the_answers_of_a_stored_course_still_hold(tmp_path, release):
    """Its hidden tests hold that release's numbers, and its code runs on today's library."""
    stored(release, tmp_path)
    # The annealer's tests are slow, and use nothing of the library that the others do not.
    for name in GEOMETRY, THEOREMS, REPRODUCTION, REAL_DATA:
        assert_full_marks(read(tmp_path, "source", name))
