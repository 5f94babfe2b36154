-- Roll-up. slice_of(t) is the start of the slice that time t belongs in by now.

-- name: used_pages
SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count;

-- name: snapshot_table_bytes
SELECT sum(s.pgsize) FROM sqlite_schema t, dbstat s
WHERE t.tbl_name LIKE 'snapshot%' AND t.tbl_name <> 'snapshot_columns' AND t.rootpage
	AND s.name = t.name AND s.aggregate;

-- name: drop_oldest_graph
DELETE FROM snapshot_columns WHERE (run_id, snapshot_id) =
	(SELECT run_id, id FROM snapshots WHERE graph_bytes > 0 ORDER BY id LIMIT 1);
UPDATE snapshots SET graph_bytes = 0 WHERE id = (SELECT min(id) FROM snapshots WHERE graph_bytes > 0);

-- name: oldest_detail
SELECT id, detail_from_ns, duration_ns FROM runs WHERE detail_from_ns <= duration_ns
ORDER BY julianday(started_at) + detail_from_ns / 86400e9, id LIMIT 1;

-- name: step_end
-- The time by which one of the detail tables has :rows rows more.
SELECT min(time_ns) + 1 AS end_ns FROM (
	SELECT (SELECT time_ns FROM heap WHERE run_id = :run AND time_ns >= :from
		ORDER BY time_ns LIMIT 1 OFFSET :rows) AS time_ns
	UNION ALL SELECT (SELECT time_ns FROM collections WHERE run_id = :run AND time_ns >= :from
		ORDER BY time_ns LIMIT 1 OFFSET :rows)
	UNION ALL SELECT (SELECT time_ns FROM loh_maps WHERE run_id = :run AND time_ns >= :from
		ORDER BY time_ns LIMIT 1 OFFSET :rows / 8)
	UNION ALL SELECT :to);

-- name: thin
-- Of the detail before :to, each slice keeps its longest pause and its last rows.
DELETE FROM collections WHERE run_id = :run AND time_ns < :to
	AND +seq NOT IN (SELECT seq FROM collections INDEXED BY collections_by_time
		WHERE run_id = :run AND time_ns < :to ORDER BY pause_ns DESC LIMIT :rows)
	AND +seq NOT IN (SELECT seq FROM (
		SELECT seq, max(pause_ns) FROM collections INDEXED BY collections_by_time
		WHERE run_id = :run AND time_ns < :to GROUP BY slice_of(time_ns)))
	AND seq IN (SELECT seq FROM collections INDEXED BY collections_by_time
		WHERE run_id = :run AND time_ns < :to);
DELETE FROM heap WHERE run_id = :run AND time_ns < :to
	AND time_ns > (SELECT min(time_ns) FROM heap WHERE run_id = :run)
	AND +time_ns NOT IN (SELECT max(time_ns) FROM heap WHERE run_id = :run AND time_ns < :to
		GROUP BY slice_of(time_ns), generation IS 2);
DELETE FROM loh_maps WHERE run_id = :run AND time_ns < :to
	AND +time_ns NOT IN (SELECT max(time_ns) FROM loh_maps WHERE run_id = :run AND time_ns < :to
		GROUP BY slice_of(time_ns));
DELETE FROM finalizer_busy WHERE run_id = :run AND time_ns < :to
	AND +time_ns NOT IN (SELECT time_ns FROM (SELECT time_ns, max(running_ns) FROM finalizer_busy
		WHERE run_id = :run AND time_ns < :to GROUP BY slice_of(time_ns)));
DELETE FROM collection_busy WHERE run_id = :run AND time_ns < :to
	AND +time_ns NOT IN (SELECT max(time_ns) FROM collection_busy
		WHERE run_id = :run AND time_ns < :to GROUP BY slice_of(time_ns));
UPDATE runs SET detail_from_ns = :to WHERE id = :run;

-- name: slices
SELECT time_ns FROM slices WHERE run_id = :run AND time_ns >= :from ORDER BY time_ns;

-- name: stretches
SELECT count(*) AS stretches FROM (SELECT 1 FROM phases WHERE run_id = :run LIMIT :rows + 1);

-- name: next_unmerged
SELECT id, duration_ns FROM runs r WHERE id > :run
	AND EXISTS (SELECT 1 FROM slices WHERE run_id = r.id AND time_ns > 0)
ORDER BY id LIMIT 1;
