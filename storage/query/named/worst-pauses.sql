/* The 20 longest pauses, for `tenure explain`. */
SELECT run_id AS run, seq, time_ns, generation, reason, background, pause_ns, stop_ns,
	promoted_bytes
FROM collections ORDER BY pause_ns DESC LIMIT 20;
