/* Objects whose layout has no fast path. */
#include "gc/heap/object.h"

size_t object_length(uintptr_t object, uint64_t header)
{
	const struct layout *layout = layout_of(header);

	if (!layout->element_bytes)
		return 0;
	return (content_bytes(object, header) - layout->fixed_bytes) / layout->element_bytes;
}

INLINE void visit_runs(uintptr_t base, const struct slot_run *run, size_t count, uintptr_t from,
		       uintptr_t to, slot_fn visit, void *arg)
{
	for (; count; count--, run++) {
		uintptr_t end = min_size(base + run->offset + run->count * WORD_BYTES, to);

		for (uintptr_t at = max_size(base + run->offset, from); at < end; at += WORD_BYTES)
			visit((uintptr_t *)at, run->tagged, arg);
	}
}

void slots_by_runs(uintptr_t object, uint64_t header, uintptr_t from, uintptr_t to, slot_fn visit,
		   void *arg)
{
	const struct layout *layout = layout_of(header);
	uintptr_t element = object + layout->fixed_bytes, end;

	visit_runs(object, layout->runs, layout->fixed_runs, from, to, visit, arg);
	if (!layout->element_runs)
		return;
	end = min_size(object + content_bytes(object, header), to);
	if (from > element)
		element += (from - element) / layout->element_bytes * layout->element_bytes;
	for (; element < end; element += layout->element_bytes)
		visit_runs(element, layout->runs + layout->fixed_runs, layout->element_runs, from,
			   to, visit, arg);
}
