import numpy as np
import pytest

from medianmodel.checks import InputError
from medianmodel.studies.genotypes import BLOCK, genotypes


@pytest.mark.parametrize(("n", "p"), [(2, 500), (3, 1), (10, 300), (200, 7)])
def test_values_are_counts_and_no_column_is_constant(n, p):
    x = genotypes(n, p, np.random.default_rng(n))
    assert x.shape == (n, p)
    assert set(np.unique(x)) <= {0, 1, 2}
    assert np.ptp(x, axis=0).min() > 0


def test_the_seed_decides():
    first, again, other = (genotypes(20, 60, np.random.default_rng(s)) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_neighbours_are_near_copies_and_distant_markers_are_independent():
    x = genotypes(500, 400, np.random.default_rng(0))
    sizes = np.abs(np.corrcoef(x.T)) - np.eye(400)
    apart = np.abs(np.arange(400) - np.arange(400)[:, None])
    assert np.median(sizes.max(axis=1)) > 0.9
    assert sizes[apart >= BLOCK[1]].max() < 6 / np.sqrt(500)


def test_one_person_is_refused():
    with pytest.raises(InputError, match="n must be"):
        genotypes(1, 5, np.random.default_rng(0))
