/* Ports. One that the program forgets to close is closed by its finalizer. */
#include <errno.h>
#include <string.h>

#include "gc/examples/scheme/scheme.h"

struct port {
	enum kind kind;
	FILE *file; /* NULL once closed */
};

static void port_finalize(void *object)
{
	struct port *port = object;

	if (port->file)
		fclose(port->file);
	port->file = NULL;
}

static TN_TYPE_WITH(port_type, (.finalizer = port_finalize), struct port);

static tn_value port_open(tn_value path, const char *mode)
{
	const struct string *name = as(path, STRING);
	struct port *port = checked(tn_new(&port_type));

	port->kind = PORT;
	port->file = fopen(name->text, mode);
	/* Descriptors can run out long before memory does, and dead ports may hold them. */
	if (!port->file && (errno == EMFILE || errno == ENFILE)) {
		tn_collect(TN_MAX_GENERATION);
		tn_wait_for_finalizers(TN_FOREVER);
		port->file = fopen(name->text, mode);
	}
	if (!port->file)
		fail(strerror(errno), path);
	return from_object(port);
}

/* Whoever uses the file keeps the port alive meanwhile, or the finalizer could close it. */
static FILE *file_of(tn_value value)
{
	const struct port *port = as(value, PORT);

	if (!port->file)
		fail("the port is closed", UNBOUND);
	return port->file;
}

static void check_file(FILE *file)
{
	if (ferror(file))
		fail(strerror(errno), UNBOUND);
}

static tn_value output(const tn_value *arg, int count, bool quoted)
{
	FILE *file = count > 1 ? file_of(arg[1]) : stdout;

	print_datum(file, arg[0], quoted);
	check_file(file);
	TN_KEEP_ALIVE(arg[count - 1]);
	return UNSPECIFIED;
}

DEFINE_PRIMITIVE(display)
{
	return output(arg, count, false);
}

DEFINE_PRIMITIVE(write_quoted)
{
	return output(arg, count, true);
}

DEFINE_PRIMITIVE(newline)
{
	return output((tn_value[]){ from_character('\n'), count ? arg[0] : NIL }, count + 1, false);
}

DEFINE_PRIMITIVE(read_next)
{
	TN_KEEP_SCOPE(address_of(arg[0]));
	tn_value datum = read_datum(file_of(arg[0]));

	check_file(file_of(arg[0]));
	return datum;
}

DEFINE_PRIMITIVE(eof_p)
{
	return from_bool(arg[0] == END_OF_FILE);
}

DEFINE_PRIMITIVE(open_input)
{
	return port_open(arg[0], "r");
}

DEFINE_PRIMITIVE(open_output)
{
	return port_open(arg[0], "w");
}

DEFINE_PRIMITIVE(close_port)
{
	struct port *port = as(arg[0], PORT);

	if (port->file && fflush(port->file))
		fail(strerror(errno), arg[0]);
	tn_dispose(port);
	return UNSPECIFIED;
}

const struct primitive port_primitives[] = {
	{ PRIMITIVE, "display", 1, 2, display },
	{ PRIMITIVE, "write", 1, 2, write_quoted },
	{ PRIMITIVE, "newline", 0, 1, newline },
	{ PRIMITIVE, "read", 1, 1, read_next },
	{ PRIMITIVE, "eof-object?", 1, 1, eof_p },
	{ PRIMITIVE, "open-input-file", 1, 1, open_input },
	{ PRIMITIVE, "open-output-file", 1, 1, open_output },
	{ PRIMITIVE, "close-port", 1, 1, close_port },
	{ 0 },
};
