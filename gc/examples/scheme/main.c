/* A small Scheme, to show how a language runtime uses tenure; see docs/scheme.md. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "gc/examples/scheme/scheme.h"

#define MAX_STACK_BYTES (64 << 20)

uintptr_t stack_floor;

static void set_stack_floor(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur > MAX_STACK_BYTES)
		limit.rlim_cur = MAX_STACK_BYTES;
	/* The last quarter is for the environment, the C library and the collector. */
	stack_floor = (uintptr_t)__builtin_frame_address(0) - limit.rlim_cur / 4 * 3;
}

static void define_all(const struct primitive *primitive)
{
	for (; primitive->name; primitive++) {
		struct symbol *symbol = as(intern(primitive->name), SYMBOL);

		TN_SET(symbol->global, from_object(primitive));
	}
}

static void load(FILE *file, const char *name)
{
	/* Some editors start a file with a byte-order mark. */
	bool has_text = file && fscanf(file, "\xef\xbb\xbf") != EOF;
	tn_value form;

	while (has_text && (form = read_datum(file)) != END_OF_FILE)
		evaluate(compile(form), NULL);
	if (!file || ferror(file)) {
		const char *why = strerror(errno);

		fail(why, intern(name));
	}
	fclose(file);
}

static void load_text(const char *text)
{
	load(fmemopen((void *)text, strlen(text), "r"), "-e");
}

int main(int argc, char **argv)
{
	const struct tn_config config = {
		.tags = { .mask = TAG_MASK, .count = 2, .refs = { TAG_OBJECT, TAG_PAIR } },
	};

	if (argc < 2 || !strcmp(argv[1], "--help")) {
		fputs("usage: scheme (FILE | -e TEXT)...\n", stderr);
		return 2;
	}
	if (tn_init(&config))
		fail(tn_error(), UNBOUND);
	set_stack_floor();
	define_all(core_primitives);
	define_all(port_primitives);
	define_all(weak_table_primitives);
	load_text(prelude);

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "-e") && i + 1 < argc)
			load_text(argv[++i]);
		else
			load(fopen(argv[i], "r"), argv[i]);
	}
	if (fflush(NULL))
		fail(strerror(errno), UNBOUND);
	return 0;
}
