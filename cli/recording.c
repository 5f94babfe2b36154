#include "cli/recording.h"

#include "storage/writer.h"

bool recording_option(struct recording *recording, int option, const char *value)
{
	static const char *const transports[] = {
		[TRANSPORT_AUTO] = "auto", [TRANSPORT_BPF] = "bpf", [TRANSPORT_SHM] = "shm", NULL
	};

	switch (option) {
	case 'p':
		recording->pid = cli_pid(value);
		return true;
	case 'o':
		recording->path = value;
		return true;
	case RECORDING_TRANSPORT:
		recording->options.watch.transport =
			(enum transport)cli_choice("--transport", value, transports);
		return true;
	case RECORDING_MAX_SIZE:
		recording->max_bytes = cli_size("--max-size", value, WRITER_LEAST_MAX_BYTES);
		return true;
	case RECORDING_EVERY_EVENT:
		recording->options.watch.every_event = true;
		return true;
	default:
		return false;
	}
}

int recording_open(struct recording *recording, struct problem *problem)
{
	struct problem ignored;
	int err = writer_open(recording->path, recording->max_bytes, &recording->options.writer,
			      problem);

	if (err)
		return err;
	err = session_open(&recording->session, &recording->options, problem);
	if (err)
		writer_close(recording->options.writer, &ignored);
	return err;
}

int recording_start(struct recording *recording, const int stdio[3], struct problem *problem)
{
	if (recording->pid)
		return session_attach(recording->session, recording->pid, problem);
	return session_launch(recording->session, recording->argv, stdio, problem);
}

int recording_close(struct recording *recording, struct problem *problem)
{
	struct problem later;
	int err = session_close(recording->session, problem);
	int writer_err = writer_close(recording->options.writer, err ? &later : problem);

	return err ?: writer_err;
}
