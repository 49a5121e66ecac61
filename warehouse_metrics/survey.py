"""Picks the quickest plan from a look at the first rows. A wrong guess costs time, and never changes the answer."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf

import pyarrow as pa

from warehouse_metrics.errors import InputError
from warehouse_metrics.fitting import fitted
from warehouse_metrics.ranking.cells import ONE_CELL
from warehouse_metrics.ranking.recoding import text_labels
from warehouse_metrics.ranking.shape import Shape
from warehouse_metrics.request import MAX_RESULT_ROWS
from warehouse_metrics.source import Source
from warehouse_metrics.statements.probes import spellings_sql, survey_sql

SURVEYED_ROWS = 20_000
# Below this many rows a group, most cells would hold an edge.
SMALL_GROUP = 1_000
# The engine sorts a summary three times for its curves. From this many rows, NumPy is quicker.
LARGE_SUMMARY = 50_000
_MOST_SPELLINGS = 8

Run = Callable[[str], pa.Table]


def surveyed(shape: Shape, run: Run, source: Source) -> Shape:
    request = shape.request
    may_be_binary = not shape.layout.binary and request.outcome_type is None
    if not shape.dialect.cheap_queries and not (may_be_binary and shape.layout.perfect):
        return shape
    rows = source.row_count
    is_small = rows is not None and rows < SURVEYED_ROWS
    if is_small and (shape.kind("outcome") == "integer" or not may_be_binary):
        return replace(shape, guess_binary=may_be_binary, levels=1)

    # Where the size is known already, fewer rows tell enough.
    unstored, first_rows = replace(shape, store_source=False), SURVEYED_ROWS // (1 if rows is None else 5)
    found = run(survey_sql(unstored, first_rows, at_scores=not (request.paired or is_small))).to_pylist()[0]
    plan = replace(shape, guess_binary=may_be_binary and not found["amounts"])
    groups = int(found["seen_groups"])
    if found["seen_rows"] < first_rows:
        rows = int(found["seen_rows"])
    elif request.by and not is_small and (rows or first_rows <= SMALL_GROUP * groups):
        size = run(survey_sql(unstored, None, at_scores=False)).to_pylist()[0]
        rows, groups = int(size["seen_rows"]), int(size["seen_groups"])
    summary_rows = min(groups * request.bins, rows or inf) * len(request.scores)
    if summary_rows > MAX_RESULT_ROWS:
        raise too_large(f"{groups:,} groups of {request.bins:,} bins")
    if rows is not None and rows < SURVEYED_ROWS:
        return replace(plan, levels=1)

    is_plain = not (request.paired or request.strata)
    plan = replace(
        plan,
        spellings=tuple(_spellings(unstored, run)),
        early_cells=is_plain and not plan.layout.perfect,
        late_curves=is_plain and summary_rows >= LARGE_SUMMARY,
    )
    plan = fitted(plan, found, rows and rows / groups, source.bounds(request.scores[0]))
    if rows is None or rows >= SMALL_GROUP * groups:
        return plan
    if is_plain and plan.ranks_rows:
        return replace(plan, fitted_cells=ONE_CELL)
    return replace(plan, levels=1, ranks_rows=False)


def _spellings(shape: Shape, run: Run) -> Iterator[tuple[str, tuple[tuple[str, int], ...]]]:
    for alias in text_labels(shape):
        if alias == "treatment" and shape.request.finds_arms and not shape.arms:
            continue
        seen = run(spellings_sql(shape, alias, SURVEYED_ROWS, _MOST_SPELLINGS)).to_pylist()
        usable = [row for row in seen if row["code"] is not None and row["spelling"].isprintable()]
        if usable:
            yield alias, tuple(sorted((row["spelling"], row["code"]) for row in usable))


def too_large(what: str) -> InputError:
    return InputError(
        f"{what} would pass the limit of {MAX_RESULT_ROWS:,} rows in a result. "
        "Use fewer groups in by=, fewer bins, or filter the table."
    )
