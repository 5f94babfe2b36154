#include "probes/family.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "probes/process.h"

#define LONGEST_WALK_GAP_NS 200000000
#define WALK_GAP_PER_THREAD_NS 500000 /* each thread lists its own children */
#define LONGEST_LOOK_GAP_NS 2000000000

/* The gap grows with age. */
static uint64_t next_due(uint64_t since_ns, uint64_t now_ns, uint64_t longest_ns)
{
	uint64_t gap_ns = (now_ns - since_ns) / 8;

	return now_ns + (gap_ns < longest_ns ? gap_ns : longest_ns);
}

static void add_member(struct family *family, pid_t pid)
{
	size_t i = 0;

	while (i < family->count && family->members[i].pid != pid)
		i++;
	if (i == family->count && i < FAMILY_MAX)
		family->members[family->count++] = (struct relative){ .pid = pid };
}

static bool add_children_of_thread(pid_t tid, void *arg)
{
	struct family *family = arg;
	char name[64], *list, *next;

	snprintf(name, sizeof(name), "task/%d/children", tid);
	list = process_read_item(tid, name, '\n', "");
	for (char *at = list; at; at = next) {
		pid_t child = (pid_t)strtol(at, &next, 10);

		if (!child)
			break;
		add_member(family, child);
	}
	free(list);
	family->due_ns += WALK_GAP_PER_THREAD_NS;
	return false;
}

/* Notices an exec. False once the process has ended, or if it is no longer ours to see. */
static bool refresh(struct relative *relative, uint64_t now_ns)
{
	struct stat program;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", relative->pid);
	if (stat(path, &program))
		return false;
	if (program.st_ino != relative->program) {
		relative->program = program.st_ino;
		relative->since_ns = relative->due_ns = now_ns;
	}
	relative->age_ns = now_ns - relative->since_ns;
	return true;
}

struct relative *family_start(struct family *family, pid_t ancestor)
{
	family->since_ns = monotonic_ns();
	add_member(family, ancestor);
	return &family->members[0];
}

void family_visit(struct family *family, bool all, void (*visit)(struct relative *, void *),
		  void *arg)
{
	uint64_t now_ns = monotonic_ns();
	size_t kept = 0;

	if (!all && now_ns < family->due_ns)
		return;
	family->due_ns = next_due(family->since_ns, now_ns, LONGEST_WALK_GAP_NS);
	/* Children join the end of the list, so this reaches every generation. */
	for (size_t i = 0; i < family->count; i++) {
		struct relative *relative = &family->members[i];

		relative->present = refresh(relative, now_ns);
		if (!relative->present)
			continue;
		if (all || now_ns >= relative->due_ns) {
			visit(relative, arg);
			relative->due_ns =
				next_due(relative->since_ns, now_ns, LONGEST_LOOK_GAP_NS);
		}
		process_find_thread(relative->pid, add_children_of_thread, family);
	}
	for (size_t i = 0; i < family->count; i++)
		if (!i || family->members[i].present)
			family->members[kept++] = family->members[i];
	family->count = kept;
}
