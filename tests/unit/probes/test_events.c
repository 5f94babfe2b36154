/* The event list: how records are decoded, and its reference page. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "gc/trace/decode.h"
#include "tests/e2e/harness.h"

#define REFERENCE "docs/events.md"
#define PROBE_FIELDS 4

static struct record record;
static struct raw_stack stack;

/* The words after the header are 1, 2, 3... unless `first` says otherwise. */
static int decode(unsigned int id, size_t field_count, size_t tail_bytes, uint64_t first)
{
	static struct {
		struct ev_header header;
		uint64_t words[2 * EV_MAX_BYTES / 8];
	} bytes;
	size_t size_bytes = sizeof(bytes.header) + field_count * 8 + tail_bytes;

	bytes.header = (struct ev_header){ (uint16_t)id, (uint16_t)size_bytes,
					   (uint16_t)field_count, 0, 9 };
	for (size_t i = 0; i < sizeof(bytes.words) / 8; i++)
		bytes.words[i] = i ? i + 1 : first;
	return record_decode(&bytes, size_bytes, &record, &stack);
}

static void fields_that_an_older_writer_lacks_are_unknown(void **state)
{
	(void)state;
	assert_int_equal(decode(EV_alloc, 2, 16, 1), 0);
	assert_int_equal(record.alloc.size_bytes, 2);
	assert_int_equal(record.alloc.weight_bytes, EV_UNKNOWN);
	assert_int_equal(stack.depth, 2);
	assert_int_equal(stack.addresses[0], 3);
}

static void a_newer_writers_fields_and_events_are_passed_over(void **state)
{
	(void)state;
	assert_int_equal(decode(EV_thread, 3, 1, 1), 0);
	assert_int_equal(record.text_bytes, 1);
	assert_int_equal(record.text[0], 4);
	assert_int_equal(decode(1000, 1, 0, 1), -ENOENT);
}

static void values_and_tails_out_of_range_are_refused(void **state)
{
	(void)state;
	assert_int_equal(decode(EV_gc_start, 1, 0, UINT64_C(1) << 63), -EBADMSG);
	assert_int_equal(decode(EV_card_mark, 3, 0, 1), -EBADMSG); /* generation 3 */
	assert_int_equal(decode(EV_alloc, 2, 12, 1), -EBADMSG);
	assert_int_equal(decode(EV_alloc, 2, 8 * (EV_MAX_STACK + 1), 1), -EBADMSG);
	assert_int_equal(decode(EV_phase, 1, EV_MAX_TEXT + 1, 1), -EBADMSG);
	assert_int_equal(decode(EV_phase, 200, 0, 1), -EBADMSG);
	assert_int_equal(record_decode("", 1, &record, &stack), -EBADMSG);
}

static void print_event(FILE *page, const struct event *event)
{
	static const char *const units[] = {
		[EV_UNIT_COUNT] = "count",   [EV_UNIT_BYTES] = "bytes",
		[EV_UNIT_NS] = "ns",	     [EV_UNIT_GEN] = "0 to 2",
		[EV_UNIT_REASON] = "reason", [EV_UNIT_FLAG] = "0 or 1",
		[EV_UNIT_ID] = "thread id",  [EV_UNIT_TYPE] = "type number",
	};

	assert_in_range(event->field_count, 1, EV_MAX_FIELDS);
	fprintf(page,
		"\n## %s (id %d)\n\n%s\n\n| Field | Argument | Unit | Meaning |\n|---|---|---|---|\n",
		event->name, event->id, event->description);
	for (size_t i = 0; i < event->field_count; i++)
		fprintf(page, "| `%s` | %s | %s | %s |\n", event->fields[i].name,
			i < PROBE_FIELDS ? text_of("arg%zu", i + 2) : "",
			units[event->fields[i].unit], event->fields[i].description);
}

static void the_reference_page_follows_from_the_list(void **state)
{
	FILE *page = fopen(BUILD_DIR "/events.md", "we");

	(void)state;
	assert_non_null(page);
	fputs("# Events\n\n"
	      "Each event is a USDT probe of the provider `tenure`; [tracing.md](tracing.md) shows how\n"
	      "to use them. A test writes this page from `gc/events.def` and fails when they differ.\n\n"
	      "| Reason | Name |\n|---|---|\n",
	      page);
	for (uint64_t reason = 0; event_reason_name(reason); reason++)
		fprintf(page, "| %lu | `%s` |\n", reason, event_reason_name(reason));
	for (unsigned int id = 1; event_by_id(id); id++)
		print_event(page, event_by_id(id));
	fclose(page);
	if (run("cmp " BUILD_DIR "/events.md " SOURCE_DIR "/" REFERENCE).status)
		fail_msg("the list has changed: cp " BUILD_DIR "/events.md " REFERENCE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_that_an_older_writer_lacks_are_unknown),
		cmocka_unit_test(a_newer_writers_fields_and_events_are_passed_over),
		cmocka_unit_test(values_and_tails_out_of_range_are_refused),
		e2e_test(the_reference_page_follows_from_the_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
