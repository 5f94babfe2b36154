/*
 * Quantities as people read and type them. Sizes are shown in decimal units
 * (1 MB is 1,000,000 bytes); "MiB" is read too. NAN stands for a figure that is
 * not available.
 */
#ifndef STORAGE_TEXT_UNITS_H
#define STORAGE_TEXT_UNITS_H

enum unit {
	UNIT_COUNT, /* 12,345; typed also as 10k or 2M */
	UNIT_BYTES, /* 1.50 MB; typed also as 1.5GiB, 10m or a bare number of bytes */
	UNIT_NS,    /* 12.3 ms, 2m05s; typed also as 1h30m or 250us, never bare except 0 */
	UNIT_RATIO, /* 0.03 is 3.0%; typed with its % sign */
};

/* Returned by value, so that several can be arguments of one printf(). */
struct unit_text {
	char text[32];
};

/* ASCII only. NAN gives "n/a". */
struct unit_text unit_format(enum unit unit, double value);

#define fmt_count(value) (unit_format(UNIT_COUNT, (double)(value)).text)
#define fmt_bytes(value) (unit_format(UNIT_BYTES, (double)(value)).text)
#define fmt_ns(value) (unit_format(UNIT_NS, (double)(value)).text)
#define fmt_ratio(value) (unit_format(UNIT_RATIO, (double)(value)).text)

/*
 * Reads a quantity that is not negative, in any case and spacing. -EINVAL when
 * the text is not one of this unit, -ERANGE when it does not fit in 63 bits.
 */
int unit_parse(enum unit unit, const char *text, double *value);
/* The same, without rounding sizes and times to whole bytes and nanoseconds. */
int unit_parse_exact(enum unit unit, const char *text, double *value);

/* For error messages: "a size such as 10 MB or 1.5GiB". */
const char *unit_example(enum unit unit);

/* The unit that a column's name implies: *_bytes, *_ns, *_ratio; else UNIT_COUNT. */
enum unit unit_of_name(const char *name);

#endif
