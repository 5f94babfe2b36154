-- name: full_heaps
-- All of them when there are at most :limit, and else the last before each of :limit times.
WITH RECURSIVE few AS (
	SELECT time_ns FROM heap INDEXED BY heap_after_full
	WHERE run_id = :run AND generation = 2 AND time_ns >= :from AND time_ns < :to
	LIMIT :limit + 1
), steps(i) AS (
	SELECT 1 UNION ALL SELECT i + 1 FROM steps WHERE i < :limit
), times AS (
	SELECT time_ns FROM few WHERE (SELECT count(*) FROM few) <= :limit
	UNION
	SELECT (SELECT time_ns FROM heap INDEXED BY heap_after_full
		WHERE run_id = :run AND generation = 2 AND time_ns >= :from
			AND time_ns < :to - (:to - :from) / :limit * (:limit - i)
		ORDER BY time_ns DESC LIMIT 1)
	FROM steps WHERE (SELECT count(*) FROM few) > :limit
)
SELECT * FROM heap_sizes WHERE run_id = :run AND time_ns IN times AND +generation = 2
ORDER BY time_ns;

-- name: kept
-- What entered gen2 or the LOH and has not died. Garbage that merely awaits the next full
-- collection is a small part of what entered, so the rank also counts the share kept.
-- With :at, as of that time, in whose slice a late death may have come after it.
-- With :judged, without what entered after that time, which no collection has examined.
WITH by_id AS (
	SELECT type_id, stack_id, total(iif(event = 'death', -weight, weight)) AS kept,
		total(iif(event = 'death', 0, weight)) AS entered, total(variance) AS variance
	FROM samples
	WHERE run_id = :run AND time_ns >= :from AND time_ns < :to AND generation = 2
		AND event <> 'card_mark' AND (NOT :large OR large) AND (NOT :small OR NOT large)
		AND (:at IS NULL OR time_ns <= :at AND (event <> 'death' OR early OR time_ns <
			(SELECT max(time_ns) FROM slices WHERE run_id = :run AND time_ns <= :at)))
		AND (:judged IS NULL OR event = 'death' OR time_ns <= :judged)
		AND (event <> 'alloc' OR stack_id) -- a runtime that gives no stacks reports no deaths
	GROUP BY 1, 2
)
SELECT coalesce(t.name, 'type ' || type_id) AS type, k.site, sum(kept) AS kept,
	1.96 * sqrt(sum(variance)) AS error
FROM by_id
LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
LEFT JOIN stacks k ON k.run_id = :run AND k.id = stack_id
GROUP BY 1, 2 HAVING sum(kept) > 0 ORDER BY sum(kept) * sum(kept) / sum(entered) DESC LIMIT 2;

-- name: loh_at_its_fullest
SELECT max(loh_before_bytes) AS used_bytes FROM (
	SELECT loh_before_bytes FROM collections WHERE run_id = :run AND seq IN (
		SELECT seq FROM heap INDEXED BY heap_after_full
		WHERE run_id = :run AND generation = 2 AND time_ns >= :from AND time_ns < :to
		ORDER BY time_ns DESC LIMIT 3));

-- name: queue
SELECT time_ns, max_time_ns, min_finalizer_queue AS least, max_finalizer_queue AS most
FROM slices WHERE run_id = :run AND time_ns >= :from AND time_ns < :to AND least IS NOT NULL
ORDER BY time_ns;

-- name: seen_between_collections
SELECT 1 FROM heap WHERE run_id = :run AND time_ns >= :from AND time_ns < :to AND seq = 0 LIMIT 1;

-- name: stuck
-- One that is still running comes before a longer one that returned.
SELECT coalesce(t.name, 'type ' || type_id) AS type, time_ns, running_ns,
	-- By the program's last sign of life, since its exit may take long.
	time_ns >= (SELECT ifnull(max(h.time_ns), 0) FROM heap h
		WHERE h.run_id = :run AND h.time_ns < :to) - :recent AS still
FROM finalizer_busy b LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
WHERE b.run_id = :run AND time_ns >= :from AND time_ns < :to AND running_ns >= :least
	-- A long pause stops the finalizer thread like any other.
	AND b.running_ns >= :least + (SELECT ifnull(max(c.running_ns), 0) FROM collection_busy c
		WHERE c.run_id = :run AND NOT c.background
			AND c.time_ns BETWEEN b.time_ns - :recent AND b.time_ns + :recent)
ORDER BY still DESC, running_ns DESC LIMIT 1;

-- name: induced_callers
SELECT k.site, total(collections) AS collections
FROM collection_totals c LEFT JOIN stacks k ON k.run_id = :run AND k.id = stack_id
WHERE c.run_id = :run AND time_ns >= :from AND time_ns < :to AND reason = 'induced'
GROUP BY 1 ORDER BY total(pause_ns) DESC LIMIT 1;

-- name: slow_threads
-- Over the latest collections and the longest.
WITH picked AS (
	SELECT * FROM (SELECT seq, slowest_tid, stop_ns, pause_ns, cpu_ns, hijacked
		FROM collections INDEXED BY collections_by_time
		WHERE run_id = :run AND time_ns >= :from AND time_ns < :to
		ORDER BY time_ns DESC LIMIT 2000)
	UNION
	SELECT * FROM (SELECT seq, slowest_tid, stop_ns, pause_ns, cpu_ns, hijacked
		FROM collections INDEXED BY long_pauses
		WHERE run_id = :run AND pause_ns >= 1000000 AND time_ns >= :from AND time_ns < :to
		ORDER BY pause_ns DESC LIMIT 200)
)
SELECT slowest_tid AS tid, t.name, count(*) AS collections, total(hijacked > 0) AS signalled,
	total(stop_ns) AS stop_ns, max(stop_ns) AS max_stop_ns, seq,
	sum(total(stop_ns)) OVER () AS all_stop_ns,
	sum(total(ifnull(cpu_ns, pause_ns - stop_ns))) OVER () AS all_work_ns
FROM picked LEFT JOIN threads t ON t.run_id = :run AND t.tid = slowest_tid
GROUP BY 1 ORDER BY 5 DESC LIMIT 1;

-- name: off_cpu
SELECT seq, time_ns, pause_ns, cpu_ns, pause_ns - stop_ns - cpu_ns AS off_ns,
	count(*) OVER () AS pauses
FROM (SELECT seq, time_ns, pause_ns, cpu_ns, stop_ns FROM collections INDEXED BY long_pauses
	WHERE run_id = :run AND pause_ns >= 1000000 AND pause_ns >= :least
		AND time_ns >= :from AND time_ns < :to
	ORDER BY pause_ns DESC LIMIT 1000)
WHERE off_ns >= :least AND off_ns >= 3 * cpu_ns ORDER BY off_ns DESC LIMIT 1;
