#include "guest/gvisor/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "sys/file.h"

static int write_map(const char *path, uint32_t inner, uint32_t outer)
{
	char line[32];
	snprintf(line, sizeof(line), "%" PRIu32 " %" PRIu32 " 1\n", inner, outer);
	return file_set(AT_FDCWD, path, line);
}

int identity_map(uint32_t uid, uint32_t outer_uid, uint32_t gid, uint32_t outer_gid)
{
	/* gVisor has no such file, and needs none. */
	if (file_set(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 && errno != ENOENT)
		return -1;
	if (write_map("/proc/self/uid_map", uid, outer_uid) < 0)
		return -1;
	return write_map("/proc/self/gid_map", gid, outer_gid);
}
