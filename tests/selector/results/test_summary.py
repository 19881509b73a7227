import json

import pytest
from brute import blocks, table
from bs4 import BeautifulSoup

import medianmodel as mm
from medianmodel.cli import main


def words(fit):
    return " ".join(repr(fit).split())


def test_the_summary_of_crime_is_the_answer_in_one_screen():
    fit = mm.select(mm.load("uscrime"), "y")
    lines = repr(fit).splitlines()
    assert len(lines) <= 35 and max(map(len, lines)) < 80
    parts = [
        "Findings",
        "Ineq 0.996 1.43 0.81 to 2.04",
        "Po1 or Po2 > 0.999 0.76 0.39 to 1.13",
        "correlated at 0.99, and the data cannot settle which matters",
        "Likely, but not certain: Prob (0.91), M (0.88), NW (0.76) Recommended model: M, Ed, Po1,",
        "without Po2, a near-copy of Po1",
        "not findings: M, Pop, NW, U2, GDP, Prob, Time.",
        "intercept",
        "enumeration",
    ]
    places = [words(fit).index(part) for part in parts]
    assert places == sorted(places)
    assert not any(word in words(fit) for word in ["risk", "HPM", "optimal", "spread"])


def test_stand_ins_that_move_oppositely_have_a_negative_correlation():
    assert "x2 and x4 are correlated at -0.97" in words(mm.select(mm.load("hald"), "y"))


def test_members_that_are_probably_in_together_are_not_called_rivals():
    fit = mm.select(table(150, 2, [0.5, 0.5], rho=0.85, seed=5), "y")
    assert len(fit.signals().members[0]) == 2 and fit.joint_inclusion(["x1", "x2"], "all") > 0.5
    assert "more than one of them probably matters" in words(fit) and "cannot" not in words(fit)


def test_a_large_signal_of_neighbours_is_named_by_its_ends():
    fit = mm.select(blocks(200, [30, 20], rho=0.995, others=250), "y")
    lines = repr(fit).splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) < 80
    for members in fit.signals().members:
        first, *_, last = sorted(members, key=list(fit.inclusion.index).index)
        assert f"{members[0]} or {len(members) - 1} others among {first} to {last}" in words(fit)
    assert "cover only the models found" in words(fit)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_an_effect_and_its_limits_differ_in_print_whatever_the_unit(unit):
    data = table(5000, 1, [1000])
    fit = mm.select(data.assign(y=unit * data.y), "y")
    *_, effect, lower, _, upper = repr(fit).splitlines()[3].replace(",", "").split()
    assert float(lower) < float(effect) < float(upper)
    assert float(effect) == pytest.approx(fit.signals().effect[0], rel=1e-5)


def test_names_stay_text():
    names = ["<script>alert(1)</script>", "$a$ & $b$", "__import__('os').abort()", "\x1b[2Jx"]
    fit = mm.select(table(30, 4).set_axis([*names, "<b>y"], axis=1), "<b>y", keep=names[:1])
    page = BeautifulSoup(fit._repr_html_(), "html.parser")
    assert not page.select("script, b") and "\x1b" not in repr(fit)
    assert all(name in page.text and name in repr(fit) for name in names[:3])


def test_a_wide_result_shows_the_chosen_and_counts_the_rest():
    text = repr(mm.select(table(60, 100, [2, 2]), "y", max_size=2))
    assert "\nx1 " in text and "97 other predictors" in " ".join(text.split())
    assert max(map(len, text.splitlines())) < 80


def test_a_group_shows_the_coefficient_of_each_level():
    data = table(60, 2).assign(site=list("abc") * 20)
    fit = mm.select(data.assign(y=data.y + 5 * (data.site == "c")), "y")
    (line,) = [line for line in repr(fit).splitlines() if line.startswith("site[c]")]
    assert float(line.split()[1]) == pytest.approx(5, abs=0.6)


def test_the_command_passes_on_its_options(tmp_path, capsys):
    data = mm.load("diabetes")
    data.to_csv(tmp_path / "data.csv", sep=";", decimal=",")
    options = "--response y --g 50 --model-prior uniform --keep age --drop s6 --max-size 4 --json"
    assert main(["select", str(tmp_path / "data.csv"), *options.split()]) == 0
    settings = {"model_prior": "uniform", "keep": ["age"], "drop": ["s6"], "max_size": 4}
    expected = mm.select(data, "y", prior=mm.GPrior(50), **settings)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--response"),
        ("--response z", "'z'"),
        ("--response y --g -1", "g must be"),
        ("--response y --g 5 --prior bic", "--g belongs"),
        ("--response y --max-size two", "--max-size"),
    ],
)
def test_the_command_refuses_in_one_line(options, cause, tmp_path, capsys):
    mm.load("hald").to_csv(tmp_path / "data.csv", index=False)
    assert main(["select", str(tmp_path / "data.csv"), *options.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_wide_table_is_listed_by_inclusion_and_large_numbers_are_written_out():
    data = table(60, 24, [0] * 23 + [2]).assign(site=list("abc") * 20)
    fit = mm.select(data.assign(y=571_000 + data.y), "y", max_size=2)
    lines = [line.split() for line in repr(fit).splitlines()]
    first = [line[:1] for line in lines].index(["intercept"])
    listed = [line[0] for line in lines[first:] if line and line[0] in fit.inclusion]
    assert listed == list(fit.inclusion.nlargest(3).index)
    text = " ".join(repr(fit).split())
    assert "intercept 571,000" in text and "baseline: 'a' for 'site'" in text


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--no-heredity", {"heredity": False}),
        ("--weights x3", {"weights": "x3"}),
        ("--prior g --g 5", {"prior": "g(5)"}),
    ],
)
def test_the_command_takes_weights_and_heredity(flags, options, tmp_path, capsys):
    data = mm.load("hald")
    data.to_csv(tmp_path / "data.csv", index=False)
    command = ["select", str(tmp_path / "data.csv"), "--formula", "y ~ x1 * x2", "--json"]
    assert main([*command, *flags.split()]) == 0
    expected = mm.select(data, formula="y ~ x1 * x2", **options).to_dict()
    assert json.loads(capsys.readouterr().out) == expected


def test_a_wild_row_is_named_by_its_label_or_its_line(tmp_path, capsys):
    data = mm.load("diabetes").astype(float)
    data.loc[10, "y"] = -9999
    assert any("row 10" in note and "9,999" in note for note in mm.select(data, "y").notes)
    data.to_csv(tmp_path / "data.csv", index=False)
    assert main(["select", str(tmp_path / "data.csv"), "--response", "y", "--json"]) == 0
    assert any("line 12" in note for note in json.loads(capsys.readouterr().out)["notes"])


def test_clean_data_seldom_get_a_note():
    fits = [mm.select(table(20 + seed, 2 + seed % 5, seed=seed), "y") for seed in range(200)]
    assert sum(any("row" in note for note in fit.notes) for fit in fits) < 6
