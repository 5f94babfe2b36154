#include <errno.h>
#include <string.h>
#include <strings.h>

#include "cli/cli.h"
#include "cli/snapshot_file.h"
#include "storage/heap/path_text.h"
#include "storage/snapshot/query.h"
#include "storage/text/escape.h"
#include "storage/text/nearest.h"
#include "storage/text/units.h"

#define DEFAULT_LIMIT 5
#define ANY (-1)
#define NAME_BYTES 2048

struct question {
	struct reader reader;
	int64_t snapshot, limit;
	int generation, large;
	char type[NAME_BYTES]; /* empty for all */
};

static struct rows ask(struct question *question, const char *query)
{
	struct rows rows = snapshot_query(&question->reader, query, question->snapshot);

	rows_bind(&rows, ":limit", question->limit);
	if (*question->type)
		rows_bind_text(&rows, ":type", question->type);
	if (question->generation != ANY)
		rows_bind(&rows, ":generation", question->generation);
	if (question->large != ANY)
		rows_bind(&rows, ":large", question->large);
	return rows;
}

static const char *place_of(const struct question *question)
{
	static const char *const generations[] = { " in gen0", " in gen1", " in gen2" };

	if (question->large == 1)
		return " in the LOH";
	return question->generation == ANY ? "" : generations[question->generation];
}

/* One space between words, whether or not the shell has split them. */
static void join_words(char *to, size_t size_bytes, char **arguments)
{
	size_t length = 0;
	char *word, *rest;

	*to = '\0';
	for (; *arguments; arguments++)
		for (rest = *arguments; length < size_bytes && (word = strsep(&rest, " \t\r\n"));)
			if (*word)
				length += (size_t)snprintf(to + length, size_bytes - length, "%s%s",
							   length ? " " : "", word);
}

/* 0 for no match. "struct" may be left out, and case matters only to tell two types apart. */
static int likeness(const char *typed, const char *name)
{
	const char *short_name = heap_short_type_name(name);

	if (!strcmp(typed, name))
		return 3;
	if (!strcmp(typed, short_name))
		return 2;
	return !strcasecmp(typed, name) || !strcasecmp(typed, short_name);
}

static void choose_type(struct question *question, char **words)
{
	struct rows rows = snapshot_query(&question->reader, "types", question->snapshot);
	char typed[NAME_BYTES], verbatim[NAME_BYTES];
	struct nearest nearest = { .typed = typed };
	int best = 0;

	/* Joining the words would hide a name that has odd spaces of its own. */
	snprintf(verbatim, sizeof(verbatim), "%s", words[1] ? "" : *words);
	join_words(typed, sizeof(typed), words);
	while (rows_next(&rows)) {
		const char *name = row_text(&rows, "type") ?: "";
		int score = *name && !strcmp(verbatim, name) ? 4 : likeness(typed, name);

		nearest_offer(&nearest, name);
		nearest_offer(&nearest, heap_short_type_name(name));
		if (score > best) {
			best = score;
			snprintf(question->type, sizeof(question->type), "%s", name);
		}
	}
	if (!best)
		reader_fail(&question->reader, -ENOENT,
			    "the snapshot has no live object of type '%.200s'%s%s", typed,
			    *nearest.name ? "; the nearest name is " : "", nearest.name);
}

static void print_types(struct question *question)
{
	struct rows rows = ask(question, "types");

	for (int i = 0; rows_next(&rows); i++) {
		if (!i)
			printf("\n%10s %10s %13s  Type%s\n", "Retained", "Own size", "Objects",
			       place_of(question));
		printf("%10s %10s %13s  ", fmt_bytes(row_integer(&rows, "retained_bytes")),
		       fmt_bytes(row_integer(&rows, "bytes")),
		       fmt_count(row_integer(&rows, "objects")));
		text_put(stdout, row_text(&rows, "type"));
		putchar('\n');
	}
}

static void print_roots(struct question *question)
{
	struct rows rows = ask(question, "roots");

	for (int i = 0; rows_next(&rows); i++) {
		if (!i)
			printf("\n%10s %10s  Root\n", "Retained", "Leads to");
		printf("%10s %10s  ", fmt_bytes(row_integer(&rows, "retained_bytes")),
		       fmt_bytes(row_integer(&rows, "total_bytes")));
		text_put(stdout, row_text(&rows, "name"));
		putchar('\n');
	}
}

static void print_percent(double ratio)
{
	if (ratio < 0.01)
		fputs("<1%", stdout);
	else
		printf("%.0f%%", ratio < 1 && ratio > 0.99 ? 99 : 100 * ratio);
}

/* What it means that no other root holds the objects. */
static void print_sole_holder(const char *kind)
{
	static const struct {
		const char *kind, *remark;
	} remarks[] = {
		{ "global",
		  "only this conservative root holds them: clear the variable, or unlink them" },
		{ "thread-local",
		  "only this conservative root holds them: they go when the thread ends" },
		{ "range",
		  "only this conservative root holds them: a stale word in the range is enough" },
		{ "stack",
		  "only a conservative root holds them: a live variable, or a stale word on the stack" },
		{ "pinned handle",
		  "only a pinning root holds them, and the handle's object cannot move" },
		{ "f-reachable", "they are dead, and wait for a finalizer" },
	};

	for (size_t i = 0; i < sizeof(remarks) / sizeof(*remarks); i++)
		if (!strcmp(kind, remarks[i].kind))
			printf("    %s\n", remarks[i].remark);
}

static void print_path(const struct rows *rows, const char *place)
{
	const char *kind = row_text(rows, "root_kind") ?: "";
	double shared_ratio = row_number(rows, "shared_ratio");

	print_percent(row_number(rows, "type_ratio"));
	fputs(" of ", stdout);
	text_put(stdout, row_text(rows, "type"));
	printf("%s (%s): ", place, fmt_bytes(row_integer(rows, "weight_bytes")));
	text_put(stdout, row_text(rows, "path"));
	putchar('\n');
	/* Stacks are blamed last, so whatever else reaches such a path is a stack too. */
	if (shared_ratio < 0.01 || !strcmp(kind, "stack"))
		print_sole_holder(kind);
	if (shared_ratio < 0.01)
		return;
	fputs("    ", stdout);
	print_percent(shared_ratio);
	fputs(" of them are also reached from ", stdout);
	text_put(stdout, row_text(rows, "other_root"));
	putchar('\n');
}

static void print_paths(struct question *question)
{
	struct rows rows = ask(question, "paths");
	int64_t left = 0, shown = 0;

	putchar('\n');
	for (; rows_next(&rows); shown++) {
		print_path(&rows, place_of(question));
		left = row_integer(&rows, "paths") - shown - 1;
	}
	if (left)
		printf("and %s smaller path%s; -n shows more\n", fmt_count(left),
		       left == 1 ? "" : "s");
	if (!shown && !question->reader.err)
		printf("no %slive objects%s\n", *question->type ? "such " : "", place_of(question));
}

static void print_sites(struct question *question)
{
	struct rows rows = ask(question, "sites");

	for (int i = 0; rows_next(&rows); i++) {
		if (!i)
			puts("\nWhere the whole run allocated the long-lived ones, estimated from samples:");
		printf("%10s  ", fmt_bytes(row_integer(&rows, "bytes")));
		text_put(stdout, row_text(&rows, "calls"));
		putchar('\n');
	}
}

static int answer(struct question *question, char **type)
{
	struct snapshot_info info;
	char heading[256];

	snapshot_find(&question->reader, question->snapshot, &info);
	question->snapshot = info.id;
	if (*type)
		choose_type(question, type);
	if (question->reader.err)
		return question->reader.err;
	snapshot_describe(&info, heading, sizeof(heading));
	puts(heading);
	print_types(question);
	if (!*type && !*place_of(question))
		print_roots(question);
	print_paths(question);
	if (*type)
		print_sites(question);
	return question->reader.err;
}

static int run_why(int argc, char **argv)
{
	static const struct option options[] = {
		{ "snapshot", required_argument, NULL, 's' },
		{ "generation", required_argument, NULL, 'g' },
		{ "loh", no_argument, NULL, 'L' },
		{ "limit", required_argument, NULL, 'n' },
		{ 0 },
	};
	struct problem problem;
	struct question question = {
		.reader.problem = &problem, .limit = DEFAULT_LIMIT, .generation = ANY, .large = ANY
	};
	char path[PATH_MAX];
	int option, err;
	int64_t named;

	while ((option = cli_option(argc, argv, "s:g:n:", options)) != -1) {
		if (option == 's')
			question.snapshot = (int64_t)cli_number("--snapshot", optarg, 1, INT64_MAX);
		else if (option == 'g')
			question.generation = (int)cli_number("--generation", optarg, 0, 2);
		else if (option == 'n')
			question.limit = (int64_t)cli_number("--limit", optarg, 1, INT32_MAX);
		else
			question.large = 1;
	}
	if (optind == argc)
		return cli_usage_error("why takes a history, or a file that tn_snapshot() saved");
	if (question.large == 1 && question.generation != ANY && question.generation != 2)
		return cli_usage_error("the LOH is part of gen2, not of gen%d",
				       question.generation);
	named = snapshot_name_split(argv[optind], path);
	if (named && question.snapshot && named != question.snapshot)
		return cli_usage_error("FILE@N and --snapshot name different snapshots");
	question.snapshot = named ?: question.snapshot;
	err = snapshot_file_open(path, &question.reader.db, &problem)
		      ?: answer(&question, argv + optind + 1);
	history_close(question.reader.db);
	return err ? cli_error("%s", problem.text) : 0;
}

const struct command why_command = {
	.name = "why",
	.summary = "Show what keeps the memory of a snapshot alive",
	.usage =
		"[OPTIONS] FILE [TYPE]\n\n"
		"Prints the types and roots that retain most, and the paths from a root that hold\n"
		"most, of all objects or of one TYPE. FILE is a history, or a file that\n"
		"tn_snapshot() wrote.\n\n"
		"  -s, --snapshot N      which snapshot, as with FILE@N (default: the latest)\n"
		"  -g, --generation N    only objects in generation 0, 1 or 2\n"
		"  --loh                 only objects in the large object heap\n"
		"  -n, --limit N         lines in each list (default 5)\n",
	.run = run_why,
};
