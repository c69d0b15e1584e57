#include "container/launch/pipes.h"

#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sys/fd.h"
#include "sys/procfs.h"

/* What pipes_make works with. */
struct plumbing {
	const struct process_plan *plan;
	bool in_user_namespace;
	int proc;
	const int *callers;
	struct stat files[STREAM_COUNT]; /* what the caller's streams lead to */
	struct pipes *ours, *theirs;
};

void pipes_close(struct pipes *pipes)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		fd_drop(&pipes->fds[i]);
	fd_drop(&pipes->input_file);
}

struct streams pipes_substitute(const struct pipes *pipes, struct streams streams)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (pipes->fds[i] >= 0)
			streams.fds[i] = pipes->fds[i];
	return streams;
}

void pipes_give_back(const struct pipes *ours, const struct streams *callers)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (ours->flags[i] >= 0)
			fcntl(callers->fds[i], F_SETFL, ours->flags[i]);
	/* If nothing was read, the position is left alone, as another process may have moved it. */
	off_t position = ours->input_file < 0 ? -1 : lseek(ours->input_file, 0, SEEK_CUR);
	if (position >= 0 && position != ours->input_start)
		lseek(callers->fds[STREAM_INPUT], position, SEEK_SET);
}

static bool is_same_file(const struct plumbing *work, enum stream a, enum stream b)
{
	return work->files[a].st_dev == work->files[b].st_dev &&
	       work->files[a].st_ino == work->files[b].st_ino;
}

static bool input_is_an_output(const struct plumbing *work)
{
	return is_same_file(work, STREAM_INPUT, STREAM_OUTPUT) ||
	       is_same_file(work, STREAM_INPUT, STREAM_ERRORS);
}

static bool is_terminal(const struct plumbing *work, enum stream which)
{
	return S_ISCHR(work->files[which].st_mode) && isatty(work->callers[which]);
}

int pipes_make_one(bool is_input, int *ours, int *theirs)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*ours = ends[is_input ? 1 : 0];
	*theirs = ends[is_input ? 0 : 1];
	/* The mode lets the container's user open /dev/stdin or /dev/stdout. */
	return fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? -1 : fchmod(*ours, is_input ? 0644 : 0622);
}

static int make_pipe(const struct plumbing *work, enum stream which, struct error *err)
{
	if (pipes_make_one(which == STREAM_INPUT, &work->ours->fds[which], &work->theirs->fds[which]) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for descriptor %d", which);
	return 0;
}

/* Opens a stream's file anew, which gives it flags of its own. It never gains access by that. */
static int reopen(const struct plumbing *work, enum stream which, int access)
{
	int flags = fcntl(work->callers[which], F_GETFL);
	if (flags < 0 || flags & O_PATH || ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != access))
		return -1;
	char path[32];
	snprintf(path, sizeof(path), "self/fd/%d", work->callers[which]);
	return procfs_follow(work->proc, path, access | O_NOCTTY);
}

static void pass_terminal(const struct plumbing *work, enum stream which)
{
	/* A terminal that is input and output stays open both ways, as a pager reads keys from either. */
	bool both_ways =
		which == STREAM_INPUT ? input_is_an_output(work) : is_same_file(work, which, STREAM_INPUT);
	int flags = fcntl(work->callers[which], F_GETFL);
	int one_way = which == STREAM_INPUT ? O_RDONLY : O_WRONLY;
	/* Opening /dev/ptmx or /dev/tty again could give another terminal. */
	if (major(work->files[which].st_rdev) != TTYAUX_MAJOR)
		work->theirs->fds[which] = reopen(work, which, both_ways ? flags & O_ACCMODE : one_way);
	if (work->theirs->fds[which] < 0)
		work->ours->flags[which] = flags;
}

/* Whether the process could open its input file for writing, as /proc/self/fd/0. */
static bool could_write_input(const struct plumbing *work)
{
	const struct stat *file = &work->files[STREAM_INPUT];
	/* Landlock leaves a memfd alone. */
	bool may_be_memfd = !file->st_nlink && fcntl(work->callers[STREAM_INPUT], F_GET_SEALS) >= 0;
	if (!may_be_memfd && landlock_guards_contents(&work->plan->landlock))
		return false;
	/* Outside a user namespace of its own, the process may be the host's root, or become that. */
	if (!work->in_user_namespace)
		return true;
	return file->st_uid != 0 || file->st_mode & (S_IWGRP | S_IWOTH);
}

/* A file stays a file if that is safe, so that the process can seek in it and map it. */
static bool pass_input_file(const struct plumbing *work)
{
	mode_t mode = work->files[STREAM_INPUT].st_mode;
	if ((!S_ISREG(mode) && !S_ISBLK(mode)) || could_write_input(work))
		return false;
	scoped_fd file = reopen(work, STREAM_INPUT, O_RDONLY);
	off_t start = lseek(work->callers[STREAM_INPUT], 0, SEEK_CUR);
	if (file < 0 || start < 0 || lseek(file, start, SEEK_SET) < 0)
		return false;
	work->ours->input_start = start;
	work->ours->input_file = fcntl(file, F_DUPFD_CLOEXEC, 0);
	if (work->ours->input_file < 0)
		return false;
	work->theirs->fds[STREAM_INPUT] = fd_take(&file);
	return true;
}

static int connect_input(const struct plumbing *work, struct error *err)
{
	const struct supervision_plan *plan = &work->plan->supervision;
	if (streams_is_null(&work->files[STREAM_INPUT]))
		return 0;
	/*
	 * If the input leads to the same place as the output, the process could write to it and so get round
	 * the output limit. Any terminal counts as that place, because one terminal has several names.
	 */
	bool terminal = is_terminal(work, STREAM_INPUT);
	if (plan->output_limit.set && (terminal || input_is_an_output(work)))
		return make_pipe(work, STREAM_INPUT, err);
	if (!plan->relay_streams)
		return 0;
	if (!terminal)
		return pass_input_file(work) ? 0 : make_pipe(work, STREAM_INPUT, err);
	pass_terminal(work, STREAM_INPUT);
	return 0;
}

static int connect_output(const struct plumbing *work, enum stream which, struct error *err)
{
	const struct supervision_plan *plan = &work->plan->supervision;
	if (plan->output_limit.set || (plan->relay_files && S_ISREG(work->files[which].st_mode)))
		return make_pipe(work, which, err);
	if (!plan->relay_streams || streams_is_null(&work->files[which]))
		return 0;
	if (!is_terminal(work, which))
		return make_pipe(work, which, err);
	pass_terminal(work, which);
	return 0;
}

static int connect_errors(const struct plumbing *work, struct error *err)
{
	int *theirs = work->theirs->fds;
	if (theirs[STREAM_OUTPUT] < 0 || !is_same_file(work, STREAM_OUTPUT, STREAM_ERRORS))
		return connect_output(work, STREAM_ERRORS, err);

	/* Two streams that go to one place share a pipe, which keeps their order. */
	theirs[STREAM_ERRORS] = fcntl(theirs[STREAM_OUTPUT], F_DUPFD_CLOEXEC, 0);
	if (theirs[STREAM_ERRORS] < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot share a pipe for the output");
	return 0;
}

int pipes_make(const struct process_plan *plan, bool in_user_namespace, int proc,
	       const struct streams *callers, struct pipes *ours, struct pipes *theirs, struct error *err)
{
	const struct supervision_plan *wanted = &plan->supervision;
	if (!wanted->output_limit.set && !wanted->relay_files && !wanted->relay_streams)
		return 0;
	struct plumbing work = {
		plan, in_user_namespace, proc, callers->fds, .ours = ours, .theirs = theirs
	};
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (fstat(callers->fds[i], &work.files[i]) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine the standard streams");

	if (connect_input(&work, err) < 0)
		return -1;
	if (connect_output(&work, STREAM_OUTPUT, err) < 0)
		return -1;
	return connect_errors(&work, err);
}
