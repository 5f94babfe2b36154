#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/runtimes/runtimes.h"

#define SERVE TENURE " serve --listen 0"
#define ALERTS SOURCE_DIR "/storage/export/prometheus-alerts.yml"
/* In a PID namespace of its own, "every process" is only what the test starts. */
#define ALONE "unshare --pid --fork --mount-proc --kill-child env TMPDIR=\"$PWD\" "
#define CURL "curl -sS --noproxy '*'"

static void require_tools(void)
{
	require(!run("command -v prometheus && command -v promtool && command -v curl").status,
		"prometheus and curl");
}

/* The number that follows `before` in what the child prints. */
static int announced_port(const struct child *child, const char *before)
{
	return (int)strtol(strstr(child_await(child, before), before) + strlen(before), NULL, 10);
}

static int served_port(const struct child *server)
{
	return announced_port(server, "serving http://127.0.0.1:");
}

static const char *scrape(int port)
{
	return run_ok(CURL " http://127.0.0.1:%d/metrics", port);
}

static bool query_gives(int port, const char *query, int64_t value)
{
	return strstr(run("promtool query instant http://127.0.0.1:%d '%s'", port, query).out,
		      text_of("=> %lld @", (long long)value));
}

static struct child start_prometheus(int target_port)
{
	run_ok("echo '{global: {scrape_interval: 100ms}, rule_files: [" ALERTS "], scrape_configs: "
	       "[{job_name: tenure, static_configs: [{targets: [\"127.0.0.1:%d\"]}]}]}' >prometheus.yml",
	       target_port);
	return start(
		"prometheus --config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:0");
}

static void prometheus_scrapes_the_programs_own_figures(void **state)
{
	const char *command = text_of("%s wait", dotnet_command("Observed")), *out;
	struct child program, server, prometheus;
	int port, web_port;

	(void)state;
	require_tools();
	program = start_ready(command);
	server = start(SERVE " -p %d", program.pid);
	port = served_port(&server);
	prometheus = start_prometheus(port);
	child_send(&program, "\n");
	out = child_await(&program, "pause_ns");

	web_port = announced_port(&prometheus, "msg=\"Listening on\" address=127.0.0.1:");
	await(query_gives(web_port, "sum(tenure_gc_collections_total{program=\"Observed.dll\"})",
			  figure(out, "gen0")));
	/* A scrape that outlasts its interval hides every series until the next. */
	await(query_gives(web_port, "tenure_gc_pause_seconds_count", figure(out, "gen0")));
	await(query_gives(web_port, "tenure_heap_size_bytes{generation=\"loh\"}",
			  figure(strstr(out, "loh_compact"), "size3")));
	run_ok(CURL " http://127.0.0.1:%d/metrics | promtool check metrics", port);

	child_finish(&program);
	assert_int_equal(child_finish(&server).status, 0);
}

static void each_alert_fires_for_the_sick_process_alone(void **state)
{
	(void)state;
	require_tools();
	run_ok("promtool check rules " ALERTS " && promtool test rules " RUNTIME_SOURCES
	       "alerts_test.yml");
}

static void alerts_use_only_metrics_that_are_served(void **state)
{
	(void)state;
	assert_string_equal(run_ok("for name in $(grep -o 'tenure_[a-z_]*' " ALERTS
				   " | cut -c8-); do "
				   "grep -q \"\\\"$name\\\"\" " SOURCE_DIR
				   "/storage/export/prometheus.c || echo $name; done"),
			    "");
}

static void ps_lists_the_runtimes_that_can_be_watched(void **state)
{
	const char *dotnet = text_of("%s churn 1", dotnet_command("Troubled"));
	const char *java = java_command("Serial"), *python = python_command();
	struct child box;

	(void)state;
	box = start(
		ALONE
		"sh -c \"for p in '%s wait' '%s wait' \\\"%s\\\" \\\"DOTNET_EnableDiagnostics=0 %s\\\"; do "
		"sleep 600 | eval \\$p >>started & done; read go; " TENURE " ps\"",
		java, python, dotnet, dotnet);
	await(!strcmp(run("grep -c ready started").out, "4\n"));
	run_ok("cat >listed <<'END'\n%sEND", child_finish(&box).out);
	assert_string_equal(run_ok("awk 'NR > 1 { print $2 }' listed | sort | xargs"),
			    "dotnet jvm python\n");
}

static void libtenure_program_gives_the_series_that_others_lack(void **state)
{
	struct child program, server;
	int port;

	(void)state;
	require_tools();
	program = start_ready(PROGRAM("subject") " serve");
	server = start(SERVE " -p %d", program.pid);
	port = served_port(&server);
	child_send(&program, "collect=2\n");
	await(strstr(scrape(port), "reason=\"induced\"} 1\n") &&
	      strstr(scrape(port), "tenure_heap_live_bytes{"));
	assert_contains(scrape(port), "tenure_heap_loh_largest_free_bytes{");
	assert_contains(scrape(port), "tenure_gc_dirty_cards_total{");
	run_ok(CURL " http://127.0.0.1:%d/metrics | promtool check metrics", port);
}

static void all_takes_in_processes_as_they_come_and_go(void **state)
{
	const char *dotnet = dotnet_command("Troubled"), *python = python_command();
	struct child box;
	int port;

	(void)state;
	require_root();
	require_tools();
	box = start(ALONE "sh -c \""
			  "sleep 600 | %s churn 1 & " SERVE " --all & read go; %s wait; read go\"",
		    dotnet, python);
	port = served_port(&box);
	child_send(&box, "\n");
	await(strstr(scrape(port), "runtime=\"dotnet\",program=\"Troubled.dll\"} 1\n"));
	await(strstr(scrape(port), "runtime=\"python\",program=\"collects.py\"} 1\n"));
	child_send(&box, "\n");
	await(!run(CURL " http://127.0.0.1:%d/metrics | grep '^tenure_process_up.*python.* 0$'",
		   port)
		       .status);

	assert_contains(scrape(port),
			text_of("program=\"collects.py\",generation=\"0\"} %lld\n",
				(long long)figure(child_await(&box, "freed"), "gen0")));
	assert_string_equal(
		run_ok(CURL " http://127.0.0.1:%d/metrics | grep -c '^tenure_process_up'", port),
		"2\n");
}

static void bad_requests_and_arguments_get_one_clear_answer(void **state)
{
	const char *command = text_of("%s churn 1", dotnet_command("Troubled"));
	struct child program, server;
	int port;

	(void)state;
	require_tools();
	program = start_ready(command);
	server = start(SERVE " -p %d,%d", program.pid, program.pid);
	port = served_port(&server);
	assert_contains(run_ok(CURL " -i http://127.0.0.1:%d/other", port), "404");
	assert_contains(run_ok(CURL " -i -d x http://127.0.0.1:%d/metrics", port), "405");
	assert_refused(run(TENURE " serve -p %d --listen %d", program.pid, port), "in use");
	assert_refused(run(TENURE " serve -p %d --listen 70000", program.pid), "--listen takes");
	assert_refused(run(SERVE " -p $$"), "no collector");
	assert_refused(run(SERVE), "-p PID or --all");

	kill(server.pid, SIGTERM);
	assert_int_equal(child_finish(&server).status, 0);
	assert_int_equal(child_finish(&program).status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(prometheus_scrapes_the_programs_own_figures),
		e2e_test(each_alert_fires_for_the_sick_process_alone),
		e2e_test(alerts_use_only_metrics_that_are_served),
		e2e_test(ps_lists_the_runtimes_that_can_be_watched),
		e2e_test(libtenure_program_gives_the_series_that_others_lack),
		e2e_test(all_takes_in_processes_as_they_come_and_go),
		e2e_test(bad_requests_and_arguments_get_one_clear_answer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
