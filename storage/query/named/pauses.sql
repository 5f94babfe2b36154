/* Pauses by generation: count, total, mean and longest. */
SELECT run_id AS run, nullif(generation, -1) AS generation, sum(collections) AS collections,
	sum(pause_ns) AS total_ns, sum(pause_ns) / sum(collections) AS mean_ns,
	max(max_pause_ns) AS longest_ns
FROM collection_totals GROUP BY 1, 2 ORDER BY 1, 2;
