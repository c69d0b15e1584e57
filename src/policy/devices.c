#include "policy/devices.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "policy/tree.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/path.h"
#include "sys/root.h"

enum { MAX_MAJOR = (1 << 12) - 1, MAX_MINOR = (1 << 20) - 1, UNMAPPED_ID = 65534 };

static const struct {
	const char *path;
	unsigned major, minor;
} default_devices[] = {
	{ "/dev/null", 1, 3 },   { "/dev/zero", 1, 5 },    { "/dev/full", 1, 7 },
	{ "/dev/random", 1, 8 }, { "/dev/urandom", 1, 9 }, { "/dev/tty", 5, 0 },
};

static const struct oci_pair standard_links[] = {
	{ "fd", "/proc/self/fd" },       { "stdin", "/proc/self/fd/0" }, { "stdout", "/proc/self/fd/1" },
	{ "stderr", "/proc/self/fd/2" }, { "core", "/proc/kcore" },      { "ptmx", "pts/ptmx" },
};

static int plan_device(struct oci_arena *arena, const struct oci_device *spec, size_t index,
		       struct device_plan *plan, struct error *err)
{
	static const struct name types[] = {
		{ "c", S_IFCHR }, { "b", S_IFBLK }, { "u", S_IFCHR }, { "p", S_IFIFO }, { 0 }
	};
	const struct name *type = names_convert(types, spec->type, err, "linux.devices[%zu].type", index);
	if (!type)
		return -1;
	if (!spec->path || *spec->path != '/')
		return fail_config(err, "linux.devices[%zu].path: an absolute path is required", index);
	if (type->value != S_IFIFO && (!spec->major.set || !spec->minor.set))
		return fail_config(err, "linux.devices[%zu]: major and minor are required", index);
	if (spec->major.value < 0 || spec->major.value > MAX_MAJOR)
		return fail_config(err, "linux.devices[%zu].major: expected 0 to %d", index, MAX_MAJOR);
	if (spec->minor.value < 0 || spec->minor.value > MAX_MINOR)
		return fail_config(err, "linux.devices[%zu].minor: expected 0 to %d", index, MAX_MINOR);

	*plan = (struct device_plan){
		.path = path_tidy(arena, spec->path),
		/* Engines leave the type bits in fileMode. */
		.mode = (mode_t)type->value |
			(spec->file_mode.set ? spec->file_mode.value & ACCESSPERMS : 0666),
		.number = type->value == S_IFIFO
				  ? 0
				  : makedev((unsigned)spec->major.value, (unsigned)spec->minor.value),
		.uid = spec->uid.value,
		.gid = spec->gid.value,
		.listed = true,
	};
	return 0;
}

int devices_plan(struct oci_arena *arena, const struct oci_linux *spec, struct devices_plan *plan,
		 struct error *err)
{
	plan->listed.items = oci_new(arena, struct device_plan, spec->devices.count);
	for_each(device, spec->devices) {
		if (plan_device(arena, device, plan->listed.count, &plan->listed.items[plan->listed.count],
				err) < 0)
			return -1;
		plan->listed.count++;
	}
	return 0;
}

static bool is_device(const struct statx *st, mode_t type, dev_t number)
{
	return (st->stx_mode & S_IFMT) == type && makedev(st->stx_rdev_major, st->stx_rdev_minor) == number;
}

static int open_if_device(const char *path, mode_t type, dev_t number)
{
	struct statx st;
	scoped_fd fd = open(path, O_PATH | O_CLOEXEC);
	return fd >= 0 && tree_stat(fd, &st) == 0 && is_device(&st, type, number) ? fd_take(&fd) : -1;
}

/* The container may know a device by another name than the host does. */
static int open_by_number(mode_t type, dev_t number)
{
	static const char key[] = "\nDEVNAME=";
	scoped_arena arena = { 0 };
	struct oci_text facts = { "", 0 };
	file_read(&arena, AT_FDCWD,
		  oci_format(&arena, "/sys/dev/%s/%u:%u/uevent", type == S_IFBLK ? "block" : "char",
			     major(number), minor(number)),
		  OCI_MAX_SIZE, &facts);
	const char *name = strstr(facts.bytes, key);
	if (!name)
		return -1;
	name += strlen(key);
	return open_if_device(oci_format(&arena, "/dev/%.*s", (int)strcspn(name, "\n"), name), type, number);
}

int devices_open_host(const char *path, mode_t type, dev_t number, struct error *err)
{
	int fd = open_if_device(path, type, number);
	if (fd >= 0 || (fd = open_by_number(type, number)) >= 0)
		return fd;
	return fail(err, ERROR_HOST, "the host has no device %u:%u to bind on %s", major(number),
		    minor(number), path);
}

/* Opens name in dir without following it, and makes an empty file there if there is nothing. */
static int open_mount_point(int dir, const char *name, struct statx *st)
{
	if (mknodat(dir, name, S_IFREG | 0644, 0) < 0 && errno != EEXIST)
		return -1;
	scoped_fd fd = openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 || tree_stat(fd, st) < 0 ? -1 : fd_take(&fd);
}

static int bind_node(int source, int target, uint64_t flags)
{
	scoped_fd tree = tree_clone_private(source, false, (struct mount_flags){ .set = flags });
	return tree < 0 ? -1 : tree_attach(tree, target);
}

static int device_create(int dir, const char *name, const struct device_plan *device, struct error *err)
{
	if (mknodat(dir, name, device->mode, device->number) == 0) {
		if ((device->uid || device->gid) &&
		    fchownat(dir, name, device->uid, device->gid, AT_SYMLINK_NOFOLLOW) < 0)
			return fail_errno(err, "cannot set the owner of %s", device->path);
		return 0;
	}
	/* EPERM: a user namespace may make no device, but may bind the host's. */
	struct statx st;
	scoped_fd target = errno == EEXIST || errno == EPERM ? open_mount_point(dir, name, &st) : -1;
	if (target < 0)
		return fail_errno(err, "cannot make %s", device->path);
	if (is_device(&st, device->mode & S_IFMT, device->number) ||
	    st.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return 0; /* it is there already, or mounts has put something in its place */
	/* An empty file is an earlier run's mount point. Careless image builds leave a full /dev/null. */
	if (!S_ISREG(st.stx_mode) || (device->listed && st.stx_size)) {
		suggest(err, "remove it from the image, or mount a tmpfs on /dev");
		return fail_config(err, "%s exists, and is not device %u:%u", device->path,
				   major(device->number), minor(device->number));
	}

	scoped_fd source = devices_open_host(device->path, device->mode & S_IFMT, device->number, err);
	if (source < 0)
		return -1;
	/*
	 * Read-only, so that chmod and chown cannot reach the host's node; writes to a device still work.
	 * CRIU has to chown an open /dev/tty, which is harmless where its owner is not mapped.
	 */
	bool harmless =
		device->number == makedev(5, 0) && tree_stat(source, &st) == 0 && st.stx_uid == UNMAPPED_ID;
	return bind_node(source, target, harmless ? 0 : MOUNT_ATTR_RDONLY) < 0
		       ? fail_errno(err, "cannot bind the host's %s", device->path)
		       : 0;
}

static bool is_listed(const struct devices_plan *plan, const char *path)
{
	for_each(device, plan->listed)
		if (strcmp(device->path, path) == 0)
			return true;
	return false;
}

static int create_defaults(const struct devices_plan *plan, int root, struct error *err)
{
	scoped_fd dev = root_make(root, "/dev", S_IFDIR);
	if (dev < 0)
		return fail_errno(err, "cannot make /dev");
	for (size_t i = 0; i < COUNT(default_devices); i++) {
		struct device_plan device = {
			.path = default_devices[i].path,
			.mode = S_IFCHR | 0666,
			.number = makedev(default_devices[i].major, default_devices[i].minor),
		};
		if (!is_listed(plan, device.path) &&
		    device_create(dev, basename(device.path), &device, err) < 0)
			return -1;
	}
	/* What is there stays: we never remove a name, as /dev may lead into a volume. */
	for (size_t i = 0; i < COUNT(standard_links); i++)
		if (symlinkat(standard_links[i].value, dev, standard_links[i].key) < 0 && errno != EEXIST)
			return fail_errno(err, "cannot make the link /dev/%s", standard_links[i].key);
	return 0;
}

static int create_listed(const struct devices_plan *plan, int root, struct error *err)
{
	for_each(device, plan->listed) {
		/* Privileged containers list the host's, which would hand out the host's terminals. */
		if (strcmp(device->path, "/dev/ptmx") == 0)
			continue;
		if (device->foreign)
			continue;
		const char *name = NULL;
		scoped_fd dir = root_make_parent(root, device->path, &name);
		if (dir < 0)
			return fail_errno(err, "linux.devices[%zu]: cannot make the folder of %s",
					  index_of(device, plan->listed), device->path);
		if (device_create(dir, name, device, err) < 0)
			return fail_within(err, "linux.devices[%zu]", index_of(device, plan->listed));
	}
	return 0;
}

int devices_create(const struct devices_plan *plan, int root, struct error *err)
{
	/* Modes are set at birth: a later chmod by name could be led elsewhere. */
	mode_t mask = umask(0);
	int result = !plan->foreign_dev && create_defaults(plan, root, err) < 0
			     ? -1
			     : create_listed(plan, root, err);
	umask(mask);
	return result;
}

int devices_bind_console(int root, int terminal, struct error *err)
{
	struct statx st;
	scoped_fd dev = root_open(root, "/dev", O_PATH | O_DIRECTORY);
	scoped_fd target = dev < 0 ? -1 : open_mount_point(dev, "console", &st);
	if (target >= 0 && S_ISLNK(st.stx_mode)) {
		suggest(err, "remove it from the image, or mount a tmpfs on /dev");
		return fail_config(err, "process.terminal: /dev/console is a symbolic link");
	}
	if (target < 0 || bind_node(terminal, target, 0) < 0)
		return fail_errno(err, "process.terminal: cannot bind the terminal on /dev/console");
	return 0;
}
