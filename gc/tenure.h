/*
 * tenure: a generational, compacting garbage collector for C.
 *
 * Functions that return int give 0 or a negative errno; allocation gives NULL.
 * After either, tn_error() says why. Names that end in an underscore belong to
 * the inline paths and are not part of the interface.
 */
#ifndef TN_TENURE_H
#define TN_TENURE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Loop optimisations can leave an object's only pointer outside the object. */
#if defined(__clang__) && !defined(TN_SAFE_FLAGS_CLANG)
#error "tenure needs its compiler flags: with clang, build with $(pkg-config --cflags --libs tenure-clang)"
#elif !defined(__clang__) && !defined(TN_SAFE_FLAGS_GCC)
#error "tenure needs its compiler flags: with gcc, build with $(pkg-config --cflags --libs tenure)"
#endif

#ifdef __cplusplus
#define TN_ZERO_ = {}
extern "C" {
#else
#define TN_ZERO_
#endif
#pragma GCC visibility push(default)

#define TN_VERSION "0.1.0"
#define TN_MAX_GENERATION 2

/* Start-up */

#define TN_MAX_TAGS 8

/*
 * How a TN_VALUE holds a reference: it is one when (value & mask) equals one of
 * the first `count` entries of `refs`, and the address is value & ~mask. The
 * mask may use the low 3 and the high 16 bits. The default is mask 7 with the
 * one tag 0.
 */
struct tn_tags {
	uint64_t mask;
	unsigned int count;
	uint64_t refs[TN_MAX_TAGS];
};

enum tn_latency {
	TN_LATENCY_INTERACTIVE,	  /* gen2 is collected in the background */
	TN_LATENCY_BATCH,	  /* every collection blocks */
	TN_LATENCY_LOW,		  /* no gen2 collection unless asked for or memory is low */
	TN_LATENCY_SUSTAINED_LOW, /* no blocking gen2 collection, with the same exceptions */
	TN_LATENCY_NO_GC,	  /* inside a no-GC region; cannot be set */
};

/* Zero is each field's default. The variable named beside a field overrides it. */
struct tn_config {
	size_t heap_limit_bytes;    /* TENURE_HEAP_LIMIT; default from the cgroup or the machine */
	size_t loh_threshold_bytes; /* TENURE_LOH_THRESHOLD; default 85000, at most 128000 */
	size_t gen0_bytes;	    /* TENURE_GEN0_SIZE; a fixed gen0 budget; default adaptive */
	unsigned int workers;	    /* TENURE_WORKERS; default from CPU affinity and quota */
	unsigned int stress;	    /* TENURE_STRESS; collect at every Nth allocation */
	int stop_signal;	    /* TENURE_SIGNAL; default SIGURG */
	enum tn_latency latency;    /* TENURE_LATENCY=interactive|batch|low|sustained */
	bool server;		    /* TENURE_SERVER; every collection uses all workers */
	bool verify;		    /* TENURE_VERIFY; check the heap around each collection */
	bool log;		    /* TENURE_LOG; a line on stderr for each collection */
	bool skip_globals;	    /* scan no globals; the program calls tn_add_roots() */
	bool finalize_at_exit;	    /* run every outstanding finalizer in exit() */
	struct tn_tags tags;
};

/* Starts the collector and attaches the calling thread. NULL means the defaults. */
int tn_init(const struct tn_config *config);
/* Why the calling thread's last failed call failed. */
const char *tn_error(void);

/* Types */

/* A field that holds NULL, an object's start, or a pointer outside the heap. */
#define TN_REF(T) T *const
/* A field that holds one tagged word; see struct tn_tags. */
#define TN_VALUE const tn_value
typedef unsigned long long tn_value;

enum tn_slot { TN_SLOT_DATA, TN_SLOT_REF, TN_SLOT_VALUE };

/* A list of fields ends with one whose name is NULL. TN_SLOT_DATA entries are ignored. */
struct tn_field {
	const char *name;
	size_t offset;
	enum tn_slot kind;
	size_t count; /* of consecutive slots; 0 means 1 */
};

/*
 * Make one with a TN_*TYPE macro, or fill in a zeroed one at run time. It must
 * not change after its first use, and must last until its objects have been collected.
 */
struct tn_type {
	struct {
		uint64_t header;
		size_t biased_bytes, lengths;
	} inline_;
	const char *name;
	size_t size;  /* of the fixed part: the offset of the elements in an array type */
	size_t align; /* a power of two up to 64; 0 means 8 */
	const struct tn_field *fields;
	const char *element_name;
	size_t element_size;		       /* 0 unless the type ends in an array */
	const struct tn_field *element_fields; /* offsets within one element */
	void (*finalizer)(void *object) TN_ZERO_;
	bool critical TN_ZERO_; /* finalized after the ordinary objects that wait with it */
	size_t loh_threshold_bytes TN_ZERO_; /* 0 means the heap's */
};

/*
 * Each macro defines the variable `name`; put `static` in front for a private
 * one. The last arguments are T's TN_REF and TN_VALUE fields, up to 32; an array
 * of them counts as one. `options` is a parenthesised list of designators, such
 * as (.finalizer = close_port, .critical = true).
 *
 * In an array type, `member` is T's flexible array member. Its elements are
 * TN_REF, TN_VALUE or plain data, or in TN_STRUCT_ARRAY_TYPE structs whose
 * reference fields are the parenthesised list `element_fields`.
 */
#define TN_TYPE(name, ...) TN_TYPE_(name, (), __VA_ARGS__, )
#define TN_TYPE_WITH(name, options, ...) TN_TYPE_(name, options, __VA_ARGS__, )
#define TN_ARRAY_TYPE(name, T, ...) TN_ARRAY_TYPE_(name, (), T, __VA_ARGS__, )
#define TN_ARRAY_TYPE_WITH(name, options, T, ...) TN_ARRAY_TYPE_(name, options, T, __VA_ARGS__, )
#define TN_STRUCT_ARRAY_TYPE(name, T, member, ...) TN_STRUCTS_TYPE_(name, T, member, __VA_ARGS__, )

/* Checks a descriptor now rather than at its first allocation. */
int tn_type_register(struct tn_type *type);
struct tn_type *tn_type_of(const void *object);

/* Allocation: zeroed memory, or NULL when the heap is exhausted or the size overflows */

static inline void *tn_new(struct tn_type *type);
static inline void *tn_new_array(struct tn_type *type, size_t length);
/* An object that never moves. It starts in gen2. `length` is 0 for a type with no array. */
void *tn_new_pinned(struct tn_type *type, size_t length);
size_t tn_length(const void *array);
/* The bytes the object occupies, its header included. */
size_t tn_size(const void *object);
/* A non-zero number of 23 random bits that stays with the object when it moves. */
uint32_t tn_hash(const void *object);

/* Stores */

/*
 * field = value, with the write barrier. The value is evaluated first, and each side once.
 * A negative size here means that the field is neither TN_REF nor TN_VALUE.
 */
#define TN_SET(field, value)                                                                 \
	do {                                                                                 \
		__typeof__(field) tn_value_ = (value);                                       \
		(void)sizeof(char[TN_KIND_(field) != TN_SLOT_DATA ? 1 : -1]);                \
		tn_store_(&(field), (uintptr_t)tn_value_, TN_KIND_(field) == TN_SLOT_VALUE); \
	} while (0)

/* memmove() for elements of arrays of one type. -ERANGE when either side is out of bounds. */
int tn_copy(void *to, size_t to_index, const void *from, size_t from_index, size_t count);

/* Keeps an object alive and in place up to this point, or to the end of the enclosing scope. */
#define TN_KEEP_ALIVE(object) __asm__ volatile("" : : "r"(object) : "memory")
#define TN_KEEP_SCOPE(object)                                                                    \
	const void *TN_JOIN_(tn_keep_, __COUNTER__) __attribute__((cleanup(tn_keep_), unused)) = \
		(object)

/* Collection */

enum tn_collect_flags {
	TN_COLLECT_COMPACT = 1,	   /* compact gen2 even if the plan finds it not worth it */
	TN_COLLECT_BACKGROUND = 2, /* start a background gen2 collection and return */
};

/* Collects `generation` and the younger ones. A number above 2 means 2. */
int tn_collect(int generation);
int tn_collect_with(int generation, unsigned int flags);
/* Returns once no background collection is under way. */
void tn_wait_for_background(void);
/* 0, 1 or 2; -EINVAL for an address outside the heap. */
int tn_generation(const void *object);
/* How often `generation` has been collected, alone or with an older one. */
uint64_t tn_collection_count(int generation);
/* Checks the whole heap. -EFAULT, with the type and field in tn_error(), when it is damaged. */
int tn_verify(void);

/* The next blocking gen2 collection compacts the large object heap, and clears the request. */
void tn_compact_loh_once(bool requested);
bool tn_compact_loh_requested(void);

int tn_set_latency(enum tn_latency mode);
enum tn_latency tn_get_latency(void);
/*
 * No collection runs until `bytes` have been allocated or one is asked for.
 * Start: -EINVAL for 0 bytes, -ENOMEM when they do not fit, -EALREADY inside a
 * region, which that ends. End: -EINVAL outside a region, -ECANCELED when a
 * collection ended it early.
 */
int tn_no_gc_start(size_t bytes);
int tn_no_gc_end(void);

/* Declares memory outside the heap that objects own, so that gen2 is collected in time. */
void tn_add_memory_pressure(size_t bytes);
void tn_remove_memory_pressure(size_t bytes);

struct tn_stats {
	uint64_t collections[3];      /* as tn_collection_count() */
	uint64_t generation_bytes[3]; /* objects, and the gaps too small to reuse */
	uint64_t gap_bytes[3];	      /* those gaps, as far as collections have found them */
	uint64_t loh_bytes;	      /* objects and holes */
	uint64_t loh_free_bytes;
	uint64_t loh_largest_free_bytes;
	uint64_t allocated_bytes; /* so far, headers and large objects included */
	uint64_t loh_allocated_bytes;
	uint64_t promoted_bytes;
	uint64_t dirty_cards;
	uint64_t pause_ns;
	uint64_t finalizer_queue; /* found dead and not yet finalized */
	uint64_t finalizers_run;
	uint64_t committed_bytes;
	uint64_t limit_bytes;
	uint64_t handles;
	uint64_t threads;
};

void tn_get_stats(struct tn_stats *stats);
uint64_t tn_thread_allocated_bytes(void);

/* Finalization */

void tn_suppress_finalizer(void *object);
/* Undoes a suppression, or else queues one more run. */
int tn_reregister_finalizer(void *object);
/*
 * Runs the finalizer now, on this thread, unless it has run or is suppressed.
 * No collection runs it again.
 */
void tn_dispose(void *object);
/* TN_USING struct port *p = ...; disposes of p, unless it is NULL, at the end of the scope. */
#define TN_USING __attribute__((cleanup(tn_dispose_at_)))

#define TN_FOREVER (-1)
/* -ETIMEDOUT after timeout_ms; -EDEADLK from a finalizer. */
int tn_wait_for_finalizers(int64_t timeout_ms);

/* Handles and roots: references kept in malloc() memory or by foreign code */

enum tn_handle_kind {
	TN_HANDLE_STRONG,
	TN_HANDLE_PINNED,    /* strong, and the object does not move */
	TN_HANDLE_WEAK,	     /* cleared before the object is finalized */
	TN_HANDLE_WEAK_LONG, /* cleared when it can no longer be resurrected */
	TN_HANDLE_DEPENDENT, /* long weak; keeps a second object alive while the first is */
};

struct tn_handle;

struct tn_handle *tn_handle_new(enum tn_handle_kind kind, void *object);
void tn_handle_free(struct tn_handle *handle);
void *tn_handle_get(const struct tn_handle *handle);
void tn_handle_set(struct tn_handle *handle, void *object);
void *tn_handle_get_dependent(const struct tn_handle *handle);
void tn_handle_set_dependent(struct tn_handle *handle, void *dependent);
/* Where a strong or pinned handle keeps its object, for reading only. */
void *const *tn_handle_slot(const struct tn_handle *handle);

/* The range is scanned like a stack: what it points at stays alive and in place. */
int tn_add_roots(const void *start, size_t bytes);
/* Removes the latest range with that start. */
int tn_remove_roots(const void *start);

/* Threads */

/* A thread attaches before it holds a reference. Allocation attaches it, and exit detaches it. */
int tn_thread_attach(void);
/* Undoes all attaches. -EBUSY under tn_call_native(), on a fiber or the finalizer thread. */
int tn_thread_detach(void);
/* pthread_create() for an attached thread; `arg` may point at or into an object. */
int tn_thread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *), void *arg);
/*
 * Calls fn(arg) as native code, which collections neither wait for nor signal.
 * It may use the plain data of objects that the caller keeps alive, `arg` among
 * them, and no reference field. To call back into tenure, use tn_call_managed().
 */
void *tn_call_native(void *(*fn)(void *), void *arg);
void *tn_call_managed(void *(*fn)(void *), void *arg);
/* Lets a waiting collection start. A loop that never allocates is signalled without it. */
static inline void tn_safepoint(void);

/*
 * Fibers. Register each stack, and make every switch inside tn_fiber_switch(),
 * which calls swap(arg); `from` is the running fiber, or NULL on a thread's own
 * stack. Code whose fibers move between threads defines TN_NO_INLINE first.
 */
struct tn_fiber;

struct tn_fiber *tn_fiber_new(void *stack, size_t bytes);
void tn_fiber_free(struct tn_fiber *fiber);
void tn_fiber_switch(struct tn_fiber *from, void (*swap)(void *), void *arg);

/* Marks for the tool */

/* Ends the current phase of the program and starts one called `name`; NULL starts none. */
void tn_phase(const char *name);
/* Counts operations of the current phase, for figures per operation. */
void tn_count_operations(uint64_t count);

/* Looking at the whole heap */

/*
 * Saves the graph of the heap, without the objects' contents, for `tenure why`. NULL
 * sends it to the tenure that records this process, and is -ENOTCONN when none does.
 */
int tn_snapshot(const char *path);
/*
 * Collects, then calls visit() for each live object until one call is non-zero, and
 * returns that. The other threads are stopped and may hold any lock, so visit() must not
 * allocate, store a reference, or call malloc() or stdio. It may use tn_type_of(),
 * tn_size(), tn_length(), tn_generation() and tn_walk_references().
 */
int tn_walk(int (*visit)(void *object, void *arg), void *arg);
/* Calls visit() for each slot of the object that refers to an object, with the slot's offset. */
void tn_walk_references(void *object, void (*visit)(size_t offset, void *target, void *arg),
			void *arg);

/* The inline paths */

struct tn_buffer_ {
	uintptr_t cursor, limit;
	volatile int busy; /* non-zero: the stop signal must not park this thread */
};

struct tn_heap_ {
	const uint8_t
		*cards; /* any address has an entry, which it may share with one in the heap */
	uintptr_t card_mask;
	uintptr_t base;
	volatile int stopping;
};

extern __thread struct tn_buffer_ tn_buffer_ __attribute__((tls_model("initial-exec")));
extern struct tn_heap_ tn_heap_;

void *tn_new_slow_(struct tn_type *type, size_t length);
void tn_store_ref_slow_(uintptr_t slot, uintptr_t value);
void tn_store_value_slow_(uintptr_t slot, uintptr_t value);
void tn_safepoint_slow_(void);
void tn_dispose_at_(const void *variable);

#define TN_INLINE_ static inline __attribute__((always_inline))
#define TN_FENCE_() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define TN_CARD_SHIFT_ 7

/* Card bits that send a store to the slow path. */
#define TN_CARD_WATCHED_ 0x44
/* Added to a type's biased_bytes, so that a type that is not registered never fits. */
#define TN_BIAS_ ((size_t)1 << 30)

/* Takes `bytes` from the thread's zeroed buffer. */
TN_INLINE_ void *tn_bump_(struct tn_type *type, size_t length, size_t bytes, uint64_t header)
{
#ifndef TN_NO_INLINE
	uintptr_t at;

	tn_buffer_.busy = 1;
	TN_FENCE_();
	at = tn_buffer_.cursor;
	if (__builtin_expect(at + bytes <= tn_buffer_.limit, 1)) {
		tn_buffer_.cursor = at + bytes;
		*(uint64_t *)at = header;
		TN_FENCE_();
		tn_buffer_.busy = 0;
		if (at + 8 == 0)
			__builtin_unreachable();
		return (void *)(at + 8);
	}
#else
	(void)bytes, (void)header;
#endif
	return tn_new_slow_(type, length);
}

TN_INLINE_ void *tn_new(struct tn_type *type)
{
	size_t bytes = __atomic_load_n(&type->inline_.biased_bytes, __ATOMIC_ACQUIRE) + TN_BIAS_;

	return tn_bump_(type, 0, bytes, type->inline_.header);
}

TN_INLINE_ void *tn_new_array(struct tn_type *type, size_t length)
{
	uint64_t header;

	if (__builtin_expect(length >= __atomic_load_n(&type->inline_.lengths, __ATOMIC_ACQUIRE),
			     0))
		return tn_new_slow_(type, length);
	/* The low bits of a header are the exact size. */
	header = type->inline_.header + length * type->element_size;
	return tn_bump_(type, length, (header + 7) & 0x1fff8, header);
}

/*
 * A store into gen0 or onto a card that is already dirty needs nothing more.
 * The slot's address stays in a register from the test to the store, which is
 * how a collection that interrupts the two finds the card and dirties it again.
 */
TN_INLINE_ void tn_store_(const void *field, uintptr_t value, bool tagged)
{
	typedef volatile uintptr_t __attribute__((may_alias)) tn_word_;
	uintptr_t slot = (uintptr_t)field;

	__asm__ volatile("" : "+r"(slot));
	if (__builtin_expect(tn_heap_.cards[slot >> TN_CARD_SHIFT_ & tn_heap_.card_mask] &
				     TN_CARD_WATCHED_,
			     0))
		(tagged ? tn_store_value_slow_ : tn_store_ref_slow_)(slot, value);
	else
		*(tn_word_ *)slot = value;
}

TN_INLINE_ void tn_safepoint(void)
{
	if (__builtin_expect(__atomic_load_n(&tn_heap_.stopping, __ATOMIC_RELAXED), 0))
		tn_safepoint_slow_();
}

TN_INLINE_ void tn_keep_(const void **object)
{
	TN_KEEP_ALIVE(*object);
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* The machinery of the type macros */

/* clang-format off */
#ifdef __cplusplus
extern "C++" {
template <typename T> struct tn_kind_ { static const tn_slot kind = TN_SLOT_DATA; };
template <typename T> struct tn_kind_<T *const> { static const tn_slot kind = TN_SLOT_REF; };
template <> struct tn_kind_<TN_VALUE> { static const tn_slot kind = TN_SLOT_VALUE; };
template <typename T> struct tn_item_ { typedef T type; };
template <typename T, size_t N> struct tn_item_<T[N]> { typedef T type; };
}
#define TN_KIND_(x) (tn_kind_<__typeof__(x)>::kind)
#define TN_ITEM_(x) (*(tn_item_<__typeof__(x)>::type *)0)
#else
#define TN_IS_POINTER_(x) (__builtin_classify_type(x) == 5)
#define TN_HAS_TYPE_(x, T) __builtin_types_compatible_p(__typeof__(&(x)), T *)
#define TN_KIND_(x) \
	(TN_HAS_TYPE_(x, TN_VALUE) ? TN_SLOT_VALUE : \
	 TN_IS_POINTER_(x) && TN_HAS_TYPE_(x, TN_DECAYED_(x) const) ? TN_SLOT_REF : TN_SLOT_DATA)
#define TN_DECAYED_(x) __typeof__((void)0, (x))
#define TN_IS_ARRAY_(x) (!__builtin_types_compatible_p(__typeof__(x), TN_DECAYED_(x)))
#define TN_ITEM_(x) (*__builtin_choose_expr(TN_IS_ARRAY_(x), (x), &(x)))
#endif

#define TN_JOIN_(a, b) TN_JOIN2_(a, b)
#define TN_JOIN2_(a, b) a##b
#define TN_SPREAD_(...) __VA_ARGS__
#define TN_MEMBER_(T, f) (((T *)0)->f)
#define TN_FIELD_KIND_(T, f) TN_KIND_(TN_ITEM_(TN_MEMBER_(T, f)))
/* A negative size here means that a listed field is neither TN_REF nor TN_VALUE. */
#define TN_FIELD_(T, f) \
	{ #f, offsetof(T, f), TN_FIELD_KIND_(T, f), \
	  sizeof(char[TN_FIELD_KIND_(T, f) != TN_SLOT_DATA ? 1 : -1]) * sizeof(__typeof__(TN_MEMBER_(T, f))) / 8 },
#define TN_LIST_(...) (__extension__(const struct tn_field[]){ __VA_ARGS__ { NULL, 0, TN_SLOT_DATA, 0 } })
#define TN_FIELDS_(T, ...) TN_LIST_(TN_JOIN_(TN_EACH_, TN_COUNT_(__VA_ARGS__))(T, __VA_ARGS__))
#define TN_DEFINE_(variable, T, bytes, slots, member, item_bytes, item_slots, options) \
	struct tn_type variable = { .inline_ = { 0, 0, 0 }, .name = #T, .size = bytes, .align = __alignof__(T), \
		.fields = slots, .element_name = member, .element_size = item_bytes, .element_fields = item_slots, \
		TN_SPREAD_ options }
#define TN_TYPE_(name, options, T, ...) \
	TN_DEFINE_(name, T, sizeof(T), TN_FIELDS_(T, __VA_ARGS__), NULL, 0, NULL, options)
#define TN_ARRAY_TYPE_(name, options, T, member, ...) \
	TN_DEFINE_(name, T, offsetof(T, member), TN_FIELDS_(T, __VA_ARGS__), #member, sizeof(__typeof__(TN_MEMBER_(T, member)[0])), \
		   TN_LIST_({ "", 0, TN_KIND_(TN_MEMBER_(T, member)[0]), 1 },), options)
#define TN_STRUCTS_TYPE_(name, T, member, item_fields, ...) \
	TN_DEFINE_(name, T, offsetof(T, member), TN_FIELDS_(T, __VA_ARGS__), #member, sizeof(TN_MEMBER_(T, member)[0]), \
		   TN_ITEM_FIELDS_(__typeof__(TN_MEMBER_(T, member)[0]), TN_SPREAD_ item_fields, ), ())
#define TN_ITEM_FIELDS_(T, ...) TN_FIELDS_(T, __VA_ARGS__)

/* Each list of fields ends in one empty argument, which is not counted. */
#define TN_COUNT_(...) TN_PICK_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
	16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, )
#define TN_PICK_(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
	_17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, n, ...) n
#define TN_EACH_0(T, ...)
#define TN_EACH_1(T, f, ...) TN_FIELD_(T, f) TN_EACH_0(T, __VA_ARGS__)
#define TN_EACH_2(T, f, ...) TN_FIELD_(T, f) TN_EACH_1(T, __VA_ARGS__)
#define TN_EACH_3(T, f, ...) TN_FIELD_(T, f) TN_EACH_2(T, __VA_ARGS__)
#define TN_EACH_4(T, f, ...) TN_FIELD_(T, f) TN_EACH_3(T, __VA_ARGS__)
#define TN_EACH_5(T, f, ...) TN_FIELD_(T, f) TN_EACH_4(T, __VA_ARGS__)
#define TN_EACH_6(T, f, ...) TN_FIELD_(T, f) TN_EACH_5(T, __VA_ARGS__)
#define TN_EACH_7(T, f, ...) TN_FIELD_(T, f) TN_EACH_6(T, __VA_ARGS__)
#define TN_EACH_8(T, f, ...) TN_FIELD_(T, f) TN_EACH_7(T, __VA_ARGS__)
#define TN_EACH_9(T, f, ...) TN_FIELD_(T, f) TN_EACH_8(T, __VA_ARGS__)
#define TN_EACH_10(T, f, ...) TN_FIELD_(T, f) TN_EACH_9(T, __VA_ARGS__)
#define TN_EACH_11(T, f, ...) TN_FIELD_(T, f) TN_EACH_10(T, __VA_ARGS__)
#define TN_EACH_12(T, f, ...) TN_FIELD_(T, f) TN_EACH_11(T, __VA_ARGS__)
#define TN_EACH_13(T, f, ...) TN_FIELD_(T, f) TN_EACH_12(T, __VA_ARGS__)
#define TN_EACH_14(T, f, ...) TN_FIELD_(T, f) TN_EACH_13(T, __VA_ARGS__)
#define TN_EACH_15(T, f, ...) TN_FIELD_(T, f) TN_EACH_14(T, __VA_ARGS__)
#define TN_EACH_16(T, f, ...) TN_FIELD_(T, f) TN_EACH_15(T, __VA_ARGS__)
#define TN_EACH_17(T, f, ...) TN_FIELD_(T, f) TN_EACH_16(T, __VA_ARGS__)
#define TN_EACH_18(T, f, ...) TN_FIELD_(T, f) TN_EACH_17(T, __VA_ARGS__)
#define TN_EACH_19(T, f, ...) TN_FIELD_(T, f) TN_EACH_18(T, __VA_ARGS__)
#define TN_EACH_20(T, f, ...) TN_FIELD_(T, f) TN_EACH_19(T, __VA_ARGS__)
#define TN_EACH_21(T, f, ...) TN_FIELD_(T, f) TN_EACH_20(T, __VA_ARGS__)
#define TN_EACH_22(T, f, ...) TN_FIELD_(T, f) TN_EACH_21(T, __VA_ARGS__)
#define TN_EACH_23(T, f, ...) TN_FIELD_(T, f) TN_EACH_22(T, __VA_ARGS__)
#define TN_EACH_24(T, f, ...) TN_FIELD_(T, f) TN_EACH_23(T, __VA_ARGS__)
#define TN_EACH_25(T, f, ...) TN_FIELD_(T, f) TN_EACH_24(T, __VA_ARGS__)
#define TN_EACH_26(T, f, ...) TN_FIELD_(T, f) TN_EACH_25(T, __VA_ARGS__)
#define TN_EACH_27(T, f, ...) TN_FIELD_(T, f) TN_EACH_26(T, __VA_ARGS__)
#define TN_EACH_28(T, f, ...) TN_FIELD_(T, f) TN_EACH_27(T, __VA_ARGS__)
#define TN_EACH_29(T, f, ...) TN_FIELD_(T, f) TN_EACH_28(T, __VA_ARGS__)
#define TN_EACH_30(T, f, ...) TN_FIELD_(T, f) TN_EACH_29(T, __VA_ARGS__)
#define TN_EACH_31(T, f, ...) TN_FIELD_(T, f) TN_EACH_30(T, __VA_ARGS__)
#define TN_EACH_32(T, f, ...) TN_FIELD_(T, f) TN_EACH_31(T, __VA_ARGS__)
/* clang-format on */

#endif
