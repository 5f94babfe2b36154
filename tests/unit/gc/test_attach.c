/* A tool such as bpftrace attaches to a probe and tells nobody. */
#include "gc/trace/emit.h"
#include "gc/trace/shared.h"

#include "tests/unit/gc/fixture.h"

static bool service_held;
static uint64_t reported_runs;

/* tests/unit/collector.mk links this program with --wrap for these. */
__typeof__(shared_look) __real_shared_look, __wrap_shared_look;
__typeof__(emit_record) __wrap_emit_record;

/* The first thing that the service thread does when it wakes. */
void __wrap_shared_look(void)
{
	await(!LOAD(service_held));
	__real_shared_look();
}

void __wrap_emit_record(const union record_words *record)
{
	struct ev_finalizer_run batch;

	if (record->header.id != EV_finalizer_run)
		return;
	memcpy(&batch, (const char *)record + sizeof(record->header), sizeof(batch));
	__atomic_add_fetch(&reported_runs, batch.runs, __ATOMIC_RELEASE);
}

static void finalize(int count)
{
	for (int i = 0; i < count; i++)
		tn_handle_free(hold_new(&counted_type, 0));
	collect_and_finalize();
}

static void finalizers_count_from_the_attach_however_late_the_service_thread_is(void)
{
	finalize(7);
	STORE(service_held, true);
	tenure_finalizer_run_semaphore = 1;
	finalize(20);
	STORE(service_held, false);
	/* A collection is what wakes the service thread. */
	await(!tn_collect(0) && LOAD(reported_runs) >= 20);
	assert_int_equal(LOAD(reported_runs), 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(finalizers_count_from_the_attach_however_late_the_service_thread_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
