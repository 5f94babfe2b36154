#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probes/dotnet/nettrace.h"
#include "tests/e2e/harness.h"
#include "tests/unit/runtimes/trace_builder.h"

enum { WANTED = 1, UNWANTED, FOREIGN }; /* metadata ids */
#define WANTED_ID 204

static const struct builder formats[] = {
	{ .version = 3 },
	{ .version = 4 },
	{ .version = 4, .compressed = true },
	{ .version = 5, .compressed = true },
	{ .version = 6 },
	{ .version = 6, .compressed = true },
};
#define FORMATS (sizeof(formats) / sizeof(formats[0]))

static struct {
	size_t events;
	uint64_t lost, last_ns;
	uint32_t last_pid;
	bool out_of_order;
} seen;

static bool wants(uint32_t id)
{
	return id == WANTED_ID;
}

/* Each payload starts with the event's own time. */
static void on_event(void *arg, const struct nettrace_event *event)
{
	(void)arg;
	assert_int_equal(event->id, WANTED_ID);
	assert_memory_equal(event->payload, &event->time_ns, 8);
	seen.out_of_order |= event->time_ns < seen.last_ns;
	seen.last_ns = event->time_ns;
	seen.last_pid = event->pid;
	seen.events++;
}

static void on_lost(void *arg, uint32_t pid, uint64_t count)
{
	(void)arg, (void)pid;
	seen.lost += count;
}

/* A Windows machine's clock: 100 ns a tick. */
static struct builder begin(struct builder builder)
{
	builder.pointer_bytes = 8;
	builder.ticks_per_second = 10000000;
	builder_begin(&builder);
	builder_define(&builder, WANTED, CLR_PROVIDER_NAME, WANTED_ID);
	builder_define(&builder, UNWANTED, CLR_PROVIDER_NAME, 80);
	builder_define(&builder, FOREIGN, CLR_PROVIDER_NAME "Private", WANTED_ID);
	return builder;
}

static void add(struct builder *builder, struct built_event event)
{
	event.metadata_id = event.metadata_id ?: WANTED;
	bytes_put(&event.payload, event.ticks * 100, 8);
	bytes_pad(&event.payload, event.ticks % 7);
	builder_event(builder, event);
}

static struct nettrace *read_bytes(const void *data, size_t size, size_t step)
{
	struct nettrace *trace =
		nettrace_new(&(struct nettrace_handler){ wants, on_event, on_lost, NULL });

	memset(&seen, 0, sizeof(seen));
	for (size_t at = 0; at < size; at += step)
		nettrace_feed(trace, (const char *)data + at, size - at < step ? size - at : step);
	return trace;
}

static void read_whole(struct builder *builder)
{
	struct nettrace *trace;

	builder_end(builder);
	trace = read_bytes(builder->trace.data, builder->trace.size, 65536);
	assert_null(nettrace_error(trace));
	assert_true(nettrace_complete(trace));
	nettrace_free(trace);
	builder_free(builder);
}

static struct builder small_trace(struct builder format)
{
	struct builder builder = begin(format);

	for (uint32_t i = 1; i <= 30; i++) {
		add(&builder, (struct built_event){ i % 3 + 1, i, 7, 2000 + i, false, { 0 } });
		if (i % 10 == 0)
			builder_flush(&builder);
	}
	builder_end(&builder);
	return builder;
}

static void every_version_reads_alike_in_pieces_of_any_size(void **state)
{
	(void)state;
	for (size_t i = 0; i < FORMATS; i++) {
		struct builder builder = small_trace(formats[i]);

		for (size_t step = 1; step < 10000; step *= 3) {
			struct nettrace *trace =
				read_bytes(builder.trace.data, builder.trace.size, step);
			const struct nettrace_info *info = nettrace_info(trace);

			assert_true(nettrace_complete(trace));
			assert_int_equal(info->version, builder.version);
			assert_int_equal(info->start_ns, BUILDER_START_TICKS * 100);
			assert_int_equal(info->start_utc_ns, BUILDER_START_UTC_NS);
			assert_int_equal(seen.events, 10);
			assert_int_equal(seen.last_pid, BUILDER_PID);
			assert_int_equal(seen.lost, 0);
			nettrace_free(trace);
		}
		builder_free(&builder);
	}
}

static void trace_cut_anywhere_gives_its_whole_blocks(void **state)
{
	(void)state;
	for (size_t i = 0; i < FORMATS; i++) {
		struct builder builder = small_trace(formats[i]);
		size_t before = 0;

		for (size_t size = 0; size < builder.trace.size; size++) {
			struct nettrace *trace = read_bytes(builder.trace.data, size, 4096);

			nettrace_flush(trace);
			assert_false(nettrace_complete(trace));
			assert_null(nettrace_error(trace));
			assert_in_range(seen.events, before, before + 4);
			before = seen.events;
			nettrace_free(trace);
		}
		assert_int_equal(before, 10);
		builder_free(&builder);
	}
}

static void events_of_many_threads_come_out_in_time_order(void **state)
{
	unsigned int seed = 20240229;

	(void)state;
	for (size_t i = 1; i < FORMATS; i++) {
		struct builder builder = begin(formats[i]);
		uint32_t sequences[16] = { 0 };
		size_t count = 0;

		for (uint64_t batch = 1; batch <= 20; batch++) {
			for (uint64_t thread = 0; thread < 16; thread++) {
				uint64_t ticks = batch * 100000 + thread;

				for (int n = 0; n < 1 + (int)thread * 9; n++, count++) {
					add(&builder, (struct built_event){ WANTED,
									    ++sequences[thread],
									    thread,
									    ticks,
									    !n,
									    { 0 } });
					ticks += (uint64_t)rand_r(&seed) % 500;
				}
			}
			builder_flush(&builder);
		}
		read_whole(&builder);
		assert_int_equal(seen.events, count);
		assert_false(seen.out_of_order);
		assert_int_equal(seen.lost, 0);
	}
}

static void dropped_events_are_counted_once(void **state)
{
	(void)state;
	for (size_t i = 1; i < FORMATS; i++) {
		struct builder builder = begin(formats[i]);

		add(&builder, (struct built_event){ WANTED, 3, 1, 2000, false, { 0 } });   /* 2 */
		add(&builder, (struct built_event){ FOREIGN, 14, 1, 2001, false, { 0 } }); /* 10 */
		builder_sequence_point(&builder, 1, 114);				   /* 100 */
		builder_sequence_point(&builder, 2, 1000); /* 1000 */
		builder_sequence_point(&builder, 1, 50);   /* a lower bound */
		add(&builder, (struct built_event){ WANTED, 115, 1, 2002, false, { 0 } });
		add(&builder,
		    (struct built_event){ WANTED, 1, 1, 2003, false, { 0 } }); /* a new thread */
		add(&builder, (struct built_event){ WANTED, 2, 1, 2004, false, { 0 } });
		read_whole(&builder);
		assert_int_equal(seen.lost, 1112);
	}
}

static void version_6_threads_name_their_process_and_their_last_event(void **state)
{
	struct builder builder = begin(formats[FORMATS - 1]);

	(void)state;
	builder_thread(&builder, 9, 777);
	add(&builder, (struct built_event){ WANTED, 1, 9, 2000, false, { 0 } });
	builder_remove_thread(&builder, 9, 6);
	read_whole(&builder);
	assert_int_equal(seen.last_pid, 777);
	assert_int_equal(seen.lost, 5);
}

static void writer_that_never_promises_order_does_not_fill_memory(void **state)
{
	struct builder builder = begin(formats[2]);
	struct nettrace *trace;

	(void)state;
	for (uint32_t i = 1; i <= 1000000; i++) {
		add(&builder, (struct built_event){ WANTED, i, 1, 7ull * i, false, { 0 } });
		if (i % 1000 == 0)
			builder_flush(&builder);
	}
	trace = read_bytes(builder.trace.data, builder.trace.size, 65536);
	assert_in_range(seen.events, 200000, 999999);
	assert_false(seen.out_of_order);
	nettrace_free(trace);
	builder_free(&builder);
}

static void assert_error(const void *data, size_t size, const char *part)
{
	struct nettrace *trace = read_bytes(data, size, 5);

	assert_int_equal(nettrace_feed(trace, "x", 1), -EBADMSG);
	assert_contains(nettrace_error(trace), part);
	nettrace_free(trace);
}

static void foreign_newer_and_damaged_traces_are_told_apart(void **state)
{
	struct builder builder = small_trace(formats[2]);
	uint8_t *block = memmem(builder.trace.data, builder.trace.size, "EventBlock", 10);

	(void)state;
	assert_error("SQLite format 3", 16, "is not a .nettrace file");
	assert_error("Nettrace\0\0\0\0\7\0\0\0\0\0\0\0", 20, "version 7");
	block[14] = 0x7f; /* the top byte of its size */
	assert_error(builder.trace.data, builder.trace.size, "is damaged after byte");
	builder_free(&builder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_reads_alike_in_pieces_of_any_size),
		cmocka_unit_test(trace_cut_anywhere_gives_its_whole_blocks),
		cmocka_unit_test(events_of_many_threads_come_out_in_time_order),
		cmocka_unit_test(dropped_events_are_counted_once),
		cmocka_unit_test(version_6_threads_name_their_process_and_their_last_event),
		cmocka_unit_test(writer_that_never_promises_order_does_not_fill_memory),
		cmocka_unit_test(foreign_newer_and_damaged_traces_are_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
