#include "probes/symbols/stacks.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "probes/process.h"

/* Past the first, a new stack keeps only its site; past the second, nothing. */
#define MAX_WHOLE_STACKS 8192
#define MAX_STACKS 65536
#define MAX_FRAMES 32
#define REREAD_RANGES_NS 10000000

struct known_stack {
	struct raw_stack stack;
	uint32_t id;
};

static const struct code_range *range_of(const struct stacks *stacks, uint64_t address)
{
	for (size_t i = stacks->range_count; i--;)
		if (address >= stacks->ranges[i].start && address < stacks->ranges[i].end)
			return &stacks->ranges[i];
	return NULL;
}

static bool add_range(const struct mapping *mapping, void *arg)
{
	struct stacks *stacks = arg;
	const struct code_range *known = range_of(stacks, mapping->start);
	struct code_range *ranges;
	struct module *module;

	if (!mapping->executable || (known && known->inode == mapping->inode))
		return false;
	ranges = reallocarray(stacks->ranges, stacks->range_count + 1, sizeof(*ranges));
	if (!ranges)
		return true;
	stacks->ranges = ranges;
	module = module_get(stacks->modules, mapping);
	if (module)
		ranges[stacks->range_count++] = (struct code_range){
			.start = mapping->start,
			.end = mapping->end,
			.file_offset = mapping->offset,
			.inode = mapping->inode,
			.module = module,
			.is_libc = !strcmp(basename(mapping->path), "libc.so.6"),
		};
	return false;
}

void stacks_init(struct stacks *stacks, pid_t pid, struct module **modules)
{
	*stacks = (struct stacks){ .pid = pid, .modules = modules };
	maps_find(pid, add_range, stacks);
}

void stacks_destroy(struct stacks *stacks)
{
	tdestroy(stacks->known, free);
	for (size_t i = 0; i < stacks->range_count; i++)
		module_put(stacks->modules, stacks->ranges[i].module);
	free(stacks->ranges);
}

/* An address in no known range may be in a library that was loaded since. */
static const struct code_range *find_range(struct stacks *stacks, uint64_t address)
{
	if (!range_of(stacks, address) &&
	    monotonic_ns() - stacks->ranges_read_ns > REREAD_RANGES_NS) {
		maps_find(stacks->pid, add_range, stacks);
		stacks->ranges_read_ns = monotonic_ns();
	}
	return range_of(stacks, address);
}

static bool is_inline_path(const struct frame *frame)
{
	return frame->file && !strcmp(basename(frame->file), "tenure.h");
}

/* How a thread starts tells nothing, and reading libc's debug file would cost most of all. */
static size_t depth_without_start(const struct stacks *stacks, const struct raw_stack *stack)
{
	size_t depth = stack->depth;

	for (size_t i = depth; i-- > 1;) {
		const struct code_range *range = range_of(stacks, stack->addresses[i]);

		if (range && range->is_libc)
			depth = i;
		else if (i + 1 < stack->depth)
			break; /* only _start comes before libc */
	}
	return depth;
}

static size_t resolve(struct stacks *stacks, const struct raw_stack *stack, struct frame *frames)
{
	size_t count = 0, depth = depth_without_start(stacks, stack);

	for (size_t i = 0; i < depth; i++) {
		uint64_t address = stack->addresses[i];
		const struct code_range *range = find_range(stacks, address);
		const struct frame unmapped = { .offset = address & INT64_MAX }, *found = &unmapped;
		size_t found_count = 1;

		if (range)
			found = module_resolve(range->module,
					       address - range->start + range->file_offset,
					       &found_count);
		for (const struct frame *frame = found; frame < found + found_count; frame++) {
			if (!is_inline_path(frame))
				frames[count++] = *frame;
			if (count == MAX_FRAMES ||
			    (frame->function && !strcmp(frame->function, "main")))
				return count;
		}
	}
	return count;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct raw_stack *a = left, *b = right;

	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	return memcmp(a->addresses, b->addresses, a->depth * sizeof(*a->addresses));
}

uint32_t stacks_intern(struct stacks *stacks, const struct raw_stack *stack, struct sink *sink,
		       int64_t run)
{
	struct known_stack **found, *entry;
	struct frame frames[MAX_FRAMES];

	if (!stack->depth)
		return 0;
	found = tfind(stack, &stacks->known, compare_stacks);
	if (found)
		return (*found)->id;
	if (stacks->count >= MAX_WHOLE_STACKS && stack->depth > 1)
		return stacks_intern(
			stacks,
			&(struct raw_stack){ .addresses = { stack->addresses[0] }, .depth = 1 },
			sink, run);
	entry = stacks->count < MAX_STACKS ? malloc(sizeof(*entry)) : NULL;
	if (!entry)
		return 0;
	entry->stack = *stack;
	if (!tsearch(entry, &stacks->known, compare_stacks)) {
		free(entry);
		return 0;
	}
	entry->id = ++stacks->count;
	sink->stack(sink, run, entry->id, frames, resolve(stacks, stack, frames));
	return entry->id;
}
