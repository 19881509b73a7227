import numpy as np
import pytest
from scipy.linalg import toeplitz

import medianmodel as mm
from medianmodel.checks import InputError
from medianmodel.studies import excess

SETTING = excess.Setting("autoregressive", 0.8, 25, 6, 0.5, 2.0)
USING = {"MPM": "median", "HPM": "highest", "optimal": "optimal", "average": "average"}
USING["recommended"] = "recommended"


@pytest.mark.parametrize(
    ("pattern", "rho", "row"),
    [
        ("equal", 0, [1, 0, 0, 0]),
        ("equal", 0.5, [1, 0.5, 0.5, 0.5]),
        ("autoregressive", 0.5, [1, 0.5, 0.25, 0.125]),
    ],
)
def test_draws_have_the_stated_moments(pattern, rho, row):
    x, y, beta = excess.Setting(pattern, rho, 100_000, 4, 0.5, 3).draw(np.random.default_rng(0))
    assert np.cov(x.T) == pytest.approx(toeplitz(row), abs=0.02)
    assert [np.var(x @ beta), np.var(y - x @ beta)] == pytest.approx([3, 1], rel=0.02)
    assert np.count_nonzero(beta) == 2


def test_blocks_are_independent_and_each_has_a_neighbour():
    found = excess.Setting("blocks", 0.9, 50, 7, 0.5, 1).covariance()
    assert found[0] == pytest.approx([1, 0.72, 0.72, 0.72, 0.72, 0, 0])
    assert found[2] == pytest.approx([0.72, 0.9, 1, 0.9, 0.9, 0, 0])
    assert found[6] == pytest.approx([0, 0, 0, 0, 0, 0.72, 1])


@pytest.mark.parametrize("copies", [1, 6])
def test_a_split_vote_raises_both_warnings_and_a_lone_predictor_neither(copies):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(80, 1))
    x = shared + 0.01 * rng.normal(size=(80, copies))
    fit = mm.select(x, shared[:, 0] + rng.normal(size=80), model_prior="bernoulli(0.1)")
    found = excess.losses(fit, np.zeros(copies), np.eye(copies))
    assert found["missed group"] == found["fails"] == (copies > 1)


def test_an_unknown_pattern_is_refused():
    with pytest.raises(InputError, match="pattern must"):
        SETTING._replace(pattern="banded").covariance()


@pytest.mark.parametrize("prior", ["g", "hyper-g"])
def test_losses_match_predictions_at_new_rows(prior):
    rng = np.random.default_rng(1)
    x, y, beta = SETTING.draw(rng)
    fit = mm.select(x, y, prior=prior)
    found = excess.losses(fit, beta, SETTING.covariance())
    # These rows have exactly the population's mean and covariance.
    root = np.linalg.cholesky(toeplitz(0.8 ** np.arange(6))).T * 6**0.5
    new = np.vstack([root, -root])
    for rule, using in USING.items():
        assert found[rule] == pytest.approx(((fit.predict(new, using) - new @ beta) ** 2).mean())
    median, optimal = (
        ((fit.predict(x, using) - fit.predict(x)) ** 2).mean() for using in ("median", "optimal")
    )
    assert found["excess risk"] == pytest.approx(median - optimal)
    assert median > optimal


def test_every_fit_has_its_own_data_and_the_seed_decides_them():
    seen = []

    def recording(x, y, prior):
        seen.append(y[0])
        return mm.select(x, y, prior=prior)

    arguments = recording, [SETTING, SETTING._replace(n=30)], [{"prior": "g"}, {"prior": "bic"}], 2
    first, again, _ = (excess.run(*arguments, seed) for seed in (0, 0, 1))
    assert len(set(seen)) == 2 * len(first) == 16
    assert first.groupby(["n", "prior"]).size().tolist() == [2, 2, 2, 2]
    assert first.equals(again)
