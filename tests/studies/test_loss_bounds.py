import numpy as np
import pytest
from scipy.optimize import linprog

import medianmodel as mm
from medianmodel import pair, rules
from medianmodel.checks import InputError
from medianmodel.studies import exact, loss_bounds, loss_proof, subset_fits


def random_design(rng, p):
    x = np.eye(p + 1, p) + rng.normal(size=(p + 1, p)) * 10 ** rng.uniform(-2, 0.5)
    return x, rng.normal(size=p + 1)


@pytest.mark.parametrize("r12", [-0.9, -0.1, 0.3])
def test_two_predictors_attain_the_bound(r12):
    fits = pair.points(r12, 0.1, 0.1)
    nudged = np.array([1e-7, 0.5 - 5e-8, 0.5 - 5e-8, 0])  # the MPM is then the null model
    found = loss_bounds.loss(fits, nudged if r12 > 0 else np.array([0, 0.5, 0.5, 0]))
    condition = np.linalg.cond([[1, r12], [r12, 1]])
    assert found == pytest.approx(abs(r12), rel=1e-5)
    assert loss_bounds.sharp_bound(condition) == pytest.approx(abs(r12))


@pytest.mark.parametrize("p", [2, 3])
def test_the_worst_posterior_by_linear_programming_respects_the_bound(p):
    rng, models, shares = np.random.default_rng(p), rules.all_models(p), []
    for _ in range(60):
        x, y = random_design(rng, p)
        fits = subset_fits.fits(x, y)
        distances = ((fits[:, None] - fits) ** 2).sum(axis=-1) / (fits[-1] @ fits[-1])
        median, rival = rng.choice(2**p, 2, replace=False)
        dissent = (models != models[median]).T
        gain = distances[rival] - distances[median]
        worst = -linprog(gain, dissent, np.full(p, 0.5), np.ones((1, 2**p)), [1]).fun
        shares.append(worst / loss_bounds.sharp_bound(np.linalg.cond(x) ** 2))
    assert 0.5 < max(shares) <= 1


def test_the_first_bound_rests_on_a_true_lemma_and_is_the_weaker():
    rng, models = np.random.default_rng(0), rules.all_models(4)
    for _ in range(30):
        x, _ = random_design(rng, 4)
        _, singular, turn = np.linalg.svd(x)
        hats = exact.projections(turn.T * singular @ turn)
        gap = np.linalg.norm(hats - models[:, None] * np.eye(4), 2, axis=(1, 2)).max()
        condition = np.linalg.cond(x) ** 2
        assert gap <= loss_bounds.first_bound(condition) / 4
        assert 2 * loss_bounds.sharp_bound(condition) <= loss_bounds.first_bound(condition)


@pytest.mark.parametrize("p", [2, 3])
def test_the_search_comes_close_to_the_bound_with_real_configurations(p):
    conditions = np.array([1.5, 10])
    found = loss_bounds.search(p, list(conditions), 600, seed=1)
    share = found.loss / loss_bounds.sharp_bound(conditions)
    assert ((share > 0.98) & (share <= 1 + 1e-9)).all()
    assert (np.linalg.cond(found.x) ** 2 <= conditions * (1 + 1e-9)).all()
    models = rules.all_models(p)
    for x, y, probabilities, loss in zip(*found, strict=True):
        assert probabilities.min() >= 0
        assert probabilities.sum() == pytest.approx(1)
        fits = np.array([x * model @ np.linalg.lstsq(x * model, y)[0] for model in models])
        risk = ((fits - probabilities @ fits) ** 2).sum(axis=1)
        median = (models == (probabilities @ models >= 0.5)).all(axis=1)
        assert (risk[median][0] - risk.min()) / (y @ y) == pytest.approx(loss)


@pytest.mark.parametrize("seed", range(3))
def test_the_share_of_the_spread_bound_is_the_selector_s_under_a_fixed_g(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(25, 3)) + 2 * rng.normal(size=(25, 1))
    y = 0.4 * x[:, 0] + rng.normal(size=25)
    fit = mm.select(x, y, prior="g")
    names = fit.inclusion.index
    probabilities = [fit.model(list(names[model])).probability for model in rules.all_models(3)]
    fits = subset_fits.fits(x - x.mean(axis=0), y - y.mean())
    kappa = np.linalg.cond(np.corrcoef(x.T))
    delta = max(min(p, 1 - p) for p in fit.inclusion)
    found = loss_bounds.share_of_spread_bound(fits, np.array(probabilities), kappa)
    assert found == pytest.approx(fit.median.risk / (kappa * fit.spread * delta / (1 - delta)))


@pytest.mark.parametrize("condition", [1, 1.5, 30])
@pytest.mark.parametrize("p", [2, 3])
def test_random_problems_come_near_the_spread_bound_and_never_pass_it(p, condition):
    greatest = loss_bounds.random_shares(p, condition, 20_000, np.random.default_rng(0)).max()
    assert 0.8 < greatest <= 1 + 1e-9


@pytest.mark.parametrize("rho", [0, 0.3, 0.99])
@pytest.mark.parametrize("m", [3, 6])
def test_equally_correlated_predictors_that_share_the_vote_attain_the_spread_bound(m, rho):
    gram = rho + (1 - rho) * np.eye(m)
    alone = (rules.all_models(m).sum(axis=1) == 1) / m
    fits = subset_fits.from_products(gram, np.ones(m))
    assert loss_bounds.share_of_spread_bound(fits, alone, np.linalg.cond(gram)) == pytest.approx(1)


@pytest.mark.parametrize("departure", [0.1, 0.5, 0.9])
def test_the_conspiracy_follows_its_formula(departure):
    found = loss_bounds.conspiracies([4, 8, 32], departure)
    assert found["p"].tolist() == [6, 14, 62]
    assert (found["size"] == 0).all()
    assert found["ratio"].to_numpy() == pytest.approx(found["formula"].to_numpy())
    assert found["condition"].to_numpy() == pytest.approx((1 + departure) / (1 - departure))


def test_the_smallest_conspiracy_against_every_model():
    design, models = loss_bounds.conspiracy(4, 0.5), rules.all_models(6)
    rows = (design.models[:, None] == models).all(axis=-1).argmax(axis=1)
    probabilities = np.bincount(rows, design.probabilities, minlength=64)
    fits = subset_fits.from_products(design.gram, design.cross)
    risk = rules.risks(fits, probabilities) / (fits[-1] @ fits[-1])
    assert design.risks() == pytest.approx(risk[rows])
    assert rules.median_index(probabilities, models) == 0


@pytest.mark.parametrize("differs", [False, True])
def test_the_proofs_identity_holds_and_a_slip_would_show(differs, monkeypatch):
    assert loss_proof.residue(differs) == 0
    monkeypatch.setattr(loss_proof.Terms, "product", lambda terms, _: terms.offset_u)
    assert loss_proof.residue(differs) != 0


@pytest.mark.parametrize("p", [2, 3, 5])
def test_the_proofs_margins_are_not_negative_and_add_up_to_the_room_under_the_bound(p):
    rng = np.random.default_rng(p)
    for _ in range(50):
        x, y = random_design(rng, p)
        probabilities = rng.dirichlet(np.full(2**p, 0.2))
        fits = subset_fits.fits(x, y)
        risk = rules.risks(fits, probabilities)
        lost = risk[rules.median_index(probabilities, rules.all_models(p))] - risk
        room = loss_bounds.sharp_bound(np.linalg.cond(x) ** 2) * fits[-1] @ fits[-1] - lost
        margins = loss_proof.margins(x, y, probabilities)
        assert sum(margins.values()) == pytest.approx(room, abs=1e-9)
        assert np.min(list(margins.values())) > -1e-10


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: loss_bounds.search(1, [2], 10, 0), "p must"),
        (lambda: loss_bounds.search(3, [0.5], 10, 0), "conditions"),
        (lambda: loss_bounds.conspiracy(12, 0.5), "order"),
        (lambda: loss_bounds.conspiracy(16, 1), "departure"),
        (lambda: loss_proof.margins(np.eye(2), np.ones(2), np.full(4, 0.25)), "unequal"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_the_audit_would_catch_a_smaller_constant(monkeypatch):
    least, mismatch = loss_proof.audit(3, 20, np.random.default_rng(0))
    assert least > -1e-10
    assert mismatch < 1e-10
    monkeypatch.setattr(loss_bounds, "sharp_bound", lambda kappa: (kappa - 1) / (kappa + 1.1))
    assert loss_proof.audit(3, 20, np.random.default_rng(0))[1] > 1e-3
