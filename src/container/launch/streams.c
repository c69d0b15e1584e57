#include "container/launch/streams.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <termios.h>

#include "sys/fd.h"

bool streams_is_null(const struct stat *file)
{
	return S_ISCHR(file->st_mode) && file->st_rdev == makedev(MEM_MAJOR, 3);
}

bool streams_are_null(const struct streams *streams)
{
	struct stat st;
	for (size_t i = 0; i < STREAM_COUNT; i++)
		if (fstat(streams->fds[i], &st) < 0 || !streams_is_null(&st))
			return false;
	return true;
}

int streams_install(struct streams streams)
{
	/* A stream that has another's number is copied out of the way first, or it might be overwritten. */
	for (int i = 0; i < STREAM_COUNT; i++) {
		if (streams.fds[i] != i && streams.fds[i] < STREAM_COUNT)
			streams.fds[i] = fcntl(streams.fds[i], F_DUPFD_CLOEXEC, STREAM_COUNT);
		if (streams.fds[i] < 0)
			return -1;
	}
	for (int i = 0; i < STREAM_COUNT; i++)
		if (streams.fds[i] != i && dup2(streams.fds[i], i) < 0)
			return -1;
	return 0;
}

struct winsize streams_size(const struct streams *streams)
{
	struct winsize size = { 0 };
	for (size_t i = 0; i < STREAM_COUNT && !size.ws_row; i++)
		ioctl(streams->fds[i], TIOCGWINSZ, &size);
	return size;
}

bool streams_are_terminal(const struct streams *streams)
{
	return isatty(streams->fds[STREAM_INPUT]) && isatty(streams->fds[STREAM_OUTPUT]);
}

void streams_resize_terminal(const struct streams *streams, int terminal)
{
	struct winsize size = streams_size(streams);
	if (size.ws_row)
		ioctl(terminal, TIOCSWINSZ, &size);
}

int streams_fit_terminal(const struct streams *streams, int terminal, struct error *err)
{
	struct termios modes;
	struct winsize configured;
	if (fcntl(terminal, F_SETFL, O_NONBLOCK) < 0 || ioctl(terminal, TIOCGWINSZ, &configured) < 0 ||
	    tcgetattr(terminal, &modes) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot set up the terminal");
	if (!configured.ws_row)
		streams_resize_terminal(streams, terminal);

	if (streams_are_terminal(streams))
		return 0;
	modes.c_oflag &= ~(tcflag_t)ONLCR;
	if (tcsetattr(terminal, TCSANOW, &modes) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot set its modes");
	return 0;
}

int streams_make_screen(int terminal, struct winsize size)
{
	struct termios modes;
	if (ioctl(terminal, TIOCSWINSZ, &size) < 0 || tcgetattr(terminal, &modes) < 0)
		return -1;
	modes.c_oflag |= ONLCR;
	return tcsetattr(terminal, TCSANOW, &modes);
}

static bool is_terminal(const struct statx *st)
{
	unsigned major = st->stx_rdev_major;
	return S_ISCHR(st->stx_mode) &&
	       (major == TTY_MAJOR || major == TTYAUX_MAJOR || major == UNIX98_PTY_SLAVE_MAJOR);
}

static const char *name_of(struct oci_arena *arena, int fd)
{
	struct statx st;
	if (statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_MNT_ID, &st) < 0)
		return "";
	unsigned long long inode = st.stx_ino;
	if (S_ISSOCK(st.stx_mode))
		return oci_format(arena, STREAM_NAME_SOCKET "%llu]", inode);
	if (is_terminal(&st))
		return oci_format(arena, STREAM_NAME_TERMINAL "%llx:%llx]",
				  (unsigned long long)makedev(st.stx_rdev_major, st.stx_rdev_minor),
				  (unsigned long long)makedev(st.stx_dev_major, st.stx_dev_minor));
	struct statfs fs;
	if (S_ISFIFO(st.stx_mode) && fstatfs(fd, &fs) == 0 && fs.f_type == PIPEFS_MAGIC)
		return oci_format(arena, STREAM_NAME_PIPE "%llu]", inode);
	return oci_format(arena, STREAM_NAME_FILE "%llx:%llx]", (unsigned long long)st.stx_mnt_id, inode);
}

struct oci_strings streams_name(struct oci_arena *arena, const struct streams *streams)
{
	struct oci_strings names = { oci_new(arena, const char *, STREAM_COUNT), STREAM_COUNT };
	for (size_t i = 0; i < STREAM_COUNT; i++)
		names.items[i] = name_of(arena, streams->fds[i]);
	return names;
}

void streams_hand_over(const struct streams *streams)
{
	struct stat st;
	for (size_t i = STREAM_INPUT; i <= STREAM_OUTPUT; i++)
		if (fstat(streams->fds[i], &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode)))
			fd_let_go(streams->fds[i]);
}
