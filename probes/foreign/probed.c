#include "probes/foreign/probed.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probes/maps.h"

struct probed_source {
	struct source source;
	const struct probed_runtime *kind;
	struct process process;
	struct run_info info;
	struct usdt *usdt;
	struct sink *sink;
	struct ledger ledger;
	bool begun, if_active;
	max_align_t state[];
};

static void begin_run(struct probed_source *self)
{
	if (!self->begun)
		ledger_begin(&self->ledger, self->sink, &self->info, &self->process);
	self->begun = true;
}

static void on_hit(const struct usdt_hit *hit, void *arg)
{
	struct probed_source *self = arg;

	begin_run(self);
	self->kind->on_hit(self->state, &self->ledger, hit);
}

/* True when more hits are ready. */
static bool read_hits(struct probed_source *self, struct sink *sink)
{
	uint64_t lost;
	bool more;

	self->sink = sink;
	if (!self->if_active)
		begin_run(self);
	more = usdt_drain(self->usdt, on_hit, self);
	lost = self->begun ? usdt_take_lost(self->usdt) : 0;
	if (lost) {
		ledger_lost(&self->ledger, lost);
		memset(self->state, 0, self->kind->state_bytes);
	}
	return more;
}

static int probed_drain(struct source *source, struct sink *sink, struct problem *problem)
{
	struct probed_source *self = (struct probed_source *)source;
	struct run_end now;
	/* Asked first: every hit of an ended process is then in the ring. */
	bool ended = process_ended(&self->process, &now);

	(void)problem;
	if (read_hits(self, sink))
		return SOURCE_BUSY;
	if (ended)
		return SOURCE_DONE;
	if (!self->begun)
		return SOURCE_WAITING;
	ledger_tick(&self->ledger, now.time_ns, self->kind->under_way(self->state));
	return SOURCE_IDLE;
}

static void probed_close(struct source *source, struct sink *sink)
{
	struct probed_source *self = (struct probed_source *)source;
	struct run_end end;

	process_ended(&self->process, &end);
	while (read_hits(self, sink) && self->ledger.latest_ns <= end.time_ns)
		;
	if (self->begun)
		ledger_end(&self->ledger, &end);
	usdt_close(self->usdt);
	process_close(&self->process);
	free(self);
}

static void ignore_hit(const struct usdt_hit *hit, void *arg)
{
	(void)hit, (void)arg;
}

/* Probes attach one by one, so until the last is in place a collection shows only in part. */
static void skip_early_hits(struct usdt *usdt)
{
	while (usdt_drain(usdt, ignore_hit, NULL))
		;
	usdt_take_lost(usdt);
}

static int open_source(const struct probed_runtime *kind, pid_t pid, const char *path,
		       enum usdt_ring ring, struct probed_source **source, struct problem *problem)
{
	struct probed_source *self = calloc(1, sizeof(*self) + kind->state_bytes);
	int err = self ? process_open(&self->process, pid) : -ENOMEM;
	struct problem cause;

	if (err) {
		problem_set(&cause, err, "%s", strerror(-err));
		goto err_free;
	}
	err = usdt_attach(&self->usdt, pid, path, kind->probes, kind->probe_count, ring, &cause);
	if (err)
		goto err_close;
	process_describe(&self->process, &self->info);
	skip_early_hits(self->usdt);
	self->kind = kind;
	self->info.runtime = kind->runtime->name;
	self->info.transport = "bpf";
	self->source = (struct source){ .drain = probed_drain, .close = probed_close, .fd = -1 };
	*source = self;
	return 0;

err_close:
	process_close(&self->process);
err_free:
	free(self);
	problem_set(problem, err, "cannot watch %s in process %d: %s", kind->title, pid,
		    cause.text);
	return err;
}

bool probed_is_launcher(const struct probed_runtime *kind, const char *name)
{
	size_t length = strlen(kind->program);

	return !strncmp(name, kind->program, length) &&
	       (!name[length] || isdigit((unsigned char)name[length]));
}

static bool is_runtime_file(const struct mapping *mapping, void *arg)
{
	const struct probed_runtime *kind = arg;
	const char *name = basename(mapping->path);

	return mapping->executable && (!strncmp(name, kind->library, strlen(kind->library)) ||
				       probed_is_launcher(kind, name));
}

bool probed_is_mapped(const struct probed_runtime *kind, pid_t pid)
{
	return maps_find(pid, is_runtime_file, (void *)kind);
}

bool probed_detect(const struct probed_runtime *kind, pid_t pid)
{
	char path[PATH_MAX];

	return !usdt_find(pid, kind->probes[0].provider, path, sizeof(path));
}

static int without_probes(const struct probed_runtime *kind, const char *what,
			  struct problem *problem)
{
	return problem_set(problem, -ENOTSUP, "%s is %s built without USDT probes; %s", what,
			   kind->title, kind->remedy);
}

bool probed_excuse(const struct probed_runtime *kind, pid_t pid, struct problem *problem)
{
	char what[32];

	if (!probed_is_mapped(kind, pid))
		return false;
	snprintf(what, sizeof(what), "process %d", pid);
	without_probes(kind, what, problem);
	return true;
}

int probed_attach(const struct probed_runtime *kind, pid_t pid, bool if_active, enum usdt_ring ring,
		  struct source **source, struct problem *problem)
{
	struct probed_source *self;
	char path[PATH_MAX];
	int err = usdt_find(pid, kind->probes[0].provider, path, sizeof(path));

	if (err)
		return problem_set(problem, err, "process %d no longer runs %s", pid, kind->title);
	err = open_source(kind, pid, path, ring, &self, problem);
	if (err)
		return err;
	self->if_active = if_active;
	*source = &self->source;
	return 0;
}

/* The launcher itself, or the library that it will load. */
static bool find_probed_file(const struct probed_runtime *kind, const char *program, char *path)
{
	const char *provider = kind->probes[0].provider, *name = basename(program);
	char pattern[PATH_MAX];
	bool found = false;
	glob_t files;

	if (usdt_file_has(program, provider))
		return realpath(program, path);
	snprintf(pattern, sizeof(pattern), "%.*s", (int)(name - program), program);
	snprintf(pattern + strlen(pattern), sizeof(pattern) - strlen(pattern), "%s%s%s.so*",
		 kind->library_pattern, kind->library, name + strlen(kind->program));
	if (glob(pattern, GLOB_BRACE, NULL, &files))
		return false;
	for (size_t i = 0; i < files.gl_pathc && !found; i++)
		found = usdt_file_has(files.gl_pathv[i], provider) &&
			realpath(files.gl_pathv[i], path);
	globfree(&files);
	return found;
}

int probed_launch(const struct probed_runtime *kind, pid_t pid, const char *program,
		  const char *command, struct source **source, struct problem *problem)
{
	struct probed_source *self;
	char path[PATH_MAX];
	int err;

	if (!probed_is_launcher(kind, basename(program)))
		return -ENOEXEC;
	if (!find_probed_file(kind, program, path))
		return without_probes(kind, program, problem);
	err = open_source(kind, pid, path, USDT_LARGE_RING, &self, problem);
	if (err)
		return err;
	snprintf(self->process.command, sizeof(self->process.command), "%s", command);
	self->info.from_start = true;
	*source = &self->source;
	return 0;
}
