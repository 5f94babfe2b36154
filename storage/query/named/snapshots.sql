/* The heap snapshots, for `tenure why --snapshot N`. */
SELECT run_id AS run, id AS snapshot, time_ns, reason, complete, pause_ns, objects,
	bytes AS live_bytes, garbage_bytes
FROM snapshots ORDER BY run_id, id;
