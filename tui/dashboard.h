/*
 * The dashboard: a model, the views on it and the keys that steer both. It draws
 * on a canvas and takes keys as numbers, so all of it runs without a terminal.
 *
 * To add a view, define a `struct view` in tui/views/ and name it in views.def.
 * To add a key, add a row to a view's bindings, to keys.c, or to the host's.
 */
#ifndef TUI_DASHBOARD_H
#define TUI_DASHBOARD_H

#include "tui/model/messages.h"
#include "tui/screen/input.h"
#include "tui/widgets/table.h"

struct dashboard;
struct output;

/* A list of these ends with one that has no key. */
struct binding {
	int keys[3];
	const char *label; /* the keys, as the help names them */
	const char *hint;  /* a word for the key bar; NULL to stay out of it */
	const char *help;
	void (*act)(struct dashboard *dashboard, int key);
};

struct view_state {
	struct list list;
	int mode; /* the view's own, as is the next; zero at first */
	void *data;
};

struct view {
	int key;
	const char *name;	/* on its tab, and in any case for --view */
	const char *short_name; /* for a narrow screen; NULL if the same */
	const char *help;
	/* Whether it gets a tab just now; NULL for always. */
	bool (*offered)(struct dashboard *dashboard);
	void (*draw)(struct dashboard *dashboard, struct view_state *state, struct area area);
	void (*destroy)(void *data);	/* optional */
	const struct binding *bindings; /* optional; they come before the general ones */
	bool shows_findings;
	bool pauses_on_scroll; /* its rows move, so a selection needs the clock stopped */
};

enum view_id {
#define VIEW(name) VIEW_##name,
#include "tui/views/views.def"
#undef VIEW
	VIEW_COUNT
};

extern const struct view *const views[VIEW_COUNT];

/* What the command that runs the dashboard adds to it. Everything is optional. */
struct host {
	const struct binding *bindings;
	/* Before each update of the model. */
	void (*tick)(struct dashboard *dashboard);
	struct output *output; /* of a launched program */
	const char *waiting;   /* shown while there is no run */
	void *arg;
};

struct prompt {
	const char *label; /* NULL while none is open */
	char text[FILTER_BYTES];
	void (*changed)(struct dashboard *dashboard, const char *text); /* optional */
	void (*entered)(struct dashboard *dashboard, const char *text); /* optional */
};

struct dashboard {
	struct model model;
	struct host host;
	struct messages *messages; /* borrowed */
	enum view_id view;
	struct view_state states[VIEW_COUNT];
	struct prompt prompt;
	bool help_open;
	struct list help;
	char reply[256]; /* to the last key, and shown briefly or until the next */
	int64_t reply_ns;
	bool quit;
};

/* dashboard.c */

void dashboard_init(struct dashboard *dashboard, sqlite3 *db, struct messages *messages);
void dashboard_destroy(struct dashboard *dashboard);
void dashboard_update(struct dashboard *dashboard, int64_t now_ns);
bool dashboard_offers(struct dashboard *dashboard, enum view_id view);
FORMAT_ARGUMENT(2) void dashboard_reply(struct dashboard *dashboard, const char *format, ...);

/* keys.c */

extern const struct binding general_bindings[];

void dashboard_press(struct dashboard *dashboard, int key);
/* Moves the cursor to a time such as 1:30 or 90s, or to a collection such as #120. */
bool dashboard_go_to(struct dashboard *dashboard, const char *place);

/* frame.c */

void dashboard_draw(struct dashboard *dashboard, struct canvas *canvas);
/* One frame as plain text, without the parts that only serve the keys. */
int dashboard_print(struct dashboard *dashboard, int width, int height, bool ascii, FILE *out);

/* help.c */

void draw_help(struct dashboard *dashboard, struct area area);

#endif
