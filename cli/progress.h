/* A line of progress for long jobs. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

/*
 * Shows `share`, from 0 to 1, once the job has taken a second, and only on a terminal.
 * A share of 1 takes the line away. Call it as often as is convenient.
 */
void cli_progress(const char *job, double share);
/* The same line, for a job of unknown size. */
void cli_progress_bytes(const char *job, uint64_t done_bytes);

#endif
