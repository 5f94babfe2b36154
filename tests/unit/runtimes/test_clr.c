/* Orders of events, and layouts, that a real runtime on this platform gives seldom or never. */
#include <errno.h>
#include <string.h>

#include "probes/dotnet/clr.h"
#include "probes/dotnet/events.h"
#include "probes/dotnet/import.h"
#include "tests/e2e/harness.h"
#include "tests/unit/runtimes/trace_builder.h"

#define MAX_RECORDS 256
#define MS 1000ull /* in ticks */
#define MS_NS 1000000ull

static struct builder builder;
static uint64_t thread;
static uint32_t sequences[4];

static struct {
	struct record records[MAX_RECORDS];
	char last_type[EV_MAX_TEXT + 1];
	size_t count;
	int64_t runs;
	uint64_t lost;
	struct run_end end;
	struct problem problem;
} got;

static int64_t on_begin(struct sink *sink, const struct run_info *info)
{
	(void)sink, (void)info;
	return ++got.runs;
}

static void on_record(struct sink *sink, int64_t run_id, const struct record *record)
{
	(void)sink, (void)run_id;
	assert_true(got.count < MAX_RECORDS);
	got.records[got.count++] = *record;
	if (record->id == EV_type)
		*(char *)mempcpy(got.last_type, record->text, record->text_bytes) = '\0';
}

static void on_lost(struct sink *sink, int64_t run_id, uint64_t count)
{
	(void)sink, (void)run_id;
	got.lost += count;
}

static void on_end(struct sink *sink, int64_t run_id, const struct run_end *end)
{
	(void)sink, (void)run_id;
	got.end = *end;
}

static void begin(unsigned int version, unsigned int pointer_bytes)
{
	builder = (struct builder){ .version = version,
				    .pointer_bytes = pointer_bytes,
				    .ticks_per_second = 1000 * MS,
				    .compressed = true };
	builder_begin(&builder);
	for (size_t i = 0; i < clr_event_count; i++)
		builder_define(&builder, clr_event_ids[i], CLR_PROVIDER_NAME, clr_event_ids[i]);
	memset(sequences, 0, sizeof(sequences));
	thread = 0;
}

static int finish(void)
{
	struct sink sink = {
		.begin = on_begin, .record = on_record, .lost = on_lost, .end = on_end
	};
	struct import *import = import_new("test", &sink);
	struct import_summary summary;

	memset(&got, 0, sizeof(got));
	builder_end(&builder);
	assert_true(import_feed(import, builder.trace.data, builder.trace.size));
	builder_free(&builder);
	return import_finish(import, &summary, &got.problem);
}

/* The last such record; of a collection or a heap, the one with this `seq`. */
static const struct record *find(enum ev_id id, uint64_t seq)
{
	for (size_t i = got.count; i--;) {
		const struct record *record = &got.records[i];

		if (record->id == id && (id != EV_heap || record->heap.seq == seq) &&
		    (id != EV_gc_end || record->gc_end.seq == seq))
			return record;
	}
	fail_msg("no record %d of collection %d", id, (int)seq);
	return got.records;
}

static void send_bytes(uint64_t ms, uint32_t id, struct bytes payload)
{
	builder_event(&builder, (struct built_event){ id, ++sequences[thread], thread, ms * MS,
						      false, payload });
}

static void send_words(uint64_t ms, uint32_t id, const uint32_t words[8])
{
	struct bytes payload = { 0 };

	for (int i = 0; i < 8; i++)
		bytes_put(&payload, words[i], 4);
	send_bytes(ms, id, payload);
}
#define SEND(ms, id, ...) send_words(ms, CLR_##id, (uint32_t[8]){ __VA_ARGS__ })

static void suspend(uint64_t ms, uint32_t cause)
{
	SEND(ms, SUSPEND_BEGIN, cause);
	SEND(ms + 1, SUSPEND_END, 0);
}

/* Generation N holds 1000 (N + 1) bytes. */
static void send_end(uint64_t ms, uint32_t seq, uint64_t finalizers)
{
	struct bytes stats = { 0 };

	SEND(ms, GC_END, seq);
	for (uint64_t i = 1; i <= 4; i++) {
		bytes_put(&stats, 1000 * i, 8);
		bytes_pad(&stats, 8);
	}
	bytes_pad(&stats, 8);
	bytes_put(&stats, finalizers, 8);
	bytes_pad(&stats, 14);
	send_bytes(ms, CLR_HEAP_STATS, stats);
}

/* In each generation of each heap: 470 bytes of objects, 107 survivors, then 30 bytes free. */
static void send_history(uint64_t ms, uint32_t heaps, bool blank)
{
	struct bytes history = { 0 };

	bytes_pad(&history, 26 + 7 * builder.pointer_bytes);
	bytes_put(&history, 4, 4);
	for (uint64_t i = 1; i <= 4; i++) {
		const uint64_t row[] = { 500, 10, 20, 1000 * i / heaps, 25, 5, 0, 7, 100, 0 };

		for (int column = 0; column < 10; column++)
			bytes_put(&history, blank && column > 2 ? 0 : row[column],
				  builder.pointer_bytes);
	}
	send_bytes(ms, CLR_HEAP_HISTORY, history);
}

static void send_histories(uint64_t ms, uint32_t heaps, uint32_t generation, bool background)
{
	SEND(ms, GLOBAL_HISTORY, 0, 0, heaps, generation, 0, 0, background);
	for (uint32_t i = 0; i < heaps; i++)
		send_history(ms, heaps, false);
}

/* A gen0 collection that pauses for 10 ms. */
static void collect(uint64_t ms, uint32_t seq, uint64_t finalizers)
{
	suspend(ms, CLR_SUSPEND_FOR_GC);
	SEND(ms + 2, GC_START, seq, 0, 0, 0);
	send_histories(ms + 8, 1, 0, false);
	send_end(ms + 9, seq, finalizers);
	SEND(ms + 10, RESTART_END, 0);
}

static void allocate(uint64_t ms, uint64_t handle, const uint_least16_t *name)
{
	struct bytes tick = { 0 };

	bytes_pad(&tick, 10);
	bytes_put(&tick, 100000, 8);
	bytes_put(&tick, handle, builder.pointer_bytes);
	bytes_put_utf16(&tick, name);
	bytes_pad(&tick, 4 + builder.pointer_bytes);
	send_bytes(ms, CLR_ALLOCATION_TICK, tick);
}

static void trace_of_a_32_bit_process_gives_the_same_figures(void **state)
{
	(void)state;
	for (unsigned int pointer_bytes = 4; pointer_bytes <= 8; pointer_bytes += 4) {
		begin(4, pointer_bytes);
		allocate(5, 0x1000, u"Caf\u00e9\U0001F600\xd800!");
		collect(10, 1, 0);
		assert_int_equal(finish(), 0);

		assert_string_equal(got.last_type, "Caf\u00e9\U0001F600\ufffd!");
		assert_int_equal(find(EV_alloc, 0)->alloc.size_bytes, EV_UNKNOWN);
		assert_int_equal(find(EV_gc_end, 1)->gc_end.pause_ns, 10 * MS_NS);
		assert_int_equal(find(EV_gc_end, 1)->gc_end.stop_ns, MS_NS);
		assert_int_equal(find(EV_gc_end, 1)->gc_end.promoted_bytes, 107);
		assert_int_equal(find(EV_gc_end, 1)->gc_end.gen1_survived_bytes, 470);
		assert_int_equal(find(EV_heap, 1)->heap.loh_bytes, 4000);
		assert_int_equal(find(EV_heap, 1)->heap.loh_free_bytes, 30);
		assert_int_equal(find(EV_heap, 1)->heap.allocated_bytes, 100000);
		assert_int_equal(got.end.how, RUN_DETACHED);
	}
}

static void server_background_collection_shares_a_pause_and_waits_for_its_histories(void **state)
{
	(void)state;
	begin(4, 8);
	suspend(10, CLR_SUSPEND_FOR_GC);
	SEND(12, GC_START, 1, 2, 4, 1);
	SEND(13, GC_START, 2, 1, 0, 0);
	send_histories(19, 3, 1, false);
	send_end(19, 2, 0);
	SEND(20, RESTART_END, 0);
	collect(30, 3, 0);
	suspend(50, CLR_SUSPEND_FOR_BACKGROUND_GC);
	SEND(55, RESTART_END, 0);
	send_end(70, 1, 0);
	send_histories(71, 3, 2, true);
	finish();

	assert_int_equal(find(EV_gc_end, 1)->gc_end.pause_ns, 8 * MS_NS);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.longest_pause_ns, 5 * MS_NS);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.reason, EV_REASON_ALLOC_LARGE);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.promoted_bytes, 0);
	assert_int_equal(find(EV_gc_end, 2)->gc_end.pause_ns, 7 * MS_NS);
	assert_int_equal(find(EV_gc_end, 2)->gc_end.promoted_bytes, 3 * 2 * 107);
	assert_int_equal(find(EV_heap, 1)->heap.loh_free_bytes, 3 * 30);
	assert_int_equal(find(EV_heap, 0)->heap.pause_ns, 25 * MS_NS);
}

static void background_collection_done_in_its_first_pause_is_a_blocking_one(void **state)
{
	(void)state;
	begin(4, 8);
	suspend(10, CLR_SUSPEND_FOR_GC);
	SEND(12, GC_START, 1, 2, 4, 1);
	send_histories(19, 2, 2, false);
	send_end(19, 1, 0);
	SEND(20, RESTART_END, 0);
	finish();

	assert_int_equal(find(EV_gc_end, 1)->gc_end.background, 0);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.pause_ns, 10 * MS_NS);
	assert_int_equal(find(EV_heap, 1)->heap.loh_free_bytes, 2 * 30);
}

static void suspension_by_a_profiler_is_no_pause(void **state)
{
	(void)state;
	begin(4, 8);
	collect(10, 1, 0);
	collect(40, 2, 0);
	thread = 1;
	SEND(38, SUSPEND_BEGIN, 0);
	SEND(39, SUSPEND_END, 0);
	SEND(43, RESTART_END, 0); /* announced late, inside the collection's pause */
	finish();
	assert_int_equal(find(EV_gc_end, 2)->gc_end.pause_ns, 10 * MS_NS);
	assert_int_equal(find(EV_heap, 0)->heap.pause_ns, 20 * MS_NS);
}

static void trace_of_a_profiler_alone_has_no_gc_events(void **state)
{
	(void)state;
	begin(4, 8);
	suspend(10, 0);
	SEND(12, RESTART_END, 0);
	assert_int_equal(finish(), -ENODATA);
	assert_contains(got.problem.text, "no GC events");
	assert_int_equal(got.runs, 0);
}

static void dropped_events_leave_figures_unknown_and_not_wrong(void **state)
{
	(void)state;
	begin(4, 8);
	suspend(10, CLR_SUSPEND_FOR_GC);
	SEND(12, GC_START, 1, 0, 0, 0);
	SEND(19, GC_END, 1);
	sequences[0] += 50;
	SEND(5000, RESTART_END, 0);
	collect(6000, 9, 0);
	finish();

	assert_int_equal(got.lost, 50);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.pause_ns, EV_UNKNOWN);
	assert_int_equal(find(EV_heap, 1)->heap.gen2_bytes, EV_UNKNOWN);
	assert_int_equal(find(EV_gc_end, 9)->gc_end.pause_ns, 10 * MS_NS);
}

static void queue_depth_is_unknown_while_a_terse_trace_cannot_tell(void **state)
{
	(void)state;
	begin(4, 8);
	collect(10, 1, 200);
	SEND(21, FINALIZERS_BEGIN, 0);
	collect(30, 2, 100);
	SEND(50, FINALIZERS_END, 300);
	collect(60, 3, 5);
	finish();

	assert_int_equal(find(EV_heap, 1)->heap.finalizer_queue, 200);
	assert_int_equal(find(EV_heap, 2)->heap.finalizer_queue, EV_UNKNOWN);
	assert_int_equal(find(EV_heap, 3)->heap.finalizer_queue, 5);
	assert_int_equal(find(EV_heap, 3)->heap.allocated_bytes, EV_UNKNOWN);
}

static void collection_just_as_the_queue_drains_keeps_its_count(void **state)
{
	(void)state;
	begin(4, 8);
	collect(10, 1, 1);
	SEND(21, FINALIZE_OBJECT, 0x1000);
	collect(30, 2, 40);
	SEND(41, FINALIZERS_END, 1);
	SEND(42, FINALIZE_OBJECT, 0x1000);
	collect(900, 3, 0);
	finish();

	assert_int_equal(find(EV_heap, 3)->heap.finalizer_queue, 39);
	assert_int_equal(find(EV_finalizer_run, 0)->finalizer_run.max_ns, 20 * MS_NS);
	assert_in_range(find(EV_finalizer_busy, 0)->finalizer_busy.running_ns, 858 * MS_NS,
			868 * MS_NS);
}

static void each_process_of_a_machine_wide_trace_is_a_run(void **state)
{
	(void)state;
	begin(6, 8);
	for (thread = 1; thread <= 2; thread++) {
		builder_thread(&builder, thread, 100 + (uint32_t)thread);
		collect(10 + thread, (uint32_t)thread, 0);
	}
	finish();
	assert_int_equal(got.runs, 2);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.pause_ns, 10 * MS_NS);
	assert_int_equal(find(EV_gc_end, 2)->gc_end.pause_ns, 10 * MS_NS);
}

static void blank_history_of_one_heap_leaves_gaps_and_survivors_unknown(void **state)
{
	(void)state;
	begin(4, 8);
	suspend(10, CLR_SUSPEND_FOR_GC);
	SEND(12, GC_START, 1, 2, 0, 1);
	SEND(13, RESTART_END, 0);
	send_end(20, 1, 0);
	SEND(21, GLOBAL_HISTORY, 0, 0, 2, 2, 0, 0, true);
	send_history(21, 2, false);
	send_history(21, 2, true);
	assert_int_equal(finish(), 0);

	assert_int_equal(find(EV_heap, 1)->heap.loh_bytes, 4000);
	assert_int_equal(find(EV_heap, 1)->heap.loh_free_bytes, EV_UNKNOWN);
	assert_int_equal(find(EV_gc_end, 1)->gc_end.gen2_survived_bytes, EV_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trace_of_a_32_bit_process_gives_the_same_figures),
		cmocka_unit_test(
			server_background_collection_shares_a_pause_and_waits_for_its_histories),
		cmocka_unit_test(background_collection_done_in_its_first_pause_is_a_blocking_one),
		cmocka_unit_test(suspension_by_a_profiler_is_no_pause),
		cmocka_unit_test(trace_of_a_profiler_alone_has_no_gc_events),
		cmocka_unit_test(dropped_events_leave_figures_unknown_and_not_wrong),
		cmocka_unit_test(queue_depth_is_unknown_while_a_terse_trace_cannot_tell),
		cmocka_unit_test(collection_just_as_the_queue_drains_keeps_its_count),
		cmocka_unit_test(each_process_of_a_machine_wide_trace_is_a_run),
		cmocka_unit_test(blank_history_of_one_heap_leaves_gaps_and_survivors_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
