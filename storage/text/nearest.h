/* Finds the valid name that a mistyped one was meant to be. */
#ifndef STORAGE_TEXT_NEAREST_H
#define STORAGE_TEXT_NEAREST_H

#include <stddef.h>

/* Start it with `typed` alone. `name` stays empty until one is offered. */
struct nearest {
	const char *typed;
	char name[256];
	size_t distance;
};

/* Keeps a copy of `name` if it is closer than all before it. */
void nearest_offer(struct nearest *nearest, const char *name);

#endif
