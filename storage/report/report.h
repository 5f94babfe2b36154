/* The post-mortem of a run, and of one collection, as documents (document.h). */
#ifndef STORAGE_REPORT_REPORT_H
#define STORAGE_REPORT_REPORT_H

#include "storage/analysis/overview.h"
#include "storage/report/document.h"

/* Each fills in an empty JSON object. */
int report_build(struct reader *reader, bool with_timeline, json_t *document);
int explain_build(struct reader *reader, int64_t seq, json_t *document);

/* Between the files of this folder. */
struct rows report_query(struct reader *reader, const char *name);
/* The quality of what is summed from records, of which some may be lost. */
const char *report_quality(const struct overview *overview);
void report_add_pauses(struct reader *reader, const struct overview *overview, json_t *document);
void report_add_timeline(struct reader *reader, const struct overview *overview, json_t *document);
/* Where the time of one pause, or of many, went. */
void report_add_pause_parts(json_t *document, const struct totals *totals, const char *quality);
void report_add_survival(json_t *document, const struct totals *totals, const char *quality);

#endif
