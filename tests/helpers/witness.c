/*
 * The program of the differential suite's containers. It says what it finds, one "KEY<tab>VALUE" to a line.
 *
 *   witness ENDING PROBE...      prints the facts, then a line "end", and waits for SIGUSR1
 *   witness hook LOG STATUS      appends what a hook is given to LOG, and exits with STATUS
 *
 * ENDING is an exit status, or "crash". A PROBE is KIND:PATH, with a kind from the table at the end.
 * Devices are never opened and nothing is written: access(2) asks the mount and the device rules as well.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <termios.h>
#include <unistd.h>

static const char *outcome(long result)
{
	return result < 0 ? strerrorname_np(errno) : "ok";
}

static void print_stat(const char *path, int flags)
{
	struct stat st;
	char target[PATH_MAX] = "";

	if (fstatat(AT_FDCWD, path, &st, flags) < 0)
		printf("file %s\t%s\n", path, outcome(-1));
	else if (S_ISLNK(st.st_mode) && readlink(path, target, sizeof(target) - 1) > 0)
		printf("file %s\tlink to %s\n", path, target);
	else
		printf("file %s\tmode=%o owner=%u:%u device=%u:%u\n", path, st.st_mode, st.st_uid, st.st_gid,
		       major(st.st_rdev), minor(st.st_rdev));
}

static void probe_access(const char *path)
{
	printf("access %s\tread=%s", path, outcome(faccessat(AT_FDCWD, path, R_OK, AT_EACCESS)));
	int result = faccessat(AT_FDCWD, path, W_OK, AT_EACCESS);

	/* Where both apply, which of the two is reported does not matter. */
	printf(" write=%s\n", result < 0 && (errno == EROFS || errno == EACCES) ? "denied" : outcome(result));
}

static void probe_text(const char *path)
{
	char text[256] = "";
	int fd = open(path, O_RDONLY);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	text[strcspn(text, "\n")] = '\0';
	printf("text %s\t%s\n", path, length < 0 ? outcome(-1) : text);
	close(fd);
}

static int is_named(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static void print_names(const char *path)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_named, alphasort);

	printf("names %s\t%s", path, outcome(count));
	for (int i = 0; i < count; i++)
		printf(" %s", entries[i]->d_name);
	putchar('\n');
}

static void probe_path(const char *path)
{
	struct stat st;
	struct statfs fs;

	print_stat(path, 0);
	if (stat(path, &st) < 0 || statfs(path, &fs) < 0)
		return;
	probe_access(path);
	/* What the kernel's own filesystems hold changes from one moment to the next. */
	if (fs.f_type != TMPFS_MAGIC && fs.f_type != OVERLAYFS_SUPER_MAGIC)
		return;
	if (S_ISDIR(st.st_mode))
		print_names(path);
	else if (S_ISREG(st.st_mode))
		probe_text(path);
}

static void probe_entries(const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_named, alphasort);

	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, entries[i]->d_name);
		print_stat(path, AT_SYMLINK_NOFOLLOW);
		if (entries[i]->d_type != DT_LNK)
			probe_access(path);
	}
}

static void probe_touch(const char *path)
{
	printf("touch %s\t%s\n", path, outcome(utimensat(AT_FDCWD, path, NULL, 0)));
}

static void probe_mknod(const char *path)
{
	printf("mknod %s\t%s\n", path, outcome(mknod(path, S_IFCHR | 0600, makedev(60, 1))));
	unlink(path);
}

static void print_terminal(void)
{
	struct termios modes;
	struct winsize size;
	struct stat st;

	printf("terminal streams\t%d%d%d\n", isatty(0), isatty(1), isatty(2));
	if (tcgetattr(0, &modes) < 0 || ioctl(0, TIOCGWINSZ, &size) < 0 || fstat(0, &st) < 0)
		return;
	printf("terminal size\t%ux%u\n", size.ws_col, size.ws_row);
	printf("terminal modes\t%o %o %o\n", modes.c_iflag, modes.c_oflag, modes.c_lflag);
	printf("terminal node\tmode=%o owner=%u:%u\n", st.st_mode, st.st_uid, st.st_gid);
	printf("terminal controls\t%d\n", tcgetpgrp(0) == getpgrp());
}

static void print_self(void)
{
	const long who_process = 1;
	struct utsname names;
	char cwd[PATH_MAX];

	uname(&names);
	printf("uname\t%s %s %s\n", names.nodename, names.domainname, names.machine);
	printf("cwd\t%s\n", getcwd(cwd, sizeof(cwd)) ? cwd : outcome(-1));
	printf("first process\t%d\n", getpid() == 1);
	printf("session leader\t%d\n", getsid(0) == getpid());
	printf("io priority\t%ld\n", syscall(SYS_ioprio_get, who_process, 0L));
	/* A call that nothing else here makes, for seccomp profiles to refuse. */
	printf("sysinfo\t%s\n", outcome(syscall(SYS_sysinfo, NULL)));
	printf("descriptors\t");
	for (int fd = 0; fd < 64; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("%d ", fd);
	putchar('\n');
	printf("reopen output\t%s\n", outcome(faccessat(AT_FDCWD, "/proc/self/fd/1", W_OK, AT_EACCESS)));
	print_terminal();
}

static const char *on_one_line(char *text)
{
	for (char *newline; (newline = strchr(text, '\n'));)
		*newline = ' ';
	return text;
}

static int act_as_hook(const char *name, const char *log, const char *status)
{
	char state[8192] = "";
	char cwd[PATH_MAX];
	struct utsname names;

	if (!fread(state, 1, sizeof(state) - 1, stdin) || !freopen(log, "a", stdout))
		return 99;
	uname(&names);
	printf("%s\t%s\t%s\tuid=%u host=%s sees-root=%d\t", name, on_one_line(state),
	       getcwd(cwd, sizeof(cwd)) ? cwd : outcome(-1), getuid(), names.nodename,
	       access("/image", F_OK) == 0);
	for (char **variable = environ; *variable; variable++)
		printf("%s ", on_one_line(*variable));
	putchar('\n');
	return (int)strtol(status, NULL, 10);
}

static int ending;

static void end(int number)
{
	(void)number;
	if (ending < 0)
		abort();
	_exit(ending);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *kind;
		void (*run)(const char *path);
	} probes[] = {
		{ "path:", probe_path },   { "entries:", probe_entries }, { "access:", probe_access },
		{ "touch:", probe_touch }, { "mknod:", probe_mknod },     { "text:", probe_text },
	};

	if (argc < 2)
		return 98;
	if (argc == 4 && strcmp(argv[1], "hook") == 0)
		return act_as_hook(argv[0], argv[2], argv[3]);
	ending = strcmp(argv[1], "crash") == 0 ? -1 : (int)strtol(argv[1], NULL, 10);
	signal(SIGUSR1, end);
	print_self();
	for (int i = 2; i < argc; i++)
		for (size_t at = 0; at < sizeof(probes) / sizeof(probes[0]); at++)
			if (strncmp(argv[i], probes[at].kind, strlen(probes[at].kind)) == 0)
				probes[at].run(argv[i] + strlen(probes[at].kind));
	puts("end");
	fflush(stdout);
	for (;;)
		pause();
}
