/* A real terminal for one e2e_test(): a private tmux server in the test's directory. */
#ifndef TESTS_E2E_TERMINAL_H
#define TESTS_E2E_TERMINAL_H

#include "tests/e2e/harness.h"

/* Runs a shell command in a UTF-8 terminal. Every byte it is sent is kept in the file "bytes". */
void tty_start(int width, int height, const char *command);
/* Keys as tmux names them, as shell words: "q", "Down Enter". */
void tty_keys(const char *keys);
void tty_resize(int width, int height);
/* Closes the terminal under the command. */
void tty_hang_up(void);
/* What is on the screen; tty_styled() adds the escape sequences of colours and attributes. */
const char *tty_text(void);
const char *tty_styled(void);
/*
 * Waits until the screen holds `text`, and gives the screen. A frame may be half drawn by then,
 * so whatever else it should hold, or no longer hold, needs a wait of its own.
 */
const char *tty_await(const char *text);
/* Waits for the command's end and checks that it restored the terminal. Gives its status. */
int tty_finish(void);

#endif
