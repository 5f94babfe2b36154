-- The heap view. :item is a snapshot's id in its high half, and a path or an object in its low.

-- The run's last snapshot up to the cursor, or else its first.
-- name: snapshot
SELECT id, time_ns, reason, complete, objects, bytes
FROM snapshots WHERE run_id = :run
ORDER BY iif(time_ns < :to OR :to > (SELECT duration_ns FROM runs WHERE id = :run), -id, id)
LIMIT 1;

-- name: snapshot_steps
-- lasting
SELECT p.id, iif(step = '', '(itself)', step) AS step, type, path,
	iif(parent_id IS NULL, NULL, p.objects) AS objects, -- a root is no object
	p.bytes, total_bytes, 1.0 * total_bytes / s.bytes AS share,
	step || ' ' || ifnull(type, '') AS search,
	EXISTS (SELECT 1 FROM snapshot_paths c
		WHERE (c.run_id, c.snapshot_id, c.parent_id) = (s.run_id, s.id, p.id)) AS opens
FROM snapshots s JOIN snapshot_paths p ON (p.run_id, p.snapshot_id) = (s.run_id, s.id)
WHERE s.id = :item >> 32 AND parent_id IS nullif(:item & 0xffffffff, 0) AND total_bytes > 0;

-- A type goes by the id of one of its paths.
-- name: snapshot_types
-- lasting
SELECT p.id, type, path, max(p.retained_bytes), sum(p.objects) AS objects, sum(p.bytes) AS bytes,
	sum(p.retained_bytes) AS retained_bytes, 1.0 * sum(p.retained_bytes) / s.bytes AS share,
	type AS search, 1 AS opens
FROM snapshots s JOIN snapshot_paths p ON (p.run_id, p.snapshot_id) = (s.run_id, s.id)
WHERE s.id = :item >> 32 AND p.objects > 0 GROUP BY type;

-- name: snapshot_type_paths
-- lasting
SELECT p.id, p.path, p.objects, p.bytes, p.retained_bytes,
	1.0 * p.retained_bytes / sum(p.retained_bytes) OVER () AS share, p.path AS search, 0 AS opens
FROM snapshots s
JOIN snapshot_paths t ON (t.run_id, t.snapshot_id, t.id) = (s.run_id, s.id, :item & 0xffffffff)
JOIN snapshot_paths p ON (p.run_id, p.snapshot_id, p.type) = (s.run_id, s.id, t.type)
WHERE s.id = :item >> 32;

-- name: snapshot_retainers
-- lasting
SELECT r.id, NULL AS relation, r.type, size_bytes, r.retained_bytes, path,
	1.0 * r.retained_bytes / s.bytes AS share, r.type AS search, s.graph_bytes > 0 AS opens
FROM snapshots s JOIN snapshot_retainers r ON (r.run_id, r.snapshot_id) = (s.run_id, s.id)
JOIN snapshot_paths p ON (p.run_id, p.snapshot_id, p.id) = (s.run_id, s.id, path_id)
WHERE s.id = :item >> 32;

-- What one object or root is linked with: at most 500 in each way.
-- name: snapshot_neighbours
-- lasting
WITH links(id, relation) AS (
	SELECT dominator, 'dominated by' FROM objects(:item >> 32)
	WHERE id = :item & 0xffffffff AND dominator IS NOT NULL
	UNION ALL SELECT * FROM (
		SELECT source, 'from ' || ifnull(field, 'root') || ifnull(' ' || element, '')
		FROM refs(:item >> 32) WHERE target = :item & 0xffffffff LIMIT 500)
	UNION ALL SELECT * FROM (
		SELECT target, 'to ' || ifnull(field, 'object') || ifnull(' ' || element, '')
		FROM refs(:item >> 32) WHERE source = :item & 0xffffffff LIMIT 500)
	UNION ALL SELECT * FROM (
		SELECT id, 'dominates' FROM objects(:item >> 32)
		WHERE dominator = :item & 0xffffffff ORDER BY retained_bytes DESC LIMIT 500))
SELECT l.id, relation, ifnull(o.type, p.path) AS type, o.size_bytes, p.path,
	ifnull(o.retained_bytes, p.retained_bytes) AS retained_bytes,
	1.0 * ifnull(o.retained_bytes, p.retained_bytes) / s.bytes AS share,
	relation || ' ' || ifnull(o.type, p.path) AS search, 1 AS opens
FROM snapshots s CROSS JOIN links l
LEFT JOIN objects o ON o.snapshot_id = :item >> 32 AND o.id = l.id
CROSS JOIN snapshot_paths p
	ON (p.run_id, p.snapshot_id, p.id) = (s.run_id, s.id, ifnull(o.path_id, l.id))
WHERE s.id = :item >> 32;
