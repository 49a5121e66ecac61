"""Finds the bin edges without sorting the table.

Rows are summed into cells of neighbouring scores. Running sums over the cells show the few that hold an edge,
and only their rows are read again, into finer cells and at last in order of score. What comes out is a list of
blocks, each inside one zone of the grid or else a run of tied scores.
"""

import ibis.expr.datatypes as dt

from warehouse_metrics.arithmetic import Column, floor, greatest, least, ln, total, where
from warehouse_metrics.ranking.cells import rounded
from warehouse_metrics.ranking.grid import Grid, grid_columns
from warehouse_metrics.ranking.rows import Rows
from warehouse_metrics.ranking.shape import Shape
from warehouse_metrics.request import Request
from warehouse_metrics.sqlbuild.steps import Step, cast, union

_TOTALS = ["total_depth", "total_rows"]
_PLACE = ["above", *_TOTALS]
# What tells one block from another, so far as its level has them.
_PATH = ("cell", "parent", "part")


def ranked_blocks(rows: Rows, shape: Shape) -> Step:
    """Blocks with their sums, their place in the ranking, and the first and last bin that they touch."""
    step, levels = rows.step, shape.ranking_levels
    if not shape.early_cells:
        score, faults = step["score"], [(step["reason"] > 0, cast(step["reason"]))]
        cell = shape.cells.of_row(score, shape.cells.distance(score), faults)
        rows = rows.at(step.select("celled", step.pick([*rows.inputs, "score"]) | {"cell": cell}))
    if shape.dialect.overestimates_cells and levels > 1:
        rows = rows.at(rows.step.without_statistics("few_cells"))
    finished = []
    for level, name in enumerate(["cells", "subcells"][: levels - 1], start=2):
        blocks = _with_openness(name, _placed(name, rows, shape, by_score=False), shape)
        finished.append(blocks.add(f"closed_{name}", {}, where=~blocks["is_open"]))
        opened = _opened(name, blocks, shape, divide=level < levels)
        rows = _rows_to_refine(name, rows, opened, shape)
    if finished and shape.ranks_rows:
        blocks = _zones(rows, opened, shape.request)
    else:
        blocks = _placed("scores", rows, shape, by_score=True)
    if finished:
        columns = ["cell", *_block_sums(rows), "depth", "above", *_of_group(blocks, shape.request)]
        blocks = union("blocks", [*finished, blocks], columns)
    return _located(blocks, shape.request)


def _block_sums(rows: Rows, ranges: bool = True) -> dict[str, Column]:
    step = rows.step
    weight = rows.value("we")
    sums = rows.sums(list(rows.layout.sums)) | {
        "score_min": step["score"].min() if ranges else None,
        "score_max": step["score"].max() if ranges else None,
        "score_sum": (step["score"] if isinstance(weight, int) else step["score"] * weight).sum(),
    }
    if rows.layout.uplift:
        # An unranked row may be in neither arm.
        sums["n"] = rows.sum("")
    if not rows.layout.binary:
        sums |= {"outcome_min": step["outcome"].min(), "outcome_max": step["outcome"].max()}
    return sums


def _placed(name: str, rows: Rows, shape: Shape, by_score: bool) -> Step:
    """Sums for each block, with the depth above it."""
    step, layout, ranges = rows.step, rows.layout, shape.cell_ranges
    by = step.pick(key for key in _PATH if key in step) | ({"tied_score": step["score"]} if by_score else {})
    columns = _block_sums(rows, ranges)
    depth = layout.depth(columns) if layout.weight or layout.exposure else columns["n"]
    if "parent" in step:
        totals = {column: step[column].max() for column in _TOTALS}
        sums = step.aggregate(
            name, by, columns | totals | {"depth": depth, "parent_above": step["above"].max()}
        )
        within_parent = sums.over([*sums.keys, "parent"], [sums["score_max"].desc()])
        above = sums["parent_above"] + (within_parent.running(sums["depth"]) - sums["depth"])
        return _with_grid(name, sums.add(f"placed_{name}", {"above": above}), shape.request)

    sums = step.aggregate(name, by, columns | {"depth": where(shape.cells.is_ranked(step), depth, 0)})
    group, depth = sums.over(order=[sums["score_max" if ranges else "cell"].desc()]), sums["depth"]
    ranked_rows = where(depth > 0, sums["n"], 0) if layout.weight or layout.exposure else depth
    totals = {"total_depth": group.total(depth), "total_rows": group.total(ranked_rows)}
    placed = sums.add(f"placed_{name}", {"above": group.running(depth) - depth} | totals)
    return _with_grid(name, placed, shape.request)


def _zones(rows: Rows, opened: Step, request: Request) -> Step:
    """Like `_placed`, for rows that each count once: ranks place them, and each zone's rows make one block."""
    step = rows.step
    window = step.over(["parent"], [step["score"].desc()])
    ranks = {"rank_above": window.rank(), "share_through": window.share_through()}
    step = step.select("ranked_rows", step.pick([*rows.inputs, "score", "parent"]) | ranks, keys=())

    # Every open block passes this filter. It makes DuckDB expect fewer blocks than rows, and hash the blocks.
    opened = opened.add("parents", {}, where=opened["n"] > 0)
    top = opened["above"] + step["rank_above"]
    columns = {
        "top_end": top,
        "bottom_end": (opened["above"] + step["share_through"] * opened["n"]) * (1 - 1e-13),
    }
    columns |= opened.pick(["reach", *Grid(opened, request.depths).columns])
    step = step.join("placed_rows", opened, [step["parent"] == opened["block_number"]], columns, match=())
    step, zones = _with_zones("rows", step, step["top_end"], step["bottom_end"], request)

    # A run of ties that crosses from one zone into another gets a number of its own.
    by, sums = step.pick(["parent"]) | {"zone_number": total(zones)}, _block_sums(rows.at(step))
    step = step.aggregate("zones", by, sums | {"depth": sums["n"], "above": step["top_end"].min()})
    columns = opened.pick([*opened.keys, "cell", *_of_group(opened, request)])
    on = [step["parent"] == opened["block_number"]]
    return step.join("placed_zones", opened, on, columns, match=(), keys=opened.keys)


def _with_grid(name: str, blocks: Step, request: Request) -> Step:
    everyone, rows = greatest(blocks["total_depth"], 1e-300), greatest(blocks["total_rows"], 1)
    return blocks.add(f"gridded_{name}", grid_columns(request, everyone, rows))


def _of_group(blocks: Step, request: Request) -> list[str]:
    """The columns that all of a group's blocks share."""
    return [*_TOTALS, "reach", *Grid(blocks, request.depths).columns]


def _margin(blocks: Step) -> Column:
    """What rounding could have added to a position."""
    return blocks["total_depth"] * 1e-11


def _with_zones(
    name: str, step: Step, top: Column, bottom: Column, request: Request
) -> tuple[Step, list[Column]]:
    """The zones at two positions, as expressions on the step returned."""
    grid = Grid(step, request.depths)
    places = {"top_place": grid.place(top), "bottom_place": grid.place(bottom)}
    step = step.add(f"gauged_{name}", places)
    step = step.add(f"windowed_{name}", {f"{end}_window": grid.window_at(step[end]) for end in places})
    return step, [grid.zone_at(step[end], step[f"{end}_window"]) for end in places]


def _with_openness(name: str, blocks: Step, shape: Shape) -> Step:
    """A block is open if it reaches the end of a zone, unless it is known to be one run of ties."""
    above, depth, margin = blocks["above"], blocks["depth"], _margin(blocks)
    step, (top, bottom) = _with_zones(name, blocks, above - margin, above + depth + margin, shape.request)
    is_open = (depth > 0) & (top < bottom)
    if shape.cell_ranges:
        is_open &= step["score_min"] < step["score_max"]
    return step.add(f"judged_{name}", {"is_open": is_open})


def _located(blocks: Step, request: Request) -> Step:
    above, depth = blocks["above"], blocks["depth"]
    # A block that ends within rounding error of an edge does not cross it.
    margin = least(_margin(blocks), depth / 4)
    step = blocks.add("trimmed", {"top_end": above + margin, "bottom_end": above + depth - margin})
    grid, ends = Grid(step, request.depths), {"first_bin": step["top_end"], "last_bin": step["bottom_end"]}
    return step.add(
        "located", {name: cast(where(depth > 0, grid.bin_at(end), 1), dt.int32) for name, end in ends.items()}
    )


def _opened(name: str, blocks: Step, shape: Shape, divide: bool) -> Step:
    """The open blocks, numbered. With `divide`, each has a `splitter` that rounds its rows into parts."""
    columns = blocks.pick([*(key for key in _PATH if key in blocks), *_PLACE, "score_min", "score_max"])
    keys = () if shape.ranks_rows else None
    columns["block_number"] = cast(blocks.over(keys, [blocks["above"]]).position(), dt.int32)
    if divide:
        # About as many parts as the edges in the block then leave rows to sort.
        edges = 1 + 3 * shape.request.bins * blocks["depth"] / blocks["total_depth"]
        bits = floor(ln(greatest(blocks["n"] * edges, 260)) * 0.72) - 2
        columns["splitter"] = 2 ** (53 - least(bits, 16)) + 1
    elif shape.ranks_rows:
        columns |= blocks.pick(["n", *_of_group(blocks, shape.request)])
    return blocks.select(f"open_{name}", columns, where=blocks["is_open"])


def _rows_to_refine(name: str, rows: Rows, opened: Step, shape: Shape) -> Rows:
    """The rows of the open blocks, with the `part` of its block that each falls in if it is to be divided."""
    step = rows.step
    if shape.dialect.parallel_in and "parent" not in step and not step.keys:
        step = step.within("near_edges", "score", opened, "score_min", "score_max")
    carried = opened.pick(_PLACE) | {"parent": opened["block_number"]}
    if "splitter" in opened:
        # Scores crowd towards a bound such as 1, so parts get finer towards both ends of the block.
        up, down = step["score"] - opened["score_min"], step["score"] - opened["score_max"]
        carried["part"] = rounded(where(up < -down, up, down - 1e-300), opened["splitter"])
    matches = [step[key] == opened[key] for key in _PATH if key in step]
    keep = [*rows.inputs, "score", "cell"]
    return rows.at(
        step.join(
            f"rows_of_open_{name}",
            opened,
            matches,
            carried,
            keep=keep,
            small=not shape.request.by,
            rescanned=False,
        )
    )
