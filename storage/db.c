#include "storage/db.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/embedded.h"
#include "storage/snapshot/tables.h"

#define BUSY_TIMEOUT_MS 5000

/* The start of every SQLite file; numbers are big-endian. */
struct file_header {
	char magic[16];
	uint16_t page_size;
	uint8_t write_version, read_version; /* 2 in WAL mode */
	uint8_t before[40];
	uint32_t user_version, incremental_vacuum, application_id;
};

int db_problem(sqlite3 *db, struct problem *problem)
{
	const char *path = db ? sqlite3_db_filename(db, "main") : NULL;
	int system = db ? sqlite3_system_errno(db) : 0;

	path = path && *path ? path : "temporary history";
	switch (sqlite3_errcode(db) & 0xff) {
	case SQLITE_NOMEM:
		return problem_set(problem, -ENOMEM, "out of memory");
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
		return problem_set(problem, -EBADMSG, "%s is damaged: %s", path,
				   sqlite3_errmsg(db));
	case SQLITE_FULL:
		return problem_set(problem, -ENOSPC, "%s: the disk is full", path);
	case SQLITE_BUSY:
		return problem_set(problem, -EBUSY, "%s is locked by another program", path);
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		return problem_set(problem, system ? -system : -EIO, "%s: %s", path,
				   system ? strerror(system) : sqlite3_errmsg(db));
	default:
		return problem_set(problem, -EINVAL, "%s: %s", path, sqlite3_errmsg(db));
	}
}

int db_exec(sqlite3 *db, const char *sql, struct problem *problem)
{
	if (!sql) /* from a failed sqlite3_mprintf() */
		return problem_set(problem, -ENOMEM, "out of memory");
	return sqlite3_exec(db, sql, NULL, NULL, NULL) ? db_problem(db, problem) : 0;
}

sqlite3_int64 db_integer(sqlite3 *db, const char *sql, sqlite3_int64 fallback)
{
	sqlite3_stmt *statement;

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL))
		return fallback;
	if (sqlite3_step(statement) == SQLITE_ROW &&
	    sqlite3_column_type(statement, 0) != SQLITE_NULL)
		fallback = sqlite3_column_int64(statement, 0);
	sqlite3_finalize(statement);
	return fallback;
}

bool db_in_wal_mode(sqlite3 *db)
{
	return db_integer(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", 0);
}

/* SQLite does it under an exclusive lock. MEMORY is not kept, and needs no journal file. */
void db_leave_wal_mode(sqlite3 *db)
{
	sqlite3_busy_timeout(db, 0);
	sqlite3_exec(db, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
}

/* What every connection needs. A history may come from anywhere, so its schema is not trusted. */
static int configure(sqlite3 *db, struct problem *problem)
{
	sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
	sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	if (snapshot_tables_register(db))
		return db_problem(db, problem);
	return db_exec(db, "PRAGMA cell_size_check = ON; SELECT id FROM runs LIMIT 1", problem);
}

static int close_on_error(sqlite3 **db, int err)
{
	if (err) {
		sqlite3_close(*db);
		*db = NULL;
	}
	return err;
}

/* As a URI, so that no file name is taken for ":memory:" or for a URI itself. */
static int open_file(const char *real_path, const char *options, int flags, sqlite3 **db,
		     struct problem *problem)
{
	char uri[3 * PATH_MAX + 32], *to = stpcpy(uri, "file://");

	for (const char *c = real_path; *c; c++)
		to += strchr("%?#", *c) ? sprintf(to, "%%%02x", *c) : sprintf(to, "%c", *c);
	sprintf(to, "?%.16s", options);
	if (sqlite3_open_v2(uri, db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL))
		return close_on_error(db, db_problem(*db, problem));
	return 0;
}

/* Reads below SQLite's pager, which would put -wal and -shm files beside a foreign database. */
static int check_header(sqlite3 *db, const char *path, bool *wal, struct problem *problem)
{
	struct file_header header;
	sqlite3_file *file = NULL;
	uint32_t format;

	sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
	if (!file || !file->pMethods || file->pMethods->xRead(file, &header, sizeof(header), 0) ||
	    memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) != 0)
		return problem_set(problem, -EINVAL, "%s is not a tenure history", path);
	if (be32toh(header.application_id) != HISTORY_APPLICATION_ID)
		return problem_set(problem, -EINVAL,
				   "%s is not a tenure history, but another SQLite database", path);
	format = be32toh(header.user_version);
	if (format != HISTORY_FORMAT)
		return problem_set(
			problem, -EINVAL,
			"%s has format %u and this tenure reads format %d: use a newer tenure",
			path, format, HISTORY_FORMAT);
	*wal = header.read_version == 2;
	return 0;
}

static int find_file(const char *path, int mode, char *real_path, struct problem *problem)
{
	struct stat info;

	if (stat(path, &info) || eaccess(path, mode))
		return problem_set(problem, -errno, "%s: %s", path, strerror(errno));
	if (!S_ISREG(info.st_mode))
		return problem_set(problem, -EINVAL, "%s is not a tenure history, but a %s", path,
				   S_ISDIR(info.st_mode) ? "directory" : "pipe or device");
	if (!realpath(path, real_path))
		return problem_set(problem, -errno, "%s: %s", path, strerror(errno));
	return 0;
}

/*
 * A file in WAL mode is read through a -wal file, which a reader creates when there is
 * none. Where it cannot, and there is none, no recorder has the file open either.
 */
static bool needs_immutable(sqlite3 *db)
{
	const char *log = sqlite3_filename_wal(sqlite3_db_filename(db, "main"));
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%.*s/", (int)(strrchr(log, '/') - log), log);
	return access(log, F_OK) && eaccess(folder, W_OK);
}

static int open_history(const char *path, bool writable, sqlite3 **db, struct problem *problem)
{
	int flags = writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
	char real_path[PATH_MAX] = "";
	bool wal = false;
	int err;

	*db = NULL;
	err = find_file(path, writable ? R_OK | W_OK : R_OK, real_path, problem);
	if (!err)
		err = open_file(real_path, "", flags, db, problem);
	if (!err)
		err = check_header(*db, path, &wal, problem);
	if (!err && wal && !writable && needs_immutable(*db)) {
		sqlite3_close(*db);
		err = open_file(real_path, "immutable=1", flags, db, problem);
	}
	if (!err)
		err = configure(*db, problem);
	return close_on_error(db, err);
}

int history_open(const char *path, sqlite3 **db, struct problem *problem)
{
	return open_history(path, false, db, problem);
}

int history_open_writable(const char *path, sqlite3 **db, struct problem *problem)
{
	return open_history(path, true, db, problem);
}

/* A read-only connection never removes a log. One with content is a recorder's, and stays. */
void history_close(sqlite3 *db)
{
	const char *name = db ? sqlite3_db_filename(db, "main") : NULL;
	char path[PATH_MAX] = "";
	struct problem ignored;
	struct stat log;

	if (name && *name && !stat(sqlite3_filename_wal(name), &log) && !log.st_size)
		snprintf(path, sizeof(path), "%s", name);
	sqlite3_close(db);
	if (*path && !history_open_writable(path, &db, &ignored)) {
		db_leave_wal_mode(db);
		sqlite3_close(db);
	}
}

#define STRING(number) #number
#define SET_PRAGMA(name, number) "PRAGMA " name " = " STRING(number) ";"

int history_open_temporary(sqlite3 **db, struct problem *problem)
{
	const struct embedded_file *file = NULL;
	int err;

	if (sqlite3_open_v2("", db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))
		return close_on_error(db, db_problem(*db, problem));
	err = db_exec(*db,
		      "PRAGMA auto_vacuum = INCREMENTAL; BEGIN;" SET_PRAGMA("user_version",
									    HISTORY_FORMAT)
			      SET_PRAGMA("application_id", HISTORY_APPLICATION_ID),
		      problem);
	while (!err && (file = embedded_next("storage/schema/", file)))
		err = db_exec(*db, file->text, problem);
	if (!err)
		err = db_exec(*db, "COMMIT", problem);
	if (!err)
		err = configure(*db, problem);
	return close_on_error(db, err);
}
