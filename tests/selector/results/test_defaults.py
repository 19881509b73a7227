"""Plain cases that the defaults must get right."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import brute
import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_allclose
from scipy import stats

import medianmodel as mm
from medianmodel.priors.coefficients import Prior


def well_fitting():
    noise = brute.table(30, 6, [], rho=0)
    return noise.assign(y=10 * noise.x1 + 0.5 * noise.x2 + 0.1 * noise.y)


def test_a_plain_effect_beside_a_huge_one_is_kept():
    data = well_fitting()
    fit = mm.select(data, "y")
    assert fit.inclusion["x2"] > 0.999 and not fit.notes
    assert_allclose(fit.coefficients.loc["x1"], [10, 0.02], atol=0.05)
    limits = fit.predict(data, interval=0.95)
    X = np.column_stack([np.ones(30), data.x1, data.x2])
    noise = np.linalg.lstsq(X, data.y)[1][0] / 27
    by_least_squares = 2 * stats.t.ppf(0.975, 27) * np.sqrt(noise * (1 + 3 / 30))
    assert (limits.upper - limits.lower).mean() == pytest.approx(by_least_squares, rel=0.05)


def test_a_fixed_g_gets_a_note_only_when_it_limits_the_fit():
    (note,) = mm.select(well_fitting(), "y", prior="g").notes
    assert "g = 30 limits this fit" in note
    assert not mm.select(mm.load("diabetes"), "y", prior="g").notes


@pytest.mark.parametrize("weighted", [False, True])
def test_under_bic_one_model_has_least_squares_own_intervals(weighted):
    data = brute.table(12, 4)
    weights = np.linspace(1, 9, 12) if weighted else np.ones(12)
    X = np.column_stack([np.ones(12), data.drop(columns="y")])
    inverse = np.linalg.inv(X.T * weights @ X)
    slopes = inverse @ X.T @ (weights * data.y)
    noise = weights @ (data.y - X @ slopes) ** 2 / 7
    fit = mm.select(data, "y", prior="bic", keep=list(data)[:4], weights=weights)
    table = fit.coefficient_table()
    errors = np.sqrt(noise * inverse.diagonal())
    assert_allclose([table.lower, table.upper], stats.t.interval(0.95, 7, slopes, errors))
    assert_allclose(table.sd, errors * (7 / 5) ** 0.5)
    leverage = ((X @ inverse) * X).sum(axis=1)
    for of, variance in [("mean", leverage), ("observation", 1 + leverage)]:
        found = fit.predict(data, "median", 0.95, of=of)
        expected = stats.t.interval(0.95, 7, X @ slopes, np.sqrt(noise * variance))
        assert_allclose([found.lower, found.upper], expected)


def test_the_scale_of_the_weights_and_rows_of_weight_zero_change_nothing():
    data = brute.table(40, 4).assign(w=np.arange(40) % 5)
    fit = mm.select(data, "y", weights="w")
    used = data[data.w > 0]
    other = mm.select(used.drop(columns="w"), "y", weights=1e6 * used.w.to_numpy())
    assert fit.n == 32 and "w" not in fit.inclusion and "32 weighted rows" in repr(fit)
    assert_allclose(other.coefficient_table(), fit.coefficient_table(), atol=1e-8)
    assert other.median.risk == pytest.approx(fit.median.risk)
    by_name = fit.predict(used, interval=0.9, weights="w")
    assert_allclose(other.predict(used, interval=0.9, weights=1e6 * used.w), by_name)
    with pytest.raises(mm.InputError, match="weights must be positive"):
        fit.predict(data, interval=0.9, weights="w")


def test_many_wide_groups_are_sampled():
    rng = np.random.default_rng(0)
    data = {f"g{j}": rng.choice(list("abcdefghijklmnopqrst"), 1000) for j in range(23)}
    fit = mm.select(data | {"y": rng.normal(size=1000) + 3 * (data["g0"] == "a")}, "y", steps=1000)
    assert fit.method == "sample" and fit.median.variables == ("g0",)


def test_other_packages_spellings_and_the_readers_options():
    assert mm.select(mm.load("hald"), "y", prior="JZS").prior == "zellner-siow"
    with pytest.raises(mm.InputError, match=r"select\(read_table\(path, decimal=','\)"):
        mm.select("table.csv", "y", decimal=",")
    with pytest.raises(TypeError, match=r"highest_model.*'prior_'"):
        mm.highest_model("table.csv", "y", prior_="g")


@pytest.mark.parametrize("mixture", [False, True])
def test_a_prior_that_the_search_does_not_know_is_an_error(mixture):
    class Unknown(Prior):
        name = "unknown"
        kind = 99
        is_mixture = mixture

    with pytest.raises(NotImplementedError):
        mm.select(mm.load("hald"), "y", prior=Unknown())


def test_with_nowhere_to_cache_it_runs_and_says_once_that_it_compiles():
    script = """
import numba.core.caching
def refuse(self):
    raise PermissionError
numba.core.caching._CacheLocator.ensure_cache_path = refuse
import medianmodel as mm
for _ in range(2):
    print(*mm.select(mm.load("hald"), "y").median.variables)
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "x1 x2\n" * 2
    (line,) = done.stderr.splitlines()
    assert "compiling" in line


def test_the_users_blas_threads_are_restored_even_after_an_error():
    select = mm.select
    with threadpoolctl.threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpoolctl.threadpool_info()
        list(pool.map(lambda _: select(mm.load("hald"), "y"), range(12)))
        with pytest.raises(mm.InputError):
            select(mm.load("hald"), "z")
        assert threadpoolctl.threadpool_info() == before
