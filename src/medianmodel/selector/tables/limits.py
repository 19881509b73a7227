"""The sizes of table accepted. A design of `MAX_CELLS` numbers takes 800 MB."""

from medianmodel.checks import InputError

# With fewer, the noise's posterior variance is infinite.
MIN_ROWS = 4
# Each of these is well above what users bring, and within a laptop's memory.
MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000
MAX_FILE_BYTES = 1_000_000_000
# A workbook's size once unpacked. Each of its cells passes through a Python object.
MAX_WORKBOOK_BYTES = 2_000_000_000
# The most columns in one model. A mixture prior tabulates 100 kB for each rank.
MAX_RANK = 2_500


def require_size(what: str, rows: int, columns: int, advice: str = "use a part of it") -> None:
    """Refuse a table beyond the limits, before any memory is set aside for it."""
    for count, limit, unit in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(f"{what} has {count:,} {unit} and the limit is {limit:,}: {advice}")


def require_bytes(what: str, size: int, limit: int) -> None:
    """Refuse a file that is too large, before it is read."""
    if size > limit:
        raise InputError(f"{what} has {size:,} bytes and the limit is {limit:,}: use a part of it")
