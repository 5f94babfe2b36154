/* The least that a full collection left, slice by slice: a leak makes it climb. */
SELECT run_id AS run, time_ns, min_full_live_bytes AS live_bytes,
	min_full_live_bytes - lag(min_full_live_bytes) OVER (PARTITION BY run_id ORDER BY time_ns)
		AS change_bytes
FROM slices WHERE min_full_live_bytes IS NOT NULL ORDER BY 1, 2;
