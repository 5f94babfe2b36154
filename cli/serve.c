#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "cli/endpoint.h"
#include "cli/recording.h"
#include "probes/process.h"
#include "probes/watchable.h"

#define DEFAULT_ADDRESS "127.0.0.1:9861"
#define LOOK_MS 2000
#define CHECK_MS 200

struct server {
	const char *address;
	bool all;
	struct recording recording; /* with no history */
	/* Those asked for; with `all`, those tried so far that still run. */
	pid_t pids[FLEET_MAX_PROCESSES];
	size_t pid_count;
	bool said_full;
};

static void on_begin(void *fleet, int64_t run, const struct run_info *info)
{
	if (!fleet_begin(fleet, run, info))
		cli_note("no room for process %d", info->pid);
}

static void on_record(void *fleet, int64_t run, const struct record *record)
{
	fleet_record(fleet, run, record);
}

static void on_lost(void *fleet, int64_t run, uint64_t count)
{
	fleet_lost(fleet, run, count);
}

static void on_end(void *fleet, int64_t run, const struct run_end *end)
{
	(void)end;
	fleet_end(fleet, run, monotonic_ns());
}

static void on_notice(void *arg, const char *text)
{
	(void)arg;
	cli_note("%s", text);
}

/* -EEXIST if it is listed already, -E2BIG if there is no room. */
static int add_pid(struct server *server, pid_t pid)
{
	for (size_t i = 0; i < server->pid_count; i++)
		if (server->pids[i] == pid)
			return -EEXIST;
	if (server->pid_count == FLEET_MAX_PROCESSES)
		return -E2BIG;
	server->pids[server->pid_count++] = pid;
	return 0;
}

static void forget_unlisted(struct server *server, const struct watchable *list, int count)
{
	for (size_t i = server->pid_count; i--;) {
		int at = 0;

		while (at < count && list[at].pid != server->pids[i])
			at++;
		if (at == count && process_check_access(server->pids[i]))
			server->pids[i] = server->pids[--server->pid_count];
	}
}

/* A process that cannot be attached to is mentioned once, and the others are served. */
static void attach_newcomers(struct server *server)
{
	struct watchable *list;
	struct problem problem;
	int count = watchable_list(&list);

	if (count < 0)
		return;
	forget_unlisted(server, list, count);
	for (int i = 0; i < count; i++) {
		int err = add_pid(server, list[i].pid);

		if (err == -E2BIG && !server->said_full)
			cli_note("more than %d processes; the rest are left out",
				 FLEET_MAX_PROCESSES);
		server->said_full |= err == -E2BIG;
		if (!err && session_attach(server->recording.session, list[i].pid, &problem))
			cli_note("%s", problem.text);
	}
	free(list);
}

static void serve_until_stopped(struct server *server, const sigset_t *stops)
{
	int wait_ms = server->all ? LOOK_MS : CHECK_MS;
	struct timespec wait = { wait_ms / 1000, wait_ms % 1000 * 1000000L };
	struct session_status status;

	do {
		if (server->all)
			attach_newcomers(server);
		session_wait(server->recording.session, 0, &status);
		if (status.done && !server->all) {
			cli_note("every watched process has ended");
			return;
		}
	} while (!status.failed && sigtimedwait(stops, NULL, &wait) < 0);
}

/* Each process takes several descriptors, and each probe site two. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int serve(struct server *server, struct fleet *fleet, struct problem *problem)
{
	struct recording *recording = &server->recording;
	struct endpoint endpoint;
	struct problem later;
	sigset_t stops;
	int err, closing;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	allow_many_files();
	recording->options.watch.notice = on_notice;
	recording->options.watch.many = true;
	recording->options.hooks = (struct session_hooks){
		.begin = on_begin, .record = on_record, .lost = on_lost, .end = on_end, .arg = fleet
	};

	err = endpoint_open(&endpoint, server->address, fleet, problem);
	if (err)
		return err;
	err = session_open(&recording->session, &recording->options, problem);
	if (err)
		goto out_close_endpoint;
	for (size_t i = 0; i < server->pid_count && !err; i++)
		err = session_attach(recording->session, server->pids[i], problem);
	if (!err) {
		cli_note("serving %s", endpoint.url);
		serve_until_stopped(server, &stops);
	}
	closing = session_close(recording->session, err ? &later : problem);
	err = err ?: closing;
out_close_endpoint:
	endpoint_close(&endpoint);
	return err;
}

static int run_serve(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "all", no_argument, NULL, 'a' },
		{ "listen", required_argument, NULL, 'l' },
		{ "transport", required_argument, NULL, RECORDING_TRANSPORT },
		{ 0 },
	};
	struct server server = { .address = DEFAULT_ADDRESS };
	struct problem problem;
	struct fleet *fleet;
	int option, err;

	while ((option = cli_option(argc, argv, "p:al:", options)) != -1) {
		if (option == 'a')
			server.all = true;
		else if (option == 'l')
			server.address = optarg;
		else if (option != 'p')
			recording_option(&server.recording, option, optarg);
		for (char *pid; option == 'p' && (pid = strsep(&optarg, ","));)
			if (add_pid(&server, cli_pid(pid)) == -E2BIG)
				return cli_error("serve watches at most %d processes",
						 FLEET_MAX_PROCESSES);
	}
	if (optind < argc || server.all == (server.pid_count > 0))
		return cli_usage_error("serve takes either -p PID or --all");
	fleet = fleet_new();
	if (!fleet)
		return cli_error("out of memory");
	err = serve(&server, fleet, &problem);
	fleet_free(fleet);
	return err ? cli_error("%s", problem.text) : 0;
}

const struct command serve_command = {
	.name = "serve",
	.summary = "Expose processes' collectors to Prometheus",
	.usage = "[OPTIONS] (-p PID... | --all)\n\n"
		 "Answers GET /metrics until it is stopped, or every PID has ended.\n\n"
		 "  -p, --pid PID         watch a running process; repeat it, or list PID,PID\n"
		 "  -a, --all             watch all that `tenure ps` lists, now and later\n"
		 "  -l, --listen ADDRESS  PORT, IP:PORT or [IPv6]:PORT (default " DEFAULT_ADDRESS
		 ")\n"
		 "  --transport KIND      for libtenure: auto, bpf, or shm\n",
	.run = run_serve,
};
