"""Whole calls on DuckDB beside the peers: python -m benchmarks.duckdb_speed [SECTION ...]

A "floor" does only a part of the work, which no statement of ours can leave out.
"""

import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
from rapidstats.metrics import roc_auc
from sklift.metrics import qini_auc_score, uplift_by_percentile

import warehouse_metrics as wm
from benchmarks.harness import HUGE, LARGE, MEDIUM, SMALL, ntile_sql, query, report, stored
from benchmarks.peers import pandas_deciles, polars_deciles, polars_deciles_by

SHAPES = {
    "heavy tail": "1 / POWER(1 - u, 3)",
    "sentinels -9999 and 1e12": "CASE WHEN a < 0.01 THEN -9999 WHEN a > 0.999 THEN 1e12 ELSE u END",
    "piled near 0 and 1": "1 / (1 + EXP(-60 * (u - 0.5)))",
    "piled at 0 and 1": "LEAST(GREATEST(3 * u - 1, 0), 1)",
    "narrow band": "0.5 + 1e-7 * u",
    "bell at 650": "650 + 20 * LN(u / (1 - u))",
    "mostly one value": "CASE WHEN u < 0.9 THEN 0.01 ELSE u END",
    "100 values": "FLOOR(100 * u)",
    "100 tight clusters": "FLOOR(100 * u) + 1e-7 * a",
    "probabilities around 0.1": "1 / (1 + EXP(2.2 - 0.6 * LN(u / (1 - u))))",
    "single precision": "CAST(u AS FLOAT)",
    "1% missing": "CASE WHEN a > 0.01 THEN u END",
}

# Sums for each cell, then the rows of one cell in a hundred.
TWO_PASSES = """
WITH cells AS (
  SELECT CAST(p * 1000 AS INTEGER) AS cell, COUNT(*) AS n, SUM(y) AS y, SUM(p) AS p FROM scores GROUP BY cell
)
SELECT SUM(scores.y), MAX(n + cells.y + cells.p) FROM scores JOIN cells ON CAST(scores.p * 1000 AS INTEGER) = cell
WHERE cell % 100 = 0
"""
# The same for each group, and a sort of the rows in 27 cells of 200: those at an edge or an end of its window.
GROUPED_PASSES = """
WITH cells AS (
  SELECT g, CAST(p * 200 AS INTEGER) AS cell, COUNT(*) AS n, SUM(y) AS y, SUM(p) AS p FROM grouped GROUP BY g, cell
)
SELECT SUM(y * place), MAX(sums) FROM (
  SELECT t.y, RANK() OVER (PARTITION BY t.g ORDER BY t.p) AS place, n + cells.y + cells.p AS sums
  FROM grouped AS t JOIN cells ON t.g = cells.g AND CAST(t.p * 200 AS INTEGER) = cell
  WHERE cell % 15 < 2
)
"""
SORTED = "(SELECT p, y, t FROM scores ORDER BY p, y)"
RUNNING = "OVER (ROWS UNBOUNDED PRECEDING)"


def gains(data, **options):
    return partial(wm.gains, data, "p", "y", **options)


def qini(data, **options):
    return partial(wm.qini, data, "p", "y", "t", **options)


def deciles(folder):
    tiny, _ = stored(10)
    for rows in (SMALL, MEDIUM, LARGE):
        connection, table = stored(rows)
        polars = connection.sql("SELECT p, y, t FROM scores").pl()
        pandas = polars.to_pandas()
        for uplift, call in ((False, gains), (True, qini)):
            peers = {
                "Polars": partial(polars_deciles, polars, uplift),
                "pandas": partial(pandas_deciles, pandas, uplift),
                "NTILE": query(connection, ntile_sql("scores", uplift=uplift)),
                "one_scan": query(connection, "SELECT SUM(p), SUM(y), SUM(t * y) FROM scores"),
                "floor_of_two_passes": query(connection, TWO_PASSES),
                "floor_of_our_statement_on_10_rows": query(tiny, *tiny.extract_statements(call(table)().sql)),
            }
            if uplift:
                peers["scikit_uplift"] = partial(uplift_by_percentile, pandas["y"], pandas["p"], pandas["t"])
            report(f"{call.__name__}, {rows:,} rows", call(table), **peers)
        tracemalloc.start()
        gains(table)()
        print(
            f"| Python's peak allocation, {rows:,} rows | {tracemalloc.get_traced_memory()[1] // 1000} kB | |"
        )
        tracemalloc.stop()


def shapes(folder):
    _, plain = stored(LARGE)
    for name, score in SHAPES.items():
        report(name, gains(stored(LARGE, score)[1]), uniform=gains(plain))
    report("sorted", gains(stored(LARGE, order="ORDER BY p")[1]), uniform=gains(plain))


def groups(folder):
    connection, _ = stored(LARGE)
    for count in (10, 1_000, 100_000):
        connection.execute(f"CREATE OR REPLACE TABLE grouped AS SELECT p, y, t, g % {count} AS g FROM scores")
        report(
            f"by, {count:,} groups",
            gains(wm.table(connection, "grouped"), by="g"),
            NTILE=query(connection, ntile_sql("grouped", by="g")),
            Polars=partial(polars_deciles_by, connection.table("grouped").pl(), "g"),
            **({"floor_of_two_passes": query(connection, GROUPED_PASSES)} if count == 1_000 else {}),
            floor_with_known_edges=query(
                connection,
                "SELECT g, FLOOR(p * 10) AS bin, COUNT(*), SUM(y), MIN(p), MAX(p), AVG(p) FROM grouped GROUP BY g, bin",
            ),
        )


def exact(folder):
    terms = {"a": "t", "b": "y", "c": "t * y"}
    sums = ", ".join(f"SUM(CAST({term} AS DOUBLE)) {RUNNING} AS {name}" for name, term in terms.items())
    for rows in (MEDIUM, LARGE):
        connection, table = stored(rows)
        frame = connection.sql("SELECT p, y, t FROM scores").pl()
        p, y, t = (column.to_numpy() for column in frame)
        report(
            f"exact gains, {rows:,} rows",
            gains(table, exact=True),
            rapidstats=partial(roc_auc, frame["y"], frame["p"]),
            floor_of_one_sort=query(
                connection, f"SELECT SUM(y * r) FROM (SELECT y, ROW_NUMBER() OVER () AS r FROM {SORTED})"
            ),
        )
        report(
            f"exact qini, {rows:,} rows",
            qini(table, exact=True),
            scikit_uplift=partial(qini_auc_score, y, p, t),
            floor_of_running_sums=query(
                connection, f"SELECT SUM(a * b * c) FROM (SELECT {sums} FROM {SORTED})"
            ),
        )


def options(folder):
    _, table = stored(LARGE)
    plain = gains(table)
    report("amount outcome", partial(wm.gains, table, "p", "w"), gains=plain)
    report("1,000 bins", gains(table, bins=1000), gains=plain)
    report("propensity", qini(table.mutate(chance=table.w / 2), propensity="chance"), qini=qini(table))
    report("strata, 10", qini(table, strata="region"), qini=qini(table))
    report(
        "exact, amount outcome",
        partial(wm.gains, table.mutate(spend=table.y * table.w), "p", "spend", exact=True),
    )


def frames(folder):
    for rows in (MEDIUM, LARGE):
        connection, _ = stored(rows)
        polars = connection.table("scores").pl()
        pandas, parquet, csv = polars.to_pandas(), folder / f"{rows}.parquet", folder / f"{rows}.csv"
        polars.write_parquet(parquet)
        polars.write_csv(csv)
        for name, frame in (("pandas", pandas), ("Polars", polars), ("Arrow", polars.to_arrow())):
            report(f"{name} frame, {rows:,} rows", gains(frame), pandas=partial(pandas_deciles, pandas))
        report(
            f"Parquet file, {rows:,} rows",
            gains(parquet),
            pandas=lambda path=parquet: pandas_deciles(pd.read_parquet(path, columns=["p", "y"])),
            Polars=lambda path=parquet: polars_deciles(pl.read_parquet(path, columns=["p", "y"])),
        )
        report(
            f"CSV file, {rows:,} rows",
            gains(csv),
            pandas=lambda path=csv: pandas_deciles(pd.read_csv(path, usecols=["p", "y"])),
        )


def limited(folder):
    for rows in (LARGE, HUGE):
        connection, table = stored(rows, path=folder / f"limited_{rows}.duckdb")
        connection.execute("CHECKPOINT; SET memory_limit = '1GB'")
        report(f"1 GB limit, gains, {rows:,} rows", gains(table))
        report(f"1 GB limit, exact gains, {rows:,} rows", gains(table, exact=True))
        connection.close()


SECTIONS = {call.__name__: call for call in (deciles, shapes, groups, exact, options, frames, limited)}

if __name__ == "__main__":
    print(f"DuckDB {duckdb.__version__}, Polars {pl.__version__}, pandas {pd.__version__}")
    for section in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[section](Path(scratch))
