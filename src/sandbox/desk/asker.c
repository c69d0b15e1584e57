#include "sandbox/desk/asker.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>

#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/number.h"

enum { MOST_ANCESTORS = 64 };

static pid_t find_parent(struct oci_arena *arena, int proc, pid_t pid)
{
	enum { PARENT = 4 };
	uint64_t fields[PARENT + 1];
	scoped_fd stat = procfs_open(proc, oci_format(arena, "%d/stat", pid), O_RDONLY);
	return stat < 0 || procfs_read_stat(stat, fields, PARENT + 1) < 0 ? 0 : (pid_t)fields[PARENT];
}

/* The line NSpid ends with the pid in the process's own namespace. */
static pid_t find_pid_inside(struct oci_arena *arena, int proc, pid_t pid)
{
	struct oci_text status;
	uint64_t inside = 0;
	if (procfs_read(arena, proc, oci_format(arena, "%d/status", pid), &status) < 0)
		return 0;
	const char *line = strstr(status.bytes, "\nNSpid:\t");
	if (!line)
		return 0;
	const char *last = (const char *)memrchr(line, '\t', strcspn(line + 1, "\n")) + 1;
	return number_scan(&last, INT_MAX, &inside) ? (pid_t)inside : 0;
}

pid_t desk_find_shepherd(struct oci_arena *arena, int proc, pid_t init, int client)
{
	struct ucred peer;
	if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0)
		return 0;
	pid_t pid = peer.pid;
	for (int step = 0; pid && step < MOST_ANCESTORS; step++) {
		pid_t parent = find_parent(arena, proc, pid);
		if (parent == init)
			return find_pid_inside(arena, proc, pid);
		pid = parent;
	}
	return 0;
}
