#include "sandbox/egress/builder.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "config/namespace/namespaces.h"
#include "sandbox/egress/confine.h"
#include "sandbox/egress/stream.h"
#include "sandbox/network/layout.h"
#include "sandbox/network/links.h"
#include "sys/fd.h"
#include "sys/netlink.h"
#include "sys/procfs.h"
#include "sys/unix_socket.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

struct builder {
	const struct network_plan *plan;
	int proc, relay;
	struct links links;
};

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

static int hand_over(const struct builder *builder, enum socket_role role, int fd)
{
	return socket_send(builder->relay, &role, sizeof(role), &fd, 1);
}

/* The kernel lowers the size to what it permits. A query that finds no room would wait for a time-out. */
static int make_room_for_bursts(int fd)
{
	return set_option(fd, SOL_SOCKET, SO_RCVBUF, 2 << 20);
}

/*
 * A client that has exited sends no more than one that has closed its half. The kernel forgets the former
 * after a minute, and then answers our probe with a reset.
 */
static int start_listening(int fd)
{
	enum { PROBE_AFTER_SECONDS = 75 };
	if (stream_prepare(fd) < 0 || set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_SECONDS) < 0)
		return -1;
	return listen(fd, SOMAXCONN);
}

/* link is the index of the only interface to listen on, or 0. "::" takes IPv4 too. */
static int add_socket(const struct builder *builder, enum socket_role role, struct endpoint endpoint,
		      int link)
{
	union socket_address address;
	socklen_t size = endpoint_to_socket(endpoint, &address);
	scoped_fd fd = socket(address.any.sa_family,
			      (role == ROLE_DNS ? SOCK_DGRAM : SOCK_STREAM) | SOCKET_FLAGS, 0);
	if (fd < 0 || (link && set_option(fd, SOL_SOCKET, SO_BINDTOIFINDEX, link) < 0) ||
	    bind(fd, &address.any, size) < 0)
		return -1;
	if ((role == ROLE_DNS ? make_room_for_bursts(fd) : start_listening(fd)) < 0)
		return -1;
	return hand_over(builder, role, fd);
}

/* Two rules may name one port, and a host may have no IPv6. */
static int add_loopback_listener(const struct builder *builder, struct endpoint endpoint)
{
	if (!rules_allow_endpoint(builder->plan->rules, endpoint) ||
	    add_socket(builder, ROLE_LISTENER, endpoint, 0) == 0)
		return 0;
	return errno == EADDRINUSE || errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL ? 0 : -1;
}

static int listen_on_loopback(const struct builder *builder, const struct rule *rule)
{
	struct address addresses[] = { address_loopbacks[0], address_loopbacks[1], rule->range.base };
	size_t count = rule->range.bits == ADDRESS_BITS ? 3 : 2;
	for_each(port, rule->ports)
		for (size_t i = 0; i < count; i++)
			if (add_loopback_listener(builder, (struct endpoint){ addresses[i], *port }) < 0)
				return -1;
	return 0;
}

/* An IPv4 packet comes with its IP header, and an IPv6 one without. Only its first bytes are needed. */
static int add_watch(const struct builder *builder, int family, int protocol)
{
	enum { V4_ADDRESS_AT = 16, PORT_AT = 2, TCP_FLAGS = 13, SYN = 0x02, ACK = 0x10, KEPT_BYTES = 64 };
	struct sock_filter program[] = {
		BPF_STMT(BPF_LDX | (family == AF_INET ? BPF_B | BPF_MSH : BPF_IMM), 0),
		/* A connection to the CONNECT proxy is never refused here, and need not wake the relay. */
		BPF_STMT(BPF_LD | BPF_H | BPF_IND, PORT_AT),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LAYOUT_PROXY_PORT, family == AF_INET ? 0 : 2, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, V4_ADDRESS_AT),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(inet_addr(LAYOUT_GATEWAY)), 3, 0),
		BPF_STMT(BPF_LD | BPF_B | BPF_IND, TCP_FLAGS),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, SYN | ACK),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYN, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, KEPT_BYTES),
	};
	bool is_tcp = protocol == IPPROTO_TCP;
	struct sock_fprog filter = { is_tcp ? COUNT(program) : 1,
				     is_tcp ? program : program + COUNT(program) - 1 };
	scoped_fd fd = socket(family, SOCK_RAW | SOCKET_FLAGS, protocol);
	if (fd < 0 || make_room_for_bursts(fd) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0)
		return -1;
	if (family == AF_INET6 && set_option(fd, SOL_IPV6, IPV6_RECVPKTINFO, 1) < 0)
		return -1;
	return hand_over(builder, is_tcp ? ROLE_TCP_WATCH : ROLE_UDP_WATCH, fd);
}

static int add_gateway_sockets(const struct builder *builder)
{
	static const struct address any[LAYOUT_FAMILIES] = { ADDRESS_V4(0, 0, 0, 0) };
	struct address gateway = layout_address(0, LAYOUT_GATEWAY_NUMBER);
	size_t families = builder->links.families;
	for_each(port, builder->plan->ports)
		if (add_socket(builder, ROLE_LISTENER, (struct endpoint){ any[families - 1], *port },
			       LINKS_OPEN_INDEX) < 0)
			return -1;
	if (!ports_have(builder->plan->ports, LAYOUT_PROXY_PORT) &&
	    add_socket(builder, ROLE_LISTENER, (struct endpoint){ gateway, LAYOUT_PROXY_PORT },
		       LINKS_OPEN_INDEX) < 0)
		return -1;
	for (size_t i = 0; i < families; i++)
		if (add_watch(builder, i ? AF_INET6 : AF_INET, IPPROTO_TCP) < 0 ||
		    add_watch(builder, i ? AF_INET6 : AF_INET, IPPROTO_UDP) < 0)
			return -1;
	return add_socket(builder, ROLE_DNS, (struct endpoint){ gateway, LAYOUT_DNS_PORT }, 0);
}

static int build_gateway(struct builder *builder, int inside_namespace, struct error *err)
{
	struct links *links = &builder->links;
	scoped_fd ipv6 = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	scoped_fd inside = netlink_open();
	if (unshare(CLONE_NEWNET) < 0)
		return namespaces_fail_create(CLONE_NEWNET, err);
	scoped_fd gateway = netlink_open();
	*links = (struct links){ inside, gateway, ipv6 < 0 ? 1 : LAYOUT_FAMILIES };
	/* These let each UDP packet of a flood be refused at once, unless /proc/sys is read-only. */
	procfs_set(builder->proc, "sys/net/ipv4/icmp_ratemask", "0");
	procfs_set(builder->proc, "sys/net/ipv6/icmp/ratemask", "0");

	if (inside < 0 || gateway < 0 || links_make(links, inside_namespace) < 0) {
		if (errno == EOPNOTSUPP)
			suggest(err, "load the kernel's driver for them, with `modprobe veth`");
		return fail_errno(err, ERROR_HOST, "cannot make a pair of veth interfaces");
	}
	if (links_add_routes(links, builder->plan->rules) < 0)
		return fail_errno(err, ERROR_HOST, "cannot give the sandbox its addresses and routes");
	if (add_gateway_sockets(builder) < 0)
		return fail_errno(err, ERROR_HOST, "cannot make the relay's sockets");
	return links_await(links) < 0 ? fail_errno(err, ERROR_HOST, "the sandbox's interfaces do not come up")
				      : 0;
}

static int build(struct builder *builder, int init, struct error *err)
{
	const int keep[] = { builder->proc, builder->relay, init };
	if (fd_close_others(0, keep, COUNT(keep)) < 0 || setns(init, CLONE_NEWUSER | CLONE_NEWNET) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot join the sandbox's network namespace");
	/* This lets a server of the sandbox have port 80. It is no protection, so it may fail. */
	procfs_set(builder->proc, "sys/net/ipv4/ip_unprivileged_port_start", "0");
	for_each(rule, builder->plan->rules)
		if (rule_is_for_loopback(rule) && listen_on_loopback(builder, rule) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot listen on the sandbox's loopback");

	scoped_fd inside = procfs_follow(builder->proc, "self/ns/net", O_RDONLY);
	if (inside < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the sandbox's network namespace");
	if (builder->plan->rules.count && build_gateway(builder, inside, err) < 0)
		return -1;
	if (!builder->plan->publications.count)
		return 0;
	if (setns(inside, CLONE_NEWNET) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot return to the sandbox's network namespace");
	prctl(PR_SET_NAME, "cleat-publish");
	fd_drop(&inside);
	close(builder->proc);
	close(init);
	return egress_confine(false, err);
}

static void make_sockets(int relay)
{
	for (int family = 0; read(relay, &family, sizeof(family)) == sizeof(family);) {
		scoped_fd fd = socket(family == AF_INET ? AF_INET : AF_INET6, SOCK_STREAM | SOCKET_FLAGS, 0);
		if (socket_send(relay, "", 1, &fd, fd >= 0) < 0)
			return;
	}
}

int builder_limit_waiting(const struct builder_link *builder)
{
	return setsockopt(builder->fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1 },
			  sizeof(struct timeval));
}

int builder_ask_for_socket(struct builder_link *builder, int family)
{
	char byte = 0;
	int fd = -1;
	/* The kernel closes the socket that comes with a late answer, as we give it no room. */
	if (builder->is_late && recv(builder->fd, &byte, 1, MSG_DONTWAIT) <= 0)
		return -1;
	if (socket_send(builder->fd, &family, sizeof(family), NULL, 0) == 0)
		builder->is_late = socket_receive(builder->fd, &byte, 1, &fd, &(size_t){ 1 }) < 0;
	return fd;
}

void builder_run(const struct network_plan *plan, int proc, int init, int relay)
{
	struct builder builder = { plan, proc, relay };
	struct builder_message last = { 0 };
	last.role = build(&builder, init, &last.error) < 0 ? ROLE_FAILED : ROLE_DONE;
	last.families = builder.links.families;
	if (socket_send(relay, &last, sizeof(last), NULL, 0) == 0 && last.role == ROLE_DONE &&
	    plan->publications.count)
		make_sockets(relay);
	_exit(0);
}
