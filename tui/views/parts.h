/* What one view lends to another. */
#ifndef TUI_VIEWS_PARTS_H
#define TUI_VIEWS_PARTS_H

#include "tui/dashboard.h"

/* collections.c */
extern const struct table collections_table;

/* findings.c: a line for each finding that fits, under a title. */
int findings_summary_rows(const struct model *model);
void draw_findings_summary(struct area area, const struct model *model);

/* output.c: a line as a program wrote it, with its tabs and carriage returns obeyed. */
void draw_program_line(struct area line, const char *text);

/* allocation.c: the :item of the query "allocations". */
enum grouping { BY_TYPE = 1, BY_SITE = 2, LARGE_ONLY = 4 };

#endif
