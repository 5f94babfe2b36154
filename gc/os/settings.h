/* The settings in force: the program's, overridden by the environment, with defaults filled in. */
#ifndef GC_OS_SETTINGS_H
#define GC_OS_SETTINGS_H

#include "gc/os/base.h"
#include "gc/tenure.h"

#define MAX_WORKERS 64
#define MAX_LOH_THRESHOLD_BYTES 128000

/* Constant after tn_init(). */
extern struct tn_config settings;

int settings_load(const struct tn_config *config);

#endif
