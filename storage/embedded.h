/* The .sql and .css files under storage/, tui/ and cli/, built into the binary. */
#ifndef STORAGE_EMBEDDED_H
#define STORAGE_EMBEDDED_H

struct embedded_file {
	const char *path; /* from the repository's root */
	const char *text;
};

/* The files whose path starts with `prefix`, in order. Start with `previous` NULL. */
const struct embedded_file *embedded_next(const char *prefix, const struct embedded_file *previous);

/* A whole file, or NULL. */
const char *embedded_text(const char *path);

/*
 * What follows the line "-- name: NAME" in a file, or NULL. The text runs on to the
 * end of the file; preparing it compiles only its first statement.
 */
const char *embedded_sql(const char *path, const char *name);

#endif
