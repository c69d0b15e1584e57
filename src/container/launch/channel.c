#include "container/launch/channel.h"

#include "sys/fd.h"
#include "sys/text/names.h"
#include "sys/unix_socket.h"

struct packet {
	enum message_type type;
	int value;
	uint64_t detail;
	struct error error; /* sent only with MESSAGE_ERROR */
};
enum { HEADER_SIZE = offsetof(struct packet, error) };

void message_close(struct message *message)
{
	while (message->fd_count)
		fd_drop(&message->fds[--message->fd_count]);
}

int message_fd(const struct message *message)
{
	return message->fd_count == 1 ? message->fds[0] : -1;
}

int message_expect(const struct message *message, enum message_type type, struct error *err)
{
	if (message->type == type)
		return 0;
	return fail(err, ERROR_SYSTEM, "the container's process sent message %d in place of %d",
		    message->type, type);
}

static int send_packet(int channel, const struct packet *packet, const int *fds, size_t count,
		       struct error *err)
{
	int result = count ? socket_send(channel, packet, HEADER_SIZE, fds, count)
			   : fd_write_all(channel, packet, HEADER_SIZE);
	if (result < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot talk to the other half of the runtime");
	return 0;
}

int channel_send(int channel, enum message_type type, int value, const int *fds, size_t count,
		 struct error *err)
{
	return send_packet(channel, &(struct packet){ type, value }, fds, count, err);
}

void channel_send_ended(int channel, int status, uint64_t max_rss)
{
	send_packet(channel, &(struct packet){ MESSAGE_ENDED, status, max_rss }, NULL, 0,
		    &(struct error){ 0 });
}

void channel_send_error(int channel, const struct error *err)
{
	struct packet packet = { MESSAGE_ERROR, .error = *err };
	fd_write_all(channel, &packet, sizeof(packet));
}

int channel_receive(int channel, bool with_fds, struct message *message, struct error *err)
{
	struct packet packet = { MESSAGE_CLOSED };
	message->fd_count = with_fds ? COUNT(message->fds) : 0;
	ssize_t length = socket_receive(channel, &packet, sizeof(packet), with_fds ? message->fds : NULL,
					&message->fd_count);
	if (length < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot hear the other half of the runtime");
	message->type = packet.type;
	message->value = packet.value;
	message->detail = packet.detail;
	return packet.type == MESSAGE_ERROR ? error_accept(err, &packet.error) : 0;
}

static int ask(int channel, const struct packet *request, int fd, int *answer, struct error *err)
{
	scoped_message reply = { 0 };
	if (send_packet(channel, request, &fd, fd >= 0, err) < 0)
		return -1;
	if (channel_receive(channel, answer != NULL, &reply, err) < 0)
		return -1;
	if (reply.type != MESSAGE_DONE || (answer && reply.fd_count != 1))
		return fail(err, ERROR_SYSTEM, "the runtime has given up");
	if (answer)
		*answer = fd_take(&reply.fds[0]);
	return 0;
}

int channel_ask(int channel, enum message_type type, int value, int fd, int *answer, struct error *err)
{
	return ask(channel, &(struct packet){ type, value }, fd, answer, err);
}

int channel_ask_about(int channel, enum message_type type, int value, uint64_t detail, int *answer,
		      struct error *err)
{
	return ask(channel, &(struct packet){ type, value, detail }, -1, answer, err);
}
