#include "sandbox/network/links.h"

#include <net/if.h>

#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <string.h>

#include "cgroup/fs/wait.h"
#include "sandbox/network/layout.h"
#include "sys/netlink.h"

enum { LOOPBACK_INDEX = 1, LARGEST_PACKET = 65520, READY_PATIENCE_MS = 10000 };

/* The kernel is slow to bring up a pair whose ends have the same index. */
enum { OPEN_LINK, CLOSED_LINK, LINK_COUNT };
static const struct pair {
	const char *name;
	int inside, gateway;
} pairs[LINK_COUNT] = {
	[OPEN_LINK] = { "eth0", LINKS_OPEN_INDEX + 100, LINKS_OPEN_INDEX },
	[CLOSED_LINK] = { "eth1", LINKS_OPEN_INDEX + 101, LINKS_OPEN_INDEX + 1 },
};

/* Without ARP an interface sends to its own hardware address, so both ends get the same one. */
static void describe_end(struct netlink_request *request, const char *name)
{
	static const uint8_t hardware[] = { 0x02, 0, 0, 0, 0, 1 };
	netlink_add(request, IFLA_IFNAME, name, strlen(name) + 1);
	netlink_add(request, IFLA_ADDRESS, hardware, sizeof(hardware));
	netlink_add(request, IFLA_MTU, &(uint32_t){ LARGEST_PACKET }, sizeof(uint32_t));
	netlink_add(request, IFLA_NUM_TX_QUEUES, &(uint32_t){ 1 }, sizeof(uint32_t));
	netlink_add(request, IFLA_NUM_RX_QUEUES, &(uint32_t){ 1 }, sizeof(uint32_t));
}

static int make_pair(int gateway, const struct pair *pair, int inside_namespace)
{
	struct netlink_request request;
	netlink_begin(&request, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL,
		      &(struct ifinfomsg){ .ifi_index = pair->gateway }, sizeof(struct ifinfomsg));
	describe_end(&request, pair->name);
	size_t info = netlink_begin_nest(&request, IFLA_LINKINFO, "", 0);
	netlink_add(&request, IFLA_INFO_KIND, "veth", sizeof("veth"));
	size_t data = netlink_begin_nest(&request, IFLA_INFO_DATA, "", 0);
	size_t peer =
		netlink_begin_nest(&request, VETH_INFO_PEER, &(struct ifinfomsg){ .ifi_index = pair->inside },
				   sizeof(struct ifinfomsg));
	describe_end(&request, pair->name);
	netlink_add(&request, IFLA_NET_NS_FD, &inside_namespace, sizeof(inside_namespace));
	netlink_end_nest(&request, peer);
	netlink_end_nest(&request, data);
	netlink_end_nest(&request, info);
	return netlink_call(gateway, &request, NULL, NULL);
}

static int raise_link(int socket, int index)
{
	unsigned flags = index == LOOPBACK_INDEX ? IFF_UP : IFF_UP | IFF_NOARP;
	struct netlink_request request;
	netlink_begin(&request, RTM_NEWLINK, 0,
		      &(struct ifinfomsg){ .ifi_index = index, .ifi_flags = flags, .ifi_change = flags },
		      sizeof(struct ifinfomsg));
	return netlink_call(socket, &request, NULL, NULL);
}

int links_make(const struct links *links, int inside_namespace)
{
	for (const struct pair *pair = pairs; pair < pairs + LINK_COUNT; pair++)
		if (make_pair(links->gateway, pair, inside_namespace) < 0 ||
		    raise_link(links->gateway, pair->gateway) < 0 ||
		    raise_link(links->inside, pair->inside) < 0)
			return -1;
	return raise_link(links->gateway, LOOPBACK_INDEX);
}

/* A range as the kernel takes it. */
struct prefix {
	uint8_t family, bits;
	size_t size;
	uint8_t bytes[sizeof(struct address)];
};

static struct prefix to_prefix(struct range range)
{
	bool is_v4 = address_is_v4(range.base);
	size_t skipped = is_v4 ? ADDRESS_V4_OFFSET : 0;
	struct prefix prefix = { is_v4 ? AF_INET : AF_INET6, (uint8_t)(range.bits - 8 * skipped),
				 sizeof(range.base) - skipped };
	memcpy(prefix.bytes, range.base.bytes + skipped, prefix.size);
	return prefix;
}

static int add_address(int socket, int index, struct range own)
{
	struct prefix prefix = to_prefix(own);
	struct ifaddrmsg header = { prefix.family, prefix.bits, IFA_F_NODAD, RT_SCOPE_UNIVERSE,
				    (uint32_t)index };
	struct netlink_request request;
	netlink_begin(&request, RTM_NEWADDR, NLM_F_CREATE, &header, sizeof(header));
	netlink_add(&request, IFA_LOCAL, prefix.bytes, prefix.size);
	return netlink_call(socket, &request, NULL, NULL);
}

/* Of two routes that are equally specific, the one with the lower metric wins. */
static int add_route(int socket, uint8_t table, struct range range, int index, uint32_t metric)
{
	struct prefix prefix = to_prefix(range);
	bool is_local = index == LOOPBACK_INDEX;
	struct rtmsg header = {
		.rtm_family = prefix.family,
		.rtm_dst_len = prefix.bits,
		.rtm_table = table,
		.rtm_protocol = RTPROT_STATIC,
		.rtm_scope = is_local ? RT_SCOPE_HOST : RT_SCOPE_LINK,
		.rtm_type = is_local ? RTN_LOCAL : RTN_UNICAST,
	};
	struct netlink_request request;
	netlink_begin(&request, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_EXCL, &header, sizeof(header));
	netlink_add(&request, RTA_DST, prefix.bytes, prefix.size);
	netlink_add(&request, RTA_OIF, &index, sizeof(index));
	netlink_add(&request, RTA_PRIORITY, &metric, sizeof(metric));
	return netlink_call(socket, &request, NULL, NULL) < 0 && errno != EEXIST ? -1 : 0;
}

/* Each link has an address of its own inside, so that an answer goes back the way that its packet came. */
static int route_family(const struct links *links, size_t family, struct rules rules)
{
	static const struct range everything[LAYOUT_FAMILIES] = { { ADDRESS_V4(0, 0, 0, 0),
								    ADDRESS_V4_PREFIX } };
	for (uint32_t link = 0; link < LINK_COUNT; link++) {
		struct range own = { layout_address(family, LAYOUT_FIRST_LINK_NUMBER + link), ADDRESS_BITS };
		/* The kernel adds the local route of an IPv6 address too, but in the background. */
		if (add_address(links->inside, pairs[link].inside, own) < 0 ||
		    add_route(links->inside, RT_TABLE_LOCAL, own, LOOPBACK_INDEX, 1) < 0 ||
		    add_route(links->gateway, RT_TABLE_LOCAL, own, pairs[link].gateway, 1) < 0)
			return -1;
	}
	if (add_route(links->gateway, RT_TABLE_LOCAL, everything[family], LOOPBACK_INDEX, 1) < 0 ||
	    add_route(links->inside, RT_TABLE_MAIN, everything[family], pairs[CLOSED_LINK].inside, 2) < 0)
		return -1;
	for_each(rule, rules) {
		bool is_routed = rule->kind == RULE_RANGE && !rule_is_for_loopback(rule) &&
				 address_is_v4(rule->range.base) == !family;
		if (is_routed &&
		    add_route(links->inside, RT_TABLE_MAIN, rule->range, pairs[OPEN_LINK].inside, 1) < 0)
			return -1;
	}
	return add_route(links->inside, RT_TABLE_MAIN, layout_ranges[family], pairs[OPEN_LINK].inside, 1);
}

int links_add_routes(struct links *links, struct rules rules)
{
	if (route_family(links, 0, rules) < 0)
		return -1;
	if (links->families == 1 || route_family(links, 1, rules) == 0)
		return 0;
	links->families = 1;
	return errno == EACCES ? 0 : -1; /* the sysctl disable_ipv6 */
}

static void look_at_link(void *is_ready, const struct nlmsghdr *reply)
{
	const struct ifinfomsg *link = NLMSG_DATA(reply);
	if (reply->nlmsg_type == RTM_NEWLINK && !(link->ifi_flags & IFF_RUNNING))
		*(bool *)is_ready = false;
}

static int check_ready(const struct links *links, bool *is_ready)
{
	struct netlink_request request;
	*is_ready = true;
	for (const struct pair *pair = pairs; pair < pairs + LINK_COUNT; pair++) {
		netlink_begin(&request, RTM_GETLINK, 0, &(struct ifinfomsg){ .ifi_index = pair->gateway },
			      sizeof(struct ifinfomsg));
		if (netlink_call(links->gateway, &request, look_at_link, is_ready) < 0)
			return -1;
	}
	return 0;
}

/*
 * The kernel shows a link as ready just before it is, and holds a lock until then. A question
 * need not take that lock, but a request for a change does, even if nothing is left to change.
 */
static int await_kernels_lock(const struct links *links)
{
	return raise_link(links->inside, LOOPBACK_INDEX) < 0 ? -1
							     : raise_link(links->gateway, LOOPBACK_INDEX);
}

int links_await(const struct links *links)
{
	struct cgroup_wait wait = cgroup_wait_start(READY_PATIENCE_MS);
	for (bool is_ready = false; check_ready(links, &is_ready) == 0;) {
		if (is_ready)
			return await_kernels_lock(links);
		errno = ETIMEDOUT;
		if (!cgroup_wait_pause(&wait))
			break;
	}
	return -1;
}
