/* An executable or library, and the source lines of its addresses. */
#ifndef PROBES_SYMBOLS_MODULE_H
#define PROBES_SYMBOLS_MODULE_H

#include "gc/trace/sink.h"
#include "probes/maps.h"

/* Frames for one address: the functions inlined there, and the one that holds them. */
#define MODULE_MAX_FRAMES 8

struct module;

/*
 * Opens the mapped file now, while the process lives, and reads it only when asked.
 * `modules` is a list, NULL at first, that processes share. NULL on failure.
 */
struct module *module_get(struct module **modules, const struct mapping *mapping);
void module_put(struct module **modules, struct module *module);

/* The frames of the call that returns to this file offset; at least one. The module owns them. */
const struct frame *module_resolve(struct module *module, uint64_t file_offset, size_t *count);
/* What libdwfl has read of the file; NULL if it is unreadable, or of another build. */
struct Dwfl_Module *module_of_build(struct module *module, const char *build_id);

#endif
