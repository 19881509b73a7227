"""The manual's examples run, and what it states is what the code does."""

import importlib
import re
import shlex

import matplotlib.pyplot as plt
import numpy as np
import pytest
from click.testing import CliRunner
from tiny_book import ROOT

import medianmodel as mm
from medianmodel import rules
from medianmodel.commands.select import select as command
from medianmodel.priors.coefficients import PRIORS
from medianmodel.priors.models import MODEL_PRIORS
from medianmodel.selector import highest_model as highest
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.results import findings, model_choice, summary
from medianmodel.selector.search import stand_ins
from medianmodel.selector.search.bounded import tree
from medianmodel.selector.search.core import leaders
from medianmodel.selector.search.exact.planning import FEASIBLE, QUICK, plan_enumeration
from medianmodel.selector.search.local import sampling
from medianmodel.selector.tables import limits

HOWTO, API, *REFERENCE = (
    (ROOT / "book" / f"{name}.md").read_text("utf-8")
    for name in ("howto", "api", "definitions", "inputs")
)
MANUAL = "\n".join([HOWTO, *REFERENCE])


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def table(header):
    """The rows of the manual's table whose first column has this header."""
    body = re.search(rf"^\| {header} \|.*\n.*\n((?:\|.*\n)+)", MANUAL, re.M)[1]
    return dict(line[2:-1].strip().partition(" |")[::2] for line in body.splitlines())


def noise(rows, predictors):
    values = np.random.default_rng(0).normal(size=(rows, predictors + 1))
    return values[:, 1:], values[:, 0]


@pytest.mark.parametrize("path", ["book/howto.md", "book/index.md", "README.md"])
def test_the_python_blocks_run_in_order(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks((ROOT / path).read_text("utf-8"), "python"):
        exec(compile(block, path, "exec"), names)
    plt.close("all")


def test_the_select_commands_run_and_the_first_prints_the_summary_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mm.load("hald").to_csv("cement.csv", index=False)
    lines = re.findall(r"^medianmodel select (.*)", HOWTO, re.M)
    results = [CliRunner().invoke(command, shlex.split(line)) for line in lines]
    assert {result.exit_code for result in results} == {0}
    assert results[0].stdout.startswith(*blocks(HOWTO, "text"))


def test_every_kind_of_term_can_be_used_in_a_formula():
    examples = " ".join(table("A formula may contain").values()).replace("`` `s1` ``", "`s1`")
    terms = [*re.findall("`(.+?)`", examples), "`s1`"]
    assert len(terms) > 10
    for term in terms:
        assert len(mm.select(mm.load("diabetes"), formula=f"y ~ {term}").inclusion)


def test_every_prior_is_defined():
    named = re.findall(r"`([a-z-]+)`", " ".join(table("`prior`") | table("`model_prior`")))
    assert sorted(named) == sorted([*PRIORS, *MODEL_PRIORS])


def test_the_json_keys_are_those_of_a_sampled_result():
    result = mm.select(mm.load("hald"), "y", method="sample", steps=1000).to_dict()
    keys = table("Key")
    assert set(re.findall(r"\w+", " ".join(keys))) == set(result)
    assert set(re.findall(r"`(\w+)`", keys["`median`, `highest`, `optimal`"])) == set(
        result["median"]
    )


def test_the_limits_are_the_constants():
    stated = {what: int(limit.replace(",", "")) for what, limit in table("What").items()}
    del stated["Predictors to enumerate, with no size limit"]  # the next test holds this
    assert stated == {
        "Fewest rows, beyond the kept columns": limits.MIN_ROWS,
        "Rows": limits.MAX_ROWS,
        "Columns": limits.MAX_COLUMNS,
        "Rows × columns": limits.MAX_CELLS,
        "Bytes in a file": limits.MAX_FILE_BYTES,
        "Bytes in a workbook, unpacked": limits.MAX_WORKBOOK_BYTES,
        "Free columns in one model": limits.MAX_RANK,
        "Columns for a proof, besides the kept": tree.MOST_COLUMNS,
        "Annealing steps, over all restarts": highest.MOST_STEPS,
        "Models in `all_models`": model_choice.MOST_LISTED,
    }


def test_enumeration_stops_at_the_stated_sizes():
    def cost(predictors):
        return plan_enumeration(prepare(*noise(100, predictors), Options()).problem).cost

    quick = int(re.search(r"no more than it does for (\d+) predictors", MANUAL)[1])
    most = int(re.search(r"no size limit \| (\d+)", MANUAL)[1])
    assert cost(quick) <= QUICK and cost(most) <= FEASIBLE
    assert mm.select(*noise(100, quick + 1), steps=1000).method == "sample"
    with pytest.raises(mm.InputError, match="enumerating"):
        mm.select(*noise(100, most + 1), method="enumerate")


@pytest.mark.parametrize(
    "phrase",
    [
        f"within {rules.RANK_TOLERANCE:g} of its centred length",
        f"within a relative {rules.TIE:g} are equal",
        f"correlation of at least {stand_ins.LEAST_CORRELATION}",
        f"correlated at {stand_ins.NEAR_COPY} or more",
        f"inclusion probability of at least {findings.LIKELY}",
        f"runs {sampling.CHAINS} chains",
        f"error is below {sampling.ENOUGH}",
        f"With more than {summary.WIDE} free predictors",
        f"at most the best {leaders.LEADERS}.",
    ],
)
def test_a_stated_setting_is_the_constant(phrase):
    assert phrase in " ".join(MANUAL.split())


def test_the_reference_has_every_public_name_and_maps_real_modules():
    assert sorted(re.findall(r"\.\. auto\w+:: (\w+)(?:\(\))?\n", API)) == sorted(mm.__all__)
    for module in re.findall(r"`((?:pair|studies)\.\w+)`", API):
        importlib.import_module(f"medianmodel.{module}")


def test_the_engine_page_and_the_map_name_real_files():
    package = ROOT / "src" / "medianmodel"
    for page in ["book/engine.md", "CONTRIBUTING.md"]:
        named = re.findall(r"`([\w/]+(?:/|\.py))`", (ROOT / page).read_text("utf-8"))
        assert len(named) > 15
        assert [n for n in named if not ((ROOT / n).exists() or any(package.rglob(n)))] == []
    mapped = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    tops = [path for path in package.iterdir() if path.stem[0] != "_" and path.suffix != ".typed"]
    assert [path.name for path in tops if f"`{path.name}" not in mapped] == []
