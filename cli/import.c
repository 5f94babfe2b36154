#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/snapshot_file.h"
#include "probes/dotnet/import.h"
#include "storage/text/units.h"
#include "storage/writer.h"

#define READ_BYTES (256 << 10)
#define COMMIT_BYTES (4 << 20) /* bounds what the writer holds in memory */

struct job {
	const char *name;
	int fd;
	uint64_t size_bytes; /* 0 for a pipe */
	uint64_t read_bytes;
	struct writer *writer;
};

static void show_progress(const struct job *job)
{
	if (job->read_bytes < job->size_bytes)
		cli_progress("importing", (double)job->read_bytes / (double)job->size_bytes);
	else
		cli_progress_bytes("importing", job->read_bytes);
}

static int pump(struct job *job, struct import *import, struct problem *problem)
{
	static char bytes[READ_BYTES];
	uint64_t committed_bytes = 0;
	int err = 0;

	while (!err) {
		ssize_t size = TEMP_FAILURE_RETRY(read(job->fd, bytes, sizeof(bytes)));

		if (size < 0)
			return problem_set(problem, -errno, "cannot read %s: %s", job->name,
					   strerror(errno));
		if (!size || !import_feed(import, bytes, (size_t)size))
			break;
		job->read_bytes += (uint64_t)size;
		if (job->read_bytes - committed_bytes >= COMMIT_BYTES) {
			committed_bytes = job->read_bytes;
			err = writer_commit(job->writer, problem);
		}
		show_progress(job);
	}
	return err;
}

static int import_into(struct job *job, const char *output, uint64_t max_bytes)
{
	struct problem failure, flaw, closing;
	struct import_summary summary;
	struct import *import;
	int err, empty, unsaved;

	if (writer_open(output, max_bytes, &job->writer, &failure))
		return cli_error("%s", failure.text);
	import = import_new(job->name, writer_sink(job->writer));
	if (!import) {
		writer_close(job->writer, &closing);
		return cli_error("out of memory");
	}
	err = pump(job, import, &failure);
	cli_progress("", 1);
	empty = import_finish(import, &summary, &flaw);
	unsaved = writer_close(job->writer, &closing);
	if (err || unsaved || empty)
		return cli_error("%s", err ? failure.text : unsaved ? closing.text : flaw.text);

	if (!summary.complete)
		cli_note("%s; what came before is imported, and marked incomplete", flaw.text);
	if (summary.lost)
		cli_note("the runtime dropped %s events while it wrote this trace",
			 fmt_count(summary.lost));
	cli_note("imported %s collection%s of %s process%s into %s", fmt_count(summary.collections),
		 summary.collections == 1 ? "" : "s", fmt_count(summary.runs),
		 summary.runs == 1 ? "" : "es", output);
	return 0;
}

static int import_snapshot(const char *path, const char *output, uint64_t max_bytes)
{
	struct problem failure, closing;
	struct writer *writer;
	int err;

	if (writer_open(output, max_bytes, &writer, &failure))
		return cli_error("%s", failure.text);
	err = snapshot_file_import(path, writer_db(writer), writer, &failure);
	if (writer_close(writer, &closing) || err)
		return cli_error("%s", err ? failure.text : closing.text);
	cli_note("imported a heap snapshot into %s", output);
	return 0;
}

static int run_import(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "max-size", required_argument, NULL, 's' },
		{ 0 },
	};
	struct job job = { .name = "standard input" };
	const char *output = DEFAULT_PATH;
	uint64_t max_bytes = 0;
	struct stat status;
	int option, result;

	while ((option = cli_option(argc, argv, "o:", options)) != -1) {
		if (option == 'o')
			output = optarg;
		else
			max_bytes = cli_size("--max-size", optarg, WRITER_LEAST_MAX_BYTES);
	}
	if (argc - optind != 1)
		return cli_usage_error("import takes one .nettrace file, or one saved snapshot");
	if (snapshot_file_detect(argv[optind]))
		return import_snapshot(argv[optind], output, max_bytes);
	if (strcmp(argv[optind], "-") != 0) {
		job.name = argv[optind];
		job.fd = open(job.name, O_RDONLY | O_CLOEXEC);
	}
	if (job.fd < 0 || fstat(job.fd, &status))
		return cli_error("cannot read %s: %s", job.name, strerror(errno));
	job.size_bytes = (uint64_t)status.st_size;
	result = import_into(&job, output, max_bytes);
	close(job.fd);
	return result;
}

const struct command import_command = {
	.name = "import",
	.summary = "Turn a .NET trace or a saved snapshot into a history",
	.usage =
		"TRACE [-o FILE]\n\n"
		"Reads a .nettrace file, or standard input for -, and adds a run for each process in it.\n"
		"TRACE may also be a file that tn_snapshot() saved.\n\n"
		"  -o, --output FILE     the history to create or add to (default " DEFAULT_PATH
		")\n"
		"      --max-size SIZE   roll up old detail to keep the file under SIZE\n",
	.run = run_import,
};
