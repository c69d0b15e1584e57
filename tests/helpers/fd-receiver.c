/*
 * The other end of --console-socket and --pidfd-socket. SOCKET appears once it accepts connections.
 *
 *   fd-receiver console SOCKET          relays stdin and stdout to the terminal, until that closes
 *   fd-receiver pidfd SOCKET [SIGNAL]   prints the process's pid, sends it the signal with that
 *                                       number, and prints "exited" when it has
 */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static int accept_one(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if ((size_t)snprintf(address.sun_path, sizeof(address.sun_path), "%s~", path) >=
	    sizeof(address.sun_path))
		errx(1, "%s: too long for a socket", path);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0 || chmod(address.sun_path, 0666) < 0 ||
	    rename(address.sun_path, path) < 0)
		err(1, "cannot listen on %s", path);
	int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (connection < 0)
		err(1, "accept");
	return connection;
}

static int receive_fd(int connection)
{
	char name[4096];
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec data = { name, sizeof(name) };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof(control)
	};
	int fd;

	if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) < 0)
		err(1, "recvmsg");
	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	if (!header || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof(fd)))
		errx(1, "the message does not carry exactly one descriptor");
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

/* Returns 0 at the end of the input, which a terminal reports as an error. */
static int copy_some(int from, int to)
{
	char buffer[4096];
	ssize_t size = read(from, buffer, sizeof(buffer));

	return size > 0 && write(to, buffer, (size_t)size) == size;
}

static void relay_console(int terminal)
{
	struct pollfd watched[] = { { terminal, POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };

	if (!isatty(terminal))
		errx(1, "the descriptor is not a terminal");
	while (poll(watched, 2, -1) > 0) {
		if (watched[0].revents && !copy_some(terminal, STDOUT_FILENO))
			return;
		if (watched[1].revents && !copy_some(STDIN_FILENO, terminal))
			watched[1].fd = -1;
	}
	err(1, "poll");
}

static void print_pid(int pidfd)
{
	char line[256];

	snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", pidfd);
	FILE *info = fopen(line, "re");
	while (info && fgets(line, sizeof(line), info)) {
		if (strncmp(line, "Pid:\t", 5) == 0) {
			dprintf(STDOUT_FILENO, "%s", line + 5);
			fclose(info);
			return;
		}
	}
	errx(1, "the descriptor is not a pidfd");
}

static void follow_process(int pidfd, const char *signal_number)
{
	struct pollfd watched = { pidfd, POLLIN, 0 };

	print_pid(pidfd);
	if (signal_number &&
	    syscall(SYS_pidfd_send_signal, pidfd, strtol(signal_number, NULL, 10), 0L, 0L) < 0)
		err(1, "pidfd_send_signal");
	if (poll(&watched, 1, -1) < 0)
		err(1, "poll");
	puts("exited");
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "console") == 0)
		relay_console(receive_fd(accept_one(argv[2])));
	else if ((argc == 3 || argc == 4) && strcmp(argv[1], "pidfd") == 0)
		follow_process(receive_fd(accept_one(argv[2])), argv[3]);
	else
		errx(2, "usage: fd-receiver console SOCKET | pidfd SOCKET [SIGNAL]");
	return 0;
}
