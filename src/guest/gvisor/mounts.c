#include "guest/gvisor/mounts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "guest/gvisor/bundle.h"
#include "guest/gvisor/identity.h"
#include "guest/gvisor/repairs.h"
#include "sandbox/guest/gvisor.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

#define DEV BUNDLE_VIEW "/dev"

static int bind_on(const char *source, const char *target)
{
	return mount(source, target, NULL, MS_BIND, NULL);
}

static int cover(const char *path)
{
	return mount("tmpfs", path, "tmpfs", MS_RDONLY, "mode=555");
}

/* The folder belongs to an id other than the commands', so that they can add nothing. */
static int make_dev(void)
{
	static const struct {
		const char *path;
		unsigned major, minor;
	} nodes[] = {
		{ DEV "/null", 1, 3 },   { DEV "/zero", 1, 5 },    { DEV "/full", 1, 7 },
		{ DEV "/random", 1, 8 }, { DEV "/urandom", 1, 9 }, { DEV "/tty", 5, 0 },
	};
	static const struct oci_pair links[] = {
		{ DEV "/fd", "/proc/self/fd" },       { DEV "/stdin", "/proc/self/fd/0" },
		{ DEV "/stdout", "/proc/self/fd/1" }, { DEV "/stderr", "/proc/self/fd/2" },
		{ DEV "/ptmx", "pts/ptmx" },
	};
	if (mount("tmpfs", DEV, "tmpfs", 0, "mode=755,size=4096") < 0 ||
	    chown(DEV, IDENTITY_AGENT, IDENTITY_AGENT) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(nodes); i++)
		if (mknod(nodes[i].path, S_IFCHR | 0666, makedev(nodes[i].major, nodes[i].minor)) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(links); i++)
		if (symlink(links[i].value, links[i].key) < 0)
			return -1;
	if (mkdir(DEV "/shm", 0755) < 0 || mkdir(DEV "/pts", 0755) < 0)
		return -1;
	return bind_on("/dev/pts", DEV "/pts");
}

/* /tmp and /var/tmp are two folders of one tmpfs, so that one size limits both. */
static int make_scratch(struct oci_arena *arena, const struct guest_spec *spec)
{
	const char *options = oci_format(arena, "mode=1777,size=%" PRIu64, spec->scratch_size);
	if (mount("tmpfs", BUNDLE_SCRATCH, "tmpfs", MS_NODEV, options) < 0)
		return -1;
	for_each(folder, spec->scratch) {
		const char *target = oci_format(arena, BUNDLE_VIEW "%s", *folder);
		const char *part = oci_format(arena, BUNDLE_SCRATCH "/%zu", index_of(folder, spec->scratch));
		if (path_below(*folder, "/dev") ? mount("tmpfs", target, "tmpfs", MS_NODEV, options) < 0
						: mkdir(part, 01777) < 0 || bind_on(part, target) < 0)
			return -1;
	}
	return 0;
}

static int make_own_folders(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	if (bind_on("/proc", BUNDLE_VIEW "/proc") < 0 || bind_on("/sys", BUNDLE_VIEW "/sys") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount the guest's /proc and /sys");
	/* gVisor lets any process open another's descriptors. */
	if (cover(BUNDLE_VIEW "/proc/1/fd") < 0 || cover(BUNDLE_VIEW "/proc/1/task") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot hide the agent's descriptors");
	if (make_dev() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the guest's /dev");
	if (make_scratch(arena, spec) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the guest's scratch space");
	return 0;
}

static int make_mount_point(struct oci_arena *arena, const char *path, mode_t type)
{
	if (access(path, F_OK) == 0)
		return 0;
	if (S_ISDIR(type))
		return file_make_dirs(path, 0755);
	return file_make_dirs(path_folder(arena, path), 0755) < 0 ? -1 : mknod(path, S_IFREG | 0644, 0);
}

static int mount_share(struct oci_arena *arena, const struct oci_pair *share)
{
	const char *from = strcmp(share->value, GVISOR_WRITABLE) == 0 ? BUNDLE_WRITABLE : BUNDLE_READ_ONLY;
	const char *source = oci_format(arena, "%s%s", from, share->key);
	const char *target = oci_format(arena, BUNDLE_VIEW "%s", share->key);
	struct stat st;
	/* A mask may have hidden it. */
	if (lstat(source, &st) < 0)
		return errno == ENOENT ? 0 : -1;
	if (S_ISLNK(st.st_mode))
		return 0;
	return make_mount_point(arena, target, st.st_mode) < 0 ? -1 : bind_on(source, target);
}

static bool is_in_own_folder(const struct guest_spec *spec, const char *path)
{
	for_each(covered, spec->covered)
		if (path_below(path, *covered))
			return true;
	return false;
}

static int mount_shares(struct oci_arena *arena, const struct guest_spec *spec, bool in_own_folders,
			struct error *err)
{
	for_each(share, spec->settings)
		if (*share->key == '/' && is_in_own_folder(spec, share->key) == in_own_folders &&
		    mount_share(arena, share) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot show %s in the guest", share->key);
	return 0;
}

int mounts_make_view(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	if (bind_on(BUNDLE_READ_ONLY, BUNDLE_VIEW) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount the view in the guest");
	if (repairs_install(arena, err) < 0)
		return -1;
	if (mount_shares(arena, spec, false, err) < 0)
		return -1;
	if (make_own_folders(arena, spec, err) < 0)
		return -1;
	return mount_shares(arena, spec, true, err);
}
