#include "tests/e2e/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TMUX "LC_ALL=C.UTF-8 tmux -S tmux.socket -f /dev/null"
#define PATIENCE_S 60
#define FINISHED "[finished]"

void tty_start(int width, int height, const char *command)
{
	FILE *script = fopen("terminal.sh", "w");

	assert_non_null(script);
	fprintf(script,
		"unset NO_COLOR COLUMNS LINES; trap : INT; read go; stty -g >modes.before\n"
		"%s\n"
		"echo $? >status; stty -g >modes.after; echo '" FINISHED "'; read never\n",
		command);
	assert_int_equal(fclose(script), 0);
	require(!run("tmux -V").status, "tmux");

	/* In the foreground, so that the harness ends it whatever becomes of the test. */
	start("env " TMUX " -D");
	await(!access("tmux.socket", F_OK) && !run(TMUX " -N set -g status off").status);
	run_ok(TMUX " new-session -d -x %d -y %d 'sh terminal.sh' \\; pipe-pane 'cat >bytes'"
		    " \\; send-keys Enter",
	       width, height);
}

void tty_keys(const char *keys)
{
	run_ok(TMUX " send-keys %s", keys);
}

void tty_resize(int width, int height)
{
	run_ok(TMUX " resize-window -x %d -y %d", width, height);
}

void tty_hang_up(void)
{
	run_ok(TMUX " kill-pane");
}

const char *tty_text(void)
{
	return run_ok(TMUX " capture-pane -p");
}

const char *tty_styled(void)
{
	return run_ok(TMUX " capture-pane -p -e");
}

const char *tty_await(const char *text)
{
	time_t deadline = time(NULL) + PATIENCE_S;
	const char *screen;

	await(strstr(screen = tty_text(), text) || strstr(screen, FINISHED) ||
	      time(NULL) > deadline);
	assert_contains(screen, text);
	return screen;
}

int tty_finish(void)
{
	tty_await(FINISHED);
	assert_string_equal(file_text("modes.after"), file_text("modes.before"));
	assert_string_equal(run_ok(TMUX " display -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
	return (int)strtol(file_text("status"), NULL, 10);
}
