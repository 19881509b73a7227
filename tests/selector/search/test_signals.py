"""Signals and their effects, against brute force."""

import json
from itertools import combinations

import brute
import numpy as np
import pandas as pd
import pytest
from brute import blocks
from numpy.testing import assert_allclose

import medianmodel as mm
from medianmodel.selector.options import Options
from medianmodel.selector.preparing import prepare
from medianmodel.selector.search.core.models import Event, Weighted, pack
from medianmodel.selector.search.signals import Guide, SignalSearch

COLUMNS = ["lead", "members", "probability", "least_correlation", "effect", "lower", "upper"]


def by_count(probability, group):
    """The probabilities that a model holds none of the group, and exactly one."""
    counts = [len(set(model) & set(group)) for model in probability]
    return np.bincount(counts, list(probability.values()), 2)[:2]


def support(probability, group):
    none, one = by_count(probability, group)
    return one / (none + one)


def listing(fit):
    return dict(fit.all_models()[["variables", "probability"]].to_numpy())


def assert_are_signals(fit, data, probability, level=0.95, error=1e-8, **options):
    signals = fit.signals(level)
    members = [name for group in signals.members for name in group]
    assert len(members) == len(set(members)) and not set(members) & set(fit.kept)
    assert set(fit.inclusion.index[fit.inclusion > level]) <= {*members, *fit.kept}
    for lead, group, stated, least, *_ in signals.itertuples(index=False):
        assert fit.inclusion[lead] == pytest.approx(fit.inclusion[list(group)].max())
        assert stated == pytest.approx(1 - by_count(probability, group)[0], abs=error)
        assert support(probability, group) >= level - error
        pairs = combinations(group, 2)
        between = [
            brute.correlation(data, *pair, fit.kept, options.get("weights")) for pair in pairs
        ]
        assert 0.5 <= least == pytest.approx(min(between, default=1))
        if between and max(between) < 1 - 1e-12:
            assert max(support(probability, set(group) - {x}) for x in group) < level + error
    return signals


def member_sets(fit, level=0.95):
    return sorted(map(sorted, fit.signals(level).members))


@pytest.mark.parametrize("scenario", brute.SCENARIOS)
def test_every_kind_of_problem(scenario, route):
    data, options = brute.scenario(scenario)
    fit = mm.select(data, "y", **options)
    for level in (0.95, 0.7):
        assert_are_signals(fit, data, brute.posterior_of(scenario).probability, level, **options)


@pytest.mark.parametrize("seed", range(4))
def test_blocks_of_near_copies(seed, route):
    data = blocks(60, [4, 3], rho=0.995, others=1, seed=seed)
    fit = mm.select(data, "y")
    signals = assert_are_signals(fit, data, listing(fit))
    assert sorted(int(lead[1:]) > 4 for lead in signals.lead) == [False, True]
    missed = [group for group in signals.members if not set(group) & set(fit.median.variables)]
    assert list(map(set, fit.missed_groups)) == list(map(set, missed))


@pytest.mark.parametrize("model_prior", ["beta-binomial", "uniform"])
def test_loose_blocks_leave_no_member_to_spare(model_prior):
    sizes = []
    for seed in range(25):
        data = blocks(40, [7], rho=0.85, others=1, slope=0.8, seed=seed)
        fit = mm.select(data, "y", model_prior=model_prior)
        for level in (0.95, 0.8):
            sizes += list(assert_are_signals(fit, data, listing(fit), level).members.map(len))
    assert sum(size > 2 for size in sizes) > 10


def weighted(probability):
    return Weighted(pack(list(probability)), np.array(list(probability.values())))


def search(data, posterior, guide, none_of=None):
    """The signals' members, for a made-up posterior over the models of three predictors."""
    problem = prepare(data, "y", Options()).problem
    found = SignalSearch(problem, posterior.inclusion(3), lambda: guide, none_of, 0.95).run()
    return [signal.members for signal in found]


def test_a_member_that_later_ones_make_needless_is_pruned():
    """The search starts from x3, but nearly every model that has x3 has x1 or x2 as well."""
    drawn = weighted({(0,): 0.28, (1,): 0.28, (0, 2): 0.2, (1, 2): 0.2, (2,): 0.02, (): 0.02})
    guide = Guide(np.array([0.48, 0.48, 0.9]), drawn)
    assert search(blocks(50, [3], others=0), drawn, guide) == [(0, 1)]


def test_a_likely_neighbour_does_not_break_up_a_pair_of_near_copies():
    """x3 is the likeliest, and with x1 it would make a signal that leaves x2 out."""
    data = blocks(200, [2], others=1).eval("x3 = x1 + x3")
    probability = {(0, 2): 0.756, (1, 2): 0.189, (0,): 0.044, (1,): 0.011}
    assert support(probability, [0, 2]) > 0.95
    drawn = weighted(probability)
    assert search(data, drawn, Guide(drawn.inclusion(3), drawn)) == [(0, 1)]


def test_exact_probabilities_overrule_the_draws_that_guide_the_search():
    exact = weighted({(0,): 0.5, (1,): 0.3, (2,): 0.2})
    drawn = weighted({(0,): 0.6, (1,): 0.399, (2,): 0.001})
    guide = Guide(drawn.inclusion(3), drawn)
    found = search(
        blocks(50, [3], others=0), exact, guide, lambda x: exact.probability(Event((), x))
    )
    assert found == [(0, 1, 2)]


def test_the_sets_of_the_case_studies():
    assert member_sets(mm.select(mm.load("hald"), "y")) == [["x1"], ["x2", "x4"]]
    assert member_sets(mm.select(mm.load("uscrime"), "y")) == [["Ed"], ["Ineq"], ["Po1", "Po2"]]


def test_the_prior_alone_makes_no_signal():
    """Beside nine effects, the prior expects some of any five more columns to be in."""
    false = sure_of_one = 0
    block = [f"x{j}" for j in range(1, 6)]
    for seed in range(100):
        data = blocks(100, [5], rho=0.95, others=9, slope=0, seed=seed)
        fit = mm.select(data.assign(y=data.y + 0.5 * data.iloc[:, 5:14].sum(axis=1)), "y")
        false += any(len(group) > 1 for group in fit.signals().members)
        sure_of_one += fit.joint_inclusion(block) >= 0.95
    assert false <= 5 and sure_of_one > 25


def test_a_strong_neighbour_does_not_hide_a_missed_signal():
    data = blocks(100, [5], rho=0.999, others=6)
    data["x6"] = 0.8 * data.x1 + 0.6 * data.x6
    fit = mm.select(data.eval("y = y + x6"), "y")
    assert fit.median.variables == ("x6",)
    (group,) = fit.missed_groups
    assert set(group) <= {"x1", "x2", "x3", "x4", "x5"}


@pytest.mark.parametrize("method", ["enumerate", "sample"])
def test_exact_copies_stay_together(method):
    data = blocks(100, [1], others=1)
    data = data.assign(**{f"copy{j}": (-1) ** j * data.x1 for j in range(30)})
    fit = mm.select(data, "y", max_size=2, method=method, steps=5000)
    (members,) = fit.signals(0.8).members
    assert set(members) == set(data) - {"x2", "y"}


def test_a_copy_that_the_prior_rules_out_is_no_part_of_the_signal():
    data = brute.table(100, 2, [1]).eval("copy = x1")
    fit = mm.select(data, "y", model_prior=mm.Bernoulli(0.5, named={"copy": 0.001}))
    assert member_sets(fit) == [["x1"]]


@pytest.mark.parametrize("slope", [1, 0])
def test_thirty_copies_are_a_signal_just_if_they_matter_though_draws_never_hold_only_one(slope):
    data = brute.table(200, 6, [slope, 1, 1, 1, 1, 1], rho=0)
    copies = {f"copy{j}": data.x1 for j in range(29)}
    fit = mm.select(data.assign(**copies), "y", model_prior="uniform", steps=20_000)
    assert fit.method == "sample" and fit.sizes[:8].sum() == 0
    assert (sorted(["x1", *copies]) in member_sets(fit)) == bool(slope)


def test_a_set_too_certain_for_floating_point_is_a_signal(route):
    """Any two of a total and its parts fit, and no one comes within 1e-308 of that."""
    data = brute.table(3000, 2, [3, 9], rho=0.7).eval("total = x1 + x2")
    signals = mm.select(data, "y").signals()
    assert [len(members) for members in signals.members] == [2]


def test_a_factor_can_stand_in_for_a_number():
    data = brute.table(90, 2, [], rho=0).assign(site=list("abc") * 30)
    data["x1"] = (data.site == "a") + 0.1 * data.x1
    fit = mm.select(data.assign(y=data.y + 2 * (data.site == "a")), "y", model_prior="uniform")
    signals = assert_are_signals(fit, data, listing(fit), 0.999)
    assert set(signals.members[0]) == {"x1", "site"}


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_finds_the_signals_of_the_enumeration(seed):
    data = blocks(100, [5, 4], rho=0.99, others=3, seed=seed)
    exact, fit = (mm.select(data, "y", method=method) for method in ("enumerate", "sample"))
    signals = assert_are_signals(fit, data, listing(exact), error=0.01)
    assert len(signals) == len(exact.signals()) == 2
    assert_allclose(signals.probability, list(map(fit.joint_inclusion, signals.members)))


def test_a_long_enumeration_has_exact_signals():
    """From 26 predictors on, a short sample foresees which sets to sum."""
    data = blocks(100, [2, 3, 2, 4], rho=0.995, others=15, seed=1)
    fit = mm.select(data, "y")
    assert fit.method == "enumerate"
    signals = fit.signals()
    assert len(signals) == 4 and signals.members.map(len).max() > 1
    assert_allclose(signals.probability, list(map(fit.joint_inclusion, signals.members)))
    assert (signals.probability >= 0.95).all()


@pytest.mark.parametrize("name", ["hald", "uscrime"])
def test_an_effect_is_the_lead_s_coefficient_once_it_replaces_its_stand_ins(name):
    data = mm.load(name)
    fit = mm.select(data, "y")
    for row in fit.signals().itertuples():
        model = [row.lead, *(x for x in fit.recommended.variables if x not in row.members)]
        assert_allclose(
            [row.effect, row.lower, row.upper], brute.effect(data, model, row.lead), 1e-5
        )


def test_the_lead_replaces_a_stand_in_that_the_recommended_model_holds():
    replaced = 0
    for seed in range(12):
        data = blocks(60, [6], rho=0.97, others=2, seed=seed)
        fit = mm.select(data, "y")
        row = fit.signals().iloc[0]
        held = set(fit.recommended.variables)
        replaced += bool(held & set(row.members[1:]))
        model = [row.lead, *held.difference(row.members)]
        assert_allclose(list(row[-3:]), brute.effect(data, model, row.lead), rtol=1e-5)
    assert replaced


def test_a_factor_and_a_total_beside_its_parts_have_no_effect_and_say_why():
    data = brute.table(300, 2, [1, 1], rho=0).assign(site=list("abc") * 100)
    data = data.eval("total = x1 + x2").assign(y=data.y + data.site.map({"a": 1, "b": 3, "c": 0}))
    sure = mm.Bernoulli(0.5, named=dict.fromkeys(["x1", "x2", "total"], 0.999))
    fit = mm.select(data, "y", model_prior=sure)
    assert set(fit.signals().lead) == {"x1", "x2", "total", "site"}
    assert fit.signals()[COLUMNS[-3:]].isna().all(axis=None)
    text = " ".join(repr(fit).split())
    assert "total can be worked out from other predictors" in text
    assert "highest at b, and lowest at c" in text
    assert {row["effect"] for row in json.loads(fit.to_json())["signals"]} == {None}


def test_the_json_has_each_signal():
    fit = mm.select(mm.load("hald"), "y")
    stored = pd.DataFrame(json.loads(fit.to_json())["signals"])
    pd.testing.assert_frame_equal(stored.assign(members=stored.members.map(tuple)), fit.signals())


def test_no_signal_is_an_empty_table():
    fit = mm.select(brute.table(100, 3, []), "y")
    assert list(fit.signals()) == COLUMNS and fit.signals().empty
    assert "No findings" in repr(fit) and "Recommended model: no predictor" in repr(fit)
    with pytest.raises(mm.InputError, match="level"):
        fit.signals(95)
