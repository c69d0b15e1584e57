/* Sends READY=1 to $NOTIFY_SOCKET, as a service under systemd does. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(void)
{
	static const char text[] = "READY=1\n";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (!path)
		errx(1, "NOTIFY_SOCKET is not set");
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd < 0 || sendto(fd, text, sizeof(text) - 1, 0, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "cannot send to %s", path);
	return 0;
}
