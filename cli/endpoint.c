#include "cli/endpoint.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/process.h"

#define LOOPBACK "127.0.0.1"
#define MAX_CONNECTIONS 64u
#define IDLE_SECONDS 10u

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned int status, char *text,
			     size_t size_bytes)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size_bytes, text, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type",
				"text/plain; version=0.0.4; charset=utf-8");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "Allow", "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

/* It answers as soon as the headers are in, so no body is read and no connection is kept. */
static enum MHD_Result answer(void *fleet, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_bytes, void **request)
{
	static char hint[] = "tenure serve answers GET /metrics\n";
	enum MHD_Result result = MHD_NO;
	size_t size_bytes = 0;
	char *text = NULL;
	FILE *out;

	(void)version, (void)upload, (void)upload_bytes, (void)request;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, hint, strlen(hint));
	if (strcmp(url, "/metrics") != 0)
		return reply(connection, MHD_HTTP_NOT_FOUND, hint, strlen(hint));
	out = open_memstream(&text, &size_bytes);
	if (!out)
		return MHD_NO;
	fleet_write(fleet, out, monotonic_ns());
	if (!fclose(out))
		result = reply(connection, MHD_HTTP_OK, text, size_bytes);
	free(text);
	return result;
}

static struct addrinfo *parse_address(const char *address)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
				  .ai_socktype = SOCK_STREAM };
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	int length = colon ? (int)(colon - address) : 0;
	struct addrinfo *found;
	char host[NI_MAXHOST], *end;

	if (length >= 2 && address[0] == '[' && address[length - 1] == ']')
		snprintf(host, sizeof(host), "%.*s", length - 2, address + 1);
	else
		snprintf(host, sizeof(host), "%.*s", length, address);
	if (!*host || !strcasecmp(host, "localhost"))
		snprintf(host, sizeof(host), LOOPBACK);
	if (strtoul(port, &end, 10) > UINT16_MAX || end == port)
		return NULL;
	return getaddrinfo(host, port, &hints, &found) ? NULL : found;
}

/* Gives the socket, and in `where` the port that the kernel chose for 0. */
static int listen_on(struct addrinfo *where)
{
	int fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, where->ai_addr, where->ai_addrlen) && !listen(fd, SOMAXCONN) &&
	    !getsockname(fd, where->ai_addr, &where->ai_addrlen))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static void describe(struct endpoint *endpoint, const struct addrinfo *where)
{
	bool bracket = where->ai_family == AF_INET6;
	char host[64] = "", port[8] = "";

	getnameinfo(where->ai_addr, where->ai_addrlen, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(endpoint->url, sizeof(endpoint->url), "http://%s%s%s:%s/metrics",
		 bracket ? "[" : "", host, bracket ? "]" : "", port);
}

int endpoint_open(struct endpoint *endpoint, const char *address, struct fleet *fleet,
		  struct problem *problem)
{
	struct addrinfo *where = parse_address(address);
	int fd;

	if (!where)
		return problem_set(problem, -EINVAL,
				   "--listen takes PORT, IP:PORT or [IPv6]:PORT, not '%s'",
				   address);
	fd = listen_on(where);
	describe(endpoint, where);
	freeaddrinfo(where);
	if (fd < 0)
		return problem_set(problem, fd,
				   "cannot listen on %s: %s; choose another with --listen", address,
				   strerror(-fd));
	endpoint->daemon = MHD_start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, fleet,
		MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	if (!endpoint->daemon)
		return problem_set(problem, -EIO, "cannot start the HTTP server on %s", address);
	return 0;
}

void endpoint_close(struct endpoint *endpoint)
{
	MHD_stop_daemon(endpoint->daemon);
}
