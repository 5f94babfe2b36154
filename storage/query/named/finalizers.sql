/* Finalizers by type, the slowest first. */
SELECT run_id AS run, runs, total_ns, total_ns / runs AS mean_ns, max_ns AS longest_ns, type
FROM finalizers ORDER BY total_ns DESC, runs DESC;
