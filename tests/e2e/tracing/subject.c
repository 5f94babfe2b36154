#include "tests/e2e/tracing/subject.h"

#include <string.h>

const char *transport_of(void **state)
{
	if (!strcmp(*state, "bpf"))
		require_root();
	return *state;
}

struct child subject_start(const char *steps)
{
	struct child subject = start(SUBJECT " %s serve", steps);

	child_await(&subject, "ready");
	return subject;
}

void subject_do(const struct child *subject, const char *steps)
{
	static int count;
	const char *mark = text_of("done.%d.", ++count);

	child_send(subject, text_of("%s say=%s\n", steps, mark));
	child_await(subject, mark);
}

struct child recorder_attach(const char *history, const char *transport, pid_t pid)
{
	struct child recorder =
		start(TENURE " record -o %s --transport %s -p %d", history, transport, pid);

	await_query(history,
		    "SELECT count(*) FROM heap JOIN runs ON id = run_id"
		    " WHERE ended IS NULL AND pid = %d",
		    pid);
	return recorder;
}

void share_with_nobody(void)
{
	require_root();
	run_ok("cp " TENURE " " SUBJECT " . && chmod 777 . && chmod 755 tenure subject");
}

void assert_holds_at(const char *sql, const char *file, int line)
{
	_assert_true(query_int(HISTORY, "SELECT ifnull((%s), 0)", sql) != 0, sql, file, line);
}

void assert_final_figures(const char *history, const char *output)
{
	const char *figures = strstr(output, "gen0_bytes");

	assert_non_null(figures);
	figures = text_of("%.*s", (int)strcspn(figures, "\n"), figures);
	if (!query_int(history, "SELECT %s FROM heap ORDER BY time_ns DESC", figures))
		fail_msg("the program says %s, the history:\n%s", figures,
			 run_ok(TENURE " query %s 'SELECT * FROM last_heap' --format json",
				history));
}
