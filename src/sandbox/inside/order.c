#include "sandbox/inside/order.h"

#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <termios.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/unix_socket.h"

/*
 * The texts may be too long for a packet, so they come in a file, each with its zero byte: the working
 * folder, the arguments and the variables. That file is the first descriptor, and the streams and cgroups
 * follow.
 */
struct packet {
	struct order_settings settings;
	size_t arg_count;
	bool has_stream[STREAM_COUNT];
};

enum { MOST_FDS = 1 + STREAM_COUNT + CGROUP_MAX_HIERARCHIES };

static int write_texts(int file, const struct order *order)
{
	scoped_arena arena = { 0 };
	struct oci_strings texts = { 0 };
	list_add(&arena, &texts, order->cwd);
	for_each(text, order->args)
		list_add(&arena, &texts, *text);
	for_each(text, order->env)
		list_add(&arena, &texts, *text);
	size_t size = 0;
	for_each(text, texts)
		size += strlen(*text) + 1;
	char *bytes = oci_new(&arena, char, size);
	char *end = bytes;
	for_each(text, texts)
		end = stpcpy(end, *text) + 1;
	return fd_write_all(file, bytes, size) < 0 || lseek(file, 0, SEEK_SET) < 0 ? -1 : 0;
}

int order_send(int channel, const struct order *order, struct error *err)
{
	scoped_fd texts = memfd_create("order", MFD_CLOEXEC);
	struct packet packet = { order->settings, order->args.count };
	int fds[MOST_FDS] = { texts };
	size_t count = 1;
	for (size_t i = 0; i < STREAM_COUNT; i++) {
		packet.has_stream[i] = order->streams.fds[i] >= 0;
		if (packet.has_stream[i])
			fds[count++] = order->streams.fds[i];
	}
	for (size_t i = 0; i < order->cgroups.count; i++)
		fds[count++] = order->cgroups.tasks[i];
	if (texts < 0 || write_texts(texts, order) < 0 ||
	    (socket_send(channel, &packet, sizeof(packet), fds, count) < 0 && errno != EPIPE))
		return fail_errno(err, ERROR_SYSTEM, "cannot pass the command to the sandbox");
	return 0;
}

static void split_texts(struct oci_arena *arena, struct oci_text texts, size_t arg_count, struct order *order)
{
	order->cwd = texts.bytes;
	const char *end = texts.bytes + texts.length;
	for (const char *text = strchr(texts.bytes, '\0') + 1; text < end; text += strlen(text) + 1)
		list_add(arena, order->args.count < arg_count ? &order->args : &order->env, text);
}

int order_receive(struct oci_arena *arena, int channel, struct order *order, struct error *err)
{
	struct packet packet;
	struct oci_text texts;
	int fds[MOST_FDS] = { -1 };
	size_t count = MOST_FDS;
	if (fd_wait(channel, POLLIN, -1) < 0 ||
	    socket_receive(channel, &packet, sizeof(packet), fds, &count) != sizeof(packet) ||
	    file_read_fd(arena, fds[0], SIZE_MAX / 4, &texts) < 0)
		return fail_errno(err, ERROR_SYSTEM, "the sandbox cannot take the command");
	close(fds[0]);

	*order = (struct order){ .settings = packet.settings, .cgroups = CGROUP_ENTRY_NONE };
	split_texts(arena, texts, packet.arg_count, order);
	size_t next = 1;
	for (size_t i = 0; i < STREAM_COUNT; i++)
		order->streams.fds[i] = packet.has_stream[i] ? fds[next++] : -1;
	while (next < count && order->cgroups.count < CGROUP_MAX_HIERARCHIES)
		order->cgroups.tasks[order->cgroups.count++] = fds[next++];
	return 0;
}

bool note_send(int channel, const struct note *note, int fd)
{
	size_t size = note->type == NOTE_FAILED ? sizeof(*note) : offsetof(struct note, error);
	return socket_send(channel, note, size, &fd, fd >= 0) == 0;
}

struct note note_receive(int channel, int *fd)
{
	struct note note = { NOTE_HANG_UP };
	size_t count = 1;
	if (fd)
		*fd = -1;
	if (socket_receive(channel, &note, sizeof(note), fd, &count) <= 0)
		note.type = NOTE_HANG_UP;
	return note;
}

int order_set_up_terminal(int terminal, const struct order_settings *settings)
{
	struct termios modes;
	if (ioctl(terminal, TIOCSWINSZ, &settings->size) < 0 || tcgetattr(terminal, &modes) < 0)
		return -1;
	if (!settings->has_crlf)
		modes.c_oflag &= ~(tcflag_t)ONLCR;
	return tcsetattr(terminal, TCSANOW, &modes);
}
