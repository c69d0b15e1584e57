/*
 * A host need have no client program, so a child of ours joins the sandbox and acts as one. The name is only
 * resolved there, which the relay answers by itself. Connecting to it would make the relay ask a DNS server.
 */
#include "diagnose/check/network_trial.h"

#include <netdb.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "diagnose/check/trial.h"
#include "sandbox/egress/tunnel.h"
#include "sandbox/keeper.h"
#include "sandbox/network/layout.h"

#define ALLOWED_NAME "allowed.cleat.invalid"
#define OTHER_NAME "other.cleat.invalid"
#define GREETING "hello"

enum { PATIENCE_SECONDS = 20 };

struct client {
	const struct runtime *rt;
	int listener;
	uint16_t port;
	int init; /* a pidfd */
};

int network_trial_listen(struct error *err)
{
	union socket_address address;
	socklen_t size = endpoint_to_socket((struct endpoint){ address_loopbacks[0] }, &address);
	scoped_fd listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	scoped_fd client = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || client < 0 || bind(listener, &address.any, size) < 0 || listen(listener, 1) < 0)
		return fail_errno(err, ERROR_HOST, "cannot listen on 127.0.0.1");
	/* bind succeeds even while the loopback is down. This sends nothing, but needs the route. */
	if (connect(client, &address.any, size) < 0)
		return fail_errno(err, ERROR_HOST, "cannot reach 127.0.0.1");
	return fd_take(&listener);
}

/* Returns 0, or what getaddrinfo has failed with. */
static int resolve(const char *name)
{
	struct addrinfo *found = NULL;
	int status = getaddrinfo(name, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &found);
	if (status == 0)
		freeaddrinfo(found);
	return status;
}

static int check_names(struct error *err)
{
	int status = resolve(ALLOWED_NAME ".");
	if (status != 0)
		return fail(err, ERROR_HOST, "an allowed name does not resolve in the sandbox: %s",
			    gai_strerror(status));
	if (resolve(OTHER_NAME ".") == 0)
		return fail(err, ERROR_HOST, "a name that is not allowed resolves in the sandbox");
	return 0;
}

static int greet(const struct client *client, int connection)
{
	/* If the relay cannot reach the listener, only the client hears of it. */
	struct pollfd sides[] = { { client->listener, POLLIN }, { connection, POLLRDHUP } };
	if (poll(sides, COUNT(sides), -1) < 0)
		return -1;
	errno = ECONNRESET;
	scoped_fd server = sides[0].revents ? accept4(client->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
	return server < 0 ? -1 : fd_write_all(server, GREETING, strlen(GREETING));
}

/* Connects to endpoint and sends request. That has to lead to the listener, and bring back answer. */
static int converse(const struct client *client, struct endpoint endpoint, const char *request,
		    const char *answer)
{
	union socket_address address;
	socklen_t size = endpoint_to_socket(endpoint, &address);
	scoped_fd connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (connection < 0 || connect(connection, &address.any, size) < 0)
		return -1;
	if (fd_write_all(connection, request, strlen(request)) < 0 || greet(client, connection) < 0)
		return -1;
	char received[sizeof(TUNNEL_ESTABLISHED GREETING)] = "";
	if (recv(connection, received, strlen(answer), MSG_WAITALL) < 0)
		return -1;
	errno = EPROTO;
	return strcmp(received, answer) == 0 ? 0 : -1;
}

/* The supervisor has blocked every signal, and our caller may have had this one ignored. */
static void end_in_time(void)
{
	sigset_t only_alarm;
	sigemptyset(&only_alarm);
	sigaddset(&only_alarm, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only_alarm, NULL);
	alarm(PATIENCE_SECONDS);
}

static int act_as_client(const void *context, struct error *err)
{
	const struct client *client = context;
	end_in_time();
	if (setns(client->init, CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot join the test sandbox");
	if (check_names(err) < 0)
		return -1;
	if (converse(client, (struct endpoint){ address_loopbacks[0], client->port }, "", GREETING) < 0)
		return fail_errno(err, ERROR_HOST, "the sandbox cannot reach an allowed port of localhost");

	/* Unlike the first, this connection crosses the veth pair, as one to any other host does. */
	struct endpoint proxy = { layout_address(0, LAYOUT_GATEWAY_NUMBER), LAYOUT_PROXY_PORT };
	const char *request =
		oci_format(client->rt->arena, "CONNECT localhost:%u HTTP/1.1\r\n\r\n", client->port);
	if (converse(client, proxy, request, TUNNEL_ESTABLISHED GREETING) < 0)
		return fail_errno(err, ERROR_HOST, "the sandbox cannot connect through its gateway");
	return 0;
}

/* The sandbox's own command is never started. */
static int visit(void *context, struct supervisor *supervisor, struct sandbox *sandbox, struct error *err)
{
	(void)supervisor;
	struct client *client = context;
	scoped_services services = SERVICES_NOT_STARTED(sandbox);
	if (keeper_make_state_folder(sandbox, err) < 0)
		return -1;
	if (keeper_open(&services, &(struct sandbox_opening){ STREAMS_STANDARD }, err) < 0)
		return -1;
	client->init = sandbox->backend->entrance(sandbox->box).init->pidfd;
	int result = trial_in_child(act_as_client, client, err);
	sandbox->backend->close(sandbox->box);
	return result;
}

int network_trial_run(const struct runtime *rt, int listener, struct error *err)
{
	union socket_address address = { 0 };
	if (getsockname(listener, &address.any, &(socklen_t){ sizeof(address) }) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot find the port of the test's listener");
	struct client client = { rt, listener, endpoint_from_socket(&address.any).port };
	const char *rules[] = { ALLOWED_NAME, oci_format(rt->arena, "localhost:%u", client.port) };
	const struct sandbox_origin options = { .settings.allow = { rules, COUNT(rules) } };
	const struct sandbox_trial trial = { rt, trial_request(rt->arena, &options), visit, &client };
	if (trial_with_sandbox(&trial, err) == 0)
		return 0;
	/* Whoever reads this has given no option. */
	error_relabel(err, NULL);
	return -1;
}
