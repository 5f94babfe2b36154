/* The runs, and how each ended. */
SELECT id AS run, file, pid, runtime, transport, started_at, duration_ns, ended, lost_events,
	(SELECT ifnull(sum(collections), 0) FROM collection_totals WHERE run_id = r.id) AS collections,
	command
FROM runs r JOIN sources s ON s.run_id = r.id ORDER BY id;
