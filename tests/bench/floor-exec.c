/*
 * The kernel's share of an exec: the system calls that put a process in a running container, with no parsing,
 * state, checks or seccomp. A lower reference for timings, not a runtime and not safe.
 *
 * Usage: floor-exec PID CGROUP        (runs /bin/true beside PID, whose linux.cgroupsPath is CGROUP)
 */
#include <err.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ((call) < 0 ? err(1, "%s", #call) : (void)0)
#define COUNT(array) (sizeof(array) / sizeof *(array))

static int open_cgroup(const char *hierarchy, const char *cgroup, const char *file, int flags)
{
	char path[256];
	snprintf(path, sizeof path, "/sys/fs/cgroup/%s/%s/%s", hierarchy, cgroup, file);
	int fd = open(path, flags | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* These are the hierarchies of floor.c. The child inherits them. */
static void join_v1_cgroups(const char *cgroup)
{
	static const char *const hierarchies[] = { "cpu",     "cpuacct", "memory", "devices",
						   "freezer", "blkio",   "pids" };
	for (size_t i = 0; i < COUNT(hierarchies); i++)
		MUST(write(open_cgroup(hierarchies[i], cgroup, "tasks", O_WRONLY), "0", 1));
}

int main(int argc, char **argv)
{
	struct clone_args args = { .exit_signal = SIGCHLD };
	struct statfs fs;
	int status = 1;

	if (argc != 3)
		errx(2, "usage: floor-exec PID CGROUP");
	MUST(statfs("/sys/fs/cgroup", &fs));
	if (fs.f_type == CGROUP2_SUPER_MAGIC) {
		args.flags = CLONE_INTO_CGROUP;
		args.cgroup = open_cgroup(".", argv[2], ".", O_PATH);
	} else {
		join_v1_cgroups(argv[2]);
	}
	int init = (int)syscall(SYS_pidfd_open, strtol(argv[1], NULL, 10), 0);
	MUST(setns(init, CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS));

	/* Joining a pid namespace affects only later children. */
	pid_t pid = (pid_t)syscall(SYS_clone3, &args, sizeof args);
	MUST(pid);
	if (pid == 0) {
		for (int cap = 0; prctl(PR_CAPBSET_DROP, cap) == 0; cap++)
			;
		execl("/bin/true", "true", NULL);
		err(127, "/bin/true");
	}
	waitpid(pid, &status, 0);
	return status != 0;
}
