/* A snapshot's stream through parsing, analysis and packing, and the same bytes as a stored chunk.
 */
#include <stdlib.h>

#include "storage/heap/path_text.h"
#include "storage/snapshot/store.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_paths(const struct heap_analysis *analysis)
{
	uint64_t bytes = 0;

	for (uint32_t id = 1; id <= analysis->paths.count; id++) {
		struct heap_holding total = heap_path_total(&analysis->paths.items[id]);
		const char *step;

		free(heap_path_text(analysis, id, &step));
		heap_path_signature(analysis, id);
		if (total.retained_bytes < total.bytes || total.shared_bytes > total.bytes)
			abort();
		bytes += total.bytes;
	}
	if (bytes != analysis->retained_bytes[0])
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct snapshot snapshot;
	struct problem problem;
	uint64_t values[100];

	column_unpack(data, size, values, sizeof(values) / sizeof(*values));
	if (!snapshot_parse(&snapshot, data, size, NULL, &problem) &&
	    !snapshot_analyse(&snapshot, &problem))
		check_paths(&snapshot.analysis);
	snapshot_destroy(&snapshot);
	return 0;
}
