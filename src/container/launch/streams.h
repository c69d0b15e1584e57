/* The standard streams that a caller gives to a container's process. They can be any three descriptors. */
#pragma once

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"

/* Each is also the number that the stream has in the container's process. */
enum stream { STREAM_INPUT, STREAM_OUTPUT, STREAM_ERRORS, STREAM_COUNT };

/*
 * The descriptors stay the caller's, and one may serve twice. Whichever they are, this process must have
 * something open on 0 to 2, so that no descriptor that the runtime opens takes one of those numbers.
 */
struct streams {
	int fds[STREAM_COUNT];
};
#define STREAMS_STANDARD ((struct streams){ { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO } })

/* Whether a stream's file is /dev/null, which has nothing to protect. */
bool streams_is_null(const struct stat *file);
bool streams_are_null(const struct streams *streams);

/* For the child: makes the streams its descriptors 0 to 2. Returns 0, or -1 with errno set. */
int streams_install(struct streams streams);

/*
 * Readies the master side of the process's terminal for a relay to the streams: it stops blocking, and gets a
 * size and line ends that suit them. Call it before the program starts.
 */
int streams_fit_terminal(const struct streams *streams, int terminal, struct error *err);

/* Makes it a terminal of this size, for a caller that draws it on a screen. Returns -1 with errno set. */
int streams_make_screen(int terminal, struct winsize size);

/* Whether a relay makes them a raw terminal, which unlike a file or a pipe needs carriage returns. */
bool streams_are_terminal(const struct streams *streams);

/* The size of the first stream that has one, or zeros. The second function gives it to the terminal. */
struct winsize streams_size(const struct streams *streams);
void streams_resize_terminal(const struct streams *streams, int terminal);

/*
 * CRIU's names for the streams, which the record keeps for a checkpoint. They are taken when the container is
 * made, because its processes may later move the streams to other descriptors. A stream that cannot be
 * examined has an empty name.
 */
struct oci_strings streams_name(struct oci_arena *arena, const struct streams *streams);

/* How those names begin. */
#define STREAM_NAME_PIPE "pipe:["
#define STREAM_NAME_SOCKET "socket:["
#define STREAM_NAME_TERMINAL "tty["
#define STREAM_NAME_FILE "file["

/*
 * Call it once copies have been passed on. It lets go of input and output that are pipes or sockets, as the
 * other end learns that the command has closed one only if that copy is the last.
 */
void streams_hand_over(const struct streams *streams);
