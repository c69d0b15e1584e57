#include "sandbox/passed_fds.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "libocispec/list.h"
#include "sys/fd.h"

static bool is_open_on(int fd, const struct stat *file)
{
	struct stat st;
	return fstat(fd, &st) == 0 && st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

static int check_fd(const struct sandbox_value *value, int report, struct error *err)
{
	int fd = (int)value->number;
	struct stat st;
	bool is_open = fd != report && fstat(fd, &st) == 0;
	if (is_open && !S_ISCHR(st.st_mode) && is_open_on(report, &st)) {
		suggest(err, "send the report elsewhere, as the command could forge it");
		return fail_value(err, ERROR_CONFLICT, value, "descriptor %d leads to the report", fd);
	}
	/* Those that cleat has opened, or that another option has claimed, are close-on-exec. */
	if (!is_open || fcntl(fd, F_GETFD) & FD_CLOEXEC) {
		suggest(err, "have cleat inherit it, as with %d<FILE in a shell or pass_fds in Python", fd);
		return fail_value(err, ERROR_INVALID_VALUE, value, "descriptor %d is not open", fd);
	}
	/* With either, the command could open paths of the host. */
	if (S_ISDIR(st.st_mode) || fcntl(fd, F_GETFL) & O_PATH) {
		suggest(err, "share it with --ro or --rw");
		return fail_value(err, ERROR_UNSAFE, value, "descriptor %d is %s", fd,
				  S_ISDIR(st.st_mode) ? "a folder" : "only a path (O_PATH)");
	}
	return 0;
}

int passed_fds_plan(struct oci_arena *arena, struct sandbox_values chosen, int report, struct fd_list *fds,
		    struct error *err)
{
	for_each(value, chosen) {
		if (check_fd(value, report, err) < 0)
			return -1;
		if (!fd_list_has(*fds, (int)value->number))
			list_add(arena, fds, (int)value->number);
	}
	return 0;
}

static int access_of(int fd)
{
	return fcntl(fd, F_GETFL) & O_ACCMODE;
}

/* A command that gets both ends, as of make's jobserver, has nothing to gain, and needs the pipe itself. */
static bool is_one_end_of_pipe(int fd, struct fd_list fds)
{
	struct stat st;
	if (fstat(fd, &st) < 0 || !S_ISFIFO(st.st_mode) || access_of(fd) == O_RDWR)
		return false;
	for_each(other, fds)
		if (is_open_on(*other, &st) && access_of(*other) != access_of(fd))
			return false;
	return true;
}

static int read_socket_option(int fd, int name)
{
	int value = -1;
	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

bool passed_fds_is_stream(int fd, struct fd_list fds)
{
	struct stat st;
	if (fstat(fd, &st) < 0)
		return false;
	if (S_ISSOCK(st.st_mode))
		return read_socket_option(fd, SO_TYPE) == SOCK_STREAM &&
		       !read_socket_option(fd, SO_ACCEPTCONN);
	if (S_ISREG(st.st_mode) || streams_is_null(&st))
		return access_of(fd) != O_RDWR;
	return is_one_end_of_pipe(fd, fds);
}

static int stand_in(int fd, struct relay_side *side, struct error *err)
{
	scoped_fd theirs = -1;
	side->is_input = access_of(fd) == O_RDONLY;
	side->pipe = -1;
	side->callers = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (side->callers < 0 || pipes_make_one(side->is_input, &side->pipe, &theirs) < 0 ||
	    dup2(theirs, fd) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for descriptor %d", fd);
	return 0;
}

int passed_fds_open(struct oci_arena *arena, struct fd_list fds, struct relay_sides *sides, struct error *err)
{
	for_each(fd, fds) {
		if (!is_one_end_of_pipe(*fd, fds))
			continue;
		struct relay_side *side = oci_new(arena, struct relay_side, 1);
		list_add(arena, sides, side);
		if (stand_in(*fd, side, err) < 0)
			return -1;
	}
	return 0;
}

void passed_fds_let_go(struct fd_list fds)
{
	for_each(fd, fds)
		close(*fd);
}

void passed_fds_close(struct relay_sides *sides)
{
	for_each(side, *sides) {
		fd_drop(&(*side)->callers);
		fd_drop(&(*side)->pipe);
	}
}
