-- name: run
SELECT id, pid, command, duration_ns FROM runs WHERE id = :run;

-- name: collections
SELECT seq, time_ns, end_ns, generation, reason, background, pause_ns, promoted_bytes, dirty_cards,
	stop_ns, roots_ns, trace_ns, weak_ns, sweep_ns, compact_ns, k.site AS caller
FROM collections c INDEXED BY collections_by_time
LEFT JOIN stacks k ON k.run_id = :run AND k.id = c.stack_id
WHERE c.run_id = :run AND time_ns >= :from AND time_ns < :to ORDER BY time_ns;

-- name: heap
-- Each column after the first is a counter.
SELECT time_ns, gen0_bytes AS gen0, gen1_bytes AS gen1, gen2_bytes AS gen2, loh_bytes AS LOH,
	loh_free_bytes AS "LOH free", rss_bytes AS RSS, finalizer_queue AS "finalizer queue"
FROM heap WHERE run_id = :run AND time_ns >= :from AND time_ns < :to ORDER BY time_ns;

-- name: phases
SELECT name, start_ns AS time_ns, end_ns - start_ns AS length_ns FROM phases
WHERE run_id = :run AND name <> '' AND stretches = 1 AND end_ns - start_ns = duration_ns
	AND end_ns >= :from AND start_ns < :to
ORDER BY start_ns;

-- name: slow_finalizers
-- The timer reports one finalizer again and again, with the same beginning.
SELECT coalesce(t.name, 'type ' || type_id) AS name, min(time_ns - running_ns) AS time_ns,
	max(running_ns) AS length_ns
FROM (SELECT *, sum(is_new) OVER (ORDER BY time_ns) AS number
	FROM (SELECT *, time_ns - running_ns >= lag(time_ns, 1, 0) OVER (ORDER BY time_ns) AS is_new
		FROM finalizer_busy WHERE run_id = :run AND time_ns >= :from AND time_ns < :to))
LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
GROUP BY number ORDER BY 2;

-- name: stacks
-- :weight is an enum export_weight.
WITH picked AS (
	SELECT event, generation, type_id, stack_id, weight FROM sample_totals
	WHERE run_id = :run AND :whole
	UNION ALL
	SELECT event, generation, type_id, stack_id, weight FROM samples
	WHERE run_id = :run AND NOT :whole AND time_ns >= :from AND time_ns < :to
)
SELECT stack_id, coalesce(t.name, 'type ' || type_id) AS type,
	total(iif(event = 'death', -weight, weight)) AS bytes
FROM picked LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
WHERE CASE :weight WHEN 0 THEN event = 'alloc' WHEN 1 THEN event = 'promote'
	ELSE generation = 2 AND event <> 'card_mark' AND (event <> 'alloc' OR stack_id) END
GROUP BY 1, 2 HAVING bytes > 0;

-- name: frames
SELECT f.name FROM stack_frames s JOIN frames f ON f.run_id = :run AND f.id = s.frame_id
WHERE s.run_id = :run AND s.stack_id = :stack ORDER BY s.depth DESC;
