/* Allocation by type and source line: estimates. */
SELECT run_id AS run, bytes AS allocated_bytes, error_bytes, objects, type, site
FROM allocations ORDER BY bytes DESC LIMIT 50;
