/* Who asks for collections. */
SELECT c.run_id AS run, sum(collections) AS collections, sum(pause_ns) AS pause_ns, site AS caller
FROM collection_totals c LEFT JOIN stacks k ON k.run_id = c.run_id AND k.id = c.stack_id
WHERE reason = 'induced' GROUP BY 1, 4 ORDER BY 3 DESC;
