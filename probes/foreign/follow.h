/*
 * Finds the other runtimes in a launched command and its descendants.
 *
 * A command that is itself such a runtime is attached before it runs. Behind a wrapper,
 * .NET is noticed as it makes its socket, some 20 ms before the program starts, and the
 * others at the next look. A runtime that cannot be watched is only a notice: it may be
 * the wrapper of the program that the user means.
 */
#ifndef PROBES_FOREIGN_FOLLOW_H
#define PROBES_FOREIGN_FOLLOW_H

#include "probes/launch.h"

int follow_prepare(struct launch *launch, const struct watch_options *options,
		   struct source **source, struct problem *problem);

#endif
