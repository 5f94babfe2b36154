/* What entered gen2 or the LOH and has not died, by source line: estimates. */
SELECT run_id AS run, sum(iif(event = 'death', -weight, weight)) AS kept_bytes,
	CAST(1.96 * sqrt(sum(variance)) AS INTEGER) AS error_bytes, type, site
FROM named_samples WHERE generation = 2 AND event <> 'card_mark'
	AND (event <> 'alloc' OR stack_id) -- a runtime that gives no stacks reports no deaths
GROUP BY run_id, type, site HAVING kept_bytes > 0 ORDER BY 2 DESC LIMIT 50;
