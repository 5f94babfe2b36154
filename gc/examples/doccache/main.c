#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "doccache.h"

#define MAX_THREADS 64
#define DEFAULT_RATE 2000

static const char usage[] =
	"usage: doccache [OPTION...] [PATH...]\n"
	"Parses, caches and serves the JSON and text files under each PATH (default: .).\n"
	"\n"
	"  --threads N   worker threads, 1 to 64 (default 4)\n"
	"  --seconds N   stop after N seconds (default: at SIGINT or SIGTERM)\n"
	"  --rate N      requests a second (default 2000, or no limit with --requests)\n"
	"  --requests N  fixed work: the same input always allocates the same objects\n"
	"\n"
	"Mistakes to switch on:\n"
	"  --leak        leave some sessions open\n"
	"  --fragment    fragment the large object heap\n"
	"  --backlog     leave connections to a slow finalizer\n"
	"  --cards       store young objects into old ones on every request\n";

struct options {
	uint64_t threads, seconds, rate, requests;
};

struct mistakes mistakes;

void *checked(void *object)
{
	if (!object) {
		fprintf(stderr, "doccache: out of memory: %s\n", tn_error());
		exit(1);
	}
	return object;
}

static uint64_t parse_count(const char *option, const char *text, uint64_t most)
{
	char *end;
	uint64_t count = strtoull(text, &end, 10);

	if (*end || count < 1 || count > most) {
		fprintf(stderr, "doccache: --%s takes a number from 1 to %" PRIu64 "\n", option,
			most);
		exit(2);
	}
	return count;
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "threads", required_argument, NULL, 't' },
		{ "seconds", required_argument, NULL, 's' },
		{ "rate", required_argument, NULL, 'r' },
		{ "requests", required_argument, NULL, 'n' },
		{ "leak", no_argument, NULL, 'l' },
		{ "fragment", no_argument, NULL, 'f' },
		{ "backlog", no_argument, NULL, 'b' },
		{ "cards", no_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { .threads = 4 };

	for (int key; (key = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
		switch (key) {
		case 't':
			options.threads = parse_count("threads", optarg, MAX_THREADS);
			break;
		case 's':
			options.seconds = parse_count("seconds", optarg, INT32_MAX);
			break;
		case 'r':
			options.rate = parse_count("rate", optarg, INT32_MAX);
			break;
		case 'n':
			options.requests = parse_count("requests", optarg, INT64_MAX);
			break;
		case 'l':
			mistakes.leak = true;
			break;
		case 'f':
			mistakes.fragment = true;
			break;
		case 'b':
			mistakes.backlog = true;
			break;
		case 'c':
			mistakes.cards = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			exit(2);
		}
	}
	if (!options.rate && !options.requests)
		options.rate = DEFAULT_RATE;
	return options;
}

/* The part of `total` that falls to the first `workers` of `threads`. */
static uint64_t share(uint64_t total, uint64_t workers, uint64_t threads)
{
	return total / threads * workers + total % threads * workers / threads;
}

static struct worker plan_worker(const struct options *options, const struct corpus *corpus,
				 uint64_t index)
{
	uint64_t threads = options->threads;
	size_t first = share(corpus->count, index, threads);
	size_t count = share(corpus->count, index + 1, threads) - first;
	struct worker worker = { .files = corpus->files + first,
				 .file_count = count ? count : 1,
				 .random = index,
				 .quota = UINT64_MAX };

	if (options->requests)
		worker.quota = share(options->requests, index + 1, threads) -
			       share(options->requests, index, threads);
	if (options->rate)
		worker.interval_ns = threads * 1000000000 / options->rate;
	return worker;
}

static void on_signal(int number)
{
	(void)number;
	server_stop(); /* NOLINT(bugprone-signal-handler): it only sets a lock-free flag. */
}

static void *join_natively(void *worker)
{
	pthread_join(((struct worker *)worker)->thread, NULL);
	return NULL;
}

static void print_summary(const struct worker *workers, uint64_t threads)
{
	struct worker total = { 0 };

	for (uint64_t i = 0; i < threads; i++) {
		total.served += workers[i].served;
		total.hits += workers[i].hits;
		total.checksum += workers[i].checksum;
	}
	printf("doccache: %" PRIu64 " requests, %" PRIu64 " cache hits, checksum %016" PRIx64
	       ", %zu sessions left open\n",
	       total.served, total.hits, total.checksum, session_count());
}

int main(int argc, char **argv)
{
	static struct worker workers[MAX_THREADS];
	struct options options = parse_options(argc, argv);
	char *here[] = { ".", NULL };
	struct corpus corpus;

	if (corpus_load(&corpus, optind < argc ? argv + optind : here))
		return 1;
	if (tn_init(NULL))
		goto err_report;
	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	signal(SIGALRM, on_signal);
	alarm((unsigned int)options.seconds);
	printf("doccache: serving %zu files on %" PRIu64 " threads\n", corpus.count,
	       options.threads);
	fflush(stdout);

	tn_phase("serve");
	for (uint64_t i = 0; i < options.threads; i++) {
		workers[i] = plan_worker(&options, &corpus, i);
		if (tn_thread_create(&workers[i].thread, NULL, server_run, &workers[i]))
			goto err_report;
	}
	for (uint64_t i = 0; i < options.threads; i++)
		tn_call_native(join_natively, &workers[i]);
	tn_phase(NULL);
	print_summary(workers, options.threads);
	return 0;

err_report:
	fprintf(stderr, "doccache: %s\n", tn_error());
	return 1;
}
