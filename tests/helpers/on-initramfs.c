/*
 * Usage: on-initramfs FOLDER... -- COMMAND [ARG]...
 * Runs COMMAND as on a host that never left its initramfs: in a mount namespace whose / is the kernel's first
 * mount, which has no parent. Each FOLDER of the old / appears there too, as a mount or as the link that it
 * is.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_FOLDERS = 32, DETACH = 2 };

static long must(long result, const char *what)
{
	if (result < 0 && errno != EEXIST)
		err(125, "%s", what);
	return result;
}

int main(int argc, char **argv)
{
	static char links[MAX_FOLDERS][PATH_MAX];
	long trees[MAX_FOLDERS] = { 0 };
	char **folders = argv + 1;
	int count = 0;
	must(unshare(CLONE_NEWNS), "unshare");
	must(syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "make / private");
	for (; count + 2 < argc && count < MAX_FOLDERS && strcmp(folders[count], "--") != 0; count++)
		if (readlink(folders[count], links[count], PATH_MAX - 1) < 0)
			trees[count] = must(syscall(SYS_open_tree, AT_FDCWD, folders[count],
						    OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE),
					    folders[count]);
	if (count + 2 >= argc || strcmp(folders[count], "--") != 0)
		errx(125, "usage: on-initramfs FOLDER... -- COMMAND [ARG]...");

	/* Entering a mount namespace leads to the top of its /: the first mount, once ours is gone. */
	int namespace = (int)must(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC), "open the namespace");
	must(syscall(SYS_umount2, "/", DETACH), "unmount /");
	must(setns(namespace, CLONE_NEWNS), "enter the namespace");
	for (int i = 0; i < count; i++) {
		must(*links[i] ? symlink(links[i], folders[i]) : mkdir(folders[i], 0755), folders[i]);
		if (!*links[i])
			must(syscall(SYS_move_mount, trees[i], "", AT_FDCWD, folders[i],
				     MOVE_MOUNT_F_EMPTY_PATH),
			     folders[i]);
	}
	execvp(folders[count + 1], folders + count + 1);
	err(125, "%s", folders[count + 1]);
}
