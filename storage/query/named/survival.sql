/* The share of each generation that survived the collections that traced it. */
SELECT run_id AS run,
	sum(gen0_survived_bytes) / total(gen0_examined_bytes) AS gen0_ratio,
	sum(gen1_survived_bytes) / total(gen1_examined_bytes) AS gen1_ratio,
	sum(gen2_survived_bytes) / total(gen2_examined_bytes) AS gen2_ratio,
	sum(loh_survived_bytes) / total(loh_examined_bytes) AS loh_ratio,
	sum(untraced_collections) AS untraced_collections
FROM collection_totals GROUP BY 1 ORDER BY 1;
