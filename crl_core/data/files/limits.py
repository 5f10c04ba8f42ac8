"""How large a file of data may be."""

# These bound the memory and the time that one upload can take on a shared server.
MAX_BYTES = 50 * 2**20
MAX_ROWS = 500_000
MAX_COLUMNS = 2_048
MAX_CELLS = MAX_BYTES // 2  # as many as a text file of that size could fill
# A reader spends memory on empty cells too, so a large table must be filled to this share.
LEAST_FILLED = 0.1
LARGE_TABLE = 1_000_000  # cells; a smaller table is cheap however empty it is


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0, what: str = "The file") -> None:
    limits = (
        (size > MAX_BYTES, f"{MAX_BYTES // 2**20} MB"),
        (rows > MAX_ROWS, f"{MAX_ROWS:,} rows"),
        (columns > MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
        (rows * columns > MAX_CELLS, f"{MAX_CELLS:,} cells, empty ones included"),
    )
    for exceeded, limit in limits:
        if exceeded:
            raise ValueError(f"{what} has more than {limit}, which is the limit.")


def is_mostly_empty(rows: int, columns: int, written_cells: int) -> bool:
    return rows * columns > max(LARGE_TABLE, written_cells / LEAST_FILLED)
