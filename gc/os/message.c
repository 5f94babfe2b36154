/* Error texts and lines on stderr. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gc/os/base.h"
#include "gc/tenure.h"

#define MESSAGE_BYTES 256

static __thread char last_error[MESSAGE_BYTES];

/* Type names and settings are users' text. Only printable ASCII reaches a terminal. */
static size_t format_plain(char *text, size_t size, const char *format, va_list args)
{
	size_t length = min_size((size_t)vsnprintf(text, size, format, args), size - 1);

	for (size_t i = 0; i < length; i++)
		if (text[i] < ' ' || text[i] > '~')
			text[i] = '?';
	return length;
}

static void write_line(const char *format, va_list args)
{
	char line[MESSAGE_BYTES + 16] = "tenure: ";
	size_t length = 8 + format_plain(line + 8, MESSAGE_BYTES, format, args);
	int saved = errno;

	line[length++] = '\n';
	/* write() is a cancellation point, and the caller may hold the heap lock. */
	while (syscall(SYS_write, STDERR_FILENO, line, length) < 0 && errno == EINTR)
		continue;
	errno = saved;
}

int fail(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_plain(last_error, sizeof(last_error), format, args);
	va_end(args);
	return err;
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_line(format, args);
	va_end(args);
	abort();
}

const char *tn_error(void)
{
	return last_error;
}
