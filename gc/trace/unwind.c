#include "gc/trace/unwind.h"

#include "gc/os/base.h"
#include "gc/trace/cfi.h"
#include "gc/trace/table.h"

#define CACHE_BITS 12
#define MAX_STEPS 64
/* Above these, aarch64 keeps a return address's signature. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* Threads share entries without a lock: one that was torn fails its check. */
struct cached_rule {
	uint64_t check;
	union rule_words {
		struct cfi_rule rule;
		uint64_t words[2];
	} value;
};

static void *cache;

static struct cfi_rule rule_for(struct cached_rule *rules, uintptr_t pc)
{
	struct cached_rule *entry = &rules[pc * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
	union rule_words value = { .words = {
					   READ_ONCE(entry->value.words[0]),
					   READ_ONCE(entry->value.words[1]),
				   } };

	if (READ_ONCE(entry->check) == (pc ^ value.words[0] ^ value.words[1]))
		return value.rule;
	value.rule = cfi_rule_at(pc - 1);
	WRITE_ONCE(entry->value.words[0], value.words[0]);
	WRITE_ONCE(entry->value.words[1], value.words[1]);
	WRITE_ONCE(entry->check, pc ^ value.words[0] ^ value.words[1]);
	return value.rule;
}

static UNCHECKED bool read_slot(const struct call_site *frame, uintptr_t address, uintptr_t *value)
{
	if (address < frame->sp || address >= frame->stack_top || address % sizeof(*value))
		return false;
	*value = *(const uintptr_t *)address;
	return true;
}

static bool step_to_caller(struct call_site *frame, const struct cfi_rule *rule)
{
	uintptr_t cfa = (rule->from_fp ? frame->fp : frame->sp) + (uintptr_t)rule->cfa_offset;

	if (!rule->return_offset || cfa <= frame->sp ||
	    !read_slot(frame, cfa + (uintptr_t)rule->return_offset, &frame->pc) ||
	    (rule->fp_offset && !read_slot(frame, cfa + (uintptr_t)rule->fp_offset, &frame->fp)))
		return false;
	frame->pc &= ADDRESS_MASK;
	frame->sp = cfa;
	return frame->pc != 0;
}

size_t unwind(const struct call_site *site, uint64_t addresses[EV_MAX_STACK])
{
	struct cached_rule *rules = table_get(&cache, sizeof(*rules) << CACHE_BITS);
	struct call_site frame = *site;
	struct cfi_rule rule;
	size_t depth = 1;

	frame.pc &= ADDRESS_MASK;
	addresses[0] = frame.pc;
	if (!rules)
		return depth;
	rule = rule_for(rules, frame.pc);
	for (int steps = 0; steps < MAX_STEPS && depth < EV_MAX_STACK; steps++) {
		uint32_t callee = rule.function;

		if (!step_to_caller(&frame, &rule))
			break;
		rule = rule_for(rules, frame.pc);
		if (rule.function != callee)
			addresses[depth++] = frame.pc;
	}
	return depth;
}
