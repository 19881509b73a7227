"""A formula means what was typed, or is refused with our spelling."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from designs import make_design
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.checks import InputError
from medianmodel.datasets import load
from medianmodel.selector.design.design import named_columns

rng = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "y": rng.normal(size=24),
        "a": rng.normal(size=24),
        "b": rng.random(24) + 1,
        "Leaf.Size": rng.random(24) + 1,
        "g": np.resize(["u", "v^2", "w"], 24),
        "sex": np.resize([1, 2], 24),
        "flag": np.resize([True, True, False, False], 24),
    }
)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(a^2)", DATA.a**2),
        ("I(1 + b^(-1))", 1 + 1 / DATA.b),
        ("sqrt(b)", np.sqrt(DATA.b)),
        ("exp10(b)", 10**DATA.b),
        ("log(Leaf.Size)", np.log(DATA["Leaf.Size"])),
        ("I((a - 1).abs())", abs(DATA.a - 1)),
        ("factor(sex)", DATA.sex == 2),
        ("as.factor(sex)", DATA.sex == 2),
        ("I(sex == 2)", DATA.sex == 2),
        ("I(a + (sex == 2))", DATA.a + (DATA.sex == 2)),
        ("I(g == 'v^2')", DATA.g == "v^2"),
        ("I(flag == True)", DATA.flag),
        ("ifelse(flag, a, 0)", DATA.a * DATA.flag),
        ("I((a > 0) ^ (b > 1.5))", (DATA.a > 0) != (DATA.b > 1.5)),
        ("I((a > 0) + (b > 1.5))", 1 * (DATA.a > 0) + (DATA.b > 1.5)),
        ("I((a > 0) - (Leaf.Size > 1.5))", 1 * (DATA.a > 0) - (DATA["Leaf.Size"] > 1.5)),
        (
            "I((a > 0) * (b > 1.5) + (g == 'u'))",
            1 * (DATA.a > 0) * (DATA.b > 1.5) + (DATA.g == "u"),
        ),
        ("I(-(a > 0))", -1 * (DATA.a > 0)),
        ("I(flag + np.isin(sex, [2]))", 1 * DATA.flag + (DATA.sex == 2)),
        ("I((a > 0) + flag == 2)", (DATA.a > 0) & DATA.flag),
        ("I((a > 0) | (b > 1.5))", (DATA.a > 0) | (DATA.b > 1.5)),
        ("center(flag + flag)", 2 * DATA.flag - 1),
        ("center(a)", DATA.a - DATA.a.mean()),
    ],
)
def test_a_term_has_the_value_that_was_typed_for_a_table_and_for_one_row(term, expected):
    for data, groups in [(DATA, "sex"), (DATA.astype({"sex": "category"}), ())]:
        design = make_design(data, f"y ~ {term}", categorical=groups)
        assert_allclose(design.X[:, 0], expected)
        assert_allclose(design.encoder.matrix(dict(DATA.iloc[5])), design.X[5:6])
        assert named_columns("keep", term, list(design.predictors)) == set(design.predictors)


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("y ~ a + a^2", "I(a**2)"),
        ("y ~ a + a**2", "I(a**2)"),
        ("y ~ log(b)^0.5", "I(log(b)**0.5)"),
        ("y ~ (a + 1)^2", "I((a + 1)**2)"),
        ("y ~ a * a", "I(a*a)"),
        ("y ~ a + a:a", "I(a*a)"),
        ("y ~ 2 * a", "I(2*a)"),
        ("y ~ a / b", "I(a/b)"),
        ("y^2 ~ a", "I(y**2)"),
        ("y ~ a - b", "I(a - b)"),
        ("y - b ~ a", "I(a - b)"),
        ("y ~ . - flagg", "did you mean 'flag'"),
        ("y ~ log(g)", "holds categories"),
        ("y ~ I(b^a)", "I(a**b)"),
        ("y ~ ns(a, 3)", "cr(x, df=3, constraints='center')"),
        ("y ~ a + offset(b)", "I(y - x)"),
        ("y ~ log(b, a)", "log2"),
        ("y ~ poly(a, 2, raw=TRUE)", "write True"),
        ("y ~ a + (1 | g)", "mixed models"),
        ("y ~ a | g", "mixed models"),
        ("~ a", "such as 'y ~ a + b'"),
        ("y ~ I(a - a.mean()) + b", "center(x)"),
        ("y ~ I(a / np.std(a))", "center(x)"),
        ("y ~ b:I(a > a.median())", "center(x)"),
        ("y ~ np.minimum(a, a.quantile(0.9))", "center(x)"),
        ("y ~ np.cumsum(a)", "center(x)"),
    ],
)
def test_what_would_mean_something_else_is_refused(formula, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        make_design(DATA, formula=formula)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ (a + b)^2", ("a", "b", "a:b")),
        ("y ~ a * b - a:b", ("a", "b")),
        ("y ~ g / a", ("g", "g:a")),
        ("y ~ . - y - sex - flag - Leaf.Size", ("a", "b", "g")),
        ("y ~ cr(a, df=3, constraints='center')", ("cr(a, df=3, constraints='center')",)),
    ],
)
def test_operators_between_terms(formula, terms):
    assert make_design(DATA, formula=formula, drop="sex").predictors == terms


def test_no_column_vanishes_for_its_name():
    numbered = DATA.rename(columns={"a": 1})
    for formula in ("y ~ .", "y ~ .^2", "y ~ `1` + b"):
        with pytest.raises(InputError, match="column '1'"):
            make_design(numbered, formula=formula)
    assert make_design(numbered, formula="y ~ b + Leaf.Size").predictors == ("b", "Leaf.Size")
    odd = DATA[["y", "a", "b"]].set_axis(["y", "Intercept", "0"], axis=1)
    assert_allclose(make_design(odd, formula="y ~ .").X, DATA[["a", "b"]])


def test_the_table_comes_first():
    with pytest.raises(InputError, match="table comes first"):
        make_design("y ~ a", DATA)


def test_a_huge_interaction_is_refused_before_it_is_built():
    codes = np.arange(6000)
    data = pd.DataFrame({"y": np.sin(codes), "g": codes % 500, "h": codes % 499})
    with pytest.raises(InputError, match="fewer interactions"):
        make_design(data, formula="y ~ C(g) * h", categorical="h")


def test_a_term_needs_its_lower_terms():
    design = make_design(DATA, formula="y ~ a * b * g + I(a**2)")
    assert design.needs["a"] == () and design.needs["I(a ** 2)"] == ("a",)
    assert design.needs["b:g"] == ("b", "g")
    assert set(design.needs["a:b:g"]) == {"a", "b", "g", "a:b", "a:g", "b:g"}
    assert design.notes == ()
    assert named_columns("keep", ["g:a", "g : b:a"], list(design.predictors)) == {"a:g", "a:b:g"}
    assert make_design(DATA, "y").needs == {}


def test_an_absent_lower_term_is_noted_and_not_added():
    design = make_design(DATA, formula="y ~ a + a:b")
    assert design.needs == {"a": (), "a:b": ("a",)}
    assert "'a:b' without 'b'" in str(design.notes[0])


def fits(data, formula, heredity=False):
    """The width and the fitted values of every model that holds its terms' lower terms."""
    design = make_design(data, formula=formula, heredity=heredity)
    found = {}
    for held in itertools.product([False, True], repeat=len(design.predictors)):
        terms = tuple(itertools.compress(design.predictors, held))
        if all(set(design.needs[term]) <= set(terms) for term in terms):
            X = np.column_stack([np.ones(len(data)), design.X[:, np.array(held)[design.owner]]])
            found[terms] = np.append(X.shape[1], X @ np.linalg.lstsq(X, design.y)[0])
    return found


def assert_same_models(first, second):
    assert first.keys() == second.keys()
    for terms, fit in first.items():
        assert_allclose(second[terms], fit, atol=1e-7)


@pytest.mark.parametrize("empty", [[], ["AL"], ["BH"], ["AL", "AM"], ["AH", "BM"]])
def test_relabelling_changes_no_model_even_with_empty_cells(empty):
    data = load("warpbreaks")
    data = data[~(data.wool + data.tension).isin(empty)]
    original = fits(data, "breaks ~ wool * tension")
    assert (("wool", "tension", "wool:tension") in original) == (len(empty) < 2)
    for renamed in ({"A": "Z"}, {"H": "X"}, {"A": "Z", "M": "0th"}):
        assert_same_models(original, fits(data.replace(renamed), "breaks ~ wool * tension"))


@pytest.mark.parametrize("b", [DATA.b, 0.0, DATA.b * (DATA.g != "u"), 1.0 * (DATA.g == "w")])
def test_shifting_changes_no_model_even_where_a_variable_is_constant(b):
    data = DATA.assign(b=b)
    shifted = data.assign(a=data.a + 273.15, b=data.b - 40)
    assert_same_models(fits(data, "y ~ a * b * g"), fits(shifted, "y ~ a * b * g"))


def test_an_empty_cell_is_noted():
    data = load("warpbreaks").query("wool + tension != 'BM'")
    (told,) = make_design(data, formula="breaks ~ wool * tension").notes
    assert "'wool[B]:tension[M]'" in str(told)


@pytest.mark.parametrize("weights", [None, np.arange(1.0, 25)])
def test_under_heredity_an_interaction_is_a_product_of_centred_columns(weights):
    data = DATA.assign(h=np.repeat(list("pqr"), 8))
    formula = "y ~ g:a + a * h * g + b + h:poly(b, 2) + poly(b, 2)"
    design = make_design(data, formula=formula, weights=weights, heredity=True)
    columns = dict(zip(design.columns, design.X.T, strict=True))
    assert "b" not in design.centres
    assert design.centres["g[w]"] == pytest.approx(np.average(data.g == "w", weights=weights))
    assert design.centres["a"] == pytest.approx(np.average(data.a, weights=weights))
    assert_allclose(columns["a"], data.a)
    for name in (name for name in columns if ":" in name):
        parts = [columns[part] - design.centres[part] for part in name.split(":")]
        assert_allclose(columns[name], np.prod(parts, axis=0))
    assert_allclose(design.encoder.matrix(data.iloc[3:5]), design.X[3:5])


@pytest.mark.parametrize("formula", ["y ~ a * b * g", "y ~ a * g + a:b", "y ~ a * b + a:b:g"])
@pytest.mark.parametrize("b", [DATA.b, 0.1, DATA.b * (DATA.g != "u"), 0.1 * (DATA.g == "w")])
def test_centring_changes_no_fit(formula, b):
    data = DATA.assign(b=b)
    assert_same_models(fits(data, formula), fits(data, formula, heredity=True))


def test_a_product_that_is_constant_or_zero_once_centred_adds_nothing():
    twins = DATA.assign(a=np.resize([0.1, 0.7], 24), b=np.resize([0.3, 1.1], 24))
    star = DATA.assign(a=np.resize([1, 3, 2, 2], 24), b=np.resize([5, 5, 4, 6], 24))
    for data in (twins, star):
        design = make_design(data, formula="y ~ a * b", heredity=True)
        assert (design.predictors, design.centres) == (("a", "b"), {})


def test_a_distant_origin_changes_no_centred_interaction():
    far = make_design(DATA.assign(b=DATA.b + 1e8), formula="y ~ a * b", heredity=True)
    near = make_design(DATA, formula="y ~ a * b", heredity={})
    assert_allclose(far.X[:, 2], near.X[:, 2], atol=1e-6)


@pytest.mark.parametrize(("formula", "heredity"), [("y ~ a * b", False), ("y ~ a + a:b", True)])
def test_an_interaction_that_can_lack_a_lower_term_is_not_centred(formula, heredity):
    design = make_design(DATA, formula=formula, heredity=heredity)
    assert design.centres == {}
    assert_allclose(design.X[:, -1], DATA.a * DATA.b)


@pytest.mark.parametrize("heredity", [True, False])
def test_through_select_centring_changes_no_bayes_factor_and_no_prediction(heredity):
    data = load("hald")
    fit = mm.select(data, "y ~ x1 * x2", heredity=heredity)
    plain = data[["y", "x1", "x2"]].assign(**{"x1:x2": data.x1 * data.x2})
    by_hand = mm.select(plain, "y")
    for variables in [["x1", "x2", "x1:x2"], ["x1", "x2"] if heredity else ["x1:x2"]]:
        ours, theirs = fit.model(variables), by_hand.model(variables)
        assert ours.log_bayes_factor == pytest.approx(theirs.log_bayes_factor)
        assert_allclose(ours.predict(data[:2]), theirs.predict(plain[:2]))
    assert fit.centres == pytest.approx(dict(data[["x1", "x2"]].mean()) if heredity else {})


@pytest.mark.parametrize(
    ("base", "power"),
    [
        ("b", "I(b^2)"),
        ("b", "I(b*b)"),
        ("b", "I(b**2.0)"),
        ("b", "{b**2}"),
        ("b", "np.power(b, 2)"),
        ("Leaf.Size", "I(Leaf.Size^2)"),
        ("log(b + 1)", "I(log(b + 1)^2)"),
        ("I(b - 1)", "I((b - 1)^2)"),
    ],
)
def test_a_whole_power_needs_its_base_and_is_centred(base, power):
    design = make_design(DATA, f"y ~ {base} + {power}")
    first, second = design.predictors
    x = design.X[:, 0]
    assert design.needs[second] == (first,) and design.centres == pytest.approx({first: x.mean()})
    assert_allclose(design.X[:, 1], (x - x.mean()) ** 2)
    assert_allclose(design.encoder.matrix(DATA[:1]), design.X[:1])
    plain = make_design(DATA, f"y ~ {base} + {power}", heredity=False)
    assert_allclose(plain.X[:, 1], x**2)
    assert mm.select(DATA, f"y ~ {base} + {power}", heredity=False).model_count == 4


@pytest.mark.parametrize("other", ["I(b^0.5)", "I(b^-2)", "I(a + b^2)", "I(a * b)", "I(b^2.5)"])
def test_other_arithmetic_needs_nothing(other):
    design = make_design(DATA, f"y ~ a + b + {other}")
    assert not any(design.needs.values()) and not design.centres


def test_a_power_counts_as_repeated_factors():
    design = make_design(DATA, "y ~ (a + I(a^2)) * g + I(b^3) + b")
    assert set(design.needs["I(a ** 2):g"]) == {"a", "I(a ** 2)", "g", "a:g"}
    assert design.needs["a:g"] == ("a", "g") and design.needs["I(b ** 3)"] == ("b",)
    columns = dict(zip(design.columns, design.X.T, strict=True))
    assert_allclose(columns["I(b ** 3)"], DATA.b**3)
    centred = (DATA.a - DATA.a.mean()) ** 2 * ((DATA.g == "w") - 1 / 3)
    assert_allclose(columns["I(a ** 2):g[w]"], centred)
    assert "'I(b ** 3)' without 'I(b ** 2)'" in str(design.notes[0])


@pytest.mark.parametrize("terms", ["b + I(b^2)", "(b + I(b^2) + I(b^3)) * g"])
def test_a_polynomial_does_not_depend_on_its_origin(terms):
    data = DATA.assign(y=DATA.y + 8 * DATA.b**2)
    fit = mm.select(data, f"y ~ {terms}")
    for origin in (1.5, -2000):
        moved = data.assign(b=data.b - origin)
        other = mm.select(moved, f"y ~ {terms}")
        assert_allclose(other.inclusion, fit.inclusion, atol=1e-8)
        assert_allclose(other.predict(moved), fit.predict(data), atol=1e-7)


def test_names_and_messages_have_the_terms_as_they_were_typed():
    design = make_design(DATA, "I(y - a) ~ I(1 / (b + 1)) + C(sex + 1)")
    assert design.response == "I(y - a)" and design.baselines == {"C(sex + 1)": "2"}
    assert design.columns == ("I(1 / (b + 1))", "C(sex + 1)[3]")
    for term in ["log(a - 1)", "I(g - 1)"]:
        with pytest.raises(InputError, match=re.escape(term)):
            make_design(DATA, f"y ~ {term}")
