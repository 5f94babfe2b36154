/*
 * Any process's USDT probes, through one BPF program and one ring buffer. Each
 * hit carries the probe's integer arguments and up to two ranges of the process's
 * memory that they point at. It needs root.
 */
#ifndef PROBES_USDT_H
#define PROBES_USDT_H

#include "probes/source.h"
#include "probes/usdt_wire.h"

struct usdt_probe {
	const char *provider, *name;
	/* Arguments, counted from 1, that hold a range's address and length; 0 for no range. */
	struct {
		uint8_t address_arg, length_arg;
	} ranges[USDT_MAX_RANGES];
	/*
	 * Only the first range is needed, which makes a hit cheaper. That range may be as long
	 * as USDT_MAX_LONE_RANGE_BYTES, and the hit is lost if it cannot be read.
	 */
	bool ranges_only;
	uint8_t count_arg; /* holds how many records a lost hit stands for; 0: one */
};

struct usdt_hit {
	size_t probe;	  /* index into the list given to usdt_attach() */
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	uint32_t tid;
	uint64_t args[USDT_MAX_ARGS]; /* signed ones are sign-extended */
	/* Cut at USDT_MAX_RANGE_BYTES; empty when the memory could not be read. */
	struct {
		const char *bytes;
		size_t size_bytes;
	} ranges[USDT_MAX_RANGES];
};

/* Its memory is taken at once, and a process's resident size counts it twice. */
enum usdt_ring { USDT_LARGE_RING = 4 << 20, USDT_SMALL_RING = 512 << 10 };

static inline enum usdt_ring usdt_ring_for(const struct watch_options *options)
{
	return options->many ? USDT_SMALL_RING : USDT_LARGE_RING;
}

struct usdt;

/* Whether an ELF file has probes of this provider. */
bool usdt_file_has(const char *path, const char *provider);
/*
 * Finds the file with the provider's probes among those that the process has
 * mapped, and gives a path that opens it from here. -ENOENT if there is none.
 */
int usdt_find(pid_t pid, const char *provider, char *path, size_t path_bytes);

/*
 * Attaches all the probes or none. The file need not be mapped yet: `pid` may be held
 * before exec. It may be any thread; hits come from the whole process while that one lives.
 */
int usdt_attach(struct usdt **result, pid_t pid, const char *path, const struct usdt_probe *probes,
		size_t count, enum usdt_ring ring, struct problem *problem);
/* Passes on a bounded batch of hits without waiting. True when more are ready. */
bool usdt_drain(struct usdt *usdt, void (*on_hit)(const struct usdt_hit *hit, void *arg),
		void *arg);
/* Hits dropped by a full ring since the last call. */
uint64_t usdt_take_lost(struct usdt *usdt);
/* Returns at once; detaching takes a tenth of a second for each site, on a thread of its own. */
void usdt_close(struct usdt *usdt);
void usdt_await_closes(void);

#endif
