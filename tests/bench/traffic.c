/*
 * Both ends of the network benchmark. Neither copies what it receives, so that the proxy has the most to do.
 *
 * Usage: traffic serve
 *        traffic GET|PUT HOST PROXY|- THREADS CONNECTIONS BYTES
 * Each thread of the client makes that many connections to port 80 of HOST, one after another, and moves that
 * many bytes through each. PROXY is a host that takes CONNECT on port 3128. It prints the seconds taken.
 */
#include <err.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 64, HEAD_SIZE = 512, CHUNK_SIZE = 256 << 10 };

struct load {
	const char *method, *host;
	bool is_proxied;
	struct addrinfo *first_hop;
	long connections, bytes;
};

static void send_bytes(int connection, const char *bytes, size_t length)
{
	if (send(connection, bytes, length, MSG_NOSIGNAL) != (ssize_t)length)
		err(1, "send");
}

static void send_body(int connection, long length)
{
	static char zeros[CHUNK_SIZE];
	for (; length > 0; length -= CHUNK_SIZE)
		send_bytes(connection, zeros, length < CHUNK_SIZE ? (size_t)length : CHUNK_SIZE);
}

static void discard_body(int connection, long length)
{
	static char unwritten[CHUNK_SIZE];
	while (length > 0) {
		ssize_t received = recv(connection, unwritten, sizeof(unwritten), MSG_TRUNC);
		if (received <= 0)
			errx(1, "a connection has ended %ld bytes early", length);
		length -= received;
	}
}

/* Returns how many bytes of the body have come with the head. */
static long read_head(int connection, char head[HEAD_SIZE])
{
	for (size_t held = 0;;) {
		ssize_t received = recv(connection, head + held, HEAD_SIZE - 1 - held, 0);
		if (received <= 0)
			errx(1, "a connection has ended before its head");
		held += (size_t)received;
		head[held] = '\0';
		const char *end = strstr(head, "\r\n\r\n");
		if (end)
			return head + held - (end + strlen("\r\n\r\n"));
	}
}

/* The path of a request is the size of the body that goes up or down. A PUT is answered with one byte. */
static void *serve(void *listener)
{
	for (;;) {
		char head[HEAD_SIZE];
		int connection = accept(*(const int *)listener, NULL, NULL);
		if (connection < 0)
			err(1, "accept");
		long early = read_head(connection, head);
		long bytes = strtol(head + strlen("GET /"), NULL, 10);
		if (*head == 'P')
			discard_body(connection, bytes - early);
		send_body(connection, *head == 'P' ? 1 : bytes);
		close(connection);
	}
}

static int open_connection(const struct load *load)
{
	char head[HEAD_SIZE];
	int connection = socket(AF_INET, SOCK_STREAM, 0);
	if (connection < 0 ||
	    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    connect(connection, load->first_hop->ai_addr, load->first_hop->ai_addrlen) < 0)
		err(1, "connect");
	if (!load->is_proxied)
		return connection;
	snprintf(head, sizeof(head), "CONNECT %s:80 HTTP/1.1\r\nHost: %s:80\r\n\r\n", load->host, load->host);
	send_bytes(connection, head, strlen(head));
	read_head(connection, head);
	if (!strstr(head, " 200 "))
		errx(1, "the proxy has answered: %s", head);
	return connection;
}

static void *fetch(void *context)
{
	const struct load *load = context;
	long upload = *load->method == 'P' ? load->bytes : 0;
	char head[HEAD_SIZE];
	snprintf(head, sizeof(head), "%s /%ld HTTP/1.1\r\nHost: %s\r\nContent-Length: %ld\r\n\r\n",
		 load->method, load->bytes, load->host, upload);
	for (long i = 0; i < load->connections; i++) {
		int connection = open_connection(load);
		send_bytes(connection, head, strlen(head));
		send_body(connection, upload);
		discard_body(connection, upload ? 1 : load->bytes);
		if (recv(connection, &(char){ 0 }, 1, 0) != 0)
			errx(1, "a connection has not ended in order");
		close(connection);
	}
	return NULL;
}

static void run_threads(long count, void *(*work)(void *context), void *context)
{
	pthread_t threads[MOST_THREADS];
	for (long i = 0; i < count; i++)
		if (i == MOST_THREADS || pthread_create(&threads[i], NULL, work, context) != 0)
			errx(1, "cannot start %ld threads", count);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run_server(void)
{
	struct sockaddr_in any = { AF_INET, htons(80) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&any, sizeof(any)) < 0 ||
	    listen(listener, SOMAXCONN) < 0)
		err(1, "cannot listen");
	run_threads(MOST_THREADS, serve, &listener);
}

static void run_client(char **words)
{
	struct load load = {
		.method = words[0],
		.host = words[1],
		.is_proxied = strcmp(words[2], "-") != 0,
		.connections = strtol(words[4], NULL, 10),
		.bytes = strtol(words[5], NULL, 10),
	};
	const char *first_hop = load.is_proxied ? words[2] : load.host;
	struct addrinfo hints = { .ai_family = AF_INET };
	if (getaddrinfo(first_hop, load.is_proxied ? "3128" : "80", &hints, &load.first_hop) != 0)
		errx(1, "cannot resolve %s", first_hop);
	double start = now();
	run_threads(strtol(words[3], NULL, 10), fetch, &load);
	printf("%.6f\n", now() - start);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "serve") == 0)
		run_server();
	else if (argc == 7)
		run_client(argv + 1);
	else
		errx(2, "usage: traffic serve, or traffic GET|PUT HOST PROXY|- THREADS CONNECTIONS BYTES");
	return 0;
}
