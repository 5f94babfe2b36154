/* Allocation in the LOH by type and source line: estimates. */
SELECT run_id AS run, sum(weight) AS allocated_bytes,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_bytes,
	CAST(sum(weight) / sum(objects) AS INTEGER) AS mean_size_bytes, type, site
FROM named_samples WHERE event = 'alloc' AND large
GROUP BY run_id, type, site ORDER BY 2 DESC LIMIT 50;
