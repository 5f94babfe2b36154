/* What moved up a generation, by type and source line: estimates. */
SELECT run_id AS run, generation AS into_generation, bytes AS promoted_bytes, error_bytes, type, site
FROM promotions ORDER BY bytes DESC LIMIT 50;
