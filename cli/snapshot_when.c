#include "cli/snapshot_when.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"
#include "storage/text/units.h"

static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*text, word, length) != 0 || isalpha((unsigned char)(*text)[length]))
		return false;
	*text += length + strspn(*text + length, " \t=>:");
	return true;
}

static uint64_t parse_threshold(const char *condition, enum unit unit, const char *text)
{
	double value;

	if (unit_parse(unit, text, &value) || value < 1)
		exit(cli_error("--snapshot-on %s needs %s, as in %s", condition, unit_example(unit),
			       unit == UNIT_NS ? "pause=50ms" : "heap=100MB"));
	return (uint64_t)value;
}

static bool is_word(const char *text, const char *word)
{
	return take_word(&text, word) && !*text;
}

static void parse_one(struct snapshot_when *when, const char *condition)
{
	const char *rest = condition + strspn(condition, " \t");

	if (take_word(&rest, "heap"))
		when->heap_bytes = parse_threshold(condition, UNIT_BYTES, rest);
	else if (take_word(&rest, "pause"))
		when->pause_ns = parse_threshold(condition, UNIT_NS, rest);
	else if (is_word(rest, "exit"))
		when->exit = true;
	else if (is_word(rest, "oom") || is_word(rest, "out-of-memory"))
		when->out_of_memory = true;
	else
		exit(cli_error("--snapshot-on takes heap=SIZE, pause=TIME, exit or oom, not '%s'",
			       condition));
}

/* A comma before a digit groups thousands. */
void snapshot_when_parse(struct snapshot_when *when, const char *list)
{
	for (;;) {
		size_t length = strcspn(list, ",");
		char condition[128];

		while (list[length] && isdigit((unsigned char)list[length + 1]))
			length += 1 + strcspn(list + length + 1, ",");
		snprintf(condition, sizeof(condition), "%.*s", (int)length, list);
		parse_one(when, condition);
		if (!list[length])
			return;
		list += length + 1;
	}
}

bool snapshot_when_any(const struct snapshot_when *when)
{
	return when->heap_bytes || when->pause_ns || when->exit || when->out_of_memory;
}

static bool crosses(uint64_t *threshold, uint64_t figure)
{
	if (!*threshold || figure < *threshold || figure > INT64_MAX)
		return false;
	while (*threshold <= figure)
		*threshold *= 2;
	return true;
}

bool snapshot_when_met(struct snapshot_when *when, const struct record *record, char *reason,
		       size_t reason_bytes)
{
	const struct ev_heap *heap = &record->heap;
	uint64_t heap_bytes;

	if (record->id == EV_gc_end && crosses(&when->pause_ns, record->gc_end.longest_pause_ns)) {
		snprintf(reason, reason_bytes, "pause of %s",
			 fmt_ns(record->gc_end.longest_pause_ns));
		return true;
	}
	if (record->id != EV_heap)
		return false;
	heap_bytes = heap->gen0_bytes + heap->gen1_bytes + heap->gen2_bytes + heap->loh_bytes;
	if (!crosses(&when->heap_bytes, heap_bytes))
		return false;
	snprintf(reason, reason_bytes, "heap of %s", fmt_bytes(heap_bytes));
	return true;
}
