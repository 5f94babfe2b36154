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
-- The summaries give the slices inside the window, and single rows its two ragged ends.
-- Where those rows are rolled up, whole slices stand in.
WITH inside(from_ns, to_ns) AS MATERIALIZED (
	SELECT iif(:from >= detail_from_ns AND NOT dropped_rows, ifnull((
			SELECT min(time_ns) FROM slices
			WHERE run_id = :run AND time_ns >= :from AND time_ns < :to), :to), :slice),
		iif(:to > detail_from_ns AND NOT dropped_rows, ifnull((
			SELECT max(time_ns) FROM slices
			WHERE run_id = :run AND time_ns >= :from AND time_ns < :to), :to), :to)
	FROM runs WHERE id = :run),
ends AS MATERIALIZED (
	SELECT generation, pause_ns, max(0, CAST(log2(max(pause_ns, 1)) AS INTEGER) - 4) AS shift
	FROM (SELECT :from AS first_ns, from_ns AS last_ns FROM inside
	      UNION ALL SELECT to_ns, :to FROM inside)
	CROSS JOIN collections INDEXED BY collections_by_time
	WHERE run_id = :run AND time_ns >= first_ns AND time_ns < last_ns AND pause_ns NOT NULL)
SELECT low_ns, generation, sum(pauses) AS pauses,
	max(ifnull((SELECT max(pause_ns) FROM ends), 0), ifnull((
		SELECT max(max_pause_ns) FROM inside CROSS JOIN collection_totals
		WHERE run_id = :run AND time_ns >= from_ns AND time_ns < to_ns), 0)) AS max_pause_ns
FROM (
	SELECT low_ns, generation, pauses FROM inside CROSS JOIN pause_counts
	WHERE run_id = :run AND time_ns >= from_ns AND time_ns < to_ns
	UNION ALL
	SELECT pause_ns >> shift << shift, generation, 1 FROM ends)
GROUP BY low_ns, generation ORDER BY low_ns;
