/* Live .NET processes, through EventPipe. It needs no root. */
#ifndef PROBES_DOTNET_DOTNET_H
#define PROBES_DOTNET_DOTNET_H

#include "probes/source.h"

extern const struct runtime dotnet_runtime;

/* `from_start`: the runtime is only starting, so that earlier collections count as lost. */
int dotnet_attach(pid_t pid, bool from_start, struct source **source, struct problem *problem);

#endif
