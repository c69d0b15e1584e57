#include "config/lsm/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "config/mount/contents.h"
#include "libocispec/list.h"
#include "protocol/desk.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"
#include "sys/text/path_set.h"

enum { ABI_TRUNCATE = 3, ABI_SCOPES = 6, ABI_SOCKET_PATHS = 9 };

/* The kernel's values, which are newer than the oldest headers that we build with. */
enum {
	ACCESS_OF_ABI_2 = (1 << 14) - 1,
	ACCESS_TRUNCATE = 1 << 14,
	ACCESS_CONNECT = 1 << 16,
	SCOPE_ABSTRACT_SOCKETS = 1 << 0,
	SCOPE_SIGNALS = 1 << 1,
};
struct ruleset_attributes {
	uint64_t handled_files, handled_network, scopes;
};

enum {
	ACCESS_READ = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
	ACCESS_WRITE_FILE = LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE,
};

int landlock_plan(struct oci_arena *arena, const struct oci_config *config, struct landlock_plan *plan,
		  struct error *err)
{
	const char *text = oci_map_get(&config->annotations, ANNOTATION_LANDLOCK);
	if (!text)
		return 0;
	if (strcmp(text, "if-available") != 0) {
		suggest(err, "give if-available");
		return fail_at(err, ERROR_INVALID_VALUE, "annotations[\"" ANNOTATION_LANDLOCK "\"]",
			       "invalid value \"%s\"", text);
	}
	if (!config->process.no_new_privileges.value)
		return fail_at(err, ERROR_CONFLICT, "annotations[\"" ANNOTATION_LANDLOCK "\"]",
			       "needs process.noNewPrivileges");

	*plan = (struct landlock_plan){ .enabled = true };
	if (!config->root.readonly)
		list_add(arena, &plan->writable, "/");
	for_each(device, config->linux_.devices)
		if (device->path)
			list_add(arena, &plan->writable, path_collapse(arena, device->path));
	/* Connecting to a socket counts as writing, although its mount is read-only. */
	const char *doctor = oci_map_get(&config->annotations, ANNOTATION_DOCTOR);
	if (doctor)
		list_add(arena, &plan->writable,
			 path_from(arena, path_collapse(arena, doctor), DESK_SOCKET_NAME));
	return 0;
}

/* For a mount on the root, root.readonly has the last word. A sysfs stays closed whatever its options say. */
static bool is_writable(const struct mount_plan *mount)
{
	return strcmp(mount->destination, "/") != 0 && strcmp(mount->type, "sysfs") != 0 &&
	       !(mount_restrictions(mount).set & MOUNT_ATTR_RDONLY);
}

/* A later mount decides in the place of one that it covers, or to which it gives new flags. */
void landlock_add_mounts(struct oci_arena *arena, struct mount_plans mounts, struct landlock_plan *plan)
{
	struct oci_strings covered = { 0 };
	struct oci_strings changed = { 0 };
	struct oci_strings last_first = { 0 };
	for (size_t i = mounts.count; plan->enabled && i-- > 0;) {
		const struct mount_plan *mount = &mounts.items[i];
		const char *path = mount->destination;
		if (mount->kind == MOUNT_REMOUNT && !mount->names_flags)
			continue;
		if (is_writable(mount) && !path_set_has(changed, path) &&
		    !path_set_holding(covered, path, strlen(path)))
			list_add(arena, &last_first, path);
		path_set_add(arena, mount->kind == MOUNT_REMOUNT ? &changed : &covered, path);
	}
	while (last_first.count)
		list_add(arena, &plan->writable, last_first.items[--last_first.count]);
}

struct ruleset {
	int fd;
	uint64_t handled;
};

static int allow(const struct ruleset *rules, int fd, uint64_t access)
{
	struct landlock_path_beneath_attr rule = { access & rules->handled, fd };
	return (int)syscall(SYS_landlock_add_rule, rules->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int allow_path(const struct ruleset *rules, int root, const char *path, uint64_t access,
		      struct error *err)
{
	struct stat st;
	scoped_fd fd = root_open(root, path, O_PATH);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return 0; /* the process could not reach the path either */
	if (fd < 0 || fstat(fd, &st) < 0 ||
	    allow(rules, fd, S_ISDIR(st.st_mode) ? access : access & (ACCESS_WRITE_FILE | ACCESS_CONNECT)) <
		    0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a Landlock rule for %s", path);
	return 0;
}

/*
 * Opening /dev/stdin or its like opens the stream's file anew. This allows the access that the descriptor
 * has, and no more.
 */
static int allow_stream(const struct ruleset *rules, int fd, struct error *err)
{
	struct stat st;
	if (fstat(fd, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine descriptor %d", fd);
	int flags = fcntl(fd, F_GETFL);
	if (S_ISDIR(st.st_mode) || flags & O_PATH)
		return 0;
	uint64_t access = ((flags & O_ACCMODE) == O_WRONLY ? 0 : LANDLOCK_ACCESS_FS_READ_FILE) |
			  ((flags & O_ACCMODE) == O_RDONLY ? 0 : ACCESS_WRITE_FILE);
	/* EBADFD: a pipe or socket, which Landlock leaves alone. */
	if (allow(rules, fd, access) < 0 && errno != EBADFD)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a Landlock rule for descriptor %d", fd);
	return 0;
}

static int add_rules(const struct ruleset *rules, const struct landlock_plan *plan, struct fd_list passed,
		     struct error *err)
{
	scoped_fd root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || allow(rules, root, ACCESS_READ) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a Landlock rule for /");
	if (allow_path(rules, root, "/dev", ACCESS_WRITE_FILE, err) < 0)
		return -1;
	for_each(path, plan->writable)
		if (allow_path(rules, root, *path, rules->handled, err) < 0)
			return -1;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (allow_stream(rules, fd, err) < 0)
			return -1;
	for_each(fd, passed)
		if (allow_stream(rules, *fd, err) < 0)
			return -1;
	return 0;
}

long landlock_abi(void)
{
	return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

bool landlock_guards_contents(const struct landlock_plan *plan)
{
	return plan->enabled && landlock_abi() >= ABI_TRUNCATE;
}

/* rules->fd stays -1 if the kernel has no usable Landlock. */
static int begin_ruleset(struct ruleset *rules, struct error *err)
{
	long abi = landlock_abi();
	*rules = (struct ruleset){ -1 };
	if (abi < LANDLOCK_OLDEST_ABI)
		return 0;
	struct ruleset_attributes attributes = {
		.handled_files = ACCESS_OF_ABI_2 | (abi >= ABI_TRUNCATE ? ACCESS_TRUNCATE : 0) |
				 (abi >= ABI_SOCKET_PATHS ? ACCESS_CONNECT : 0),
		.scopes = abi >= ABI_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0,
	};
	rules->fd = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof(attributes), 0);
	rules->handled = attributes.handled_files;
	return rules->fd < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot make a Landlock ruleset") : 0;
}

static int enforce(int ruleset, struct error *err)
{
	if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot enforce Landlock");
	return 0;
}

int landlock_apply(const struct landlock_plan *plan, struct fd_list passed, struct error *err)
{
	struct ruleset rules = { -1 };
	if (plan->enabled && begin_ruleset(&rules, err) < 0)
		return -1;
	scoped_fd fd = rules.fd;
	if (fd < 0)
		return 0;
	return add_rules(&rules, plan, passed, err) < 0 ? -1 : enforce(fd, err);
}

static int allow_only(struct oci_strings paths, uint64_t access, struct error *err)
{
	struct ruleset rules;
	if (begin_ruleset(&rules, err) < 0)
		return -1;
	scoped_fd fd = rules.fd;
	if (fd < 0)
		return 0;
	for_each(path, paths) {
		scoped_fd file = open(*path, O_PATH | O_CLOEXEC);
		if (file >= 0 && allow(&rules, file, access) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make a Landlock rule for %s", *path);
	}
	return enforce(fd, err);
}

int landlock_allow_only_reading(struct oci_strings paths, struct error *err)
{
	return allow_only(paths, LANDLOCK_ACCESS_FS_READ_FILE, err);
}

int landlock_allow_only_using(struct oci_strings paths, struct error *err)
{
	return allow_only(paths, LANDLOCK_ACCESS_FS_READ_FILE | ACCESS_WRITE_FILE | ACCESS_CONNECT, err);
}
