#include "sandbox/kept/door.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "container/container.h"
#include "container/state/keeper_lock.h"
#include "sys/unix_socket.h"

int door_open(int folder, struct error *err)
{
	scoped_fd door = socket_bind(folder, KEEPER_SOCKET, SOCK_SEQPACKET | SOCK_NONBLOCK);
	if (door < 0 || listen(door, SOMAXCONN) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER,
				  "cannot make the keeper's socket in the state folder");
	return fd_take(&door);
}

/*
 * A sandbox does not see its own state folder, but one with another --root might share it, and its commands
 * have our uid. They are in another user namespace, though. A process can hide its namespace, so one that
 * cannot be seen to be in ours is kept out. A pid of 0 is that of a process outside our pid namespace, and so
 * outside any sandbox that was started here.
 */
static bool may_be_sandboxed(int proc, pid_t pid)
{
	char path[32];
	struct stat ours;
	struct stat theirs;
	snprintf(path, sizeof(path), "%d/ns/user", pid);
	return pid && (fstatat(proc, path, &theirs, 0) < 0 || fstatat(proc, "self/ns/user", &ours, 0) < 0 ||
		       ours.st_ino != theirs.st_ino);
}

int door_accept(int door, int proc)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	scoped_fd client = accept4(door, NULL, NULL, SOCK_CLOEXEC);
	if (client < 0 || getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return -1;
	return peer.uid == geteuid() && !may_be_sandboxed(proc, peer.pid) ? fd_take(&client) : -1;
}

static int fail_closed(const char *name, bool was_killed, struct error *err)
{
	suggest(err, "make it anew with `cleat sandbox --keep %s`", name);
	return fail(err, ERROR_SANDBOX_CLOSED, "the sandbox %s has %s", name,
		    was_killed ? "ended, as its keeper was killed" : "been closed");
}

int door_fail_closed(struct runtime *rt, const char *name, struct error *err)
{
	scoped_container container = CONTAINER(rt, name);
	if (store_open(&container, STORE_ACT, &(struct error){ 0 }) < 0)
		return fail_closed(name, false, err);
	scoped_fd lock = keeper_lock_open(container.dir, ".");
	if (keeper_lock_is_free(lock, KEEPER_EXIT_MS))
		return fail_closed(name, container_discard_abandoned(&container), err);
	suggest(err, "call it as the user who made it, and from outside any sandbox or user namespace");
	return fail(err, ERROR_NOT_OWNER, "the keeper of %s has hung up on this process", name);
}

/* The lock waits for a sandbox that is still being made. */
static int find_sandbox(struct container *container, struct error *err)
{
	int result = container->rt->root_is_unclaimed ? store_fail_missing(container, err)
						      : store_open(container, STORE_LOCK_SHARED, err);
	if (result < 0 && err->code == ERROR_CONTAINER_NOT_FOUND) {
		suggest(err, "see `cleat list`, or make it with `cleat sandbox --keep %s`", container->id);
		error_set(err, ERROR_CONTAINER_NOT_FOUND, 0, NULL, "there is no sandbox %s", container->id);
		err->number = ENOENT;
	}
	if (result < 0 || store_unlock(container, err) < 0)
		return -1;
	if (container->record.kept)
		return 0;
	suggest(err, "use `cleat exec`");
	return fail(err, ERROR_STATE, "%s is not a kept sandbox", container->id);
}

int door_connect(struct runtime *rt, const char *name, struct error *err)
{
	scoped_container container = CONTAINER(rt, name);
	if (find_sandbox(&container, err) < 0)
		return -1;
	const char *path = oci_format(rt->arena, "/proc/self/fd/%d/" KEEPER_SOCKET, container.dir);
	int keeper = socket_connect(path, SOCK_SEQPACKET);
	int cause = errno;
	if (keeper >= 0)
		return keeper;
	if (container_discard_abandoned(&container))
		return fail_closed(name, true, err);
	if (cause == ECONNREFUSED || faccessat(container.dir, STORED_CONFIG, F_OK, 0) < 0)
		return door_fail_closed(rt, name, err);
	if (cause == ENOENT)
		return fail(err, ERROR_NOT_OWNER, "the sandbox %s is private to the program that made it",
			    name);
	errno = cause;
	return fail_errno(err, ERROR_SYSTEM, "cannot reach the keeper of %s", name);
}
