/* How many pauses took from each power of two to the next. */
SELECT run_id AS run, iif(low_ns, 1 << CAST(log2(low_ns + 0.5) AS INTEGER), 0) AS from_ns,
	sum(pauses) AS pauses
FROM (SELECT run_id, low_ns, sum(pauses) AS pauses FROM pause_counts GROUP BY 1, 2)
GROUP BY 1, 2 ORDER BY 1, 2;
