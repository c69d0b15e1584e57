/* Device nodes for a container that may not make its own: the host's, or ones that the runtime makes. */
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "config/mount/tree.h"
#include "config/rootfs/devices.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/host.h"

#define MADE_NODE "node"

bool devices_match(const struct statx *st, mode_t type, dev_t number)
{
	return (st->stx_mode & S_IFMT) == type && makedev(st->stx_rdev_major, st->stx_rdev_minor) == number;
}

static int open_if_device(const char *path, mode_t type, dev_t number)
{
	struct statx st;
	scoped_fd fd = open(path, O_PATH | O_CLOEXEC);
	return fd >= 0 && tree_stat(fd, &st) == 0 && devices_match(&st, type, number) ? fd_take(&fd) : -1;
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

/* Walks /dev, for a host that has no sysfs or does not use the kernel's names for its nodes. */
static int search_dev(mode_t type, dev_t number)
{
	FTS *walk =
		fts_open((char *[]){ (char[]){ "/dev" }, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	if (!walk)
		return -1;
	int fd = -1;
	for (const FTSENT *entry = NULL; fd < 0 && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_DEFAULT && entry->fts_statp->st_rdev == number)
			fd = open_if_device(entry->fts_path, type, number);
	fts_close(walk);
	return fd;
}

int devices_open_host(const char *path, mode_t type, dev_t number, struct error *err)
{
	int fd = open_if_device(path, type, number);
	if (fd < 0)
		fd = open_by_number(type, number);
	if (fd < 0)
		fd = search_dev(type, number);
	if (fd >= 0)
		return fd;
	return fail(err, ERROR_HOST, "the host has no device %u:%u to bind on %s", major(number),
		    minor(number), path);
}

int devices_make_for(const struct device_plan *device, int proc, pid_t pid, struct error *err)
{
	scoped_arena arena = { 0 };
	uid_t uid = device->uid;
	gid_t gid = device->gid;
	if (idmap_find_owner(&arena, proc, pid, &uid, &gid, err) < 0)
		return -1;
	struct filesystem holder = { "tmpfs", .extra = { { "mode", "711" } }, .flags = MOUNT_ATTR_NOSUID };
	scoped_fd tree = tree_create(&holder, err);
	if (tree < 0)
		return -1;
	/*
	 * The device rules of the runtime's own cgroup may forbid the node. The child then gets an empty
	 * tmpfs.
	 */
	if (mknodat(tree, MADE_NODE, device->mode & S_IFMT, device->number) < 0)
		return errno == EPERM ? fd_take(&tree)
				      : fail_errno(err, ERROR_SYSTEM, "cannot make %s", device->path);
	if (fchmodat(tree, MADE_NODE, device->mode & ALLPERMS, 0) < 0 ||
	    fchownat(tree, MADE_NODE, uid, gid, 0) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set the owner of %s", device->path);
	return fd_take(&tree);
}

/* Returns 1 once a node from the runtime is on target, 0 if the runtime can make none, or -1. */
static int bind_made_node(const struct devices_plan *plan, size_t index, const struct device_site *site,
			  int dir, int target, struct error *err)
{
	if (!site->in_user_namespace || !plan->runtime_makes_nodes)
		return 0;
	const char *path = devices_at(plan, index)->path;
	scoped_fd holder = site->ask(site->context, index, err);
	if (holder < 0)
		return -1;
	scoped_fd node = openat(holder, MADE_NODE, O_PATH | O_CLOEXEC);
	if (node < 0)
		return errno == ENOENT
			       ? 0
			       : fail_errno(err, ERROR_SYSTEM, "cannot open the node made for %s", path);
	if (site->label && (fchdir(holder) < 0 || lsetxattr(MADE_NODE, "security.selinux", site->label,
							    strlen(site->label), 0) < 0))
		return fail_errno(err, ERROR_SYSTEM, "cannot give %s the mount label", path);

	/* Before Linux 6.15 only an attached mount can be cloned, so the tmpfs covers dir for a moment. */
	scoped_fd tree = tree_attach(holder, dir) < 0
				 ? -1
				 : tree_clone_private(node, false, (struct mount_flags){ 0 });
	if (tree < 0 || tree_detach(holder) < 0 || tree_attach(tree, target) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot bind the node made for %s", path);
	return 1;
}

/*
 * Whether the container's root could chmod or chown this node of the host's. It can if its user namespace
 * maps the owner. stat cannot tell, as OVERFLOW_ID may also be a mapped id. So we try to set the node's
 * access time to its present value, which the kernel allows only to someone with that power.
 */
static bool container_could_change(int node)
{
	struct stat st;
	if (fstat(node, &st) < 0 || st.st_uid != OVERFLOW_ID)
		return true;
	const struct timespec times[] = { st.st_atim, { .tv_nsec = UTIME_OMIT } };
	return utimensat(node, "", times, AT_EMPTY_PATH) == 0 || errno != EPERM;
}

static bool is_open_to_all(int node)
{
	struct stat st;
	return fstat(node, &st) == 0 && st.st_mode & S_IROTH && st.st_mode & S_IWOTH;
}

int devices_bind(const struct devices_plan *plan, size_t index, const struct device_site *site, int dir,
		 int target, struct error *err)
{
	const struct device_plan *device = devices_at(plan, index);
	mode_t type = device->mode & S_IFMT;
	/*
	 * As with runc, the first choice is the host's node of the same name, with the host's mode and owner.
	 * A node that the container could change is bound only if the runtime can make no other.
	 */
	scoped_fd source = open_if_device(device->path, type, device->number);
	struct error absent = { 0 };
	if (source < 0 && !device->has_mode_or_owner)
		source = devices_open_host(device->path, type, device->number, &absent);
	bool changeable = source >= 0 && container_could_change(source);
	bool makes = source < 0 || changeable || device->wants_own_node;
	int made = makes ? bind_made_node(plan, index, site, dir, target, err) : 0;
	if (made != 0)
		return made < 0 ? -1 : 0;
	if (source < 0) {
		source = devices_open_host(device->path, type, device->number, err);
		if (source < 0)
			return -1;
		changeable = container_could_change(source);
	}
	if (device->wants_own_node && site->in_user_namespace && !is_open_to_all(source)) {
		suggest(err, "run cleat with CAP_MKNOD, or as a user who may open the device");
		return fail(err, ERROR_HOST, "cannot make a node for %s, and the host's is not open to all",
			    device->path);
	}

	/* A read-only mount stops chmod and chown on the host's node. Writes to the device still work. */
	scoped_fd tree = tree_clone_slave(source, false,
					  (struct mount_flags){ .set = changeable ? MOUNT_ATTR_RDONLY : 0 });
	if (tree < 0 || tree_attach(tree, target) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot bind the host's %s", device->path);
	return 0;
}
