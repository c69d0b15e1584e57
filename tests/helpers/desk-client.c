/*
 * A client of the keeper's desk (src/protocol/desk.h), well-behaved or not.
 *	desk-client ask LINE...	sends each line, with tabs for "|", and prints the answers
 *	desk-client raw		sends standard input, and prints the answer
 *	desk-client stall	takes every place with a silent connection, says so, and waits
 *	desk-client flood	asks for the status for ever, and reads no answer
 *	desk-client linger	sends a socket whose last close would block for an hour, says so, and waits
 */
#include <err.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int dial(void)
{
	struct sockaddr_un address = { AF_UNIX, "/run/cleat/socket" };
	int desk = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(desk, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "connect");
	return desk;
}

static void exchange(const char *bytes, size_t length)
{
	char answer[4096];
	int desk = dial();
	send(desk, bytes, length, MSG_NOSIGNAL);
	shutdown(desk, SHUT_WR);
	for (ssize_t got = 0; (got = read(desk, answer, sizeof(answer))) > 0;)
		fwrite(answer, 1, (size_t)got, stdout);
	close(desk);
}

static void ask(char *line)
{
	size_t length = strlen(line);
	for (char *bar = strchr(line, '|'); bar; bar = strchr(bar, '|'))
		*bar = '\t';
	line[length] = '\n';
	exchange(line, length + 1);
}

/* Its peer is never accepted, and so takes only a part of what is sent. */
static int make_lingering_socket(void)
{
	static const char filling[1 << 16];
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(3000),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, SOCK_STREAM, 0);
	int client = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(server, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(server, 1) < 0 ||
	    connect(client, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 3600 }, sizeof(struct linger)) < 0)
		err(1, "cannot make a connection");
	while (send(client, filling, sizeof(filling), MSG_DONTWAIT) > 0)
		continue;
	return client;
}

/* Silent connections take every place first, so that our own close comes before the keeper's read. */
static void send_lingering_socket(void)
{
	int silent[8];
	for (size_t i = 0; i < 8; i++)
		silent[i] = dial();
	int lingering = make_lingering_socket();
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = {
		{ .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS }
	};
	memcpy(CMSG_DATA(&control.header), &lingering, sizeof(lingering));
	char byte = 's';
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	if (sendmsg(dial(), &message, 0) < 0)
		err(1, "sendmsg");
	close(lingering);
	for (size_t i = 0; i < 8; i++)
		close(silent[i]);
}

static _Noreturn void flood(void)
{
	for (;;) {
		int desk = dial();
		send(desk, "status\n", strlen("status\n"), MSG_NOSIGNAL);
		close(desk);
	}
}

static _Noreturn void say_and_wait(void)
{
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	static char input[1 << 16];
	const char *mode = argc > 1 ? argv[1] : "";
	if (strcmp(mode, "ask") == 0) {
		for (int i = 2; i < argc; i++)
			ask(argv[i]);
	} else if (strcmp(mode, "raw") == 0) {
		exchange(input, fread(input, 1, sizeof(input), stdin));
	} else if (strcmp(mode, "stall") == 0) {
		for (int i = 0; i < 4; i++)
			dial();
		say_and_wait();
	} else if (strcmp(mode, "linger") == 0) {
		send_lingering_socket();
		say_and_wait();
	} else if (strcmp(mode, "flood") == 0) {
		flood();
	} else {
		errx(2, "unknown mode");
	}
	return 0;
}
