#include "sandbox/egress/own_address.h"

#include <errno.h>
#include <linux/rtnetlink.h>

#include "sys/netlink.h"

static void read_route(void *is_own, const struct nlmsghdr *reply)
{
	const struct rtmsg *route = NLMSG_DATA(reply);
	if (reply->nlmsg_type == RTM_NEWROUTE)
		*(bool *)is_own = route->rtm_type != RTN_UNICAST;
}

bool own_address_is(void *routes, struct address address)
{
	bool is_v4 = address_is_v4(address);
	size_t skipped = is_v4 ? ADDRESS_V4_OFFSET : 0;
	struct rtmsg header = { is_v4 ? AF_INET : AF_INET6, (uint8_t)(ADDRESS_BITS - 8 * skipped) };
	struct netlink_request request;
	netlink_begin(&request, RTM_GETROUTE, 0, &header, sizeof(header));
	netlink_add(&request, RTA_DST, address.bytes + skipped, sizeof(address) - skipped);
	bool is_own = true;
	if (netlink_call(*(const int *)routes, &request, read_route, &is_own) == 0)
		return is_own;
	/* These say that there is no way there, as on a host that is behind a proxy or has no IPv6. */
	return errno != ENETUNREACH && errno != EHOSTUNREACH && errno != EACCES && errno != EINVAL &&
	       errno != EOPNOTSUPP;
}
