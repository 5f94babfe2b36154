#include "probes/source.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "probes/dotnet/dotnet.h"
#include "probes/foreign/probed.h"
#include "probes/process.h"
#include "probes/tenure/runtime.h"

const struct runtime *const runtimes[] = {
	&tenure_runtime, &dotnet_runtime, &jvm_runtime, &python_runtime, NULL,
};

void watch_notice(const struct watch_options *options, const char *format, ...)
{
	struct problem notice;
	va_list args;

	if (!options->notice)
		return;
	va_start(args, format);
	vsnprintf(notice.text, sizeof(notice.text), format, args);
	va_end(args);
	options->notice(options->notice_arg, notice.text);
}

const struct runtime *runtime_of(pid_t pid, struct problem *problem)
{
	int err = process_check_access(pid);

	if (err == -ESRCH) {
		problem_set(problem, err, "no process has the id %d", pid);
		return NULL;
	}
	if (err) {
		problem_set(problem, err,
			    "no permission to watch process %d; run as its user or as root", pid);
		return NULL;
	}
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		if ((*runtime)->detect(pid))
			return *runtime;
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		if ((*runtime)->excuse && (*runtime)->excuse(pid, problem))
			return NULL;
	problem_set(problem, -ENOTSUP,
		    "process %d runs no collector that tenure can watch; "
		    "`tenure ps` lists those that do",
		    pid);
	return NULL;
}
