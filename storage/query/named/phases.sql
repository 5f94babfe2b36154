/* What happened in each phase that the program marked. */
SELECT run_id AS run, name AS phase, sum(duration_ns) AS duration_ns, sum(operations) AS operations,
	sum(allocated_bytes) AS allocated_bytes,
	sum(allocated_bytes) / total(operations) AS per_operation_bytes,
	sum(gen0_collections) AS collections, sum(pause_ns) AS pause_ns
FROM phases GROUP BY 1, 2 ORDER BY 1, min(start_ns);
