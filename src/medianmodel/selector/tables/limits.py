"""The sizes of table accepted. A design of `MAX_CELLS` numbers takes 800 MB."""

from medianmodel.checks import InputError
from medianmodel.phrases import counted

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
    most_columns = min(MAX_COLUMNS, MAX_CELLS // max(rows, 1))
    if rows > MAX_ROWS:
        raise InputError(f"{what} has {rows:,} rows and the limit is {MAX_ROWS:,}: {advice}")
    if columns > most_columns:
        raise InputError(
            f"{what} has {columns:,} columns, and with {counted(rows, 'row')} the limit is "
            f"{most_columns:,}: {advice}"
        )


def require_bytes(what: str, size: int, limit: int) -> None:
    """Refuse a file that is too large, before it is read."""
    if size > limit:
        raise InputError(f"{what} has {size:,} bytes and the limit is {limit:,}: use a part of it")
