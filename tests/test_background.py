"""The numbers on the page of background, which no build computes."""

import re
from fractions import Fraction

import numpy as np
from numpy.testing import assert_allclose
from tiny_book import ROOT

from medianmodel.priors.g_prior import log_bayes_factor

TEXT = (ROOT / "book/background.md").read_text(encoding="utf-8")


def columns(header):
    body = re.search(rf"^\| {re.escape(header)} \|.*\n.*\n((?:\|.*\n)+)", TEXT, re.MULTILINE)[1]
    return np.array([row.split("|")[1:-1] for row in body.replace(",", "").splitlines()], float).T


def test_its_bayes_factors_are_the_librarys():
    r_squared, *stated = columns("$R^2$")
    for k, factors in enumerate(stated, 1):
        exact = np.exp(log_bayes_factor(100, k, 1 - r_squared, 100))
        assert factors.tolist() == [float(f"{factor:.2g}") for factor in exact]


def test_its_chain_is_the_metropolis_chain_and_moves_as_its_table_says():
    rows = re.search(r"begin\{pmatrix\}(.*)\\end", TEXT)[1].split(r"\\")
    stated = np.array([[float(Fraction(entry)) for entry in row.split("&")] for row in rows])
    weights = np.array([2, 1, 4])
    moves = (np.eye(3, k=1) + np.eye(3, k=-1)) / 2 * np.minimum(1, weights / weights[:, None])
    assert_allclose(stated, moves + np.diag(1 - moves.sum(axis=1)))
    for steps, *chances in columns("Steps").T:
        assert_allclose(chances, np.linalg.matrix_power(stated, int(steps))[0], atol=5.1e-4)
