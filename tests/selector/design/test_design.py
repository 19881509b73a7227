"""Every way of giving data yields the design that one would write out by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
from designs import make_design
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import medianmodel as mm
from medianmodel.checks import InputError


def sample(n=12):
    rng = np.random.default_rng(0)
    numbers = {"y": rng.normal(size=n), "a": rng.normal(size=n), "c": rng.random(n) + 1}
    return pd.DataFrame(
        {**numbers, "buf": np.resize(["TRS", "ACE", "PO4"], n), "d": [1, 2] * (n // 2)}
    )


DATA = sample()
NUMBERS = DATA[["a", "c"]]
BY_HAND = np.column_stack([DATA.a, DATA.c, DATA.buf == "PO4", DATA.buf == "TRS", DATA.d])


def test_a_text_column_is_one_predictor(tmp_path):
    DATA.to_csv(path := tmp_path / "data.csv", index=False)
    for data in (DATA, DATA.to_dict("list"), DATA.astype(object), DATA.convert_dtypes(), path):
        design = make_design(data, "y")
        assert design.predictors == ("a", "c", "buf", "d")
        assert design.columns == ("a", "c", "buf[PO4]", "buf[TRS]", "d")
        assert design.owner.tolist() == [0, 1, 2, 2, 3]
        assert_array_equal(design.X, BY_HAND)
        assert_array_equal(design.y, DATA.y)
        assert design.notes == ()


def test_other_kinds_of_group():
    grade = pd.Categorical(["low", "high"] * 6, categories=["unused", "low", "high"])
    data = DATA[["y", "d"]].assign(grade=grade, big=DATA.a > 0)
    design = make_design(data, "y", categorical="d")
    assert design.columns == ("d[2]", "grade[high]", "big[True]")
    assert_array_equal(design.X, np.column_stack([DATA.d == 2, grade == "high", DATA.a > 0]))
    assert_array_equal(design.encoder.matrix({"d": 2.0, "grade": "low", "big": True}), [[1, 0, 1]])


def test_arrays():
    X = NUMBERS.to_numpy(copy=True)
    y = DATA.y.to_numpy(copy=True)
    design = make_design(X, y)
    assert (design.response, design.predictors) == ("y", ("x1", "x2"))
    assert not np.shares_memory(design.X, X)
    assert not np.shares_memory(design.y, y)
    assert_array_equal(make_design(X.tolist(), y[:, None]).X, X)
    assert_array_equal(design.encoder.matrix(X[3]), X[3:4])
    single = make_design(X[:, 0], list(y))
    for new in (X[:, 0], X[:, :1], pd.Series(X[:, 0])):
        assert_array_equal(single.encoder.matrix(new), X[:, :1])
    assert make_design(NUMBERS, DATA.y.rename("gain")).response == "gain"
    assert make_design(DATA[["y", "a"]], DATA.c.to_numpy()).predictors == ("y", "a")


def test_names_survive_and_are_never_evaluated():
    names = ["x1", "x11", "a b", "größe", "1/0", "I(x1)", 7, ("t", 1)]
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 9)), columns=[0, *names])
    design = make_design(data, 0)
    assert design.predictors == tuple(map(str, names))
    assert_array_equal(design.encoder.matrix(data), data.to_numpy()[:, 1:])
    dotted = make_design(data.rename(columns={0: "y"}), formula="y ~ .")
    assert_array_equal(dotted.X, design.X)


def test_formula_terms():
    data = DATA.assign(unused=np.nan, C=1.0)
    design = make_design(data, formula="exp(y) ~ a + buf + log(c) + C(d) + a:buf", heredity=False)
    assert design.response == "exp(y)"
    assert design.predictors == ("a", "buf", "log(c)", "C(d)", "a:buf")
    assert design.columns[1:5] == ("buf[PO4]", "buf[TRS]", "log(c)", "C(d)[2]")
    assert design.owner.tolist() == [0, 1, 1, 2, 3, 4, 4]
    buf = BY_HAND[:, 2:4]
    expected = np.column_stack([DATA.a, buf, np.log(DATA.c), DATA.d == 2, BY_HAND[:, :1] * buf])
    assert_allclose(design.X, expected)
    assert_allclose(design.y, np.exp(DATA.y))


def test_formula_spellings():
    data = NUMBERS.set_axis(["a b", "c.d"], axis=1).assign(y=DATA.y, id=list("abcdefghijkl"))
    for formula in ("y ~ `a b` + c.d", "y ~ Q('a b') + I(`c.d`)", "y ~ . - id"):
        assert_array_equal(make_design(data, formula=formula).X, NUMBERS)
    assert_array_equal(make_design(data, formula="y ~ .", drop="id").X, NUMBERS)
    assert_allclose(make_design(DATA, formula="I(y - a) ~ a").y, DATA.y - DATA.a)


@pytest.mark.parametrize(
    "how", [{"response": "y"}, {"formula": "y ~ center(a) + poly(c, 2) + buf * C(d)"}]
)
def test_new_rows_are_coded_like_the_old(how):
    design = make_design(DATA, **how)
    encoder = pickle.loads(pickle.dumps(design.encoder))
    rows = DATA.drop(columns="y")
    assert_allclose(encoder.matrix(DATA.iloc[::-1, ::-1].assign(more="?")), design.X[::-1])
    assert_allclose(encoder.matrix(rows.to_numpy()), design.X)
    for new in (
        DATA[4:5],
        DATA.iloc[4],
        dict(DATA.iloc[4]),
        [dict(rows.iloc[4])],
        list(rows.iloc[4]),
    ):
        assert_allclose(encoder.matrix(new), design.X[4:5])
    large = make_design(sample(6000), **how).encoder
    assert len(pickle.dumps(large)) < len(pickle.dumps(encoder)) + 200


@pytest.mark.parametrize(
    "how", [{"response": "y", "categorical": "d"}, {"formula": "y ~ . - d + C(d)"}]
)
@pytest.mark.parametrize(
    ("new", "message"),
    [
        (DATA.drop(columns="c"), "no column 'c'"),
        (DATA.assign(a=np.inf), r"'a' \(12 rows\)"),
        (DATA.assign(buf=None), r"'buf' \(12 rows\)"),
        (DATA.assign(a="tall"), "'a' must hold numbers"),
        (DATA.assign(buf="MES"), "'buf' has 'MES'"),
        (DATA.assign(d=3), "'d' has '3"),
        (np.ones((2, 7)), "needs 4 values"),
    ],
)
def test_new_rows_are_refused_by_name(how, new, message):
    with pytest.raises(InputError, match=message):
        make_design(DATA, **how).encoder.matrix(new)


def test_gaps_are_refused_or_dropped_once():
    data = DATA.copy()
    data.loc[[0, 1], "a"] = np.nan
    data.loc[1, "y"] = np.inf
    data.loc[5, "buf"] = " "
    with pytest.raises(InputError, match=r"'y' \(1 row\), 'a' \(2 rows\), 'buf' \(1 row\)"):
        make_design(data, "y")
    design = make_design(data, "y", missing="drop")
    assert_array_equal(design.X, np.delete(BY_HAND, [0, 1, 5], axis=0))
    assert_array_equal(design.y, DATA.y.drop([0, 1, 5]))
    assert "3 of 12 rows" in str(design.notes[0])


@pytest.mark.parametrize("how", [{"response": "y"}, {"formula": "y ~ ."}])
def test_constants_are_left_out(how):
    data = DATA.assign(k=0.1, site="north")
    design = make_design(data, **how)
    assert_array_equal(design.X, BY_HAND)
    assert_array_equal(design.encoder.matrix(data.drop(columns="y").to_numpy()), BY_HAND)
    assert "'k', 'site'" in str(design.notes[0])


@pytest.mark.parametrize("other", ["Red", "red.", "ｒｅｄ"])
def test_levels_that_look_alike_are_refused_unless_declared(other):
    data = DATA[["y"]].assign(buf=["red", other, "blue"] * 4)
    with pytest.raises(InputError, match=f"{other}.*same level.*categorical"):
        make_design(data, "y")
    assert len(make_design(data, "y", categorical="buf").columns) == 2
    assert len(make_design(data, formula="y ~ C(buf)").columns) == 2
    assert len(make_design(data.astype({"buf": "category"}), "y").columns) == 2


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (list("abcdefghijkl"), "12 different values"),
        (list("abcdefghijkk"), "11 different values.*categorical"),
        ([*range(11), "two\nlines"], "also 'two lines' in 1 row"),
        ([1, 2, 3, 4, *["<LOD"] * 8], "also '<LOD'"),
        ([f"{dose} mg" for dose in range(12)], "a unit or a mark.*'0 mg'"),
        (["1,5", "2,5"] * 6, "numbers as text"),
        (pd.date_range("2020-01-01", periods=12), "dates"),
        (["01/02/2020", "02/02/2020"] * 6, "dates"),
        (["26:30:00", "100:00:05"] * 6, "dates or times"),
        ([[1]] * 12, "lists"),
    ],
)
def test_columns_that_are_neither_numbers_nor_groups(column, message):
    data = DATA.assign(**{"odd\none": column})
    with pytest.raises(InputError, match=rf"'odd\\none'.*{message}") as refusal:
        make_design(data, "y")
    assert "option drop" in str(refusal.value)
    assert "\n" not in str(refusal.value)
    assert_array_equal(make_design(data, "y", drop=["odd\none"]).X, BY_HAND)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA[:3], {"response": "y"}, "at least 4 rows"),
        (DATA[:0], {"response": "y"}, "at least 4 rows"),
        (DATA.assign(y=2), {"response": "y"}, "'y' is constant"),
        (DATA, {"response": "buf"}, "'buf' must hold numbers"),
        (DATA[["y"]], {"response": "y"}, "no predictors"),
        (DATA[["y"]].assign(k=1), {"response": "y"}, "no predictors"),
        (DATA, {"response": "Y"}, "did you mean 'y'"),
        (DATA, {"response": "y", "drop": ["buff"]}, "drop: .*did you mean 'buf'"),
        (DATA, {"response": "y", "drop": "y"}, "drop names 'y'"),
        (DATA, {"response": "y", "categorical": "a"}, "12 different values"),
        (DATA, {"response": "y", "missing": "fill"}, "missing must be one of"),
        (DATA, {}, "either a response or a formula"),
        (DATA[["y", "a", "a"]], {"response": "y"}, "more than one column is named 'a'"),
        (NUMBERS, {"response": DATA.y[::-1]}, "different pandas indexes"),
        (NUMBERS, {"response": np.arange(5)}, "12 values"),
        (DATA, {"response": DATA.y}, "among the predictors"),
        ({"y": [1, 2], "a": [1]}, {"response": "y"}, "equally long"),
        (np.ones((4, 2, 2)), {"response": np.arange(4)}, "two dimensions"),
        (DATA, {"formula": "y ~ a - 1"}, "intercept"),
        (DATA, {"formula": "y ~ 1"}, "no predictors"),
        (DATA, {"formula": "y ~ a + y"}, "not a predictor"),
        (DATA, {"formula": "y + c ~ a"}, "one response"),
        (DATA, {"formula": "y ~ log(buff)"}, "did you mean 'buf'"),
        (DATA, {"formula": "y ~ log(a)"}, r"formula gives .*'log\(a\)'"),
        (DATA, {"formula": "y ~ C(a)"}, "12 different values"),
        (DATA, {"formula": "y ~ (a"}, "formula cannot be used"),
        (DATA, {"formula": "y ~ nothing(a)"}, "formula cannot be used"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        make_design(data, **options)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("model", ["y", "y ~ x + C(unit)"])
def test_a_factor_of_too_many_levels_is_named_with_the_true_limit(model):
    rows = np.arange(50_000)
    data = pd.DataFrame({"y": np.sin(rows), "x": np.cos(rows), "unit": rows % 5000})
    with pytest.raises(
        InputError, match=r"'unit'.* 5,000 columns.* 50,000 rows the limit is 2,000"
    ):
        mm.select(data, model, categorical="unit", keep="unit")


@pytest.mark.parametrize("how", [{"response": "y"}, {"formula": "y ~ ."}])
def test_a_response_of_truth_values_is_one_of_zeros_and_ones(how):
    truth = DATA.y > 0
    for y in (truth, truth.astype(int), truth.astype("boolean"), truth.astype(object)):
        design = make_design(DATA.assign(y=y), **how)
        assert_array_equal(design.y, truth)
        assert "linear probability model" in str(design.notes[0])


def test_baselines_are_named():
    assert make_design(DATA, "y", categorical="d").baselines == {"buf": "ACE", "d": "1"}
    design = make_design(DATA, formula="y ~ C(buf, Treatment('TRS')) + C(d) + a")
    assert design.baselines == {"C(buf, Treatment('TRS'))": "TRS", "C(d)": "1"}
    assert make_design(DATA, formula="y ~ C(buf, Sum) + a:C(d)").baselines == {}


@pytest.mark.parametrize("name", ["y", "was cured"])
@pytest.mark.parametrize("kind", [object, "category", "string"])
def test_a_response_of_yes_and_no_is_refused_with_a_formula_that_works(name, kind):
    answers = pd.Series(np.where(DATA.y > 0, "Yes", "No"), dtype=kind)
    data = DATA.drop(columns="y").assign(**{name: answers})
    with pytest.raises(InputError, match=r"is 'No' or 'Yes'.*logistic") as refusal:
        make_design(data, name)
    design = make_design(data, formula=str(refusal.value).split('"')[1])
    assert_array_equal(design.y, DATA.y > 0)
    assert_array_equal(design.encoder.matrix(DATA.drop(columns="y")), BY_HAND)
    assert "linear probability model" in str(design.notes[0])


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_matrix_gives_the_dense_result(kind):
    X = BY_HAND * (BY_HAND > 0)
    dense, fit = mm.select(X, DATA.y), mm.select(kind(X), DATA.y)
    assert_array_equal(fit.inclusion, dense.inclusion)
    assert_array_equal(fit.predict(kind(X[:2])), dense.predict(X[:2]))
    assert_array_equal(make_design(pd.DataFrame(X).astype("Sparse[float]"), DATA.y).X, X)
    with pytest.raises(InputError, match="with its zeros, has 50,000 columns"):
        make_design(kind((50_000, 50_000)), np.arange(50_000))


@pytest.mark.parametrize("kind", [object, "string"])
@pytest.mark.parametrize(
    ("values", "rows", "is_group"),
    [
        (["01", "02", "03", "10"], 8, True),
        (["4", "6", "8"], 9, True),
        (["4", "6", "8"], 8, False),
        (["4.0", "-6.0"], 8, True),
        (["4", "6.5"], 60, False),
        (["04", "6.5"], 60, False),
        (list(map(str, range(20))), 90, True),
        (list(map(str, range(21))), 90, False),
    ],
)
def test_whole_numbers_as_text_are_codes_if_they_are_few_or_padded(values, rows, is_group, kind):
    site = pd.Series(np.resize(values, rows), dtype=kind)
    data = pd.DataFrame({"y": np.sin(np.arange(rows)), "site": site})
    for model in ("y", "y ~ site"):
        design = make_design(data, model)
        expected = pd.get_dummies(site).iloc[:, 1:] if is_group else data[["site"]]
        assert_array_equal(design.X, expected.astype(float))
        assert_array_equal(design.encoder.matrix(data[:2]), design.X[:2])
        (told,) = design.notes
        assert f"'site' as {'codes' if is_group else 'numbers'}" in str(told) and not told.minor
    assert make_design(data, "y", categorical="site").notes == ()


def test_codes_in_a_file_are_groups_and_their_gaps_are_gaps(tmp_path):
    data = DATA[["y"]].assign(site=["01", "02", "NA", "10"] * 3)
    data.to_csv(tmp_path / "sites.csv", index=False)
    data.to_excel(tmp_path / "sites.xlsx", index=False)
    for source in (data, tmp_path / "sites.csv", tmp_path / "sites.xlsx"):
        design = make_design(source, "y", missing="drop")
        assert (design.columns, len(design.y)) == (("site[02]", "site[10]"), 9)


def test_a_response_as_text_is_numbers_and_so_are_numbers_held_as_objects():
    data = DATA[["a"]].assign(y=["01", "02", "03"] * 4, d=pd.Series([1, 2, 4] * 4, dtype=object))
    design = make_design(data, "y")
    assert (design.columns, design.y[:3].tolist(), design.notes) == (("a", "d"), [1, 2, 3], ())
    cement = mm.load("hald")
    assert mm.select(cement.astype(str), "y").inclusion.equals(mm.select(cement, "y").inclusion)
