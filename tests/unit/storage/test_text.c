#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "storage/selection.h"
#include "storage/text/escape.h"
#include "storage/text/table.h"
#include "tests/e2e/harness.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static void assert_put(void (*put)(FILE *, const char *), const char *text, const char *expected)
{
	char buffer[256] = "";
	FILE *out = fmemopen(buffer, sizeof(buffer), "w");

	put(out, text);
	fclose(out);
	assert_string_equal(buffer, expected);
}

static void controls_direction_marks_and_stray_bytes_are_spelled_out(void **state)
{
	char *clean = text_clean("a\0b", 3);

	(void)state;
	assert_string_equal(clean, "a\\x00b");
	free(clean);
	assert_put(text_put, "\033]52;c;x\a\x7f\n", "\\x1b]52;c;x\\x07\\x7f\\x0a");
	assert_put(text_put, "\x9b \xc2\x9b \xc0\xaf \xed\xa0\x80",
		   "\\x9b \\u009b \\xc0\\xaf \\xed\\xa0\\x80");
	assert_put(text_put, "\xe2\x80\xac \xe2\x80\xa8", "\\u202c \\u2028");
	assert_put(text_put, "Größe 型 %n \\x1b", "Größe 型 %n \\x1b");
	assert_put(text_put, NULL, "");
}

static void text_stays_text_in_a_page_a_sheet_and_json(void **state)
{
	(void)state;
	assert_put(text_put_html, "<script a='&\">", "&lt;script a=&#39;&amp;&quot;&gt;");
	assert_put(text_put_csv, "plain", "plain");
	assert_put(text_put_csv, "=cmd|'x'", "'=cmd|'x'");
	assert_put(text_put_csv, " @a,\"b\"", "\"' @a,\"\"b\"\"\"");
	assert_put(text_put_csv, "a;=b\r\n", "\"a;=b\\x0d\\x0a\"");
	assert_put(text_put_json, "\"\xff", "\"\\\"\\\\xff\"");
}

static void text_is_cut_by_columns_and_never_inside_a_character(void **state)
{
	char out[16];

	(void)state;
	assert_int_equal(text_width("型e\xcc\x81\033"), 7);
	assert_int_equal(text_fit(out, sizeof(out), "型型型", 6), 6);
	assert_int_equal(text_fit(out, sizeof(out), "型型型", 5), 4);
	assert_string_equal(out, "型..");
	text_fit(out, 8, "型型型", 80);
	assert_string_equal(out, "型..");
	assert_int_equal(text_fit(out, sizeof(out), "abc", 0), 0);
	assert_string_equal(out, "");
}

static void quantities_are_shown_to_three_digits(void **state)
{
	(void)state;
	assert_string_equal(fmt_bytes(999), "999 B");
	assert_string_equal(fmt_bytes(999600), "1.00 MB");
	assert_string_equal(fmt_bytes(-85000), "-85.0 KB");
	assert_string_equal(fmt_ns(6e9), "6.00 s");
	assert_string_equal(fmt_ns(59.99e9), "1m00s");
	assert_string_equal(fmt_ns(14 * 86400e9), "14d00h");
	assert_string_equal(fmt_count(1234567), "1,234,567");
	assert_string_equal(fmt_ratio(0.031), "3.1%");
	assert_string_equal(fmt_bytes(NAN), "n/a");
	assert_string_equal(format_by_name("allocation_bytes_per_s", 2e6).text, "2.00 MB/s");
	assert_string_equal(format_by_name("seq", 12345).text, "12345");
	assert_string_equal(label_of_name("allocation_bytes_per_s").text, "allocation rate");
}

static void quantities_are_read_as_people_type_them(void **state)
{
	static const struct {
		enum unit unit;
		const char *text;
		double value; /* negative: refused */
	} cases[] = {
		{ UNIT_BYTES, "10 MB", 1e7 },
		{ UNIT_BYTES, " 1.5GiB\r\n", 1610612736 },
		{ UNIT_BYTES, "20m", 2e7 },
		{ UNIT_BYTES, "85,000", 85000 },
		{ UNIT_BYTES, "1\u00a0kb", 1000 },
		{ UNIT_BYTES, "1,5 MB", -1 },
		{ UNIT_BYTES, "5ms", -1 },
		{ UNIT_BYTES, "-1", -1 },
		{ UNIT_BYTES, "", -1 },
		{ UNIT_BYTES, "inf", -1 },
		{ UNIT_BYTES, "99999999 TB", -1 },
		{ UNIT_NS, "5ms", 5e6 },
		{ UNIT_NS, "250 \u00b5s", 250e3 },
		{ UNIT_NS, "1h30m", 5400e9 },
		{ UNIT_NS, "0", 0 },
		{ UNIT_NS, "5", -1 },
		{ UNIT_NS, "1s1h", -1 },
		{ UNIT_RATIO, "50 %", 0.5 },
		{ UNIT_RATIO, "3", -1 },
		{ UNIT_COUNT, "10K", 1e4 },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		double value = -1;

		if (!unit_parse(cases[i].unit, cases[i].text, &value) != (cases[i].value >= 0) ||
		    value != cases[i].value)
			fail_msg("'%s' gave %f", cases[i].text, value);
	}
}

static void a_moment_is_a_duration_or_a_date(void **state)
{
	static const char *const bad[] = { "5",		 "yesterday",	  "2024-13-01",
					   "2027-02-31", "2024-01-02 03", "2024-01-02 03:15 x" };
	struct moment moment;

	(void)state;
	assert_int_equal(moment_parse("-5m", &moment), 0);
	assert_true(moment.kind == MOMENT_BEFORE_END && moment.ns == 300000000000);
	assert_int_equal(moment_parse("2023-11-14T22:13:20.500Z", &moment), 0);
	assert_true(moment.kind == MOMENT_DATE && moment.ns == 1700000000500000000);
	setenv("TZ", "EST5", 1);
	assert_int_equal(moment_parse("2023-11-14 17:13", &moment), 0);
	assert_int_equal(moment.ns, 1699999980000000000);
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_int_equal(moment_parse(bad[i], &moment), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_direction_marks_and_stray_bytes_are_spelled_out),
		cmocka_unit_test(text_stays_text_in_a_page_a_sheet_and_json),
		cmocka_unit_test(text_is_cut_by_columns_and_never_inside_a_character),
		cmocka_unit_test(quantities_are_shown_to_three_digits),
		cmocka_unit_test(quantities_are_read_as_people_type_them),
		cmocka_unit_test(a_moment_is_a_duration_or_a_date),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
