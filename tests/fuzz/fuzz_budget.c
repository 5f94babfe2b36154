/* Any bytes are a budget with sound rules, or are refused with a message. */
#include <stdint.h>
#include <stdlib.h>

#include "storage/analysis/gate/budget.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_sound(const struct budget *budget, const struct rule *rule)
{
	if (rule->limit < 0 || rule->rise_share < 0 || rule->rise_amount < 0)
		return false;
	if (!rule->off && isnan(rule->limit) && !rule_bounds_rise(rule))
		return false;
	return metrics[rule->figure.metric].subjects & rule->figure.kind &&
	       budget_find(budget, &rule->figure) == rule;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	struct problem problem = { "" };
	struct budget budget;
	int err;

	if (!file)
		return 0;
	err = budget_read(&budget, file, "fuzz.ini", &problem);
	if (err && !*problem.text)
		abort();
	for (size_t i = 0; !err && i < budget.count; i++)
		if (!is_sound(&budget, &budget.rules[i]))
			abort();
	budget_free(&budget);
	fclose(file);
	return 0;
}
