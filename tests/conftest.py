import pytest


@pytest.fixture(params=["listed", "walked"])
def route(request, monkeypatch):
    """Small problems are enumerated by listing. This also sends them the way of large ones."""
    if request.param == "walked":
        monkeypatch.setattr("medianmodel.selector.search.exact.planning.MOST_LISTING_WORK", 0)
