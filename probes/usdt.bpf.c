/* Copies each hit of any USDT probe into a ring buffer. Its cookie says what to copy. */
#include <asm/ptrace.h>
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/usdt.bpf.h>

#include "probes/usdt_wire.h"

const volatile struct usdt_target target = { 0 };

/* The loader sets its size. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} hits SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} lost SEC(".maps");

struct hit {
	union usdt_cookie cookie;
	__u32 tid;
	long address[USDT_MAX_RANGES], length[USDT_MAX_RANGES];
};

static __always_inline __u16 copy_range(void *to, __u64 room, long address, __u64 length)
{
	if (length > room)
		length = room;
	/* The verifier must see the bound on the very register that is passed. */
	asm volatile("" : "+r"(length));
	if (length > room || bpf_probe_read_user(to, length, (void *)address))
		return 0;
	return length;
}

/* The verifier wants a reservation of constant size, so each call picks a size class. */
static __always_inline bool submit(struct pt_regs *ctx, const struct hit *hit, int arg_count,
				   __u64 first_room, __u64 second_room)
{
	struct usdt_head *head = bpf_ringbuf_reserve(
		&hits, sizeof(*head) + arg_count * sizeof(long) + first_room + second_room, 0);
	long *args;
	char *ranges;

	if (!head)
		return false;
	args = (long *)(head + 1);
	ranges = (char *)(args + arg_count);
	*head = (struct usdt_head){ .time_ns = bpf_ktime_get_ns(),
				    .tid = hit->tid,
				    .probe = hit->cookie.probe,
				    .arg_count = arg_count,
				    .first_room_bytes = first_room };
#pragma unroll
	for (int i = 0; i < arg_count; i++) {
		long value;

		bpf_usdt_arg(ctx, i, &value);
		args[i] = value;
	}
	head->range_bytes[0] = copy_range(ranges, first_room, hit->address[0], hit->length[0]);
	if (second_room)
		head->range_bytes[1] = copy_range(ranges + first_room, second_room, hit->address[1],
						  hit->length[1]);
	/* A probe cannot fault a page in, so the copy fails if one is swapped out or moving. */
	if (!arg_count && !head->range_bytes[0]) {
		bpf_ringbuf_discard(head, BPF_RB_NO_WAKEUP);
		return false;
	}
	/* A wake-up would triple the cost to the program; the reader comes on a timer. */
	bpf_ringbuf_submit(head, BPF_RB_NO_WAKEUP);
	return true;
}

static __always_inline bool submit_fitting(struct pt_regs *ctx, const struct hit *hit)
{
	__u64 first = hit->length[0], second = hit->length[1];

	if (hit->cookie.ranges_only && !second) {
		if (first <= USDT_MAX_LONE_RANGE_BYTES / 32)
			return submit(ctx, hit, 0, USDT_MAX_LONE_RANGE_BYTES / 32, 0);
		if (first <= USDT_MAX_LONE_RANGE_BYTES / 16)
			return submit(ctx, hit, 0, USDT_MAX_LONE_RANGE_BYTES / 16, 0);
		if (first <= USDT_MAX_LONE_RANGE_BYTES / 8)
			return submit(ctx, hit, 0, USDT_MAX_LONE_RANGE_BYTES / 8, 0);
		if (first <= USDT_MAX_LONE_RANGE_BYTES / 4)
			return submit(ctx, hit, 0, USDT_MAX_LONE_RANGE_BYTES / 4, 0);
		if (first <= USDT_MAX_LONE_RANGE_BYTES / 2)
			return submit(ctx, hit, 0, USDT_MAX_LONE_RANGE_BYTES / 2, 0);
		return submit(ctx, hit, 0, USDT_MAX_LONE_RANGE_BYTES, 0);
	}
	if (first <= 64 && second <= 64)
		return submit(ctx, hit, USDT_MAX_ARGS, 64, 64);
	return submit(ctx, hit, USDT_MAX_ARGS, USDT_MAX_RANGE_BYTES, USDT_MAX_RANGE_BYTES);
}

SEC("usdt")
int on_hit(struct pt_regs *ctx)
{
	struct hit hit = { .cookie.word = bpf_usdt_cookie(ctx) };
	struct bpf_pidns_info ids;
	__u32 zero = 0;
	long records = 1;
	__u64 *count;

	if (bpf_get_ns_current_pid_tgid(target.namespace_device, target.namespace_inode, &ids,
					sizeof(ids)) ||
	    ids.tgid != target.tgid)
		return 0;
	hit.tid = ids.pid;
#pragma unroll
	for (int i = 0; i < USDT_MAX_RANGES; i++) {
		if (hit.cookie.address_arg[i]) {
			bpf_usdt_arg(ctx, hit.cookie.address_arg[i] - 1, &hit.address[i]);
			bpf_usdt_arg(ctx, hit.cookie.length_arg[i] - 1, &hit.length[i]);
		}
	}
	if (submit_fitting(ctx, &hit))
		return 0;
	if (hit.cookie.count_arg)
		bpf_usdt_arg(ctx, hit.cookie.count_arg - 1, &records);
	count = bpf_map_lookup_elem(&lost, &zero);
	if (count)
		__sync_fetch_and_add(count, records);
	return 0;
}

/* The kernel lets only a program that declares a GPL-compatible licence read user memory. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
