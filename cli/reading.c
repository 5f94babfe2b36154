#include "cli/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/progress.h"
#include "storage/private_file.h"

static struct moment moment_option(const char *option)
{
	struct moment moment;

	if (moment_parse(optarg, &moment))
		exit(cli_error("%s takes a time such as 90s, -5m or '2027-01-02 03:15', not '%s'",
			       option, optarg));
	return moment;
}

void reading_option(struct reading *reading, int option)
{
	struct selection *selection = &reading->selection;

	if (option == OPTION_FORMAT)
		reading->format = cli_choice("--format", optarg, reading->formats);
	else if (option == 'o')
		reading->output_path = strcmp(optarg, "-") ? optarg : NULL;
	else if (option == OPTION_FROM)
		selection->from = moment_option("--from");
	else if (option == OPTION_TO)
		selection->to = moment_option("--to");
	else if (!strcasecmp(optarg, "all"))
		selection->run = RUN_ALL;
	else
		selection->run = (int64_t)cli_number("--run", optarg, 1, INT32_MAX);
	if (selection->from.kind && selection->from.kind == selection->to.kind &&
	    (selection->from.kind == MOMENT_BEFORE_END ? selection->from.ns <= selection->to.ns
						       : selection->from.ns >= selection->to.ns))
		exit(cli_error("--from must come before --to"));
}

int reading_open(struct reading *r, const char *path)
{
	int count;

	/* A date says by itself which runs are meant. */
	if (r->selection.run == RUN_LATEST_RECORDING &&
	    (r->selection.from.kind == MOMENT_DATE || r->selection.to.kind == MOMENT_DATE))
		r->selection.run = RUN_ALL;
	/* One transaction, so that the figures agree while a recorder writes. */
	count = history_open(path, &r->db, &r->problem) ?: db_exec(r->db, "BEGIN", &r->problem);
	if (!count)
		count = selection_scopes(r->db, &r->selection, &r->scopes, &r->problem);
	if (!count)
		return problem_set(&r->problem, -ENOENT, "%s holds no run%s", path,
				   r->selection.from.kind || r->selection.to.kind
					   ? " in that range of time"
					   : "");
	r->scope_count = count < 0 ? 0 : count;
	return count < 0 ? count : 0;
}

void reading_note_other_runs(const struct reading *r)
{
	long long runs = db_integer(r->db, "SELECT count(*) FROM runs", 0);

	if (r->selection.run == RUN_LATEST_RECORDING && runs > (long long)r->scope_count)
		cli_note("this covers %zu of the history's %lld runs; --run chooses others",
			 r->scope_count, runs);
}

static bool is_history(const char *path)
{
	struct problem ignored;
	sqlite3 *db;

	if (history_open(path, &db, &ignored))
		return false;
	history_close(db);
	return true;
}

/* The file is emptied by the first write, so that a command that fails early costs nothing. */
static ssize_t write_output(void *reading, const char *bytes, size_t size)
{
	struct reading *r = reading;
	bool created;

	if (r->output_fd < 0 && !r->output_errno) {
		r->output_fd = private_file_open(r->output_path, O_WRONLY | O_TRUNC, &created);
		r->output_errno = r->output_fd < 0 ? -r->output_fd : 0;
	}
	for (size_t done = 0; done < size && !r->output_errno;) {
		ssize_t written = write(r->output_fd, bytes + done, size - done);

		if (written < 0)
			r->output_errno = errno;
		done += written;
	}
	return r->output_errno ? 0 : (ssize_t)size;
}

int reading_open_output(struct reading *r)
{
	r->out = stdout;
	if (!r->output_path)
		return 0;
	if (is_history(r->output_path))
		return problem_set(&r->problem, -EEXIST,
				   "%s is a history: choose another file for the output",
				   r->output_path);
	r->output_fd = -1;
	r->out = fopencookie(r, "w", (cookie_io_functions_t){ .write = write_output });
	return r->out ? 0 : problem_set(&r->problem, -ENOMEM, "out of memory");
}

int reading_finish(struct reading *r, int err)
{
	if (r->out && r->out != stdout) {
		fclose(r->out);
		if (r->output_fd >= 0 && close(r->output_fd) && !r->output_errno)
			r->output_errno = errno;
	}
	if (r->output_errno)
		err = problem_set(&r->problem, -r->output_errno, "cannot write %s: %s",
				  r->output_path, strerror(r->output_errno));
	cli_progress("", 1);
	free(r->scopes);
	history_close(r->db);
	return err ? cli_error("%s", r->problem.text) : 0;
}
