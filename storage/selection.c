#include "storage/selection.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "storage/text/units.h"

#define LAST_DATE_S 9000000000 /* nanoseconds since 1970 still fit */

static const char runs_sql[] =
	"SELECT id, duration_ns, count(*) OVER () AS runs,"
	" round((julianday(started_at) - julianday('1970-01-01')) * 86400e3) AS started_ms"
	" FROM runs WHERE :run IN (0, id) OR (:run < 0 AND batch = (SELECT max(batch) FROM runs))"
	" ORDER BY id";

static int parse_date(const char *text, int64_t *ns)
{
	struct tm parts = { .tm_isdst = -1 };
	const char *rest = strptime(text, " %Y-%m-%d", &parts);
	time_t seconds;
	bool utc;
	int day;

	if (rest && rest[strspn(rest, " ")])
		rest = strptime(rest + (*rest == 'T' || *rest == 't'), " %H:%M", &parts);
	if (rest && *rest == ':')
		rest = strptime(rest, ":%S", &parts);
	if (!rest)
		return -EINVAL;
	*ns = 0;
	if (*rest == '.')
		for (int64_t scale = 100000000; *++rest >= '0' && *rest <= '9'; scale /= 10)
			*ns += (*rest - '0') * scale;
	utc = *rest == 'Z' || *rest == 'z';
	rest += utc;
	day = parts.tm_mday; /* one that its month lacks is carried over */
	seconds = utc ? timegm(&parts) : mktime(&parts);
	if (rest[strspn(rest, " \r\n")] || parts.tm_mday != day || seconds < 0 ||
	    seconds > LAST_DATE_S)
		return -EINVAL;
	*ns += seconds * 1000000000;
	return 0;
}

int moment_parse(const char *text, struct moment *moment)
{
	bool before_end;
	double ns;

	text += strspn(text, " \t");
	before_end = *text == '-';
	if (!unit_parse(UNIT_NS, text + before_end, &ns)) {
		*moment = (struct moment){ before_end ? MOMENT_BEFORE_END : MOMENT_AFTER_START,
					   (int64_t)ns };
		return 0;
	}
	moment->kind = MOMENT_DATE;
	return parse_date(text, &moment->ns);
}

/* In the row's run; NAN for a date in a run whose start is not known. */
static double resolve(struct moment moment, const struct rows *run, double otherwise)
{
	switch (moment.kind) {
	case MOMENT_AFTER_START:
		return (double)moment.ns;
	case MOMENT_BEFORE_END:
		return row_number(run, "duration_ns") - (double)moment.ns;
	case MOMENT_DATE:
		return (double)((long double)moment.ns - row_number(run, "started_ms") * 1e6L);
	default:
		return otherwise;
	}
}

int selection_scopes(sqlite3 *db, const struct selection *selection, struct scope **scopes,
		     struct problem *problem)
{
	struct reader reader = { db, { .run = selection->run }, problem, 0 };
	struct rows rows = reader_query(&reader, runs_sql);
	int count = 0;

	*scopes = NULL;
	while (rows_next(&rows)) {
		double from = resolve(selection->from, &rows, 0),
		       to = resolve(selection->to, &rows, INFINITY);

		if (!*scopes)
			*scopes = calloc(row_integer(&rows, "runs"), sizeof(**scopes));
		if (!*scopes)
			reader_fail(&reader, -ENOMEM, "out of memory");
		else if (from < to && to > 0 && from < 0x1p63 &&
			 from <= row_number(&rows, "duration_ns"))
			(*scopes)[count++] =
				(struct scope){ row_integer(&rows, "id"), (int64_t)fmax(from, 0),
						to < 0x1p63 ? (int64_t)to : SCOPE_END };
	}
	if (!*scopes && selection->run > 0)
		reader_fail(&reader, -ENOENT,
			    "%s has no run %lld; `tenure query FILE runs` lists them",
			    sqlite3_db_filename(db, "main"), (long long)selection->run);
	if (!reader.err)
		return count;
	free(*scopes);
	*scopes = NULL;
	return reader.err;
}
