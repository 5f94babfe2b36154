-- Reading snapshot :snapshot of run :run. A NULL :generation, :large or :type means any.

-- name: find
SELECT s.*, r.pid FROM snapshots s LEFT JOIN runs r ON r.id = s.run_id
WHERE :snapshot IN (0, s.id) ORDER BY r.batch DESC, s.id DESC LIMIT 1;

-- name: chunk
SELECT data FROM snapshot_columns
WHERE run_id = :run AND snapshot_id = :snapshot AND name = :name AND chunk = :chunk;

-- name: names
SELECT id, name FROM snapshot_names
WHERE run_id = :run AND snapshot_id = :snapshot AND kind = :name AND id < :limit
ORDER BY id DESC;

-- name: roots
SELECT name, total_bytes, retained_bytes FROM snapshot_roots
WHERE run_id = :run AND snapshot_id = :snapshot AND total_bytes > 0
ORDER BY total_bytes DESC, name LIMIT :limit;

-- name: types
SELECT p.type, sum(h.objects) AS objects, sum(h.bytes) AS bytes,
	sum(h.retained_bytes) AS retained_bytes
FROM snapshot_holdings h
JOIN snapshot_paths p ON (p.run_id, p.snapshot_id, p.id) = (h.run_id, h.snapshot_id, h.path_id)
WHERE h.run_id = :run AND h.snapshot_id = :snapshot AND p.type = ifnull(:type, p.type)
	AND h.generation = ifnull(:generation, h.generation) AND h.large = ifnull(:large, h.large)
GROUP BY p.type ORDER BY 4 DESC, 3 DESC, 1 LIMIT ifnull(:limit, -1);

-- The paths that hold most. Those of one type are weighed by what they retain. Those of all
-- types are weighed by their own bytes, or each container would repeat its contents.
-- name: paths
WITH held AS (
	SELECT p.id, p.type, p.path, p.root_kind, p.other_root_id, sum(h.objects) AS objects,
		sum(iif(:type IS NULL, h.bytes, h.retained_bytes)) AS weight_bytes,
		1.0 * sum(h.shared_bytes) / sum(h.bytes) AS shared_ratio
	FROM snapshot_holdings h
	JOIN snapshot_paths p
		ON (p.run_id, p.snapshot_id, p.id) = (h.run_id, h.snapshot_id, h.path_id)
	WHERE h.run_id = :run AND h.snapshot_id = :snapshot AND p.type = ifnull(:type, p.type)
		AND h.generation = ifnull(:generation, h.generation)
		AND h.large = ifnull(:large, h.large)
	GROUP BY p.id)
SELECT *, 1.0 * weight_bytes / sum(weight_bytes) OVER (PARTITION BY type) AS type_ratio,
	count(*) OVER () AS paths,
	(SELECT path FROM snapshot_paths
	 WHERE run_id = :run AND snapshot_id = :snapshot AND id = held.other_root_id) AS other_root
FROM held ORDER BY weight_bytes DESC, id LIMIT :limit;

-- Where the objects of :type that reached gen2 or the LOH and have not died were allocated.
-- name: sites
SELECT site || ifnull(', called by ' || f.name ||
		ifnull(' (' || replace(f.file, rtrim(f.file, replace(f.file, '/', '')), '') || ':' ||
			nullif(f.line, 0) || ')', ''), '') AS calls,
	sum(iif(event = 'death', -weight, weight)) AS bytes
FROM named_samples s
LEFT JOIN stack_frames k ON (k.run_id, k.stack_id, k.depth) = (s.run_id, s.stack_id, 1)
LEFT JOIN frames f ON (f.run_id, f.id) = (s.run_id, k.frame_id)
WHERE s.run_id = :run AND type = :type AND site IS NOT NULL
	AND generation = 2
GROUP BY calls HAVING bytes > 0 ORDER BY bytes DESC LIMIT :limit;

-- name: path_sizes
SELECT signature, type, path, sum(objects) AS objects, sum(bytes) AS bytes FROM snapshot_paths
WHERE run_id = :run AND snapshot_id = :snapshot AND objects > 0 GROUP BY signature, type;

-- `tenure snapshot` makes a run each time, so a process is known by its pid and command.
-- Containers repeat those, so the later run must also have found its process running.
-- name: before
SELECT max(s.id) AS id FROM snapshots s JOIN runs r ON r.id = s.run_id, runs own
WHERE own.id = :run AND (r.id = own.id OR (r.pid, r.command) = (own.pid, own.command)
		AND iif(r.id > own.id, r.attached, own.attached))
	AND s.complete AND s.id < :snapshot;

-- The latest snapshot of the recording :batch, or with NULL of the newest.
-- name: in_recording
SELECT s.id, r.transport = 'file' OR EXISTS (
	SELECT 1 FROM labels WHERE run_id = r.id AND key = 'source' AND value = 'snapshot') AS alone
FROM snapshots s JOIN runs r ON r.id = s.run_id
WHERE r.batch = ifnull(:batch, (SELECT max(batch) FROM runs)) ORDER BY s.id DESC LIMIT 1;

-- The process's last three complete snapshots up to :to, latest first, on the clock of :run.
-- name: last_three
SELECT * FROM (
	SELECT s.id, s.bytes, s.time_ns + ifnull(86400e9 *
		(julianday(r.started_at) - julianday(own.started_at)), 0) AS time_ns
	FROM snapshots s JOIN runs r ON r.id = s.run_id, runs own
	WHERE own.id = :run AND (r.id = own.id OR (r.pid, r.command) = (own.pid, own.command)
			AND iif(r.id > own.id, r.attached, own.attached))
		AND s.complete AND (r.id != own.id OR s.time_ns < :to OR :to > own.duration_ns))
ORDER BY id DESC LIMIT 3;
