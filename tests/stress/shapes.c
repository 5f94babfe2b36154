/* The types of the random graphs. Each object can be checked from its id alone. */
#include "tests/stress/stress.h"

#include <string.h>

struct node {
	struct head head;
	TN_REF(struct head) refs[2];
	TN_VALUE value;
};

struct bytes {
	struct head head;
	uint8_t data[];
};

struct refs {
	struct head head;
	TN_REF(struct head) items[];
};

struct values {
	struct head head;
	TN_VALUE items[];
};

struct pairs {
	struct head head;
	struct item {
		TN_REF(struct head) ref;
		uint64_t data; /* looks like a reference, and must be left alone */
		TN_VALUE value;
	} items[];
};

struct finalized {
	struct node node;
	int runs, suppressed;
};

static void finalize(void *object);

static TN_TYPE(node_type, struct node, refs, value);
static TN_ARRAY_TYPE(bytes_type, struct bytes, data);
static TN_ARRAY_TYPE(refs_type, struct refs, items);
static TN_ARRAY_TYPE(values_type, struct values, items);
static TN_STRUCT_ARRAY_TYPE(pairs_type, struct pairs, items, (ref, value));
static TN_ARRAY_TYPE_WITH(early_large_type, (.loh_threshold_bytes = 1000), struct refs, items);
static TN_TYPE_WITH(finalized_type, (.finalizer = finalize), struct finalized, node.refs,
		    node.value);
static TN_TYPE_WITH(critical_type, (.finalizer = finalize, .critical = true), struct finalized,
		    node.refs, node.value);
static struct tn_type aligned_16_type, aligned_64_type;

static struct tn_type *const types[SHAPE_COUNT] = {
	[SHAPE_NODE] = &node_type,
	[SHAPE_BYTES] = &bytes_type,
	[SHAPE_REFS] = &refs_type,
	[SHAPE_VALUES] = &values_type,
	[SHAPE_PAIRS] = &pairs_type,
	[SHAPE_EARLY_LARGE] = &early_large_type,
	[SHAPE_ALIGNED_16] = &aligned_16_type,
	[SHAPE_ALIGNED_64] = &aligned_64_type,
	[SHAPE_FINALIZED] = &finalized_type,
	[SHAPE_CRITICAL] = &critical_type,
};

#define BOX(tag) ((uint64_t)(tag) << 48)

struct tn_tags shape_tags;
static uint64_t immediate_tag;
static const uint64_t outside_the_heap;
static int64_t awaiting_finalizer;
static struct head *resurrected[4]; /* the finalizer thread's */
static bool resurrecting = true;

void shapes_init(uint64_t seed)
{
	static const struct tn_tags schemes[] = {
		{ 7, 1, { 0 } },
		{ 7, 3, { 0, 3, 6 } },
		{ BOX(0xffff), 2, { BOX(0xfffc), BOX(0xfffd) } },
	};

	shape_tags = schemes[mix(seed) % COUNT_OF(schemes)];
	immediate_tag = shape_tags.mask == 7 ? 1 : BOX(0x7ff8);
	aligned_16_type = refs_type;
	aligned_16_type.align = 16;
	aligned_64_type = node_type;
	aligned_64_type.align = 64;
}

struct tn_type *shape_type(enum shape_id shape)
{
	return types[shape];
}

size_t shape_slots(enum shape_id shape, size_t length)
{
	if (!types[shape]->element_size)
		return 3;
	return shape == SHAPE_BYTES ? 0 : shape == SHAPE_PAIRS ? 2 * length : length;
}

size_t shape_bytes(enum shape_id shape, size_t length)
{
	return types[shape]->size + length * types[shape]->element_size;
}

bool shape_slot_is_tagged(enum shape_id shape, size_t index)
{
	if (!types[shape]->element_size)
		return index == 2;
	return shape == SHAPE_VALUES || (shape == SHAPE_PAIRS && index % 2);
}

struct slot shape_slot(const struct head *object, size_t index)
{
	enum shape_id shape = shape_of(object->id);
	size_t word = shape == SHAPE_PAIRS ? index / 2 * 3 + index % 2 * 2 : index;

	return (struct slot){ (const uint64_t *)(object + 1) + word,
			      shape_slot_is_tagged(shape, index) };
}

void *word_target(uint64_t word, bool tagged)
{
	if (tagged) {
		unsigned int i = 0;

		while (i < shape_tags.count && shape_tags.refs[i] != (word & shape_tags.mask))
			i++;
		word = i < shape_tags.count ? word & ~shape_tags.mask : 0;
	}
	return word == (uintptr_t)&outside_the_heap ? NULL : (void *)word;
}

uint64_t word_immediate(uint64_t bits, bool tagged)
{
	if (tagged)
		return (bits & ~shape_tags.mask) | immediate_tag;
	return bits & 8 ? (uintptr_t)&outside_the_heap : 0;
}

static bool is_filled(const uint8_t *data, size_t bytes, uint8_t with)
{
	return !bytes || (data[0] == with && !memcmp(data, data + 1, bytes - 1));
}

static uint64_t decoy(void)
{
	return tn_heap_.base + 8;
}

struct head *shape_new(enum shape_id shape, size_t length, uint32_t serial, bool pinned)
{
	struct tn_type *type = types[shape];
	struct head *object;

	if (pinned)
		object = tn_new_pinned(type, length);
	else
		object = type->element_size ? tn_new_array(type, length) : tn_new(type);
	if (!object)
		return NULL;
	REQUIRE(is_filled((uint8_t *)object, shape_bytes(shape, length), 0),
		"new %s at %p is not zeroed", type->name, (void *)object);
	object->id = serial % (UINT32_MAX / SHAPE_COUNT) * SHAPE_COUNT + shape;
	if (shape == SHAPE_BYTES)
		memset(((struct bytes *)object)->data, (uint8_t)mix(object->id), length);
	for (size_t i = 0; shape == SHAPE_PAIRS && i < length; i++)
		((struct pairs *)object)->items[i].data = decoy();
	if (type->finalizer)
		__atomic_add_fetch(&awaiting_finalizer, 1, __ATOMIC_RELAXED);
	return object;
}

void shape_check(const struct head *object)
{
	enum shape_id shape = shape_of(object->id);

	REQUIRE(tn_type_of(object) == types[shape], "%p (header %#lx, id %#x) has the wrong type",
		(void *)object, ((const uint64_t *)object)[-1], object->id);
	REQUIRE((uintptr_t)object % types[shape]->align == 0, "%p lost its alignment",
		(void *)object);
	if (shape == SHAPE_BYTES)
		REQUIRE(is_filled(((const struct bytes *)object)->data, tn_length(object),
				  (uint8_t)mix(object->id)),
			"the bytes of %p changed", (void *)object);
	/* A finalizer reads this while tn_copy() may be writing the same value over it. */
	for (size_t i = shape == SHAPE_PAIRS ? tn_length(object) : 0; i--;)
		REQUIRE(__atomic_load_n(&((const struct pairs *)object)->items[i].data,
					__ATOMIC_RELAXED) == decoy(),
			"plain data in element %zu of %p changed", i, (void *)object);
}

static void check_with_children(const struct head *object)
{
	shape_check(object);
	for (size_t i = 0; i < shape_slots(SHAPE_FINALIZED, 0); i++) {
		struct slot slot = shape_slot(object, i);
		const struct head *child = word_target(*slot.word, slot.tagged);

		/* A child's plain data never changes, so its world may be using it meanwhile. */
		if (child)
			shape_check(child);
	}
}

static void finalize(void *object)
{
	struct finalized *self = object;
	uint32_t id = self->node.head.id;
	struct head **keep = &resurrected[id / SHAPE_COUNT % COUNT_OF(resurrected)];

	/* In a forked child: the thread that had just allocated it is gone. */
	if (!id)
		return;
	check_with_children(object);
	REQUIRE(!self->suppressed, "%p was finalized though suppressed", object);
	REQUIRE(__atomic_add_fetch(&self->runs, 1, __ATOMIC_RELAXED) == 1, "%p was finalized twice",
		object);
	if (mix(id) % 16 == 0)
		shape_new(SHAPE_BYTES, id % 300, id, false);
	if (mix(id) % 4 == 0 && __atomic_load_n(&resurrecting, __ATOMIC_RELAXED)) {
		struct head *earlier = __atomic_exchange_n(keep, object, __ATOMIC_RELAXED);

		if (earlier)
			check_with_children(earlier);
	}
	__atomic_sub_fetch(&awaiting_finalizer, 1, __ATOMIC_RELAXED);
}

bool shape_was_finalized(const struct head *object)
{
	return types[shape_of(object->id)]->finalizer &&
	       __atomic_load_n(&((const struct finalized *)object)->runs, __ATOMIC_RELAXED);
}

void shape_suppress(struct head *object)
{
	struct finalized *self = (struct finalized *)object;

	if (!types[shape_of(object->id)]->finalizer)
		return;
	/* In these orders, so that another thread's fork never sees the flag set too soon. */
	if (self->suppressed) {
		self->suppressed = false;
		MUST(tn_reregister_finalizer(object));
	} else {
		tn_suppress_finalizer(object);
		self->suppressed = true;
	}
	__atomic_add_fetch(&awaiting_finalizer, self->suppressed ? -1 : 1, __ATOMIC_RELAXED);
}

int64_t shapes_awaiting_finalizer(void)
{
	return __atomic_load_n(&awaiting_finalizer, __ATOMIC_RELAXED);
}

void shapes_stop_resurrecting(void)
{
	__atomic_store_n(&resurrecting, false, __ATOMIC_RELAXED);
	for (size_t i = 0; i < COUNT_OF(resurrected); i++)
		__atomic_store_n(&resurrected[i], NULL, __ATOMIC_RELAXED);
}
