/* A source for any runtime that has USDT probes of its own. */
#ifndef PROBES_FOREIGN_PROBED_H
#define PROBES_FOREIGN_PROBED_H

#include "probes/foreign/ledger.h"
#include "probes/usdt.h"

struct probed_runtime {
	const struct runtime *runtime;
	const char *title;  /* as in "runs TITLE" */
	const char *remedy; /* for a build without probes */
	/* How the names of its launcher, and of the library that may hold the collector, begin. */
	const char *program, *library;
	const char *library_pattern; /* a glob, from the launcher's folder */
	const struct usdt_probe *probes;
	size_t probe_count;
	/* The rest work on this many bytes of state, zeroed at first and after a loss. */
	size_t state_bytes;
	void (*on_hit)(void *state, struct ledger *ledger, const struct usdt_hit *hit);
	const struct record *(*under_way)(const void *state);
};

extern const struct runtime jvm_runtime, python_runtime;
extern const struct probed_runtime jvm_probed, python_probed;

/* Whether a file name is the launcher's, alone or with a version. */
bool probed_is_launcher(const struct probed_runtime *kind, const char *name);
/* A quick test by file names, which says nothing of probes. */
bool probed_is_mapped(const struct probed_runtime *kind, pid_t pid);
bool probed_detect(const struct probed_runtime *kind, pid_t pid);
bool probed_excuse(const struct probed_runtime *kind, pid_t pid, struct problem *problem);
/* With `if_active`, there is a run only once a probe fires. */
int probed_attach(const struct probed_runtime *kind, pid_t pid, bool if_active, enum usdt_ring ring,
		  struct source **source, struct problem *problem);

/*
 * Attaches to a child that is held before it executes `program`. Gives -ENOEXEC, and no
 * problem, if that is not this runtime's launcher.
 */
int probed_launch(const struct probed_runtime *kind, pid_t pid, const char *program,
		  const char *command, struct source **source, struct problem *problem);

/* Defines NAME_runtime from NAME_probed. */
#define DEFINE_PROBED_RUNTIME(id)                                                                 \
	static bool detect(pid_t pid)                                                             \
	{                                                                                         \
		return probed_detect(&id##_probed, pid);                                          \
	}                                                                                         \
	static bool excuse(pid_t pid, struct problem *problem)                                    \
	{                                                                                         \
		return probed_excuse(&id##_probed, pid, problem);                                 \
	}                                                                                         \
	static int attach(pid_t pid, const struct watch_options *options, struct source **source, \
			  struct problem *problem)                                                \
	{                                                                                         \
		return probed_attach(&id##_probed, pid, false, usdt_ring_for(options), source,    \
				     problem);                                                    \
	}                                                                                         \
	const struct runtime id##_runtime = {                                                     \
		.name = #id, .detect = detect, .excuse = excuse, .attach = attach                 \
	}

#endif
