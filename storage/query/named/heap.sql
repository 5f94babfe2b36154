/* The heap's peaks, slice by slice. */
SELECT run_id AS run, time_ns, max_heap_bytes AS heap_bytes, max_live_bytes AS live_bytes,
	max_loh_bytes AS loh_bytes, max_loh_free_bytes AS loh_free_bytes,
	max_rss_bytes AS rss_bytes, max_finalizer_queue AS finalizer_queue
FROM slices WHERE max_heap_bytes IS NOT NULL ORDER BY 1, 2;
