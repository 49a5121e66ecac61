"""What the speed benchmarks share: the made-up table, the clock and the report."""

import time
import warnings

import duckdb

import warehouse_metrics as wm

# The `sql()` that DuckDB advises would bind each statement twice.
warnings.filterwarnings("ignore", "Arrow output on a DB-API result")

SMALL, MEDIUM, LARGE, HUGE = 10_000, 1_000_000, 10_000_000, 100_000_000
# `u` is the hidden quality of a row; the others are independent uniform numbers.
COLUMNS = """
    {score} AS p,
    0.7 * u + 0.3 * a AS rival,
    CAST(CASE WHEN b < 0.2 * u + CASE WHEN c < 0.5 THEN 0.02 * u ELSE 0 END THEN 1 ELSE 0 END AS INTEGER) AS y,
    CAST(CASE WHEN c < 0.5 THEN 1 ELSE 0 END AS INTEGER) AS t,
    0.5 + d AS w,
    CAST(FLOOR(e * 100000) AS INTEGER) AS g,
    CAST(FLOOR(e * 10) AS INTEGER) AS region
"""


def rows_sql(numbers, random="random()", score="u"):
    """A SELECT of scored rows, one for each row of the relation `numbers`."""
    draws = ", ".join(f"{random} AS {name}" for name in "uabcde")
    return f"SELECT {COLUMNS.format(score=score)} FROM (SELECT {draws} FROM {numbers}) AS draws"


def stored(rows, score="u", order="", path=":memory:"):
    connection = duckdb.connect(path)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CREATE TABLE scores AS {rows_sql(f'range({rows})', score=score)} {order}")
    return connection, wm.table(connection, "scores")


def query(connection, sql):
    return lambda: connection.execute(sql).to_arrow_table()


def ntile_sql(table, by=None, uplift=False):
    """The query that an analyst would write: no ties, no checks and no standard errors."""
    key, partition = (f"{by}, ", f"PARTITION BY {by}") if by else ("", "")
    sums = "COUNT(*), SUM(y), MIN(p), MAX(p), AVG(p)" + (", SUM(t), SUM(t * y)" if uplift else "")
    ranked = f"SELECT {key}p, y, t, NTILE(10) OVER ({partition} ORDER BY p DESC) AS bin FROM {table}"
    return f"SELECT {key}bin, {sums} FROM ({ranked}) AS ranked GROUP BY {key}bin"


def seconds(call, budget=2.0, most=15):
    """The median of warm runs: as many as fit the budget, and at least one. A very slow call runs only once."""

    def timed():
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    first = timed()
    runs = [first if first > 5 * budget else timed()]
    while sum(runs) < budget and len(runs) < most:
        runs.append(timed())
    return sorted(runs)[len(runs) // 2]


def report(title, ours, **others):
    """Time our call and the others in one run. Each ratio is their time over ours."""
    own = seconds(ours)
    times = {name.replace("_", " "): seconds(call) for name, call in others.items()}
    beside = "; ".join(f"{name} {spent:.3f} s ({spent / own:.2f}x)" for name, spent in times.items())
    print(f"| {title} | {own:.3f} s | {beside} |", flush=True)
    return own
