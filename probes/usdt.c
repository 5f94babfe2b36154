#include "probes/usdt.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "probes/process.h"

#define BATCH_HITS 512
#define KERNEL_MINOR_BITS 20

/* The assembler looks for the file along the compiler's -I folders. */
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"usdt_object: .incbin \"usdt.bpf.o\"\n"
	"usdt_object_end:\n"
	".popsection\n");
extern const char usdt_object[] __attribute__((visibility("hidden")));
extern const char usdt_object_end[] __attribute__((visibility("hidden")));

struct usdt {
	struct bpf_object *object;
	struct ring_buffer *ring;
	int lost_fd;
	uint64_t lost_taken;
	/* Of the drain under way. */
	void (*on_hit)(const struct usdt_hit *hit, void *arg);
	void *arg;
	size_t hits_left;

	size_t link_count;
	struct bpf_link *links[];
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t count;
} closing = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 };

static int describe_target(pid_t pid, struct usdt_target *target)
{
	char text[8192], *line;
	struct stat namespace;

	snprintf(text, sizeof(text), "/proc/%d/ns/pid", pid);
	if (stat(text, &namespace))
		return errno == ENOENT ? -ESRCH : -errno;
	target->namespace_device =
		(uint64_t)major(namespace.st_dev) << KERNEL_MINOR_BITS | minor(namespace.st_dev);
	target->namespace_inode = namespace.st_ino;
	/* The last id on this line is the one in the process's own namespace. */
	process_read(pid, "status", text, sizeof(text));
	line = strstr(text, "\nNStgid:\t");
	if (!line)
		return -ESRCH;
	*strchrnul(line + 1, '\n') = '\0';
	target->tgid = strtoull(strrchr(line, '\t'), NULL, 10);
	return 0;
}

static int pass_on(void *context, void *data, size_t size_bytes)
{
	const struct usdt_head *head = data;
	const char *first = (const char *)(head + 1) + head->arg_count * sizeof(uint64_t);
	struct usdt_hit hit = {
		.probe = head->probe,
		.time_ns = head->time_ns,
		.tid = head->tid,
		.ranges = { { first, head->range_bytes[0] },
			    { first + head->first_room_bytes, head->range_bytes[1] } },
	};
	struct usdt *usdt = context;

	(void)size_bytes;
	memcpy(hit.args, head + 1, head->arg_count * sizeof(uint64_t));
	usdt->on_hit(&hit, usdt->arg);
	/* libbpf goes on for as long as the program keeps up, unless this fails. */
	return --usdt->hits_left ? 0 : -EAGAIN;
}

static int load(struct usdt *usdt, pid_t pid, enum usdt_ring ring)
{
	struct usdt_target target;
	struct bpf_map *hits;
	int err = describe_target(pid, &target);

	if (err)
		return err;
	libbpf_set_print(NULL);
	usdt->object =
		bpf_object__open_mem(usdt_object, (size_t)(usdt_object_end - usdt_object), NULL);
	if (!usdt->object)
		return -errno;
	hits = bpf_object__find_map_by_name(usdt->object, "hits");
	err = bpf_map__set_initial_value(bpf_object__find_map_by_name(usdt->object, ".rodata"),
					 &target, sizeof(target))
		      ?: bpf_map__set_max_entries(hits, ring) ?: bpf_object__load(usdt->object);
	if (err)
		return err;
	usdt->lost_fd = bpf_object__find_map_fd_by_name(usdt->object, "lost");
	usdt->ring = ring_buffer__new(bpf_map__fd(hits), pass_on, usdt, NULL);
	return usdt->ring ? 0 : -errno;
}

/*
 * From 1.3, libbpf attaches by a multi-uprobe link where it can. Until Linux 6.10 and its
 * backports that passed on one thread's hits, not the process's, and Ubuntu 24.04's libbpf
 * does not check. The mended kernel refuses a negative pid before it finds that "/" is no
 * file, as does any kernel for a program that was not loaded for such links.
 */
static bool hears_one_thread_only(int program_fd)
{
	enum { UPROBE_MULTI = 48 };
	/* The part of union bpf_attr, which Debian 12's headers lack. */
	struct {
		uint32_t program_fd, target_fd, attach_type, link_flags;
		uint64_t path, offsets, semaphore_offsets, cookies;
		uint32_t count, flags, pid;
	} link = { .program_fd = (uint32_t)program_fd,
		   .attach_type = UPROBE_MULTI,
		   .path = (uintptr_t) "/",
		   .offsets = (uintptr_t) & (uint64_t){ 0 },
		   .count = 1,
		   .pid = UINT32_MAX };

	return syscall(SYS_bpf, BPF_LINK_CREATE, &link,
		       offsetof(typeof(link), pid) + sizeof(link.pid)) < 0 &&
	       errno == EBADF;
}

static void destroy(struct usdt *usdt)
{
	if (!usdt)
		return;
	while (usdt->link_count)
		bpf_link__destroy(usdt->links[--usdt->link_count]);
	ring_buffer__free(usdt->ring);
	bpf_object__close(usdt->object);
	free(usdt);
}

static int attach_next(struct usdt *usdt, pid_t pid, const char *path,
		       const struct usdt_probe *probe)
{
	LIBBPF_OPTS(bpf_usdt_opts, options);
	union usdt_cookie cookie = { 0 };
	struct bpf_link *link;

	cookie.probe = (uint16_t)usdt->link_count;
	cookie.count_arg = probe->count_arg;
	cookie.ranges_only = probe->ranges_only;
	for (size_t i = 0; i < USDT_MAX_RANGES; i++) {
		cookie.address_arg[i] = probe->ranges[i].address_arg;
		cookie.length_arg[i] = probe->ranges[i].length_arg;
	}
	options.usdt_cookie = cookie.word;
	link = bpf_program__attach_usdt(bpf_object__next_program(usdt->object, NULL), pid, path,
					probe->provider, probe->name, &options);
	if (!link)
		return -errno;
	usdt->links[usdt->link_count++] = link;
	return 0;
}

int usdt_attach(struct usdt **result, pid_t pid, const char *path, const struct usdt_probe *probes,
		size_t count, enum usdt_ring ring, struct problem *problem)
{
	struct usdt *usdt = calloc(1, sizeof(*usdt) + count * sizeof(usdt->links[0]));
	int err = usdt ? load(usdt, pid, ring) : -ENOMEM;
	bool loaded = !err;

	if (loaded &&
	    hears_one_thread_only(bpf_program__fd(bpf_object__next_program(usdt->object, NULL)))) {
		destroy(usdt);
		return problem_set(
			problem, -ENOTSUP,
			"eBPF would miss all threads but one with this kernel and libbpf; update either");
	}
	while (!err && usdt->link_count < count)
		err = attach_next(usdt, pid, path, &probes[usdt->link_count]);
	if (!err) {
		*result = usdt;
		return 0;
	}
	if (err == -EPERM || (err == -EACCES && loaded))
		problem_set(problem, err, "eBPF needs root (CAP_SYS_ADMIN)");
	else if (loaded)
		problem_set(problem, err, "eBPF cannot attach to the probe %s:%s: %s",
			    probes[usdt->link_count].provider, probes[usdt->link_count].name,
			    strerror(-err));
	else
		problem_set(problem, err, "the eBPF program does not load: %s", strerror(-err));
	destroy(usdt);
	return err;
}

bool usdt_drain(struct usdt *usdt, void (*on_hit)(const struct usdt_hit *hit, void *arg), void *arg)
{
	usdt->on_hit = on_hit;
	usdt->arg = arg;
	usdt->hits_left = BATCH_HITS;
	return ring_buffer__consume(usdt->ring) == -EAGAIN;
}

uint64_t usdt_take_lost(struct usdt *usdt)
{
	uint64_t total = usdt->lost_taken, fresh;

	bpf_map_lookup_elem(usdt->lost_fd, &(uint32_t){ 0 }, &total);
	fresh = total - usdt->lost_taken;
	usdt->lost_taken = total;
	return fresh;
}

static void *close_on_thread(void *usdt)
{
	destroy(usdt);
	pthread_mutex_lock(&closing.lock);
	closing.count--;
	pthread_cond_broadcast(&closing.changed);
	pthread_mutex_unlock(&closing.lock);
	return NULL;
}

/* A detach waits for the kernel's grace periods, and those that overlap share them. */
void usdt_close(struct usdt *usdt)
{
	pthread_t thread;

	if (!usdt)
		return;
	pthread_mutex_lock(&closing.lock);
	closing.count++;
	pthread_mutex_unlock(&closing.lock);
	if (pthread_create(&thread, NULL, close_on_thread, usdt))
		close_on_thread(usdt);
	else
		pthread_detach(thread);
}

void usdt_await_closes(void)
{
	pthread_mutex_lock(&closing.lock);
	while (closing.count)
		pthread_cond_wait(&closing.changed, &closing.lock);
	pthread_mutex_unlock(&closing.lock);
}
