import re
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy.stats import multivariate_t, zscore
from tiny_book import ROOT

from medianmodel.checks import InputError
from medianmodel.studies import printed, simulation
from medianmodel.studies.outcomes import COLUMNS
from medianmodel.studies.settings import Study
from medianmodel.studies.simulation import ANALYSES, MODELS, SIZES, Row, simulate

WEIGHTS = {
    "beta-binomial": np.array([1 / comb(5, k) for k in SIZES]),
    "uniform": np.ones(32),
    "halving": 0.5**SIZES,
}


def least_squares(data):
    x, y = data[:5].T, data[5]
    return np.array([x[:, m] @ np.linalg.lstsq(x[:, m], y)[0] for m in MODELS])


def marginals(data):
    """With σ² ~ InvGamma(1/2, 1/2), y is multivariate t with one degree of freedom."""
    x, y = data[:5].T, data[5]
    designs = x * MODELS[:, None]
    shapes = np.eye(y.size) + y.size * designs @ np.linalg.pinv(designs)
    distances = np.linalg.solve(shapes, y) @ y
    densities = np.linalg.det(shapes) ** -0.5 * (1 + distances) ** (-(y.size + 1) / 2)
    return densities / densities.sum()


def column(weights, fits, models=MODELS, rival=None):
    p = weights / weights.sum()
    risk = ((fits - p @ fits) ** 2).sum(axis=1)
    mpm, hpm = models.tolist().index((p @ models >= 0.5).tolist()), p.argmax()
    if rival is not None:
        hpm = models.tolist().index(rival.tolist())
    if mpm == hpm:
        return "a" if mpm == risk.argmin() else "b"
    return {mpm: "c", hpm: "d"}.get(risk.argmin(), "e" if risk[hpm] < risk[mpm] else "f")


def test_data_follow_the_design():
    data = simulation.draw(Row("sparse", 0.5, 400), 200, np.random.default_rng(0))
    x, noise = data[:, :5], data[:, 5] - data[:, :3].sum(axis=1)
    np.testing.assert_allclose(x.mean(axis=-1), 0, atol=1e-12)
    np.testing.assert_allclose((x**2).sum(axis=-1), 400)
    np.testing.assert_allclose((x @ x.mT).mean(axis=0) / 400, 0.5 + 0.5 * np.eye(5), atol=0.012)
    assert noise.std() == pytest.approx(1, abs=0.01)
    assert noise.mean(axis=1).std() == pytest.approx(400**-0.5, rel=0.2)  # y is not centred


@pytest.mark.parametrize("row", [Row("full", 0.9999, 7), Row("empty", -0.2, 50)])
def test_fits_have_the_lengths_and_angles_of_least_squares(row):
    data = simulation.draw(row, 10, np.random.default_rng(1))
    for one, fits, total in zip(data, *simulation.fit_all(data), strict=True):
        expected = least_squares(one)
        np.testing.assert_allclose(fits @ fits.T, expected @ expected.T, atol=1e-7 * total)


def test_stated_posterior_is_that_of_the_multivariate_t():
    data = simulation.draw(Row("sparse", 0.9, 10), 1, np.random.default_rng(2))
    for table, prior in [("s5", "beta-binomial"), ("s6", "uniform")]:
        expected = marginals(data[0]) * WEIGHTS[prior]
        found = simulation.posterior(*simulation.fit_all(data), 10, table, "stated")
        np.testing.assert_allclose(found[0], expected / expected.sum())


def test_a_row_equals_brute_force():
    row, unpenalised = Row("sparse", 0.5, 10), 11 ** (SIZES / 2)
    weights = {
        ("s5", "stated"): WEIGHTS["beta-binomial"],
        ("s5", "printed"): WEIGHTS["beta-binomial"] * unpenalised,
        ("s6", "stated"): WEIGHTS["uniform"],
        ("s6", "printed"): WEIGHTS["halving"] * unpenalised,
    }
    data = [(marginals(d), least_squares(d)) for d in simulation.draw(row, 50, row.generator(3))]
    found = [[column(m * weights[key], fits) for m, fits in data] for key in ANALYSES]
    assert set(np.ravel(found)) == set(COLUMNS)
    expected = [[2 * columns.count(c) for c in COLUMNS] for columns in found]
    np.testing.assert_allclose(simulation.simulate_row(row, 50, 3), expected)


def large_slopes(X, y):
    chosen = np.abs(np.linalg.lstsq(X, y)[0]) > 0.5
    X[:] = y[:] = 0  # What a rival does to its arguments must not reach the contest.
    return chosen


def test_a_rival_equals_brute_force():
    row = Row("sparse", 0.5, 10)
    found = []
    for data in simulation.draw(row, 100, row.generator(3)):
        chosen = large_slopes(data[:5].T.copy(), data[5].copy())
        found.append(column(marginals(data), least_squares(data), rival=chosen))
    assert set(found) == set(COLUMNS)
    table = simulate(100, 3, [0.5], [10], rival=large_slopes)["s6"]
    assert table.loc[1, COLUMNS].tolist() == [found.count(c) for c in COLUMNS]


@pytest.mark.parametrize("kind", [int, float, np.uint8])
def test_a_rival_may_answer_with_ones_and_zeros(kind):
    def numbers(X, y):
        return [kind(chosen) for chosen in large_slopes(X, y)]

    data = simulation.draw(Row("sparse", 0.5, 10), 20, np.random.default_rng(0))
    expected = [large_slopes(one[:5].T.copy(), one[5].copy()).tolist() for one in data]
    assert MODELS[simulation.choices(numbers, data)].tolist() == expected


def test_the_hpm_as_a_rival_gives_the_usual_table():
    def highest(X, y):
        return MODELS[marginals(np.vstack([X.T, y])).argmax()].tolist()

    usual, rivalled = (simulate(15, 0, [0.9], [10], rival=rival)["s6"] for rival in (None, highest))
    stated = usual.recipe == "stated"
    pd.testing.assert_frame_equal(rivalled[stated], usual[stated])


def test_every_setting_at_once_equals_brute_force():
    settings = {"predictors": 3, "coefficients": [1, -0.5], "noise": 2, "pattern": "autoregressive"}
    tables = simulate(100, 4, [-0.7], [9], g=3, model_prior="bernoulli(0.6)", **settings)
    row = Row("chosen", -0.7, 9)
    models = np.array(list(product([False, True], repeat=3)))
    sizes = models.sum(axis=1)
    priors = {"s5": 1 / np.array([comb(3, k) for k in sizes]), "s6": 1.5**sizes}
    root = np.linalg.cholesky([[1, -0.7, 0.49], [-0.7, 1, -0.7], [0.49, -0.7, 1]])
    found = {"s5": [], "s6": []}
    for normals in row.generator(4).standard_normal((100, 4, 9)):
        x = zscore((root @ normals[:3]).T)
        y = x @ [1, -0.5, 0] + 2 * normals[3]
        hats = np.array([x[:, m] @ np.linalg.pinv(x[:, m]) for m in models])
        evidence = [multivariate_t(shape=np.eye(9) + 3 * hat, df=1).pdf(y) for hat in hats]
        for name, prior in priors.items():
            found[name].append(column(evidence * prior, hats @ y, models))
    for name, columns in found.items():
        assert len(set(columns)) >= 4
        assert tables[name].loc[0, COLUMNS].tolist() == [columns.count(c) for c in COLUMNS]


@pytest.mark.parametrize(
    "setting",
    [
        {"g": 4},
        {"model_prior": "beta-binomial(1, 5)"},
        {"predictors": 6},
        {"coefficients": [1, 0.5, 0, 0, 0]},
        {"noise": 3},
        {"pattern": "autoregressive"},
    ],
)
def test_each_setting_changes_the_table_and_leaves_the_print(setting):
    assert Study(**setting).departures() == list(setting)
    usual = simulate(100, 0, [0.5], [10])["s6"]
    changed = simulate(100, 0, [0.5], [10], **setting)["s6"]
    assert changed.loc[0, COLUMNS].tolist() != usual.loc[0, COLUMNS].tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {"coefficients": [1000] * 5, "noise": 0.001, "g": 1e9},
        {"coefficients": [0, 0], "noise": 1000, "g": 0.001},
        {"predictors": 8, "pattern": "autoregressive"},
    ],
)
def test_settings_at_their_limits_give_whole_rows(settings):
    smallest = Study(**settings).predictors + 2
    with np.errstate(invalid="raise"):
        tables = simulate(200, 0, [0.9999], [smallest], **settings)
    np.testing.assert_allclose(tables["s6"][COLUMNS].sum(axis=1), 100)


def test_a_chapter_refuses_a_run_of_hours():
    with pytest.raises(InputError, match="predictors"):
        simulation.check_work(100_000, [0, 0.5, 0.9], [20, 30, 40], Study(predictors=12))


def test_only_the_printed_recipe_matches_the_print():
    tables = simulate(1_000)
    compared = {name: printed.compare_simulation(table, name) for name, table in tables.items()}
    matches = {name: rows.groupby("recipe").matches.sum() for name, rows in compared.items()}
    assert (matches["s5"]["printed"], matches["s6"]["printed"]) == (34, 36)
    assert max(matches["s5"]["stated"], matches["s6"]["stated"]) <= 8
    repeats = printed.repeated_rows(compared["s5"].query("recipe == 'printed'"))
    found = repeats[["scenario", "n", "rho", "rho_twin"]].to_numpy().tolist()
    assert found == [["sparse", 50, 0, 0.9], ["sparse", 50, 0.5, 0.99]]


def test_format_and_seed():
    first, again, other = (simulate(1001, seed, [0.9], [10])["s5"] for seed in (1, 1, 2))
    assert first.to_csv(index=False).startswith("recipe,scenario,rho,n,replicates,a,b,c,d,e,f\n")
    assert first.to_csv() == again.to_csv() != other.to_csv()
    np.testing.assert_allclose(first[COLUMNS].sum(axis=1), 100)  # the last batch is a short one


def test_a_row_ignores_the_other_rows_and_the_spelling_of_rho():
    among = simulate(100, 0, [0.5, 0], [20, 10])["s6"].query("rho == 0 and n == 20")
    alone = simulate(100, 0, [-0.0], [20])["s6"]
    assert among.to_csv(index=False) == alone.to_csv(index=False)


def test_every_row_has_its_own_stream():
    rows = [Row("full", 0.5, 10), Row("empty", 0.5, 10), Row("full", 0.9, 10), Row("full", 0.5, 11)]
    assert len({row.generator(seed).random() for row in rows for seed in (0, 1)}) == 8


def test_a_dask_cluster_gives_the_same_answer(tmp_path):
    def rival(X, y):
        return y @ X > len(y)

    settings = (200, 5, [0, 0.9], [10, 30])
    with (
        LocalCluster(
            n_workers=1,  # Its own process, so the work is pickled; two threads, so rows overlap.
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler serves health checks, by default on port 8787.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        remote = simulate(*settings, executor=client.get_executor(), rival=rival)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 12
    for name, table in simulate(*settings, rival=rival).items():
        pd.testing.assert_frame_equal(remote[name], table, check_exact=True)


def test_standard_errors_by_hand():
    table = pd.DataFrame([[100, 50, 10, 40, 0, 0, 0]], columns=["replicates", *COLUMNS])
    np.testing.assert_allclose(simulation.standard_errors(table), [[5, 3, 24**0.5, 0, 0, 0]])
    assert simulation.standard_errors(table.assign(replicates=1)).isna().all(axis=None)


def test_the_manuals_lasso_runs_and_prints_what_is_shown(capsys):
    manual = (ROOT / "book/building.md").read_text("utf-8").partition("## Your own rule")[2]
    code, shown = re.findall(r"^```\w+\n(.*?)^```", manual, re.M | re.S)[:2]
    exec(code, {})
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize(
    "setting",
    [
        {"replicates": 0},
        {"replicates": 1.5},
        {"seed": -1},
        {"correlations": [1]},
        {"correlations": [-0.25]},
        {"correlations": []},
        {"sample_sizes": [5]},
        {"sample_sizes": [10, 10]},
        {"sample_sizes": [9], "predictors": 8},
        {"correlations": [-0.2], "predictors": 8},
        {"g": 0},
        {"g": "many"},
        {"g": True},
        {"g": float("nan")},
        {"model_prior": "flat"},
        {"predictors": 1},
        {"predictors": 40},
        {"predictors": 2, "coefficients": [1, 1, 1]},
        {"coefficients": [1] * 40},
        {"coefficients": [float("inf")]},
        {"noise": 0},
        {"pattern": "blocks"},
        {"rival": "lasso"},
        {"rival": lambda X, y: None},
        {"rival": lambda X, y: [True] * 4},
        {"rival": lambda X, y: np.arange(5)},
        {"rival": lambda X, y: y @ X},
        {"rival": lambda X, y: [0.5] * 5},
        {"rival": lambda X, y: ["1"] * 5},
        {"rival": lambda X, y: np.ones((5, 1))},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        simulate(**setting)
