#include "guest/monitor/outlets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>

#include "libocispec/list.h"
#include "sys/fd.h"

static void add(struct oci_arena *arena, struct outlets *outlets, struct outlet outlet,
		struct frame_descriptor descriptor)
{
	list_add(arena, &outlets->list, outlet);
	list_add(arena, &outlets->descriptors, descriptor);
}

static void add_copy(struct oci_arena *arena, struct outlets *outlets, int number, size_t original)
{
	add(arena, outlets, (struct outlet){ -1 },
	    (struct frame_descriptor){ number, DESCRIPTOR_COPY, original });
}

/* Two descriptors for one pipe or socket share their lanes, which keeps the order of their bytes. */
static const struct outlet *find_twin(const struct outlets *outlets, const struct stat *file)
{
	struct stat st;
	if (!S_ISFIFO(file->st_mode) && !S_ISSOCK(file->st_mode))
		return NULL;
	for_each(outlet, outlets->list)
		if (fstat(outlet->fd, &st) == 0 && st.st_dev == file->st_dev && st.st_ino == file->st_ino)
			return outlet;
	return NULL;
}

/* Each pipe was made by the keeper for the command alone, so nobody else shares its flags. */
void outlets_add(struct oci_arena *arena, struct outlets *outlets, int fd, int number)
{
	struct stat st = { 0 };
	fstat(fd, &st);
	const struct outlet *twin = find_twin(outlets, &st);
	if (twin) {
		close(fd);
		add_copy(arena, outlets, number, index_of(twin, outlets->list));
		return;
	}
	struct frame_descriptor descriptor = { number, DESCRIPTOR_SOCKET };
	if (!S_ISSOCK(st.st_mode))
		descriptor.kind =
			(fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? DESCRIPTOR_INPUT : DESCRIPTOR_OUTPUT;
	if (S_ISFIFO(st.st_mode))
		fcntl(fd, F_SETFL, O_NONBLOCK);
	descriptor.is_lent = descriptor.kind == DESCRIPTOR_INPUT && S_ISFIFO(st.st_mode);
	add(arena, outlets, (struct outlet){ fd, .is_file = S_ISREG(st.st_mode) }, descriptor);
}

static int make_raw(int terminal)
{
	struct termios modes;
	if (tcgetattr(terminal, &modes) < 0)
		return -1;
	cfmakeraw(&modes);
	return tcsetattr(terminal, TCSANOW, &modes);
}

int outlets_add_terminal(struct oci_arena *arena, struct outlets *outlets, struct winsize size,
			 struct error *err)
{
	enum { FLAGS = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC };
	scoped_fd master = open("/dev/ptmx", FLAGS);
	if (master < 0 && errno == ENOSPC)
		suggest(err, "end a command that has one: a sandbox has at most 64");
	if (master < 0 || unlockpt(master) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open a terminal");
	outlets->terminal = ioctl(master, TIOCGPTPEER, FLAGS);
	outlets->size = size;
	scoped_fd copy = outlets->terminal < 0 ? -1 : fcntl(outlets->terminal, F_DUPFD_CLOEXEC, 0);
	if (copy < 0 || make_raw(copy) < 0 || ioctl(copy, TIOCSWINSZ, &size) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the terminal");
	size_t original = outlets->list.count;
	add(arena, outlets, (struct outlet){ fd_take(&copy) },
	    (struct frame_descriptor){ STDIN_FILENO, DESCRIPTOR_TERMINAL });
	add_copy(arena, outlets, STDOUT_FILENO, original);
	add_copy(arena, outlets, STDERR_FILENO, original);
	return fd_take(&master);
}

void outlets_pass_size(struct outlets *outlets)
{
	struct winsize size;
	if (ioctl(outlets->terminal, TIOCGWINSZ, &size) < 0 ||
	    memcmp(&size, &outlets->size, sizeof(size)) == 0)
		return;
	outlets->size = size;
	link_send(outlets->link, FRAME_RESIZE, outlets->command, &size, sizeof(size));
}

/* Keys that were typed after a change of size could otherwise overtake the note of it. */
static void pass_size_first(void *context)
{
	outlets_pass_size(context);
}

void outlets_connect(struct outlets *outlets, struct lanes *lanes, uint64_t command)
{
	outlets->link = lanes->link;
	outlets->command = command;
	for_each(outlet, outlets->list) {
		size_t index = index_of(outlet, outlets->list);
		struct frame_descriptor descriptor = outlets->descriptors.items[index];
		uint64_t id = command + 1 + 2 * index;
		if (descriptor.kind == DESCRIPTOR_COPY)
			continue;
		if (descriptor.kind == DESCRIPTOR_INPUT) {
			lane_open_source(lanes, &outlet->input, id, fd_take(&outlet->fd), descriptor.is_lent);
			continue;
		}
		if (descriptor.kind != DESCRIPTOR_OUTPUT)
			lane_open_source(lanes, &outlet->input, id, fcntl(outlet->fd, F_DUPFD_CLOEXEC, 0),
					 false);
		lane_open_sink(lanes, &outlet->output, id + 1, fd_take(&outlet->fd), false);
		if (descriptor.kind == DESCRIPTOR_TERMINAL) {
			outlet->input.before_sending = pass_size_first;
			outlet->input.context = outlets;
		}
	}
}

int outlets_check_files(const struct outlets *outlets, struct error *err)
{
	for_each(outlet, outlets->list) {
		if (!outlet->is_file || !outlet->output.failure)
			continue;
		errno = outlet->output.failure;
		return fail_errno(err, ERROR_SYSTEM, "cannot write the command's output to descriptor %d",
				  outlets->descriptors.items[index_of(outlet, outlets->list)].number);
	}
	return 0;
}

void outlets_close(struct outlets *outlets)
{
	for_each(outlet, outlets->list) {
		fd_drop(&outlet->fd);
		lane_remove(&outlet->input);
		lane_remove(&outlet->output);
	}
	fd_drop(&outlets->terminal);
}
