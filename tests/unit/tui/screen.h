/* A dashboard on a history file, steered by keys and read as text, with no terminal. */
#ifndef TESTS_UNIT_TUI_SCREEN_H
#define TESTS_UNIT_TUI_SCREEN_H

#include "tests/unit/storage/fixture.h"
#include "tui/dashboard.h"

struct screen {
	struct dashboard dashboard;
	struct messages messages;
	struct canvas canvas;
	int width, height;
	bool ascii;
	bool may_fail; /* else a failed query fails the test */
	int64_t now_ns;
};

/* 120x40 until the test changes that. */
struct screen *screen_open(const char *path);
void screen_close(struct screen *screen);
/* Moves the screen's clock on, and updates the model. */
void screen_wait(struct screen *screen, int64_t duration_ns);
/* Each draws before every key, as the real loop does, and gives the frame after the last. */
const char *screen_press(struct screen *screen, int key);
const char *screen_type(struct screen *screen, const char *keys);
const char *screen_text(struct screen *screen);

/* The line of a frame that holds `part`, with runs of blanks squeezed to one. */
const char *line_with(const char *frame, const char *part);
void assert_lacks(const char *frame, const char *part);
void assert_in_order(const char *frame, const char *first, const char *second);

/*
 * Ten seconds of a run, with a collection at each second and a half: #1 at 0:00.5.
 * Gen2 grows by 1 MB a second; 10 MB a second is allocated, three quarters of it
 * as `struct node`. #4 is the longest pause. The caller closes the fixture.
 */
struct fixture *write_busy_run(const char *path);

#endif
