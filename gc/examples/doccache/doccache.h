/*
 * doccache: a document server with a cache of parsed files, and four classic
 * mistakes that can each be switched on.
 *
 * Each worker owns one shard of the cache and its own random numbers, so the
 * objects that a run allocates do not depend on how the threads interleave.
 */
#ifndef DOCCACHE_H
#define DOCCACHE_H

#include <tenure.h>

struct mistakes {
	bool leak;     /* server.c: a path that forgets to close its session */
	bool fragment; /* export.c: large buffers that fit none of the holes */
	bool backlog;  /* server.c: connections left to a slow finalizer */
	bool cards;    /* document.c: a young object stored into every old node */
};

/* main.c */

extern struct mistakes mistakes;

/* Returns its argument, or ends the program with the collector's reason when it is NULL. */
__attribute__((returns_nonnull)) void *checked(void *object);

/* corpus.c: the files to serve, in malloc() memory and sorted by path */

struct file {
	char *path;
	char *bytes;
	size_t size_bytes;
};

struct corpus {
	struct file *files;
	size_t count;
};

/* Prints what went wrong and returns -1, or returns 0. */
int corpus_load(struct corpus *corpus, char *const paths[]);

/* document.c */

struct text {
	size_t used;
	char bytes[];
};

struct document {
	TN_REF(struct node) root;
	const struct file *file;
	size_t rendered_bytes;
};

struct document *document_parse(const struct file *file);
struct text *document_render(struct document *document, uint64_t request);

/* session.c */

struct session *session_open(uint64_t request);
void session_close(struct session *session);
size_t session_count(void);

/* export.c */

struct archive;

/* Bundles a response for download, in a large buffer. */
void export_response(struct archive **archive, const struct text *response);

/* server.c */

struct worker {
	pthread_t thread;
	const struct file *files;
	size_t file_count;
	uint64_t random;
	uint64_t quota;	      /* requests to serve */
	uint64_t interval_ns; /* between two of them; 0 for no pacing */
	uint64_t served, hits, checksum;
};

/* A thread's body. It returns when its quota is served or after server_stop(). */
void *server_run(void *worker);
/* Safe in a signal handler. */
void server_stop(void);

#endif
