/*
 * SQLite's write-ahead log, which lets readers in while the writer works.
 *
 * LOG-BOUND  The log stays within log_limit_bytes. It can start over only when no
 *            reader holds an older snapshot, so while one does the writer stores less
 *            and less; see enum log_state. The watched program never waits.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/db.h"
#include "storage/writer/state.h"

#define MAX_LOG_BYTES 64000000
#define FRAME_HEADER_BYTES 24
#define READER_WAIT_MS 10
#define LAST_READER_WAIT_MS 250
#define PATIENT_WAIT_MS 1000

static int on_commit(void *arg, sqlite3 *db, const char *schema, int frames)
{
	struct writer *w = arg;

	(void)db, (void)schema;
	w->log_bytes = frames * (w->page_bytes + FRAME_HEADER_BYTES);
	return SQLITE_OK;
}

/*
 * Going in and out of WAL mode rewrites one page. It does so without a journal file,
 * which after a kill no read-only connection could roll back.
 *
 * The log's files are made first. Else a reader might make them, and if it is root's they
 * are for a moment closed to this user. SQLite gives empty ones the history's permissions.
 */
static int enter_wal_mode(struct writer *w)
{
	static const char *const suffixes[] = { "-wal", "-shm" };
	char paths[2][PATH_MAX + sizeof("-wal")];
	bool made[2];
	int err;

	for (int i = 0; i < 2; i++) {
		snprintf(paths[i], sizeof(paths[i]), "%s%s", sqlite3_db_filename(w->db, "main"),
			 suffixes[i]);
		made[i] = !mknod(paths[i], S_IFREG | 0600, 0);
	}
	err = db_exec(w->db, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL",
		      &w->problem);
	if (!err && db_in_wal_mode(w->db))
		return 0;
	for (int i = 0; i < 2; i++)
		if (made[i])
			unlink(paths[i]);
	/* Where SQLite cannot change the mode it keeps the old one, and gives no error. */
	return err
		       ?: problem_set(
				  &w->problem, -ENOTSUP,
				  "%s cannot have a write-ahead log: record to a local file system",
				  w->path);
}

int log_start(struct writer *w)
{
	char *settings;
	int err;

	w->page_bytes = db_integer(w->db, "PRAGMA page_size", 4096);
	w->log_limit_bytes = w->max_bytes / 3 < MAX_LOG_BYTES ? w->max_bytes / 3 : MAX_LOG_BYTES;
	err = db_in_wal_mode(w->db) ? 0 : enter_wal_mode(w);
	if (err)
		return err;
	settings = sqlite3_mprintf("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
				   "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4000;"
				   "PRAGMA journal_size_limit = %lld",
				   (long long)w->log_limit_bytes / 2);
	err = db_exec(w->db, settings, &w->problem);
	sqlite3_free(settings);
	/* This also turns automatic checkpoints off. */
	sqlite3_wal_hook(w->db, on_commit, w);
	return err;
}

int log_begin(struct writer *w)
{
	return db_exec(w->db, "BEGIN", &w->problem);
}

int log_end(struct writer *w, int err)
{
	if (!err)
		err = db_exec(w->db, "COMMIT", &w->problem);
	if (err && !sqlite3_get_autocommit(w->db))
		sqlite3_exec(w->db, "ROLLBACK", NULL, NULL, NULL);
	if (!err && w->log_bytes > w->log_limit_bytes / 5)
		log_checkpoint(w);
	return err;
}

/* A checkpoint that fails loses nothing; a full disk shows at the next commit. */
static void checkpoint(struct writer *w, int reader_wait_ms)
{
	int wait_ms = (int)db_integer(w->db, "PRAGMA busy_timeout", 0), result;

	sqlite3_busy_timeout(w->db, reader_wait_ms);
	result = sqlite3_wal_checkpoint_v2(w->db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
	sqlite3_busy_timeout(w->db, wait_ms);
	if (result == SQLITE_OK)
		w->log_bytes = 0;
	if (result != SQLITE_BUSY || w->log_bytes < w->log_limit_bytes / 2)
		w->log_state = LOG_FREE;
	else
		w->log_state = w->log_bytes < w->log_limit_bytes / 4 * 3 ? LOG_TIGHT : LOG_FULL;
}

void log_checkpoint(struct writer *w)
{
	checkpoint(w, w->log_state == LOG_FREE ? READER_WAIT_MS : 0);
}

/* The last eighth is for the pages that any transaction touches, whatever its size. */
int64_t writer_log_room(struct writer *w, int64_t wanted_bytes)
{
	int64_t limit_bytes = w->log_limit_bytes / 8 * 7;

	if (w->log_bytes + wanted_bytes > limit_bytes)
		checkpoint(w, PATIENT_WAIT_MS);
	return limit_bytes - w->log_bytes;
}

/* Leaves one plain file. While a reader has it open, that is left to history_close(). */
void log_stop(struct writer *w)
{
	sqlite3_busy_timeout(w->db, LAST_READER_WAIT_MS);
	sqlite3_wal_checkpoint_v2(w->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	db_leave_wal_mode(w->db);
}
