-- The run on the screen and its state at the cursor, which is just before :to.

-- name: run
-- With :step, run :run. Otherwise the one that matters most from run :item on: of the
-- latest recording, the oldest that is still going, or else the longest.
SELECT r.*,
	(SELECT count(*) FROM runs) AS runs,
	(julianday('now') - julianday(started_at)) * 86400e9 - duration_ns AS age_ns,
	(SELECT time_ns FROM heap
	 WHERE run_id = r.id AND time_ns >= r.duration_ns - 500000000 AND seq = 0
	 ORDER BY time_ns DESC LIMIT 1) AS timer_ns
FROM runs r
WHERE id = CASE WHEN :step THEN :run ELSE (
	SELECT id FROM runs WHERE id >= :item
	ORDER BY batch DESC, iif(ended IS NULL, id, NULL) NULLS LAST, duration_ns DESC LIMIT 1) END;

-- name: run_exists
SELECT id FROM runs WHERE id = :item;

-- name: runs
SELECT id, pid, command, runtime, duration_ns, lost_events,
	replace(substr(started_at, 1, 19), 'T', ' ') AS started_at,
	ifnull(ended, 'open') AS ended,
	(SELECT gen0_collections FROM heap WHERE run_id = r.id
	 ORDER BY time_ns DESC LIMIT 1) AS collections,
	printf('%d %s %s %s', pid, command, runtime, ended) AS search
FROM runs r;

-- name: neighbours
WITH latest(seq) AS (
	SELECT seq FROM collections WHERE run_id = :run AND time_ns < :to
	ORDER BY time_ns DESC LIMIT 1)
SELECT (SELECT seq FROM latest) AS latest,
	(SELECT max(seq) FROM collections
	 WHERE run_id = :run AND seq < (SELECT seq FROM latest)) AS previous,
	(SELECT seq FROM collections WHERE run_id = :run AND time_ns >= :to
	 ORDER BY time_ns LIMIT 1) AS next,
	(SELECT max(id) FROM runs WHERE id < :run) AS previous_run,
	(SELECT min(id) FROM runs WHERE id > :run) AS next_run;

-- name: collection_moment
-- Where the cursor stands for collection :item: on the sizes it left. A background one
-- ends after later ones, so to keep them in order it stands at its start.
SELECT iif(background, c.time_ns, coalesce((
	SELECT h.time_ns FROM heap h
	WHERE h.run_id = :run AND h.time_ns BETWEEN c.time_ns AND c.end_ns + 1000000000
		AND h.seq = c.seq LIMIT 1), end_ns, c.time_ns)) AS time_ns
FROM collections c WHERE run_id = :run AND seq = :item;

-- name: now
-- The latest sizes, and rates over the two seconds before them.
WITH h AS (
	SELECT * FROM heap_sizes WHERE run_id = :run AND time_ns < :to
	ORDER BY time_ns DESC, seq DESC LIMIT 1),
base AS (
	SELECT * FROM heap WHERE run_id = :run AND time_ns = coalesce(
		(SELECT max(time_ns) FROM heap
		 WHERE run_id = :run AND time_ns <= (SELECT time_ns FROM h) - 2000000000),
		(SELECT min(time_ns) FROM heap WHERE run_id = :run)) LIMIT 1)
SELECT h.*, h.loh_bytes - h.loh_free_bytes AS loh_live_bytes,
	CASE WHEN h.loh_bytes = 0 THEN 0 ELSE 1.0 * h.loh_free_bytes / h.loh_bytes END
		AS loh_free_ratio,
	1e9 * (h.allocated_bytes - b.allocated_bytes) / (h.time_ns - b.time_ns) AS allocated_rate,
	1e9 * (h.loh_allocated_bytes - b.loh_allocated_bytes) / (h.time_ns - b.time_ns)
		AS loh_allocated_rate,
	1e9 * (h.promoted_bytes - b.promoted_bytes) / (h.time_ns - b.time_ns) AS promoted_rate,
	1e9 * (h.dirty_cards - b.dirty_cards) / (h.time_ns - b.time_ns) AS card_rate,
	1e9 * (h.finalizers_run - b.finalizers_run) / (h.time_ns - b.time_ns) AS finalizer_rate,
	1e9 * (h.gen0_collections - b.gen0_collections) / (h.time_ns - b.time_ns)
		AS collection_rate,
	min(1.0, 1.0 * (h.pause_ns - b.pause_ns) / (h.time_ns - b.time_ns)) AS pause_ratio,
	1.0 * (h.dirty_cards - b.dirty_cards) / (h.gen0_collections - b.gen0_collections)
		AS cards_per_collection,
	h.gen0_collections - h.gen1_collections AS gen0_only,
	h.gen1_collections - h.gen2_collections AS gen1_only
FROM h, base b;

-- name: series
-- The heap at :item + 1 moments, :step apart. All but the last are multiples of :step, so
-- that a chart scrolls and does not shimmer. Gen0 is shown as full as a collection found it,
-- which is unknown once that collection is rolled up.
WITH RECURSIVE moments(i, time_ns) AS (
	SELECT 0, ((:to - 2) / :step + 1 - :item) * :step
	UNION ALL
	SELECT i + 1, min(time_ns + :step, :to - 1) FROM moments WHERE i < :item)
SELECT h.time_ns,
	iif(h.seq, (SELECT max(h.gen0_bytes, ifnull(gen0_before_bytes, 0)) FROM collections
		    WHERE run_id = :run AND seq = h.seq), h.gen0_bytes) AS gen0_bytes,
	h.gen1_bytes, h.gen2_bytes, h.loh_bytes, h.finalizer_queue,
	CASE WHEN h.loh_bytes = 0 THEN 0 ELSE 1.0 * h.loh_free_bytes / h.loh_bytes END
		AS loh_free_ratio,
	h.allocated_bytes, h.loh_allocated_bytes, h.promoted_bytes, h.dirty_cards,
	h.finalizers_run, h.pause_ns / 1e9 AS pause_s
FROM moments m LEFT JOIN heap h ON h.run_id = :run AND (h.time_ns, h.seq) = (
	SELECT time_ns, seq FROM heap WHERE run_id = :run AND time_ns <= m.time_ns
	ORDER BY time_ns DESC, seq DESC LIMIT 1)
ORDER BY m.i;

-- name: collection_under_way
-- A pause comes before a background collection.
SELECT seq, generation, background, running_ns + :to - time_ns AS running_ns
FROM collection_busy b
WHERE run_id = :run AND time_ns BETWEEN :to - 1000000000 AND :to - 1 AND NOT EXISTS (
	SELECT 1 FROM collections WHERE run_id = :run AND seq = b.seq AND end_ns < :to)
ORDER BY background, time_ns DESC LIMIT 1;

-- name: finalizer_under_way
SELECT coalesce(t.name, 'type ' || type_id) AS type, running_ns
FROM finalizer_busy b LEFT JOIN types t ON t.run_id = :run AND t.id = type_id
WHERE b.run_id = :run AND time_ns BETWEEN :to - 400000000 AND :to - 1
ORDER BY time_ns DESC LIMIT 1;
