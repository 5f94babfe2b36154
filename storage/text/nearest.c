#include "storage/text/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define COMPARED_BYTES 128
#define NOT_CONTAINED_PENALTY 8

/* Levenshtein's distance, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t b_length = strnlen(b, COMPARED_BYTES), row[COMPARED_BYTES + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < COMPARED_BYTES && a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t replace = diagonal + (tolower((unsigned char)a[i]) !=
						     tolower((unsigned char)b[j]));

			diagonal = row[j + 1];
			row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
		}
	}
	return row[b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t distance = edit_distance(nearest->typed, name);

	/* "alloc" is short for "allocated", though other names may be fewer edits away. */
	if (!strcasestr(name, nearest->typed))
		distance *= NOT_CONTAINED_PENALTY;
	if (nearest->name[0] && distance >= nearest->distance)
		return;
	snprintf(nearest->name, sizeof(nearest->name), "%s", name);
	nearest->distance = distance;
}
