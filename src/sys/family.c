#include "sys/family.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/number.h"

enum { HIGHEST_PID = 1 << 22 }; /* the kernel's ceiling */

static void add(struct family *family, uint64_t pid)
{
	family->bits[pid / CHAR_BIT] |= (uint8_t)(1U << pid % CHAR_BIT);
}

static bool has(const struct family *family, uint64_t pid)
{
	return pid <= HIGHEST_PID && family->bits[pid / CHAR_BIT] & 1U << pid % CHAR_BIT;
}

struct family family_of(struct oci_arena *arena, pid_t ancestor)
{
	struct family family = { oci_new(arena, uint8_t, HIGHEST_PID / CHAR_BIT + 1) };
	add(&family, (uint64_t)ancestor);
	return family;
}

/* *parent is 0 for a process that has gone, or that /proc hides from us. */
static int read_parent(int proc, uint64_t pid, uint64_t *parent)
{
	enum { PARENT = 4 };
	uint64_t fields[PARENT + 1] = { 0 };
	char path[32];
	snprintf(path, sizeof(path), "%d/stat", (int)pid);
	scoped_fd stat = openat(proc, path, O_RDONLY | O_CLOEXEC);
	bool is_read = stat >= 0 && procfs_read_stat(stat, fields, PARENT + 1) == 0;
	*parent = is_read ? fields[PARENT] : 0;
	return is_read || errno == ENOENT || errno == ESRCH || errno == EACCES || errno == EPERM ? 0 : -1;
}

static int read_listing(struct family *family, DIR *listing, bool (*adopt)(void *context, pid_t pid),
			void *context)
{
	for (int joined = 0;;) {
		errno = 0;
		const struct dirent *entry = readdir(listing);
		if (!entry)
			return errno ? -1 : joined;
		uint64_t pid = 0;
		uint64_t parent = 0;
		if (!number_parse(entry->d_name, HIGHEST_PID, &pid) || has(family, pid))
			continue;
		if (read_parent(dirfd(listing), pid, &parent) < 0)
			return -1;
		if (has(family, parent) && adopt(context, (pid_t)pid)) {
			add(family, pid);
			joined++;
		}
	}
}

int family_extend(struct family *family, int proc, bool (*adopt)(void *context, pid_t pid), void *context)
{
	scoped_fd folder = openat(proc, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = folder < 0 ? NULL : fdopendir(folder);
	if (!listing)
		return -1;
	fd_take(&folder);
	int joined = read_listing(family, listing, adopt, context);
	int cause = errno;
	closedir(listing);
	errno = cause;
	return joined;
}
