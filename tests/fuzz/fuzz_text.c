/* Any bytes as a name, a quantity and a moment. */
#include <stdlib.h>
#include <string.h>

#include "storage/selection.h"
#include "storage/text/escape.h"
#include "storage/text/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_name(const char *bytes, size_t size)
{
	char *clean = text_clean(bytes, size), *again = text_clean(clean, strlen(clean)), cut[24];
	json_t *json = json_string(clean); /* which takes only UTF-8 */
	int columns = (int)(size % 30);

	if (!json || strcmp(clean, again) != 0)
		abort();
	for (const char *at = clean; *at; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			abort();
	if (text_fit(cut, sizeof(cut), clean, columns) != text_width(cut) ||
	    text_width(cut) > columns)
		abort();
	json_decref(json);
	free(again);
	free(clean);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct moment moment;
	double value;

	check_name((const char *)data, size);
	moment_parse(text, &moment);
	for (enum unit unit = UNIT_COUNT; unit <= UNIT_RATIO; unit++)
		if (!unit_parse(unit, text, &value) &&
		    !(value >= 0 && *unit_format(unit, value).text))
			abort();
	free(text);
	return 0;
}
