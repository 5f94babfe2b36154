-- name: run
SELECT r.*, (SELECT group_concat(key || '=' || value, ' ') FROM labels WHERE run_id = :run) AS labels,
	(SELECT printf('collection %d (gen%d)', seq, generation) FROM collection_busy b
		WHERE run_id = :run AND time_ns >= max(duration_ns - 1000000000, detail_from_ns)
			AND NOT EXISTS (SELECT 1 FROM collections WHERE run_id = :run AND seq = b.seq)
		ORDER BY time_ns DESC) AS under_way
FROM runs r WHERE id = :run;

-- name: peaks
SELECT max(max_heap_bytes) AS heap_bytes, max(max_rss_bytes) AS rss_bytes,
	max(max_finalizer_queue) AS finalizer_queue
FROM slices WHERE run_id = :run AND time_ns >= :from AND time_ns < :to;

-- name: last_full_heap
SELECT * FROM heap_sizes WHERE run_id = :run AND +generation = 2 AND time_ns =
	(SELECT max(time_ns) FROM heap INDEXED BY heap_after_full
	WHERE run_id = :run AND generation = 2 AND time_ns < :to);

-- name: pauses
-- Reading the table in its own order is faster than going through the index of times.
SELECT generation, pause_ns FROM collections
WHERE run_id = :run AND +time_ns >= :from AND +time_ns < :to AND pause_ns IS NOT NULL;

-- name: pause_counts
SELECT generation, low_ns, pauses FROM pause_counts
WHERE run_id = :run AND time_ns >= :from AND time_ns < :to;

-- name: worst_pauses
SELECT seq, time_ns, 'gen' || generation || iif(background, ' background', '') AS kind, reason,
	pause_ns, stop_ns AS stopping_threads_ns
FROM collections WHERE run_id = :run AND +time_ns >= :from AND +time_ns < :to
ORDER BY +pause_ns DESC LIMIT 5;

-- name: reasons
SELECT reason, total(collections) AS collections,
	total(iif(generation = 2, collections, 0)) AS of_gen2,
	total(collections * background) AS in_background, sum(pause_ns + 0.0) AS pause_ns
FROM collection_totals WHERE run_id = :run AND time_ns >= :from AND time_ns < :to
GROUP BY 1 ORDER BY 5 DESC;

-- name: phases
SELECT name AS phase, total(duration_ns) AS duration_ns, nullif(total(operations), 0) AS operations,
	sum(allocated_bytes + 0.0) AS allocated_bytes, sum(gen0_collections + 0.0) AS collections,
	sum(pause_ns + 0.0) AS pause_ns
FROM phases WHERE run_id = :run AND name <> '' AND end_ns >= :from AND start_ns < :to
GROUP BY 1 ORDER BY min(start_ns) LIMIT :limit;

-- name: longest_by_slice
SELECT max(max_pause_ns) AS pause_ns FROM collection_totals
WHERE run_id = :run AND time_ns >= :from AND time_ns < :to;

-- name: longest
SELECT max(pause_ns) AS pause_ns FROM collections INDEXED BY collections_by_time
WHERE run_id = :run AND time_ns >= :from AND time_ns < :to;

-- name: collection
SELECT c.*, t.name AS thread,
	(SELECT total(pause_ns) / total(collections) FROM collection_totals
		WHERE run_id = :run AND generation = c.generation AND background = c.background) AS mean_ns,
	(SELECT time_ns FROM heap WHERE run_id = :run AND time_ns >= c.end_ns
		AND time_ns < c.end_ns + 1000000000 AND seq = c.seq LIMIT 1) AS heap_ns
FROM collections c LEFT JOIN threads t ON t.run_id = :run AND t.tid = c.slowest_tid
WHERE c.run_id = :run AND c.seq = :seq;

-- name: known_collections
SELECT (SELECT min(seq) FROM collections WHERE run_id = :run) AS first,
	(SELECT max(seq) FROM collections WHERE run_id = :run) AS last,
	EXISTS (SELECT 1 FROM collection_busy WHERE run_id = :run AND seq = :seq) AS began,
	detail_from_ns > 0 OR dropped_rows > 0 AS rolled_up
FROM runs WHERE id = :run;

-- name: callers
SELECT f.name AS function, ifnull(f.file || ifnull(':' || f.line, ''), f.module) AS source
FROM stack_frames s JOIN frames f ON f.run_id = :run AND f.id = s.frame_id
WHERE s.run_id = :run AND s.stack_id = :stack ORDER BY s.depth;
