-- Gains: one row for each metric, with its standard error and interval.
-- A data error gives NULL figures, with its cause in the note column.
-- Written by warehouse-metrics for sqlite.
-- It uses 10 bins. For other options, run: warehouse-metrics sql gains --help
WITH wm_source AS NOT MATERIALIZED (
  -- Your table and columns go here, and nowhere else. Keep the names after AS.
  SELECT
    `score` AS score_1,
    `outcome` AS outcome
  FROM `scores`
),
wm_parsed AS NOT MATERIALIZED (
  SELECT
    t.*,
    CAST(t.score_1 AS REAL) AS score_1_value,
    COALESCE(CASE WHEN TYPEOF(t.outcome) <> 'text' OR CAST(t.outcome AS NUMERIC) = t.outcome THEN CAST(t.outcome AS REAL) END, CASE WHEN (t.outcome IS NOT NULL) THEN CAST(CASE LOWER(TRIM(CAST(t.outcome AS VARCHAR))) WHEN '1' THEN 1 WHEN '0' THEN 0 WHEN 'yes' THEN 1 WHEN 'no' THEN 0 WHEN 'y' THEN 1 WHEN 'n' THEN 0 WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 't' THEN 1 WHEN 'f' THEN 0 WHEN '1.0' THEN 1 WHEN '0.0' THEN 0 ELSE NULL END AS REAL) END) AS outcome_value
  FROM wm_source AS t
),
wm_rows AS NOT MATERIALIZED (
  SELECT
    t.score_1_value AS score_1,
    t.outcome_value AS outcome,
    CASE WHEN t.score_1_value IS NULL OR (t.score_1_value IS NULL) THEN 1 WHEN CASE WHEN t.outcome_value IS NULL THEN COALESCE(TRIM(CAST(t.outcome AS VARCHAR)), '') = '' ELSE (t.outcome_value IS NULL) END THEN 11 WHEN t.outcome_value IS NULL THEN 12 WHEN ABS(t.outcome_value) > 1e+300 THEN 13 ELSE 0 END AS reason
  FROM wm_parsed AS t
),
wm_scored AS NOT MATERIALIZED (
  SELECT
    t.outcome AS outcome,
    t.reason AS reason,
    t.score_1 AS score
  FROM wm_rows AS t
),
wm_celled AS NOT MATERIALIZED (
  SELECT
    t.outcome AS outcome,
    t.score AS score,
    CASE WHEN ABS(t.score) < 1e+290 AND NOT (t.reason > 0) THEN t.score * 17592186044417.0e0 - (t.score * 17592186044417.0e0 - t.score) WHEN t.reason > 0 THEN CAST(t.reason AS REAL) + 1073741825 ELSE CASE WHEN ABS(t.score) < 1e+290 THEN t.score * 17592186044417.0e0 - (t.score * 17592186044417.0e0 - t.score) ELSE t.score END END AS cell
  FROM wm_scored AS t
),
wm_cells AS MATERIALIZED (
  SELECT
    t.cell AS cell,
    CAST(COUNT(*) AS REAL) AS n,
    SUM(t.outcome) AS y,
    SUM(t.outcome * t.outcome) AS yy,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    MIN(t.outcome) AS outcome_min,
    MAX(t.outcome) AS outcome_max,
    CASE WHEN t.cell <= 1073741825 OR t.cell > 1073741840 THEN CAST(COUNT(*) AS REAL) ELSE 0 END AS depth
  FROM wm_celled AS t
  GROUP BY t.cell
),
wm_placed_cells AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.depth) OVER (ORDER BY t.score_max DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.depth AS above,
    SUM(t.depth) OVER () AS total_depth,
    SUM(t.depth) OVER () AS total_rows
  FROM wm_cells AS t
),
wm_gridded_cells AS MATERIALIZED (
  SELECT
    t.*,
    MIN(10, MAX(t.total_rows, 1)) AS bins,
    FLOOR(MAX(t.total_rows, 1) / MIN(10, MAX(t.total_rows, 1))) AS bin_size,
    MAX(t.total_rows, 1) - FLOOR(MAX(t.total_rows, 1) / MIN(10, MAX(t.total_rows, 1))) * MIN(10, MAX(t.total_rows, 1)) AS longer_bins,
    MAX(t.total_depth, 1e-300) * 2 / SQRT(ABS(MAX(t.total_rows, 1))) AS reach
  FROM wm_placed_cells AS t
),
wm_gauged_cells AS MATERIALIZED (
  SELECT
    t.*,
    MAX((t.above - t.total_depth * 1e-11) / (t.bin_size + 1), (t.above - t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS top_place,
    MAX((t.above + t.depth + t.total_depth * 1e-11) / (t.bin_size + 1), (t.above + t.depth + t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS bottom_place
  FROM wm_gridded_cells AS t
),
wm_windowed_cells AS MATERIALIZED (
  SELECT
    t.*,
    MIN(t.reach / CASE WHEN t.top_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS top_place_window,
    MIN(t.reach / CASE WHEN t.bottom_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS bottom_place_window
  FROM wm_gauged_cells AS t
),
wm_judged_cells AS MATERIALIZED (
  SELECT
    t.*,
    t.depth > 0 AND FLOOR(t.top_place - t.top_place_window) + FLOOR(t.top_place) + FLOOR(t.top_place + t.top_place_window) < FLOOR(t.bottom_place - t.bottom_place_window) + FLOOR(t.bottom_place) + FLOOR(t.bottom_place + t.bottom_place_window) AND t.score_min < t.score_max AS is_open
  FROM wm_windowed_cells AS t
),
wm_closed_cells AS MATERIALIZED (
  SELECT
    t.*
  FROM wm_judged_cells AS t
  WHERE NOT (t.is_open)
),
wm_open_cells AS MATERIALIZED (
  SELECT
    t.cell AS cell,
    t.above AS above,
    t.total_depth AS total_depth,
    t.total_rows AS total_rows,
    t.score_min AS score_min,
    t.score_max AS score_max,
    CAST(ROW_NUMBER() OVER (ORDER BY t.score_max DESC) - 1 AS INTEGER) AS block_number,
    POWER(2, 53 - MIN(FLOOR(LN(MAX(t.n * (t.depth * 30 / t.total_depth + 1), 260)) * 0.72e0) - 2, 16)) + 1 AS splitter
  FROM wm_judged_cells AS t
  WHERE t.is_open
),
wm_rows_of_open_cells AS MATERIALIZED (
  SELECT
    t.outcome AS outcome,
    t.score AS score,
    t.cell AS cell,
    r.above AS above,
    r.total_depth AS total_depth,
    r.total_rows AS total_rows,
    r.block_number AS parent,
    CASE WHEN t.score - r.score_min < -(t.score - r.score_max) THEN t.score - r.score_min ELSE t.score - r.score_max - 1e-300 END * r.splitter - (CASE WHEN t.score - r.score_min < -(t.score - r.score_max) THEN t.score - r.score_min ELSE t.score - r.score_max - 1e-300 END * r.splitter - CASE WHEN t.score - r.score_min < -(t.score - r.score_max) THEN t.score - r.score_min ELSE t.score - r.score_max - 1e-300 END) AS part
  FROM wm_celled AS t
  LEFT JOIN wm_open_cells AS r
    ON t.cell = r.cell
  WHERE COALESCE(t.cell = r.cell, FALSE)
),
wm_subcells AS MATERIALIZED (
  SELECT
    t.cell AS cell,
    t.parent AS parent,
    t.part AS part,
    CAST(COUNT(*) AS REAL) AS n,
    SUM(t.outcome) AS y,
    SUM(t.outcome * t.outcome) AS yy,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    MIN(t.outcome) AS outcome_min,
    MAX(t.outcome) AS outcome_max,
    MAX(t.total_depth) AS total_depth,
    MAX(t.total_rows) AS total_rows,
    CAST(COUNT(*) AS REAL) AS depth,
    MAX(t.above) AS parent_above
  FROM wm_rows_of_open_cells AS t
  GROUP BY t.cell, t.parent, t.part
),
wm_placed_subcells AS MATERIALIZED (
  SELECT
    t.*,
    t.parent_above + (SUM(t.depth) OVER (PARTITION BY t.parent ORDER BY t.score_max DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.depth) AS above
  FROM wm_subcells AS t
),
wm_gridded_subcells AS MATERIALIZED (
  SELECT
    t.*,
    MIN(10, MAX(t.total_rows, 1)) AS bins,
    FLOOR(MAX(t.total_rows, 1) / MIN(10, MAX(t.total_rows, 1))) AS bin_size,
    MAX(t.total_rows, 1) - FLOOR(MAX(t.total_rows, 1) / MIN(10, MAX(t.total_rows, 1))) * MIN(10, MAX(t.total_rows, 1)) AS longer_bins,
    MAX(t.total_depth, 1e-300) * 2 / SQRT(ABS(MAX(t.total_rows, 1))) AS reach
  FROM wm_placed_subcells AS t
),
wm_gauged_subcells AS MATERIALIZED (
  SELECT
    t.*,
    MAX((t.above - t.total_depth * 1e-11) / (t.bin_size + 1), (t.above - t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS top_place,
    MAX((t.above + t.depth + t.total_depth * 1e-11) / (t.bin_size + 1), (t.above + t.depth + t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS bottom_place
  FROM wm_gridded_subcells AS t
),
wm_windowed_subcells AS MATERIALIZED (
  SELECT
    t.*,
    MIN(t.reach / CASE WHEN t.top_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS top_place_window,
    MIN(t.reach / CASE WHEN t.bottom_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS bottom_place_window
  FROM wm_gauged_subcells AS t
),
wm_judged_subcells AS MATERIALIZED (
  SELECT
    t.*,
    t.depth > 0 AND FLOOR(t.top_place - t.top_place_window) + FLOOR(t.top_place) + FLOOR(t.top_place + t.top_place_window) < FLOOR(t.bottom_place - t.bottom_place_window) + FLOOR(t.bottom_place) + FLOOR(t.bottom_place + t.bottom_place_window) AND t.score_min < t.score_max AS is_open
  FROM wm_windowed_subcells AS t
),
wm_closed_subcells AS MATERIALIZED (
  SELECT
    t.*
  FROM wm_judged_subcells AS t
  WHERE NOT (t.is_open)
),
wm_open_subcells AS MATERIALIZED (
  SELECT
    t.cell AS cell,
    t.parent AS parent,
    t.part AS part,
    t.above AS above,
    t.total_depth AS total_depth,
    t.total_rows AS total_rows,
    t.score_min AS score_min,
    t.score_max AS score_max,
    CAST(ROW_NUMBER() OVER (ORDER BY t.score_max DESC) - 1 AS INTEGER) AS block_number
  FROM wm_judged_subcells AS t
  WHERE t.is_open
),
wm_rows_of_open_subcells AS (
  SELECT
    t.outcome AS outcome,
    t.score AS score,
    t.cell AS cell,
    r.above AS above,
    r.total_depth AS total_depth,
    r.total_rows AS total_rows,
    r.block_number AS parent
  FROM wm_rows_of_open_cells AS t
  LEFT JOIN wm_open_subcells AS r
    ON t.cell = r.cell
    AND t.parent = r.parent
    AND t.part = r.part
  WHERE COALESCE(t.cell = r.cell, FALSE)
),
wm_scores AS MATERIALIZED (
  SELECT
    t.cell AS cell,
    t.parent AS parent,
    t.score AS tied_score,
    CAST(COUNT(*) AS REAL) AS n,
    SUM(t.outcome) AS y,
    SUM(t.outcome * t.outcome) AS yy,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    MIN(t.outcome) AS outcome_min,
    MAX(t.outcome) AS outcome_max,
    MAX(t.total_depth) AS total_depth,
    MAX(t.total_rows) AS total_rows,
    CAST(COUNT(*) AS REAL) AS depth,
    MAX(t.above) AS parent_above
  FROM wm_rows_of_open_subcells AS t
  GROUP BY t.cell, t.parent, t.score
),
wm_placed_scores AS MATERIALIZED (
  SELECT
    t.*,
    t.parent_above + (SUM(t.depth) OVER (PARTITION BY t.parent ORDER BY t.score_max DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.depth) AS above
  FROM wm_scores AS t
),
wm_gridded_scores AS MATERIALIZED (
  SELECT
    t.*,
    MIN(10, MAX(t.total_rows, 1)) AS bins,
    FLOOR(MAX(t.total_rows, 1) / MIN(10, MAX(t.total_rows, 1))) AS bin_size,
    MAX(t.total_rows, 1) - FLOOR(MAX(t.total_rows, 1) / MIN(10, MAX(t.total_rows, 1))) * MIN(10, MAX(t.total_rows, 1)) AS longer_bins,
    MAX(t.total_depth, 1e-300) * 2 / SQRT(ABS(MAX(t.total_rows, 1))) AS reach
  FROM wm_placed_scores AS t
),
wm_blocks AS MATERIALIZED (
  SELECT t.cell, t.n, t.y, t.yy, t.z, t.score_min, t.score_max, t.score_sum, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_closed_cells AS t
  UNION ALL
  SELECT t.cell, t.n, t.y, t.yy, t.z, t.score_min, t.score_max, t.score_sum, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_closed_subcells AS t
  UNION ALL
  SELECT t.cell, t.n, t.y, t.yy, t.z, t.score_min, t.score_max, t.score_sum, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_gridded_scores AS t
),
wm_trimmed AS MATERIALIZED (
  SELECT
    t.*,
    t.above + MIN(t.total_depth * 1e-11, t.depth / 4) AS top_end,
    t.above + t.depth - MIN(t.total_depth * 1e-11, t.depth / 4) AS bottom_end
  FROM wm_blocks AS t
),
wm_located AS MATERIALIZED (
  SELECT
    t.*,
    CAST(CASE WHEN t.depth > 0 THEN MIN(FLOOR(MAX(t.top_end / (t.bin_size + 1), (t.top_end - t.longer_bins) / t.bin_size)) + 1, t.bins) ELSE 1 END AS INTEGER) AS first_bin,
    CAST(CASE WHEN t.depth > 0 THEN MIN(FLOOR(MAX(t.bottom_end / (t.bin_size + 1), (t.bottom_end - t.longer_bins) / t.bin_size)) + 1, t.bins) ELSE 1 END AS INTEGER) AS last_bin
  FROM wm_trimmed AS t
),
wm_pieces AS MATERIALIZED (
  SELECT
    t.*,
    t.first_bin + s.key AS bin
  FROM wm_located AS t
  CROSS JOIN JSON_EACH('[0' || REPLACE(HEX(ZEROBLOB(t.last_bin - t.first_bin)), '00', ',0') || ']') AS s
),
wm_piece_edges AS MATERIALIZED (
  SELECT
    t.*,
    (CAST(t.bin AS REAL) - 1) * t.bin_size + MIN(CAST(t.bin AS REAL) - 1, t.longer_bins) AS bin_start,
    CAST(t.bin AS REAL) * t.bin_size + MIN(CAST(t.bin AS REAL), t.longer_bins) AS bin_end
  FROM wm_pieces AS t
),
wm_piece_ends AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN t.bin = t.first_bin THEN t.above ELSE t.bin_start END AS piece_start,
    CASE WHEN t.bin = t.last_bin THEN t.above + t.depth ELSE t.bin_end END AS piece_stop
  FROM wm_piece_edges AS t
),
wm_shared_pieces AS MATERIALIZED (
  SELECT
    t.*,
    t.bin < t.last_bin AS spans_edge,
    CASE WHEN t.depth = 0 THEN NULL WHEN t.first_bin = t.last_bin THEN 1 ELSE (t.piece_stop - t.piece_start) / t.depth END AS share,
    MAX(MIN(t.piece_stop, t.bin_start + t.reach) - t.piece_start, 0) / NULLIF(t.depth, 0) AS head,
    MAX(t.piece_stop - MAX(t.piece_start, t.bin_end - t.reach), 0) / NULLIF(t.depth, 0) AS tail
  FROM wm_piece_ends AS t
),
wm_bins AS MATERIALIZED (
  SELECT
    t.bin AS bin,
    COALESCE(SUM(t.n * t.share), 0) AS n,
    COALESCE(SUM(t.y * t.share), 0) AS y,
    COALESCE(SUM(t.yy * t.share), 0) AS yy,
    COALESCE(SUM(t.z * t.share), 0) AS z,
    COALESCE(SUM(t.n * t.head), 0) AS head_n,
    COALESCE(SUM(t.y * t.head), 0) AS head_y,
    COALESCE(SUM(t.n * t.tail), 0) AS tail_n,
    COALESCE(SUM(t.y * t.tail), 0) AS tail_y,
    SUM(CASE WHEN t.spans_edge THEN t.n ELSE 0 END) AS tie_n,
    SUM(CASE WHEN t.spans_edge THEN t.y ELSE 0 END) AS tie_y,
    SUM(CASE WHEN t.spans_edge THEN t.yy ELSE 0 END) AS tie_yy,
    SUM(CASE WHEN t.spans_edge THEN (t.bin_end - t.above) / t.depth ELSE 0 END) AS tie_share,
    MAX(CASE WHEN t.spans_edge THEN t.first_bin ELSE 0 END) AS tie_first_bin,
    MIN(CASE WHEN t.depth > 0 THEN t.score_min END) AS score_min,
    MAX(CASE WHEN t.depth > 0 THEN t.score_max END) AS score_max,
    SUM(t.score_sum * t.share) AS score_sum,
    MAX(t.total_rows) AS first_scan_rows,
    MIN(CASE WHEN t.depth > 0 THEN t.outcome_min END) AS outcome_min,
    MAX(CASE WHEN t.depth > 0 THEN t.outcome_max END) AS outcome_max,
    SUM(CASE WHEN t.cell = 1073741826 THEN t.n ELSE 0 END) AS missing_score,
    SUM(CASE WHEN t.cell = 1073741836 THEN t.n ELSE 0 END) AS null_outcome,
    SUM(CASE WHEN t.cell = 1073741837 THEN t.n ELSE 0 END) AS bad_outcome,
    SUM(CASE WHEN t.cell = 1073741838 THEN t.n ELSE 0 END) AS infinite_outcome
  FROM wm_shared_pieces AS t
  GROUP BY t.bin
),
wm_cumulative AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.n) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_n,
    SUM(t.y) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_y,
    SUM(t.n) OVER () AS total_n,
    SUM(t.y) OVER () AS total_y
  FROM wm_bins AS t
),
wm_curves AS MATERIALIZED (
  SELECT
    t.*,
    t.cum_y AS height_gain
  FROM wm_cumulative AS t
),
wm_trapezoids AS MATERIALIZED (
  SELECT
    t.*,
    (t.height_gain + COALESCE(LAG(t.height_gain) OVER (ORDER BY t.bin), 0)) / 2 AS mid_gain
  FROM wm_curves AS t
),
wm_areas AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.n * t.mid_gain) OVER () AS area_gain
  FROM wm_trapezoids AS t
),
wm_summary AS MATERIALIZED (
  SELECT
    t.*
  FROM wm_areas AS t
),
wm_edges AS MATERIALIZED (
  SELECT
    t.*,
    COALESCE((t.tail_n + COALESCE(LEAD(t.head_n) OVER (ORDER BY t.bin), 0)) / NULLIF(t.tail_n + LEAD(t.head_n) OVER (ORDER BY t.bin), 0), 0) AS edge_n,
    COALESCE((t.tail_y + COALESCE(LEAD(t.head_y) OVER (ORDER BY t.bin), 0)) / NULLIF(t.tail_n + LEAD(t.head_n) OVER (ORDER BY t.bin), 0), 0) AS edge_y,
    COALESCE(LAG(t.tie_n) OVER (ORDER BY t.bin), 0) AS above_tie_n,
    COALESCE(LAG(t.tie_y) OVER (ORDER BY t.bin), 0) AS above_tie_y,
    COALESCE(LAG(t.tie_yy) OVER (ORDER BY t.bin), 0) AS above_tie_yy,
    COALESCE(LAG(t.tie_share) OVER (ORDER BY t.bin), 0) AS above_tie_share,
    CASE WHEN COALESCE(LEAD(t.bin) OVER (ORDER BY t.bin), 0) = 0 THEN 1 ELSE 0 END AS is_last
  FROM wm_summary AS t
),
wm_totals AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.yy) OVER () AS total_yy,
    SUM(t.z) OVER () AS total_z,
    SUM(t.n) OVER () AS overall_n,
    SUM(t.y) OVER () AS overall_y,
    SUM(t.yy) OVER () AS overall_yy,
    SUM(t.missing_score) OVER () AS overall_missing_score,
    SUM(t.null_outcome) OVER () AS overall_null_outcome,
    SUM(t.bad_outcome) OVER () AS overall_bad_outcome,
    SUM(t.infinite_outcome) OVER () AS overall_infinite_outcome,
    ABS(t.first_scan_rows - SUM(t.n) OVER ()) - t.first_scan_rows * 1e-12 AS lost_rows,
    -MAX(-t.outcome_min) OVER () AS lowest_outcome,
    MAX(t.outcome_max) OVER () + MAX(-t.outcome_min) OVER () AS outcome_range,
    MAX(t.outcome_max) OVER () AS highest_outcome
  FROM wm_edges AS t
),
wm_outcome_type AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN (COALESCE(t.lowest_outcome, 0) + COALESCE(t.highest_outcome, 0)) * t.overall_y - t.overall_yy - COALESCE(t.lowest_outcome, 0) * COALESCE(t.highest_outcome, 0) * t.overall_n <= t.overall_yy * 1e-12 AND ((COALESCE(t.lowest_outcome, 0) = 0 OR COALESCE(t.lowest_outcome, 0) = 1) AND (COALESCE(t.highest_outcome, 0) = 0 OR COALESCE(t.highest_outcome, 0) = 1)) THEN 1 ELSE 0 END AS is_binary,
    CASE WHEN (COALESCE(t.lowest_outcome, 0) + COALESCE(t.highest_outcome, 0)) * t.overall_y - t.overall_yy - COALESCE(t.lowest_outcome, 0) * COALESCE(t.highest_outcome, 0) * t.overall_n <= t.overall_yy * 1e-12 AND (COALESCE(t.lowest_outcome, 0) <> 0 AND COALESCE(t.highest_outcome, 0) <> 0 AND COALESCE(t.highest_outcome, 0) - COALESCE(t.lowest_outcome, 0) > ABS(COALESCE(t.highest_outcome, 0)) * 0.0001e0) THEN 1 ELSE 0 END AS two_labels
  FROM wm_totals AS t
),
wm_verdicts AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN t.overall_null_outcome > 0 THEN 6 WHEN t.overall_bad_outcome > 0 THEN 7 WHEN t.overall_infinite_outcome > 0 THEN 8 WHEN t.overall_n = 0 THEN 14 WHEN MAX(t.lost_rows) OVER () > 0.5e0 THEN 15 WHEN t.two_labels = 1 THEN 16 ELSE 0 END AS problem,
    CASE WHEN t.overall_null_outcome > 0 THEN t.overall_null_outcome WHEN t.overall_bad_outcome > 0 THEN t.overall_bad_outcome WHEN t.overall_infinite_outcome > 0 THEN t.overall_infinite_outcome ELSE 0 END AS problem_rows,
    CASE WHEN (t.total_z < 9.5e0 OR t.is_binary = 1 AND t.total_n - t.total_z < 9.5e0) AND t.is_binary = 1 THEN 1 WHEN t.total_z < 9.5e0 OR t.is_binary = 1 AND t.total_n - t.total_z < 9.5e0 THEN 2 WHEN t.outcome_range > 0 AND t.total_y * t.total_y > t.total_n * 0.999999999e0 * t.total_yy THEN 3 ELSE 0 END AS se_note
  FROM wm_outcome_type AS t
),
wm_slopes AS MATERIALIZED (
  SELECT
    t.*,
    (t.n + COALESCE(LEAD(t.n) OVER (ORDER BY t.bin), 0)) / 2 AS span,
    1 AS slope_gain_y
  FROM wm_verdicts AS t
),
wm_drifts AS MATERIALIZED (
  SELECT
    t.*,
    t.slope_gain_y * t.edge_y AS drift_gain
  FROM wm_slopes AS t
),
wm_pulls AS MATERIALIZED (
  SELECT
    t.*,
    (SUM(t.span * t.drift_gain * t.cum_n) OVER () + t.area_gain) / NULLIF(t.total_n, 0) AS stretch_gain,
    SUM(t.span * t.slope_gain_y) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_gain_y,
    SUM(t.span * t.slope_gain_y * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_gain_y,
    SUM(t.span * -t.drift_gain) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_gain_n,
    SUM(t.span * -t.drift_gain * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_gain_n
  FROM wm_drifts AS t
),
wm_coefficients AS MATERIALIZED (
  SELECT
    t.*,
    t.pull_gain_n + t.stretch_gain AS own_gain_n,
    t.pull_gain_y AS own_gain_y,
    t.pull_gain_n + t.stretch_gain + -t.lost_gain_n AS tied_gain_n,
    t.pull_gain_y + -t.lost_gain_y AS tied_gain_y,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_n ELSE 0 END AS started_n,
    t.n - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_n ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_n) AS whole_n,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_y ELSE 0 END AS started_y,
    t.y - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_y ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_y) AS whole_y,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_yy ELSE 0 END AS started_yy,
    t.yy - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_yy ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_yy) AS whole_yy
  FROM wm_pulls AS t
),
wm_groups AS MATERIALIZED (
  SELECT
    SUM(t.own_gain_n * (t.own_gain_n * t.whole_n + t.own_gain_y * t.whole_y * 2) + t.own_gain_y * (t.own_gain_y * t.whole_yy) + (t.tied_gain_n * (t.tied_gain_n * t.started_n + t.tied_gain_y * t.started_y * 2) + t.tied_gain_y * (t.tied_gain_y * t.started_yy))) AS square_gain,
    SUM(t.own_gain_n * t.whole_n + t.own_gain_y * t.whole_y + (t.tied_gain_n * t.started_n + t.tied_gain_y * t.started_y)) AS cross_gain_n,
    SUM(t.own_gain_n * t.whole_y + t.own_gain_y * t.whole_yy + (t.tied_gain_n * t.started_y + t.tied_gain_y * t.started_yy)) AS cross_gain_y,
    SUM(CASE WHEN t.bin > 0 THEN 1 ELSE 0 END) AS bins,
    MAX(t.total_n) AS total_n,
    MAX(t.total_y) AS total_y,
    MAX(t.area_gain) AS area_gain,
    MAX(t.total_yy) AS total_yy,
    MAX(t.total_z) AS total_z,
    MAX(t.overall_n) AS overall_n,
    MAX(t.overall_y) AS overall_y,
    MAX(t.overall_yy) AS overall_yy,
    MAX(t.overall_missing_score) AS overall_missing_score,
    MAX(t.overall_null_outcome) AS overall_null_outcome,
    MAX(t.overall_bad_outcome) AS overall_bad_outcome,
    MAX(t.overall_infinite_outcome) AS overall_infinite_outcome,
    MAX(t.is_binary) AS is_binary,
    MAX(t.problem) AS problem,
    MAX(t.problem_rows) AS problem_rows,
    MAX(t.se_note) AS se_note,
    MAX(t.score_max) AS best_score,
    MAX(-t.score_min) AS negated_worst_score,
    MAX(CASE WHEN t.bin = 1 THEN t.n / NULLIF(t.total_n, 0) END) AS first_width,
    MAX(CASE WHEN t.is_last = 1 THEN t.n / NULLIF(t.total_n, 0) END) AS last_width,
    MAX(-t.outcome_min) AS negated_outcome_min
  FROM wm_coefficients AS t
),
wm_parts AS MATERIALIZED (
  SELECT
    t.*,
    t.area_gain * 2 / NULLIF(t.total_n * t.total_y, 0) - 1 AS parts_gini,
    2 / NULLIF(t.total_n * t.total_y, 0) AS parts_gini_by_gain,
    -(t.area_gain * 2 / NULLIF(t.total_n * t.total_y, 0)) * t.total_y / NULLIF(t.total_n * t.total_y, 0) AS parts_gini_by_n,
    -(t.area_gain * 2 / NULLIF(t.total_n * t.total_y, 0)) * t.total_n / NULLIF(t.total_n * t.total_y, 0) AS parts_gini_by_y,
    1 - t.total_y / NULLIF(t.total_n, 0) AS parts_perfect,
    -(1 / NULLIF(t.total_n, 0)) AS parts_perfect_by_y,
    -(-(t.total_y / NULLIF(t.total_n, 0)) / NULLIF(t.total_n, 0)) AS parts_perfect_by_n
  FROM wm_groups AS t
),
wm_limits AS MATERIALIZED (
  SELECT
    t.*,
    t.total_y / NULLIF(t.total_n, 0) AS response_rate,
    -MIN(1, MIN(COALESCE(-(t.last_width - 1) / NULLIF(1 - t.total_y / NULLIF(t.total_n, 0), 0), 1), COALESCE((1 - t.first_width) / NULLIF(t.total_y / NULLIF(t.total_n, 0), 0), 1))) AS normalized_lowest,
    MIN(1, MIN(COALESCE((1 - t.first_width) / NULLIF(1 - t.total_y / NULLIF(t.total_n, 0), 0), 1), COALESCE(-(t.last_width - 1) / NULLIF(t.total_y / NULLIF(t.total_n, 0), 0), 1))) AS normalized_highest
  FROM wm_parts AS t
),
wm_ratios AS MATERIALIZED (
  SELECT
    t.*,
    t.parts_gini / NULLIF(t.parts_perfect, 0) AS ratios_normalized,
    t.parts_gini_by_gain / NULLIF(t.parts_perfect, 0) AS ratios_normalized_by_gain,
    (t.parts_gini_by_n + -(t.parts_gini / NULLIF(t.parts_perfect, 0)) * t.parts_perfect_by_n) / NULLIF(t.parts_perfect, 0) AS ratios_normalized_by_n,
    (t.parts_gini_by_y + -(t.parts_gini / NULLIF(t.parts_perfect, 0)) * t.parts_perfect_by_y) / NULLIF(t.parts_perfect, 0) AS ratios_normalized_by_y
  FROM wm_limits AS t
),
wm_squares AS MATERIALIZED (
  SELECT
    t.*,
    CAST(1.9599639845400536e0 AS REAL) AS z,
    t.parts_gini_by_gain * (t.parts_gini_by_gain * t.square_gain + (t.parts_gini_by_n * t.cross_gain_n + t.parts_gini_by_y * t.cross_gain_y) * 2) + t.parts_gini_by_n * (t.parts_gini_by_n * t.total_n + t.parts_gini_by_y * t.total_y * 2) + t.parts_gini_by_y * (t.parts_gini_by_y * t.total_yy) AS gini_square,
    t.parts_gini_by_gain * (t.parts_gini_by_gain * t.square_gain) AS gini_scale,
    t.ratios_normalized_by_gain * (t.ratios_normalized_by_gain * t.square_gain + (t.ratios_normalized_by_n * t.cross_gain_n + t.ratios_normalized_by_y * t.cross_gain_y) * 2) + t.ratios_normalized_by_n * (t.ratios_normalized_by_n * t.total_n + t.ratios_normalized_by_y * t.total_y * 2) + t.ratios_normalized_by_y * (t.ratios_normalized_by_y * t.total_yy) AS gini_normalized_square,
    t.ratios_normalized_by_gain * (t.ratios_normalized_by_gain * t.square_gain) AS gini_normalized_scale
  FROM wm_ratios AS t
),
wm_variances AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN t.total_n = 0 THEN 5 WHEN t.total_y <= 0 THEN 6 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS gini_note,
    t.gini_square AS gini_variance,
    CASE WHEN t.total_n = 0 THEN 5 WHEN t.total_y <= 0 THEN 6 WHEN NOT (t.is_binary = 1 AND TRUE) THEN 8 WHEN t.parts_perfect < 1e-13 THEN 7 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS gini_normalized_note,
    t.gini_normalized_square AS gini_normalized_variance
  FROM wm_squares AS t
),
wm_metric_numbers AS MATERIALIZED (
  SELECT 0 AS metric
UNION ALL SELECT 1 AS metric
),
wm_metric_rows AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN t.metric = 0 THEN r.gini_note WHEN t.metric = 1 THEN r.gini_normalized_note END AS note,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.negated_outcome_min <= 0 THEN r.last_width - 1 END WHEN t.metric = 1 THEN (-1) END AS lowest,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.negated_outcome_min <= 0 THEN 1 - r.first_width END WHEN t.metric = 1 THEN 1 END AS highest,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.gini_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.gini_variance < r.gini_scale * 1e-12 THEN 0 ELSE r.gini_variance END WHEN t.metric = 1 THEN CASE WHEN r.gini_normalized_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.gini_normalized_variance < r.gini_normalized_scale * 1e-12 THEN 0 ELSE r.gini_normalized_variance END END AS variance,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE COALESCE(CASE WHEN r.is_binary = 1 AND TRUE THEN MAX((-1), MIN(1, COALESCE((r.ratios_normalized * 2 - r.normalized_lowest - r.normalized_highest) / NULLIF(r.normalized_highest - r.normalized_lowest, 0), 0))) * ((1 - r.response_rate * 2) * ((1 - r.response_rate) * (r.normalized_highest - r.normalized_lowest) / NULLIF(1 - r.first_width - (r.last_width - 1), 0))) ELSE MAX((-1), MIN(1, COALESCE((r.parts_gini * 2 - (r.last_width - 1) - (1 - r.first_width)) / NULLIF(1 - r.first_width - (r.last_width - 1), 0), 0))) END / (CASE WHEN r.is_binary = 1 AND TRUE THEN MIN(r.total_z, r.total_n - r.total_z) ELSE r.total_z END + r.z * r.z), 0) END WHEN t.metric = 1 THEN CASE WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE COALESCE(MAX((-1), MIN(1, COALESCE((r.ratios_normalized * 2 - r.normalized_lowest - r.normalized_highest) / NULLIF(r.normalized_highest - r.normalized_lowest, 0), 0))) * MIN(1, r.normalized_highest - r.normalized_lowest) / (CASE WHEN r.is_binary = 1 AND TRUE THEN MIN(r.total_z, r.total_n - r.total_z) ELSE r.total_z END + r.z * r.z), 0) END END AS skew,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.gini_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.parts_gini END WHEN t.metric = 1 THEN CASE WHEN r.gini_normalized_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.ratios_normalized END END AS estimate,
    0 AS wobble,
    0 AS lean,
    r.z AS z,
    r.bins AS bins,
    r.problem AS problem,
    r.problem_rows AS problem_rows,
    r.overall_missing_score AS overall_missing_score
  FROM wm_metric_numbers AS t
  LEFT JOIN wm_variances AS r
    ON 1 = 1
),
wm_interval_parts AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN ABS(t.estimate - t.lowest) < 1e-12 THEN t.lowest WHEN ABS(t.estimate - t.highest) < 1e-12 THEN t.highest ELSE t.estimate END AS value,
    SQRT(ABS(t.variance)) AS se,
    1 - t.z * t.z * t.wobble AS slack,
    CASE WHEN t.skew <> 0 THEN MAX(t.z * t.z * (t.skew / 2 + t.lean), -(t.z * 0.3e0 * COALESCE(SQRT(ABS(t.variance)), 0))) ELSE t.z * t.z * (t.skew / 2 + t.lean) END AS shift_low,
    CASE WHEN t.skew <> 0 THEN MIN(t.z * t.z * (t.skew / 2 + t.lean), t.z * 0.3e0 * COALESCE(SQRT(ABS(t.variance)), 0)) ELSE t.z * t.z * (t.skew / 2 + t.lean) END AS shift_high
  FROM wm_metric_rows AS t
),
wm_figures AS MATERIALIZED (
  SELECT
    t.*,
    t.value AS final_estimate,
    t.se AS final_se,
    CASE WHEN t.se = 0 AND t.skew = 0 THEN t.value WHEN t.value >= t.lowest AND t.value <= t.highest AND t.value + (SQRT(ABS(t.shift_low * t.shift_low + t.slack * t.z * t.z * t.variance)) * (-1) - t.shift_low) / NULLIF(t.slack, 0) < t.lowest THEN t.lowest WHEN t.value >= t.lowest AND t.value <= t.highest AND t.value + (SQRT(ABS(t.shift_low * t.shift_low + t.slack * t.z * t.z * t.variance)) * (-1) - t.shift_low) / NULLIF(t.slack, 0) > t.highest THEN t.highest ELSE t.value + (SQRT(ABS(t.shift_low * t.shift_low + t.slack * t.z * t.z * t.variance)) * (-1) - t.shift_low) / NULLIF(t.slack, 0) END AS final_low,
    CASE WHEN t.se = 0 AND t.skew = 0 THEN t.value WHEN t.value >= t.lowest AND t.value <= t.highest AND t.value + (SQRT(ABS(t.shift_high * t.shift_high + t.slack * t.z * t.z * t.variance)) * 1 - t.shift_high) / NULLIF(t.slack, 0) < t.lowest THEN t.lowest WHEN t.value >= t.lowest AND t.value <= t.highest AND t.value + (SQRT(ABS(t.shift_high * t.shift_high + t.slack * t.z * t.z * t.variance)) * 1 - t.shift_high) / NULLIF(t.slack, 0) > t.highest THEN t.highest ELSE t.value + (SQRT(ABS(t.shift_high * t.shift_high + t.slack * t.z * t.z * t.variance)) * 1 - t.shift_high) / NULLIF(t.slack, 0) END AS final_high,
    CASE WHEN COALESCE(t.bins, 0) = 0 THEN 14 ELSE t.problem END AS fault
  FROM wm_interval_parts AS t
)
SELECT
  CASE WHEN t.metric = 0 THEN 'gini' WHEN t.metric = 1 THEN 'gini_normalized' END AS metric,
  CASE WHEN t.fault = 0 THEN t.final_estimate END AS estimate,
  CASE WHEN t.fault = 0 THEN t.final_se END AS se,
  CASE WHEN t.fault = 0 THEN t.final_low END AS low,
  CASE WHEN t.fault = 0 THEN t.final_high END AS high,
  CAST(CAST(CAST(t.bins AS REAL) AS BIGINT) AS VARCHAR) || ' bins' AS resolution,
  CASE WHEN t.fault = 1 THEN 'The count is NULL, negative or fractional in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 2 THEN 'The treatment is not 0/1, yes/no or true/false in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Name the control arm with control=.' WHEN t.fault = 3 THEN 'Several arms besides treated= could be the control. Name it with control=.' WHEN t.fault = 4 THEN 'The weight is NULL, negative or infinite in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 5 THEN 'The exposure is NULL, negative or infinite in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 6 THEN 'The outcome is NULL in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Pass missing_outcome="zero" if that means no response, or missing_outcome="drop" if it is not known yet.' WHEN t.fault = 7 THEN 'The outcome is not 0/1, yes/no or true/false in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Name the response with positive=.' WHEN t.fault = 8 THEN 'The outcome is infinite in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 9 THEN 'The propensity is NULL or outside (0, 1) in ' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 10 THEN '' || CAST(CAST(CAST(t.problem_rows AS REAL) AS BIGINT) AS VARCHAR) || ' rows are in strata that lack treated or control rows. Merge those strata or filter them out.' WHEN t.fault = 11 THEN 'The treated= label matches no usable row. Set treated= to a value of the treatment.' WHEN t.fault = 12 THEN 'The control= label matches no usable row. Set control= to a value of the treatment.' WHEN t.fault = 13 THEN 'The positive= label matches no usable row. Set positive= to a value of the outcome.' WHEN t.fault = 14 THEN 'There are no usable rows. Check the table, its filter and the excluded rows.' WHEN t.fault = 15 THEN 'The source gave different rows when it was read again. Evaluate a stored table, or a query without random(), sampling or an unordered LIMIT.' WHEN t.fault = 16 THEN 'The outcome has two values and neither is 0. Name the response with positive=, or pass outcome_type="amount".' WHEN t.note = 1 THEN 'no standard error: fewer than 10 responders or non-responders (for Qini, in an arm)' WHEN t.note = 2 THEN 'no standard error: fewer than 10 non-zero values (for Qini, in an arm)' WHEN t.note = 3 THEN 'no standard error: the amounts differ too little for their size, so subtract the part that they share' WHEN t.note = 4 THEN 'no standard error: the interval of the incremental effect covers 0' WHEN t.note = 5 THEN 'the group has no usable rows' WHEN t.note = 6 THEN 'the total outcome is not above 0' WHEN t.note = 7 THEN 'every row has the same outcome, so no ranking is better than another' WHEN t.note = 8 THEN 'for amounts or with exposure, this needs exact=True' WHEN t.note = 9 THEN 'defined for 0/1 outcomes only, without exposure' WHEN t.note = 10 THEN 'the group lacks treated or control rows' WHEN t.note = 11 THEN 'the treated share varies across bins beyond chance, so the raw curve would invent uplift: pass propensity= or strata=, or assume_randomized=True for the raw figures' WHEN t.note = 12 THEN 'the incremental effect is not above 0' WHEN t.note = 13 THEN 'the optimum has no area above the random line' WHEN t.note = 14 THEN 'the group has no rows in the baseline sample' WHEN t.overall_missing_score + 0 > 0 THEN 'excluded rows:' || CASE WHEN t.overall_missing_score > 0 THEN ' ' || CAST(CAST(CAST(t.overall_missing_score AS REAL) AS BIGINT) AS VARCHAR) || ' missing score;' ELSE '' END END AS note
FROM wm_figures AS t
ORDER BY t.metric
