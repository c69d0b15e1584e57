#include "sandbox/guest/label.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sys/clock.h"
#include "sys/fd.h"

struct name {
	sa_family_t family;
	char zeros[2];
	pid_t label;
	uint64_t time; /* makes it unique: a guest that has only just booted may have no random numbers */
};

int label_connect(const char *path, pid_t label)
{
	struct name name = { AF_UNIX, .label = label, .time = clock_now_ns() };
	struct sockaddr_un peer = { AF_UNIX };
	snprintf(peer.sun_path, sizeof(peer.sun_path), "%s", path);
	scoped_fd fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (const struct sockaddr *)&name, sizeof(name)) < 0 ||
	    connect(fd, (const struct sockaddr *)&peer, sizeof(peer)) < 0)
		return -1;
	return fd_take(&fd);
}

pid_t label_read(int client)
{
	struct name name = { 0 };
	socklen_t size = sizeof(name);
	return getpeername(client, (struct sockaddr *)&name, &size) == 0 && size == sizeof(name) ? name.label
												 : 0;
}
