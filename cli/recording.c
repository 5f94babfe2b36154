#include "cli/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "storage/writer.h"

#define MAX_LABEL_BYTES 255

/* A key must be able to follow the @ in FILE@KEY=VALUE. */
static void add_label(struct recording *recording, const char *label)
{
	size_t key_length = strcspn(label, "=@ ");

	if (!key_length || label[key_length] != '=' || strlen(label) > MAX_LABEL_BYTES)
		exit(cli_error(
			"--label takes KEY=VALUE in at most %d bytes, such as commit=1a2b3c, not '%s'",
			MAX_LABEL_BYTES, label));
	if (recording->label_count == RECORDING_MAX_LABELS)
		exit(cli_error("a run takes at most %d labels", RECORDING_MAX_LABELS));
	recording->labels[recording->label_count++] = label;
}

static void write_labels(const struct recording *recording)
{
	for (size_t i = 0; i < recording->label_count; i++) {
		const char *label = recording->labels[i], *equals = strchr(label, '=');
		char key[MAX_LABEL_BYTES];

		snprintf(key, sizeof(key), "%.*s", (int)(equals - label), label);
		writer_label(recording->options.writer, key, equals + 1);
	}
}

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
	case RECORDING_LABEL:
		add_label(recording, value);
		return true;
	case RECORDING_BUDGET:
		recording->alerts.budget_path = value;
		return true;
	case RECORDING_SNAPSHOT_ON:
		snapshot_when_parse(&recording->snapshot_when, value);
		return true;
	default:
		return false;
	}
}

int recording_open(struct recording *recording, struct problem *problem)
{
	struct problem ignored;
	int err = live_alerts_open(&recording->alerts, &recording->options, problem);

	if (err)
		return err;
	err = writer_open(recording->path, recording->max_bytes, &recording->options.writer,
			  problem);
	if (err)
		goto err_close_alerts;
	write_labels(recording);
	err = snapshotter_open(&recording->snapshotter, &recording->options, recording->path,
			       &recording->snapshot_when, problem);
	if (err)
		goto err_close_writer;
	err = session_open(&recording->session, &recording->options, problem);
	if (err)
		goto err_close_snapshotter;
	return 0;

err_close_snapshotter:
	snapshotter_close(recording->snapshotter);
err_close_writer:
	writer_close(recording->options.writer, &ignored);
err_close_alerts:
	live_alerts_close(&recording->alerts);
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
	int writer_err;

	recording->snapshots = snapshotter_close(recording->snapshotter);
	writer_err = writer_close(recording->options.writer, err ? &later : problem);
	live_alerts_close(&recording->alerts);
	return err ?: writer_err;
}
