/* Programs that link libtenure. */
#ifndef PROBES_TENURE_RUNTIME_H
#define PROBES_TENURE_RUNTIME_H

#include "probes/source.h"

extern const struct runtime tenure_runtime;

#endif
