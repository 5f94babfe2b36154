-- A temporary view hides the table of its name, so any query can be narrowed unchanged.

-- name: create_ranges
CREATE TEMP TABLE selected (run_id INTEGER PRIMARY KEY, from_ns, to_ns, slice_ns);

-- name: add_range
INSERT INTO selected VALUES (:run, :from, :to,
	coalesce((SELECT max(time_ns) FROM slices WHERE run_id = :run AND time_ns <= :from), 0));

-- name: views
-- A summary gives every slice that the range touches. The file's own views are made again,
-- since they see only the file's own tables.
WITH views AS MATERIALIZED (
	SELECT printf('CREATE TEMP VIEW "%w" AS ', name) || CASE
		WHEN name = 'runs' THEN 'SELECT * FROM main.runs WHERE id IN (SELECT run_id FROM selected)'
		WHEN name = 'sample_totals' AND :timed THEN
			'SELECT run_id, event, phase, type_id, stack_id, generation, large, early,
				sum(samples) AS samples, sum(weight) AS weight, sum(objects) AS objects,
				sum(variance) AS variance
			FROM samples GROUP BY 1, 2, 3, 4, 5, 6, 7, 8'
		ELSE printf('SELECT t.* FROM selected s CROSS JOIN main."%w" t WHERE t.run_id = s.run_id', name) ||
			CASE
			WHEN name = 'phases' THEN ' AND t.end_ns >= s.from_ns AND t.start_ns < s.to_ns'
			WHEN name IN ('slices', 'collection_totals', 'pause_counts', 'finalizer_totals', 'samples')
				THEN ' AND t.time_ns >= s.slice_ns AND t.time_ns < s.to_ns'
			WHEN 'time_ns' IN (SELECT name FROM pragma_table_info(t.name, 'main'))
				THEN ' AND t.time_ns >= s.from_ns AND t.time_ns < s.to_ns'
			ELSE '' END
		END AS view
	FROM main.sqlite_schema t WHERE type = 'table'
		AND (name = 'runs' OR 'run_id' IN (SELECT name FROM pragma_table_info(t.name, 'main')))
	UNION ALL
	SELECT 'CREATE TEMP ' || substr(sql, length('CREATE ') + 1)
	FROM main.sqlite_schema WHERE type = 'view' AND sql LIKE 'CREATE VIEW %'
)
SELECT view FROM views;
