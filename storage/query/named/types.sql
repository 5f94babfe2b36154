/* Allocation by type: estimates, with their 95% error. */
SELECT run_id AS run, sum(weight) AS allocated_bytes,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_bytes,
	CAST(round(sum(objects)) AS INTEGER) AS objects, type
FROM named_samples WHERE event = 'alloc' GROUP BY run_id, type ORDER BY 2 DESC LIMIT 50;
