/*
 * Runs rounds, each in a process of its own, until the time is up or one fails.
 * A round's seed decides its mode and its steps. See docs/testing.md.
 */
#include "tests/stress/stress.h"

#include "gc/collect/work.h"
#include "gc/trace/hooks.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A round takes a few seconds, and is cut short after this many. */
#define ROUND_SECONDS 60
/* A round that is still running this long after its deadline has hung. */
#define GRACE_SECONDS 60

static const struct mode modes[] = {
	{ "default", "", 1, 48000, 400000, false },
	{ "verify", "TENURE_VERIFY=1", 2, 2000, 60000, false },
	{ "threads", "", 6, 48000, 80000, false },
	{ "stress", "TENURE_STRESS=97 TENURE_VERIFY=1", 2, 100, 3000, false },
	{ "server", "TENURE_SERVER=1 TENURE_WORKERS=4", 3, 32000, 100000, false },
	{ "tiny-gen0", "TENURE_GEN0_SIZE=64K", 3, 16000, 80000, false },
	{ "verify-large", "TENURE_VERIFY=1 TENURE_GEN0_SIZE=4M", 2, 24000, 100000, false },
	{ "batch", "TENURE_LATENCY=batch TENURE_WORKERS=1", 2, 24000, 120000, false },
	{ "limit", "TENURE_HEAP_LIMIT=64M", 2, 12000, 120000, false },
	{ "verify-server", "TENURE_VERIFY=1 TENURE_SERVER=1 TENURE_WORKERS=8", 3, 3000, 30000,
	  false },
	{ "sustained", "TENURE_LATENCY=sustained TENURE_GEN0_SIZE=16M", 2, 48000, 160000, false },
	{ "exhaustion", "TENURE_HEAP_LIMIT=6M TENURE_WORKERS=3", 2, 12000, 20000, true },
	{ "low-latency", "TENURE_LATENCY=low TENURE_LOH_THRESHOLD=4000", 2, 8000, 80000, false },
	{ "tiny-stack", "STRESS_STACK_ITEMS=16 TENURE_WORKERS=3", 2, 4000, 30000, false },
	{ "every-allocation", "TENURE_STRESS=1", 2, 50, 600, false },
};

/* For the modes that choose none. Small ones collect often; only an adaptive one skips tracing. */
static const char *const nurseries[] = { "", "", "TENURE_GEN0_SIZE=256K", "TENURE_GEN0_SIZE=1M" };

/* What the round reached, so that a run which never left the easy paths shows as such. */
static struct {
	uint64_t collections[3], background, untraced, parallel, compacted, hijacked;
} reached;

void __real_trace_on_gc_end(const struct ev_gc_end *end, const struct call_site *induced_by);
void __wrap_trace_on_gc_end(const struct ev_gc_end *end, const struct call_site *induced_by);

void __wrap_trace_on_gc_end(const struct ev_gc_end *end, const struct call_site *induced_by)
{
	REQUIRE(end->gen0_survived_bytes <= end->gen0_before_bytes &&
			end->gen1_survived_bytes <= end->gen1_before_bytes &&
			end->gen2_survived_bytes <= end->gen2_before_bytes &&
			end->loh_survived_bytes <= end->loh_before_bytes,
		"collection %lu gained bytes: gen0 %ld, gen1 %ld, gen2 %ld, LOH %ld", end->seq,
		end->gen0_survived_bytes - end->gen0_before_bytes,
		end->gen1_survived_bytes - end->gen1_before_bytes,
		end->gen2_survived_bytes - end->gen2_before_bytes,
		end->loh_survived_bytes - end->loh_before_bytes);
	reached.collections[end->generation]++;
	reached.background += end->background;
	reached.untraced += end->untraced != 0;
	reached.parallel += end->workers > 1;
	reached.compacted += end->compacted;
	reached.hijacked += end->hijacked;
	__real_trace_on_gc_end(end, induced_by);
}

void stop(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("stress: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	abort();
}

static uint64_t number_from(const char *name, uint64_t fallback)
{
	const char *text = getenv(name);
	uint64_t value;
	char *end;

	if (!text || !*text)
		return fallback;
	value = strtoull(text, &end, 10);
	if (*end) {
		fprintf(stderr, "stress: %s=%s is not a whole number\n", name, text);
		exit(2);
	}
	return value;
}

static const struct mode *mode_for(uint64_t seed)
{
	const char *name = getenv("STRESS_MODE");

	if (!name || !*name)
		return &modes[seed % COUNT_OF(modes)];
	for (size_t i = 0; i < COUNT_OF(modes); i++)
		if (!strcmp(modes[i].name, name))
			return &modes[i];
	fprintf(stderr, "stress: STRESS_MODE=%s is none of:", name);
	for (size_t i = 0; i < COUNT_OF(modes); i++)
		fprintf(stderr, " %s", modes[i].name);
	fputc('\n', stderr);
	exit(2);
}

/* A variable that is already set stays as it is. */
static void apply_settings(const char *variables)
{
	char name[64], value[64];

	for (int used; sscanf(variables, " %63[^=]=%63s%n", name, value, &used) == 2;
	     variables += used)
		setenv(name, value, 0);
}

void __real_roots_hold(void (*fn)(void *), void *arg);
void __wrap_roots_hold(void (*fn)(void *), void *arg);

/*
 * ThreadSanitizer takes the loader's lock for each report, even a suppressed one, and would
 * deadlock against a pause that holds it. This program loads no library, so it can go without.
 */
void __wrap_roots_hold(void (*fn)(void *), void *arg)
{
	if (UNDER_TSAN)
		fn(arg);
	else
		__real_roots_hold(fn, arg);
}

static void run_here(const struct round *round)
{
	uint64_t start_ns = now_ns();

	alarm(ROUND_SECONDS + GRACE_SECONDS);
	apply_settings(round->mode->settings);
	apply_settings(nurseries[mix(round->seed + 1) % COUNT_OF(nurseries)]);
	work_stack_limit = number_from("STRESS_STACK_ITEMS", work_stack_limit);
	round_run(round);
	printf("seed %lu %-16s %5.1f s  gen0 %lu gen1 %lu gen2 %lu background %lu untraced %lu "
	       "parallel %lu compacted %lu hijacked %lu\n",
	       round->seed, round->mode->name, (double)(now_ns() - start_ns) / 1e9,
	       reached.collections[0], reached.collections[1], reached.collections[2],
	       reached.background, reached.untraced, reached.parallel, reached.compacted,
	       reached.hijacked);
	fflush(stdout);
}

static bool run_in_child(const struct round *round)
{
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run_here(round);
		exit(0);
	}
	REQUIRE(child > 0 && waitpid(child, &status, 0) == child, "cannot run a round");
	if (WIFSIGNALED(status))
		fprintf(stderr, "stress: %s\n",
			WTERMSIG(status) == SIGALRM ? "hung" : strsignal(WTERMSIG(status)));
	return !status;
}

int main(void)
{
	uint64_t seconds = number_from("STRESS_SECONDS", 60);
	uint64_t rounds = number_from("STRESS_ROUNDS", UINT64_MAX);
	uint64_t percent = number_from("STRESS_PERCENT", 100), done = 0;
	uint64_t end_ns = now_ns() + seconds * 1000 * MS;
	struct round round;

	round.seed = number_from("STRESS_SEED", mix(now_ns()) % 1000000000);
	for (; done < rounds && now_ns() < end_ns; done++, round.seed++) {
		round.deadline_ns = min_size(end_ns, now_ns() + 1000 * MS * ROUND_SECONDS);
		round.mode = mode_for(round.seed);
		round.steps = (unsigned int)(round.mode->steps * percent / 100);
		/* A single round stays in this process, where a debugger is. */
		if (rounds == 1) {
			run_here(&round);
		} else if (!run_in_child(&round)) {
			fprintf(stderr,
				"stress: FAILED. Replay: make stress STRESS_SEED=%lu STRESS_MODE=%s "
				"STRESS_PERCENT=%lu STRESS_ROUNDS=1\n",
				round.seed, round.mode->name, percent);
			return 1;
		}
	}
	printf("stress: %lu rounds clean\n", done);
	return 0;
}
