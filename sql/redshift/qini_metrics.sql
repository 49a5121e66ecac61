-- Qini: one row for each metric, with its standard error and interval.
-- A data error gives NULL figures, with its cause in the note column.
-- Written by warehouse-metrics for redshift.
-- It uses 10 bins. For other options, run: warehouse-metrics sql qini --help
WITH wm_source AS (
  -- Your table and columns go here, and nowhere else. Keep the names after AS.
  SELECT
    "score" AS score_1,
    "outcome" AS outcome,
    "treatment" AS treatment
  FROM "scores"
),
wm_parsed AS (
  SELECT
    t.*,
    CAST(t.score_1 AS DOUBLE PRECISION) AS score_1_value,
    COALESCE(CASE CAST(t.outcome AS VARCHAR) WHEN '0' THEN 0 WHEN '1' THEN 1 ELSE CASE WHEN CAST(t.outcome AS VARCHAR) ~* '^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity) *$' THEN CAST(CAST(t.outcome AS VARCHAR) AS DOUBLE PRECISION) END END, CASE WHEN (t.outcome IS NOT NULL) THEN CAST(CASE LOWER(TRIM(CAST(t.outcome AS VARCHAR))) WHEN '1' THEN 1 WHEN '0' THEN 0 WHEN 'yes' THEN 1 WHEN 'no' THEN 0 WHEN 'y' THEN 1 WHEN 'n' THEN 0 WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 't' THEN 1 WHEN 'f' THEN 0 WHEN '1.0' THEN 1 WHEN '0.0' THEN 0 ELSE NULL END AS DOUBLE PRECISION) END) AS outcome_value,
    COALESCE(CASE CAST(t.treatment AS VARCHAR) WHEN '0' THEN 0 WHEN '1' THEN 1 ELSE CASE WHEN CAST(t.treatment AS VARCHAR) ~* '^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity) *$' THEN CAST(CAST(t.treatment AS VARCHAR) AS DOUBLE PRECISION) END END, CASE WHEN (t.treatment IS NOT NULL) THEN CAST(CASE LOWER(TRIM(CAST(t.treatment AS VARCHAR))) WHEN '1' THEN 1 WHEN '0' THEN 0 WHEN 'yes' THEN 1 WHEN 'no' THEN 0 WHEN 'y' THEN 1 WHEN 'n' THEN 0 WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 't' THEN 1 WHEN 'f' THEN 0 WHEN '1.0' THEN 1 WHEN '0.0' THEN 0 ELSE NULL END AS DOUBLE PRECISION) END) AS treatment_value
  FROM wm_source AS t
),
wm_rows AS (
  SELECT
    t.score_1_value AS score_1,
    t.outcome_value AS outcome,
    t.treatment_value AS treated,
    CASE WHEN t.score_1_value IS NULL OR (t.score_1_value = CAST('NaN' AS DOUBLE PRECISION)) THEN 1 WHEN CASE WHEN t.treatment_value IS NULL THEN COALESCE(TRIM(CAST(t.treatment AS VARCHAR)), '') = '' ELSE (t.treatment_value = CAST('NaN' AS DOUBLE PRECISION)) END THEN 2 WHEN t.treatment_value <> 0 AND t.treatment_value <> 1 OR t.treatment_value IS NULL THEN 7 WHEN CASE WHEN t.outcome_value IS NULL THEN COALESCE(TRIM(CAST(t.outcome AS VARCHAR)), '') = '' ELSE (t.outcome_value = CAST('NaN' AS DOUBLE PRECISION)) END THEN 11 WHEN t.outcome_value IS NULL THEN 12 WHEN ABS(t.outcome_value) > 1e+300 THEN 13 ELSE 0 END AS reason
  FROM wm_parsed AS t
),
wm_scored AS (
  SELECT
    t.treated AS treated,
    t.outcome AS outcome,
    t.reason AS reason,
    t.score_1 AS score
  FROM wm_rows AS t
),
wm_celled AS (
  SELECT
    t.treated AS treated,
    t.outcome AS outcome,
    t.score AS score,
    CASE WHEN ABS(t.score) < 1e+290 AND NOT (t.reason > 0) THEN t.score * 17592186044417.0e0 - (t.score * 17592186044417.0e0 - t.score) WHEN t.reason > 0 THEN CAST(t.reason AS DOUBLE PRECISION) + 1073741825 ELSE CASE WHEN ABS(t.score) < 1e+290 THEN t.score * 17592186044417.0e0 - (t.score * 17592186044417.0e0 - t.score) ELSE t.score END END AS cell
  FROM wm_scored AS t
),
wm_cells AS (
  SELECT
    t.cell AS cell,
    SUM(t.treated) AS n_t,
    SUM(t.treated * t.outcome) AS y_t,
    CAST(COUNT(*) AS DOUBLE PRECISION) - SUM(t.treated) AS n_c,
    SUM((1 - t.treated) * t.outcome) AS y_c,
    SUM(t.treated * t.outcome * t.outcome) AS yy_t,
    SUM((1 - t.treated) * t.outcome * t.outcome) AS yy_c,
    SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) AS z_t,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) - SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) AS z_c,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS n,
    MIN(t.outcome) AS outcome_min,
    MAX(t.outcome) AS outcome_max,
    CASE WHEN t.cell <= 1073741825 OR t.cell > 1073741840 THEN CAST(COUNT(*) AS DOUBLE PRECISION) ELSE 0 END AS depth
  FROM wm_celled AS t
  GROUP BY t.cell
),
wm_placed_cells AS (
  SELECT
    t.*,
    SUM(t.depth) OVER (ORDER BY t.score_max DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.depth AS above,
    SUM(t.depth) OVER () AS total_depth,
    SUM(t.depth) OVER () AS total_rows
  FROM wm_cells AS t
),
wm_gridded_cells AS (
  SELECT
    t.*,
    LEAST(10, GREATEST(t.total_rows, 1)) AS bins,
    FLOOR(GREATEST(t.total_rows, 1) / LEAST(10, GREATEST(t.total_rows, 1))) AS bin_size,
    GREATEST(t.total_rows, 1) - FLOOR(GREATEST(t.total_rows, 1) / LEAST(10, GREATEST(t.total_rows, 1))) * LEAST(10, GREATEST(t.total_rows, 1)) AS longer_bins,
    GREATEST(t.total_depth, 1e-300) * 2 / SQRT(ABS(GREATEST(t.total_rows, 1))) AS reach
  FROM wm_placed_cells AS t
),
wm_gauged_cells AS (
  SELECT
    t.*,
    GREATEST((t.above - t.total_depth * 1e-11) / (t.bin_size + 1), (t.above - t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS top_place,
    GREATEST((t.above + t.depth + t.total_depth * 1e-11) / (t.bin_size + 1), (t.above + t.depth + t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS bottom_place
  FROM wm_gridded_cells AS t
),
wm_windowed_cells AS (
  SELECT
    t.*,
    LEAST(t.reach / CASE WHEN t.top_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS top_place_window,
    LEAST(t.reach / CASE WHEN t.bottom_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS bottom_place_window
  FROM wm_gauged_cells AS t
),
wm_judged_cells AS (
  SELECT
    t.*,
    t.depth > 0 AND FLOOR(t.top_place - t.top_place_window) + FLOOR(t.top_place) + FLOOR(t.top_place + t.top_place_window) < FLOOR(t.bottom_place - t.bottom_place_window) + FLOOR(t.bottom_place) + FLOOR(t.bottom_place + t.bottom_place_window) AND t.score_min < t.score_max AS is_open
  FROM wm_windowed_cells AS t
),
wm_closed_cells AS (
  SELECT
    t.*
  FROM wm_judged_cells AS t
  WHERE NOT (t.is_open)
),
wm_open_cells AS (
  SELECT
    t.cell AS cell,
    t.above AS above,
    t.total_depth AS total_depth,
    t.total_rows AS total_rows,
    t.score_min AS score_min,
    t.score_max AS score_max,
    CAST(ROW_NUMBER() OVER (ORDER BY t.score_max DESC) - 1 AS INTEGER) AS block_number,
    POWER(2, 53 - LEAST(FLOOR(LN(GREATEST(t.n * (t.depth * 30 / t.total_depth + 1), 260)) * 0.72e0) - 2, 16)) + 1 AS splitter
  FROM wm_judged_cells AS t
  WHERE t.is_open
),
wm_rows_of_open_cells AS (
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
  INNER JOIN wm_open_cells AS r
    ON t.cell = r.cell
),
wm_subcells AS (
  SELECT
    t.cell AS cell,
    t.parent AS parent,
    t.part AS part,
    SUM(t.treated) AS n_t,
    SUM(t.treated * t.outcome) AS y_t,
    CAST(COUNT(*) AS DOUBLE PRECISION) - SUM(t.treated) AS n_c,
    SUM((1 - t.treated) * t.outcome) AS y_c,
    SUM(t.treated * t.outcome * t.outcome) AS yy_t,
    SUM((1 - t.treated) * t.outcome * t.outcome) AS yy_c,
    SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) AS z_t,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) - SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) AS z_c,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS n,
    MIN(t.outcome) AS outcome_min,
    MAX(t.outcome) AS outcome_max,
    MAX(t.total_depth) AS total_depth,
    MAX(t.total_rows) AS total_rows,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS depth,
    MAX(t.above) AS parent_above
  FROM wm_rows_of_open_cells AS t
  GROUP BY t.cell, t.parent, t.part
),
wm_placed_subcells AS (
  SELECT
    t.*,
    t.parent_above + (SUM(t.depth) OVER (PARTITION BY t.parent ORDER BY t.score_max DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.depth) AS above
  FROM wm_subcells AS t
),
wm_gridded_subcells AS (
  SELECT
    t.*,
    LEAST(10, GREATEST(t.total_rows, 1)) AS bins,
    FLOOR(GREATEST(t.total_rows, 1) / LEAST(10, GREATEST(t.total_rows, 1))) AS bin_size,
    GREATEST(t.total_rows, 1) - FLOOR(GREATEST(t.total_rows, 1) / LEAST(10, GREATEST(t.total_rows, 1))) * LEAST(10, GREATEST(t.total_rows, 1)) AS longer_bins,
    GREATEST(t.total_depth, 1e-300) * 2 / SQRT(ABS(GREATEST(t.total_rows, 1))) AS reach
  FROM wm_placed_subcells AS t
),
wm_gauged_subcells AS (
  SELECT
    t.*,
    GREATEST((t.above - t.total_depth * 1e-11) / (t.bin_size + 1), (t.above - t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS top_place,
    GREATEST((t.above + t.depth + t.total_depth * 1e-11) / (t.bin_size + 1), (t.above + t.depth + t.total_depth * 1e-11 - t.longer_bins) / t.bin_size) AS bottom_place
  FROM wm_gridded_subcells AS t
),
wm_windowed_subcells AS (
  SELECT
    t.*,
    LEAST(t.reach / CASE WHEN t.top_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS top_place_window,
    LEAST(t.reach / CASE WHEN t.bottom_place < t.longer_bins THEN t.bin_size + 1 ELSE t.bin_size END, 1) AS bottom_place_window
  FROM wm_gauged_subcells AS t
),
wm_judged_subcells AS (
  SELECT
    t.*,
    t.depth > 0 AND FLOOR(t.top_place - t.top_place_window) + FLOOR(t.top_place) + FLOOR(t.top_place + t.top_place_window) < FLOOR(t.bottom_place - t.bottom_place_window) + FLOOR(t.bottom_place) + FLOOR(t.bottom_place + t.bottom_place_window) AND t.score_min < t.score_max AS is_open
  FROM wm_windowed_subcells AS t
),
wm_closed_subcells AS (
  SELECT
    t.*
  FROM wm_judged_subcells AS t
  WHERE NOT (t.is_open)
),
wm_open_subcells AS (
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
  INNER JOIN wm_open_subcells AS r
    ON t.cell = r.cell
    AND t.parent = r.parent
    AND t.part = r.part
),
wm_scores AS (
  SELECT
    t.cell AS cell,
    t.parent AS parent,
    t.score AS tied_score,
    SUM(t.treated) AS n_t,
    SUM(t.treated * t.outcome) AS y_t,
    CAST(COUNT(*) AS DOUBLE PRECISION) - SUM(t.treated) AS n_c,
    SUM((1 - t.treated) * t.outcome) AS y_c,
    SUM(t.treated * t.outcome * t.outcome) AS yy_t,
    SUM((1 - t.treated) * t.outcome * t.outcome) AS yy_c,
    SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) AS z_t,
    SUM(CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) - SUM(t.treated * CAST(CAST(t.outcome <> 0 AS INTEGER) AS DOUBLE PRECISION)) AS z_c,
    MIN(t.score) AS score_min,
    MAX(t.score) AS score_max,
    SUM(t.score) AS score_sum,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS n,
    MIN(t.outcome) AS outcome_min,
    MAX(t.outcome) AS outcome_max,
    MAX(t.total_depth) AS total_depth,
    MAX(t.total_rows) AS total_rows,
    CAST(COUNT(*) AS DOUBLE PRECISION) AS depth,
    MAX(t.above) AS parent_above
  FROM wm_rows_of_open_subcells AS t
  GROUP BY t.cell, t.parent, t.score
),
wm_placed_scores AS (
  SELECT
    t.*,
    t.parent_above + (SUM(t.depth) OVER (PARTITION BY t.parent ORDER BY t.score_max DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - t.depth) AS above
  FROM wm_scores AS t
),
wm_gridded_scores AS (
  SELECT
    t.*,
    LEAST(10, GREATEST(t.total_rows, 1)) AS bins,
    FLOOR(GREATEST(t.total_rows, 1) / LEAST(10, GREATEST(t.total_rows, 1))) AS bin_size,
    GREATEST(t.total_rows, 1) - FLOOR(GREATEST(t.total_rows, 1) / LEAST(10, GREATEST(t.total_rows, 1))) * LEAST(10, GREATEST(t.total_rows, 1)) AS longer_bins,
    GREATEST(t.total_depth, 1e-300) * 2 / SQRT(ABS(GREATEST(t.total_rows, 1))) AS reach
  FROM wm_placed_scores AS t
),
wm_blocks AS (
  SELECT t.cell, t.n_t, t.y_t, t.n_c, t.y_c, t.yy_t, t.yy_c, t.z_t, t.z_c, t.score_min, t.score_max, t.score_sum, t.n, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_closed_cells AS t
  UNION ALL
  SELECT t.cell, t.n_t, t.y_t, t.n_c, t.y_c, t.yy_t, t.yy_c, t.z_t, t.z_c, t.score_min, t.score_max, t.score_sum, t.n, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_closed_subcells AS t
  UNION ALL
  SELECT t.cell, t.n_t, t.y_t, t.n_c, t.y_c, t.yy_t, t.yy_c, t.z_t, t.z_c, t.score_min, t.score_max, t.score_sum, t.n, t.outcome_min, t.outcome_max, t.depth, t.above, t.total_depth, t.total_rows, t.reach, t.bins, t.bin_size, t.longer_bins
  FROM wm_gridded_scores AS t
),
wm_trimmed AS (
  SELECT
    t.*,
    t.above + LEAST(t.total_depth * 1e-11, t.depth / 4) AS top_end,
    t.above + t.depth - LEAST(t.total_depth * 1e-11, t.depth / 4) AS bottom_end
  FROM wm_blocks AS t
),
wm_located AS (
  SELECT
    t.*,
    CAST(CASE WHEN t.depth > 0 THEN LEAST(FLOOR(GREATEST(t.top_end / (t.bin_size + 1), (t.top_end - t.longer_bins) / t.bin_size)) + 1, t.bins) ELSE 1 END AS INTEGER) AS first_bin,
    CAST(CASE WHEN t.depth > 0 THEN LEAST(FLOOR(GREATEST(t.bottom_end / (t.bin_size + 1), (t.bottom_end - t.longer_bins) / t.bin_size)) + 1, t.bins) ELSE 1 END AS INTEGER) AS last_bin
  FROM wm_trimmed AS t
),
wm_pieces AS (
  SELECT
    t.*,
    s.value AS bin
  FROM wm_located AS t
  INNER JOIN (SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS value FROM (SELECT 0 AS d UNION ALL SELECT 1 AS d UNION ALL SELECT 2 AS d UNION ALL SELECT 3 AS d UNION ALL SELECT 4 AS d UNION ALL SELECT 5 AS d UNION ALL SELECT 6 AS d UNION ALL SELECT 7 AS d UNION ALL SELECT 8 AS d UNION ALL SELECT 9 AS d) AS a CROSS JOIN (SELECT 0 AS d UNION ALL SELECT 1 AS d UNION ALL SELECT 2 AS d UNION ALL SELECT 3 AS d UNION ALL SELECT 4 AS d UNION ALL SELECT 5 AS d UNION ALL SELECT 6 AS d UNION ALL SELECT 7 AS d UNION ALL SELECT 8 AS d UNION ALL SELECT 9 AS d) AS b CROSS JOIN (SELECT 0 AS d UNION ALL SELECT 1 AS d UNION ALL SELECT 2 AS d UNION ALL SELECT 3 AS d UNION ALL SELECT 4 AS d UNION ALL SELECT 5 AS d UNION ALL SELECT 6 AS d UNION ALL SELECT 7 AS d UNION ALL SELECT 8 AS d UNION ALL SELECT 9 AS d) AS c CROSS JOIN (SELECT 0 AS d UNION ALL SELECT 1 AS d UNION ALL SELECT 2 AS d UNION ALL SELECT 3 AS d UNION ALL SELECT 4 AS d UNION ALL SELECT 5 AS d UNION ALL SELECT 6 AS d UNION ALL SELECT 7 AS d UNION ALL SELECT 8 AS d UNION ALL SELECT 9 AS d) AS e) AS s ON s.value BETWEEN t.first_bin AND t.last_bin
),
wm_piece_edges AS (
  SELECT
    t.*,
    (CAST(t.bin AS DOUBLE PRECISION) - 1) * t.bin_size + LEAST(CAST(t.bin AS DOUBLE PRECISION) - 1, t.longer_bins) AS bin_start,
    CAST(t.bin AS DOUBLE PRECISION) * t.bin_size + LEAST(CAST(t.bin AS DOUBLE PRECISION), t.longer_bins) AS bin_end
  FROM wm_pieces AS t
),
wm_piece_ends AS (
  SELECT
    t.*,
    CASE WHEN t.bin = t.first_bin THEN t.above ELSE t.bin_start END AS piece_start,
    CASE WHEN t.bin = t.last_bin THEN t.above + t.depth ELSE t.bin_end END AS piece_stop
  FROM wm_piece_edges AS t
),
wm_shared_pieces AS (
  SELECT
    t.*,
    t.bin < t.last_bin AS spans_edge,
    CASE WHEN t.depth = 0 THEN NULL WHEN t.first_bin = t.last_bin THEN 1 ELSE (t.piece_stop - t.piece_start) / t.depth END AS share,
    GREATEST(LEAST(t.piece_stop, t.bin_start + t.reach) - t.piece_start, 0) / NULLIF(t.depth, 0) AS head,
    GREATEST(t.piece_stop - GREATEST(t.piece_start, t.bin_end - t.reach), 0) / NULLIF(t.depth, 0) AS tail
  FROM wm_piece_ends AS t
),
wm_bins AS (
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
wm_cumulative AS (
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
wm_curves AS (
  SELECT
    t.*,
    t.cum_y_t - t.cum_n_t * COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) AS height_qini,
    (t.cum_n_t + t.cum_n_c) * (COALESCE(t.cum_y_t / NULLIF(t.cum_n_t, 0), 0) - COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0)) AS height_uplift
  FROM wm_cumulative AS t
),
wm_trapezoids AS (
  SELECT
    t.*,
    (t.height_qini + COALESCE(LAG(t.height_qini) OVER (ORDER BY t.bin), 0)) / 2 AS mid_qini,
    (t.height_uplift + COALESCE(LAG(t.height_uplift) OVER (ORDER BY t.bin), 0)) / 2 AS mid_uplift
  FROM wm_curves AS t
),
wm_areas AS (
  SELECT
    t.*,
    SUM((t.n_t + t.n_c) * t.mid_qini) OVER () AS area_qini,
    SUM((t.n_t + t.n_c) * t.mid_uplift) OVER () AS area_uplift
  FROM wm_trapezoids AS t
),
wm_summary AS (
  SELECT
    t.*
  FROM wm_areas AS t
),
wm_edges AS (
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
wm_totals AS (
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
wm_outcome_type AS (
  SELECT
    t.*,
    CASE WHEN (COALESCE(t.lowest_outcome, 0) + COALESCE(t.highest_outcome, 0)) * (t.overall_y_t + t.overall_y_c) - (t.overall_yy_t + t.overall_yy_c) - COALESCE(t.lowest_outcome, 0) * COALESCE(t.highest_outcome, 0) * (t.overall_n_t + t.overall_n_c) <= (t.overall_yy_t + t.overall_yy_c) * 1e-12 AND ((COALESCE(t.lowest_outcome, 0) = 0 OR COALESCE(t.lowest_outcome, 0) = 1) AND (COALESCE(t.highest_outcome, 0) = 0 OR COALESCE(t.highest_outcome, 0) = 1)) THEN 1 ELSE 0 END AS is_binary,
    CASE WHEN (COALESCE(t.lowest_outcome, 0) + COALESCE(t.highest_outcome, 0)) * (t.overall_y_t + t.overall_y_c) - (t.overall_yy_t + t.overall_yy_c) - COALESCE(t.lowest_outcome, 0) * COALESCE(t.highest_outcome, 0) * (t.overall_n_t + t.overall_n_c) <= (t.overall_yy_t + t.overall_yy_c) * 1e-12 AND (COALESCE(t.lowest_outcome, 0) <> 0 AND COALESCE(t.highest_outcome, 0) <> 0 AND COALESCE(t.highest_outcome, 0) - COALESCE(t.lowest_outcome, 0) > ABS(COALESCE(t.highest_outcome, 0)) * 0.0001e0) THEN 1 ELSE 0 END AS two_labels
  FROM wm_totals AS t
),
wm_verdicts AS (
  SELECT
    t.*,
    CASE WHEN t.overall_bad_treatment > 0 THEN 2 WHEN t.overall_null_outcome > 0 THEN 6 WHEN t.overall_bad_outcome > 0 THEN 7 WHEN t.overall_infinite_outcome > 0 THEN 8 WHEN t.overall_n_t + t.overall_n_c = 0 THEN 14 WHEN MAX(t.lost_rows) OVER () > 0.5e0 THEN 15 WHEN t.two_labels = 1 THEN 16 ELSE 0 END AS problem,
    CASE WHEN t.overall_bad_treatment > 0 THEN t.overall_bad_treatment WHEN t.overall_null_outcome > 0 THEN t.overall_null_outcome WHEN t.overall_bad_outcome > 0 THEN t.overall_bad_outcome WHEN t.overall_infinite_outcome > 0 THEN t.overall_infinite_outcome ELSE 0 END AS problem_rows,
    CASE WHEN (t.total_z_t < 9.5e0 OR t.is_binary = 1 AND t.total_n_t - t.total_z_t < 9.5e0 OR t.total_z_c < 9.5e0 OR t.is_binary = 1 AND t.total_n_c - t.total_z_c < 9.5e0) AND t.is_binary = 1 THEN 1 WHEN t.total_z_t < 9.5e0 OR t.is_binary = 1 AND t.total_n_t - t.total_z_t < 9.5e0 OR t.total_z_c < 9.5e0 OR t.is_binary = 1 AND t.total_n_c - t.total_z_c < 9.5e0 THEN 2 WHEN t.outcome_range > 0 AND (t.total_y_t + t.total_y_c) * (t.total_y_t + t.total_y_c) > (t.total_n_t + t.total_n_c) * 0.999999999e0 * (t.total_yy_t + t.total_yy_c) THEN 3 ELSE 0 END AS se_note
  FROM wm_outcome_type AS t
),
wm_slopes AS (
  SELECT
    t.*,
    (t.n_t + t.n_c + COALESCE(LEAD(t.n_t + t.n_c) OVER (ORDER BY t.bin), 0)) / 2 AS span,
    1 AS slope_qini_yt,
    -COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) AS slope_qini_nt,
    -(t.cum_n_t * COALESCE(1 / NULLIF(t.cum_n_c, 0), 0)) AS slope_qini_yc,
    -(t.cum_n_t * COALESCE(-(t.cum_y_c / NULLIF(t.cum_n_c, 0)) / NULLIF(t.cum_n_c, 0), 0)) AS slope_qini_nc,
    COALESCE(t.cum_y_t / NULLIF(t.cum_n_t, 0), 0) - COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) + (t.cum_n_t + t.cum_n_c) * COALESCE(-(t.cum_y_t / NULLIF(t.cum_n_t, 0)) / NULLIF(t.cum_n_t, 0), 0) AS slope_uplift_nt,
    COALESCE(t.cum_y_t / NULLIF(t.cum_n_t, 0), 0) - COALESCE(t.cum_y_c / NULLIF(t.cum_n_c, 0), 0) + (t.cum_n_t + t.cum_n_c) * -COALESCE(-(t.cum_y_c / NULLIF(t.cum_n_c, 0)) / NULLIF(t.cum_n_c, 0), 0) AS slope_uplift_nc,
    (t.cum_n_t + t.cum_n_c) * COALESCE(1 / NULLIF(t.cum_n_t, 0), 0) AS slope_uplift_yt,
    (t.cum_n_t + t.cum_n_c) * -COALESCE(1 / NULLIF(t.cum_n_c, 0), 0) AS slope_uplift_yc
  FROM wm_verdicts AS t
),
wm_drifts AS (
  SELECT
    t.*,
    t.slope_qini_nt * t.edge_n_t + t.slope_qini_yt * t.edge_y_t + t.slope_qini_nc * t.edge_n_c + t.slope_qini_yc * t.edge_y_c AS drift_qini,
    t.slope_uplift_nt * t.edge_n_t + t.slope_uplift_yt * t.edge_y_t + t.slope_uplift_nc * t.edge_n_c + t.slope_uplift_yc * t.edge_y_c AS drift_uplift
  FROM wm_slopes AS t
),
wm_pulls AS (
  SELECT
    t.*,
    (SUM(t.span * t.drift_qini * (t.cum_n_t + t.cum_n_c)) OVER () + t.area_qini) / NULLIF(t.total_n_t + t.total_n_c, 0) AS stretch_qini,
    SUM(t.span * (t.slope_qini_nt + -t.drift_qini)) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_qini_nt,
    SUM(t.span * (t.slope_qini_nt + -t.drift_qini) * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_qini_nt,
    SUM(t.span * t.slope_qini_yt) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_qini_yt,
    SUM(t.span * t.slope_qini_yt * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_qini_yt,
    SUM(t.span * (t.slope_qini_nc + -t.drift_qini)) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_qini_nc,
    SUM(t.span * (t.slope_qini_nc + -t.drift_qini) * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_qini_nc,
    SUM(t.span * t.slope_qini_yc) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_qini_yc,
    SUM(t.span * t.slope_qini_yc * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_qini_yc,
    (SUM(t.span * t.drift_uplift * (t.cum_n_t + t.cum_n_c)) OVER () + t.area_uplift) / NULLIF(t.total_n_t + t.total_n_c, 0) AS stretch_uplift,
    SUM(t.span * (t.slope_uplift_nt + -t.drift_uplift)) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_uplift_nt,
    SUM(t.span * (t.slope_uplift_nt + -t.drift_uplift) * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_uplift_nt,
    SUM(t.span * t.slope_uplift_yt) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_uplift_yt,
    SUM(t.span * t.slope_uplift_yt * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_uplift_yt,
    SUM(t.span * (t.slope_uplift_nc + -t.drift_uplift)) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_uplift_nc,
    SUM(t.span * (t.slope_uplift_nc + -t.drift_uplift) * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_uplift_nc,
    SUM(t.span * t.slope_uplift_yc) OVER (ORDER BY t.bin DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS pull_uplift_yc,
    SUM(t.span * t.slope_uplift_yc * (1 - t.tie_share)) OVER (PARTITION BY t.tie_first_bin) AS lost_uplift_yc
  FROM wm_drifts AS t
),
wm_coefficients AS (
  SELECT
    t.*,
    t.pull_qini_nt + t.stretch_qini AS own_qini_nt,
    t.pull_qini_yt AS own_qini_yt,
    t.pull_qini_nc + t.stretch_qini AS own_qini_nc,
    t.pull_qini_yc AS own_qini_yc,
    t.pull_qini_nt + t.stretch_qini + -t.lost_qini_nt AS tied_qini_nt,
    t.pull_qini_yt + -t.lost_qini_yt AS tied_qini_yt,
    t.pull_qini_nc + t.stretch_qini + -t.lost_qini_nc AS tied_qini_nc,
    t.pull_qini_yc + -t.lost_qini_yc AS tied_qini_yc,
    t.pull_uplift_nt + t.stretch_uplift AS own_uplift_nt,
    t.pull_uplift_yt AS own_uplift_yt,
    t.pull_uplift_nc + t.stretch_uplift AS own_uplift_nc,
    t.pull_uplift_yc AS own_uplift_yc,
    t.pull_uplift_nt + t.stretch_uplift + -t.lost_uplift_nt AS tied_uplift_nt,
    t.pull_uplift_yt + -t.lost_uplift_yt AS tied_uplift_yt,
    t.pull_uplift_nc + t.stretch_uplift + -t.lost_uplift_nc AS tied_uplift_nc,
    t.pull_uplift_yc + -t.lost_uplift_yc AS tied_uplift_yc,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_n_t ELSE 0 END AS started_n_t,
    t.n_t - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_n_t ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_n_t) AS whole_n_t,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_y_t ELSE 0 END AS started_y_t,
    t.y_t - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_y_t ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_y_t) AS whole_y_t,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_yy_t ELSE 0 END AS started_yy_t,
    t.yy_t - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_yy_t ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_yy_t) AS whole_yy_t,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_n_c ELSE 0 END AS started_n_c,
    t.n_c - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_n_c ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_n_c) AS whole_n_c,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_y_c ELSE 0 END AS started_y_c,
    t.y_c - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_y_c ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_y_c) AS whole_y_c,
    CASE WHEN t.tie_first_bin = t.bin THEN t.tie_yy_c ELSE 0 END AS started_yy_c,
    t.yy_c - (t.tie_share * CASE WHEN t.tie_first_bin = t.bin THEN t.tie_yy_c ELSE 0 END + (CASE WHEN t.tie_first_bin > 0 AND t.tie_first_bin < t.bin THEN t.tie_share ELSE 1 END - t.above_tie_share) * t.above_tie_yy_c) AS whole_yy_c
  FROM wm_pulls AS t
),
wm_groups AS (
  SELECT
    SUM(t.own_qini_nt * (t.own_qini_nt * t.whole_n_t + t.own_qini_yt * t.whole_y_t * 2) + t.own_qini_yt * (t.own_qini_yt * t.whole_yy_t) + t.own_qini_nc * (t.own_qini_nc * t.whole_n_c + t.own_qini_yc * t.whole_y_c * 2) + t.own_qini_yc * (t.own_qini_yc * t.whole_yy_c) + (t.tied_qini_nt * (t.tied_qini_nt * t.started_n_t + t.tied_qini_yt * t.started_y_t * 2) + t.tied_qini_yt * (t.tied_qini_yt * t.started_yy_t) + t.tied_qini_nc * (t.tied_qini_nc * t.started_n_c + t.tied_qini_yc * t.started_y_c * 2) + t.tied_qini_yc * (t.tied_qini_yc * t.started_yy_c))) AS square_qini,
    SUM(t.own_qini_nt * t.whole_n_t + t.own_qini_yt * t.whole_y_t + (t.tied_qini_nt * t.started_n_t + t.tied_qini_yt * t.started_y_t)) AS cross_qini_nt,
    SUM(t.own_qini_nt * t.whole_y_t + t.own_qini_yt * t.whole_yy_t + (t.tied_qini_nt * t.started_y_t + t.tied_qini_yt * t.started_yy_t)) AS cross_qini_yt,
    SUM(t.own_qini_nc * t.whole_n_c + t.own_qini_yc * t.whole_y_c + (t.tied_qini_nc * t.started_n_c + t.tied_qini_yc * t.started_y_c)) AS cross_qini_nc,
    SUM(t.own_qini_nc * t.whole_y_c + t.own_qini_yc * t.whole_yy_c + (t.tied_qini_nc * t.started_y_c + t.tied_qini_yc * t.started_yy_c)) AS cross_qini_yc,
    SUM(t.own_uplift_nt * (t.own_uplift_nt * t.whole_n_t + t.own_uplift_yt * t.whole_y_t * 2) + t.own_uplift_yt * (t.own_uplift_yt * t.whole_yy_t) + t.own_uplift_nc * (t.own_uplift_nc * t.whole_n_c + t.own_uplift_yc * t.whole_y_c * 2) + t.own_uplift_yc * (t.own_uplift_yc * t.whole_yy_c) + (t.tied_uplift_nt * (t.tied_uplift_nt * t.started_n_t + t.tied_uplift_yt * t.started_y_t * 2) + t.tied_uplift_yt * (t.tied_uplift_yt * t.started_yy_t) + t.tied_uplift_nc * (t.tied_uplift_nc * t.started_n_c + t.tied_uplift_yc * t.started_y_c * 2) + t.tied_uplift_yc * (t.tied_uplift_yc * t.started_yy_c))) AS square_uplift,
    SUM(t.own_uplift_nt * t.whole_n_t + t.own_uplift_yt * t.whole_y_t + (t.tied_uplift_nt * t.started_n_t + t.tied_uplift_yt * t.started_y_t)) AS cross_uplift_nt,
    SUM(t.own_uplift_nt * t.whole_y_t + t.own_uplift_yt * t.whole_yy_t + (t.tied_uplift_nt * t.started_y_t + t.tied_uplift_yt * t.started_yy_t)) AS cross_uplift_yt,
    SUM(t.own_uplift_nc * t.whole_n_c + t.own_uplift_yc * t.whole_y_c + (t.tied_uplift_nc * t.started_n_c + t.tied_uplift_yc * t.started_y_c)) AS cross_uplift_nc,
    SUM(t.own_uplift_nc * t.whole_y_c + t.own_uplift_yc * t.whole_yy_c + (t.tied_uplift_nc * t.started_y_c + t.tied_uplift_yc * t.started_yy_c)) AS cross_uplift_yc,
    SUM(CASE WHEN t.bin > 0 THEN 1 ELSE 0 END) AS bins,
    SUM(((1 - t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0)) * t.n_t - t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0) * t.n_c) * ((1 - t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0)) * t.n_t - t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0) * t.n_c) / NULLIF(((1 - t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0)) * (1 - t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0)) * t.total_n_t + t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0) * (t.total_n_t / NULLIF(t.total_n_t + t.total_n_c, 0)) * t.total_n_c) * GREATEST(COALESCE((t.n_t + t.n_c) / NULLIF(t.total_n_t + t.total_n_c, 0), 0), COALESCE((t.n_t + t.n_c) / NULLIF(t.total_n_t + t.total_n_c, 0), 0)), 0)) AS imbalance,
    MAX(t.total_n_t) AS total_n_t,
    MAX(t.total_y_t) AS total_y_t,
    MAX(t.total_n_c) AS total_n_c,
    MAX(t.total_y_c) AS total_y_c,
    MAX(t.area_qini) AS area_qini,
    MAX(t.area_uplift) AS area_uplift,
    MAX(t.total_yy_t) AS total_yy_t,
    MAX(t.total_yy_c) AS total_yy_c,
    MAX(t.total_z_t) AS total_z_t,
    MAX(t.total_z_c) AS total_z_c,
    MAX(t.overall_n_t) AS overall_n_t,
    MAX(t.overall_y_t) AS overall_y_t,
    MAX(t.overall_yy_t) AS overall_yy_t,
    MAX(t.overall_n_c) AS overall_n_c,
    MAX(t.overall_y_c) AS overall_y_c,
    MAX(t.overall_yy_c) AS overall_yy_c,
    MAX(t.overall_missing_score) AS overall_missing_score,
    MAX(t.overall_missing_treatment) AS overall_missing_treatment,
    MAX(t.overall_bad_treatment) AS overall_bad_treatment,
    MAX(t.overall_null_outcome) AS overall_null_outcome,
    MAX(t.overall_bad_outcome) AS overall_bad_outcome,
    MAX(t.overall_infinite_outcome) AS overall_infinite_outcome,
    MAX(t.is_binary) AS is_binary,
    MAX(t.problem) AS problem,
    MAX(t.problem_rows) AS problem_rows,
    MAX(t.se_note) AS se_note,
    MAX(t.score_max) AS best_score,
    MAX(-t.score_min) AS negated_worst_score
  FROM wm_coefficients AS t
),
wm_parts AS (
  SELECT
    t.*,
    t.total_n_t * (t.total_y_t / NULLIF(t.total_n_t, 0) - t.total_y_c / NULLIF(t.total_n_c, 0)) AS parts_incremental,
    t.total_y_t / NULLIF(t.total_n_t, 0) - t.total_y_c / NULLIF(t.total_n_c, 0) + t.total_n_t * (-(t.total_y_t / NULLIF(t.total_n_t, 0)) / NULLIF(t.total_n_t, 0)) AS parts_incremental_by_nt,
    t.total_n_t * (1 / NULLIF(t.total_n_t, 0)) AS parts_incremental_by_yt,
    t.total_n_t * -(1 / NULLIF(t.total_n_c, 0)) AS parts_incremental_by_yc,
    t.total_n_t * -(-(t.total_y_c / NULLIF(t.total_n_c, 0)) / NULLIF(t.total_n_c, 0)) AS parts_incremental_by_nc,
    t.area_qini / NULLIF((t.total_n_t + t.total_n_c) * t.total_n_t, 0) - (t.total_y_t / NULLIF(t.total_n_t, 0) - t.total_y_c / NULLIF(t.total_n_c, 0)) * 0.5e0 AS parts_qini,
    1 / NULLIF((t.total_n_t + t.total_n_c) * t.total_n_t, 0) AS parts_qini_by_qini,
    -(t.area_qini / NULLIF((t.total_n_t + t.total_n_c) * t.total_n_t, 0)) * (t.total_n_t + (t.total_n_t + t.total_n_c)) / NULLIF((t.total_n_t + t.total_n_c) * t.total_n_t, 0) + -(-(t.total_y_t / NULLIF(t.total_n_t, 0)) / NULLIF(t.total_n_t, 0) * 0.5e0) AS parts_qini_by_nt,
    -(t.area_qini / NULLIF((t.total_n_t + t.total_n_c) * t.total_n_t, 0)) * t.total_n_t / NULLIF((t.total_n_t + t.total_n_c) * t.total_n_t, 0) + -(-(-(t.total_y_c / NULLIF(t.total_n_c, 0)) / NULLIF(t.total_n_c, 0)) * 0.5e0) AS parts_qini_by_nc,
    -(1 / NULLIF(t.total_n_t, 0) * 0.5e0) AS parts_qini_by_yt,
    -(-(1 / NULLIF(t.total_n_c, 0)) * 0.5e0) AS parts_qini_by_yc,
    t.area_uplift / NULLIF((t.total_n_t + t.total_n_c) * (t.total_n_t + t.total_n_c), 0) - (t.total_y_t / NULLIF(t.total_n_t, 0) - t.total_y_c / NULLIF(t.total_n_c, 0)) * 0.5e0 AS parts_auuc,
    1 / NULLIF((t.total_n_t + t.total_n_c) * (t.total_n_t + t.total_n_c), 0) AS parts_auuc_by_uplift,
    -(t.area_uplift / NULLIF((t.total_n_t + t.total_n_c) * (t.total_n_t + t.total_n_c), 0)) * (t.total_n_t + t.total_n_c + (t.total_n_t + t.total_n_c)) / NULLIF((t.total_n_t + t.total_n_c) * (t.total_n_t + t.total_n_c), 0) + -(-(t.total_y_t / NULLIF(t.total_n_t, 0)) / NULLIF(t.total_n_t, 0) * 0.5e0) AS parts_auuc_by_nt,
    -(t.area_uplift / NULLIF((t.total_n_t + t.total_n_c) * (t.total_n_t + t.total_n_c), 0)) * (t.total_n_t + t.total_n_c + (t.total_n_t + t.total_n_c)) / NULLIF((t.total_n_t + t.total_n_c) * (t.total_n_t + t.total_n_c), 0) + -(-(-(t.total_y_c / NULLIF(t.total_n_c, 0)) / NULLIF(t.total_n_c, 0)) * 0.5e0) AS parts_auuc_by_nc,
    -(1 / NULLIF(t.total_n_t, 0) * 0.5e0) AS parts_auuc_by_yt,
    -(-(1 / NULLIF(t.total_n_c, 0)) * 0.5e0) AS parts_auuc_by_yc,
    t.total_n_t * (t.total_y_t / NULLIF(t.total_n_t, 0)) AS parts_helped,
    t.total_y_t / NULLIF(t.total_n_t, 0) + t.total_n_t * (-(t.total_y_t / NULLIF(t.total_n_t, 0)) / NULLIF(t.total_n_t, 0)) AS parts_helped_by_nt,
    t.total_n_t * (1 / NULLIF(t.total_n_t, 0)) AS parts_helped_by_yt,
    t.total_n_c * (t.total_y_c / NULLIF(t.total_n_c, 0)) AS parts_harmed,
    t.total_y_c / NULLIF(t.total_n_c, 0) + t.total_n_c * (-(t.total_y_c / NULLIF(t.total_n_c, 0)) / NULLIF(t.total_n_c, 0)) AS parts_harmed_by_nc,
    t.total_n_c * (1 / NULLIF(t.total_n_c, 0)) AS parts_harmed_by_yc
  FROM wm_groups AS t
),
wm_optima AS (
  SELECT
    t.*,
    t.parts_qini * (t.total_n_t + t.total_n_c) * t.total_n_t AS optima_area,
    t.total_n_t * ((t.total_n_t + t.total_n_c) * t.parts_qini_by_qini) AS optima_area_by_qini,
    t.total_n_t * ((t.total_n_t + t.total_n_c) * t.parts_qini_by_nt + t.parts_qini) + t.parts_qini * (t.total_n_t + t.total_n_c) AS optima_area_by_nt,
    t.total_n_t * ((t.total_n_t + t.total_n_c) * t.parts_qini_by_nc + t.parts_qini) AS optima_area_by_nc,
    t.total_n_t * ((t.total_n_t + t.total_n_c) * t.parts_qini_by_yt) AS optima_area_by_yt,
    t.total_n_t * ((t.total_n_t + t.total_n_c) * t.parts_qini_by_yc) AS optima_area_by_yc,
    t.parts_incremental * (t.total_n_t + t.total_n_c - t.parts_incremental) * 0.5e0 AS optima_zero,
    ((t.total_n_t + t.total_n_c - t.parts_incremental) * t.parts_incremental_by_nt + t.parts_incremental * (-t.parts_incremental_by_nt + 1)) * 0.5e0 AS optima_zero_by_nt,
    ((t.total_n_t + t.total_n_c - t.parts_incremental) * t.parts_incremental_by_yt + t.parts_incremental * -t.parts_incremental_by_yt) * 0.5e0 AS optima_zero_by_yt,
    ((t.total_n_t + t.total_n_c - t.parts_incremental) * t.parts_incremental_by_yc + t.parts_incremental * -t.parts_incremental_by_yc) * 0.5e0 AS optima_zero_by_yc,
    ((t.total_n_t + t.total_n_c - t.parts_incremental) * t.parts_incremental_by_nc + t.parts_incremental * (-t.parts_incremental_by_nc + 1)) * 0.5e0 AS optima_zero_by_nc,
    (t.parts_helped * ((t.total_n_t + t.total_n_c) * 2 - t.parts_helped - t.parts_harmed) - t.parts_incremental * (t.total_n_t + t.total_n_c - t.parts_harmed)) * 0.5e0 AS optima_downlift,
    (((t.total_n_t + t.total_n_c) * 2 - t.parts_helped - t.parts_harmed) * t.parts_helped_by_nt + t.parts_helped * (-t.parts_helped_by_nt + 2) + -((t.total_n_t + t.total_n_c - t.parts_harmed) * t.parts_incremental_by_nt + t.parts_incremental)) * 0.5e0 AS optima_downlift_by_nt,
    (((t.total_n_t + t.total_n_c) * 2 - t.parts_helped - t.parts_harmed) * t.parts_helped_by_yt + t.parts_helped * -t.parts_helped_by_yt + -((t.total_n_t + t.total_n_c - t.parts_harmed) * t.parts_incremental_by_yt)) * 0.5e0 AS optima_downlift_by_yt,
    (t.parts_helped * (-t.parts_harmed_by_nc + 2) + -((t.total_n_t + t.total_n_c - t.parts_harmed) * t.parts_incremental_by_nc + t.parts_incremental * (-t.parts_harmed_by_nc + 1))) * 0.5e0 AS optima_downlift_by_nc,
    (t.parts_helped * -t.parts_harmed_by_yc + -((t.total_n_t + t.total_n_c - t.parts_harmed) * t.parts_incremental_by_yc + t.parts_incremental * -t.parts_harmed_by_yc)) * 0.5e0 AS optima_downlift_by_yc
  FROM wm_parts AS t
),
wm_ratios AS (
  SELECT
    t.*,
    t.optima_area / NULLIF(t.optima_zero, 0) AS ratios_zero,
    t.optima_area_by_qini / NULLIF(t.optima_zero, 0) AS ratios_zero_by_qini,
    (t.optima_area_by_nt + -(t.optima_area / NULLIF(t.optima_zero, 0)) * t.optima_zero_by_nt) / NULLIF(t.optima_zero, 0) AS ratios_zero_by_nt,
    (t.optima_area_by_nc + -(t.optima_area / NULLIF(t.optima_zero, 0)) * t.optima_zero_by_nc) / NULLIF(t.optima_zero, 0) AS ratios_zero_by_nc,
    (t.optima_area_by_yt + -(t.optima_area / NULLIF(t.optima_zero, 0)) * t.optima_zero_by_yt) / NULLIF(t.optima_zero, 0) AS ratios_zero_by_yt,
    (t.optima_area_by_yc + -(t.optima_area / NULLIF(t.optima_zero, 0)) * t.optima_zero_by_yc) / NULLIF(t.optima_zero, 0) AS ratios_zero_by_yc,
    t.optima_area / NULLIF(t.optima_downlift, 0) AS ratios_downlift,
    t.optima_area_by_qini / NULLIF(t.optima_downlift, 0) AS ratios_downlift_by_qini,
    (t.optima_area_by_nt + -(t.optima_area / NULLIF(t.optima_downlift, 0)) * t.optima_downlift_by_nt) / NULLIF(t.optima_downlift, 0) AS ratios_downlift_by_nt,
    (t.optima_area_by_nc + -(t.optima_area / NULLIF(t.optima_downlift, 0)) * t.optima_downlift_by_nc) / NULLIF(t.optima_downlift, 0) AS ratios_downlift_by_nc,
    (t.optima_area_by_yt + -(t.optima_area / NULLIF(t.optima_downlift, 0)) * t.optima_downlift_by_yt) / NULLIF(t.optima_downlift, 0) AS ratios_downlift_by_yt,
    (t.optima_area_by_yc + -(t.optima_area / NULLIF(t.optima_downlift, 0)) * t.optima_downlift_by_yc) / NULLIF(t.optima_downlift, 0) AS ratios_downlift_by_yc
  FROM wm_optima AS t
),
wm_squares AS (
  SELECT
    t.*,
    CAST(1.9599639845400536e0 AS DOUBLE PRECISION) AS z,
    t.parts_incremental_by_nt * (t.parts_incremental_by_nt * t.total_n_t + t.parts_incremental_by_yt * t.total_y_t * 2) + t.parts_incremental_by_yt * (t.parts_incremental_by_yt * t.total_yy_t) + t.parts_incremental_by_yc * (t.parts_incremental_by_yc * t.total_yy_c + t.parts_incremental_by_nc * t.total_y_c * 2) + t.parts_incremental_by_nc * (t.parts_incremental_by_nc * t.total_n_c) AS incremental_square,
    t.parts_incremental_by_nt * (t.parts_incremental_by_nt * t.total_n_t) AS incremental_scale,
    t.optima_area_by_qini * (t.optima_area_by_qini * t.square_qini + (t.optima_area_by_nt * t.cross_qini_nt + t.optima_area_by_nc * t.cross_qini_nc + t.optima_area_by_yt * t.cross_qini_yt + t.optima_area_by_yc * t.cross_qini_yc) * 2) + t.optima_area_by_nt * (t.optima_area_by_nt * t.total_n_t + t.optima_area_by_yt * t.total_y_t * 2) + t.optima_area_by_nc * (t.optima_area_by_nc * t.total_n_c + t.optima_area_by_yc * t.total_y_c * 2) + t.optima_area_by_yt * (t.optima_area_by_yt * t.total_yy_t) + t.optima_area_by_yc * (t.optima_area_by_yc * t.total_yy_c) AS qini_area_square,
    t.optima_area_by_qini * (t.optima_area_by_qini * t.square_qini) AS qini_area_scale,
    t.parts_qini_by_qini * (t.parts_qini_by_qini * t.square_qini + (t.parts_qini_by_nt * t.cross_qini_nt + t.parts_qini_by_nc * t.cross_qini_nc + t.parts_qini_by_yt * t.cross_qini_yt + t.parts_qini_by_yc * t.cross_qini_yc) * 2) + t.parts_qini_by_nt * (t.parts_qini_by_nt * t.total_n_t + t.parts_qini_by_yt * t.total_y_t * 2) + t.parts_qini_by_nc * (t.parts_qini_by_nc * t.total_n_c + t.parts_qini_by_yc * t.total_y_c * 2) + t.parts_qini_by_yt * (t.parts_qini_by_yt * t.total_yy_t) + t.parts_qini_by_yc * (t.parts_qini_by_yc * t.total_yy_c) AS qini_square,
    t.parts_qini_by_qini * (t.parts_qini_by_qini * t.square_qini) AS qini_scale,
    t.ratios_zero_by_qini * (t.ratios_zero_by_qini * t.square_qini + (t.ratios_zero_by_nt * t.cross_qini_nt + t.ratios_zero_by_nc * t.cross_qini_nc + t.ratios_zero_by_yt * t.cross_qini_yt + t.ratios_zero_by_yc * t.cross_qini_yc) * 2) + t.ratios_zero_by_nt * (t.ratios_zero_by_nt * t.total_n_t + t.ratios_zero_by_yt * t.total_y_t * 2) + t.ratios_zero_by_nc * (t.ratios_zero_by_nc * t.total_n_c + t.ratios_zero_by_yc * t.total_y_c * 2) + t.ratios_zero_by_yt * (t.ratios_zero_by_yt * t.total_yy_t) + t.ratios_zero_by_yc * (t.ratios_zero_by_yc * t.total_yy_c) AS qini_zero_downlift_square,
    t.ratios_zero_by_qini * (t.ratios_zero_by_qini * t.square_qini) AS qini_zero_downlift_scale,
    (t.optima_zero_by_nt * (t.optima_zero_by_nt * t.total_n_t + t.optima_zero_by_yt * t.total_y_t * 2) + t.optima_zero_by_yt * (t.optima_zero_by_yt * t.total_yy_t) + t.optima_zero_by_yc * (t.optima_zero_by_yc * t.total_yy_c + t.optima_zero_by_nc * t.total_y_c * 2) + t.optima_zero_by_nc * (t.optima_zero_by_nc * t.total_n_c)) / NULLIF(t.optima_zero * t.optima_zero, 0) - 4 / NULLIF(t.total_n_t + t.total_n_c, 0) AS qini_zero_downlift_wobble,
    (t.parts_incremental_by_nt * (t.parts_incremental_by_nt * t.total_n_t + t.parts_incremental_by_yt * t.total_y_t * 2) + t.parts_incremental_by_yt * (t.parts_incremental_by_yt * t.total_yy_t) + t.parts_incremental_by_yc * (t.parts_incremental_by_yc * t.total_yy_c + t.parts_incremental_by_nc * t.total_y_c * 2) + t.parts_incremental_by_nc * (t.parts_incremental_by_nc * t.total_n_c)) / NULLIF(t.parts_incremental * t.parts_incremental, 0) - 1 / NULLIF(t.total_n_t + t.total_n_c, 0) AS qini_zero_downlift_effect_wobble,
    (t.ratios_zero_by_qini * (t.optima_zero_by_nt * t.cross_qini_nt + t.optima_zero_by_yt * t.cross_qini_yt + t.optima_zero_by_yc * t.cross_qini_yc + t.optima_zero_by_nc * t.cross_qini_nc) + t.ratios_zero_by_nt * (t.optima_zero_by_nt * t.total_n_t + t.optima_zero_by_yt * t.total_y_t) + t.ratios_zero_by_nc * (t.optima_zero_by_yc * t.total_y_c + t.optima_zero_by_nc * t.total_n_c) + t.ratios_zero_by_yt * (t.optima_zero_by_nt * t.total_y_t + t.optima_zero_by_yt * t.total_yy_t) + t.ratios_zero_by_yc * (t.optima_zero_by_yc * t.total_yy_c + t.optima_zero_by_nc * t.total_y_c)) / NULLIF(t.optima_zero, 0) AS qini_zero_downlift_lean,
    t.ratios_downlift_by_qini * (t.ratios_downlift_by_qini * t.square_qini + (t.ratios_downlift_by_nt * t.cross_qini_nt + t.ratios_downlift_by_nc * t.cross_qini_nc + t.ratios_downlift_by_yt * t.cross_qini_yt + t.ratios_downlift_by_yc * t.cross_qini_yc) * 2) + t.ratios_downlift_by_nt * (t.ratios_downlift_by_nt * t.total_n_t + t.ratios_downlift_by_yt * t.total_y_t * 2) + t.ratios_downlift_by_nc * (t.ratios_downlift_by_nc * t.total_n_c + t.ratios_downlift_by_yc * t.total_y_c * 2) + t.ratios_downlift_by_yt * (t.ratios_downlift_by_yt * t.total_yy_t) + t.ratios_downlift_by_yc * (t.ratios_downlift_by_yc * t.total_yy_c) AS qini_with_downlift_square,
    t.ratios_downlift_by_qini * (t.ratios_downlift_by_qini * t.square_qini) AS qini_with_downlift_scale,
    t.parts_auuc_by_uplift * (t.parts_auuc_by_uplift * t.square_uplift + (t.parts_auuc_by_nt * t.cross_uplift_nt + t.parts_auuc_by_nc * t.cross_uplift_nc + t.parts_auuc_by_yt * t.cross_uplift_yt + t.parts_auuc_by_yc * t.cross_uplift_yc) * 2) + t.parts_auuc_by_nt * (t.parts_auuc_by_nt * t.total_n_t + t.parts_auuc_by_yt * t.total_y_t * 2) + t.parts_auuc_by_nc * (t.parts_auuc_by_nc * t.total_n_c + t.parts_auuc_by_yc * t.total_y_c * 2) + t.parts_auuc_by_yt * (t.parts_auuc_by_yt * t.total_yy_t) + t.parts_auuc_by_yc * (t.parts_auuc_by_yc * t.total_yy_c) AS auuc_square,
    t.parts_auuc_by_uplift * (t.parts_auuc_by_uplift * t.square_uplift) AS auuc_scale
  FROM wm_ratios AS t
),
wm_variances AS (
  SELECT
    t.*,
    CASE WHEN t.total_n_t + t.total_n_c = 0 THEN 5 WHEN t.total_n_t = 0 OR t.total_n_c = 0 THEN 10 WHEN t.imbalance > GREATEST(t.bins - 1, 1) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) - 3.57e0 / SQRT(ABS(GREATEST(t.bins - 1, 1))) THEN 11 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS incremental_note,
    t.incremental_square + -(t.parts_incremental * 1 * t.parts_incremental / NULLIF(t.total_n_t + t.total_n_c, 0)) AS incremental_variance,
    CASE WHEN t.total_n_t + t.total_n_c = 0 THEN 5 WHEN t.total_n_t = 0 OR t.total_n_c = 0 THEN 10 WHEN t.imbalance > GREATEST(t.bins - 1, 1) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) - 3.57e0 / SQRT(ABS(GREATEST(t.bins - 1, 1))) THEN 11 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS qini_area_note,
    t.qini_area_square + -(t.optima_area * 4 * t.optima_area / NULLIF(t.total_n_t + t.total_n_c, 0)) AS qini_area_variance,
    CASE WHEN t.total_n_t + t.total_n_c = 0 THEN 5 WHEN t.total_n_t = 0 OR t.total_n_c = 0 THEN 10 WHEN t.imbalance > GREATEST(t.bins - 1, 1) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) - 3.57e0 / SQRT(ABS(GREATEST(t.bins - 1, 1))) THEN 11 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS qini_note,
    t.qini_square AS qini_variance,
    CASE WHEN t.total_n_t + t.total_n_c = 0 THEN 5 WHEN t.total_n_t = 0 OR t.total_n_c = 0 THEN 10 WHEN t.imbalance > GREATEST(t.bins - 1, 1) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) - 3.57e0 / SQRT(ABS(GREATEST(t.bins - 1, 1))) THEN 11 WHEN t.is_binary = 0 THEN 9 WHEN t.parts_incremental <= t.parts_helped * 1e-12 THEN 12 WHEN t.se_note > 0 THEN t.se_note WHEN t.z * t.z * t.qini_zero_downlift_effect_wobble >= 1 THEN 4 WHEN t.z * t.z * t.qini_zero_downlift_wobble >= 1 THEN 4 ELSE 0 END AS qini_zero_downlift_note,
    t.qini_zero_downlift_square AS qini_zero_downlift_variance,
    CASE WHEN t.total_n_t + t.total_n_c = 0 THEN 5 WHEN t.total_n_t = 0 OR t.total_n_c = 0 THEN 10 WHEN t.imbalance > GREATEST(t.bins - 1, 1) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) - 3.57e0 / SQRT(ABS(GREATEST(t.bins - 1, 1))) THEN 11 WHEN t.is_binary = 0 THEN 9 WHEN t.optima_downlift <= 0 THEN 13 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS qini_with_downlift_note,
    t.qini_with_downlift_square AS qini_with_downlift_variance,
    CASE WHEN t.total_n_t + t.total_n_c = 0 THEN 5 WHEN t.total_n_t = 0 OR t.total_n_c = 0 THEN 10 WHEN t.imbalance > GREATEST(t.bins - 1, 1) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) * (1 - 0.2222222222222222e0 / GREATEST(t.bins - 1, 1) + SQRT(ABS(0.2222222222222222e0 / GREATEST(t.bins - 1, 1))) * 4.753424e0) - 3.57e0 / SQRT(ABS(GREATEST(t.bins - 1, 1))) THEN 11 WHEN t.se_note > 0 THEN t.se_note ELSE 0 END AS auuc_note,
    t.auuc_square AS auuc_variance
  FROM wm_squares AS t
),
wm_metric_numbers AS (
  SELECT 0 AS metric
UNION ALL SELECT 1 AS metric
UNION ALL SELECT 2 AS metric
UNION ALL SELECT 3 AS metric
UNION ALL SELECT 4 AS metric
UNION ALL SELECT 5 AS metric
),
wm_metric_rows AS (
  SELECT
    t.*,
    CASE WHEN t.metric = 0 THEN r.incremental_note WHEN t.metric = 1 THEN r.qini_area_note WHEN t.metric = 2 THEN r.qini_note WHEN t.metric = 3 THEN r.qini_zero_downlift_note WHEN t.metric = 4 THEN r.qini_with_downlift_note WHEN t.metric = 5 THEN r.auuc_note END AS note,
    CASE WHEN t.metric = 0 THEN NULL WHEN t.metric = 1 THEN NULL WHEN t.metric = 2 THEN NULL WHEN t.metric = 3 THEN NULL WHEN t.metric = 4 THEN (-1) WHEN t.metric = 5 THEN NULL END AS lowest,
    CASE WHEN t.metric = 0 THEN NULL WHEN t.metric = 1 THEN NULL WHEN t.metric = 2 THEN NULL WHEN t.metric = 3 THEN NULL WHEN t.metric = 4 THEN 1 WHEN t.metric = 5 THEN NULL END AS highest,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.incremental_note > 0 THEN NULL WHEN r.incremental_variance < r.incremental_scale * 1e-12 THEN 0 ELSE r.incremental_variance END WHEN t.metric = 1 THEN CASE WHEN r.qini_area_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.qini_area_variance < r.qini_area_scale * 1e-12 THEN 0 ELSE r.qini_area_variance END WHEN t.metric = 2 THEN CASE WHEN r.qini_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.qini_variance < r.qini_scale * 1e-12 THEN 0 ELSE r.qini_variance END WHEN t.metric = 3 THEN CASE WHEN r.qini_zero_downlift_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.qini_zero_downlift_variance < r.qini_zero_downlift_scale * 1e-12 THEN 0 ELSE r.qini_zero_downlift_variance END WHEN t.metric = 4 THEN CASE WHEN r.qini_with_downlift_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.qini_with_downlift_variance < r.qini_with_downlift_scale * 1e-12 THEN 0 ELSE r.qini_with_downlift_variance END WHEN t.metric = 5 THEN CASE WHEN r.auuc_note > 0 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 WHEN r.auuc_variance < r.auuc_scale * 1e-12 THEN 0 ELSE r.auuc_variance END END AS variance,
    0 AS skew,
    CASE WHEN t.metric = 0 THEN CASE WHEN r.incremental_note >= 5 THEN NULL ELSE r.parts_incremental END WHEN t.metric = 1 THEN CASE WHEN r.qini_area_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.optima_area END WHEN t.metric = 2 THEN CASE WHEN r.qini_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.parts_qini END WHEN t.metric = 3 THEN CASE WHEN r.qini_zero_downlift_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.ratios_zero END WHEN t.metric = 4 THEN CASE WHEN r.qini_with_downlift_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.ratios_downlift END WHEN t.metric = 5 THEN CASE WHEN r.auuc_note >= 5 THEN NULL WHEN r.best_score = -r.negated_worst_score THEN 0 ELSE r.parts_auuc END END AS estimate,
    CASE WHEN t.metric = 0 THEN 0 WHEN t.metric = 1 THEN 0 WHEN t.metric = 2 THEN 0 WHEN t.metric = 3 THEN r.qini_zero_downlift_wobble WHEN t.metric = 4 THEN 0 WHEN t.metric = 5 THEN 0 END AS wobble,
    CASE WHEN t.metric = 0 THEN 0 WHEN t.metric = 1 THEN 0 WHEN t.metric = 2 THEN 0 WHEN t.metric = 3 THEN r.qini_zero_downlift_lean WHEN t.metric = 4 THEN 0 WHEN t.metric = 5 THEN 0 END AS lean,
    r.z AS z,
    r.bins AS bins,
    r.problem AS problem,
    r.problem_rows AS problem_rows,
    r.overall_missing_score AS overall_missing_score,
    r.overall_missing_treatment AS overall_missing_treatment
  FROM wm_metric_numbers AS t
  LEFT JOIN wm_variances AS r
    ON 1 = 1
),
wm_interval_parts AS (
  SELECT
    t.*,
    CASE WHEN ABS(t.estimate - t.lowest) < 1e-12 THEN t.lowest WHEN ABS(t.estimate - t.highest) < 1e-12 THEN t.highest ELSE t.estimate END AS value,
    SQRT(ABS(t.variance)) AS se,
    1 - t.z * t.z * t.wobble AS slack,
    CASE WHEN t.skew <> 0 THEN GREATEST(t.z * t.z * (t.skew / 2 + t.lean), -(t.z * 0.3e0 * COALESCE(SQRT(ABS(t.variance)), 0))) ELSE t.z * t.z * (t.skew / 2 + t.lean) END AS shift_low,
    CASE WHEN t.skew <> 0 THEN LEAST(t.z * t.z * (t.skew / 2 + t.lean), t.z * 0.3e0 * COALESCE(SQRT(ABS(t.variance)), 0)) ELSE t.z * t.z * (t.skew / 2 + t.lean) END AS shift_high
  FROM wm_metric_rows AS t
),
wm_figures AS (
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
  CASE WHEN t.metric = 0 THEN 'incremental' WHEN t.metric = 1 THEN 'qini_area' WHEN t.metric = 2 THEN 'qini' WHEN t.metric = 3 THEN 'qini_zero_downlift' WHEN t.metric = 4 THEN 'qini_with_downlift' WHEN t.metric = 5 THEN 'auuc' END AS metric,
  CASE WHEN t.fault = 0 THEN t.final_estimate END AS estimate,
  CASE WHEN t.fault = 0 THEN t.final_se END AS se,
  CASE WHEN t.fault = 0 THEN t.final_low END AS low,
  CASE WHEN t.fault = 0 THEN t.final_high END AS high,
  CAST(CAST(CAST(t.bins AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' bins' AS resolution,
  CASE WHEN t.fault = 1 THEN 'The count is NULL, negative or fractional in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 2 THEN 'The treatment is not 0/1, yes/no or true/false in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Name the control arm with control=.' WHEN t.fault = 3 THEN 'Several arms besides treated= could be the control. Name it with control=.' WHEN t.fault = 4 THEN 'The weight is NULL, negative or infinite in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 5 THEN 'The exposure is NULL, negative or infinite in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 6 THEN 'The outcome is NULL in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Pass missing_outcome="zero" if that means no response, or missing_outcome="drop" if it is not known yet.' WHEN t.fault = 7 THEN 'The outcome is not 0/1, yes/no or true/false in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Name the response with positive=.' WHEN t.fault = 8 THEN 'The outcome is infinite in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 9 THEN 'The propensity is NULL or outside (0, 1) in ' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows. Fix or filter them.' WHEN t.fault = 10 THEN '' || CAST(CAST(CAST(t.problem_rows AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' rows are in strata that lack treated or control rows. Merge those strata or filter them out.' WHEN t.fault = 11 THEN 'The treated= label matches no usable row. Set treated= to a value of the treatment.' WHEN t.fault = 12 THEN 'The control= label matches no usable row. Set control= to a value of the treatment.' WHEN t.fault = 13 THEN 'The positive= label matches no usable row. Set positive= to a value of the outcome.' WHEN t.fault = 14 THEN 'There are no usable rows. Check the table, its filter and the excluded rows.' WHEN t.fault = 15 THEN 'The source gave different rows when it was read again. Evaluate a stored table, or a query without random(), sampling or an unordered LIMIT.' WHEN t.fault = 16 THEN 'The outcome has two values and neither is 0. Name the response with positive=, or pass outcome_type="amount".' WHEN t.note = 1 THEN 'no standard error: fewer than 10 responders or non-responders (for Qini, in an arm)' WHEN t.note = 2 THEN 'no standard error: fewer than 10 non-zero values (for Qini, in an arm)' WHEN t.note = 3 THEN 'no standard error: the amounts differ too little for their size, so subtract the part that they share' WHEN t.note = 4 THEN 'no standard error: the interval of the incremental effect covers 0' WHEN t.note = 5 THEN 'the group has no usable rows' WHEN t.note = 6 THEN 'the total outcome is not above 0' WHEN t.note = 7 THEN 'every row has the same outcome, so no ranking is better than another' WHEN t.note = 8 THEN 'for amounts or with exposure, this needs exact=True' WHEN t.note = 9 THEN 'defined for 0/1 outcomes only, without exposure' WHEN t.note = 10 THEN 'the group lacks treated or control rows' WHEN t.note = 11 THEN 'the treated share varies across bins beyond chance, so the raw curve would invent uplift: pass propensity= or strata=, or assume_randomized=True for the raw figures' WHEN t.note = 12 THEN 'the incremental effect is not above 0' WHEN t.note = 13 THEN 'the optimum has no area above the random line' WHEN t.note = 14 THEN 'the group has no rows in the baseline sample' WHEN t.overall_missing_score + 0 + t.overall_missing_treatment > 0 THEN 'excluded rows:' || CASE WHEN t.overall_missing_score > 0 THEN ' ' || CAST(CAST(CAST(t.overall_missing_score AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' missing score;' ELSE '' END || CASE WHEN t.overall_missing_treatment > 0 THEN ' ' || CAST(CAST(CAST(t.overall_missing_treatment AS DOUBLE PRECISION) AS BIGINT) AS VARCHAR) || ' missing treatment;' ELSE '' END END AS note
FROM wm_figures AS t
ORDER BY t.metric
