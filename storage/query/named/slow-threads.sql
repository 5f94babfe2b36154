/* The threads that pauses waited 100 us or more for, as far as detail is kept. */
SELECT c.run_id AS run, pauses, stop_ns, longest_ns, c.tid, t.name AS thread
FROM (SELECT run_id, slowest_tid AS tid, count(*) AS pauses, sum(stop_ns) AS stop_ns,
		max(stop_ns) AS longest_ns
	FROM collections WHERE stop_ns >= 100000 AND slowest_tid GROUP BY 1, 2) c
LEFT JOIN threads t ON t.run_id = c.run_id AND t.tid = c.tid ORDER BY stop_ns DESC;
