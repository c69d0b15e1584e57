#include "sandbox/desk/clients.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "supervise/alarm.h"
#include "sys/clock.h"
#include "sys/fd.h"

/* The keeper's time counts against no limit of the sandbox, so a flood must not get much of it. */
#define ACCEPT_PAUSE_NS (5 * MILLISECOND_NS)

/* Requests can swell the status to 500 KiB, so the pause also grows with each answer. */
enum { PAUSE_NS_FOR_A_BYTE = 250 };

static void pause_accepting(struct desk_clients *clients, uint64_t nanoseconds)
{
	uint64_t now = clock_now_ns();
	clients->next_accept = MAX(clients->next_accept, now) + nanoseconds;
}

void desk_drop_socket(int *fd)
{
	struct itimerval before;
	if (*fd < 0)
		return;
	alarm_begin(&before);
	fd_drop(fd);
	alarm_end(&before);
}

static void dismiss(struct desk_client *client)
{
	loop_remove(client->all->loop, &client->source);
	desk_drop_socket(&client->fd);
	oci_arena_free(&client->arena);
}

/* A line that is too long is answered as it stands, and no line of that length is valid. */
static void read_line(struct desk_client *client)
{
	struct itimerval before;
	alarm_begin(&before);
	ssize_t got =
		read(client->fd, client->line + client->received, sizeof(client->line) - client->received);
	bool is_over = got == 0 || (got < 0 && errno != EAGAIN);
	alarm_end(&before);
	if (is_over)
		dismiss(client);
	if (got <= 0)
		return;
	client->received += (size_t)got;
	const char *end = memchr(client->line, '\n', client->received);
	if (!end && client->received < sizeof(client->line))
		return;
	struct oci_text line = { client->line, end ? (size_t)(end - client->line) : client->received };
	const char *answer = client->all->answer(client->all->context, &client->arena, client->fd, line);
	client->unsent = (struct oci_text){ answer, strlen(answer) };
	pause_accepting(client->all, client->unsent.length * PAUSE_NS_FOR_A_BYTE);
}

static void send_answer(struct desk_client *client)
{
	ssize_t sent = send(client->fd, client->unsent.bytes, client->unsent.length, MSG_NOSIGNAL);
	if (sent > 0)
		client->unsent = (struct oci_text){ client->unsent.bytes + sent,
						    client->unsent.length - (size_t)sent };
	if (!client->unsent.length || (sent < 0 && errno != EAGAIN))
		dismiss(client);
}

static int await_client(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct desk_client *client = context;
	*wait = (struct loop_wait){ client->fd, client->unsent.bytes ? POLLOUT : POLLIN, client->deadline };
	if (clock_now_ns() < client->deadline)
		return 0;
	/* The deadline has passed, so another turn follows at once, in which the listener sees the free
	 * place. */
	dismiss(client);
	wait->fd = -1;
	return 0;
}

static int serve_client(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct desk_client *client = context;
	if (client->unsent.bytes)
		send_answer(client);
	else
		read_line(client);
	return 0;
}

static struct desk_client *find_free_place(struct desk_clients *clients)
{
	for (size_t i = 0; i < DESK_CLIENTS_MOST; i++)
		if (clients->places[i].fd < 0)
			return &clients->places[i];
	return NULL;
}

static int await_connection(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct desk_clients *clients = context;
	if (clients->next_accept && clock_now_ns() < clients->next_accept)
		wait->deadline = clients->next_accept;
	else if (find_free_place(clients))
		*wait = (struct loop_wait){ clients->listener, POLLIN, LOOP_NEVER };
	return 0;
}

static int accept_client(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct desk_clients *clients = context;
	struct desk_client *client = find_free_place(clients);
	pause_accepting(clients, ACCEPT_PAUSE_NS);
	*client = (struct desk_client){
		.all = clients,
		.source = { await_client, serve_client, client },
		.fd = accept4(clients->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC),
		.deadline = clock_now_ns() + DESK_PATIENCE_MS * MILLISECOND_NS,
	};
	if (client->fd >= 0)
		loop_add(clients->loop, &client->source);
	return 0;
}

void desk_clients_open(struct desk_clients *clients)
{
	for (size_t i = 0; i < DESK_CLIENTS_MOST; i++)
		clients->places[i].fd = -1;
	clients->source = (struct loop_source){ await_connection, accept_client, clients };
	loop_add(clients->loop, &clients->source);
}

void desk_clients_close(struct desk_clients *clients)
{
	loop_remove(clients->loop, &clients->source);
	for (size_t i = 0; i < DESK_CLIENTS_MOST; i++)
		if (clients->places[i].fd >= 0)
			dismiss(&clients->places[i]);
}
