#include "sys/host.h"

#include <fcntl.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sys/fd.h"

#define OLDEST_KERNEL "5.12"

/*
 * The kernel gives the initial user namespace this fixed inode number. uid_map cannot tell them apart,
 * because a nested namespace may map every id to itself too.
 */
static const ino_t initial_user_namespace = 0xEFFFFFFD;

static int host_check_kernel(struct error *err)
{
	struct utsname names;
	if (uname(&names) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the kernel's version");
	if (strverscmp(names.release, OLDEST_KERNEL) >= 0)
		return 0;
	suggest(err, "upgrade the kernel");
	return fail(err, ERROR_HOST, "Linux %s is too old: cleat needs " OLDEST_KERNEL " or later",
		    names.release);
}

static int host_probe_user_namespace(int proc, struct host *host, struct error *err)
{
	/* On a kernel without user namespaces the file is missing, and st keeps this value. */
	struct stat st = { .st_ino = initial_user_namespace };
	if (fstatat(proc, "self/ns/user", &st, 0) < 0 && errno != ENOENT)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine /proc/self/ns/user");
	host->in_user_namespace = st.st_ino != initial_user_namespace;
	return 0;
}

static int host_probe_capabilities(struct host *host, struct error *err)
{
	cap_t held = cap_get_proc();
	if (!held)
		return fail_errno(err, ERROR_SYSTEM, "cannot read our own capabilities");
	host->capability_count = (unsigned)cap_max_bits();
	for (unsigned bit = 0; bit < host->capability_count && bit < 64; bit++) {
		cap_flag_value_t flag = CAP_CLEAR;
		if (cap_get_flag(held, (cap_value_t)bit, CAP_PERMITTED, &flag) == 0 && flag == CAP_SET)
			host->capabilities |= UINT64_C(1) << bit;
	}
	cap_free(held);
	return 0;
}

/* System containers mount their own boot id over this file, so procfs_open would refuse to open it. */
static int host_probe_boot(int proc, struct host *host, struct error *err)
{
	scoped_fd fd = openat(proc, "sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	if (fd < 0 && (errno == ENOENT || errno == EACCES))
		return 0;
	if (fd < 0 || read(fd, host->boot_id, sizeof(host->boot_id) - 1) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read /proc/sys/kernel/random/boot_id");
	host->boot_id[strspn(host->boot_id, "0123456789abcdef-")] = '\0';
	return 0;
}

int host_probe(int proc, struct host *host, struct error *err)
{
	*host = (struct host){ .uid = geteuid(), .gid = getegid() };
	if (host_check_kernel(err) < 0)
		return -1;
	if (host_probe_user_namespace(proc, host, err) < 0)
		return -1;
	if (host_probe_capabilities(host, err) < 0)
		return -1;
	if (host_probe_boot(proc, host, err) < 0)
		return -1;
	host->rootless = host->uid != 0 || host->in_user_namespace;
	return 0;
}
