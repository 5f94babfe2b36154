/* Why collections ran. */
SELECT run_id AS run, reason, nullif(generation, -1) AS generation,
	sum(collections) AS collections, sum(pause_ns) AS pause_ns
FROM collection_totals GROUP BY 1, 2, 3 ORDER BY 1, 5 DESC;
