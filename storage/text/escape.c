#include "storage/text/escape.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define CUT_MARK ".."
#define CUT_MARK_WIDTH 2

/* One character, or stray byte, in its clean form. */
struct glyph {
	char text[12];
	int size, width;
};

struct scanner {
	const char *at, *end;
};

static struct scanner scan(const char *text)
{
	text = text ? text : "";
	return (struct scanner){ text, text + strlen(text) };
}

static bool is_harmful(utf8proc_int32_t c)
{
	utf8proc_category_t category = utf8proc_category(c);

	if (category == UTF8PROC_CATEGORY_CF) /* joiners are part of how some scripts spell */
		return c != 0x200c && c != 0x200d;
	return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
	       category == UTF8PROC_CATEGORY_ZP || c == 0xfffe || c == 0xffff;
}

static bool next_glyph(struct scanner *s, struct glyph *g)
{
	utf8proc_ssize_t used;
	utf8proc_int32_t c;

	if (s->at == s->end)
		return false;
	if (*s->at >= ' ' && *s->at <= '~') {
		*g = (struct glyph){ { *s->at++ }, 1, 1 };
		return true;
	}
	used = utf8proc_iterate((const utf8proc_uint8_t *)s->at, s->end - s->at, &c);
	if (used > 0 && !is_harmful(c)) {
		memcpy(g->text, s->at, used);
		g->text[used] = '\0';
		g->size = (int)used;
		g->width = utf8proc_charwidth(c);
	} else if (used > 1) {
		g->size = g->width =
			snprintf(g->text, sizeof(g->text), c > 0xffff ? "\\U%08x" : "\\u%04x", c);
	} else {
		used = 1;
		g->size = g->width =
			snprintf(g->text, sizeof(g->text), "\\x%02x", (unsigned char)*s->at);
	}
	s->at += used;
	return true;
}

char *text_clean(const char *text, size_t length)
{
	struct scanner s = text ? (struct scanner){ text, text + length } : scan(NULL);
	char *clean = malloc(4 * length + 1), *to = clean;
	struct glyph g;

	if (!clean)
		return NULL;
	while (next_glyph(&s, &g))
		to = mempcpy(to, g.text, g.size);
	*to = '\0';
	return clean;
}

static void measure(const char *text, size_t *size, size_t *width)
{
	struct scanner s = scan(text);
	struct glyph g;

	for (*size = *width = 0; next_glyph(&s, &g); *size += g.size)
		*width += g.width;
}

int text_width(const char *text)
{
	size_t size, width;

	measure(text, &size, &width);
	return width < INT_MAX ? (int)width : INT_MAX;
}

int text_fit(char *out, size_t size, const char *text, int columns)
{
	size_t needed_size, needed_width, used = 0;
	struct scanner s = scan(text);
	int width = 0, mark = 0;
	struct glyph g;

	measure(text, &needed_size, &needed_width);
	if (columns > CUT_MARK_WIDTH && size > sizeof(CUT_MARK) &&
	    (needed_size >= size || needed_width > (size_t)columns))
		mark = CUT_MARK_WIDTH;
	while (next_glyph(&s, &g) && width + g.width + mark <= columns &&
	       used + g.size + mark < size) {
		memcpy(out + used, g.text, g.size);
		used += g.size;
		width += g.width;
	}
	snprintf(out + used, size - used, "%s", mark ? CUT_MARK : "");
	return width + mark;
}

void text_put(FILE *out, const char *text)
{
	struct scanner s = scan(text);
	struct glyph g;

	while (next_glyph(&s, &g))
		fwrite_unlocked(g.text, 1, g.size, out);
}

void text_put_padded(FILE *out, const char *text, int columns)
{
	int padding = abs(columns) - text_width(text);

	if (padding > 0 && columns > 0)
		fprintf(out, "%*s", padding, "");
	text_put(out, text);
	if (padding > 0 && columns < 0)
		fprintf(out, "%*s", padding, "");
}

void text_put_html(FILE *out, const char *text)
{
	static const char *const entities[UCHAR_MAX + 1] = {
		['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;",
	};
	struct scanner s = scan(text);
	struct glyph g;

	while (next_glyph(&s, &g))
		fputs(entities[(unsigned char)g.text[0]] ?: g.text, out);
}

void text_put_csv(FILE *out, const char *text)
{
	struct scanner s = scan(text);
	const char *first = s.at + strspn(s.at, " ");
	/* Some locales' spreadsheets split on a semicolon, and would see a new cell after it. */
	bool quoted = strpbrk(s.at, ",;\"");
	struct glyph g;

	if (quoted)
		fputc('"', out);
	if (*first && strchr("=+-@", *first))
		fputc('\'', out);
	while (next_glyph(&s, &g))
		fputs(g.text[0] == '"' ? "\"\"" : g.text, out);
	if (quoted)
		fputc('"', out);
}

/* Clean text has no control character, so only these two need more. */
void text_put_json(FILE *out, const char *text)
{
	struct scanner s = scan(text);
	struct glyph g;

	putc_unlocked('"', out);
	while (next_glyph(&s, &g)) {
		if (g.text[0] == '"' || g.text[0] == '\\')
			putc_unlocked('\\', out);
		fwrite_unlocked(g.text, 1, g.size, out);
	}
	putc_unlocked('"', out);
}

json_t *text_json(const char *text)
{
	char *clean = text ? text_clean(text, strlen(text)) : NULL;
	json_t *json = clean ? json_string(clean) : json_null();

	free(clean);
	return json;
}
