"""Each feature through each interface that has it, on a DuckDB file: python -m benchmarks.interfaces [ROWS ...]

A command is timed as a whole process. For plain SQL and dbt, the statement that they produce is timed.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb

import warehouse_metrics as wm
from benchmarks.dbt_project import Project
from benchmarks.harness import HUGE, LARGE, MEDIUM, SMALL, query, seconds, stored

GAINS = {"score": "p", "outcome": "y"}
QINI = GAINS | {"treatment": "t"}
PAIR = {"scores": ["p", "rival"], "outcome": "y"}
FEATURES = {
    "gains": ("gains", GAINS),
    "gains, by 10 groups": ("gains", GAINS | {"by": "region"}),
    "gains, weight": ("gains", GAINS | {"weight": "w"}),
    "gains, exact": ("gains", GAINS | {"exact": True}),
    "qini": ("qini", QINI),
    "qini, exact": ("qini", QINI | {"exact": True}),
    "compare, binned": ("compare", PAIR | {"exact": False}),
    "compare": ("compare", PAIR),
    "stability": ("stability", GAINS | {"sample": "t"}),
    "assign_bins": ("assign_bins", {"score": "p"}),
}
IN_SQL = ("gains", "qini", "compare")
COLUMNS = ["Python", "Command", "Plain SQL", "dbt", "dbt, binary"]


def command(*words):
    program = Path(sys.executable).with_name("warehouse-metrics")
    return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout


def flags(options):
    for name, value in options.items():
        if isinstance(value, bool):
            yield f"--{name}" if value else f"--no-{name}"
        else:
            yield from (f"--{name}", *(value if isinstance(value, list) else [value]))


def statements(folder):
    """The SQL of each feature in each of the three columns that time a statement."""
    stored(SMALL, path=folder / "scores.duckdb")[0].close()
    found, macros = {}, {}
    for feature, (call, options) in FEATURES.items():
        if call in IN_SQL:
            where = ("--dialect", "duckdb", "--table", "scores", "--output", "metrics")
            found[feature, "Plain SQL"] = command("sql", call, *where, *flags(options))
            macros[feature, "dbt"] = (f"{call}_metrics", options)
            macros[feature, "dbt, binary"] = (f"{call}_metrics", options | {"outcome_type": "binary"})
    macros["assign_bins", "dbt"] = FEATURES["assign_bins"]

    project = Project(folder / "project", folder / "scores.duckdb")
    bare = seconds(project.parse)
    found |= zip(macros, project.compiled(list(macros.values())), strict=True)
    print(
        f"dbt parse: {bare:.2f} s alone, {seconds(project.parse):.2f} s with the package and {len(macros)} models"
    )
    found["assign_bins", "dbt"] = f"SELECT SUM(bin) FROM ({found['assign_bins', 'dbt']})"
    return found


def calls(feature, path, connection, sql):
    call, options = FEATURES[feature]
    python = partial(getattr(wm, call), wm.table(connection, "scores"), **options)
    found = {
        column: query(connection, sql[feature, column]) for column in COLUMNS if (feature, column) in sql
    }
    if call == "assign_bins":
        # The command only prints the statement.
        return found | {"Python": lambda: python()["bin"].sum().execute()}
    return found | {
        "Python": python,
        "Command": partial(command, call, path, "--table", "scores", *flags(options)),
    }


def measure(rows, folder, sql):
    path = folder / "scores.duckdb"
    path.unlink()
    stored(rows, path=path)[0].close()
    print(f"\n| {rows:,} rows | {' | '.join(COLUMNS)} |")
    for feature in FEATURES:
        times = []
        for column in COLUMNS:
            # A connection of its own, so that no other holds memory meanwhile.
            with duckdb.connect(path, read_only=True) as connection:
                connection.execute("SET enable_progress_bar = false")
                call = calls(feature, path, connection, sql).get(column)
                times.append(f"{seconds(call):.3g}" if call else "")
        print(f"| {feature} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    print(f"--help: {seconds(partial(command, '--help')):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        sql = statements(Path(scratch))
        for rows in map(int, sys.argv[1:]) if sys.argv[1:] else (SMALL, MEDIUM, LARGE, HUGE):
            measure(rows, Path(scratch), sql)
