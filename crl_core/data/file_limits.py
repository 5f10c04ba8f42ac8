"""How large a file of data may be."""

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 50 * 2**20, 500_000, 2_048
MAX_CELLS = MAX_BYTES // 2  # as many as a text file of that size could fill


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0, what: str = "The file") -> None:
    limits = (
        (size > MAX_BYTES, f"{MAX_BYTES // 2**20} MB"),
        (rows > MAX_ROWS, f"{MAX_ROWS:,} rows"),
        (columns > MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
        (rows * columns > MAX_CELLS, f"{MAX_CELLS:,} cells, empty ones included"),
    )
    for passed, limit in limits:
        if passed:
            raise ValueError(f"{what} has more than {limit}, which is the limit.")
