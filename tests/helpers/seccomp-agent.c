/*
 * seccomp-agent SOCKET ERRNO
 * Prints the container process state that each connection brings, on one line, and fails every notified
 * call with ERRNO. SOCKET appears once it accepts connections.
 */
#include <err.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int listen_on(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if ((size_t)snprintf(address.sun_path, sizeof(address.sun_path), "%s~", path) >=
	    sizeof(address.sun_path))
		errx(1, "%s: too long for a socket", path);
	if (server < 0 || bind(server, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(server, 1) < 0 || rename(address.sun_path, path) < 0)
		err(1, "cannot listen on %s", path);
	return server;
}

/* Waits for the runtime to close the connection, as it must. */
static int receive_listener(int server)
{
	char state[65536];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec data = { state, sizeof(state) };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof(control)
	};
	int listener;

	int connection = accept4(server, NULL, NULL, SOCK_CLOEXEC);
	ssize_t length = connection < 0 ? -1 : recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
	if (length < 0)
		err(1, "cannot receive the state");
	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	if (!header || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof(listener)))
		errx(1, "the state does not come with exactly one descriptor");
	memcpy(&listener, CMSG_DATA(header), sizeof(listener));

	for (ssize_t more; (more = read(connection, state + length, sizeof(state) - (size_t)length)) > 0;)
		length += more;
	close(connection);
	dprintf(STDOUT_FILENO, "%.*s\n", (int)length, state);
	return listener;
}

static void answer(int listener, int number)
{
	struct seccomp_notif request = { 0 };

	/* Both fail if the caller has died meanwhile. */
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
		      &(struct seccomp_notif_resp){ .id = request.id, .error = -number });
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: seccomp-agent SOCKET ERRNO");
	struct pollfd watched[16] = { { listen_on(argv[1]), POLLIN, 0 } };

	for (nfds_t count = 1; poll(watched, count, -1) > 0;) {
		for (nfds_t i = 1; i < count; i++) {
			if (watched[i].revents & POLLIN)
				answer(watched[i].fd, (int)strtol(argv[2], NULL, 10));
			else if (watched[i].revents)
				watched[i].fd = -1;
		}
		if (watched[0].revents && count == sizeof(watched) / sizeof(*watched))
			errx(1, "too many connections");
		if (watched[0].revents)
			watched[count++] = (struct pollfd){ receive_listener(watched[0].fd), POLLIN, 0 };
	}
	err(1, "poll");
}
