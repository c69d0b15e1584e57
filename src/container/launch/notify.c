#include "container/launch/notify.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/unix_socket.h"

#define SOCKET NOTIFY_FOLDER "/notify.sock"
#define MOUNT_POINT "/run"

enum { MESSAGE_SIZE = 4096, BARRIER_WAIT_MS = 5000 };

void notify_add_to_config(const struct runtime *rt, const char *id, struct oci_config *config)
{
	const char **options = oci_new(rt->arena, const char *, 1);
	options[0] = "bind,ro,nosuid,nodev,noexec";
	struct oci_mount mount = {
		.destination = MOUNT_POINT "/" NOTIFY_FOLDER,
		.source = oci_format(rt->arena, "%s/%s/" NOTIFY_FOLDER, rt->root, id),
		.options = { options, 1 },
	};
	list_add(rt->arena, &config->mounts, mount);

	list_add(rt->arena, &config->process.env, "NOTIFY_SOCKET=" MOUNT_POINT "/" SOCKET);
}

int notify_listen(const struct container *container, struct error *err)
{
	/* A start that was killed may have left a socket behind. */
	unlinkat(container->dir, SOCKET, 0);
	scoped_fd socket = socket_bind(container->dir, SOCKET, SOCK_DGRAM);
	/* The container's user may be anyone, so anyone may write to it. */
	if (socket < 0 || fchmodat(container->dir, SOCKET, 0666, 0) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the container's notify socket");
	return fd_take(&socket);
}

int notify_make_folder(const struct container *container, struct error *err)
{
	if (mkdirat(container->dir, NOTIFY_FOLDER, 0755) < 0 ||
	    fchmodat(container->dir, NOTIFY_FOLDER, 0755, 0) < 0)
		return fail_errno(err, ERROR_SYSTEM,
				  "cannot make the folder for the container's notify socket");
	return 0;
}

static bool is_harmless(const char *line)
{
	static const char *const keys[] = { "READY=", "RELOADING=", "STOPPING=",      "STATUS=",
					    "ERRNO=", "WATCHDOG=",  "MONOTONIC_USEC=" };
	for (size_t i = 0; i < COUNT(keys); i++)
		if (strncmp(line, keys[i], strlen(keys[i])) == 0)
			return true;
	return false;
}

bool notify_forward(int socket, const char *path, pid_t main_pid)
{
	char text[MESSAGE_SIZE] = "";
	char kept[MESSAGE_SIZE + sizeof("MAINPID=2147483647\n")];
	char *end = kept;
	bool ready = false;
	recv(socket, text, sizeof(text) - 1, MSG_DONTWAIT);
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\r\n");
		ready |= strcmp(line, "READY=1") == 0;
		if (is_harmless(line))
			end += sprintf(end, "%s\n", line);
	}
	if (ready && main_pid)
		end += sprintf(end, "MAINPID=%d\n", main_pid);

	/* Like sd_notify itself, this is a courtesy: a manager that is not there is no reason to fail. */
	scoped_fd manager = end == kept ? -1 : socket_connect(path, SOCK_DGRAM);
	if (manager >= 0 && interrupt_wait(manager, POLLOUT) == 0)
		socket_send(manager, kept, (size_t)(end - kept), NULL, 0);
	return ready;
}

/*
 * systemd drops a message whose sender has exited, so we must stay until it has read ours. It closes the pipe
 * that comes with a barrier once it has read all earlier messages.
 */
static void await_delivery(const char *path)
{
	static const char barrier[] = "BARRIER=1";
	int ends[2];
	scoped_fd manager = socket_connect(path, SOCK_DGRAM);
	if (manager < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return;
	socket_send(manager, barrier, strlen(barrier), &ends[1], 1);
	close(ends[1]);
	fd_wait(ends[0], 0, BARRIER_WAIT_MS);
	close(ends[0]);
}

int notify_await_ready(int socket, const char *path, pid_t pid, int pidfd, struct error *err)
{
	struct pollfd events[] = { { socket, POLLIN }, { pidfd, POLLIN } };
	do {
		if (TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1)) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot wait for the container to get ready");
		if (!events[0].revents)
			return 0;
	} while (!notify_forward(socket, path, pid));
	await_delivery(path);
	return 0;
}
