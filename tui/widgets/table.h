/* Lists that scroll: the rows of a query under sortable headings, or any drawing. */
#ifndef TUI_WIDGETS_TABLE_H
#define TUI_WIDGETS_TABLE_H

#include "tui/model/model.h"
#include "tui/screen/canvas.h"

#define FILTER_BYTES 128
#define MOST_COLUMNS 16

enum format {
	FORMAT_TEXT,
	FORMAT_ID,
	FORMAT_COUNT,
	FORMAT_BYTES,
	FORMAT_NS,
	FORMAT_RATIO,
	FORMAT_CLOCK,
	FORMAT_GENERATION,
	FORMAT_PAUSE, /* a duration, coloured when long */
	FORMAT_METER,
};

struct column {
	const char *title, *field;
	enum format format;
	int width;	 /* 0 for text: as wide as it needs, if there is room */
	int least_width; /* of the table, for this column to be shown */
	bool estimate;	 /* marked with a '~' */
};

struct table {
	const char *query;
	const struct column *columns; /* ends with a NULL title */
	const char *order;	      /* the field to sort by at first */
	const char *empty;	      /* what to say when there are no rows */
};

/* Where a list stands. Keys move `selected` freely, and drawing brings it back in range. */
struct list {
	int selected, top;
	int page_rows, width;	   /* as last drawn */
	const struct table *table; /* likewise */
	const char *order;	   /* NULL for the table's own */
	bool reversed;
	char filter[FILTER_BYTES];
};

/*
 * Runs the table's query with `item`, and draws it. Gives the rows, which
 * list->selected indexes. With no list, it shows the first rows and selects none.
 */
const struct result *draw_table(struct area area, struct model *model, const struct table *table,
				int64_t item, struct list *list);
/* Moves the selection, if the key is an arrow or a page key. */
void list_move(struct list *list, int key);
void list_keep_in_view(struct list *list, int count);
/* Sorts by the next or the previous column on show. */
void list_sort_next(struct list *list, bool forward);

/* Lets draw() use as many rows as it likes, and shows them from row list->selected on. */
void draw_scrolled(struct area area, struct list *list, void (*draw)(struct area *page, void *arg),
		   void *arg);

#endif
