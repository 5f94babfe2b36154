/* Records, each after a byte that gives its size in words, through the decoder into a history. */
#include <stdlib.h>
#include <unistd.h>

#include "probes/tenure/feed.h"
#include "storage/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char path[] = "/tmp/tenure-fuzz-XXXXXX";
static struct writer *writer;

static void finish(void)
{
	struct problem problem;

	writer_close(writer, &problem);
	unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct page page;
	static size_t runs;
	const struct run_info info = { .command = "", .runtime = "tenure", .from_start = size % 2 };
	struct module *modules = NULL;
	struct problem problem;
	struct feed feed;

	if (!runs && (close(mkstemp(path)) || atexit(finish)))
		abort();
	/* A new history now and then, so that an input's time stays its own. */
	if (runs++ % 1000 == 0) {
		finish();
		if (writer_open(path, 0, &writer, &problem))
			abort();
	}
	feed_init(&feed, &page, &info, &modules);
	feed.sink = writer_sink(writer);
	for (size_t at = 0; at < size && at + 1 + data[at] * 8 <= size; at += 1 + data[at] * 8)
		feed_bytes(&feed, data + at + 1, data[at] * 8);
	feed_end(&feed, &(struct run_end){ .how = RUN_EXITED });
	/* No record may make the recording fail. */
	if (writer_commit(writer, &problem))
		abort();
	return 0;
}
