#include "tests/e2e/runtimes/runtimes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/usdt.h"

#define SYSTEM_PYTHON "/usr/bin/python3"

const char *dotnet_command(const char *program)
{
	const char *dotnet = getenv("DOTNET") ?: "dotnet";
	const char *assembly = text_of(RUNTIME_PROGRAMS "%s.dll", program);

	require(!run("command -v '%s'", dotnet).status && !access(assembly, R_OK),
		"the .NET SDK (set DOTNET)");
	return text_of("'%s' %s", dotnet, assembly);
}

const char *java_command(const char *collector)
{
	require_root();
	require(!access(RUNTIME_PROGRAMS "Collects.class", R_OK), "a JDK");
	return text_of("java -Xmx64m -XX:-UsePerfData -XX:+Use%sGC -cp " RUNTIME_PROGRAMS
		       " Collects",
		       collector);
}

const char *python_command(void)
{
	require(usdt_file_has(SYSTEM_PYTHON, "python"), "a " SYSTEM_PYTHON " with probes");
	return SYSTEM_PYTHON " " RUNTIME_SOURCES "collects.py";
}

const char *unprivileged(void)
{
	return geteuid() ? "" : "setpriv --bounding-set=-all --inh-caps=-all";
}

int64_t figure(const char *text, const char *name)
{
	const char *key = text_of(" %s=", name);

	assert_contains(text, key);
	return strtoll(strstr(text, key) + strlen(key), NULL, 10);
}

struct child start_ready(const char *command)
{
	/* A runtime that is killed leaves its sockets behind. */
	struct child child = start("env TMPDIR=\"$PWD\" %s", command);

	child_await(&child, "ready");
	return child;
}

struct child start_recorder(const char *prefix, pid_t pid)
{
	struct child recorder = start("%s " TENURE " record -o " HISTORY " -p %d", prefix, pid);

	await_query(HISTORY, "SELECT count(*) FROM runs");
	return recorder;
}
