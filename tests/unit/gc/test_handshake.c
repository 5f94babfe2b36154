/* A launched program waits for its tool at the start, but not for ever. */
#include "gc/trace/page.h"

#include "tests/unit/gc/fixture.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_bytes = sizeof(address);
static int limits_set;

/* tests/unit/collector.mk links this program with --wrap for it. */
__typeof__(setsockopt) __real_setsockopt, __wrap_setsockopt;

/* Makes each second of a time limit a hundredth. */
int __wrap_setsockopt(int fd, int level, int option, const void *value, socklen_t bytes)
{
	const struct timeval *limit = value;

	assert_true(option == SO_RCVTIMEO || option == SO_SNDTIMEO);
	assert_int_equal(limit->tv_sec, HANDSHAKE_TIMEOUT_S);
	limits_set++;
	return __real_setsockopt(fd, level, option,
				 &(struct timeval){ .tv_usec = limit->tv_sec * 10000 }, bytes);
}

/* A tool that is stopped: its socket is open, and nothing reads it. */
static int open_deaf_tool(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	char value[200];

	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t)), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &address_bytes), 0);
	snprintf(value, sizeof(value), "0:0:77:%s", address.sun_path + 1);
	setenv(HANDSHAKE_VARIABLE, value, 1);
	return fd;
}

static void program_starts_when_its_greeting_is_not_answered(void)
{
	int fd = open_deaf_tool();
	struct handshake greeting;

	assert_int_equal(tn_init(NULL), 0);
	assert_int_equal(recv(fd, &greeting, sizeof(greeting), 0), sizeof(greeting));
	assert_int_equal(greeting.token, 77);
	assert_list(new_list(10), 10);
}

static bool send_from_new_socket(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	bool sent = sendto(fd, "", 1, 0, (struct sockaddr *)&address, address_bytes) > 0;

	close(fd);
	return sent;
}

static void program_starts_when_the_tools_queue_is_full(void)
{
	open_deaf_tool();
	while (send_from_new_socket())
		continue;
	assert_int_equal(errno, EAGAIN);
	assert_int_equal(tn_init(NULL), 0);
	assert_true(limits_set > 0);
	assert_list(new_list(10), 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test_unstarted(program_starts_when_its_greeting_is_not_answered),
		gc_test_unstarted(program_starts_when_the_tools_queue_is_full),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
