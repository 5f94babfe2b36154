-- Writing a snapshot. ?1 is its run and ?2 its id.

-- name: run
INSERT INTO runs (id, pid, command, runtime, transport, started_at, ended, attached, forked,
	batch, repeat, max_size_bytes)
SELECT ?1, ?3, ?4, 'tenure', 'file', strftime('%Y-%m-%dT%H:%M:%fZ', ?5, 'unixepoch'), 'detached',
	1, 0, ifnull(max(batch), 0) + 1, 1, nullif(?6, 0)
FROM runs;

-- name: forget_graph
DELETE FROM snapshot_columns WHERE run_id = ?1 AND snapshot_id = ?2;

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
