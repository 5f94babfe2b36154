/* Times `tenure top` from outside, through a 200x60 pseudo-terminal. */
#include <err.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REPEATS 5
#define PATIENCE_MS 30000
#define QUIET_MS 700
#define WARM_UP_MS 4000
#define IDLE_MS 10000
#define LEFT "\033OD"

struct screen {
	pid_t pid;
	int fd;
};

static double clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double now_ms(void)
{
	return clock_ms(CLOCK_MONOTONIC);
}

static struct screen launch(char *const argv[])
{
	struct screen screen;

	screen.pid =
		forkpty(&screen.fd, NULL, NULL, &(struct winsize){ .ws_row = 60, .ws_col = 200 });
	if (screen.pid < 0)
		err(1, "forkpty");
	if (!screen.pid) {
		execv(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	return screen;
}

/* NULL if nothing comes in that time. */
static const char *receive(struct screen screen, int timeout_ms)
{
	static char bytes[1 << 16];
	ssize_t count;

	if (poll(&(struct pollfd){ screen.fd, POLLIN, 0 }, 1, timeout_ms) <= 0)
		return NULL;
	count = read(screen.fd, bytes, sizeof(bytes) - 1);
	if (count <= 0)
		errx(1, "the program ended early; its last words: %s", bytes);
	bytes[count] = '\0';
	return bytes;
}

static void await_text(struct screen screen, const char *text)
{
	const char *bytes;

	do {
		bytes = receive(screen, PATIENCE_MS);
		if (!bytes)
			errx(1, "never saw '%s'", text);
	} while (!strstr(bytes, text));
}

static void watch_for(struct screen screen, double duration_ms)
{
	for (double end_ms = now_ms() + duration_ms; now_ms() < end_ms;)
		receive(screen, 100);
}

/* As when a terminal window is closed. */
static void hang_up(struct screen screen)
{
	close(screen.fd);
	waitpid(screen.pid, NULL, 0);
}

static void report(const char *what, double figure, const char *unit, double target)
{
	printf("%-52s %8.2f %-2s  target %g %s  %s\n", what, figure, unit, target, unit,
	       figure <= target ? "met" : "MISSED");
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* To the first frame that holds the heap's sizes, not to an empty one. */
static void time_first_frame(const char *what, char *const argv[])
{
	double times_ms[REPEATS];

	for (int i = 0; i < REPEATS; i++) {
		double start_ms = now_ms();
		struct screen screen = launch(argv);

		await_text(screen, "resident");
		times_ms[i] = now_ms() - start_ms;
		hang_up(screen);
	}
	qsort(times_ms, REPEATS, sizeof(*times_ms), ascending);
	report(what, times_ms[REPEATS / 2], "ms", 100);
}

static void time_idling(char *const argv[])
{
	struct screen screen = launch(argv);
	double start_ms, cpu_ms;
	clockid_t cpu;

	if (clock_getcpuclockid(screen.pid, &cpu))
		errx(1, "cannot read the CPU time of process %d", screen.pid);
	watch_for(screen, WARM_UP_MS);
	start_ms = now_ms();
	cpu_ms = clock_ms(cpu);
	watch_for(screen, IDLE_MS);
	report("CPU on a quiet program, recording included",
	       100 * (clock_ms(cpu) - cpu_ms) / (now_ms() - start_ms), "%", 1);
	hang_up(screen);
}

static double time_key(struct screen screen, const char *key)
{
	double start_ms;

	while (receive(screen, QUIET_MS))
		;
	start_ms = now_ms();
	if (write(screen.fd, key, strlen(key)) < 0 || !receive(screen, PATIENCE_MS))
		errx(1, "a key got no answer");
	return now_ms() - start_ms;
}

/* The window is the whole run, which is the costliest. */
static void time_seeks(char *const argv[])
{
	static const char *const steps[][2] = {
		{ "", "seek in the overview" },
		{ "2", "seek in the collections" },
		{ "ssss", "seek in the collections, sorted by pause" },
		{ "3", "seek in allocation by type and site" },
	};
	struct screen screen = launch(argv);

	await_text(screen, "resident");
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		for (const char *key = steps[i][0]; *key; key++)
			time_key(screen, (char[]){ *key, '\0' });
		report(steps[i][1], time_key(screen, LEFT), "ms", 1000);
	}
	hang_up(screen);
}

int main(int argc, char **argv)
{
	struct screen quiet;
	char pid[16];

	if (argc != 4)
		errx(2, "usage: top TENURE QUIET_PROGRAM LARGE_HISTORY");
	setenv("TERM", "xterm-256color", 1);
	setenv("LC_ALL", "C.UTF-8", 1);
	quiet = launch((char *[]){ argv[2], NULL });
	await_text(quiet, "ready");
	snprintf(pid, sizeof(pid), "%d", quiet.pid);

	time_first_frame("first frame, attaching", (char *[]){ argv[1], "top", "-p", pid, NULL });
	time_first_frame("first frame, attaching by the shared ring",
			 (char *[]){ argv[1], "top", "--transport", "shm", "-p", pid, NULL });
	time_idling((char *[]){ argv[1], "top", "-p", pid, NULL });
	hang_up(quiet);

	puts("On a history of a million collections:");
	time_first_frame("first frame", (char *[]){ argv[1], "top", argv[3], NULL });
	time_seeks((char *[]){ argv[1], "top", argv[3], NULL });
	return 0;
}
