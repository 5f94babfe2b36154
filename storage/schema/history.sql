-- The tables of a history. Every file in this folder runs once, in a new file.
--
-- Each table but `runs` has a run_id, and every other id counts within its run.
-- Times are nanoseconds since the run began. NULL is a figure that is not known.

CREATE TABLE runs (
	id INTEGER PRIMARY KEY,
	pid INTEGER,
	command TEXT,
	runtime TEXT,
	transport TEXT,
	started_at TEXT,                -- UTC, ISO 8601
	ended TEXT,                     -- NULL while recording, or when the recording was cut
	lost_events INTEGER DEFAULT 0,  -- records that the transport lost
	exit_code INTEGER,
	exit_signal INTEGER,
	attached INTEGER,               -- 1: the process ran unwatched before this run
	forked INTEGER,                 -- 1: it began with its parent's heap and totals
	batch INTEGER,                  -- shared by the runs of one recording
	repeat INTEGER,                 -- from 1; children share their launch's
	duration_ns INTEGER DEFAULT 0,  -- time of the latest record
	detail_from_ns INTEGER DEFAULT 0, -- detail before this time is rolled up
	dropped_rows INTEGER DEFAULT 0, -- detail never stored; the totals count it all the same
	max_size_bytes INTEGER,         -- the file's limit while this run was recorded
	command_status INTEGER          -- of the launched command, as a shell gives it
);
CREATE INDEX runs_by_batch ON runs (batch);
-- By the age of their oldest detail, for roll-up.
CREATE INDEX runs_with_detail ON runs (julianday(started_at) + detail_from_ns / 86400e9)
WHERE detail_from_ns <= duration_ns;

CREATE TABLE labels (
	run_id INTEGER, key TEXT, value TEXT,
	PRIMARY KEY (run_id, key)
) WITHOUT ROWID;

-- Names

CREATE TABLE types (
	run_id INTEGER, id INTEGER, name TEXT, size_bytes INTEGER, element_bytes INTEGER,
	PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

CREATE TABLE threads (
	run_id INTEGER, tid INTEGER, name TEXT,
	PRIMARY KEY (run_id, tid)
) WITHOUT ROWID;

-- A stack_id of 0 means no stack.
CREATE TABLE stacks (
	run_id INTEGER, id INTEGER,
	site TEXT,                      -- its innermost frame: 'next_token (lexer.c:120)'
	location TEXT,                  -- 'lexer.c:120', or the site when there is no line
	PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

CREATE TABLE stack_frames (
	run_id INTEGER, stack_id INTEGER,
	depth INTEGER,                  -- 0 is the innermost
	frame_id INTEGER,
	PRIMARY KEY (run_id, stack_id, depth)
) WITHOUT ROWID;

CREATE TABLE frames (
	run_id INTEGER, id INTEGER,
	name TEXT,                      -- the function, or else 'module+0xoffset'
	function TEXT, file TEXT, line INTEGER, module TEXT, build_id TEXT, module_offset INTEGER,
	PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- Detail: a row for each record, with the columns of its event in gc/events.def.
-- Roll-up thins these tables.

CREATE TABLE collections (
	run_id INTEGER, seq INTEGER,
	time_ns INTEGER,                -- when it began
	generation INTEGER, reason TEXT, background INTEGER, pause_ns INTEGER,
	promoted_bytes INTEGER, dirty_cards INTEGER,
	end_ns INTEGER,
	longest_pause_ns INTEGER, cpu_ns INTEGER, stop_ns INTEGER, roots_ns INTEGER,
	trace_ns INTEGER, weak_ns INTEGER, sweep_ns INTEGER, compact_ns INTEGER,
	concurrent_ns INTEGER, slowest_tid INTEGER, hijacked INTEGER, workers INTEGER,
	compacted INTEGER, untraced INTEGER, pinned_objects INTEGER, pinned_bytes INTEGER,
	budget_bytes INTEGER, spent_bytes INTEGER,
	gen0_before_bytes INTEGER, gen1_before_bytes INTEGER,
	gen2_before_bytes INTEGER, loh_before_bytes INTEGER,
	gen0_survived_bytes INTEGER, gen1_survived_bytes INTEGER,
	gen2_survived_bytes INTEGER, loh_survived_bytes INTEGER,
	finalizers_queued INTEGER, card_bytes INTEGER, freed_objects INTEGER,
	stack_id INTEGER,               -- the caller of an induced one
	PRIMARY KEY (run_id, seq)
) WITHOUT ROWID;
CREATE INDEX collections_by_time ON collections (run_id, time_ns);
CREATE INDEX long_pauses ON collections (run_id, pause_ns) WHERE pause_ns >= 1000000;

CREATE TABLE heap (
	run_id INTEGER, time_ns INTEGER,
	seq INTEGER,                    -- the collection that this row follows; 0 on the timer
	gen0_bytes INTEGER, gen1_bytes INTEGER, gen2_bytes INTEGER, loh_bytes INTEGER,
	loh_free_bytes INTEGER, loh_largest_free_bytes INTEGER, finalizer_queue INTEGER,
	allocated_bytes INTEGER, rss_bytes INTEGER,
	gen0_free_bytes INTEGER, gen1_free_bytes INTEGER, gen2_free_bytes INTEGER,
	loh_allocated_bytes INTEGER, promoted_bytes INTEGER, dirty_cards INTEGER,
	finalizers_run INTEGER,
	gen0_collections INTEGER, gen1_collections INTEGER, gen2_collections INTEGER,
	pause_ns INTEGER, committed_bytes INTEGER, limit_bytes INTEGER, handles INTEGER,
	threads INTEGER,
	generation INTEGER,             -- of the collection that this row follows
	PRIMARY KEY (run_id, time_ns, seq)
) WITHOUT ROWID;
CREATE INDEX heap_after_full ON heap (run_id, time_ns) WHERE generation = 2;

CREATE TABLE loh_maps (
	run_id INTEGER, time_ns INTEGER, cell_bytes INTEGER, objects INTEGER, holes INTEGER,
	cells BLOB,                     -- a byte for each cell: its used share, 0 to 255
	PRIMARY KEY (run_id, time_ns)
) WITHOUT ROWID;

-- Something was still running at time_ns, and had been for running_ns.
CREATE TABLE finalizer_busy (
	run_id INTEGER, time_ns INTEGER, type_id INTEGER, running_ns INTEGER,
	PRIMARY KEY (run_id, time_ns)
) WITHOUT ROWID;

CREATE TABLE collection_busy (
	run_id INTEGER, time_ns INTEGER, seq INTEGER, generation INTEGER, background INTEGER,
	running_ns INTEGER,
	PRIMARY KEY (run_id, time_ns)
) WITHOUT ROWID;

-- A row for each stretch of a phase, with what has happened during it. '' is no phase.
CREATE TABLE phases (
	run_id INTEGER, start_ns INTEGER, name TEXT, end_ns INTEGER, operations INTEGER,
	allocated_bytes INTEGER, loh_allocated_bytes INTEGER, promoted_bytes INTEGER,
	dirty_cards INTEGER, finalizers_run INTEGER,
	gen0_collections INTEGER, gen1_collections INTEGER, gen2_collections INTEGER,
	pause_ns INTEGER,
	stretches INTEGER,              -- more than 1 where stretches of one name were merged
	duration_ns INTEGER,
	PRIMARY KEY (run_id, start_ns, name)
) WITHOUT ROWID;

-- Summaries: complete whatever becomes of the detail. Their time_ns is the start of a
-- slice, which is a second long and is merged into longer ones as it ages. Rows with
-- one key merge by column name: max_* keeps the larger, min_* the smaller, others add.

CREATE TABLE slices (
	run_id INTEGER, time_ns INTEGER,
	max_time_ns INTEGER,            -- its latest record
	max_heap_bytes INTEGER,         -- all generations and the LOH, free space included
	max_live_bytes INTEGER,         -- the same less free space, just after a collection
	min_full_live_bytes INTEGER,    -- likewise after a full collection
	max_rss_bytes INTEGER, max_finalizer_queue INTEGER, min_finalizer_queue INTEGER,
	max_loh_bytes INTEGER, max_loh_free_bytes INTEGER,
	PRIMARY KEY (run_id, time_ns)
) WITHOUT ROWID;

-- A collection counts in the slice in which it began. A generation of -1 is unknown.
CREATE TABLE collection_totals (
	run_id INTEGER, time_ns INTEGER, generation INTEGER, reason TEXT, background INTEGER,
	stack_id INTEGER,
	collections INTEGER, pause_ns INTEGER, max_pause_ns INTEGER,
	promoted_bytes INTEGER, dirty_cards INTEGER,
	cpu_ns INTEGER, stop_ns INTEGER, roots_ns INTEGER, trace_ns INTEGER, weak_ns INTEGER,
	sweep_ns INTEGER, compact_ns INTEGER, concurrent_ns INTEGER,
	pinned_objects INTEGER, pinned_bytes INTEGER,
	-- Only over collections that traced the generation.
	gen0_examined_bytes INTEGER, gen1_examined_bytes INTEGER,
	gen2_examined_bytes INTEGER, loh_examined_bytes INTEGER,
	gen0_survived_bytes INTEGER, gen1_survived_bytes INTEGER,
	gen2_survived_bytes INTEGER, loh_survived_bytes INTEGER,
	untraced_collections INTEGER,
	PRIMARY KEY (run_id, time_ns, generation, reason, background, stack_id)
) WITHOUT ROWID;

-- Collections by pause_ns. A bucket holds [low_ns, low_ns * 17/16) at most.
CREATE TABLE pause_counts (
	run_id INTEGER, time_ns INTEGER, generation INTEGER, low_ns INTEGER, pauses INTEGER,
	PRIMARY KEY (run_id, time_ns, generation, low_ns)
) WITHOUT ROWID;

CREATE TABLE finalizer_totals (
	run_id INTEGER, time_ns INTEGER, type_id INTEGER,
	runs INTEGER, total_ns INTEGER, max_ns INTEGER,
	PRIMARY KEY (run_id, time_ns, type_id)
) WITHOUT ROWID;

-- Estimates from sampled records. `weight` is in cards for 'card_mark', else in bytes, and
-- its 95% interval is 1.96 * sqrt(sum(variance)).
CREATE TABLE samples (
	run_id INTEGER, time_ns INTEGER,
	event TEXT,                     -- 'alloc', 'promote', 'death' or 'card_mark'
	phase TEXT, type_id INTEGER, stack_id INTEGER,
	generation INTEGER,             -- born in, entered, died in, or the card's
	large INTEGER,
	early INTEGER,                  -- died by its second collection there; if large, by its first
	samples INTEGER, weight INTEGER, objects REAL, variance REAL,
	PRIMARY KEY (run_id, time_ns, event, phase, type_id, stack_id, generation, large, early)
) WITHOUT ROWID;

-- The same over the whole run.
CREATE TABLE sample_totals (
	run_id INTEGER, event TEXT, phase TEXT, type_id INTEGER, stack_id INTEGER,
	generation INTEGER, large INTEGER, early INTEGER,
	samples INTEGER, weight INTEGER, objects REAL, variance REAL,
	PRIMARY KEY (run_id, event, phase, type_id, stack_id, generation, large, early)
) WITHOUT ROWID;

-- Views

CREATE VIEW named_samples AS
SELECT s.*, coalesce(t.name, 'type ' || s.type_id) AS type, k.site, k.location
FROM sample_totals s
LEFT JOIN types t ON t.run_id = s.run_id AND t.id = s.type_id
LEFT JOIN stacks k ON k.run_id = s.run_id AND k.id = s.stack_id;

CREATE VIEW allocations AS
SELECT run_id, type, site, sum(weight) AS bytes, CAST(round(sum(objects)) AS INTEGER) AS objects,
	sum(weight * large) AS large_bytes, sum(samples) AS samples,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_bytes
FROM named_samples WHERE event = 'alloc' GROUP BY run_id, type, site;

CREATE VIEW promotions AS
SELECT run_id, type, site, generation, sum(weight) AS bytes,
	CAST(round(sum(objects)) AS INTEGER) AS objects, sum(samples) AS samples,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_bytes
FROM named_samples WHERE event = 'promote' GROUP BY run_id, type, site, generation;

CREATE VIEW deaths AS
SELECT run_id, type, site, generation, large, sum(weight) AS bytes,
	sum(weight * early) AS early_bytes, sum(samples) AS samples,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_bytes
FROM named_samples WHERE event = 'death' GROUP BY run_id, type, site, generation, large;

CREATE VIEW card_marks AS
SELECT run_id, type, generation, sum(weight) AS cards, sum(samples) AS samples,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_cards
FROM named_samples WHERE event = 'card_mark' GROUP BY run_id, type, generation;

CREATE VIEW finalizers AS
SELECT f.run_id, coalesce(t.name, 'type ' || f.type_id) AS type, sum(f.runs) AS runs,
	sum(f.total_ns) AS total_ns, max(f.max_ns) AS max_ns
FROM finalizer_totals f LEFT JOIN types t ON t.run_id = f.run_id AND t.id = f.type_id
GROUP BY 1, 2;

-- The heap with its parts added up.
CREATE VIEW heap_sizes AS
SELECT *, heap_bytes - free_bytes AS live_bytes FROM (
	SELECT *,
		CASE WHEN coalesce(gen0_bytes, gen1_bytes, gen2_bytes) IS NOT NULL THEN
			ifnull(gen0_bytes, 0) + ifnull(gen1_bytes, 0) + ifnull(gen2_bytes, 0) +
			ifnull(loh_bytes, 0) END AS heap_bytes,
		ifnull(gen0_free_bytes, 0) + ifnull(gen1_free_bytes, 0) +
		ifnull(gen2_free_bytes, 0) + ifnull(loh_free_bytes, 0) AS free_bytes
	FROM heap);

-- Each run's last heap row, which holds its running totals.
CREATE VIEW last_heap AS
SELECT h.* FROM runs r CROSS JOIN heap_sizes h
WHERE h.run_id = r.id AND (h.time_ns, h.seq) =
	(SELECT time_ns, seq FROM heap WHERE run_id = r.id ORDER BY time_ns DESC, seq DESC LIMIT 1);
