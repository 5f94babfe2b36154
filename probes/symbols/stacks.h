/* Numbers the distinct stacks of one process, and resolves each once. */
#ifndef PROBES_SYMBOLS_STACKS_H
#define PROBES_SYMBOLS_STACKS_H

#include "probes/symbols/module.h"

struct code_range {
	uint64_t start, end, file_offset, inode;
	struct module *module;
	bool is_libc;
};

struct stacks {
	pid_t pid;
	struct module **modules;
	struct code_range *ranges;
	size_t range_count;
	uint64_t ranges_read_ns;
	void *known; /* a tsearch() tree */
	uint32_t count;
};

/* Reads the process's mappings now: it may be gone before its first stack arrives. */
void stacks_init(struct stacks *stacks, pid_t pid, struct module **modules);
void stacks_destroy(struct stacks *stacks);
/* The stack's id, or 0. A new one is given to the sink first. */
uint32_t stacks_intern(struct stacks *stacks, const struct raw_stack *stack, struct sink *sink,
		       int64_t run);

#endif
