-- What each statement of figures.sql and causes.sql starts with.
--
-- :batch and :repeat (negative for all) choose the runs. :phase is a phase's name, or
-- NULL for the run less the phases for which skipped(name) holds; :whole says that
-- this leaves nothing out.
WITH chosen AS (
	SELECT *, ifnull(repeat, 0) AS launch, attached OR forked AS inherits
	FROM runs WHERE batch = :batch AND (:repeat < 0 OR ifnull(repeat, 0) = :repeat)
), spans AS (
	SELECT id AS run_id, launch, 0 AS from_ns, 1 << 62 AS to_ns, 1 AS stretches
	FROM chosen WHERE :whole
	UNION ALL
	SELECT r.id, r.launch, p.start_ns, p.end_ns, p.stretches
	FROM chosen r CROSS JOIN phases p ON p.run_id = r.id
	WHERE NOT :whole AND ifnull(p.name = :phase, NOT skipped(p.name))
), sampled AS (
	SELECT r.launch, s.*, coalesce(t.name, 'type ' || s.type_id) AS type,
		ifnull(s.variance, 1.0 * s.weight * s.weight / s.samples) AS bytes_variance,
		-- An array's size varies, so its least size bounds the variance of the count.
		CASE WHEN t.element_bytes = 0 THEN s.weight / s.objects
			ELSE max(ifnull(t.size_bytes, 0), 16) END AS least_bytes
	FROM chosen r CROSS JOIN sample_totals s ON s.run_id = r.id
	LEFT JOIN types t ON t.run_id = s.run_id AND t.id = s.type_id
	WHERE ifnull(s.phase = :phase, NOT skipped(s.phase))
)
