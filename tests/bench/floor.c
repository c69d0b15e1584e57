/*
 * The kernel's share of a container start: the system calls that a default bundle needs, with no parsing,
 * state, checks or seccomp. A lower reference for timings, not a runtime and not safe.
 *
 * Usage: floor ROOTFS        (runs /bin/true there)
 */
#include <err.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) ((call) < 0 ? err(1, "%s", #call) : (void)0)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define INERT (MS_NOSUID | MS_NODEV | MS_NOEXEC)

static const char *const v1_hierarchies[] = { "cpu",     "cpuacct", "memory", "devices",
					      "freezer", "blkio",   "pids" };
static char cgroups[COUNT(v1_hierarchies)][64];
static size_t cgroup_count;

static void make_cgroup(const char *hierarchy)
{
	char *path = cgroups[cgroup_count++];
	snprintf(path, sizeof *cgroups, "/sys/fs/cgroup/%s/floor-%d", hierarchy, getpid());
	MUST(mkdir(path, 0755));
}

/* A process that moves itself is spared the wait that moving another one costs. */
static void join_v1_cgroups(void)
{
	for (size_t i = 0; i < cgroup_count; i++) {
		char path[sizeof cgroups + 8];
		snprintf(path, sizeof path, "%s/tasks", cgroups[i]);
		int fd = open(path, O_WRONLY | O_CLOEXEC);
		MUST(write(fd, "0", 1));
	}
}

static void mount_at(const char *type, const char *target, unsigned long flags, const char *data)
{
	mkdir(target, 0755);
	MUST(mount(type, target, type, flags, data));
}

static void build_root(const char *rootfs)
{
	static const struct {
		const char *path;
		int major, minor;
	} devices[] = { { "dev/null", 1, 3 },   { "dev/zero", 1, 5 },    { "dev/full", 1, 7 },
			{ "dev/random", 1, 8 }, { "dev/urandom", 1, 9 }, { "dev/tty", 5, 0 } };
	static const char *const masked[] = { "proc/acpi",        "proc/asound",        "proc/kcore",
					      "proc/keys",        "proc/latency_stats", "proc/timer_list",
					      "proc/timer_stats", "proc/sched_debug",   "sys/firmware",
					      "proc/scsi" };
	static const char *const readonly[] = { "proc/bus", "proc/fs", "proc/irq", "proc/sys",
						"proc/sysrq-trigger" };
	struct stat st;

	MUST(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL));
	MUST(mount(rootfs, rootfs, NULL, MS_BIND | MS_REC, NULL));
	MUST(chdir(rootfs));
	mount_at("proc", "proc", 0, NULL);
	mount_at("tmpfs", "dev", MS_NOSUID, "mode=755,size=65536k");
	mount_at("devpts", "dev/pts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620");
	mount_at("tmpfs", "dev/shm", INERT, "mode=1777,size=65536k");
	mount_at("mqueue", "dev/mqueue", INERT, NULL);
	mount_at("sysfs", "sys", INERT | MS_RDONLY, NULL);
	for (size_t i = 0; i < COUNT(devices); i++)
		MUST(mknod(devices[i].path, S_IFCHR | 0666, makedev(devices[i].major, devices[i].minor)));
	for (size_t i = 0; i < COUNT(masked); i++)
		if (stat(masked[i], &st) == 0)
			MUST(S_ISDIR(st.st_mode) ? mount("tmpfs", masked[i], "tmpfs", MS_RDONLY, NULL)
						 : mount("dev/null", masked[i], NULL, MS_BIND, NULL));
	for (size_t i = 0; i < COUNT(readonly); i++)
		if (mount(readonly[i], readonly[i], NULL, MS_BIND | MS_REC, NULL) == 0)
			MUST(mount(NULL, readonly[i], NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));
	MUST(syscall(SYS_pivot_root, ".", "."));
	MUST(umount2(".", MNT_DETACH));
	MUST(mount(NULL, "/", NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));
}

int main(int argc, char **argv)
{
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC |
					    CLONE_NEWUTS };
	struct statfs fs;
	int status = 1;

	if (argc != 2)
		errx(2, "usage: floor ROOTFS");
	MUST(statfs("/sys/fs/cgroup", &fs));
	if (fs.f_type == CGROUP2_SUPER_MAGIC) {
		make_cgroup(".");
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = open(cgroups[0], O_PATH | O_CLOEXEC);
	} else {
		for (size_t i = 0; i < COUNT(v1_hierarchies); i++)
			make_cgroup(v1_hierarchies[i]);
	}

	pid_t pid = (pid_t)syscall(SYS_clone3, &args, sizeof args);
	if (pid == 0) {
		if (!(args.flags & CLONE_INTO_CGROUP))
			join_v1_cgroups();
		build_root(argv[1]);
		for (int cap = 0; prctl(PR_CAPBSET_DROP, cap) == 0; cap++)
			;
		execl("/bin/true", "true", NULL);
		err(127, "/bin/true");
	}
	if (pid > 0)
		waitpid(pid, &status, 0);
	while (cgroup_count)
		MUST(rmdir(cgroups[--cgroup_count]));
	return status != 0;
}
