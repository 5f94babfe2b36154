/* What every source needs to know about a process, from /proc and a pidfd. */
#ifndef PROBES_PROCESS_H
#define PROBES_PROCESS_H

#include <sys/types.h>

#include "gc/trace/sink.h"

#define PROCESS_COMMAND_BYTES 4096

struct process {
	pid_t pid;
	int pidfd; /* readable once the process has ended */
	int statm_fd;
	char command[PROCESS_COMMAND_BYTES];
};

/* CLOCK_MONOTONIC, the clock of live records. */
uint64_t monotonic_ns(void);

/* 0 if the caller may inspect the process; else -ESRCH or -EACCES. */
int process_check_access(pid_t pid);
/* Its arguments, joined by spaces. */
void process_read_command(pid_t pid, char *command, size_t size_bytes);
/* What follows `prefix` in the first item of /proc/PID/NAME that starts so. The caller frees it. */
char *process_read_item(pid_t pid, const char *name, char separator, const char *prefix);
/* A numeric field of /proc/PID/stat, counted as in proc(5); 0 if it cannot be read. */
long long process_stat_field(pid_t pid, int number);
/* False for a zombie too. */
bool process_is_running(pid_t pid);
/* Calls visit() for each process but the caller. */
void process_for_each(void (*visit)(pid_t pid, void *arg), void *arg);
/* The first of its threads for which matches() is true, or 0. */
pid_t process_find_thread(pid_t pid, bool (*matches)(pid_t tid, void *arg), void *arg);
/* Reads /proc/PID/NAME as a string, empty on failure, and gives its length. */
size_t process_read(pid_t pid, const char *name, char *text, size_t size_bytes);
/* How far its CLOCK_MONOTONIC is ahead of ours, in a time namespace of its own. */
int64_t process_clock_lead_ns(pid_t pid);

int process_open(struct process *process, pid_t pid);
void process_close(struct process *process);
/* Fills in pid, command and the two start times, as of now; clears the rest. */
void process_describe(const struct process *process, struct run_info *info);
/* EV_UNKNOWN once it has ended. */
uint64_t process_rss_bytes(const struct process *process);
/* Whether it has ended, and how; if not, `end` says RUN_DETACHED. It reaps nothing. */
bool process_ended(const struct process *process, struct run_end *end);

#endif
