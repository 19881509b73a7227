import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import medianmodel as mm
from medianmodel.sklearn import MedianModelRegressor

DATA = mm.load("diabetes")
X = DATA.drop(columns="y")
WEIGHTS = np.resize([1.0, 3.0, 0.0], len(DATA))


def test_scikit_learn_accepts_it():
    counts = {
        f"check_sample_weight_equivalence_on_{kind}_data": "weights are precisions, not counts"
        for kind in ("dense", "sparse")
    }
    results = check_estimator(MedianModelRegressor(), expected_failed_checks=counts, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("using", ["average", "recommended", "median", "highest", "optimal"])
def test_it_predicts_as_select_does(using):
    regressor = MedianModelRegressor(using, keep=["age"]).fit(X, DATA.y, sample_weight=WEIGHTS)
    fit = mm.select(DATA, "y", weights=WEIGHTS, keep=["age"])
    assert_allclose(regressor.predict(X), fit.predict(X, using))


def test_with_nothing_to_choose_or_shrink_it_is_weighted_least_squares():
    ours = MedianModelRegressor(prior="bic", keep=list(X)).fit(X, DATA.y, sample_weight=WEIGHTS)
    theirs = LinearRegression().fit(X, DATA.y, sample_weight=WEIGHTS)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-7)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


def test_it_selects_features_in_a_pipeline_even_beside_a_constant_named_intercept():
    table = X.assign(intercept=1.0)
    pipeline = make_pipeline(MedianModelRegressor(), LinearRegression()).fit(table, DATA.y)
    held = list(mm.select(DATA, "y").median.variables)
    assert pipeline[0].get_feature_names_out().tolist() == held
    assert pipeline[0].coef_[-1] == 0
    assert_allclose(pipeline[1].coef_, LinearRegression().fit(X[held], DATA.y).coef_)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_an_empty_model_lets_a_pipeline_predict_the_mean(output):
    noise = np.random.default_rng(0).normal(size=len(X))
    pipeline = make_pipeline(MedianModelRegressor(), Ridge()).set_output(transform=output)
    assert_allclose(pipeline.fit(X, noise).predict(X[:3]), noise.mean())
    assert not pipeline[0].get_support().any()
    assert_allclose(pipeline[0].inverse_transform(pipeline[0].transform(X[:3])), 0 * X[:3])


def test_one_number_is_the_weight_of_every_row():
    weighted = MedianModelRegressor().fit(X, DATA.y, sample_weight=2.0)
    assert_allclose(weighted.coef_, MedianModelRegressor().fit(X, DATA.y).coef_)


@pytest.mark.parametrize("levels", [[1, 2, 3], ["low", "mid", "high"]])
def test_a_categorical_is_a_group_as_it_is_for_select(levels):
    site = pd.Categorical(np.resize(levels, len(X)), levels)
    table = X[["bmi"]].assign(site=site, s5=X.s5).set_axis(X.index[::-1])
    y = DATA.y.to_numpy() + 50 * (site == levels[1])
    regressor = MedianModelRegressor().fit(table, y)
    fit = mm.select(table, y)
    assert_allclose(regressor.coef_, fit.coefficients["mean"].iloc[1:])
    assert len(regressor.coef_) == 4
    assert regressor.get_feature_names_out().tolist() == ["bmi", "site", "s5"]
    assert regressor.transform(table).shape == table.shape
    assert_allclose(regressor.predict(table[1:2].astype(object)), fit.predict(table[1:2]))
    with pytest.raises(ValueError, match="'site' has '9'"):
        regressor.predict(table.assign(site=9))


def test_a_sparse_matrix_gives_the_dense_result():
    dense = MedianModelRegressor().fit(X.to_numpy(), DATA.y)
    matrix = sparse.csr_array(X.to_numpy())
    assert_allclose(
        MedianModelRegressor().fit(matrix, DATA.y).predict(matrix), dense.predict(X.values)
    )
