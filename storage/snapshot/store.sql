-- Writing a snapshot. ?1 is its run and ?2 its id.

-- name: run
INSERT INTO runs (id, pid, command, runtime, transport, started_at, ended, attached, forked,
	batch, repeat, max_size_bytes)
SELECT ?1, ?3, ?4, 'tenure', 'file', strftime('%Y-%m-%dT%H:%M:%fZ', ?5, 'unixepoch'), 'detached',
	1, 0, ifnull(max(batch), 0) + 1, 1, max(max_size_bytes)
FROM runs;

-- name: room
SELECT ifnull((SELECT max_size_bytes / 2 FROM runs WHERE id = ?1), 1 << 62);

-- Drops the graphs that do not fit, newest first, into ?3 bytes.
-- name: forget_graphs
UPDATE snapshots SET graph_bytes = 0 WHERE id IN (
	SELECT id FROM (SELECT id, sum(graph_bytes) OVER (ORDER BY id DESC) AS used FROM snapshots)
	WHERE used > ?3);

-- name: delete_forgotten
DELETE FROM snapshot_columns
WHERE (run_id, snapshot_id) IN (SELECT run_id, id FROM snapshots WHERE graph_bytes = 0);

-- name: snapshot
INSERT INTO snapshots VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: path
INSERT INTO snapshot_paths
VALUES (?1, ?2, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0));

-- name: holding
INSERT INTO snapshot_holdings VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?);

-- name: retainer
INSERT INTO snapshot_retainers VALUES (?1, ?2, ?, ?, ?, ?, nullif(?, 0), ?);

-- name: chunk
INSERT INTO snapshot_columns VALUES (?1, ?2, ?, ?, ?);

-- name: name
INSERT INTO snapshot_names VALUES (?1, ?2, ?, ?, ?);
