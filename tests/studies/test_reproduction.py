import pytest

from medianmodel.studies import printed, reproduction
from medianmodel.studies.grid_tables import grid_table
from medianmodel.studies.settings import Study


@pytest.fixture(scope="module")
def counts():
    return reproduction.coverage(3000, seed=1)


def test_the_subregions_share_out_the_picture_only_in_their_own_cases(counts):
    exact = counts.index[(counts["none"] == 0) & (counts["several"] == 0)]
    assert list(exact) == [("s1", 1), ("s1", 2), ("s2", 3)]
    assert counts["one"].sum() < counts.to_numpy().sum() == 2 * 3000


@pytest.mark.parametrize(
    ("figure", "row", "column", "value"),
    [("s1", ("s1", 2), "several", 1), ("s2", ("s2", 3), "none", 1), ("s2", ("s1", 3), "none", 0)],
)
def test_one_wrong_count_fails_a_figure(counts, figure, row, column, value):
    assert "passes" in reproduction.figure_verdict(figure, counts)
    changed = counts.copy()
    changed.loc[row, column] = value
    assert "fails" in reproduction.figure_verdict(figure, changed)


def test_the_grid_verdict_counts_entries():
    rows = grid_table("s4").query("recipe == 'printed'")
    assert "all 130 entries" in reproduction.grid_verdict("s4", rows)
    assert "117 of the 130" in reproduction.grid_verdict("s4", rows.assign(a=rows.a + 1))
    assert "no print" in reproduction.grid_verdict("s2", rows)
    assert "changes `sample_sizes`" in reproduction.grid_verdict("s4", rows.query("n != '50'"))
    assert "changes `g`" in reproduction.grid_verdict("s4", rows, Study(g=50))


def test_the_simulation_verdict_counts_the_rows_that_were_printed():
    rows = printed.load("s6").assign(recipe="printed", replicates=1000)

    def verdict(rows, **settings):
        return reproduction.simulation_verdict("s6", rows, Study(**settings))

    assert verdict(rows) == "It matches the print in all 36 rows."
    assert "none of the 36 rows" in verdict(rows.assign(d=50))
    assert "all 12 rows that the two share" in verdict(rows.query("n == 10"))
    assert "sheer noise" in verdict(rows.assign(replicates=100))
    assert "matches" not in verdict(rows.assign(replicates=1))
    assert "no longer applies" in verdict(rows.assign(n=20))
    assert "no longer applies" in verdict(rows, pattern="autoregressive")


def test_repeats_are_blamed_only_when_they_explain_every_mismatch():
    rows = printed.load("s5").assign(recipe="printed", replicates=1000)
    repeats = rows.eval("scenario == 'sparse' and n == 50 and rho < 0.9")
    rows.loc[repeats, ["a", "b"]] = 98, 2
    assert "34 of the 36 rows. Where it does not" in reproduction.simulation_verdict("s5", rows)
    rows.loc[0, ["a", "b"]] = 50, 50
    assert "repeats" not in reproduction.simulation_verdict("s5", rows)


def test_the_entries_that_were_moved_are_the_differences():
    grid = grid_table("s4").query("recipe == 'printed'").reset_index(drop=True)
    grid.loc[1, "gm_map"] += 0.01
    grid.loc[2, "starred"] = "f"
    assert reproduction.differences("s4", grid) == [set(), {"gm_map"}, {"f"}] + [set()] * 10
    rows = printed.load("s6").assign(replicates=1000).head(3)
    rows.loc[0, ["a", "d"]] += [-20, 20]
    rows.loc[2, "n"] = 77
    differing = reproduction.differences("s6", rows)
    assert differing == [{"a", "d"}, set(), None]
    shown = reproduction.marked(rows[["a", "b"]].map("{:g}".format), differing, {"a": "a"})
    assert shown.fillna("").to_numpy().tolist() == [
        ["**23.4**", "30.3", "**no**"],
        ["100", "0", "yes"],
        ["100", "0", ""],
    ]
    assert reproduction.differences("s6", rows, Study(g=4)) == [None] * 3
