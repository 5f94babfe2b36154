/*
 * Keeps what a launched program writes while the dashboard has the screen. The
 * program gets a pseudo-terminal, so it buffers by line as it would on the real
 * one, and a thread spools that to an unlinked file, so it never waits for a frame.
 */
#ifndef TUI_OUTPUT_H
#define TUI_OUTPUT_H

#include <stdint.h>
#include <stdio.h>

struct output;

/* The spool goes in `folder`. */
int output_open(const char *folder, struct output **opened);
/* The descriptor for the program to write to. */
int output_fd(const struct output *output);
uint64_t output_size_bytes(const struct output *output);
/* Copies the last bytes, and gives their number. */
size_t output_tail(const struct output *output, char *bytes, size_t size_bytes);
/* Writes all of it to `out` and frees it. Gives the bytes that the spool had no room for. */
uint64_t output_close(struct output *output, FILE *out);

#endif
