#include "doctor/hosts.h"

#include <string.h>
#include <sys/socket.h>

#include "doctor/lookup.h"
#include "sandbox/egress/tunnel.h"
#include "sandbox/network/layout.h"
#include "sys/fd.h"

#define REASON_HEADER "\r\nX-Cleat-Reason: "

enum { MOST_AT_A_TIME = 16 };

enum route {
	ROUTE_NONE,   /* the finding has been concluded without a connection */
	ROUTE_INSIDE, /* to the sandbox's own loopback */
	ROUTE_DIRECT,
	/* The relay accepts a direct connection before it dials, so only its proxy can say how that has gone.
	 */
	ROUTE_RELAY,
};

struct probe {
	struct oci_arena *arena;
	const struct status *status;
	struct patience patience;
	struct finding *finding;
	enum route route;
	struct attempt attempt;
	int relay; /* the connection to the relay's proxy, or -1 */
};

/* The addresses of a destination on the loopback, and none for any other. */
static struct addresses loopback_addresses(const struct destination *destination)
{
	if (strcmp(destination->name.text, "localhost") == 0)
		return (struct addresses){ 2, { address_loopbacks[0], address_loopbacks[1] } };
	struct address address = destination->endpoint.address;
	return (struct addresses){ !*destination->name.text && address_kind(address) == ADDRESS_LOOPBACK,
				   { address } };
}

static bool rules_allow_any(struct rules rules, const struct addresses *addresses, uint16_t port)
{
	for (size_t i = 0; i < addresses->count; i++)
		if (rules_allow_endpoint(rules, (struct endpoint){ addresses->items[i], port }))
			return true;
	return false;
}

static const char *suggest_rule(const struct probe *probe)
{
	const struct destination *destination = &probe->finding->destination;
	struct destination_text rule = rule_for(destination);
	bool is_made_up = !*destination->name.text && layout_number(destination->endpoint.address);
	return *rule.text && !is_made_up ? oci_format(probe->arena, "add --allow %s", rule.text) : NULL;
}

static void begin_connecting(struct probe *probe, enum route route, const struct addresses *addresses)
{
	probe->route = route;
	attempt_begin(&probe->attempt, addresses, probe->finding->destination.endpoint.port);
}

static void begin_direct(struct probe *probe)
{
	const struct destination *destination = &probe->finding->destination;
	struct addresses addresses = { 1, { destination->endpoint.address } };
	const struct host_name *name = &destination->name;
	bool has_final_dot = probe->finding->target[strlen(name->text)] == '.';
	const char *failure = *name->text ? lookup_name(probe->arena, name, has_final_dot, &addresses) : NULL;
	if (failure)
		finding_conclude(probe->finding, VERDICT_DNS_FAILED, failure, NULL);
	else
		begin_connecting(probe, ROUTE_DIRECT, &addresses);
}

static void begin_relayed(struct probe *probe)
{
	char request[TUNNEL_LARGEST_HEAD];
	size_t length =
		tunnel_write_request(request, &probe->finding->destination, &(struct upstream_proxy){ 0 });
	probe->route = ROUTE_RELAY;
	attempt_begin(&probe->attempt, &(struct addresses){ 1, { layout_address(0, LAYOUT_GATEWAY_NUMBER) } },
		      LAYOUT_PROXY_PORT);
	probe->relay = attempt_finish(&probe->attempt, probe->patience);
	if (probe->relay >= 0 && send(probe->relay, request, length, MSG_NOSIGNAL) < 0) {
		probe->attempt.failure = errno;
		fd_drop(&probe->relay);
	}
}

/* Without the desk's word, the name of the relay's proxy is the sign that there is a relay. */
static bool has_relay(const struct probe *probe)
{
	if (probe->status->why_unknown)
		return lookup_listed(probe->arena, &(struct host_name){ LAYOUT_PROXY_NAME }).count;
	return probe->status->rules.count;
}

static void begin(struct probe *probe)
{
	const struct status *status = probe->status;
	const struct destination *destination = &probe->finding->destination;
	struct addresses loopback = loopback_addresses(destination);
	bool is_own =
		loopback.count && !rules_allow_any(status->rules, &loopback, destination->endpoint.port);
	if (is_own && status->why_unknown && has_relay(probe))
		finding_conclude(probe->finding, VERDICT_UNKNOWN, status->why_unknown, NULL);
	else if (is_own)
		begin_connecting(probe, status_has_mode(status, "host") ? ROUTE_DIRECT : ROUTE_INSIDE,
				 &loopback);
	else if (has_relay(probe))
		begin_relayed(probe);
	else if (status_has_mode(status, "none"))
		finding_conclude(probe->finding, VERDICT_BLOCKED, "the sandbox has no network",
				 suggest_rule(probe));
	else
		begin_direct(probe);
}

static const char *describe_failure(const struct probe *probe)
{
	if (probe->attempt.failure == ETIMEDOUT)
		return oci_format(probe->arena, "no answer within %d seconds", ATTEMPT_SECONDS);
	return strerror(probe->attempt.failure);
}

static void finish_connecting(struct probe *probe)
{
	struct finding *finding = probe->finding;
	bool is_inside = probe->route == ROUTE_INSIDE && !probe->status->why_unknown;
	scoped_fd socket = attempt_finish(&probe->attempt, probe->patience);
	if (socket >= 0)
		finding_conclude(finding, VERDICT_OK,
				 is_inside ? "a server in the sandbox answers" : "it answers", NULL);
	else if (attempt_was_hindered(&probe->attempt))
		finding_conclude(finding, VERDICT_UNKNOWN, describe_failure(probe), NULL);
	else if (is_inside && probe->attempt.failure == ECONNREFUSED)
		finding_conclude(
			finding, VERDICT_BLOCKED,
			"nothing listens there in the sandbox, whose loopback is not the host's",
			oci_format(probe->arena, "for a server on the host, %s", suggest_rule(probe)));
	else
		finding_conclude(finding, VERDICT_UNREACHABLE, describe_failure(probe), NULL);
}

static const char *rest_of_line(struct oci_arena *arena, const char *text)
{
	return oci_copy(arena, text, strcspn(text, "\r\n"));
}

/* The first line of a refusal has the relay's own explanation. */
static void conclude_refusal(struct probe *probe, const char *head)
{
	const char *header = strstr(head, REASON_HEADER);
	const char *reason = header ? rest_of_line(probe->arena, header + strlen(REASON_HEADER)) : "";
	const char *explanation = rest_of_line(probe->arena, head + strlen("HTTP/1.1 403 "));
	struct finding *finding = probe->finding;
	if (strcmp(reason, refusal_reason_name(REFUSAL_NOT_ALLOWED)) == 0)
		finding_conclude(finding, VERDICT_BLOCKED,
				 oci_format(probe->arena, "no rule allows %s",
					    destination_format(&finding->destination).text),
				 suggest_rule(probe));
	else if (strcmp(reason, refusal_reason_name(REFUSAL_PRIVATE_ADDRESS)) == 0)
		finding_conclude(finding, VERDICT_BLOCKED,
				 "the name leads to a private address or to the host",
				 "add --allow for that address, which the caller's report names");
	else if (strcmp(reason, "dns-failed") == 0)
		finding_conclude(finding, VERDICT_DNS_FAILED, explanation, NULL);
	else if (strcmp(reason, "unreachable") == 0 ||
		 strcmp(reason, refusal_reason_name(REFUSAL_UPSTREAM_PROXY)) == 0)
		finding_conclude(finding, VERDICT_UNREACHABLE, explanation, NULL);
	else
		finding_conclude(finding, VERDICT_UNKNOWN, explanation, NULL);
}

/* The relay refuses at once what no rule allows. If it is silent, it is still waiting for the host. */
static void finish_relayed(struct probe *probe)
{
	scoped_fd relay = probe->relay;
	const char *head =
		relay < 0 ? NULL : attempt_read_head(probe->arena, &probe->attempt, relay, probe->patience);
	unsigned status = head ? tunnel_read_status(head, strlen(head)) : 0;
	bool is_loopback = loopback_addresses(&probe->finding->destination).count;
	if (status / 100 == 2)
		finding_conclude(probe->finding, VERDICT_OK,
				 is_loopback ? "a server on the host answers" : "it is allowed, and answers",
				 NULL);
	else if (status)
		conclude_refusal(probe, head);
	else if (relay >= 0 && !head && probe->attempt.failure == ETIMEDOUT)
		finding_conclude(probe->finding, VERDICT_UNREACHABLE, describe_failure(probe), NULL);
	else
		finding_conclude(probe->finding, VERDICT_UNKNOWN,
				 oci_format(probe->arena, "the network's relay cannot be asked: %s",
					    head ? "its answer is not HTTP" : describe_failure(probe)),
				 NULL);
}

static void conclude_port(const struct probe *probe)
{
	struct finding *finding = probe->finding;
	if (finding->verdict == VERDICT_BLOCKED || finding->verdict == VERDICT_UNREACHABLE)
		finding->verdict = VERDICT_CLOSED;
	for_each(port, probe->status->network.published)
		if (*port == finding->destination.endpoint.port) {
			finding->detail =
				oci_format(probe->arena, "%s; the port is published", finding->detail);
			finding->remedy = NULL;
			return;
		}
}

static void finish(struct probe *probe)
{
	if (probe->route == ROUTE_RELAY)
		finish_relayed(probe);
	else if (probe->route != ROUTE_NONE)
		finish_connecting(probe);

	/* Without the desk's word, a failed connection may be the sandbox's doing or not. */
	struct finding *finding = probe->finding;
	if (finding->kind == FINDING_PORT)
		conclude_port(probe);
	else if (probe->status->why_unknown && probe->route != ROUTE_RELAY && finding->verdict != VERDICT_OK)
		finding->verdict = VERDICT_UNKNOWN;
}

void hosts_check(struct oci_arena *arena, const struct status *status, struct findings findings,
		 struct patience patience)
{
	for (size_t next = 0; next < findings.count && !patience_has_ended(patience);) {
		struct probe probes[MOST_AT_A_TIME];
		size_t count = 0;
		for (; next < findings.count && count < MOST_AT_A_TIME && !patience_has_ended(patience);
		     next++) {
			struct finding *finding = &findings.items[next];
			if (finding->kind != FINDING_HOST && finding->kind != FINDING_PORT)
				continue;
			probes[count] = (struct probe){ arena, status, patience, finding, .relay = -1 };
			begin(&probes[count++]);
		}
		for (size_t i = 0; i < count; i++)
			finish(&probes[i]);
	}
}
