"""The design matrix that `select` would use, without the search."""

from medianmodel.selector.design.design import read_design
from medianmodel.selector.options import Options


def make_design(data, response=None, **options):
    return read_design(data, response, Options(**options))
