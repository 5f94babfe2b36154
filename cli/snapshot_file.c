#include "cli/snapshot_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "probes/symbols/variables.h"

const char *snapshot_name_variable(void *variables, const struct heap_module *module,
				   uint64_t offset)
{
	return variables_name(variables, &(struct variable_place){ module->start, module->path,
								   module->build_id, offset });
}

int64_t snapshot_name_split(const char *name, char path[static PATH_MAX])
{
	const char *at = strrchr(name, '@');
	bool numbered = at && at[1] && !at[1 + strspn(at + 1, "0123456789")] && access(name, F_OK);

	snprintf(path, PATH_MAX, "%.*s", numbered ? (int)(at - name) : PATH_MAX - 1, name);
	return numbered ? (int64_t)cli_number("N in FILE@N", at + 1, 1, INT64_MAX) : 0;
}

bool snapshot_file_detect(const char *path)
{
	char magic[SNAPSHOT_MAGIC_BYTES - 1]; /* of any version */
	int fd = open_regular_file(path, O_RDONLY);
	bool found;

	if (fd < 0)
		return false;
	found = read(fd, magic, sizeof(magic)) == sizeof(magic) &&
		!memcmp(magic, SNAPSHOT_MAGIC, sizeof(magic));
	close(fd);
	return found;
}

static int parse_file(const char *path, struct snapshot *snapshot, struct stat *status,
		      struct problem *problem)
{
	struct variables variables = { 0 };
	int fd = open_regular_file(path, O_RDONLY), err;
	void *stream = MAP_FAILED;

	if (fd < 0)
		return problem_set(problem, fd, "%s", strerror(-fd));
	if (!fstat(fd, status))
		stream = mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (stream == MAP_FAILED) {
		err = problem_set(problem, -errno, "%s", strerror(errno));
	} else {
		err = snapshot_parse(snapshot, stream, (size_t)status->st_size,
				     &(struct heap_namer){ snapshot_name_variable, &variables },
				     problem);
		munmap(stream, (size_t)status->st_size);
	}
	variables_destroy(&variables);
	close(fd);
	return err;
}

int snapshot_file_import(const char *path, sqlite3 *db, struct writer *writer,
			 struct problem *problem)
{
	struct snapshot snapshot = { 0 };
	struct stat status = { 0 };
	struct problem cause;
	int64_t id = parse_file(path, &snapshot, &status, &cause);

	if (!id)
		id = snapshot_analyse(&snapshot, &cause);
	if (id)
		problem_set(problem, 0, "%s: %s", path, cause.text);
	else
		id = snapshot_store(
			db, &snapshot,
			&(struct snapshot_place){ .writer = writer, .saved_at_s = status.st_mtime },
			problem);
	snapshot_destroy(&snapshot);
	return id < 0 ? (int)id : 0;
}

int snapshot_file_open(const char *path, sqlite3 **db, struct problem *problem)
{
	int err;

	if (!snapshot_file_detect(path))
		return history_open(path, db, problem);
	err = history_open_temporary(db, problem) ?: snapshot_file_import(path, *db, NULL, problem);
	if (err) {
		history_close(*db);
		*db = NULL;
	}
	return err;
}
