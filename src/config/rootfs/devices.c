#include "config/rootfs/devices.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "config/mount/tree.h"
#include "config/supervision.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

enum { MAX_MAJOR = (1 << 12) - 1, MAX_MINOR = (1 << 20) - 1 };

/* makedev cannot initialise a static table. For numbers below 256, this is what it returns. */
#define DEFAULT_DEVICE(path, major, minor) \
	{ \
		path, S_IFCHR | 0666, (major) << 8 | (minor) \
	}

static const struct device_plan default_devices[] = {
	DEFAULT_DEVICE("/dev/null", 1, 3),    DEFAULT_DEVICE("/dev/zero", 1, 5),
	DEFAULT_DEVICE("/dev/full", 1, 7),    DEFAULT_DEVICE("/dev/random", 1, 8),
	DEFAULT_DEVICE("/dev/urandom", 1, 9), DEFAULT_DEVICE("/dev/tty", 5, 0),
};

static const struct oci_pair standard_links[] = {
	{ "fd", "/proc/self/fd" },       { "stdin", "/proc/self/fd/0" }, { "stdout", "/proc/self/fd/1" },
	{ "stderr", "/proc/self/fd/2" }, { "ptmx", "pts/ptmx" },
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
	if (!spec->path || !*spec->path)
		return fail_at(err, ERROR_MISSING_VALUE, FIELD("linux.devices[%zu].path", index),
			       "a path is required");
	if (type->value != S_IFIFO && (!spec->major.set || !spec->minor.set))
		return fail_at(err, ERROR_MISSING_VALUE, FIELD("linux.devices[%zu]", index),
			       "major and minor are required");
	if (spec->major.value < 0 || spec->major.value > MAX_MAJOR)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("linux.devices[%zu].major", index),
			       "expected 0 to %d", MAX_MAJOR);
	if (spec->minor.value < 0 || spec->minor.value > MAX_MINOR)
		return fail_at(err, ERROR_INVALID_VALUE, FIELD("linux.devices[%zu].minor", index),
			       "expected 0 to %d", MAX_MINOR);

	*plan = (struct device_plan){
		.path = path_tidy(arena, spec->path),
		/* Engines leave the type bits in fileMode. */
		.mode = (mode_t)type->value | (spec->file_mode.set ? spec->file_mode.value & ALLPERMS : 0666),
		.number = type->value == S_IFIFO
				  ? 0
				  : makedev((unsigned)spec->major.value, (unsigned)spec->minor.value),
		.uid = spec->uid.value,
		.gid = spec->gid.value,
		.listed = true,
		.has_mode_or_owner = spec->file_mode.set || spec->uid.set || spec->gid.set,
	};
	return 0;
}

int devices_plan(struct oci_arena *arena, const struct oci_config *config, const struct host *host,
		 struct devices_plan *plan, struct error *err)
{
	const struct oci_linux *spec = &config->linux_;
	bool own_nodes = false;
	if (supervision_read_switch(&config->annotations, ANNOTATION_OWN_DEVICES, &own_nodes, err) < 0)
		return -1;
	plan->runtime_makes_nodes =
		!host->rootless && host_can(host, CAP_MKNOD) && host_can(host, CAP_SYS_ADMIN);
	for_each(device, spec->devices) {
		struct device_plan planned;
		if (plan_device(arena, device, index_of(device, spec->devices), &planned, err) < 0)
			return -1;
		planned.wants_own_node = own_nodes && planned.has_mode_or_owner;
		list_add(arena, &plan->listed, planned);
	}
	return 0;
}

const struct device_plan *devices_at(const struct devices_plan *plan, size_t index)
{
	if (index < plan->listed.count)
		return &plan->listed.items[index];
	index -= plan->listed.count;
	return index < COUNT(default_devices) ? &default_devices[index] : NULL;
}

/* Opens name in dir without following it, and makes an empty file there if there is nothing. */
static int open_mount_point(int dir, const char *name, mode_t mode, struct statx *st)
{
	if (mknodat(dir, name, S_IFREG | mode, 0) < 0 && errno != EEXIST)
		return -1;
	scoped_fd fd = openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 || tree_stat(fd, st) < 0 ? -1 : fd_take(&fd);
}

static int device_create(const struct devices_plan *plan, size_t index, const struct device_site *site,
			 int dir, const char *name, struct error *err)
{
	const struct device_plan *device = devices_at(plan, index);
	if (mknodat(dir, name, device->mode, device->number) == 0) {
		/* chown also clears any set-id bits, so a node with those gets it even if root owns it. */
		if ((device->uid || device->gid || device->mode & (S_ISUID | S_ISGID)) &&
		    fchownat(dir, name, device->uid, device->gid, AT_SYMLINK_NOFOLLOW) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot set the owner of %s", device->path);
		return 0;
	}
	/* EPERM: a user namespace may make no device. It may bind one, so we make a file to bind it on. */
	struct statx st;
	scoped_fd target = errno == EEXIST || errno == EPERM ? open_mount_point(dir, name, 0, &st) : -1;
	if (target < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make %s", device->path);
	if (devices_match(&st, device->mode & S_IFMT, device->number) ||
	    st.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return 0; /* the node exists already, or an entry of mounts has replaced it */
	/*
	 * An empty file is the mount point of an earlier run. A default device may also cover a file with
	 * content, as careless image builds leave one at /dev/null.
	 */
	if (!S_ISREG(st.stx_mode) || (device->listed && st.stx_size)) {
		suggest(err, "remove it from the image, or mount a tmpfs on /dev");
		return fail(err, ERROR_PATH_UNUSABLE, "%s exists, and is not device %u:%u", device->path,
			    major(device->number), minor(device->number));
	}
	return devices_bind(plan, index, site, dir, target, err);
}

/* Of several devices with one path, the first is made. */
static bool is_superseded(const struct devices_plan *plan, size_t index)
{
	const char *path = devices_at(plan, index)->path;
	for (size_t i = 0; i < index && i < plan->listed.count; i++)
		if (strcmp(plan->listed.items[i].path, path) == 0)
			return true;
	return false;
}

/* An existing name is left alone. We never remove one, as /dev may lead into a volume. */
static int make_link(int dev, const struct oci_pair *link, struct error *err)
{
	if (symlinkat(link->value, dev, link->key) < 0 && errno != EEXIST)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the link /dev/%s", link->key);
	return 0;
}

static int create_defaults(const struct devices_plan *plan, const struct device_site *site, struct error *err)
{
	scoped_fd dev = root_make(site->root, "/dev", S_IFDIR);
	if (dev < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make /dev");
	for (size_t i = plan->listed.count; devices_at(plan, i); i++)
		if (!is_superseded(plan, i) &&
		    device_create(plan, i, site, dev, basename(devices_at(plan, i)->path), err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(standard_links); i++)
		if (make_link(dev, &standard_links[i], err) < 0)
			return -1;
	static const struct oci_pair core = { "core", "/proc/kcore" }; /* not every kernel has it */
	return access(core.value, F_OK) == 0 ? make_link(dev, &core, err) : 0;
}

static int create_listed(const struct devices_plan *plan, const struct device_site *site, struct error *err)
{
	for (size_t i = 0; i < plan->listed.count; i++) {
		const struct device_plan *device = devices_at(plan, i);
		/* Privileged containers list the host's ptmx, which would hand out the host's terminals. */
		if (device->in_foreign_dev || strcmp(device->path, "/dev/ptmx") == 0 ||
		    is_superseded(plan, i))
			continue;
		const char *name = NULL;
		scoped_fd dir = root_make_parent(site->root, device->path, &name);
		if (dir < 0)
			return fail_errno_at(err, ERROR_SYSTEM, FIELD("linux.devices[%zu]", i),
					     "cannot make the folder of %s", device->path);
		if (device_create(plan, i, site, dir, name, err) < 0)
			return fail_within_field(err, FIELD("linux.devices[%zu]", i));
	}
	return 0;
}

int devices_create(const struct devices_plan *plan, const struct device_site *site, struct error *err)
{
	/* Each node is made with its final mode, as a link could redirect a later chmod by name. */
	mode_t mask = umask(0);
	int result = plan->foreign_dev ? 0 : create_defaults(plan, site, err);
	if (result == 0)
		result = create_listed(plan, site, err);
	umask(mask);
	return result;
}

int devices_bind_console(const struct devices_plan *plan, int root, int terminal, struct error *err)
{
	/* The mount would cover the host's own console, and go on doing so after the container has gone. */
	if (plan->dev_reaches_host)
		return 0;
	struct statx st;
	scoped_fd dev = root_open(root, "/dev", O_PATH | O_DIRECTORY);
	scoped_fd target = dev < 0 ? -1 : open_mount_point(dev, "console", 0644, &st);
	if (target < 0 && plan->foreign_dev && (errno == EACCES || errno == EROFS))
		return 0; /* a foreign /dev has no console, and we may not add one */
	if (target >= 0 && S_ISLNK(st.stx_mode)) {
		suggest(err, "remove it from the image, or mount a tmpfs on /dev");
		return fail_at(err, ERROR_UNSAFE, "process.terminal", "/dev/console is a symbolic link");
	}
	scoped_fd tree = target < 0 ? -1 : tree_clone_slave(terminal, false, (struct mount_flags){ 0 });
	if (tree < 0 || tree_attach(tree, target) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal",
				     "cannot bind the terminal on /dev/console");
	return 0;
}
