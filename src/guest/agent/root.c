#include "guest/agent/root.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/text/names.h"

enum { PLAIN = MS_NOSUID | MS_NODEV, BYTES_PER_INODE = 4096 };

static int mount_new(const char *type, const char *path, unsigned long flags, const char *options,
		     struct error *err)
{
	if (mount(type, path, type, flags, options) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount the guest's %s", path);
	return 0;
}

static int mount_again(const char *source, const char *path, struct error *err)
{
	if (mount(source, path, NULL, MS_BIND, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot show %s in the guest", path);
	return 0;
}

static int make_folder(const char *path, mode_t mode, struct error *err)
{
	if (mkdir(path, mode) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the guest's %s", path);
	return 0;
}

static int fill_dev(struct error *err)
{
	static const struct {
		const char *path;
		unsigned major, minor;
	} nodes[] = {
		{ "/dev/null", 1, 3 },   { "/dev/zero", 1, 5 },    { "/dev/full", 1, 7 },
		{ "/dev/random", 1, 8 }, { "/dev/urandom", 1, 9 }, { "/dev/tty", 5, 0 },
	};
	static const struct oci_pair links[] = {
		{ "/dev/fd", "/proc/self/fd" },       { "/dev/stdin", "/proc/self/fd/0" },
		{ "/dev/stdout", "/proc/self/fd/1" }, { "/dev/stderr", "/proc/self/fd/2" },
		{ "/dev/ptmx", "pts/ptmx" },
	};
	for (size_t i = 0; i < COUNT(nodes); i++)
		if (mknod(nodes[i].path, S_IFCHR | 0666, makedev(nodes[i].major, nodes[i].minor)) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make the guest's %s", nodes[i].path);
	for (size_t i = 0; i < COUNT(links); i++)
		if (symlink(links[i].value, links[i].key) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make the guest's %s", links[i].key);
	return make_folder("/dev/pts", 0755, err) < 0 ? -1 : make_folder("/dev/shm", 0755, err);
}

static int mount_system(struct error *err)
{
	if (mount_new("proc", "/proc", PLAIN | MS_NOEXEC, NULL, err) < 0 ||
	    mount_new("sysfs", "/sys", PLAIN | MS_NOEXEC | MS_RDONLY, NULL, err) < 0)
		return -1;
	if (mount_new("tmpfs", "/dev", MS_NOSUID, "mode=755", err) < 0 || fill_dev(err) < 0)
		return -1;
	return mount_new("devpts", "/dev/pts", MS_NOSUID | MS_NOEXEC, "ptmxmode=0666,mode=0620", err);
}

static bool has_scratch(const struct guest_spec *spec, const char *path)
{
	for_each(own, spec->scratch)
		if (strcmp(*own, path) == 0)
			return true;
	return false;
}

/* The two become folders of the one tmpfs that is on /tmp, so that one size limits both. */
static int split_tmp(struct error *err)
{
	if (make_folder("/tmp/tmp", 01777, err) < 0 || make_folder("/tmp/var-tmp", 01777, err) < 0)
		return -1;
	return mount_again("/tmp/var-tmp", "/var/tmp", err) < 0 ? -1 : mount_again("/tmp/tmp", "/tmp", err);
}

static int mount_scratch(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	const char *options = oci_format(arena, "mode=1777,size=%" PRIu64 ",nr_inodes=%" PRIu64,
					 spec->scratch_size, spec->scratch_size / BYTES_PER_INODE);
	bool splits = has_scratch(spec, "/tmp") && has_scratch(spec, "/var/tmp");
	for_each(path, spec->scratch) {
		bool comes_from_tmp = splits && strcmp(*path, "/var/tmp") == 0;
		if (!comes_from_tmp && mount_new("tmpfs", *path, PLAIN, options, err) < 0)
			return -1;
	}
	return splits ? split_tmp(err) : 0;
}

/* What is made here is the commands' own, as it is in a sandbox of namespaces. */
static int make_place(const struct guest_spec *spec, const char *path, bool is_folder)
{
	if ((is_folder ? mkdir(path, 0755) : mknod(path, S_IFREG | 0644, 0)) < 0)
		return errno == EEXIST ? 0 : -1;
	return chown(path, spec->uid, spec->gid);
}

static int uncover(struct oci_arena *arena, const struct guest_spec *spec, const char *share, int fd,
		   struct error *err)
{
	struct stat st;
	char *path = oci_copy(arena, share, strlen(share));
	int result = fstat(fd, &st);
	for (char *slash = path; result == 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		result = make_place(spec, path, true);
	}
	if (result < 0 || make_place(spec, share, S_ISDIR(st.st_mode)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a place for %s in the guest", share);
	return mount_again(oci_format(arena, "/proc/self/fd/%d", fd), share, err);
}

/* O_DIRECTORY makes the kernel enter a folder that is another filesystem on the host. */
static int hold_covered(struct oci_arena *arena, const struct guest_spec *spec, struct fd_list *held,
			struct error *err)
{
	for_each(share, spec->covered) {
		int fd = open(*share, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0 && errno == ENOTDIR)
			fd = open(*share, O_PATH | O_CLOEXEC);
		if (fd < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot find %s in the guest", *share);
		list_add(arena, held, fd);
	}
	return 0;
}

static int mount_all(struct oci_arena *arena, const struct guest_spec *spec, struct fd_list held,
		     struct error *err)
{
	if (mount_system(err) < 0 || mount_scratch(arena, spec, err) < 0)
		return -1;
	for (size_t i = 0; i < held.count; i++)
		if (uncover(arena, spec, spec->covered.items[i], held.items[i], err) < 0)
			return -1;
	return 0;
}

int root_furnish(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	struct fd_list held = { 0 };
	mode_t before = umask(0);
	int result = hold_covered(arena, spec, &held, err);
	if (result == 0)
		result = mount_all(arena, spec, held, err);
	for_each(fd, held)
		close(*fd);
	umask(before);
	return result;
}

bool root_scratch_is_full(const struct guest_spec *spec)
{
	struct statvfs room;
	for_each(path, spec->scratch)
		if (statvfs(*path, &room) == 0 &&
		    ((room.f_blocks && !room.f_bavail) || (room.f_files && !room.f_favail)))
			return true;
	return false;
}
