#include "container/launch/pipes.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "sys/fd.h"

void pipes_close(struct pipes *pipes)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		fd_drop(&pipes->fds[i]);
}

struct streams pipes_substitute(const struct pipes *pipes, struct streams streams)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (pipes->fds[i] >= 0)
			streams.fds[i] = pipes->fds[i];
	return streams;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * If the input leads to the same place as the output, the process could write to it and so get round the
 * output limit. Any terminal counts as that place, because one terminal can be opened under several names.
 */
static int make_input_pipe(int input, const struct stat *output, const struct stat *errors,
			   struct pipes *ours, struct pipes *theirs, struct error *err)
{
	struct stat st;
	if (fstat(input, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine the standard streams");
	if (!is_same_file(&st, output) && !is_same_file(&st, errors) && !isatty(input))
		return 0;

	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for the input");
	theirs->fds[STREAM_INPUT] = ends[0];
	ours->fds[STREAM_INPUT] = ends[1];
	if (fcntl(ends[1], F_SETFL, O_NONBLOCK) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up a pipe for the input");
	return 0;
}

static int make_output_pipe(enum stream which, struct pipes *ours, struct pipes *theirs, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for the output");
	ours->fds[which] = ends[0];
	theirs->fds[which] = ends[1];
	/* The mode lets the container's user open /dev/stdout. */
	if (fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0 || fchmod(ends[1], 0622) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up a pipe for the output");
	return 0;
}

int pipes_make(const struct supervision_plan *plan, const struct streams *callers, struct pipes *ours,
	       struct pipes *theirs, struct error *err)
{
	bool limited = plan->output_limit.set;
	struct stat output;
	struct stat errors;
	if (!limited && !plan->relay_files)
		return 0;
	if (fstat(callers->fds[STREAM_OUTPUT], &output) < 0 ||
	    fstat(callers->fds[STREAM_ERRORS], &errors) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine the standard streams");

	if (limited && make_input_pipe(callers->fds[STREAM_INPUT], &output, &errors, ours, theirs, err) < 0)
		return -1;
	if ((limited || S_ISREG(output.st_mode)) && make_output_pipe(STREAM_OUTPUT, ours, theirs, err) < 0)
		return -1;
	if (!limited && !S_ISREG(errors.st_mode))
		return 0;
	if (!is_same_file(&output, &errors))
		return make_output_pipe(STREAM_ERRORS, ours, theirs, err);

	/* Two streams that go to one place share a pipe, which keeps their order. */
	theirs->fds[STREAM_ERRORS] = fcntl(theirs->fds[STREAM_OUTPUT], F_DUPFD_CLOEXEC, 0);
	if (theirs->fds[STREAM_ERRORS] < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot share a pipe for the output");
	return 0;
}
