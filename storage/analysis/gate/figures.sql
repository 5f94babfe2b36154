-- Each statement follows prelude.sql. A column named after a metric is that metric's
-- value in the repeat `launch`, and NAME_variance is its sampling variance.

-- name: identity
SELECT command, runtime, started_at,
	(SELECT group_concat(key || '=' || value, ' ') FROM labels WHERE run_id = r.id) AS labels
FROM chosen r ORDER BY id LIMIT 1;

-- name: repeats
SELECT launch,
	-- A launched program that outlived the recorder has not shown all its work.
	max(ended IS NULL OR (ended = 'detached' AND NOT attached AND transport != 'file')) AS cut,
	-- A forked worker that its parent kills is no failure. Other runtimes' workers are only
	-- known to be found late, so for them it takes SIGTERM and a command that succeeded.
	coalesce(max(CASE WHEN forked OR (attached AND exit_signal = 15 AND command_status = 0) THEN NULL
			WHEN exit_code OR exit_signal THEN ended END),
		max(CASE WHEN command_status THEN 'exit ' || command_status END)) AS failure,
	max(attached AND NOT ifnull(forked, 0)) AS attached,
	max(attached AND NOT ifnull(forked, 0) AND command_status IS NOT NULL) AS found_late,
	total(lost_events) AS lost,
	-- libtenure sends running totals. Other sources add up events, and miss the lost ones.
	total(lost_events * (runtime IS NOT 'tenure')) AS lost_from_totals,
	max(detail_from_ns > 0 OR dropped_rows > 0) AS thinned,
	sum((SELECT total(collections) FROM collection_totals WHERE run_id = r.id)) AS collections,
	-- As for live_final, the run ends with the last phase that is not skipped.
	min((SELECT generation FROM collections WHERE run_id = r.id AND time_ns <
			(SELECT iif(max(skipped(name)), max(end_ns * NOT skipped(name)), 1 << 62)
			 FROM phases WHERE run_id = r.id)
		ORDER BY seq DESC LIMIT 1) IS 2) AS ends_full,
	max(EXISTS (SELECT 1 FROM phases WHERE run_id = r.id AND skipped(name))) AS skips
FROM chosen r GROUP BY launch ORDER BY launch;

-- name: run_totals
-- Each step carries the last one's columns on: joined side by side, they would cost runs squared.
, counted AS (
	SELECT r.*, f.allocated_bytes AS allocated_before, f.loh_allocated_bytes AS loh_before,
		f.promoted_bytes AS promoted_before, f.pause_ns AS pause_before,
		f.gen0_collections AS gen0_before, f.gen1_collections AS gen1_before,
		f.gen2_collections AS gen2_before
	FROM chosen r LEFT JOIN heap f ON r.inherits AND f.run_id = r.id AND (f.time_ns, f.seq) =
		(SELECT time_ns, seq FROM heap WHERE run_id = r.id ORDER BY time_ns, seq LIMIT 1)
), added AS (
	SELECT r.*, total(c.collections) AS gen0_added,
		CASE WHEN ifnull(min(c.generation), 0) >= 0 THEN
			total(c.collections * (c.generation >= 1)) END AS gen1_added,
		CASE WHEN ifnull(min(c.generation), 0) >= 0 THEN
			total(c.collections * (c.generation >= 2)) END AS gen2_added,
		sum(c.promoted_bytes) AS promoted_added,
		CASE WHEN count(c.run_id) THEN sum(c.pause_ns) ELSE 0 END AS pause_added
	FROM counted r LEFT JOIN collection_totals c ON c.run_id = r.id GROUP BY r.id
), marked AS (
	SELECT r.*, total(p.operations * NOT skipped(p.name)) AS operations,
		total(p.allocated_bytes * skipped(p.name)) AS allocated_skipped,
		total(p.loh_allocated_bytes * skipped(p.name)) AS loh_skipped,
		total(p.promoted_bytes * skipped(p.name)) AS promoted_skipped,
		total(p.gen0_collections * skipped(p.name)) AS gen0_skipped,
		total(p.gen1_collections * skipped(p.name)) AS gen1_skipped,
		total(p.gen2_collections * skipped(p.name)) AS gen2_skipped,
		total(p.pause_ns * skipped(p.name)) AS pause_skipped,
		total(p.duration_ns * skipped(p.name)) AS elapsed_skipped
	FROM added r LEFT JOIN phases p ON p.run_id = r.id GROUP BY r.id
), net AS (
	SELECT launch, sum(operations) AS operations, sum(duration_ns - elapsed_skipped) AS elapsed,
		sum(l.allocated_bytes - ifnull(allocated_before, 0) - allocated_skipped) AS allocated,
		sum(l.loh_allocated_bytes - ifnull(loh_before, 0) - loh_skipped) AS loh_allocated,
		sum(ifnull(l.promoted_bytes - ifnull(promoted_before, 0), promoted_added) - promoted_skipped)
			AS promoted,
		sum(ifnull(l.pause_ns - ifnull(pause_before, 0), pause_added) - pause_skipped) AS pause_total,
		sum(ifnull(l.gen0_collections - ifnull(gen0_before, 0), gen0_added) - gen0_skipped) AS gen0,
		sum(ifnull(l.gen1_collections - ifnull(gen1_before, 0), gen1_added) - gen1_skipped) AS gen1,
		sum(ifnull(l.gen2_collections - ifnull(gen2_before, 0), gen2_added) - gen2_skipped) AS gen2
	FROM marked r
	LEFT JOIN heap l ON l.run_id = r.id AND (l.time_ns, l.seq) =
		(SELECT time_ns, seq FROM heap WHERE run_id = r.id
		 ORDER BY time_ns DESC, seq DESC LIMIT 1)
	GROUP BY r.launch
)
SELECT launch, nullif(operations, 0) AS operations, elapsed, allocated, loh_allocated, promoted,
	pause_total, 1.0 * pause_total / elapsed AS time_in_gc, gen0 AS collections,
	gen0 - gen1 AS gen0_collections, gen1 - gen2 AS gen1_collections, gen2 AS gen2_collections
FROM net;

-- name: phase_totals
SELECT p.name, r.launch, nullif(sum(p.operations), 0) AS operations,
	sum(p.duration_ns) AS elapsed, sum(p.allocated_bytes) AS allocated,
	sum(p.loh_allocated_bytes) AS loh_allocated, sum(p.promoted_bytes) AS promoted,
	sum(p.pause_ns) AS pause_total, total(p.pause_ns) / sum(p.duration_ns) AS time_in_gc,
	sum(p.gen0_collections) AS collections,
	sum(p.gen0_collections - p.gen1_collections) AS gen0_collections,
	sum(p.gen1_collections - p.gen2_collections) AS gen1_collections,
	sum(p.gen2_collections) AS gen2_collections
FROM chosen r CROSS JOIN phases p ON p.run_id = r.id
WHERE p.name != '' GROUP BY p.name, r.launch ORDER BY p.name;

-- name: objects
SELECT launch, sum(objects) AS objects,
	sum(objects * bytes_variance / weight / least_bytes) AS objects_variance
FROM sampled WHERE event = 'alloc' GROUP BY launch;

-- name: sampling
SELECT event, total(weight) / sum(samples) AS weight, count(objects) AS counted
FROM sampled GROUP BY event;

-- name: types
-- The second half names the types that were used and never sampled.
SELECT type AS name, launch,
	total(weight * (event = 'alloc')) AS allocated,
	total(bytes_variance * (event = 'alloc')) AS allocated_variance,
	total(objects * (event = 'alloc')) AS objects,
	total(objects * bytes_variance / weight / least_bytes * (event = 'alloc'))
		AS objects_variance,
	total(weight * (event = 'alloc' AND large = 1)) AS loh_allocated,
	total(bytes_variance * (event = 'alloc' AND large = 1)) AS loh_allocated_variance,
	total(weight * (event = 'promote')) AS promoted,
	total(bytes_variance * (event = 'promote')) AS promoted_variance
FROM sampled GROUP BY type, launch
UNION ALL
SELECT DISTINCT t.name, -1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
FROM chosen r CROSS JOIN types t ON t.run_id = r.id WHERE t.name IS NOT NULL
ORDER BY 1;

-- The rest read each record when :detail holds, and otherwise the summaries of the
-- slices that begin in a span. Merged stretches have lost their times, and give nothing.

-- name: peaks
, moments AS (
	SELECT s.launch, CASE WHEN h.seq THEN h.live_bytes END AS live, h.rss_bytes AS rss,
		h.finalizer_queue AS queue, h.loh_bytes AS loh, h.loh_free_bytes AS holes
	FROM spans s CROSS JOIN heap_sizes h
	WHERE :detail AND h.run_id = s.run_id AND h.time_ns BETWEEN s.from_ns AND s.to_ns
	UNION ALL
	SELECT s.launch, h.max_live_bytes, h.max_rss_bytes, h.max_finalizer_queue,
		h.max_loh_bytes, h.max_loh_free_bytes
	FROM spans s CROSS JOIN slices h
	WHERE NOT :detail AND h.run_id = s.run_id AND h.time_ns BETWEEN s.from_ns AND s.to_ns
)
SELECT launch, max(live) AS live_peak, max(rss) AS rss_peak, max(queue) AS finalizer_queue,
	1.0 * max(holes) / max(max(loh), 1) AS loh_fragmentation
FROM moments WHERE NOT EXISTS (SELECT 1 FROM spans WHERE stretches > 1) GROUP BY launch;

-- name: pause_cpu
SELECT launch, sum(CASE WHEN :detail THEN
		(SELECT sum(cpu_ns) FROM collections
		 WHERE run_id = s.run_id AND time_ns >= s.from_ns AND time_ns < s.to_ns)
	ELSE (SELECT sum(cpu_ns) FROM collection_totals
		 WHERE run_id = s.run_id AND time_ns >= s.from_ns AND time_ns < s.to_ns) END) AS pause_cpu
FROM spans s GROUP BY launch HAVING max(stretches) = 1;

-- name: live_final
SELECT launch, max((SELECT live_bytes FROM heap_sizes h
	WHERE h.run_id = s.run_id AND h.time_ns BETWEEN s.from_ns AND s.to_ns AND h.seq
	ORDER BY h.time_ns DESC LIMIT 1)) AS live_final
FROM (SELECT run_id, launch, min(from_ns) AS from_ns, max(to_ns) AS to_ns
	FROM spans GROUP BY run_id) s
GROUP BY launch;

-- name: pauses
-- Nearest-rank percentiles; in a bucket, the pauses are taken to be evenly spread.
, buckets AS (
	SELECT s.launch, c.pause_ns AS low_ns, 0 AS width_ns, count(*) AS pauses
	FROM spans s CROSS JOIN collections c
	WHERE :detail AND c.run_id = s.run_id AND c.time_ns >= s.from_ns AND c.time_ns < s.to_ns
		AND c.pause_ns IS NOT NULL
	GROUP BY 1, 2
	UNION ALL
	SELECT s.launch, c.low_ns, pow(2, floor(log2(max(c.low_ns, 1)))) / 16, sum(c.pauses)
	FROM spans s CROSS JOIN pause_counts c
	WHERE NOT :detail AND c.run_id = s.run_id AND c.time_ns >= s.from_ns AND c.time_ns < s.to_ns
	GROUP BY 1, 2
), ranked AS (
	SELECT *, sum(pauses) OVER (PARTITION BY launch ORDER BY low_ns) AS upto,
		sum(pauses) OVER (PARTITION BY launch) AS everything
	FROM buckets
), longest AS (
	SELECT s.launch, max(c.max_pause_ns) AS ns FROM spans s CROSS JOIN collection_totals c
	WHERE NOT :detail AND c.run_id = s.run_id AND c.time_ns >= s.from_ns AND c.time_ns < s.to_ns
	GROUP BY 1
), points AS (
	SELECT b.launch, q.column1 AS percent, ifnull(l.ns, b.low_ns) AS most_ns,
		b.low_ns + b.width_ns *
			(1 - (b.upto - ceil(q.column1 * b.everything / 100.0) + 0.5) / b.pauses) AS ns
	FROM ranked b CROSS JOIN (VALUES (50), (90), (99), (100)) q LEFT JOIN longest l USING (launch)
	WHERE ceil(q.column1 * b.everything / 100.0) BETWEEN b.upto - b.pauses + 1 AND b.upto
)
SELECT launch, max(min(ns, most_ns) * (percent = 50)) AS pause_p50,
	max(min(ns, most_ns) * (percent = 90)) AS pause_p90,
	max(min(ns, most_ns) * (percent = 99)) AS pause_p99, max(most_ns) AS pause_max
FROM points WHERE NOT EXISTS (SELECT 1 FROM spans WHERE stretches > 1) GROUP BY launch;
