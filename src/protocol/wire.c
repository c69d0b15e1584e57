#include "protocol/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIECE_SIZE = WIRE_PACKET_SIZE - WIRE_HEADER_SIZE };

struct header {
	uint8_t version, type, has_more, zero;
};

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(WIRE_MOST_FDS * sizeof(int))];
};

static int fail_with(int number)
{
	errno = number;
	return -1;
}

void wire_clear(struct wire_message *message)
{
	int saved = errno;
	free(message->body);
	for (size_t i = 0; i < message->fd_count; i++)
		if (message->fds[i] >= 0)
			close(message->fds[i]);
	*message = (struct wire_message){ 0 };
	errno = saved;
}

/* Makes room for that many more bytes. */
static int reserve(struct wire_message *message, size_t more)
{
	if (more <= message->capacity - message->length)
		return 0;
	size_t capacity = 2 * message->length + more;
	char *body = realloc(message->body, capacity);
	if (!body)
		return -1;
	message->body = body;
	message->capacity = capacity;
	return 0;
}

static void append(struct wire_message *message, const char *text)
{
	size_t size = strlen(text) + 1;
	if (size > WIRE_LARGEST_BODY - message->length) {
		message->failure = E2BIG;
	} else if (reserve(message, size) < 0) {
		message->failure = ENOMEM;
	} else {
		memcpy(message->body + message->length, text, size);
		message->length += size;
	}
}

void wire_add(struct wire_message *message, const char *key, const char *value)
{
	if (!value)
		return;
	append(message, key);
	append(message, value);
}

void wire_add_number(struct wire_message *message, const char *key, uint64_t value)
{
	char text[24];
	snprintf(text, sizeof(text), "%" PRIu64, value);
	wire_add(message, key, text);
}

static int send_packet(int socket, struct header header, struct iovec piece, const int *fds, size_t count,
		       int flags)
{
	union control control;
	memset(&control, 0, sizeof(control));
	struct iovec parts[] = { { &header, sizeof(header) }, piece };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = 2 };
	if (count) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(control.room + CMSG_LEN(0), fds, count * sizeof(int));
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, flags | MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int wire_send(int socket, const struct wire_message *message, const int *fds, size_t count, int flags)
{
	if (message->failure)
		return fail_with(message->failure);
	if (count > WIRE_MOST_FDS)
		return fail_with(EINVAL);
	struct iovec rest = { message->body, message->length };
	while (rest.iov_len > PIECE_SIZE) {
		struct header header = { PROTOCOL_VERSION, message->type, .has_more = 1 };
		if (send_packet(socket, header, (struct iovec){ rest.iov_base, PIECE_SIZE }, fds, count,
				flags) < 0)
			return -1;
		rest = (struct iovec){ (char *)rest.iov_base + PIECE_SIZE, rest.iov_len - PIECE_SIZE };
		count = 0;
	}
	return send_packet(socket, (struct header){ PROTOCOL_VERSION, message->type }, rest, fds, count,
			   flags);
}

/*
 * The first read can miss a packet that the peer sent just before it closed. It fails with ECONNRESET if the
 * peer left one of ours unread, and returns 0 if the send and the close both happen while it runs. Either way
 * the packet is still queued.
 */
static ssize_t receive_packet(int socket, struct msghdr *packet, int flags)
{
	struct msghdr untouched = *packet;
	bool was_empty = false;
	for (;; *packet = untouched) {
		ssize_t length = recvmsg(socket, packet, flags | MSG_CMSG_CLOEXEC);
		if (length < 0 && (errno == EINTR || errno == ECONNRESET))
			continue;
		/* A packet of no bytes looks like a hang-up, but may bring descriptors. */
		if (length != 0 || was_empty || packet->msg_controllen)
			return length;
		was_empty = true;
	}
}

static void adopt_fds(struct wire_message *message, struct msghdr *packet)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(packet);
	if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
		return;
	message->fd_count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	memcpy(message->fds, (const char *)control + CMSG_LEN(0), message->fd_count * sizeof(int));
}

static bool is_list_of_fields(const struct wire_message *message)
{
	size_t texts = 0;
	for (size_t i = 0; i < message->length; i++)
		texts += message->body[i] == '\0';
	return texts % 2 == 0 && (!message->length || message->body[message->length - 1] == '\0');
}

int wire_receive(int socket, struct wire_message *message, int flags)
{
	if (reserve(message, PIECE_SIZE) < 0)
		return -1;
	struct header header = { 0 };
	union control control;
	struct iovec parts[] = { { &header, sizeof(header) },
				 { message->body + message->length, PIECE_SIZE } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = 2, .msg_control = &control };
	/* The kernel closes the descriptors for which there is no room, and says so with MSG_CTRUNC. */
	packet.msg_controllen = message->is_partial ? 0 : CMSG_LEN(sizeof(message->fds));
	ssize_t length = receive_packet(socket, &packet, flags);
	if (length < 0)
		return -1;
	adopt_fds(message, &packet);
	if (length == 0)
		return fail_with(EPIPE);
	if (packet.msg_flags & MSG_CTRUNC)
		return fail_with(message->is_partial || message->fd_count == WIRE_MOST_FDS ? EPROTO : EMFILE);
	if (length < WIRE_HEADER_SIZE || packet.msg_flags & MSG_TRUNC || header.has_more > 1 ||
	    !header.version)
		return fail_with(EPROTO);
	if (message->is_partial && (header.type != message->type || header.version != message->version))
		return fail_with(EPROTO);

	message->type = header.type;
	message->version = header.version;
	message->is_partial = header.has_more;
	message->length += (size_t)length - WIRE_HEADER_SIZE;
	if (message->length > WIRE_LARGEST_BODY)
		return fail_with(EPROTO);
	if (message->is_partial)
		return 0;
	return is_list_of_fields(message) ? 1 : fail_with(EPROTO);
}

int wire_await(int socket, struct wire_message *message)
{
	int whole = 0;
	while (whole == 0)
		whole = wire_receive(socket, message, 0);
	return whole < 0 ? -1 : 0;
}

bool wire_next(const struct wire_message *message, struct wire_field *field)
{
	size_t at = field->value ? (size_t)(field->value - message->body) + strlen(field->value) + 1 : 0;
	if (at >= message->length)
		return false;
	field->key = message->body + at;
	field->value = field->key + strlen(field->key) + 1;
	return true;
}

const char *wire_get(const struct wire_message *message, const char *key)
{
	for (struct wire_field field = { 0 }; wire_next(message, &field);)
		if (strcmp(field.key, key) == 0)
			return field.value;
	return NULL;
}

bool wire_get_number(const struct wire_message *message, const char *key, uint64_t most, uint64_t *value)
{
	const char *text = wire_get(message, key);
	if (!text || *text < '0' || *text > '9')
		return false;
	char *end = NULL;
	errno = 0;
	uint64_t number = strtoull(text, &end, 10);
	if (errno || *end || number > most)
		return false;
	*value = number;
	return true;
}
