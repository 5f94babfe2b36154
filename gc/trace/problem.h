/* How every part of the tool tells its caller what went wrong. */
#ifndef GC_TRACE_PROBLEM_H
#define GC_TRACE_PROBLEM_H

#include <stdarg.h>
#include <stdio.h>

/* One line for the user that names the cause and the way out. */
struct problem {
	char text[512];
};

__attribute__((format(printf, 2, 3))) static inline void problem_print(struct problem *problem,
								       const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(problem->text, sizeof(problem->text), format, args);
	va_end(args);
}

/* Fills in the line and gives `err`, which is evaluated first. */
#define problem_set(problem, err, ...)               \
	({                                           \
		int problem_err_ = (err);            \
		problem_print(problem, __VA_ARGS__); \
		problem_err_;                        \
	})

#endif
