/* A history stays within its size, and sound, whatever happens to it. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage/db.h"
#include "storage/slices.h"
#include "tests/unit/storage/fixture.h"

#define LIMIT_BYTES (2 * MB)
#define NOBODY 65534

/* Each run's collections in the summaries, the histogram, the heap's totals and the samples. */
#define DISAGREEING_RUNS                                                                               \
	"SELECT count(*) FROM last_heap h WHERE (gen0_collections, gen0_collections, pause_ns) IS NOT" \
	" (SELECT ifnull(sum(collections), 0), (SELECT ifnull(sum(pauses), 0) FROM pause_counts"       \
	" WHERE run_id = h.run_id), ifnull(sum(pause_ns), 0) FROM collection_totals WHERE run_id = h.run_id)"

static int64_t size_of(const char *path)
{
	struct stat info;

	return stat(path, &info) ? 0 : info.st_size;
}

static int64_t size_on_disk(void)
{
	return size_of("h.db") + size_of("h.db-wal") + size_of("h.db-shm");
}

/* Every 499th pause is long, and each of those is longer than the last. Gives the peak size. */
static int64_t work(struct fixture *f, int collections, int64_t gap_ns)
{
	int64_t peak_bytes = 0;

	for (int i = 0; i < collections; i++, f->now_ns += gap_ns) {
		int64_t seq = (int64_t)f->heap.gen0_collections + 1;

		fixture_alloc(f, 1 + seq % 20, 0, 64, 4 * MB);
		fixture_collect(f, seq % 100 ? 0 : 2,
				seq % 499 ? 20 * US + seq % 997 : 100 * US + seq);
		if (i % 50 == 0 && size_on_disk() > peak_bytes)
			peak_bytes = size_on_disk();
	}
	return peak_bytes;
}

static void assert_totals(int run, int64_t collections)
{
	assert_int_equal(query_int("h.db", DISAGREEING_RUNS), 0);
	assert_int_equal(
		query_int("h.db", "SELECT gen0_collections FROM last_heap WHERE run_id = %d", run),
		collections);
	assert_int_equal(
		query_int("h.db", "SELECT sum(bytes) FROM allocations WHERE run_id = %d", run),
		collections * 4 * MB);
	assert_int_equal(
		query_int("h.db", "SELECT sum(weight) FROM samples WHERE run_id = %d", run),
		collections * 4 * MB);
	assert_int_equal(
		query_int("h.db",
			  "SELECT count(*) FROM collections WHERE run_id = %d AND seq %% 499 = 0",
			  run),
		collections / 499);
}

static void slices_only_ever_merge(void **state)
{
	(void)state;
	for (int64_t time_ns = 0; time_ns < 30000 * SECOND; time_ns += 37 * SECOND + 1) {
		int64_t slice = slice_of((struct slicing){ time_ns, 5 }, time_ns);

		assert_int_equal(slice, time_ns / SECOND * SECOND);
		for (int64_t age_ns = SECOND; age_ns < 1000000 * SECOND; age_ns *= 2) {
			struct slicing later = { time_ns + age_ns, 5 };

			assert_int_equal(slice_of(later, slice), slice_of(later, time_ns));
			assert_in_range(slice_of(later, time_ns), 0, slice);
			slice = slice_of(later, time_ns);
		}
	}
}

static void every_pause_lies_in_its_bucket(void **state)
{
	(void)state;
	for (int64_t ns = 0; ns < 1000000 * SECOND; ns += 1 + ns / 50) {
		double low = pause_bucket_start(pause_bucket(ns)),
		       high = pause_bucket_start(pause_bucket(ns) + 1);

		assert_true(low <= (double)ns && (double)ns < high && high <= low * 17 / 16 + 1);
	}
	assert_int_equal(pause_bucket(INT64_MAX), PAUSE_BUCKETS - 1);
}

static void roll_up_keeps_the_size_the_totals_and_the_worst_pauses(void **state)
{
	struct fixture *f = fixture_open_limited("h.db", LIMIT_BYTES);

	(void)state;
	fixture_begin(f);
	assert_in_range(work(f, 20000, 2 * MS), MB, LIMIT_BYTES);
	fixture_close(f);
	assert_totals(1, 20000);
	assert_true(query_int("h.db", "SELECT detail_from_ns FROM runs") > 20 * SECOND);
	assert_int_equal(query_int("h.db", "SELECT count(*) FROM collections WHERE seq > 18000"),
			 2000);
	assert_int_equal(query_int("h.db", "SELECT min(seq) FROM heap"), 1);
	assert_in_range(
		query_int("h.db",
			  "SELECT count(*) FROM heap WHERE time_ns < 20e9 AND generation = 2"),
		2, 20);
	assert_contains(run_ok(TENURE " report h.db"),
			"Pauses: estimate; percentiles are within 3.2%");
	assert_refused(run(TENURE " explain h.db 2"), "rolled up");
}

static void weeks_of_recording_fit(void **state)
{
	struct fixture *f = fixture_open_limited("h.db", LIMIT_BYTES);

	(void)state;
	fixture_begin(f);
	assert_in_range(work(f, 8000, 300 * SECOND), 0, LIMIT_BYTES);
	fixture_close(f);
	assert_totals(1, 8000);
	assert_in_range(query_int("h.db", "SELECT count(*) FROM slices"), 10, 100);
}

static void a_long_reader_costs_detail_but_no_total_and_no_room(void **state)
{
	struct fixture *f = fixture_open_limited("h.db", LIMIT_BYTES);
	struct problem problem;
	sqlite3 *reader;

	(void)state;
	fixture_begin(f);
	work(f, 6000, MS);
	fixture_commit(f);
	assert_int_equal(history_open("h.db", &reader, &problem), 0);
	assert_int_equal(db_exec(reader, "BEGIN; SELECT * FROM runs", &problem), 0);
	assert_in_range(work(f, 30000, MS), 0, LIMIT_BYTES);
	assert_int_equal(db_integer(reader, "SELECT max(seq) FROM collections", 0), 6000);
	sqlite3_close(reader);

	fixture_commit(f);
	assert_in_range(work(f, 1000, MS), 0, LIMIT_BYTES);
	fixture_close(f);
	assert_totals(1, 37000);
	assert_true(query_int("h.db", "SELECT dropped_rows FROM runs") > 30000);
	assert_int_equal(query_int("h.db", "SELECT count(*) FROM collections WHERE seq > 36000"),
			 1000);
}

static void a_file_keeps_its_limit_and_shrinks_to_a_lower_one(void **state)
{
	static const int64_t limits[] = { 900 * MB, 0, LIMIT_BYTES };

	(void)state;
	for (int i = 0; i < 3; i++) {
		struct fixture *f = fixture_open_limited("h.db", limits[i]);

		f->info.started_at_ns += 100 * SECOND * i;
		fixture_begin(f);
		work(f, i ? 1000 : 15000, MS);
		fixture_close(f);
		assert_int_equal(size_on_disk() <= LIMIT_BYTES, i == 2);
	}
	assert_int_equal(query_int("h.db", "SELECT max_size_bytes FROM runs WHERE id = 2"),
			 900 * MB);
	assert_totals(1, 15000);
	assert_int_equal(query_int("h.db", "SELECT count(*) FROM collections WHERE run_id = 3"),
			 1000);
}

static void when_totals_alone_fill_the_file_it_stops_and_deletes_no_run(void **state)
{
	struct fixture *f = fixture_open_limited("h.db", LIMIT_BYTES);
	struct problem problem;
	int runs = 0, err = 0;

	(void)state;
	for (; !err && runs < 1000; runs++) {
		fixture_begin(f);
		work(f, 100, 20 * MS);
		err = writer_commit(f->writer, &problem);
	}
	assert_int_equal(err, -EFBIG);
	assert_contains(problem.text, "raise --max-size");
	assert_int_equal(writer_close(f->writer, &problem), -EFBIG);
	free(f);
	assert_in_range(query_int("h.db", "SELECT count(*) FROM runs"), runs - 1, runs);
	assert_in_range(size_on_disk(), 0, LIMIT_BYTES);
	assert_totals(1, 100);
}

static void assert_sound(const char *path)
{
	assert_string_equal(query_text(path, "PRAGMA integrity_check"), "ok");
	assert_int_equal(query_int(path, DISAGREEING_RUNS), 0);
}

/* Tells the parent of each commit, and exits with the errno that stops it. */
static void record_until_stopped(const char *path, int fd)
{
	struct problem problem;
	struct writer *writer;
	struct fixture *f;
	int err = writer_open(path, LIMIT_BYTES, &writer, &problem);

	if (err)
		_exit(-err);
	f = fixture_on(writer);
	fixture_begin(f);
	while (!err) {
		work(f, 100, 30 * MS);
		err = writer_commit(writer, &problem);
		if (!err && write(fd, &f->heap.gen0_collections, sizeof(uint64_t)) < 0)
			break;
	}
	writer_close(writer, &problem);
	_exit(-err);
}

/* Gives the number of collections that the child said were committed. */
static uint64_t finish_child(pid_t pid, int fd, int *status)
{
	uint64_t committed = 0;

	while (read(fd, &committed, sizeof(committed)) > 0)
		;
	close(fd);
	assert_int_equal(waitpid(pid, status, 0), pid);
	return committed;
}

static pid_t start_child(const char *path, rlim_t file_limit_bytes, int *fd)
{
	int ends[2];
	pid_t pid;

	assert_int_equal(pipe(ends), 0);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		signal(SIGXFSZ, SIG_IGN);
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ file_limit_bytes, file_limit_bytes });
		record_until_stopped(path, ends[1]);
	}
	close(ends[1]);
	*fd = ends[0];
	return pid;
}

static void assert_committed(const char *path, uint64_t committed)
{
	assert_sound(path);
	assert_true(
		query_int(path, "SELECT gen0_collections FROM last_heap ORDER BY run_id DESC") >=
		(int64_t)committed);
	assert_null(query_text(path, "SELECT ended FROM runs ORDER BY id DESC"));
}

static void random_kills_lose_nothing_that_was_committed(void **state)
{
	const char *given = getenv("SEED");
	unsigned short seed[3] = { given ? strtoul(given, NULL, 10) : (unsigned long)getpid() };
	long kills = strtol(getenv("KILLS") ?: "40", NULL, 10);

	(void)state;
	print_message("SEED=%u\n", seed[0]);
	for (int i = 0; i < kills; i++) {
		int fd, status;
		pid_t pid = start_child("h.db", RLIM_INFINITY, &fd);
		uint64_t committed = 0, later;

		/* Every other kill comes at any moment of the opening; a few go on into roll-up. */
		for (int commits = i % 50 ? (i + 1) % 2 : 60; commits; commits--)
			assert_int_equal(read(fd, &committed, sizeof(committed)),
					 sizeof(committed));
		usleep(nrand48(seed) % 5000);
		kill(pid, SIGKILL);
		later = finish_child(pid, fd, &status);
		assert_true(WIFSIGNALED(status));
		if (later || committed)
			assert_committed("h.db", later ?: committed);
		else
			assert_sound("h.db");
		if (i % 4 == 3)
			run_ok("rm h.db*");
	}
}

static void a_write_that_fails_anywhere_leaves_a_sound_file(void **state)
{
	(void)state;
	for (rlim_t limit = 30 * KB; limit < 700 * KB; limit += 53 * KB) {
		int fd, status;
		pid_t pid = start_child("h.db", limit, &fd);
		uint64_t committed = finish_child(pid, fd, &status);

		assert_true(WIFEXITED(status) && WEXITSTATUS(status));
		if (committed)
			assert_committed("h.db", committed);
		else if (size_of("h.db"))
			assert_sound("h.db");
		run_ok("rm -f h.db*");
	}
}

static void a_full_disk_stops_the_writer_and_keeps_what_it_had(void **state)
{
	uint64_t committed;
	int fd, status;
	pid_t pid;

	(void)state;
	run_ok("mkdir small");
	require(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
			!mount("tmpfs", "small", "tmpfs", 0, "size=800k"),
		"the right to mount");
	pid = start_child("small/h.db", RLIM_INFINITY, &fd);
	committed = finish_child(pid, fd, &status);
	assert_int_equal(WEXITSTATUS(status), ENOSPC);
	assert_true(committed > 0);
	assert_committed("small/h.db", committed);
	assert_int_equal(umount("small"), 0);
}

/* Root may write anywhere, which would hide the fault. */
static void a_history_can_be_read_in_a_folder_that_cannot_be_written(void **state)
{
	struct fixture *f = fixture_open("h.db");
	const char *user = geteuid() ? "" : text_of("setpriv --reuid %d", NOBODY);

	(void)state;
	fixture_begin(f);
	fixture_commit(f);
	/* As a killed recorder leaves it, with the run in the log alone. */
	run_ok("for part in db db-wal db-shm; do cp h.$part killed.$part; done");
	fixture_close(f);
	assert_string_equal(query_text("h.db", "PRAGMA journal_mode"), "delete");
	/* The copy has the mark of WAL mode, and no log. */
	run_ok("cp " TENURE
	       " . && cp h.db wal.db && printf '\\2\\2' | dd of=wal.db bs=1 seek=18 conv=notrunc");
	run_ok("mkdir locked && mv *.db* locked && chmod 444 locked/* && chmod 555 locked && chmod 755 .");
	assert_string_equal(run_ok("%s ./tenure query locked/h.db 'SELECT id FROM runs'", user),
			    "id\n 1\n");
	assert_string_equal(run_ok("%s ./tenure query locked/wal.db 'SELECT id FROM runs'", user),
			    "id\n 1\n");
	assert_string_equal(
		run_ok("%s ./tenure query locked/killed.db 'SELECT id FROM runs'", user),
		"id\n 1\n");
	run_ok("chmod 700 locked");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slices_only_ever_merge),
		cmocka_unit_test(every_pause_lies_in_its_bucket),
		e2e_test(roll_up_keeps_the_size_the_totals_and_the_worst_pauses),
		e2e_test(weeks_of_recording_fit),
		e2e_test(a_long_reader_costs_detail_but_no_total_and_no_room),
		e2e_test(a_file_keeps_its_limit_and_shrinks_to_a_lower_one),
		e2e_test(when_totals_alone_fill_the_file_it_stops_and_deletes_no_run),
		e2e_test(random_kills_lose_nothing_that_was_committed),
		e2e_test(a_write_that_fails_anywhere_leaves_a_sound_file),
		e2e_test(a_history_can_be_read_in_a_folder_that_cannot_be_written),
		e2e_test(a_full_disk_stops_the_writer_and_keeps_what_it_had),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
