/* Live .NET processes, through EventPipe. It needs no root. */
#ifndef PROBES_DOTNET_DOTNET_H
#define PROBES_DOTNET_DOTNET_H

#include "probes/launch.h"

extern const struct runtime dotnet_runtime;

/* `from_start`: the runtime is only starting, so that earlier collections count as lost. */
int dotnet_attach(pid_t pid, bool from_start, struct source **source, struct problem *problem);

/* If `program` is a .NET host, makes its runtime wait at start-up and gives true. */
bool dotnet_hold(struct launch *launch, const char *program, const struct watch_options *options);
/* Lets a runtime go on that was held, or that inherited the setting. */
void dotnet_release(pid_t pid);

#endif
