-- Figures by type and site, over the slices that the window touches.

-- name: allocations
-- By type when bit 0 of :item is set, and by site when bit 1 is. With bit 2, large objects only.
-- A replay starts with the whole run, whose totals are far fewer rows than its slices.
WITH run AS (
	SELECT runtime = 'tenure' AS traced, :slice <= 0 AND :to > duration_ns AS whole
	FROM runs WHERE id = :run
), picked AS (
	SELECT traced, event, type_id, stack_id, generation, large, weight, objects, variance
	FROM run CROSS JOIN sample_totals WHERE whole AND run_id = :run
	UNION ALL
	SELECT traced, event, type_id, stack_id, generation, large, weight, objects, variance
	FROM run CROSS JOIN samples
	WHERE NOT whole AND run_id = :run AND time_ns >= :slice AND time_ns < :to
)
SELECT *, 1.0 * bytes / sum(bytes) OVER () AS share, printf('%s %s', type, site) AS search
FROM (
	SELECT iif(count(DISTINCT type) > 1, count(DISTINCT type) || ' types', type) AS type,
		iif(count(DISTINCT site) > 1, count(DISTINCT site) || ' sites', site) AS site,
		stack_id, max(bytes) AS stack_bytes, -- makes stack_id the heaviest stack's
		sum(bytes) AS bytes, sum(objects) AS objects,
		1.96 * sqrt(sum(variance)) / sum(bytes) AS error_ratio,
		sum(bytes) / sum(objects) AS object_bytes,
		sum(gen1_bytes) AS gen1_bytes, sum(gen2_bytes) AS gen2_bytes,
		sum(dead_bytes) AS dead_bytes
	FROM (
		SELECT s.*, coalesce(t.name, 'type ' || type_id) AS type, k.site
		FROM (
			SELECT type_id, stack_id,
				total(weight) FILTER (WHERE event = 'alloc') AS bytes,
				sum(objects) FILTER (WHERE event = 'alloc') AS objects,
				sum(variance) FILTER (WHERE event = 'alloc') AS variance,
				iif(traced, total(weight) FILTER (
					WHERE event = 'promote' AND generation = 1), NULL) AS gen1_bytes,
				iif(traced, total(weight) FILTER (
					WHERE event = 'promote' AND generation = 2), NULL) AS gen2_bytes,
				iif(traced, total(weight) FILTER (WHERE event = 'death'), NULL)
					AS dead_bytes
			FROM picked WHERE event != 'card_mark' AND (large OR NOT :item & 4)
			GROUP BY type_id, stack_id) s
		LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
		LEFT JOIN stacks k ON k.run_id = :run AND k.id = stack_id) named
	GROUP BY iif(:item & 1, named.type, ''), iif(:item & 2, named.site, ''));

-- name: stack
SELECT f.name, f.file, f.line, f.module FROM stack_frames s
JOIN frames f ON f.run_id = :run AND f.id = s.frame_id
WHERE s.run_id = :run AND s.stack_id = :item ORDER BY s.depth;

-- name: cards
SELECT *, 1.0 * cards / sum(cards) OVER () AS share,
	printf('%s gen%d', type, generation) AS search
FROM (
	SELECT coalesce(t.name, 'type ' || type_id) AS type, generation, sum(weight) AS cards,
		1.96 * sqrt(sum(variance)) / sum(weight) AS error_ratio
	FROM samples s LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
	WHERE s.run_id = :run AND time_ns >= :slice AND time_ns < :to AND event = 'card_mark'
	GROUP BY 1, 2);

-- name: finalizers
SELECT *, 1.0 * total_ns / runs AS mean_ns, 1.0 * total_ns / sum(total_ns) OVER () AS share,
	type AS search
FROM (
	SELECT coalesce(t.name, 'type ' || type_id) AS type, sum(runs) AS runs,
		sum(total_ns) AS total_ns, max(max_ns) AS max_ns
	FROM finalizer_totals f LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
	WHERE f.run_id = :run AND time_ns >= :slice AND time_ns < :to
	GROUP BY 1);

-- name: loh_map
SELECT * FROM loh_maps WHERE run_id = :run AND time_ns < :to ORDER BY time_ns DESC LIMIT 1;
