#include "gc/trace/cfi.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* DWARF's numbers for the registers. */
#ifdef __aarch64__
enum { REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31 };
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16 };
#endif

enum {
	/* The first three carry an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_NOP = 0x00,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
};

/* Pointer encodings: 4 bytes, unsigned or signed and relative to the field or the index. */
enum { UDATA4 = 0x03, PCREL_SDATA4 = 0x1b, DATAREL_SDATA4 = 0x3b };

#define MAX_REMEMBERED 4

struct row {
	uint64_t cfa_register;
	int64_t cfa_offset, return_offset, fp_offset;
};

struct machine {
	const uint8_t *at;
	uint64_t code_factor;
	int64_t data_factor;
	uintptr_t location;
	struct row row, initial, remembered[MAX_REMEMBERED];
	size_t remembered_count;
};

static uint32_t read_fixed(struct machine *machine, size_t bytes)
{
	uint32_t value = 0;

	memcpy(&value, machine->at, bytes);
	machine->at += bytes;
	return value;
}

static int64_t read_leb128(struct machine *machine, bool is_signed)
{
	unsigned int shift = 0;
	uint64_t value = 0;
	uint8_t byte;

	do {
		byte = *machine->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while ((byte & 0x80) && shift < 63);
	return (int64_t)(is_signed && (byte & 0x40) ? value | UINT64_MAX << shift : value);
}

static uint64_t read_unsigned(struct machine *machine)
{
	return (uint64_t)read_leb128(machine, false);
}

static void save_register(struct machine *machine, uint64_t number, bool is_signed)
{
	int64_t offset = read_leb128(machine, is_signed) * machine->data_factor;

	if (number == REGISTER_FP)
		machine->row.fp_offset = offset;
	else if (number == REGISTER_RETURN)
		machine->row.return_offset = offset;
}

static void restore_register(struct machine *machine, uint64_t number)
{
	if (number == REGISTER_FP)
		machine->row.fp_offset = machine->initial.fp_offset;
	else if (number == REGISTER_RETURN)
		machine->row.return_offset = machine->initial.return_offset;
}

/* False for an instruction that only hand-written or realigned frames use. */
static bool execute(struct machine *machine)
{
	uint8_t code = *machine->at++, operand = code & 0x3f;

	switch (code & 0xc0 ?: code) {
	case CFA_ADVANCE_LOC:
		machine->location += operand * machine->code_factor;
		return true;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		machine->location += read_fixed(machine, (size_t)1 << (code - CFA_ADVANCE_LOC1)) *
				     machine->code_factor;
		return true;
	case CFA_OFFSET:
		save_register(machine, operand, false);
		return true;
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		save_register(machine, read_unsigned(machine), code == CFA_OFFSET_EXTENDED_SF);
		return true;
	case CFA_RESTORE:
		restore_register(machine, operand);
		return true;
	case CFA_RESTORE_EXTENDED:
		restore_register(machine, read_unsigned(machine));
		return true;
	case CFA_REMEMBER_STATE:
		if (machine->remembered_count == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->remembered_count++] = machine->row;
		return true;
	case CFA_RESTORE_STATE:
		if (!machine->remembered_count)
			return false;
		machine->row = machine->remembered[--machine->remembered_count];
		return true;
	case CFA_DEF_CFA:
		machine->row.cfa_register = read_unsigned(machine);
		machine->row.cfa_offset = read_leb128(machine, false);
		return true;
	case CFA_DEF_CFA_REGISTER:
		machine->row.cfa_register = read_unsigned(machine);
		return true;
	case CFA_DEF_CFA_OFFSET:
		machine->row.cfa_offset = read_leb128(machine, false);
		return true;
	case CFA_GNU_ARGS_SIZE:
		read_unsigned(machine);
		return true;
	default:
		return code == CFA_NOP || code == CFA_AARCH64_NEGATE_RA_STATE;
	}
}

static bool run_to(struct machine *machine, const uint8_t *end, uintptr_t pc)
{
	while (machine->at < end && machine->location <= pc)
		if (!execute(machine))
			return false;
	return true;
}

/* Runs a common information entry (CIE), which sets the rules at a function's start. */
static bool run_common_entry(struct machine *machine, const uint8_t *entry)
{
	const uint8_t *end;
	const char *augmentation;
	size_t length;

	machine->at = entry;
	end = entry + 4 + read_fixed(machine, 4);
	augmentation = (const char *)entry + 9;
	if (entry[8] != 1 || augmentation[0] != 'z' || !strchr(augmentation, 'R'))
		return false;
	machine->at = (const uint8_t *)strchr(augmentation, '\0') + 1;
	machine->code_factor = read_unsigned(machine);
	machine->data_factor = read_leb128(machine, true);
	machine->at++; /* the return address's register */
	length = read_unsigned(machine);
	machine->at += length;
	/* The encoding of addresses, 'R', is the last item with data. */
	if (machine->at[-1] != PCREL_SDATA4 || !run_to(machine, end, UINTPTR_MAX))
		return false;
	machine->initial = machine->row;
	return true;
}

/* A module's .eh_frame_hdr. Before glibc 2.35 there is no finding it without a lock. */
static const uint8_t *find_index(uintptr_t pc)
{
#ifdef DLFO_EH_SEGMENT_TYPE
	struct dl_find_object module;

	if (!_dl_find_object((void *)pc, &module))
		return module.dlfo_eh_frame;
#endif
	(void)pc;
	return NULL;
}

/* The frame description entry (FDE) of the last function that starts at or before pc. */
static const uint8_t *find_entry(uintptr_t pc, uintptr_t *function)
{
	const uint8_t *index = find_index(pc);
	const int32_t(*pairs)[2];
	uint32_t low = 0, high;

	if (!index || memcmp(index, (uint8_t[]){ 1, PCREL_SDATA4, UDATA4, DATAREL_SDATA4 }, 4) != 0)
		return NULL;
	memcpy(&high, index + 8, sizeof(high));
	pairs = (const void *)(index + 12);
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if ((uintptr_t)(index + pairs[middle][0]) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*function = (uintptr_t)(index + pairs[low - 1][0]);
	return index + pairs[low - 1][1];
}

struct cfi_rule cfi_rule_at(uintptr_t pc)
{
	struct cfi_rule unknown = { .function = (uint32_t)pc };
	struct machine machine = { 0 };
	const struct row *row = &machine.row;
	uint32_t head[4]; /* its length, the way back to its CIE, the function's start and size */
	uintptr_t function;
	const uint8_t *entry = find_entry(pc, &function);
	size_t length;

	if (!entry)
		return unknown;
	memcpy(head, entry, sizeof(head));
	if (head[0] == UINT32_MAX || !run_common_entry(&machine, entry + 4 - head[1]) ||
	    pc - function >= head[3])
		return unknown;
	machine.at = entry + sizeof(head);
	length = read_unsigned(&machine);
	machine.at += length;
	machine.location = function;
	if (!run_to(&machine, entry + 4 + head[0], pc) ||
	    (row->cfa_register != REGISTER_SP && row->cfa_register != REGISTER_FP) ||
	    row->cfa_offset > INT32_MAX || row->return_offset < INT16_MIN ||
	    row->fp_offset < INT16_MIN)
		return unknown;
	return (struct cfi_rule){ .function = (uint32_t)function,
				  .from_fp = row->cfa_register == REGISTER_FP,
				  .cfa_offset = (int32_t)row->cfa_offset,
				  .return_offset = (int16_t)row->return_offset,
				  .fp_offset = (int16_t)row->fp_offset };
}
