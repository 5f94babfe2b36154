#include "probes/dotnet/types.h"

#include <stdio.h>
#include <utf8proc.h>

enum { TYPE_NUMBER, TYPE_NAMED }; /* values of a handle's entry */

/* Converts what fits, with U+FFFD for half a surrogate pair. Gives the length, unterminated. */
static size_t utf16_to_utf8(struct cursor text, char *out, size_t size_bytes)
{
	size_t length = 0;

	while (cursor_left(&text) && length + 4 <= size_bytes) {
		int32_t point = cursor_u16(&text);
		struct cursor after = text;
		int32_t low = cursor_u16(&after);

		if (point >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
			point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
			text = after;
		}
		if (!utf8proc_codepoint_valid(point))
			point = 0xfffd;
		length += (size_t)utf8proc_encode_char(point, (uint8_t *)out + length);
	}
	return length;
}

static void announce(struct clr_types *types, uint32_t number, const char *name, size_t length)
{
	struct record record;

	record_init(&record, EV_type, 0);
	record.type.type = number;
	record.text = name;
	record.text_bytes = length;
	ledger_emit(types->ledger, &record);
}

static uint32_t overflow_type(struct clr_types *types)
{
	static const char name[] = "(other types)";

	if (!types->overflowed)
		announce(types, CLR_MAX_TYPES + 1, name, sizeof(name) - 1);
	types->overflowed = true;
	return CLR_MAX_TYPES + 1;
}

uint32_t clr_type(struct clr_types *types, uint64_t handle, struct cursor name)
{
	bool room = types->handles.count < CLR_MAX_TYPES, named = cursor_left(&name);
	struct id_entry *entry = (room ? id_map_get : id_map_find)(&types->handles, handle);
	char text[EV_MAX_TEXT];
	size_t length;

	if (!entry)
		return overflow_type(types);
	if (entry->value[TYPE_NUMBER] && (entry->value[TYPE_NAMED] || !named))
		return entry->value[TYPE_NUMBER];

	if (!entry->value[TYPE_NUMBER])
		entry->value[TYPE_NUMBER] = (uint32_t)types->handles.count;
	entry->value[TYPE_NAMED] = named;
	if (named)
		length = utf16_to_utf8(name, text, sizeof(text));
	else
		length = (size_t)sprintf(text, "(unnamed type %u)", entry->value[TYPE_NUMBER]);
	announce(types, entry->value[TYPE_NUMBER], text, length);
	return entry->value[TYPE_NUMBER];
}

void clr_types_destroy(struct clr_types *types)
{
	id_map_clear(&types->handles);
}
