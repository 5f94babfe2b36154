#include "gc/collect/verify.h"

#include "gc/collect/finalize.h"
#include "gc/heap/cards.h"
#include "gc/heap/find.h"
#include "gc/heap/handles.h"
#include "gc/heap/sweep.h"
#include "gc/heap/types.h"

static struct check {
	int err;
	uintptr_t holder;
	const struct tracing *marking;
} check NOT_A_ROOT;

static const char *type_name(uintptr_t object)
{
	return layout_of(header_read(object))->type->name;
}

static void report_slot(const uintptr_t *slot, const char *fault, const char *invariant)
{
	char field[64];

	if (check.err)
		return;
	types_name_slot(layout_of(header_read(check.holder))->type, (uintptr_t)slot - check.holder,
			field, sizeof(field));
	check.err = fail(-EFAULT, "%.60s.%s of the gen%u object %#zx holds %#zx, %s (%s)",
			 type_name(check.holder), field, generation_of(check.holder), check.holder,
			 *slot, fault, invariant);
}

static void report(const char *what, uintptr_t address, const char *fault)
{
	if (!check.err)
		check.err = fail(-EFAULT, "%s %#zx %s", what, address, fault);
}

static bool is_bad(uintptr_t object)
{
	return is_object(object) && find_object(object) != object;
}

static void check_slot(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t object = slot_decode(*slot, tagged);
	uint8_t card = *card_of((uintptr_t)slot);
	size_t index = region_index((uintptr_t)slot);

	(void)arg;
	if (is_bad(object))
		report_slot(slot, "a bad reference: no live object starts there", "LINE-STARTS");
	if (!is_object(object) || check.err || generation_of(object) >= (card & CARD_GEN))
		return;
	if (card_is_dirty(card) && bit_test(heap.sets[SET_DIRTY], index))
		return;
	if (generation_of(object) && (card & CARD_REMEMBERED) &&
	    bit_test(heap.sets[SET_REMEMBERED], index))
		return;
	report_slot(slot, "a younger object, on a clean card: a store missed the barrier TN_SET()",
		    "CARD-COVER");
}

static void check_header(uintptr_t object, void *arg)
{
	uint64_t header = header_read(object);

	(void)arg;
	if (check.err)
		return;
	if (!header_type(header) || header_type(header) > type_count ||
	    (header & (H_FORWARDED | H_KEPT)) || is_large_address(object) != !(header & H_SIZE))
		check.err = find_damage(object - HEADER_BYTES, check.holder);
	check.holder = object;
}

static void check_object(uintptr_t object, void *arg)
{
	uint64_t header = header_read(object);
	bool large = is_large_address(object);
	uintptr_t last;

	last = object - HEADER_BYTES + object_bytes(object) - 1;
	if (!large && (region_index(last) != region_index(object) ||
		       generation_of(last) != generation_of(object - HEADER_BYTES) ||
		       bit_test(region_of(last)->free, line_of(last))))
		report("the object", object, "runs into another generation's line (LINE-WHOLE)");
	check.holder = object;
	slots_of(object, header, check_slot, arg);
}

static void check_lines(void)
{
	size_t lines[GENERATIONS] = { 0 };

	for (size_t index = 1; index < heap.small_end; index++) {
		const struct region *region = &heap.regions[index];
		uint64_t old[LINE_SET_WORDS];

		region_old_lines(region, old);
		for (size_t gen = 0; gen < GENERATIONS; gen++) {
			const uint64_t *set = gen < 2 ? region->young[gen] : old;

			lines[gen] += bits_count(set, LINE_SET_WORDS);
			for_each_run(from, to, set, REGION_LINES)
				if (generation_of(line_start(index, from)) != gen ||
				    generation_of(line_start(index, to - 1)) != gen)
					report("the line", line_start(index, from),
					       "has the wrong generation");
		}
	}
	for (size_t gen = 0; gen < GENERATIONS; gen++)
		if (lines[gen] != heap.gen[gen].lines)
			report("the count of lines of generation", gen, "is wrong");
}

static void check_queued(uintptr_t *slot)
{
	if (is_bad(*slot))
		report("a finalization queue holds", *slot, "where no live object starts");
}

static void check_handle(uintptr_t object, unsigned int age)
{
	if (is_bad(object))
		report("a handle holds", object, "where no live object starts");
	else if (is_object(object) && generation_of(object) < age)
		report("the handle of", object, "is in too old a set (HANDLE-AGE)");
}

int verify_heap(void)
{
	check = (struct check){ 0 };
	sweep_some(SIZE_MAX);
	check.err = find_index_all();
	if (!check.err)
		find_each_object(check_header, NULL);
	if (check.err)
		return check.err;
	check_lines();
	find_each_object(check_object, NULL);
	for_each_handle(handle, 2) {
		check_handle(handle->object, handle_age(handle));
		check_handle(handle->dependent, handle_age(handle));
	}
	finalize_each_ready(2, check_queued);
	finalize_each_registered(check_queued);
	return check.err;
}

static void check_marked_slot(uintptr_t *slot, bool tagged, void *arg)
{
	uintptr_t object = slot_decode(*slot, tagged);

	(void)arg;
	if (object && !check.marking->fate(object))
		report_slot(slot,
			    "which marking missed: some store of it skipped the barrier TN_SET()",
			    "MARK-SNAPSHOT");
}

static void check_marked_object(uintptr_t object, void *arg)
{
	check.holder = object;
	if (check.marking->fate(object))
		slots_of(object, header_read(object), check_marked_slot, arg);
}

static void check_marked_root(uintptr_t *slot)
{
	if (*slot && !check.marking->fate(*slot))
		report("a handle or queue holds", *slot, "which marking missed (MARK-SNAPSHOT)");
}

int verify_marks(const struct tracing *marking)
{
	check = (struct check){ .marking = marking };
	find_each_object(check_marked_object, NULL);
	for_each_handle(handle, 2) {
		check_marked_root(&handle->object);
		check_marked_root(&handle->dependent);
	}
	finalize_each_ready(2, check_marked_root);
	finalize_each_registered(check_marked_root);
	return check.err;
}

void verify_or_die(int err, const char *when)
{
	if (err)
		die("%s: %s", when, tn_error());
}
