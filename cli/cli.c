#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "storage/text/escape.h"
#include "storage/text/units.h"

#define MAX_OPTIONS 32

const struct command *cli_command;

__attribute__((format(printf, 2, 0))) static void say(bool point_to_help, const char *format,
						      va_list args)
{
	char raw[2048], text[2048];

	vsnprintf(raw, sizeof(raw), format, args);
	text_fit(text, sizeof(text), raw, sizeof(text));
	if (!point_to_help)
		fprintf(stderr, "tenure: %s\n", text);
	else if (cli_command)
		fprintf(stderr, "tenure: %s; see `tenure %s --help`\n", text, cli_command->name);
	else
		fprintf(stderr, "tenure: %s; see `tenure --help`\n", text);
}

void cli_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(false, format, args);
	va_end(args);
}

int cli_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(false, format, args);
	va_end(args);
	return EXIT_ERROR;
}

int cli_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(true, format, args);
	va_end(args);
	return EXIT_ERROR;
}

int cli_option(int argc, char **argv, const char *letters, const struct option *options)
{
	struct option all[MAX_OPTIONS + 2] = { { "help", no_argument, NULL, 'h' } };
	bool in_order = letters[0] == '+';
	char all_letters[2 * MAX_OPTIONS + 4];
	int option;

	for (size_t i = 0; options && options[i].name && i < MAX_OPTIONS; i++)
		all[i + 1] = options[i];
	snprintf(all_letters, sizeof(all_letters), "%s:h%s", in_order ? "+" : "",
		 letters + in_order);
	option = getopt_long(argc, argv, all_letters, all, NULL);
	if (option == 'h') {
		printf("usage: tenure %s %s", cli_command->name, cli_command->usage);
		exit(0);
	}
	if (option == ':')
		exit(cli_usage_error("%s needs a value", argv[optind - 1]));
	if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
		exit(cli_usage_error("unknown option -%c", optopt));
	if (option == '?')
		exit(cli_usage_error("unknown option %s", argv[optind - 1]));
	return option;
}

uint64_t cli_number(const char *option, const char *value, uint64_t min, uint64_t max)
{
	const char *digits = value + strspn(value, " \t");
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(digits, &end, 10);
	if (!isdigit((unsigned char)*digits) || end[strspn(end, " \t\r\n")] || errno ||
	    number < min || number > max)
		exit(cli_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			       option, min, max, value));
	return number;
}

uint64_t cli_size(const char *option, const char *value, uint64_t min)
{
	double bytes;

	if (unit_parse(UNIT_BYTES, value, &bytes))
		exit(cli_error("%s takes %s, not '%s'", option, unit_example(UNIT_BYTES), value));
	if (bytes < (double)min)
		exit(cli_error("%s must be at least %s, not '%s'", option, fmt_bytes(min), value));
	return (uint64_t)bytes;
}

pid_t cli_pid(const char *value)
{
	return (pid_t)cli_number("-p", value, 1, INT32_MAX);
}

int cli_choice(const char *option, const char *value, const char *const *names)
{
	char list[256] = "";

	for (int i = 0; names[i]; i++) {
		const char *separator = names[i + 1] ? ", " : " or ";
		size_t used = strlen(list);

		if (!strcasecmp(value, names[i]))
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i ? separator : "", names[i]);
	}
	exit(cli_error("%s takes %s, not '%s'", option, list, value));
}
