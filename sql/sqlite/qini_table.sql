-- Qini: one row for each bin, best first.
-- A data error gives NULL figures; the metrics statement names its cause.
-- Written by warehouse-metrics for sqlite.
-- It uses 10 bins. For other options, run: warehouse-metrics sql qini --help
WITH wm_source AS NOT MATERIALIZED (
  -- Your table and columns go here, and nowhere else. Keep the names after AS.
  SELECT
    `score` AS score_1,
    `outcome` AS outcome,
    `treatment` AS treatment
  FROM `scores`
),
wm_parsed AS NOT MATERIALIZED (
  SELECT
    t.*,
    CAST(t.score_1 AS REAL) AS score_1_value,
    COALESCE(CASE WHEN TYPEOF(t.outcome) <> 'text' OR CAST(t.outcome AS NUMERIC) = t.outcome THEN CAST(t.outcome AS REAL) END, CASE WHEN (t.outcome IS NOT NULL) THEN CAST(CASE LOWER(TRIM(CAST(t.outcome AS VARCHAR))) WHEN '1' THEN 1 WHEN '0' THEN 0 WHEN 'yes' THEN 1 WHEN 'no' THEN 0 WHEN 'y' THEN 1 WHEN 'n' THEN 0 WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 't' THEN 1 WHEN 'f' THEN 0 WHEN '1.0' THEN 1 WHEN '0.0' THEN 0 ELSE NULL END AS REAL) END) AS outcome_value,
    COALESCE(CASE WHEN TYPEOF(t.treatment) <> 'text' OR CAST(t.treatment AS NUMERIC) = t.treatment THEN CAST(t.treatment AS REAL) END, CASE WHEN (t.treatment IS NOT NULL) THEN CAST(CASE LOWER(TRIM(CAST(t.treatment AS VARCHAR))) WHEN '1' THEN 1 WHEN '0' THEN 0 WHEN 'yes' THEN 1 WHEN 'no' THEN 0 WHEN 'y' THEN 1 WHEN 'n' THEN 0 WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 't' THEN 1 WHEN 'f' THEN 0 WHEN '1.0' THEN 1 WHEN '0.0' THEN 0 ELSE NULL END AS REAL) END) AS treatment_value
  FROM wm_source AS t
),
wm_rows AS NOT MATERIALIZED (
  SELECT
    t.score_1_value AS score_1,
    t.outcome_value AS outcome,
    t.treatment_value AS treated,
    CASE WHEN t.score_1_value IS NULL OR (t.score_1_value IS NULL) THEN 1 WHEN CASE WHEN t.treatment_value IS NULL THEN COALESCE(TRIM(CAST(t.treatment AS VARCHAR)), '') = '' ELSE (t.treatment_value IS NULL) END THEN 2 WHEN t.treatment_value <> 0 AND t.treatment_value <> 1 OR t.treatment_value IS NULL THEN 7 WHEN CASE WHEN t.outcome_value IS NULL THEN COALESCE(TRIM(CAST(t.outcome AS VARCHAR)), '') = '' ELSE (t.outcome_value IS NULL) END THEN 11 WHEN t.outcome_value IS NULL THEN 12 WHEN ABS(t.outcome_value) > 1e+300 THEN 13 ELSE 0 END AS reason
  FROM wm_parsed AS t
),
wm_scored AS NOT MATERIALIZED (
  SELECT
    t.treated AS treated,
    t.outcome AS outcome,
    t.reason AS reason,
    t.score_1 AS score
  FROM wm_rows AS t
),
wm_celled AS NOT MATERIALIZED (
  SELECT
    t.treated AS treated,
    t.outcome AS outcome,
    t.score AS score,
    CASE WHEN ABS(t.score) < 1e+290 AND NOT (t.reason > 0) THEN t.score * 17592186044417.0e0 - (t.score * 17592186044417.0e0 - t.score) WHEN t.reason > 0 THEN CAST(t.reason AS REAL) + 1073741825 ELSE CASE WHEN ABS(t.score) < 1e+290 THEN t.score * 17592186044417.0e0 - (t.score * 17592186044417.0e0 - t.score) ELSE t.score END END AS cell
  FROM wm_scored AS t
),
wm_cells AS MATERIALIZED (
  SELECT
    t.cell AS cell,
    SUM(t.treated) AS n_t,
    SUM(t.treated * t.outcome) AS y_t,
    CAST(COUNT(*) AS REAL) - SUM(t.treated) AS n_c,
    SUM((1 - t.treated) * t.outcome) AS y_c,
    SUM(t.treated * t.outcome * t.outcome) AS yy_t,
    SUM((1 - t.treated) * t.outcome * t.outcome) AS yy_c,
    SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z_t,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) - SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z_c,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    CAST(COUNT(*) AS REAL) AS n,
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
    t.treated AS treated,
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
    SUM(t.treated) AS n_t,
    SUM(t.treated * t.outcome) AS y_t,
    CAST(COUNT(*) AS REAL) - SUM(t.treated) AS n_c,
    SUM((1 - t.treated) * t.outcome) AS y_c,
    SUM(t.treated * t.outcome * t.outcome) AS yy_t,
    SUM((1 - t.treated) * t.outcome * t.outcome) AS yy_c,
    SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z_t,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) - SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z_c,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    CAST(COUNT(*) AS REAL) AS n,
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
    t.treated AS treated,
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
    SUM(t.treated) AS n_t,
    SUM(t.treated * t.outcome) AS y_t,
    CAST(COUNT(*) AS REAL) - SUM(t.treated) AS n_c,
    SUM((1 - t.treated) * t.outcome) AS y_c,
    SUM(t.treated * t.outcome * t.outcome) AS yy_t,
    SUM((1 - t.treated) * t.outcome * t.outcome) AS yy_c,
    SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z_t,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) - SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS REAL)) AS z_c,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    CAST(COUNT(*) AS REAL) AS n,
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
  SELECT t.cell, t.n_t, t.y_t, t.n_c, t.y_c, t.yy_t, t.yy_c, t.z_t, t.z_c, t.score_min, t.score_max, t.score_sum, t.n, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_closed_cells AS t
  UNION ALL
  SELECT t.cell, t.n_t, t.y_t, t.n_c, t.y_c, t.yy_t, t.yy_c, t.z_t, t.z_c, t.score_min, t.score_max, t.score_sum, t.n, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_closed_subcells AS t
  UNION ALL
  SELECT t.cell, t.n_t, t.y_t, t.n_c, t.y_c, t.yy_t, t.yy_c, t.z_t, t.z_c, t.score_min, t.score_max, t.score_sum, t.n, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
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
    COALESCE(SUM(t.n_t * t.share), 0) AS n_t,
    COALESCE(SUM(t.y_t * t.share), 0) AS y_t,
    COALESCE(SUM(t.n_c * t.share), 0) AS n_c,
    COALESCE(SUM(t.y_c * t.share), 0) AS y_c,
    COALESCE(SUM(t.yy_t * t.share), 0) AS yy_t,
    COALESCE(SUM(t.yy_c * t.share), 0) AS yy_c,
    COALESCE(SUM(t.z_t * t.share), 0) AS z_t,
    COALESCE(SUM(t.z_c * t.share), 0) AS z_c,
    COALESCE(SUM(t.n_t * t.head), 0) AS head_n_t,
    COALESCE(SUM(t.y_t * t.head), 0) AS head_y_t,
    COALESCE(SUM(t.n_c * t.head), 0) AS head_n_c,
    COALESCE(SUM(t.y_c * t.head), 0) AS head_y_c,
    COALESCE(SUM(t.n_t * t.tail), 0) AS tail_n_t,
    COALESCE(SUM(t.y_t * t.tail), 0) AS tail_y_t,
    COALESCE(SUM(t.n_c * t.tail), 0) AS tail_n_c,
    COALESCE(SUM(t.y_c * t.tail), 0) AS tail_y_c,
    SUM(CASE WHEN t.spans_edge THEN t.n_t ELSE 0 END) AS tie_n_t,
    SUM(CASE WHEN t.spans_edge THEN t.y_t ELSE 0 END) AS tie_y_t,
    SUM(CASE WHEN t.spans_edge THEN t.yy_t ELSE 0 END) AS tie_yy_t,
    SUM(CASE WHEN t.spans_edge THEN t.n_c ELSE 0 END) AS tie_n_c,
    SUM(CASE WHEN t.spans_edge THEN t.y_c ELSE 0 END) AS tie_y_c,
    SUM(CASE WHEN t.spans_edge THEN t.yy_c ELSE 0 END) AS tie_yy_c,
    SUM(CASE WHEN t.spans_edge THEN (t.bin_end - t.above) / t.depth ELSE 0 END) AS tie_share,
    MAX(CASE WHEN t.spans_edge THEN t.first_bin ELSE 0 END) AS tie_first_bin,
    MIN(CASE WHEN t.depth > 0 THEN t.score_min END) AS score_min,
    MAX(CASE WHEN t.depth > 0 THEN t.score_max END) AS score_max,
    SUM(t.score_sum * t.share) AS score_sum,
    MAX(t.total_rows) AS first_scan_rows,
    MIN(CASE WHEN t.depth > 0 THEN t.outcome_min END) AS outcome_min,
    MAX(CASE WHEN t.depth > 0 THEN t.outcome_max END) AS outcome_max,
    SUM(CASE WHEN t.cell = 1073741826 THEN t.n ELSE 0 END) AS missing_score,
    SUM(CASE WHEN t.cell = 1073741827 THEN t.n ELSE 0 END) AS missing_treatment,
    SUM(CASE WHEN t.cell = 1073741832 THEN t.n ELSE 0 END) AS bad_treatment,
    SUM(CASE WHEN t.cell = 1073741836 THEN t.n ELSE 0 END) AS null_outcome,
    SUM(CASE WHEN t.cell = 1073741837 THEN t.n ELSE 0 END) AS bad_outcome,
    SUM(CASE WHEN t.cell = 1073741838 THEN t.n ELSE 0 END) AS infinite_outcome
  FROM wm_shared_pieces AS t
  GROUP BY t.bin
),
wm_cumulative AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.n_t) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_n_t,
    SUM(t.y_t) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_y_t,
    SUM(t.n_c) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_n_c,
    SUM(t.y_c) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_y_c,
    SUM(t.n_t) OVER () AS total_n_t,
    SUM(t.y_t) OVER () AS total_y_t,
    SUM(t.n_c) OVER () AS total_n_c,
    SUM(t.y_c) OVER () AS total_y_c
  FROM wm_bins AS t
),
wm_curves AS MATERIALIZED (
  SELECT
    t.*,
    t.cum_y_t - t.cum_n_t * COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) AS height_qini,
    (t.cum_n_t + t.cum_n_c) * (COALESCE(t.cum_y_t / NULLIF(t.cum_n_t, 0), 0) - COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0)) AS height_uplift
  FROM wm_cumulative AS t
),
wm_summary AS MATERIALIZED (
  SELECT
    t.*
  FROM wm_curves AS t
),
wm_edges AS MATERIALIZED (
  SELECT
    t.*,
    COALESCE((t.tail_n_t + COALESCE(LEAD(t.head_n_t) OVER (ORDER BY t.bin), 0)) / NULLIF(t.tail_n_t + t.tail_n_c + LEAD(t.head_n_t + t.head_n_c) OVER (ORDER BY t.bin), 0), 0) AS edge_n_t,
    COALESCE((t.tail_y_t + COALESCE(LEAD(t.head_y_t) OVER (ORDER BY t.bin), 0)) / NULLIF(t.tail_n_t + t.tail_n_c + LEAD(t.head_n_t + t.head_n_c) OVER (ORDER BY t.bin), 0), 0) AS edge_y_t,
    COALESCE((t.tail_n_c + COALESCE(LEAD(t.head_n_c) OVER (ORDER BY t.bin), 0)) / NULLIF(t.tail_n_t + t.tail_n_c + LEAD(t.head_n_t + t.head_n_c) OVER (ORDER BY t.bin), 0), 0) AS edge_n_c,
    COALESCE((t.tail_y_c + COALESCE(LEAD(t.head_y_c) OVER (ORDER BY t.bin), 0)) / NULLIF(t.tail_n_t + t.tail_n_c + LEAD(t.head_n_t + t.head_n_c) OVER (ORDER BY t.bin), 0), 0) AS edge_y_c,
    COALESCE(LAG(t.tie_n_t) OVER (ORDER BY t.bin), 0) AS above_tie_n_t,
    COALESCE(LAG(t.tie_y_t) OVER (ORDER BY t.bin), 0) AS above_tie_y_t,
    COALESCE(LAG(t.tie_yy_t) OVER (ORDER BY t.bin), 0) AS above_tie_yy_t,
    COALESCE(LAG(t.tie_n_c) OVER (ORDER BY t.bin), 0) AS above_tie_n_c,
    COALESCE(LAG(t.tie_y_c) OVER (ORDER BY t.bin), 0) AS above_tie_y_c,
    COALESCE(LAG(t.tie_yy_c) OVER (ORDER BY t.bin), 0) AS above_tie_yy_c,
    COALESCE(LAG(t.tie_share) OVER (ORDER BY t.bin), 0) AS above_tie_share,
    CASE WHEN COALESCE(LEAD(t.bin) OVER (ORDER BY t.bin), 0) = 0 THEN 1 ELSE 0 END AS is_last
  FROM wm_summary AS t
),
wm_totals AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.yy_t) OVER () AS total_yy_t,
    SUM(t.yy_c) OVER () AS total_yy_c,
    SUM(t.z_t) OVER () AS total_z_t,
    SUM(t.z_c) OVER () AS total_z_c,
    SUM(t.n_t) OVER () AS overall_n_t,
    SUM(t.y_t) OVER () AS overall_y_t,
    SUM(t.yy_t) OVER () AS overall_yy_t,
    SUM(t.n_c) OVER () AS overall_n_c,
    SUM(t.y_c) OVER () AS overall_y_c,
    SUM(t.yy_c) OVER () AS overall_yy_c,
    SUM(t.missing_score) OVER () AS overall_missing_score,
    SUM(t.missing_treatment) OVER () AS overall_missing_treatment,
    SUM(t.bad_treatment) OVER () AS overall_bad_treatment,
    SUM(t.null_outcome) OVER () AS overall_null_outcome,
    SUM(t.bad_outcome) OVER () AS overall_bad_outcome,
    SUM(t.infinite_outcome) OVER () AS overall_infinite_outcome,
    ABS(t.first_scan_rows - SUM(t.n_t + t.n_c) OVER ()) - t.first_scan_rows * 1e-12 AS lost_rows,
    -MAX(-t.outcome_min) OVER () AS lowest_outcome,
    MAX(t.outcome_max) OVER () + MAX(-t.outcome_min) OVER () AS outcome_range,
    MAX(t.outcome_max) OVER () AS highest_outcome
  FROM wm_edges AS t
),
wm_outcome_type AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN (COALESCE(t.lowest_outcome, 0) + COALESCE(t.highest_outcome, 0)) * (t.overall_y_t + t.overall_y_c) - (t.overall_yy_t + t.overall_yy_c) - COALESCE(t.lowest_outcome, 0) * COALESCE(t.highest_outcome, 0) * (t.overall_n_t + t.overall_n_c) <= (t.overall_yy_t + t.overall_yy_c) * 1e-12 AND ((COALESCE(t.lowest_outcome, 0) = 0 OR COALESCE(t.lowest_outcome, 0) = 1) AND (COALESCE(t.highest_outcome, 0) = 0 OR COALESCE(t.highest_outcome, 0) = 1)) THEN 1 ELSE 0 END AS is_binary,
    CASE WHEN (COALESCE(t.lowest_outcome, 0) + COALESCE(t.highest_outcome, 0)) * (t.overall_y_t + t.overall_y_c) - (t.overall_yy_t + t.overall_yy_c) - COALESCE(t.lowest_outcome, 0) * COALESCE(t.highest_outcome, 0) * (t.overall_n_t + t.overall_n_c) <= (t.overall_yy_t + t.overall_yy_c) * 1e-12 AND (COALESCE(t.lowest_outcome, 0) <> 0 AND COALESCE(t.highest_outcome, 0) <> 0 AND COALESCE(t.highest_outcome, 0) - COALESCE(t.lowest_outcome, 0) > ABS(COALESCE(t.highest_outcome, 0)) * 0.0001e0) THEN 1 ELSE 0 END AS two_labels
  FROM wm_totals AS t
),
wm_verdicts AS MATERIALIZED (
  SELECT
    t.*,
    CASE WHEN t.overall_bad_treatment > 0 THEN 2 WHEN t.overall_null_outcome > 0 THEN 6 WHEN t.overall_bad_outcome > 0 THEN 7 WHEN t.overall_infinite_outcome > 0 THEN 8 WHEN t.overall_n_t + t.overall_n_c = 0 THEN 14 WHEN MAX(t.lost_rows) OVER () > 0.5e0 THEN 15 WHEN t.two_labels = 1 THEN 16 ELSE 0 END AS problem,
    CASE WHEN t.overall_bad_treatment > 0 THEN t.overall_bad_treatment WHEN t.overall_null_outcome > 0 THEN t.overall_null_outcome WHEN t.overall_bad_outcome > 0 THEN t.overall_bad_outcome WHEN t.overall_infinite_outcome > 0 THEN t.overall_infinite_outcome ELSE 0 END AS problem_rows,
    CASE WHEN (t.total_z_t < 9.5e0 OR t.is_binary = 1 AND t.total_n_t - t.total_z_t < 9.5e0 OR t.total_z_c < 9.5e0 OR t.is_binary = 1 AND t.total_n_c - t.total_z_c < 9.5e0) AND t.is_binary = 1 THEN 1 WHEN t.total_z_t < 9.5e0 OR t.is_binary = 1 AND t.total_n_t - t.total_z_t < 9.5e0 OR t.total_z_c < 9.5e0 OR t.is_binary = 1 AND t.total_n_c - t.total_z_c < 9.5e0 THEN 2 WHEN t.outcome_range > 0 AND (t.total_y_t + t.total_y_c) * (t.total_y_t + t.total_y_c) > (t.total_n_t + t.total_n_c) * 0.999999999e0 * (t.total_yy_t + t.total_yy_c) THEN 3 ELSE 0 END AS se_note
  FROM wm_outcome_type AS t
),
wm_prefixes AS MATERIALIZED (
  SELECT
    t.*,
    SUM(t.yy_t) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_yy_t,
    SUM(t.yy_c) OVER (ORDER BY t.bin ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum_yy_c,
    COALESCE(LAG(t.edge_n_t) OVER (ORDER BY t.bin), 0) AS above_edge_n_t,
    COALESCE(LAG(t.edge_y_t) OVER (ORDER BY t.bin), 0) AS above_edge_y_t,
    COALESCE(LAG(t.edge_n_c) OVER (ORDER BY t.bin), 0) AS above_edge_n_c,
    COALESCE(LAG(t.edge_y_c) OVER (ORDER BY t.bin), 0) AS above_edge_y_c,
    SUM(t.n_t) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.n_t AS rest_n_t,
    SUM(t.y_t) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.y_t AS rest_y_t,
    SUM(t.n_c) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.n_c AS rest_n_c,
    SUM(t.y_c) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.y_c AS rest_y_c
  FROM wm_verdicts AS t
),
wm_prefix_moments AS MATERIALIZED (
  SELECT
    t.*,
    t.cum_n_t AS all_top_n_t,
    t.cum_n_t - t.tie_share * (1 - t.tie_share) * t.tie_n_t AS top_top_n_t,
    t.cum_n_t - t.n_t AS above_all_n_t,
    t.cum_n_t - t.n_t - CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.above_tie_share * (1 - t.tie_share) ELSE 0 END * t.tie_n_t AS above_top_n_t,
    t.cum_n_t - t.n_t - t.above_tie_share * (1 - t.above_tie_share) * t.above_tie_n_t AS above_above_n_t,
    t.cum_y_t AS all_top_y_t,
    t.cum_y_t - t.tie_share * (1 - t.tie_share) * t.tie_y_t AS top_top_y_t,
    t.cum_y_t - t.y_t AS above_all_y_t,
    t.cum_y_t - t.y_t - CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.above_tie_share * (1 - t.tie_share) ELSE 0 END * t.tie_y_t AS above_top_y_t,
    t.cum_y_t - t.y_t - t.above_tie_share * (1 - t.above_tie_share) * t.above_tie_y_t AS above_above_y_t,
    t.cum_yy_t AS all_top_yy_t,
    t.cum_yy_t - t.tie_share * (1 - t.tie_share) * t.tie_yy_t AS top_top_yy_t,
    t.cum_yy_t - t.yy_t AS above_all_yy_t,
    t.cum_yy_t - t.yy_t - CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.above_tie_share * (1 - t.tie_share) ELSE 0 END * t.tie_yy_t AS above_top_yy_t,
    t.cum_yy_t - t.yy_t - t.above_tie_share * (1 - t.above_tie_share) * t.above_tie_yy_t AS above_above_yy_t,
    t.cum_n_c AS all_top_n_c,
    t.cum_n_c - t.tie_share * (1 - t.tie_share) * t.tie_n_c AS top_top_n_c,
    t.cum_n_c - t.n_c AS above_all_n_c,
    t.cum_n_c - t.n_c - CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.above_tie_share * (1 - t.tie_share) ELSE 0 END * t.tie_n_c AS above_top_n_c,
    t.cum_n_c - t.n_c - t.above_tie_share * (1 - t.above_tie_share) * t.above_tie_n_c AS above_above_n_c,
    t.cum_y_c AS all_top_y_c,
    t.cum_y_c - t.tie_share * (1 - t.tie_share) * t.tie_y_c AS top_top_y_c,
    t.cum_y_c - t.y_c AS above_all_y_c,
    t.cum_y_c - t.y_c - CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.above_tie_share * (1 - t.tie_share) ELSE 0 END * t.tie_y_c AS above_top_y_c,
    t.cum_y_c - t.y_c - t.above_tie_share * (1 - t.above_tie_share) * t.above_tie_y_c AS above_above_y_c,
    t.cum_yy_c AS all_top_yy_c,
    t.cum_yy_c - t.tie_share * (1 - t.tie_share) * t.tie_yy_c AS top_top_yy_c,
    t.cum_yy_c - t.yy_c AS above_all_yy_c,
    t.cum_yy_c - t.yy_c - CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.above_tie_share * (1 - t.tie_share) ELSE 0 END * t.tie_yy_c AS above_top_yy_c,
    t.cum_yy_c - t.yy_c - t.above_tie_share * (1 - t.above_tie_share) * t.above_tie_yy_c AS above_above_yy_c
  FROM wm_prefixes AS t
),
wm_fixed AS MATERIALIZED (
  SELECT
    t.*,
    t.y_t / NULLIF(t.n_t, 0) - t.y_c / NULLIF(t.n_c, 0) AS fixed_uplift,
    1 / NULLIF(t.n_t, 0) AS fixed_uplift_by_top_yt,
    (-1) / NULLIF(t.n_t, 0) AS fixed_uplift_by_above_yt,
    -(t.y_t / NULLIF(t.n_t, 0)) / NULLIF(t.n_t, 0) AS fixed_uplift_by_top_nt,
    -(-(t.y_t / NULLIF(t.n_t, 0))) / NULLIF(t.n_t, 0) AS fixed_uplift_by_above_nt,
    -(1 / NULLIF(t.n_c, 0)) AS fixed_uplift_by_top_yc,
    -((-1) / NULLIF(t.n_c, 0)) AS fixed_uplift_by_above_yc,
    -(-(t.y_c / NULLIF(t.n_c, 0)) / NULLIF(t.n_c, 0)) AS fixed_uplift_by_top_nc,
    -(-(-(t.y_c / NULLIF(t.n_c, 0))) / NULLIF(t.n_c, 0)) AS fixed_uplift_by_above_nc,
    t.cum_y_t - t.cum_n_t * COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) AS fixed_qini,
    -COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) AS fixed_qini_by_top_nt,
    -(t.cum_n_t * COALESCE(1 / NULLIF(t.cum_n_c, 0), 0)) AS fixed_qini_by_top_yc,
    -(t.cum_n_t * COALESCE(-(t.cum_y_c / NULLIF(t.cum_n_c, 0)) / NULLIF(t.cum_n_c, 0), 0)) AS fixed_qini_by_top_nc,
    t.rest_y_t / NULLIF(t.rest_n_t, 0) - t.rest_y_c / NULLIF(t.rest_n_c, 0) AS fixed_rest,
    1 / NULLIF(t.rest_n_t, 0) AS fixed_rest_by_all_yt,
    (-1) / NULLIF(t.rest_n_t, 0) AS fixed_rest_by_top_yt,
    -(t.rest_y_t / NULLIF(t.rest_n_t, 0)) / NULLIF(t.rest_n_t, 0) AS fixed_rest_by_all_nt,
    -(-(t.rest_y_t / NULLIF(t.rest_n_t, 0))) / NULLIF(t.rest_n_t, 0) AS fixed_rest_by_top_nt,
    -(1 / NULLIF(t.rest_n_c, 0)) AS fixed_rest_by_all_yc,
    -((-1) / NULLIF(t.rest_n_c, 0)) AS fixed_rest_by_top_yc,
    -(-(t.rest_y_c / NULLIF(t.rest_n_c, 0)) / NULLIF(t.rest_n_c, 0)) AS fixed_rest_by_all_nc,
    -(-(-(t.rest_y_c / NULLIF(t.rest_n_c, 0))) / NULLIF(t.rest_n_c, 0)) AS fixed_rest_by_top_nc
  FROM wm_prefix_moments AS t
),
wm_moving AS MATERIALIZED (
  SELECT
    t.*,
    t.fixed_uplift AS moving_uplift,
    t.fixed_uplift_by_top_yt AS moving_uplift_by_top_yt,
    t.fixed_uplift_by_above_yt AS moving_uplift_by_above_yt,
    t.fixed_uplift_by_top_nt + -(t.fixed_uplift_by_top_nt * t.edge_n_t + t.fixed_uplift_by_top_yt * t.edge_y_t + t.fixed_uplift_by_top_nc * t.edge_n_c + t.fixed_uplift_by_top_yc * t.edge_y_c) AS moving_uplift_by_top_nt,
    t.fixed_uplift_by_above_nt + -(t.fixed_uplift_by_above_nt * t.above_edge_n_t + t.fixed_uplift_by_above_yt * t.above_edge_y_t + t.fixed_uplift_by_above_nc * t.above_edge_n_c + t.fixed_uplift_by_above_yc * t.above_edge_y_c) AS moving_uplift_by_above_nt,
    t.fixed_uplift_by_top_yc AS moving_uplift_by_top_yc,
    t.fixed_uplift_by_above_yc AS moving_uplift_by_above_yc,
    t.fixed_uplift_by_top_nc + -(t.fixed_uplift_by_top_nt * t.edge_n_t + t.fixed_uplift_by_top_yt * t.edge_y_t + t.fixed_uplift_by_top_nc * t.edge_n_c + t.fixed_uplift_by_top_yc * t.edge_y_c) AS moving_uplift_by_top_nc,
    t.fixed_uplift_by_above_nc + -(t.fixed_uplift_by_above_nt * t.above_edge_n_t + t.fixed_uplift_by_above_yt * t.above_edge_y_t + t.fixed_uplift_by_above_nc * t.above_edge_n_c + t.fixed_uplift_by_above_yc * t.above_edge_y_c) AS moving_uplift_by_above_nc,
    (t.fixed_uplift_by_top_nt * t.edge_n_t + t.fixed_uplift_by_top_yt * t.edge_y_t + t.fixed_uplift_by_top_nc * t.edge_n_c + t.fixed_uplift_by_top_yc * t.edge_y_c) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) + (t.fixed_uplift_by_above_nt * t.above_edge_n_t + t.fixed_uplift_by_above_yt * t.above_edge_y_t + t.fixed_uplift_by_above_nc * t.above_edge_n_c + t.fixed_uplift_by_above_yc * t.above_edge_y_c) * ((t.cum_n_t + t.cum_n_c - (t.n_t + t.n_c)) / NULLIF(t.total_n_t + t.total_n_c, 0)) AS moving_uplift_by_all_nt,
    (t.fixed_uplift_by_top_nt * t.edge_n_t + t.fixed_uplift_by_top_yt * t.edge_y_t + t.fixed_uplift_by_top_nc * t.edge_n_c + t.fixed_uplift_by_top_yc * t.edge_y_c) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) + (t.fixed_uplift_by_above_nt * t.above_edge_n_t + t.fixed_uplift_by_above_yt * t.above_edge_y_t + t.fixed_uplift_by_above_nc * t.above_edge_n_c + t.fixed_uplift_by_above_yc * t.above_edge_y_c) * ((t.cum_n_t + t.cum_n_c - (t.n_t + t.n_c)) / NULLIF(t.total_n_t + t.total_n_c, 0)) AS moving_uplift_by_all_nc,
    t.fixed_qini AS moving_qini,
    t.fixed_qini_by_top_nt + -(t.fixed_qini_by_top_nt * t.edge_n_t + t.edge_y_t + t.fixed_qini_by_top_nc * t.edge_n_c + t.fixed_qini_by_top_yc * t.edge_y_c) AS moving_qini_by_top_nt,
    t.fixed_qini_by_top_yc AS moving_qini_by_top_yc,
    t.fixed_qini_by_top_nc + -(t.fixed_qini_by_top_nt * t.edge_n_t + t.edge_y_t + t.fixed_qini_by_top_nc * t.edge_n_c + t.fixed_qini_by_top_yc * t.edge_y_c) AS moving_qini_by_top_nc,
    (t.fixed_qini_by_top_nt * t.edge_n_t + t.edge_y_t + t.fixed_qini_by_top_nc * t.edge_n_c + t.fixed_qini_by_top_yc * t.edge_y_c) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) AS moving_qini_by_all_nt,
    (t.fixed_qini_by_top_nt * t.edge_n_t + t.edge_y_t + t.fixed_qini_by_top_nc * t.edge_n_c + t.fixed_qini_by_top_yc * t.edge_y_c) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) AS moving_qini_by_all_nc,
    t.fixed_rest AS moving_rest,
    t.fixed_rest_by_all_yt AS moving_rest_by_all_yt,
    t.fixed_rest_by_top_yt AS moving_rest_by_top_yt,
    t.fixed_rest_by_all_nt + (t.fixed_rest_by_top_nt * t.edge_n_t + t.fixed_rest_by_top_yt * t.edge_y_t + t.fixed_rest_by_top_nc * t.edge_n_c + t.fixed_rest_by_top_yc * t.edge_y_c) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) AS moving_rest_by_all_nt,
    t.fixed_rest_by_top_nt + -(t.fixed_rest_by_top_nt * t.edge_n_t + t.fixed_rest_by_top_yt * t.edge_y_t + t.fixed_rest_by_top_nc * t.edge_n_c + t.fixed_rest_by_top_yc * t.edge_y_c) AS moving_rest_by_top_nt,
    t.fixed_rest_by_all_yc AS moving_rest_by_all_yc,
    t.fixed_rest_by_top_yc AS moving_rest_by_top_yc,
    t.fixed_rest_by_all_nc + (t.fixed_rest_by_top_nt * t.edge_n_t + t.fixed_rest_by_top_yt * t.edge_y_t + t.fixed_rest_by_top_nc * t.edge_n_c + t.fixed_rest_by_top_yc * t.edge_y_c) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) AS moving_rest_by_all_nc,
    t.fixed_rest_by_top_nc + -(t.fixed_rest_by_top_nt * t.edge_n_t + t.fixed_rest_by_top_yt * t.edge_y_t + t.fixed_rest_by_top_nc * t.edge_n_c + t.fixed_rest_by_top_yc * t.edge_y_c) AS moving_rest_by_top_nc
  FROM wm_fixed AS t
)
SELECT
  t.bin AS bin,
  CASE WHEN t.problem = 0 THEN t.score_min END AS score_min,
  CASE WHEN t.problem = 0 THEN t.score_max END AS score_max,
  CASE WHEN t.problem = 0 THEN t.score_sum / NULLIF(t.n_t + t.n_c, 0) END AS score_mean,
  CASE WHEN t.problem = 0 THEN FLOOR(t.n_t + t.n_c + 0.5e0) END AS n,
  CASE WHEN t.problem = 0 THEN t.n_t END AS n_treated,
  CASE WHEN t.problem = 0 THEN t.n_c END AS n_control,
  CASE WHEN t.problem = 0 THEN t.y_t END AS y_treated,
  CASE WHEN t.problem = 0 THEN t.y_c END AS y_control,
  CASE WHEN t.problem = 0 THEN t.y_t / NULLIF(t.n_t, 0) END AS rate_treated,
  CASE WHEN t.problem = 0 THEN t.y_c / NULLIF(t.n_c, 0) END AS rate_control,
  CASE WHEN t.problem = 0 THEN t.moving_uplift END AS uplift,
  CASE WHEN t.problem = 0 THEN CASE WHEN t.se_note = 0 THEN SQRT(ABS(t.moving_uplift_by_top_yt * (t.moving_uplift_by_top_yt * t.top_top_yy_t + (t.moving_uplift_by_above_yt * t.above_top_yy_t + t.moving_uplift_by_top_nt * t.top_top_y_t + t.moving_uplift_by_above_nt * t.above_top_y_t + t.moving_uplift_by_all_nt * t.all_top_y_t) * 2) + t.moving_uplift_by_above_yt * (t.moving_uplift_by_above_yt * t.above_above_yy_t + (t.moving_uplift_by_top_nt * t.above_top_y_t + t.moving_uplift_by_above_nt * t.above_above_y_t + t.moving_uplift_by_all_nt * t.above_all_y_t) * 2) + t.moving_uplift_by_top_nt * (t.moving_uplift_by_top_nt * t.top_top_n_t + (t.moving_uplift_by_above_nt * t.above_top_n_t + t.moving_uplift_by_all_nt * t.all_top_n_t) * 2) + t.moving_uplift_by_above_nt * (t.moving_uplift_by_above_nt * t.above_above_n_t + t.moving_uplift_by_all_nt * t.above_all_n_t * 2) + t.moving_uplift_by_top_yc * (t.moving_uplift_by_top_yc * t.top_top_yy_c + (t.moving_uplift_by_above_yc * t.above_top_yy_c + t.moving_uplift_by_top_nc * t.top_top_y_c + t.moving_uplift_by_above_nc * t.above_top_y_c + t.moving_uplift_by_all_nc * t.all_top_y_c) * 2) + t.moving_uplift_by_above_yc * (t.moving_uplift_by_above_yc * t.above_above_yy_c + (t.moving_uplift_by_top_nc * t.above_top_y_c + t.moving_uplift_by_above_nc * t.above_above_y_c + t.moving_uplift_by_all_nc * t.above_all_y_c) * 2) + t.moving_uplift_by_top_nc * (t.moving_uplift_by_top_nc * t.top_top_n_c + (t.moving_uplift_by_above_nc * t.above_top_n_c + t.moving_uplift_by_all_nc * t.all_top_n_c) * 2) + t.moving_uplift_by_above_nc * (t.moving_uplift_by_above_nc * t.above_above_n_c + t.moving_uplift_by_all_nc * t.above_all_n_c * 2) + t.moving_uplift_by_all_nt * (t.moving_uplift_by_all_nt * t.total_n_t) + t.moving_uplift_by_all_nc * (t.moving_uplift_by_all_nc * t.total_n_c))) END END AS uplift_se,
  CASE WHEN t.problem = 0 THEN t.moving_qini END AS qini,
  CASE WHEN t.problem = 0 THEN CASE WHEN t.se_note = 0 THEN SQRT(ABS(t.top_top_yy_t + (t.moving_qini_by_top_nt * t.top_top_y_t + t.moving_qini_by_all_nt * t.all_top_y_t) * 2 + t.moving_qini_by_top_nt * (t.moving_qini_by_top_nt * t.top_top_n_t + t.moving_qini_by_all_nt * t.all_top_n_t * 2) + t.moving_qini_by_top_yc * (t.moving_qini_by_top_yc * t.top_top_yy_c + (t.moving_qini_by_top_nc * t.top_top_y_c + t.moving_qini_by_all_nc * t.all_top_y_c) * 2) + t.moving_qini_by_top_nc * (t.moving_qini_by_top_nc * t.top_top_n_c + t.moving_qini_by_all_nc * t.all_top_n_c * 2) + t.moving_qini_by_all_nt * (t.moving_qini_by_all_nt * t.total_n_t) + t.moving_qini_by_all_nc * (t.moving_qini_by_all_nc * t.total_n_c) - t.moving_qini * t.moving_qini / NULLIF(t.total_n_t + t.total_n_c, 0))) END END AS qini_se,
  CASE WHEN t.problem = 0 THEN t.height_uplift END AS cum_uplift,
  CASE WHEN t.problem = 0 THEN (t.total_y_t - t.total_n_t * COALESCE(t.total_y_c / NULLIF(t.total_n_c, 0), 0)) * ((t.cum_n_t + t.cum_n_c) / NULLIF(t.total_n_t + t.total_n_c, 0)) END AS random,
  CASE WHEN t.problem = 0 THEN CASE WHEN t.is_binary = 1 AND t.total_y_t - t.total_n_t * COALESCE(t.total_y_c / NULLIF(t.total_n_c, 0), 0) > 0 THEN MIN(t.cum_n_t + t.cum_n_c, t.total_y_t - t.total_n_t * COALESCE(t.total_y_c / NULLIF(t.total_n_c, 0), 0)) END END AS optimum_zero_downlift,
  CASE WHEN t.problem = 0 THEN CASE WHEN t.is_binary = 1 THEN CASE WHEN t.cum_n_t + t.cum_n_c - (t.total_n_t + t.total_n_c - t.total_y_c) > 0 AND t.total_y_c > 0 THEN t.total_y_t + (t.total_y_t - t.total_n_t * COALESCE(t.total_y_c / NULLIF(t.total_n_c, 0), 0) - t.total_y_t) * ((t.cum_n_t + t.cum_n_c - (t.total_n_t + t.total_n_c - t.total_y_c)) / NULLIF(t.total_y_c, 0)) ELSE MIN(t.cum_n_t + t.cum_n_c, t.total_y_t) END END END AS optimum_with_downlift,
  CASE WHEN t.problem = 0 THEN t.moving_rest END AS rest_uplift,
  CASE WHEN t.problem = 0 THEN CASE WHEN t.se_note = 0 THEN SQRT(ABS(t.moving_rest_by_all_yt * (t.moving_rest_by_all_yt * t.total_yy_t + (t.moving_rest_by_top_yt * t.all_top_yy_t + t.moving_rest_by_all_nt * t.total_y_t + t.moving_rest_by_top_nt * t.all_top_y_t) * 2) + t.moving_rest_by_top_yt * (t.moving_rest_by_top_yt * t.top_top_yy_t + (t.moving_rest_by_all_nt * t.all_top_y_t + t.moving_rest_by_top_nt * t.top_top_y_t) * 2) + t.moving_rest_by_all_nt * (t.moving_rest_by_all_nt * t.total_n_t + t.moving_rest_by_top_nt * t.all_top_n_t * 2) + t.moving_rest_by_top_nt * (t.moving_rest_by_top_nt * t.top_top_n_t) + t.moving_rest_by_all_yc * (t.moving_rest_by_all_yc * t.total_yy_c + (t.moving_rest_by_top_yc * t.all_top_yy_c + t.moving_rest_by_all_nc * t.total_y_c + t.moving_rest_by_top_nc * t.all_top_y_c) * 2) + t.moving_rest_by_top_yc * (t.moving_rest_by_top_yc * t.top_top_yy_c + (t.moving_rest_by_all_nc * t.all_top_y_c + t.moving_rest_by_top_nc * t.top_top_y_c) * 2) + t.moving_rest_by_all_nc * (t.moving_rest_by_all_nc * t.total_n_c + t.moving_rest_by_top_nc * t.all_top_n_c * 2) + t.moving_rest_by_top_nc * (t.moving_rest_by_top_nc * t.top_top_n_c))) END END AS rest_uplift_se
FROM wm_moving AS t
ORDER BY t.bin
