/*
 * The current figures of many processes, in Prometheus's text format. A figure that a
 * runtime cannot give has no series. Every call may come from any thread.
 */
#ifndef STORAGE_EXPORT_PROMETHEUS_H
#define STORAGE_EXPORT_PROMETHEUS_H

#include <stdio.h>

#include "gc/trace/sink.h"

#define FLEET_MAX_PROCESSES 1000
/* An ended process stays this long, so that its last figures are scraped. */
#define FLEET_LINGER_NS 60000000000ull

struct fleet;

struct fleet *fleet_new(void);
void fleet_free(struct fleet *fleet);

/* False if the fleet is full; the run's other calls are then ignored. */
bool fleet_begin(struct fleet *fleet, int64_t run, const struct run_info *info);
void fleet_record(struct fleet *fleet, int64_t run, const struct record *record);
void fleet_lost(struct fleet *fleet, int64_t run, uint64_t count);
/* `now_ns` is on any one clock, here and below. */
void fleet_end(struct fleet *fleet, int64_t run, uint64_t now_ns);

void fleet_write(struct fleet *fleet, FILE *out, uint64_t now_ns);

#endif
