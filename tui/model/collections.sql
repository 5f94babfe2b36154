-- name: collections
-- Those that began since :item. Numbers follow time, so this is a walk along the primary key.
SELECT seq, time_ns, generation, reason, pause_ns, stop_ns, promoted_bytes, dirty_cards,
	pinned_objects, survival_ratio, notes,
	printf('gen%d %s %s', generation, reason, notes) AS search
FROM (
	SELECT *,
		CASE WHEN NOT ifnull(untraced, 0) THEN CASE generation
			WHEN 0 THEN 1.0 * gen0_survived_bytes / gen0_before_bytes
			WHEN 1 THEN 1.0 * (gen0_survived_bytes + gen1_survived_bytes) /
				(gen0_before_bytes + gen1_before_bytes)
			ELSE 1.0 * (gen0_survived_bytes + gen1_survived_bytes +
				    gen2_survived_bytes + loh_survived_bytes) /
				(gen0_before_bytes + gen1_before_bytes +
				 gen2_before_bytes + loh_before_bytes) END END AS survival_ratio,
		iif(background, 'background ', '') || iif(workers > 1, 'parallel ', '') ||
		iif(compacted, 'compacted ', '') || iif(untraced, 'untraced ', '') ||
		iif(hijacked, 'signalled ', '') AS notes
	FROM collections
	WHERE run_id = :run AND seq BETWEEN
		(SELECT seq FROM collections WHERE run_id = :run AND time_ns >= :item
		 ORDER BY time_ns LIMIT 1) AND
		(SELECT seq FROM collections WHERE run_id = :run AND time_ns < :to
		 ORDER BY time_ns DESC LIMIT 1));

-- name: collection
SELECT c.*, k.site AS caller, coalesce(t.name || ' ' || t.tid, 'thread ' || nullif(slowest_tid, 0))
	AS slowest_thread
FROM collections c
LEFT JOIN stacks k ON k.run_id = :run AND k.id = c.stack_id
LEFT JOIN threads t ON t.run_id = :run AND t.tid = c.slowest_tid
WHERE c.run_id = :run AND seq = :item;

-- name: pause_counts
SELECT low_ns, generation, sum(pauses) AS pauses FROM pause_counts
WHERE run_id = :run AND time_ns >= :slice AND time_ns < :to
GROUP BY low_ns, generation ORDER BY low_ns;

-- name: pause_totals
SELECT ifnull(sum(collections), 0) AS collections, max(max_pause_ns) AS max_pause_ns
FROM collection_totals WHERE run_id = :run AND time_ns >= :slice AND time_ns < :to;
