/* The agent's part of the microVM, from the initramfs to the view. */
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "guest/agent/root.h"
#include "guest/microvm/device.h"
#include "guest/microvm/machine.h"
#include "guest/microvm/trees.h"
#include "guest/microvm/view_cache.h"
#include "sandbox/guest/microvm_settings.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/host.h"

enum { PLAIN = MS_NOSUID | MS_NODEV };

static const struct guest_spec *prepared;

static int connect_stream(struct oci_arena *arena, struct wall_stream *stream, struct error *err)
{
	/* The kernel's own hard limit is far below what a login gets. These are systemd's. */
	const struct rlimit open_files = { 1024, 524288 };
	if (setrlimit(RLIMIT_NOFILE, &open_files) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot raise the guest's limit on open files");
	stream->in = device_open_stream(arena, err);
	if (stream->in < 0)
		return -1;
	stream->out = fcntl(stream->in, F_DUPFD_CLOEXEC, 0);
	return stream->out < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot copy a descriptor") : 0;
}

/* The initramfs cannot be unmounted, so the view covers it. After a mere chroot, no user namespace could be
 * made. */
static int enter_view(struct error *err)
{
	if (mkdir(GUEST_VIEW, 0755) < 0 || mount(MACHINE_VIEW_TAG, GUEST_VIEW, "virtiofs", PLAIN, NULL) < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "the guest cannot mount the host's files");
	if (chdir(GUEST_VIEW) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
		return fail_errno(err, ERROR_SYSTEM, "the guest cannot change its root");
	return 0;
}

static int set_writable(const char *path, bool is_writable)
{
	return mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | PLAIN | (is_writable ? 0 : MS_RDONLY), NULL);
}

/*
 * A folder that is a mount on the host becomes one here as it is entered, with the flags of the one above. A
 * file does not. What the agent may not look up, no command can use either.
 */
static int mark_mount(struct oci_arena *arena, const struct oci_pair *setting)
{
	const char *path = setting->key;
	struct statx st;
	scoped_fd entered = open(oci_format(arena, "%s/.", path), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &st) < 0 || S_ISLNK(st.stx_mode))
		return 0;
	if (!(st.stx_attributes & STATX_ATTR_MOUNT_ROOT) && mount(path, path, NULL, MS_BIND, NULL) < 0)
		return -1;
	return set_writable(path, strcmp(setting->value, MICROVM_WRITABLE) == 0);
}

/* This only gives programs the errors that they expect. It is the host that keeps files from being written.
 */
static int mark_mounts(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	for_each(setting, spec->settings)
		if (microvm_is_mount(setting) && mark_mount(arena, setting) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot mount %s in the guest", setting->key);
	return 0;
}

static int prepare(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	prepared = spec;
	if ((spec->has_relay && device_raise_network(arena, err) < 0) || enter_view(err) < 0)
		return -1;
	if (set_writable("/", false) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the guest's root read-only");
	if (root_furnish(arena, spec, err) < 0 || mark_mounts(arena, spec, err) < 0)
		return -1;
	/* The RAM is little more than --memory, and a program may reserve far more than it uses. */
	if (file_set(AT_FDCWD, "/proc/sys/vm/overcommit_memory", "1") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot let the guest overcommit its memory");
	/* The kernel's threads are none of a command's business. */
	if (mount(NULL, "/proc", NULL, MS_REMOUNT | PLAIN | MS_NOEXEC, "hidepid=invisible") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the guest's /proc");
	return view_cache_prepare(spec, err) < 0 ? -1 : trees_prepare(arena, spec, err);
}

static struct wall_tree *make_tree(struct oci_arena *arena, uint64_t number,
				   const struct order_settings *settings, struct error *err)
{
	struct wall_tree *tree = trees_make(arena, number, settings, err);
	if (tree)
		view_cache_begin_command();
	return tree;
}

static void remove_tree(struct wall_tree *tree)
{
	trees_remove(tree);
	view_cache_end_command();
}

/*
 * The guest's kernel checks a file's mode before the host does. There, the caller's supplementary groups have
 * no name, and so their files show with the group of all that has none.
 */
static int enter_tree(const struct wall_tree *tree, struct error *err)
{
	const gid_t unnamed = OVERFLOW_ID;
	if (oci_map_get(&prepared->settings, MICROVM_KEY_GROUPS) && setgroups(1, &unnamed) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set the command's groups");
	return trees_enter(tree, err);
}

/* A process that runs on may have written to a mapped file. All else has reached the host already. */
static void conclude_tree(struct wall_tree *tree, struct note *end)
{
	sync();
	trees_measure(tree, end);
	end->denials[DENIAL_SCRATCH_SIZE] = root_scratch_is_full(prepared);
}

const struct wall_inside microvm_inside = {
	.connect = connect_stream,
	.prepare = prepare,
	.make_tree = make_tree,
	.enter_tree = enter_tree,
	.kill_tree = trees_kill,
	.is_empty = trees_is_empty,
	.holds = trees_holds,
	.conclude_tree = conclude_tree,
	.remove_tree = remove_tree,
};
