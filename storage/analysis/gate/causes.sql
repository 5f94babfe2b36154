-- Each statement follows prelude.sql, and splits an amount, summed over the repeats, by
-- `what`, then `place`, then `spot`. A place outlasts an edit that moves its lines.

-- name: samples
-- :event is 'alloc', 'promote' or 'live'; :type is one type's name, or NULL.
, parts AS (
	SELECT *, (CASE WHEN :objects THEN objects / weight ELSE 1 END) AS scale,
		CASE WHEN :event != 'live' THEN event = :event AND (large = 1 OR NOT :large)
			WHEN event = 'promote' THEN generation = 1
			WHEN event = 'alloc' THEN large = 1
			WHEN event = 'death' THEN -1 END AS sign
	FROM sampled WHERE ifnull(type = :type, 1)
)
SELECT s.type AS what, f.name AS place, k.location AS spot, f.file, f.line,
	total(s.sign * s.weight * s.scale) AS amount,
	total(s.bytes_variance * s.scale * s.scale) AS variance
FROM parts s
LEFT JOIN stacks k ON k.run_id = s.run_id AND k.id = s.stack_id
LEFT JOIN stack_frames d ON d.run_id = s.run_id AND d.stack_id = s.stack_id AND d.depth = 0
LEFT JOIN frames f ON f.run_id = s.run_id AND f.id = d.frame_id
WHERE s.sign GROUP BY 1, 2, 3;

-- name: collections
-- Counts those of :generation (negative for all), or with :pauses adds up their pauses,
-- by step where the runtime tells them apart. It reads the spans as figures.sql does.
, picked AS (
	SELECT c.run_id, generation, reason, stack_id, 1 AS collections, pause_ns,
		stop_ns, roots_ns, trace_ns, weak_ns, sweep_ns, compact_ns
	FROM spans s CROSS JOIN collections c
	WHERE :detail AND c.run_id = s.run_id AND c.time_ns >= s.from_ns AND c.time_ns < s.to_ns
	UNION ALL
	SELECT c.run_id, generation, reason, stack_id, collections, pause_ns,
		stop_ns, roots_ns, trace_ns, weak_ns, sweep_ns, compact_ns
	FROM spans s CROSS JOIN collection_totals c
	WHERE NOT :detail AND c.run_id = s.run_id AND c.time_ns >= s.from_ns AND c.time_ns < s.to_ns
), steps (step, words) AS (
	VALUES (0, ''), (1, 'stopping threads for '), (2, 'scanning roots in '),
		(3, 'marking and copying in '), (4, 'weak handles and finalization in '),
		(5, 'sweeping in '), (6, 'compacting in ')
)
SELECT words || CASE WHEN c.generation >= 0 THEN 'gen' || c.generation || ' ' ELSE '' END ||
		'collections' || ifnull(' (' || nullif(c.reason, 'unknown') || ')', '') AS what,
	f.name AS place, k.location AS spot, f.file, f.line,
	total(CASE step WHEN 1 THEN c.stop_ns WHEN 2 THEN c.roots_ns WHEN 3 THEN c.trace_ns
		WHEN 4 THEN c.weak_ns WHEN 5 THEN c.sweep_ns WHEN 6 THEN c.compact_ns
		ELSE CASE WHEN :pauses THEN c.pause_ns ELSE c.collections END END) AS amount,
	0 AS variance
FROM picked c CROSS JOIN steps ON (step > 0) = (:pauses AND c.trace_ns IS NOT NULL)
LEFT JOIN stacks k ON k.run_id = c.run_id AND k.id = c.stack_id
LEFT JOIN stack_frames d ON d.run_id = c.run_id AND d.stack_id = c.stack_id AND d.depth = 0
LEFT JOIN frames f ON f.run_id = c.run_id AND f.id = d.frame_id
WHERE (:generation < 0 OR (c.generation = :generation AND c.reason != 'unknown'))
	AND NOT EXISTS (SELECT 1 FROM spans WHERE stretches > 1)
GROUP BY 1, 2, 3;

-- name: finalizers
-- They are known only by slice, so one that is partly in another phase cannot be used.
SELECT coalesce(t.name, 'type ' || f.type_id) AS what, NULL AS place, NULL AS spot, NULL AS file,
	NULL AS line, total(f.total_ns) AS amount, 0 AS variance
FROM spans s CROSS JOIN slices h
CROSS JOIN finalizer_totals f ON f.run_id = h.run_id AND f.time_ns = h.time_ns
LEFT JOIN types t ON t.run_id = f.run_id AND t.id = f.type_id
WHERE h.run_id = s.run_id AND h.time_ns BETWEEN s.from_ns AND s.to_ns AND h.max_time_ns <= s.to_ns
	AND NOT EXISTS (SELECT 1 FROM spans WHERE stretches > 1)
GROUP BY 1;
