#include "storage/query/query.h"

#include <stdlib.h>
#include <string.h>

#include "cli/progress.h"
#include "cli/reading.h"
#include "storage/text/units.h"

#define MAX_SQL_BYTES 1000000

enum { OPTION_LIST = 0x300, OPTION_SHOW, OPTION_TIMEOUT };

static const struct option options[] = {
	READING_OPTIONS,
	RANGE_OPTIONS,
	{ "list", no_argument, NULL, OPTION_LIST },
	{ "show", required_argument, NULL, OPTION_SHOW },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ 0 },
};

static int show(const char *name)
{
	struct problem problem;
	const char *sql;

	if (named_query(name, &sql, &problem))
		return cli_error("%s", problem.text);
	fputs(sql, stdout);
	return 0;
}

static int64_t timeout_option(void)
{
	double ns;

	if (unit_parse(UNIT_NS, optarg, &ns) || !ns)
		exit(cli_error("--timeout takes %s, not '%s'", unit_example(UNIT_NS), optarg));
	return (int64_t)ns;
}

static const char *read_standard_input(void)
{
	static char sql[MAX_SQL_BYTES + 1];
	size_t size = fread(sql, 1, sizeof(sql), stdin);

	if (size > MAX_SQL_BYTES)
		exit(cli_error("the query is longer than %s", fmt_bytes(MAX_SQL_BYTES)));
	if (strlen(sql) != size)
		exit(cli_error("the query is not UTF-8 text"));
	return sql;
}

/* No SQL statement that gives rows is a single word. */
static bool is_one_word(const char *text)
{
	text += strspn(text, " \t");
	if (!*text)
		return false;
	text += strcspn(text, " \t\r\n(*'\";");
	return !text[strspn(text, " \t\r\n")];
}

static void show_progress(size_t files_read, size_t files)
{
	cli_progress("reading histories", (double)files_read / (double)files);
}

static int run_query(int argc, char **argv)
{
	static const char *const formats[] = { "table", "csv", "json", NULL };
	struct reading reading = { .formats = formats, .selection.run = RUN_ALL };
	struct query query = { .progress = show_progress };
	int option, err = 0;

	while ((option = cli_option(argc, argv, "o:", options)) != -1) {
		if (option == OPTION_LIST)
			return named_queries_print(stdout) ? cli_error("out of memory") : 0;
		if (option == OPTION_SHOW)
			return show(optarg);
		if (option == OPTION_TIMEOUT)
			query.timeout_ns = timeout_option();
		else
			reading_option(&reading, option);
	}
	if (argc - optind < 2)
		return cli_usage_error(
			"give a history, and then SQL or a name from `tenure query --list`");
	query.paths = argv + optind;
	query.path_count = argc - optind - 1;
	query.selection = reading.selection;
	query.format = reading.format;
	query.sql = argv[argc - 1];
	if (!strcmp(query.sql, "-"))
		query.sql = read_standard_input();
	else if ((query.with_units = is_one_word(query.sql)))
		err = named_query(query.sql, &query.sql, &reading.problem);
	if (!err)
		err = reading_open_output(&reading);
	if (!err)
		err = query_run(&query, reading.out, &reading.problem);
	return reading_finish(&reading, err);
}

const struct command query_command = {
	.name = "query",
	.summary = "Run a named query, or read-only SQL, on histories",
	.usage =
		"[OPTIONS] FILE... (NAME | SQL | -)\n\n"
		"Queries one history, or several as if they were one; the table `sources` gives\n"
		"each run's file. With - the SQL comes from standard input.\n\n"
		"  --list              list the named queries\n"
		"  --show NAME         print a named query's SQL\n"
		"  --format FORMAT     table (the default), csv or json\n"
		"  --run N             only that run\n" RANGE_USAGE
		"  --timeout TIME      stop after that; 60s by default while the file is being recorded\n" OUTPUT_USAGE,
	.run = run_query,
};
