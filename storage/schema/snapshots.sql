-- Heap snapshots. Their ids count through the whole file, and all figures are exact.
-- Everything here but snapshot_columns is meant for plain SQL; `tenure query` presents
-- that one as the tables `objects` and `refs`.

CREATE TABLE snapshots (
	run_id INTEGER, id INTEGER, time_ns INTEGER,
	reason TEXT,                    -- 'request', 'call', 'exit', 'out of memory' or a condition
	complete INTEGER,               -- 0: the stream broke off, and every figure is too low
	missing_bytes INTEGER,          -- about how much of the heap never arrived
	pause_ns INTEGER,               -- how long the program stood still
	collections INTEGER,            -- before it
	objects INTEGER, bytes INTEGER, -- live ones
	garbage_bytes INTEGER,          -- dead, not yet collected, and left out
	roots INTEGER,                  -- they take the ids from 1, and the objects follow
	refs INTEGER,
	graph_bytes INTEGER,            -- in snapshot_columns; 0 when dropped for the size limit
	PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- A tree of retaining paths, with every live object on exactly one. A root has no parent.
CREATE TABLE snapshot_paths (
	run_id INTEGER, snapshot_id INTEGER, id INTEGER, parent_id INTEGER,
	root_id INTEGER, root_kind TEXT,
	type TEXT,                      -- of the objects at its end
	path TEXT,                      -- 'global g -> table.buckets[] -> entry.next (x12)'
	step TEXT,                      -- what that adds to the parent's
	signature INTEGER,              -- the same for the same path in any snapshot
	objects INTEGER, bytes INTEGER,
	retained_bytes INTEGER,         -- with all they dominate, short of others of their type
	total_bytes INTEGER,            -- `bytes` of this path and of all that continue it
	other_root_id INTEGER,          -- another root that reaches some of its objects
	PRIMARY KEY (run_id, snapshot_id, id)
);
CREATE INDEX snapshot_paths_by_parent ON snapshot_paths (run_id, snapshot_id, parent_id);

-- Each path's objects by generation. Large ones are in generation 2.
CREATE TABLE snapshot_holdings (
	run_id INTEGER, snapshot_id INTEGER, path_id INTEGER, generation INTEGER, large INTEGER,
	objects INTEGER, bytes INTEGER, retained_bytes INTEGER,
	shared_bytes INTEGER,           -- of `bytes`, those that another root reaches too
	PRIMARY KEY (run_id, snapshot_id, path_id, generation, large)
) WITHOUT ROWID;

-- The objects that retain a thousandth of the heap or more; of a list, only its head.
CREATE TABLE snapshot_retainers (
	run_id INTEGER, snapshot_id INTEGER, id INTEGER, type TEXT, size_bytes INTEGER,
	retained_bytes INTEGER, dominator INTEGER, path_id INTEGER,
	PRIMARY KEY (run_id, snapshot_id, id)
) WITHOUT ROWID;

-- The whole graph, packed as storage/snapshot/columns.h describes.
CREATE TABLE snapshot_columns (
	run_id INTEGER, snapshot_id INTEGER, name TEXT, chunk INTEGER, data BLOB,
	PRIMARY KEY (run_id, snapshot_id, name, chunk)
);

-- What the numbers in the packed columns 'type' and 'field' stand for.
CREATE TABLE snapshot_names (
	run_id INTEGER, snapshot_id INTEGER, kind TEXT, id INTEGER, name TEXT,
	PRIMARY KEY (run_id, snapshot_id, kind, id)
) WITHOUT ROWID;

CREATE VIEW snapshot_roots AS
SELECT run_id, snapshot_id, id, root_kind AS kind, path AS name, total_bytes, retained_bytes
FROM snapshot_paths WHERE parent_id IS NULL;

CREATE VIEW snapshot_types AS
SELECT run_id, snapshot_id, type, sum(objects) AS objects, sum(bytes) AS bytes,
	sum(retained_bytes) AS retained_bytes
FROM snapshot_paths WHERE objects > 0 GROUP BY run_id, snapshot_id, type;
