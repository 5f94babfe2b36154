-- The recordings in a file, oldest first; with :key, those that carry that label.
SELECT batch, command, min(id) FROM runs r
WHERE :key IS NULL OR
	EXISTS (SELECT 1 FROM labels WHERE run_id = r.id AND key = :key AND value = :value)
GROUP BY batch ORDER BY batch;
