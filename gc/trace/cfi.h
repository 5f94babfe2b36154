/*
 * Reads the call frame information that compilers emit for ordinary functions.
 * libgcc's unwinder would add a dependency, may take the loader's lock, and costs
 * a microsecond a frame because its answers cannot be cached.
 */
#ifndef GC_TRACE_CFI_H
#define GC_TRACE_CFI_H

#include <stdint.h>

/* The canonical frame address (CFA) is the caller's stack pointer. */
struct cfi_rule {
	uint32_t function; /* the low half of its address */
	uint32_t from_fp;  /* the CFA counts from the frame pointer, not the stack pointer */
	int32_t cfa_offset;
	/* Where each was saved, from the CFA. */
	int16_t return_offset; /* 0: the stack cannot be followed further */
	int16_t fp_offset;     /* 0: it is still in its register */
};

struct cfi_rule cfi_rule_at(uintptr_t pc);

#endif
