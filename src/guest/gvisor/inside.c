/* The agent's side of gVisor. */
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "guest/agent/root.h"
#include "guest/gvisor/bundle.h"
#include "guest/gvisor/identity.h"
#include "guest/gvisor/mounts.h"
#include "guest/gvisor/terminal.h"
#include "guest/gvisor/tree.h"
#include "sys/fd.h"

static const struct guest_spec *guest;
static int bundle_root = -1;

static int take_stream(struct oci_arena *arena, struct wall_stream *stream, struct error *err)
{
	(void)arena;
	stream->in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STREAM_COUNT);
	stream->out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STREAM_COUNT);
	if (stream->in < 0 || stream->out < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take the stream to the monitor");
	fd_let_go(STDIN_FILENO);
	fd_let_go(STDOUT_FILENO);
	return 0;
}

static int prepare(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	guest = spec;
	mode_t mask = umask(0);
	if (mounts_make_view(arena, spec, err) < 0 || tree_set_up(spec->pids, err) < 0)
		return -1;
	umask(mask);
	bundle_root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (bundle_root < 0 || chdir(BUNDLE_VIEW) < 0 || chroot(".") < 0 ||
	    setresuid(IDENTITY_AGENT, 0, IDENTITY_AGENT) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot enter the view in the guest");
	return 0;
}

/*
 * A process whose root has been changed cannot make a user namespace. So this one leaves the view to make its
 * own, and once it is back, no command can get a capability again. identity.h has the reason for the
 * namespace.
 */
static int become_command(const char *view)
{
	if (setresuid(0, 0, 0) < 0 || fchdir(bundle_root) < 0 || chroot(".") < 0 || chdir(view) < 0)
		return -1;
	if (unshare(CLONE_NEWUSER) < 0 || chroot(".") < 0 || prctl(PR_SET_DUMPABLE, 1L, 0L, 0L, 0L) < 0)
		return -1;
	return identity_map(guest->uid, 0, guest->gid, 0);
}

static int enter_tree(const struct wall_tree *tree, struct error *err)
{
	if (tree_enter(tree, err) < 0)
		return -1;
	if (become_command(tree->own_view ? tree->own_view : BUNDLE_VIEW) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the command's user namespace in the guest");
	return 0;
}

static int add_terminal(struct oci_arena *arena, struct wall_tree *tree, int terminal, struct error *err)
{
	tree->own_view = oci_format(arena, "." BUNDLE_SCRATCH "/%s", tree->folder);
	if (terminal_make_view(arena, bundle_root, tree->own_view, terminal) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot give the command its /dev/tty in the guest");
	return 0;
}

static void remove_tree(struct wall_tree *tree)
{
	if (tree->own_view)
		terminal_remove_view(bundle_root, tree->own_view);
	tree_remove(tree);
}

/* gVisor writes and maps the host's files directly, so there is nothing to write back. */
static void conclude_tree(struct wall_tree *tree, struct note *end)
{
	(void)tree;
	end->denials[DENIAL_SCRATCH_SIZE] = root_scratch_is_full(guest);
}

const struct wall_inside gvisor_inside = {
	.connect = take_stream,
	.prepare = prepare,
	.make_tree = tree_make,
	.add_terminal = add_terminal,
	.has_mute_terminals = true,
	.enter_tree = enter_tree,
	.kill_tree = tree_kill,
	.is_empty = tree_is_empty,
	.holds = tree_holds,
	.conclude_tree = conclude_tree,
	.remove_tree = remove_tree,
};
