/*
 * dotnet/Conformance.cs in C. Each expect() is checked against the next line of
 * dotnet/conformance.txt, which .NET 10 printed.
 */
#include "tests/unit/gc/fixture.h"

#include <stdio.h>

#define NO_GC_BYTES (4 * MB)

/* An array costs 16 bytes here and 24 there, so 8 more bytes fit under the LOH threshold. */
static const char *const differences[][2] = {
	{ "loh.min_length.byte_array = 84976", "loh.min_length.byte_array = 84984" },
	{ "loh.min_length.double_array = 10622", "loh.min_length.double_array = 10623" },
	{ "loh.min_length.object_array = 10622", "loh.min_length.object_array = 10623" },
	{ "loh.array_overhead_bytes = 24", "loh.array_overhead_bytes = 16" },
};

struct doubles {
	char none[0];
	double items[];
};

static FILE *dotnet;
static int mismatches;
static struct tn_handle *root;
static char order[16];

static void resurrect(void *object)
{
	counted_type.finalizer(object);
	tn_handle_set(root, object);
}

static void note_order(void *object)
{
	order[strlen(order)] = tn_type_of(object)->critical ? 'c' : 'o';
}

static void say_finalized(void *object)
{
	(void)object;
	fputs("finalized", stderr);
}

static TN_TYPE_WITH(phoenix_type, (.finalizer = resurrect), struct node, next, other);
static TN_TYPE_WITH(ordinary_type, (.finalizer = note_order), struct node, next, other);
static TN_TYPE_WITH(critical_type, (.finalizer = note_order, .critical = true), struct node, next,
		    other);
static TN_TYPE_WITH(noisy_type, (.finalizer = say_finalized), struct node, next, other);
static TN_ARRAY_TYPE(doubles_type, struct doubles, items);

__attribute__((format(printf, 1, 2))) static void expect(const char *format, ...)
{
	char ours[200], line[200] = "";
	const char *wanted = line;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(ours, sizeof(ours), format, arguments);
	va_end(arguments);
	assert_non_null(fgets(line, sizeof(line), dotnet));
	line[strcspn(line, "\r\n")] = '\0';
	for (size_t i = 0; i < COUNT_OF(differences); i++)
		if (!strcmp(line, differences[i][0]))
			wanted = differences[i][1];
	if (strcmp(ours, wanted) != 0) {
		fprintf(stderr, "wanted: %s\n   got: %s\n", wanted, ours);
		mismatches++;
	}
}

static void expect_bool(const char *key, bool value)
{
	expect("%s = %s", key, value ? "true" : "false");
}

/* `error` is the code that stands for `exception`. */
static void expect_outcome(const char *key, int result, int error, const char *exception)
{
	expect("%s = %s", key, !result ? "ok" : result == error ? exception : strerror(-result));
}

static const char *life(bool alive)
{
	return alive ? "alive" : "dead";
}

static void reset(void)
{
	tn_handle_set(root, NULL);
	collect_and_finalize();
	collect_and_finalize();
	finalized = 0;
}

static void set_root(void *object)
{
	tn_handle_set(root, object);
}

static struct tn_handle *garbage(enum tn_handle_kind kind, struct tn_type *type)
{
	return exchange(kind, hold_new(type, 0));
}

static void generations(void)
{
	expect("generation.max = %d", TN_MAX_GENERATION);
	for (int depth = 0; depth <= 2; depth++) {
		struct tn_handle *object = hold_new(&node_type, 0);
		int seen[4] = { held_generation(object) };

		for (int i = 1; i < 4; i++) {
			collect_now(depth);
			seen[i] = held_generation(object);
		}
		expect("generation.after_0_1_2_3_collects_of_gen%d = %d,%d,%d,%d", depth, seen[0],
		       seen[1], seen[2], seen[3]);
		tn_handle_free(object);
	}
}

static void counts(void)
{
	for (int depth = 0; depth <= 3; depth++) {
		struct tn_stats before = stats_now();

		collect_now(depth);
		expect("count.delta_after_collect_%d = %lu,%lu,%lu", depth,
		       tn_collection_count(0) - before.collections[0],
		       tn_collection_count(1) - before.collections[1],
		       tn_collection_count(2) - before.collections[2]);
	}
	expect_outcome("count.collect_negative", tn_collect(-1), -EINVAL,
		       "ArgumentOutOfRangeException");
}

static size_t smallest_large(struct tn_type *type)
{
	size_t small = 1, large = 100000;

	while (large - small > 1) {
		size_t middle = (small + large) / 2;

		*(tn_generation(tn_new_array(type, middle)) == 2 ? &large : &small) = middle;
	}
	return large;
}

static void *measure_sizes(void *unused)
{
	uint64_t before;

	expect("loh.pointer_size = %zu", sizeof(void *));
	expect("loh.min_length.byte_array = %zu", smallest_large(&bytes_type));
	expect("loh.min_length.double_array = %zu", smallest_large(&doubles_type));
	expect("loh.min_length.object_array = %zu", smallest_large(&refs_type));
	expect("loh.generation_of_double_1000 = %d",
	       tn_generation(tn_new_array(&doubles_type, 1000)));
	before = tn_thread_allocated_bytes();
	set_root(tn_new_array(&bytes_type, 8));
	expect("loh.array_overhead_bytes = %lu", tn_thread_allocated_bytes() - before - 8);
	return unused;
}

static void large_threshold(void)
{
	struct tn_handle *weak;

	on_thread(measure_sizes, NULL);
	reset();
	weak = exchange(TN_HANDLE_WEAK, hold_new(&bytes_type, 100000));
	for (int depth = 0; depth <= 2; depth++) {
		collect_now(depth);
		expect("loh.garbage_alive_after_collect_%d = %s", depth,
		       is_alive(weak) ? "true" : "false");
	}
}

static struct tn_handle *weak_short, *weak_long;

static void watch_and_drop(struct tn_handle *object)
{
	weak_short = hold_as(TN_HANDLE_WEAK, object);
	weak_long = exchange(TN_HANDLE_WEAK_LONG, object);
}

static void expect_weak(const char *key)
{
	expect("weak.%s = short:%s,long:%s", key, life(is_alive(weak_short)),
	       life(is_alive(weak_long)));
}

/* Gives `child` a parent of that type, which nothing refers to. */
static struct tn_handle *orphan_under(struct tn_type *type, struct tn_handle *child)
{
	struct tn_handle *parent = hold_new(type, 0);

	link_held(parent, child);
	tn_handle_free(parent);
	return child;
}

static void weak_references(void)
{
	watch_and_drop(hold_new(&node_type, 0));
	collect_now(2);
	expect_weak("plain.after_collect");

	block_finalizers();
	watch_and_drop(hold_new(&counted_type, 0));
	collect_now(2);
	expect_weak("finalizable.queued");
	collect_now(2);
	expect_weak("finalizable.queued_and_collected_again");
	unblock_finalizers();
	expect_weak("finalizable.finalized");
	collect_now(2);
	expect_weak("finalizable.finalized_and_collected");

	reset();
	watch_and_drop(hold_new(&phoenix_type, 0));
	collect_and_finalize();
	collect_and_finalize();
	expect_weak("resurrected.rooted");
	set_root(NULL);
	collect_and_finalize();
	expect_weak("resurrected.dropped");
	expect("weak.resurrected.finalizer_runs = %ld", finalized);

	watch_and_drop(orphan_under(&phoenix_type, hold_new(&node_type, 0)));
	collect_and_finalize();
	expect_weak("child_of_resurrected");
}

static void reregister(void *object)
{
	assert_int_equal(tn_reregister_finalizer(object), 0);
}

/* Applies S (suppress) and R (re-register) in order, drops the object and counts finalizer runs. */
static long runs_after(const char *calls)
{
	struct tn_handle *object;

	reset();
	object = hold_new(&counted_type, 0);
	for (; *calls; calls++)
		with_held(*calls == 'S' ? tn_suppress_finalizer : reregister, object);
	tn_handle_free(object);
	for (int i = 0; i < 3; i++)
		collect_and_finalize();
	return finalized;
}

static void registration(void)
{
	static const char *const calls[] = {
		"S", "SS", "SR", "SSR", "SRR", "R", "RR", "RS", "RRS"
	};
	struct tn_handle *weak;

	expect("finalize.runs.default = %ld", runs_after(""));
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		expect("finalize.runs.%s = %ld", calls[i], runs_after(calls[i]));

	reset();
	tn_handle_free(hold_new(&phoenix_type, 0));
	collect_and_finalize();
	with_held(reregister, root);
	set_root(NULL);
	collect_and_finalize();
	expect("finalize.runs.resurrected_and_reregistered = %ld", finalized);

	reset();
	block_finalizers();
	weak = garbage(TN_HANDLE_WEAK_LONG, &counted_type);
	collect_now(2);
	with_held(tn_suppress_finalizer, weak);
	unblock_finalizers();
	expect("finalize.runs.suppressed_while_queued = %ld", finalized);
}

static void expect_freed(const char *key, int depth, struct tn_handle *object)
{
	struct tn_handle *weak = exchange(TN_HANDLE_WEAK_LONG, object);
	int count = 0;

	for (; count <= 5 && is_alive(weak); count++) {
		collect_now(depth);
		assert_int_equal(tn_wait_for_finalizers(TN_FOREVER), 0);
	}
	expect("collections_to_free.%s = %s%d", key, count > 5 ? "more_than_" : "",
	       count > 5 ? 5 : count);
	reset();
}

static void survival(void)
{
	struct tn_handle *object, *second;

	expect_freed("plain", 2, hold_new(&node_type, 0));
	expect_freed("finalizable", 2, hold_new(&counted_type, 0));
	expect_freed("finalizable_gen0_only", 0, hold_new(&counted_type, 0));
	expect_freed("finalizable_gen1_only", 1, hold_new(&counted_type, 0));
	object = hold_new(&counted_type, 0);
	with_held(tn_suppress_finalizer, object);
	expect_freed("suppressed", 2, object);
	expect_freed("child_of_finalizable", 2,
		     orphan_under(&counted_type, hold_new(&node_type, 0)));
	expect_freed("finalizable_child_of_finalizable", 2,
		     orphan_under(&counted_type, hold_new(&counted_type, 0)));

	object = garbage(TN_HANDLE_WEAK_LONG, &counted_type);
	collect_now(0);
	assert_int_equal(tn_wait_for_finalizers(TN_FOREVER), 0);
	expect("finalize.generation_after_being_queued = %d", held_generation(object));

	reset();
	object = hold_new(&counted_type, 0);
	second = hold_new(&counted_type, 0);
	link_held(object, second);
	link_held(second, object);
	tn_handle_free(object);
	tn_handle_free(second);
	collect_and_finalize();
	expect("finalize.cycle_of_two.runs_after_one_collect = %ld", finalized);
}

/* An entry of a ConditionalWeakTable is a dependent handle. Gives a short weak one to the value. */
static struct tn_handle *last_entry;

static struct tn_handle *table_add(struct tn_handle *key, struct tn_handle *value)
{
	last_entry = hold_as(TN_HANDLE_DEPENDENT, key);
	depend_held(last_entry, value);
	return exchange(TN_HANDLE_WEAK, value);
}

static void weak_table(void)
{
	struct tn_handle *key = hold_new(&node_type, 0), *value;
	struct tn_handle *weak = table_add(key, hold_new(&node_type, 0));

	collect_now(2);
	expect_bool("cwt.value_alive.key_rooted", is_alive(weak));
	tn_handle_free(key);
	collect_now(2);
	expect_bool("cwt.value_alive.key_dropped", is_alive(weak));

	key = hold_new(&node_type, 0);
	value = hold_new(&node_type, 0);
	link_held(value, key);
	weak = table_add(key, value);
	tn_handle_free(key);
	collect_now(2);
	expect_bool("cwt.value_alive.value_refers_to_key", is_alive(weak));

	key = hold_new(&node_type, 0);
	weak = table_add(key, hold_new(&node_type, 0));
	for (int i = 0; i < 10; i++) {
		value = key;
		key = hold_new(&node_type, 0);
		table_add(key, value);
	}
	collect_now(2);
	expect_bool("cwt.chain_end_alive.head_rooted", is_alive(weak));
	tn_handle_free(key);
	collect_now(2);
	expect_bool("cwt.chain_end_alive.head_dropped", is_alive(weak));

	key = hold_new(&phoenix_type, 0);
	weak = table_add(key, hold_new(&node_type, 0));
	tn_handle_free(key);
	collect_and_finalize();
	expect_bool("cwt.resurrected_key.entry_found",
		    is_alive(root) && hidden_address(last_entry) == hidden_address(root) &&
			    dependent_is_alive(last_entry));
	expect_bool("cwt.resurrected_key.short_weak_to_value_alive", is_alive(weak));
}

static void expect_dependent(const char *key)
{
	expect("dependent.%s = target:%s,dependent:%s", key, life(is_alive(last_entry)),
	       life(dependent_is_alive(last_entry)));
}

static void dependent_handles(void)
{
	struct tn_handle *key = hold_new(&node_type, 0), *value;

	table_add(key, hold_new(&node_type, 0));
	collect_now(2);
	collect_now(2);
	expect_dependent("target_rooted");
	value = hold_new(&node_type, 0);
	depend_held(last_entry, value);
	value = exchange(TN_HANDLE_WEAK, value);
	collect_now(0);
	expect_dependent("old_target_young_dependent_after_gen0");
	with_held(set_root, value);
	tn_handle_free(key);
	collect_now(2);
	expect_dependent("only_dependent_rooted");

	key = hold_new(&counted_type, 0);
	table_add(key, hold_new(&node_type, 0));
	tn_handle_free(key);
	collect_and_finalize();
	expect_dependent("finalizable_target.after_first_collect");
	collect_now(2);
	expect_dependent("finalizable_target.after_second_collect");
}

static void critical_order(void)
{
	for (int i = 0; i < 6; i++)
		tn_handle_free(hold_new(i % 2 ? &ordinary_type : &critical_type, 0));
	collect_and_finalize();
	expect("critical.order.same_collection = %s", order);

	memset(order, 0, sizeof(order));
	block_finalizers();
	tn_handle_free(hold_new(&critical_type, 0));
	collect_now(2);
	tn_handle_free(hold_new(&ordinary_type, 0));
	collect_now(2);
	unblock_finalizers();
	expect("critical.order.critical_queued_one_collection_earlier = %s", order);
}

static void expect_moves(const char *key, struct tn_handle *object, int generation,
			 unsigned int flags, int times)
{
	uintptr_t before = hidden_address(object);

	while (times--)
		assert_int_equal(tn_collect_with(generation, flags), 0);
	expect_bool(key, hidden_address(object) != before);
}

static void expect_loh_mode(const char *key)
{
	expect("loh.mode.%s = %s", key, tn_compact_loh_requested() ? "CompactOnce" : "Default");
}

static void large_compaction(void)
{
	struct tn_handle *large = hold_after_gap(LARGE_BYTES, false);

	expect_loh_mode("initial");
	expect_moves("loh.moves.full_collect", large, 2, 0, 1);
	expect_moves("loh.moves.compacting_collect", large, 2, TN_COLLECT_COMPACT, 1);
	tn_compact_loh_once(true);
	expect_moves("loh.moves.compact_once_gen1", large, 1, 0, 1);
	expect_loh_mode("after_gen1");
	expect_moves("loh.moves.compact_once_gen2", large, 2, 0, 1);
	expect_loh_mode("after_gen2");
	tn_handle_free(large);
}

static void pinning(void)
{
	struct tn_handle *pin = exchange(TN_HANDLE_PINNED, hold_after_gap(100, false)), *weak;

	expect_moves("pin.moves.pinned", pin, 2, TN_COLLECT_COMPACT, 3);
	tn_handle_free(pin);
	expect_moves("pin.moves.unpinned_control", hold_after_gap(100, false), 2,
		     TN_COLLECT_COMPACT, 1);

	pin = exchange(TN_HANDLE_PINNED, hold_after_gap(LARGE_BYTES, false));
	tn_compact_loh_once(true);
	expect_moves("pin.moves.pinned_large_with_compact_once", pin, 2, TN_COLLECT_COMPACT, 1);
	tn_handle_free(pin);

	pin = exchange(TN_HANDLE_PINNED, hold_new(&bytes_type, 8));
	weak = hold_as(TN_HANDLE_WEAK, pin);
	collect_now(2);
	expect_bool("pin.handle_keeps_alive", is_alive(weak));
	tn_handle_free(pin);

	pin = hold_after_gap(100, true);
	expect("poh.generation = %d", held_generation(pin));
	expect_moves("poh.moves", pin, 2, TN_COLLECT_COMPACT, 1);
}

static void expect_invalid(const char *key, int result, int error)
{
	expect_outcome(key, result, error, "InvalidOperationException");
}

static void allocate_kilobytes(int count)
{
	while (count--)
		set_root(tn_new_array(&bytes_type, 1000));
}

static void no_gc_region(void)
{
	uint64_t count;

	expect_invalid("nogc.end_without_start", tn_no_gc_end(), -EINVAL);
	expect_outcome("nogc.start_with_zero", tn_no_gc_start(0), -EINVAL,
		       "ArgumentOutOfRangeException");

	expect_bool("nogc.start", !tn_no_gc_start(NO_GC_BYTES));
	expect("nogc.latency_mode_inside = %s",
	       tn_get_latency() == TN_LATENCY_NO_GC ? "NoGCRegion" : "other");
	count = tn_collection_count(0);
	allocate_kilobytes(2000);
	expect("nogc.collections_within_budget = %lu", tn_collection_count(0) - count);
	expect_invalid("nogc.end_within_budget", tn_no_gc_end(), -EINVAL);

	tn_no_gc_start(NO_GC_BYTES);
	expect_invalid("nogc.nested_start", tn_no_gc_start(NO_GC_BYTES), -EALREADY);
	expect_invalid("nogc.end_after_nested_start", tn_no_gc_end(), -EINVAL);

	tn_no_gc_start(NO_GC_BYTES);
	collect_now(2);
	expect_bool("nogc.inside_after_induced_collect", tn_get_latency() == TN_LATENCY_NO_GC);
	expect_invalid("nogc.end_after_induced_collect", tn_no_gc_end(), -ECANCELED);

	tn_no_gc_start(NO_GC_BYTES);
	allocate_kilobytes(20000);
	expect_bool("nogc.inside_after_exceeding_budget", tn_get_latency() == TN_LATENCY_NO_GC);
	expect_invalid("nogc.end_after_exceeding_budget", tn_no_gc_end(), -ECANCELED);
}

static enum { REACHABLE, UNREACHABLE, COLLECTED } exit_case;

static void exit_with_noisy_object(void)
{
	struct tn_handle *noisy = hold_new(&noisy_type, 0);

	if (exit_case != REACHABLE)
		tn_handle_free(noisy);
	if (exit_case == COLLECTED)
		collect_and_finalize();
	exit(0);
}

/* Each child starts its own collector, so this runs before the test starts one. */
static bool finalized_at_exit[COLLECTED + 1];

static void run_exit_cases(void)
{
	char output[4096];

	for (exit_case = REACHABLE; exit_case <= COLLECTED; exit_case++) {
		assert_int_equal(run_in_child(exit_with_noisy_object, output, sizeof(output)), 0);
		finalized_at_exit[exit_case] = strstr(output, "finalized");
	}
}

static void finalizers_at_exit(void)
{
	expect_bool("exit.finalizer_runs.reachable", finalized_at_exit[REACHABLE]);
	expect_bool("exit.finalizer_runs.unreachable", finalized_at_exit[UNREACHABLE]);
	expect_bool("exit.finalizer_runs.collected_control", finalized_at_exit[COLLECTED]);
}

static void match_every_line(const char *variables)
{
	static void (*const sections[])(void) = {
		generations, counts,	   large_threshold,    weak_references, registration,
		survival,    weak_table,   dependent_handles,  critical_order,	large_compaction,
		pinning,     no_gc_region, finalizers_at_exit,
	};

	apply_settings(variables);
	run_exit_cases();
	assert_int_equal(tn_init(NULL), 0);
	dotnet = fopen(SOURCE_DIR "/tests/unit/gc/dotnet/conformance.txt", "r");
	assert_non_null(dotnet);
	root = tn_handle_new(TN_HANDLE_STRONG, NULL);
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		reset();
		sections[i]();
	}
	assert_int_equal(fgetc(dotnet), EOF);
	assert_int_equal(mismatches, 0);
}

static void every_line_matches_dotnet(void)
{
	match_every_line("");
}

static void every_line_matches_in_verify_mode(void)
{
	match_every_line("TENURE_VERIFY=1");
}

static void every_line_matches_in_server_mode(void)
{
	match_every_line("TENURE_SERVER=1 TENURE_WORKERS=3");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_unstarted(every_line_matches_dotnet),
		gc_test_unstarted(every_line_matches_in_verify_mode),
		gc_test_unstarted(every_line_matches_in_server_mode),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
