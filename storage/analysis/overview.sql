-- name: run
SELECT r.*,
	coalesce((SELECT max(time_ns) FROM slices WHERE run_id = :run AND time_ns <= :from), 0)
		AS from_ns,
	(SELECT min(time_ns) FROM slices WHERE run_id = :run AND time_ns >= :to) AS to_ns
FROM runs r WHERE id = :run;

-- name: totals
SELECT generation, reason, sum(collections) AS collections, sum(pause_ns + 0.0) AS pause_ns,
	max(max_pause_ns) AS max_pause_ns, sum(promoted_bytes + 0.0) AS promoted_bytes,
	sum(dirty_cards + 0.0) AS dirty_cards, sum(cpu_ns + 0.0) AS cpu_ns,
	sum(stop_ns + 0.0) AS stop_ns, sum(roots_ns + 0.0) AS roots_ns,
	sum(trace_ns + 0.0) AS trace_ns, sum(weak_ns + 0.0) AS weak_ns,
	sum(sweep_ns + 0.0) AS sweep_ns, sum(compact_ns + 0.0) AS compact_ns,
	sum(concurrent_ns + 0.0) AS concurrent_ns, sum(pinned_objects + 0.0) AS pinned_objects,
	sum(pinned_bytes + 0.0) AS pinned_bytes,
	sum(gen0_examined_bytes + 0.0) AS gen0_examined_bytes,
	sum(gen1_examined_bytes + 0.0) AS gen1_examined_bytes,
	sum(gen2_examined_bytes + 0.0) AS gen2_examined_bytes,
	sum(loh_examined_bytes + 0.0) AS loh_examined_bytes,
	sum(gen0_survived_bytes + 0.0) AS gen0_survived_bytes,
	sum(gen1_survived_bytes + 0.0) AS gen1_survived_bytes,
	sum(gen2_survived_bytes + 0.0) AS gen2_survived_bytes,
	sum(loh_survived_bytes + 0.0) AS loh_survived_bytes,
	sum(untraced_collections) AS untraced_collections
FROM collection_totals WHERE run_id = :run AND time_ns >= :from AND time_ns < :to
GROUP BY generation, reason;

-- name: heap_at
SELECT * FROM heap_sizes WHERE run_id = :run AND time_ns <= :at
ORDER BY time_ns DESC, seq DESC LIMIT 1;

-- name: first_heap
SELECT * FROM heap_sizes WHERE run_id = :run AND time_ns < :to ORDER BY time_ns, seq LIMIT 1;

-- name: estimates
-- With :by_site, a type has a row for each site. The sums over all rows ride along.
WITH picked AS (
	SELECT type_id, stack_id, generation, large, early, samples, weight, objects, variance
	FROM sample_totals WHERE :whole AND run_id = :run AND event = :event
	UNION ALL
	SELECT type_id, stack_id, generation, large, early, samples, weight, objects, variance
	FROM samples
	WHERE NOT :whole AND run_id = :run AND time_ns >= :from AND time_ns < :to AND event = :event
), by_id AS (
	SELECT type_id, stack_id * :by_site AS stack_id, total(samples) AS samples,
		total(weight) AS weight, sum(objects) AS objects, total(variance) AS variance
	FROM picked
	WHERE (NOT :old OR generation = 2) AND (NOT :large OR large) AND (NOT :small OR NOT large)
		AND (NOT :early OR early)
	GROUP BY 1, 2
)
SELECT coalesce(t.name, 'type ' || type_id) AS type, k.site, sum(weight) AS weight,
	sum(objects) AS objects, 1.96 * sqrt(sum(variance)) AS error,
	sum(sum(weight)) OVER () AS total_weight, sum(sum(samples)) OVER () AS total_samples
FROM by_id
LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
LEFT JOIN stacks k ON k.run_id = :run AND k.id = stack_id
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT :limit;

-- name: finalizers
SELECT coalesce(t.name, 'type ' || type_id) AS type, sum(runs + 0.0) AS runs,
	sum(total_ns + 0.0) AS total_ns, max(max_ns) AS max_ns
FROM finalizer_totals f LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
WHERE f.run_id = :run AND time_ns >= :from AND time_ns < :to
GROUP BY 1 ORDER BY 3 DESC, 2 DESC LIMIT 10;
