/* What the BPF program and its loader agree on. */
#ifndef PROBES_USDT_WIRE_H
#define PROBES_USDT_WIRE_H

#include <linux/types.h>

#define USDT_MAX_ARGS 12
#define USDT_MAX_RANGES 2
#define USDT_MAX_RANGE_BYTES 1024
#define USDT_MAX_LONE_RANGE_BYTES 16384

/* The one process whose hits count: its PID namespace, and its id there. */
struct usdt_target {
	__u64 namespace_device, namespace_inode;
	__u64 tgid;
};

union usdt_cookie {
	__u64 word;
	struct {
		__u16 probe;
		__u8 address_arg[USDT_MAX_RANGES], length_arg[USDT_MAX_RANGES];
		__u8 ranges_only, count_arg;
	};
};

/* Followed by `arg_count` arguments, room for the first range, then the second range. */
struct usdt_head {
	__u64 time_ns;
	__u32 tid;
	__u16 probe, arg_count;
	__u32 first_room_bytes;
	__u16 range_bytes[USDT_MAX_RANGES];
};

#endif
