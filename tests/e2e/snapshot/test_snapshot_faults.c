/* The test itself plays a tool that fails, at a moment of its choosing. */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "probes/tenure/snapshot_link.h"
#include "storage/snapshot/store.h"
#include "tests/e2e/snapshot/holder.h"

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

/* Its stream is longer than a pipe holds. */
static struct child start_large_holder(void)
{
	struct child holder = holder_start(HOLDER);

	holder_obey(&holder, "nodes 600000");
	return holder;
}

static void await_offer(struct snapshot_link *link, const struct child *holder)
{
	struct problem problem;

	assert_int_equal(snapshot_link_open(link, holder->pid, 0, &problem), 0);
	snapshot_link_want(link, SNAPSHOT_REQUESTED);
	await(snapshot_link_offered(link));
}

static void await_stream(struct snapshot_link *link, struct snapshot_transfer *transfer,
			 const struct child *holder)
{
	struct problem problem;

	await_offer(link, holder);
	assert_int_equal(snapshot_link_accept(link, transfer, &problem), 0);
	assert_int_equal(
		poll(&(struct pollfd){ .fd = transfer->pipe_fd, .events = POLLIN }, 1, 60000), 1);
}

static void assert_unharmed(struct child *holder)
{
	assert_string_equal(holder_obey(holder, "verify"), "0 \n");
	run_ok(TENURE " snapshot -p %d", holder->pid);
	assert_int_equal(child_finish(holder).status, 0);
}

static void assert_rest_is_incomplete(struct snapshot_transfer *transfer)
{
	struct snapshot snapshot;
	struct problem problem;

	snapshot_transfer_read(transfer, &(bool){ false });
	assert_int_equal(
		snapshot_parse(&snapshot, transfer->stream, transfer->stream_bytes, NULL, &problem),
		0);
	assert_false(snapshot.analysis.graph.complete);
	assert_true(snapshot.analysis.graph.arrived_bytes < snapshot.analysis.graph.heap_bytes);
	snapshot_destroy(&snapshot);
	snapshot_transfer_destroy(transfer);
}

static void program_outlives_a_tool_that_dies_in_mid_stream(void **state)
{
	struct child holder = start_large_holder();
	struct snapshot_transfer transfer;
	struct snapshot_link link;

	(void)state;
	await_stream(&link, &transfer, &holder);
	snapshot_transfer_destroy(&transfer);
	snapshot_link_close(&link);
	assert_unharmed(&holder);
}

static void program_gives_up_on_a_tool_that_stalls(void **state)
{
	struct child holder = start_large_holder();
	struct snapshot_transfer transfer;
	struct snapshot_link link;

	(void)state;
	await_stream(&link, &transfer, &holder);
	assert_string_equal(holder_obey(&holder, "collect"), "0 \n");
	assert_rest_is_incomplete(&transfer);
	assert_unharmed(&holder);
	snapshot_link_close(&link);
}

static void program_runs_while_its_offer_is_not_taken(void **state)
{
	struct child holder = holder_start(HOLDER);
	struct snapshot_link link;

	(void)state;
	await_offer(&link, &holder);
	assert_string_equal(holder_obey(&holder, "collect"), "0 \n");
	snapshot_link_close(&link);
	assert_unharmed(&holder);
}

static void program_killed_in_mid_stream_leaves_an_incomplete_snapshot(void **state)
{
	struct child holder = start_large_holder();
	struct snapshot_transfer transfer;
	struct snapshot_link link;

	(void)state;
	await_stream(&link, &transfer, &holder);
	kill(holder.pid, SIGKILL);
	child_finish(&holder);
	assert_rest_is_incomplete(&transfer);
	snapshot_link_close(&link);
}

static void stopped_program_is_refused(void **state)
{
	struct child holder = holder_start(HOLDER);

	(void)state;
	kill(holder.pid, SIGSTOP);
	await(strstr(run_ok("cat /proc/%d/status", holder.pid), "(stopped)"));
	assert_refused(run(TENURE " snapshot -p %d", holder.pid), "is stopped, and");
	kill(holder.pid, SIGCONT);
	assert_unharmed(&holder);
}

static void garbage_in_the_port_harms_nobody(void **state)
{
	struct child holder = holder_start(HOLDER);
	struct child recorder = start(TENURE " record --transport shm -o h.db -p %d", holder.pid);
	struct problem problem;
	struct page_view view;

	(void)state;
	await_query("h.db", "SELECT count(*) FROM runs");
	assert_int_equal(page_view_open(&view, holder.pid, &problem), 0);
	memset(&view.page->snapshot, 0x5e, sizeof(view.page->snapshot));
	page_view_ring_doorbell(&view);
	child_await(&recorder, "no snapshot of process");
	page_view_close(&view);
	assert_unharmed(&holder);
	assert_int_equal(child_finish(&recorder).status, 0);
}

static void owner_needs_no_privilege_and_another_user_is_refused(void **state)
{
	struct child own, other;

	(void)state;
	require_root();
	run_ok("cp " HOLDER " " TENURE " . && chmod 777 .");
	own = holder_start(AS_NOBODY "./holder");
	other = holder_start("./holder");
	run_ok(AS_NOBODY "./tenure snapshot -p %d", own.pid);
	assert_contains(run_ok(AS_NOBODY "./tenure why tenure.db"), SESSION_PATH("990"));
	assert_refused(run(AS_NOBODY "./tenure snapshot -p %d", other.pid),
		       text_of("%d", other.pid));
}

static void roots_are_named_across_namespaces(void **state)
{
	struct child shell;

	(void)state;
	require(!run("unshare -pmf --mount-proc true").status, "the right to make namespaces");
	run_ok("mkdir hidden");
	shell = holder_start(
		"unshare -pmf --mount-proc --kill-child sh -c 'mount -t tmpfs none hidden && cp " HOLDER
		" hidden && exec hidden/holder'");
	run_ok(TENURE " snapshot -p $(cat /proc/%d/task/%d/children)", shell.pid, shell.pid);
	assert_contains(run_ok(TENURE " why tenure.db"), SESSION_PATH("990"));
	assert_contains(run_ok(TENURE " why tenure.db on_stack"), "stack of thread keeper");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(program_outlives_a_tool_that_dies_in_mid_stream),
		e2e_test(program_gives_up_on_a_tool_that_stalls),
		e2e_test(program_runs_while_its_offer_is_not_taken),
		e2e_test(program_killed_in_mid_stream_leaves_an_incomplete_snapshot),
		e2e_test(stopped_program_is_refused),
		e2e_test(garbage_in_the_port_harms_nobody),
		e2e_test(owner_needs_no_privilege_and_another_user_is_refused),
		e2e_test(roots_are_named_across_namespaces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
