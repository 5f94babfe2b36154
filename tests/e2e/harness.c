#include "tests/e2e/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/unit/gc/sanitizer.h"

#define MAX_CHILDREN 64
#define POLL_US 5000
#define PATIENCE_S 60

/* Formats the calling function's own arguments. */
#define FORMATTED(format)                                           \
	({                                                          \
		va_list args_;                                      \
		char *text_;                                        \
		va_start(args_, format);                            \
		assert_true(vasprintf(&text_, format, args_) >= 0); \
		va_end(args_);                                      \
		keep(text_);                                        \
	})

static char *directory;
static char **kept;
static size_t kept_count;
static pid_t children[MAX_CHILDREN];

static const char *keep(char *text)
{
	assert_non_null(text);
	kept = reallocarray(kept, kept_count + 1, sizeof(*kept));
	assert_non_null(kept);
	kept[kept_count++] = text;
	return text;
}

int e2e_setup(void **state)
{
	(void)state;
	if (asprintf(&directory, "%s/tenure-test-XXXXXX", getenv("TMPDIR") ?: "/tmp") < 0)
		return -1;
	return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

int e2e_teardown(void **state)
{
	int err;

	(void)state;
	for (int i = 0; i < MAX_CHILDREN; i++) {
		if (children[i]) {
			kill(-children[i], SIGKILL);
			waitpid(children[i], NULL, 0);
			children[i] = 0;
		}
	}
	while (kept_count)
		free(kept[--kept_count]);
	err = chdir("/") || nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	free(directory);
	return err;
}

const char *text_of(const char *format, ...)
{
	return FORMATTED(format);
}

const char *file_text(const char *path)
{
	FILE *file = fopen(path, "re");
	size_t size_bytes;
	char *text;

	if (!file)
		fail_msg("cannot read %s", path);
	fseek(file, 0, SEEK_END);
	size_bytes = (size_t)ftell(file);
	rewind(file);
	text = calloc(size_bytes + 1, 1);
	keep(text);
	assert_int_equal(fread(text, 1, size_bytes, file), size_bytes);
	fclose(file);
	return text;
}

static const char *stream_path(const struct child *child, int fd)
{
	return text_of("%s/.child%d.%d", directory, child->number, fd);
}

static int create_stream(const struct child *child, int fd)
{
	unlink(stream_path(child, fd));
	return open(stream_path(child, fd), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static struct child spawn(const char *command)
{
	struct child child = { 0 };
	int input[2], out, err;

	while (children[child.number])
		assert_true(++child.number < MAX_CHILDREN);
	out = create_stream(&child, 1);
	err = create_stream(&child, 2);
	assert_int_equal(pipe2(input, O_CLOEXEC), 0);
	child.pid = fork();
	assert_true(child.pid >= 0);
	/* A group of its own, so that the teardown reaches all that it starts. */
	setpgid(child.pid, 0);
	if (!child.pid) {
		dup2(input[0], 0);
		dup2(out, 1);
		dup2(err, 2);
		signal(SIGINT, SIG_DFL);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	close(input[0]);
	close(out);
	close(err);
	child.input_fd = input[1];
	children[child.number] = child.pid;
	return child;
}

struct child start(const char *format, ...)
{
	return spawn(text_of("exec %s", FORMATTED(format)));
}

void child_send(const struct child *child, const char *text)
{
	assert_int_equal(write(child->input_fd, text, strlen(text)), strlen(text));
}

const char *child_await(const struct child *child, const char *text)
{
	for (int tries = 0;; tries++) {
		siginfo_t ended = { 0 };
		const char *out, *err;

		waitid(P_PID, (id_t)child->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
		out = file_text(stream_path(child, 1));
		err = file_text(stream_path(child, 2));
		if (strstr(out, text))
			return out;
		if (strstr(err, text))
			return err;
		if (ended.si_pid)
			fail_msg("it ended without printing '%s':\n%s%s", text, out, err);
		await_pause(tries, text);
	}
}

struct outcome child_finish(struct child *child)
{
	int status;

	close(child->input_fd);
	assert_int_equal(TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)), child->pid);
	children[child->number] = 0;
	return (struct outcome){
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.out = file_text(stream_path(child, 1)),
		.err = file_text(stream_path(child, 2)),
	};
}

struct outcome run(const char *format, ...)
{
	struct child child = spawn(FORMATTED(format));

	return child_finish(&child);
}

const char *run_ok(const char *format, ...)
{
	const char *command = FORMATTED(format);
	struct outcome outcome = run("%s", command);

	if (outcome.status)
		fail_msg("%s\nexited with %d:\n%s%s", command, outcome.status, outcome.out,
			 outcome.err);
	return outcome.out;
}

/* Gives SQLite's complaint, or NULL. */
static const char *try_query(const char *history, const char *sql, const char **value)
{
	sqlite3_stmt *statement = NULL;
	const char *complaint = NULL;
	sqlite3 *db;
	int result = sqlite3_open_v2(history, &db, SQLITE_OPEN_READONLY, NULL);

	*value = NULL;
	sqlite3_busy_timeout(db, 10000);
	if (result == SQLITE_OK)
		result = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
	if (result == SQLITE_OK)
		result = sqlite3_step(statement);
	if (result == SQLITE_ROW && sqlite3_column_text(statement, 0))
		*value = text_of("%s", sqlite3_column_text(statement, 0));
	if (result != SQLITE_ROW && result != SQLITE_DONE)
		complaint = text_of("%s", sqlite3_errmsg(db));
	sqlite3_finalize(statement);
	sqlite3_close(db);
	return complaint;
}

const char *query_text(const char *history, const char *format, ...)
{
	const char *sql = FORMATTED(format), *value;
	const char *complaint = try_query(history, sql, &value);

	if (complaint)
		fail_msg("%s: %s: %s", history, sql, complaint);
	return value;
}

int64_t query_int(const char *history, const char *format, ...)
{
	const char *sql = FORMATTED(format), *value = query_text(history, "%s", sql);

	if (value)
		return strtoll(value, NULL, 10);
	fail_msg("%s: no value from %s", history, sql);
	return 0;
}

void await_query(const char *history, const char *format, ...)
{
	const char *sql = FORMATTED(format), *value;

	for (int tries = 0; try_query(history, sql, &value) || !value || !strcmp(value, "0");
	     tries++)
		await_pause(tries, sql);
}

void await_pause(int tries, const char *what)
{
	/* By the clock, since one try may take long. Waits do not nest. */
	static time_t since;

	if (!tries)
		since = time(NULL);
	if (time(NULL) - since > PATIENCE_S)
		fail_msg("gave up waiting for: %s", what);
	usleep(POLL_US);
}

void change_with_sql(const char *history, const char *sql)
{
	sqlite3 *db;

	assert_int_equal(sqlite3_open(history, &db), 0);
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), 0);
	sqlite3_close(db);
}

void need_plain_library(void)
{
	if (SANITIZED)
		skip();
}

const char *library_flags(const char *package, const char *which)
{
	return text_of("$(PKG_CONFIG_PATH='" BUILD_DIR "' pkg-config %s %s)", which, package);
}

void require(bool met, const char *what)
{
	if (met)
		return;
	if (getenv("CI"))
		fail_msg("this test needs %s, and CI skips nothing", what);
	print_message("this test needs %s\n", what);
	skip();
}

void require_root(void)
{
	/* Root in a container often may not attach probes or mount. */
	require(!geteuid() && !run("unshare --mount true").status, "root, unconfined");
}

void assert_contains(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("'%s' is missing from:\n%s", part, text ?: "NULL");
}

void assert_refused(struct outcome outcome, const char *part)
{
	const char *newline = strchr(outcome.err, '\n');

	assert_contains(outcome.err, part);
	assert_int_not_equal(outcome.status, 0);
	if (!newline || newline[1])
		fail_msg("not one line:\n%s", outcome.err);
}
