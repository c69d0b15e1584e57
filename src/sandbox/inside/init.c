#include "sandbox/inside/init.h"

#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "container/child/folder_modes.h"
#include "container/child/tiny_init.h"
#include "libocispec/list.h"
#include "sandbox/inside/order.h"
#include "sandbox/inside/shepherd.h"
#include "sandbox/inside/sweep.h"
#include "sys/interrupt.h"
#include "sys/task.h"
#include "sys/unix_socket.h"

/* A command whose tree may still have processes. */
struct tree {
	int channel;    /* -1 in a free slot */
	pid_t shepherd; /* 0 once that has been lost: the rest of the tree is then below us, to be killed */
};

struct init {
	const struct resident_start *start;
	struct oci_arena arena;
	int signals;
	struct rlimit open_files; /* as it was before we raised it */
	struct OCI_LIST(struct tree) trees;
	bool has_lost_shepherd;
	unsigned sweeps; /* since then */
};

static _Noreturn void end_sandbox(const struct init *init, int signal_number)
{
	tiny_init_finish(init->start->channel, W_EXITCODE(0, signal_number), 0);
}

static void add_tree(struct init *init, struct tree tree)
{
	for_each(slot, init->trees)
		if (slot->channel < 0) {
			*slot = tree;
			return;
		}
	list_add(&init->arena, &init->trees, tree);
}

static void refuse_command(int channel)
{
	struct note note = { NOTE_FAILED };
	shepherd_fail_fork(&note.error);
	note_send(channel, &note, -1);
}

static void take_command(struct init *init)
{
	char byte = 0;
	scoped_fd channel = -1;
	ssize_t length = socket_receive(init->start->socket, &byte, 1, &channel, &(size_t){ 1 });
	if (length == 0)
		end_sandbox(init, SIGKILL);
	if (length < 0 || channel < 0)
		return;
	/* There is only one thread, so the page faults of resetting the C library's locks can be saved. */
	pid_t shepherd = _Fork();
	if (shepherd == 0)
		shepherd_run(channel, init->start->rlimits, init->open_files);
	if (shepherd < 0)
		refuse_command(channel);
	else
		add_tree(init, (struct tree){ fd_take(&channel), shepherd });
}

/*
 * Inside, a sender has a pid, so a stray `kill 1` does nothing. A command that lowers our limit on pending
 * signals can pass for the host, but it could end its own sandbox in other ways too.
 */
static void take_signal(const struct init *init)
{
	struct signalfd_siginfo info;
	if (read(init->signals, &info, sizeof(info)) != sizeof(info) || info.ssi_code != SI_USER ||
	    info.ssi_pid)
		return;
	int number = (int)info.ssi_signo;
	if (number == TINY_INIT_END)
		end_sandbox(init, SIGKILL);
	if (interrupt_asks_to_end(number))
		end_sandbox(init, number);
}

/* A command can stop or kill a shepherd, but only at the price of that shepherd's whole tree. */
static void take_shepherds_status(struct init *init, struct tree *tree, int status)
{
	if (WIFSTOPPED(status)) {
		kill(tree->shepherd, SIGKILL);
		return;
	}
	tree->shepherd = 0;
	if (status == 0)
		fd_drop(&tree->channel);
	else
		init->has_lost_shepherd = true;
}

/* Returns whether there may be more to reap. A stream of orphans must not keep us from our other work. */
static bool reap(struct init *init)
{
	enum { MOST_AT_ONCE = 256 };
	for (int count = 0; count < MOST_AT_ONCE; count++) {
		int status = 0;
		pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED);
		if (pid <= 0)
			return false;
		for_each(tree, init->trees)
			if (tree->shepherd == pid)
				take_shepherds_status(init, tree, status);
	}
	return true;
}

static bool is_shepherd(const void *context, pid_t pid)
{
	const struct init *init = context;
	for_each(tree, init->trees)
		if (tree->shepherd == pid)
			return true;
	return false;
}

/* If we cannot tell what is left, as after a command has lowered our rlimits, nothing may be left at all. */
static void kill_strays(struct init *init)
{
	int found = sweep(&init->sweeps, is_shepherd, init);
	if (found < 0)
		end_sandbox(init, SIGKILL);
	if (found)
		return;
	for_each(tree, init->trees)
		if (!tree->shepherd)
			fd_drop(&tree->channel);
	init->has_lost_shepherd = false;
	init->sweeps = 0;
}

static _Noreturn void serve(struct init *init)
{
	for (bool has_more_to_reap = false;;) {
		struct pollfd events[] = {
			{ init->signals, POLLIN },
			{ init->start->socket, POLLIN },
			{ init->start->listener, POLLIN },
		};
		int pause_ms = init->has_lost_shepherd ? SWEEP_PAUSE_MS : -1;
		if (poll(events, COUNT(events), has_more_to_reap ? 0 : pause_ms) < 0 && errno != EINTR)
			end_sandbox(init, SIGKILL);
		if (events[0].revents)
			take_signal(init);
		if (events[1].revents)
			take_command(init);
		if (events[2].revents)
			folder_modes_take_call(init->start->listener);
		has_more_to_reap = reap(init);
		if (init->has_lost_shepherd)
			kill_strays(init);
	}
}

static int check_proc(struct error *err)
{
	char self[8] = "";
	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 && strcmp(self, "1") == 0)
		return 0;
	suggest(err, "do not share or hide /proc");
	return fail(err, ERROR_CONFLICT, "a kept sandbox needs its own /proc, to find a command's processes");
}

int inside_init_run(const struct resident_start *start, struct error *err)
{
	if (check_proc(err) < 0)
		return -1;
	sigset_t all;
	sigfillset(&all);
	struct init init = { start, .signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (init.signals < 0 || sigprocmask(SIG_BLOCK, &all, NULL) < 0 || task_reset_actions() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals");
	/* Each command takes one descriptor. */
	if (fd_raise_limit(&init.open_files) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot raise the limit on descriptors");
	const int keep[] = { start->socket, start->channel, start->listener, init.signals };
	if (fd_close_others(STREAM_COUNT, keep, COUNT(keep)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot close the runtime's descriptors");
	serve(&init);
}
