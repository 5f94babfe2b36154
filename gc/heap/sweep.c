#include "gc/heap/sweep.h"

#include <string.h>

#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/pool.h"

/* A word of a bitmap covers four lines. */
#define WORDS_PER_GROUP 16

struct tally {
	uint64_t inside; /* all ones while an object continues into the next word */
	size_t live_words[GENERATIONS], proven_words;
};

void sweep_take_snapshot(void)
{
	for (size_t index = 1; index < heap.small_end; index++) {
		struct region *region = &heap.regions[index];

		if (region->pool != POOL_EMPTY && region->pool != POOL_COLD)
			for (size_t i = 0; i < LINE_SET_WORDS; i++)
				region->snapshot[i] = ~region->free[i];
	}
}

void sweep_measure(unsigned int generation)
{
	for_each_region(index, SET_GEN0 + generation)
		for (size_t i = 0; i < LINE_SET_WORDS; i++)
			heap.regions[index].unproven[i] |= heap.regions[index].young[generation][i];
}

void sweep_begin(void)
{
	heap.proven_bytes = 0;
	for (size_t index = 1; index < heap.small_end; index++) {
		struct region *region = &heap.regions[index];

		if (region->pool == POOL_EMPTY || region->pool == POOL_COLD ||
		    bit_find(region->snapshot, 0, REGION_LINES, true) == REGION_LINES)
			continue;
		bit_set(heap.sets[SET_UNSWEPT], index);
		heap.unswept++;
		pool_file(index);
	}
}

/* Each bit becomes the parity of itself and all below: set from an object's start to its end. */
INLINE uint64_t running_parity(uint64_t bits)
{
	for (unsigned int shift = 1; shift < 64; shift *= 2)
		bits ^= bits << shift;
	return bits;
}

/* Four bits become four lanes of 16. */
INLINE uint64_t lines_to_words(uint64_t lines)
{
	return ((lines & 15) * 0x0000200040008001 & 0x0001000100010001) * 0xffff;
}

/* A bit for each lane of 16 that is not zero. */
INLINE uint64_t words_to_lines(uint64_t words)
{
	const uint64_t low = 0x7fff7fff7fff7fff;
	uint64_t any = (((words & low) + low) | words) >> 15 & 0x0001000100010001;

	return any * 0x0001000200040008 >> 48 & 15;
}

/* Sweeps 64 lines, and returns those that are live. */
INLINE uint64_t sweep_group(const struct region *region, size_t group, uint64_t *marks,
			    uint64_t *starts, struct tally *tally)
{
	uint64_t snapshot = region->snapshot[group], live = 0;
	bool mixed = (region->young[0][group] | region->young[1][group]) & snapshot;

	for (size_t i = 0; i < WORDS_PER_GROUP; i++) {
		uint64_t parity = running_parity(marks[i]) ^ tally->inside,
			 covered = parity | marks[i];

		tally->inside = (uint64_t)((int64_t)parity >> 63);
		starts[i] = (starts[i] & ~lines_to_words(snapshot >> i * 4)) | (marks[i] & parity);
		marks[i] = 0;
		live |= words_to_lines(covered) << i * 4;
		if (region->unproven[group])
			tally->proven_words += (size_t)__builtin_popcountll(
				covered & lines_to_words(region->unproven[group] >> i * 4));
		for (size_t gen = 0; mixed && gen < 2; gen++) {
			uint64_t young =
				covered & lines_to_words(region->young[gen][group] >> i * 4);

			tally->live_words[gen] += (size_t)__builtin_popcountll(young);
			covered &= ~young;
		}
		tally->live_words[2] += (size_t)__builtin_popcountll(covered);
	}
	return live;
}

static bool all_clear(const uint64_t *marks)
{
	uint64_t any = 0;

	for (size_t i = 0; i < WORDS_PER_GROUP; i++)
		any |= marks[i];
	return !any;
}

/* With no mark, 64 lines are all within one live object, or all dead. */
static uint64_t sweep_blank_group(const struct region *region, size_t group, uint64_t *starts,
				  struct tally *tally)
{
	uint64_t indexed = region->snapshot[group] & ~region->raw[group];
	size_t generation = region->young[0][group] ? 0 : region->young[1][group] ? 1 : 2;

	if (tally->inside) {
		tally->live_words[generation] += 64 * LINE_WORDS;
		tally->proven_words += region->unproven[group] ? 64 * LINE_WORDS : 0;
		return UINT64_MAX;
	}
	/* Raw lines have no start bits to clear. */
	if (indexed == UINT64_MAX)
		memset(starts, 0, WORDS_PER_GROUP * sizeof(*starts));
	else
		for (size_t i = 0; indexed; i++, indexed >>= 4)
			starts[i] &= ~lines_to_words(indexed);
	return 0;
}

static void free_lines(size_t index, const uint64_t *dead)
{
	struct region *region = &heap.regions[index];
	size_t lines[GENERATIONS] = { 0, 0, bits_count(dead, LINE_SET_WORDS) };

	/* Byte by byte, since the program may be dirtying the cards between. */
	for_each_run(from, to, dead, REGION_LINES)
		memset(region_cards(index) + from, 0, to - from);
	for (size_t i = 0; i < LINE_SET_WORDS; i++) {
		for (size_t gen = 0; gen < 2; gen++) {
			if (!(region->young[gen][i] & dead[i]))
				continue;
			lines[gen] += (size_t)__builtin_popcountll(region->young[gen][i] & dead[i]);
			region->young[gen][i] &= ~dead[i];
		}
		region->free[i] |= dead[i];
		region->raw[i] &= ~region->snapshot[i];
		region->chunks[i] &= ~region->snapshot[i];
		region->snapshot[i] = region->unproven[i] = 0;
	}
	lines[2] -= lines[0] + lines[1];
	for (size_t gen = 0; gen < GENERATIONS; gen++)
		if (lines[gen])
			ATOMIC_ADD(heap.gen[gen].lines, -lines[gen]);
}

void sweep_region(size_t index)
{
	struct region *region = &heap.regions[index];
	uint64_t *marks = region_bits(heap.marks, index), *starts = region_bits(heap.starts, index);
	uint64_t dead[LINE_SET_WORDS];
	struct tally tally = { 0 };
	size_t old_lines = 0;

	if (!bit_test(heap.sets[SET_UNSWEPT], index))
		return;
	for (size_t i = 0; i < LINE_SET_WORDS;
	     i++, marks += WORDS_PER_GROUP, starts += WORDS_PER_GROUP) {
		uint64_t live = all_clear(marks) ? sweep_blank_group(region, i, starts, &tally)
						 : sweep_group(region, i, marks, starts, &tally);

		dead[i] = region->snapshot[i] & ~live;
		old_lines += (size_t)__builtin_popcountll(live & ~region->young[0][i] &
							  ~region->young[1][i]);
	}
	region->gap_bytes = (uint32_t)(old_lines * LINE_BYTES - tally.live_words[2] * WORD_BYTES);
	for (size_t gen = 0; gen < 2; gen++)
		if (tally.live_words[gen])
			ATOMIC_ADD(heap.gen[gen].object_bytes, tally.live_words[gen] * WORD_BYTES);
	if (settings.verify)
		find_poison_dead(index, region->snapshot);
	free_lines(index, dead);

	lock_take(&heap.pool_lock);
	bit_clear(heap.sets[SET_UNSWEPT], index);
	heap.proven_bytes += tally.proven_words * WORD_BYTES;
	heap.unswept--;
	pool_file(index);
	lock_drop(&heap.pool_lock);
}

bool sweep_some(size_t regions)
{
	for (size_t index = 0; heap.unswept && regions; regions--) {
		index = region_next(SET_UNSWEPT, index);
		sweep_region(index);
	}
	return heap.unswept;
}
