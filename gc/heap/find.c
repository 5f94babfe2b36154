#include "gc/heap/find.h"

#include <string.h>

#include "gc/heap/loh.h"

int find_damage(uintptr_t header, uintptr_t before)
{
	return fail(-EFAULT,
		    "the header at %#zx is damaged: something wrote outside an object%s%.80s",
		    header, before ? ", perhaps past the end of a " : "",
		    before ? layout_of(header_read(before))->type->name : "");
}

static int index_buffer(size_t index, size_t line)
{
	struct region *region = &heap.regions[index];
	size_t from = bit_find_back(region->chunks, line);
	size_t to = bit_find(region->raw, line, REGION_LINES, false);
	uintptr_t end;

	BUG_ON(from == NO_BIT, "LINE-STARTS");
	to = bit_find(region->chunks, line + 1, to, true);
	end = line_start(index, to);
	/* Each header leads to the next, so without this every miss would be waited for alone. */
	for (uintptr_t at = line_start(index, from); at < end; at += 64)
		__builtin_prefetch((const void *)at);
	for (uintptr_t at = line_start(index, from); at < end;) {
		uint64_t header = READ_ONCE(*(uint64_t *)at);

		if (!header)
			break;
		if (unlikely(!(header & H_SIZE) || header_type(header) > type_count))
			return find_damage(at, find_start_before(at));
		if (header_type(header))
			start_bit_set(at);
		at += header_bytes(header);
	}
	bits_fill(region->raw, from, to, false);
	bit_clear(region->chunks, from);
	return 0;
}

void find_index_buffer(size_t index, size_t line)
{
	if (unlikely(index_buffer(index, line)))
		die("%s", tn_error());
}

int find_index_all(void)
{
	for (size_t index = 1; index < heap.small_end; index++)
		for_each_bit(line, heap.regions[index].raw, REGION_LINES)
			if (index_buffer(index, line))
				return -EFAULT;
	return 0;
}

uintptr_t find_object(uintptr_t address)
{
	size_t index = region_index(address);
	uintptr_t object;

	if (!is_committed(address))
		return 0;
	if (is_large_address(address))
		return loh_find(address);
	if (bit_test(heap.regions[index].free, line_of(address)))
		return 0;
	find_index_line(index, line_of(address));
	object = find_start_before(address);
	return object && address < object - HEADER_BYTES + object_bytes(object) ? object : 0;
}

void find_each_in_region(size_t index, object_fn visit, void *arg)
{
	for_each_bit(line, heap.regions[index].raw, REGION_LINES)
		find_index_buffer(index, line);
	for_each_bit(word, region_bits(heap.starts, index), REGION_WORDS)
		visit(region_start(index) + word * WORD_BYTES + HEADER_BYTES, arg);
}

void find_each_object(object_fn visit, void *arg)
{
	for (size_t index = 1; index < heap.small_end; index++)
		if (heap.regions[index].resident)
			find_each_in_region(index, visit, arg);
	for (uintptr_t object = loh_next(0); object; object = loh_next(object))
		visit(object, arg);
}

void find_poison_dead(size_t index, const uint64_t *lines)
{
	const uint64_t *starts = region_bits(heap.starts, index);
	uint64_t *words = (uint64_t *)region_start(index);

	for_each_run(from, to, lines, REGION_LINES) {
		for (size_t at = from * LINE_WORDS, end = to * LINE_WORDS; at < end;) {
			size_t next = bit_find(starts, at, end, true);

			memset(words + at, POISON, (next - at) * WORD_BYTES);
			at = next < end ? next + header_bytes(READ_ONCE(words[next])) / WORD_BYTES
					: end;
		}
	}
}
