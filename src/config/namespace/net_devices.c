#include "config/namespace/net_devices.h"

#include <net/if.h>

#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>

#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/netlink.h"
#include "sys/text/path.h"

struct interface {
	struct oci_arena *arena;
	int index;
	struct OCI_LIST(struct netlink_request) addresses; /* each adds one address again */
};

static bool is_interface_name(const char *name)
{
	return path_is_name(name) && strlen(name) < IFNAMSIZ && !strpbrk(name, ": \t\n\v\f\r");
}

static const char *name_inside(const struct oci_net_device *device)
{
	return device->name && *device->name ? device->name : device->key;
}

int net_devices_check(const struct oci_net_devices *devices, const struct namespaces_plan *namespaces,
		      struct error *err)
{
	for_each(device, *devices) {
		const char *wrong = !is_interface_name(device->key) ? device->key : name_inside(device);
		if (!is_interface_name(wrong))
			return fail_at(err, ERROR_INVALID_VALUE, "linux.netDevices",
				       "\"%s\" is not the name of a network interface", wrong);
		if (!namespaces_has(namespaces, CLONE_NEWNET))
			return fail_at(err, ERROR_CONFLICT, "linux.netDevices",
				       "there is no network namespace to move %s into", device->key);
	}
	return 0;
}

int net_devices_open(struct error *err)
{
	int fd = netlink_open();
	return fd < 0 ? fail_errno_at(err, ERROR_SYSTEM, "linux.netDevices", "cannot open a routing socket")
		      : fd;
}

/* Returns 0 if the socket's namespace has no such interface. */
static int find_index(int socket, const char *name)
{
	struct ifreq request = { 0 };
	memcpy(request.ifr_name, name, strnlen(name, IFNAMSIZ - 1));
	return ioctl(socket, SIOCGIFINDEX, &request) < 0 ? 0 : request.ifr_ifindex;
}

/* The kernel's description of an address serves as the request that adds it again. */
static void keep_address(void *context, const struct nlmsghdr *reply)
{
	struct interface *interface = context;
	const struct ifaddrmsg *body = (const struct ifaddrmsg *)(reply + 1);
	if (reply->nlmsg_len < NLMSG_SPACE(sizeof(*body)) || (int)body->ifa_index != interface->index ||
	    body->ifa_scope != RT_SCOPE_UNIVERSE || !(body->ifa_flags & IFA_F_PERMANENT))
		return;

	struct netlink_request request;
	netlink_begin(&request, RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, body, sizeof(*body));
	for (size_t at = NLMSG_SPACE(sizeof(*body)); at + sizeof(struct rtattr) <= reply->nlmsg_len;) {
		const struct rtattr *attribute = (const struct rtattr *)((const char *)reply + at);
		if (attribute->rta_len < sizeof(*attribute) || attribute->rta_len > reply->nlmsg_len - at)
			break;
		if (attribute->rta_type != IFA_LABEL) /* the label holds the interface's old name */
			netlink_add(&request, attribute->rta_type, attribute + 1,
				    attribute->rta_len - sizeof(*attribute));
		at += RTA_ALIGN(attribute->rta_len);
	}
	list_add(interface->arena, &interface->addresses, request);
}

/* Raises *context above the index of each interface that the kernel lists. */
static void keep_free_index(void *context, const struct nlmsghdr *reply)
{
	int *index = context;
	const struct ifinfomsg *link = (const struct ifinfomsg *)(reply + 1);
	if (reply->nlmsg_len >= NLMSG_SPACE(sizeof(*link)) && link->ifi_index >= *index)
		*index = link->ifi_index + 1;
}

static int move_device(struct oci_arena *arena, const struct oci_net_device *device, int outside, int inside,
		       int namespace)
{
	struct interface interface = { arena, find_index(outside, device->key) };
	struct netlink_request request;
	netlink_begin(&request, RTM_GETADDR, NLM_F_DUMP, &(struct ifaddrmsg){ 0 }, sizeof(struct ifaddrmsg));
	if (!interface.index || netlink_call(outside, &request, keep_address, &interface) < 0)
		return -1;

	/* We choose the interface's new index to find it by, as a name such as eth%d is only a pattern. */
	int index = interface.index;
	netlink_begin(&request, RTM_GETLINK, NLM_F_DUMP, &(struct ifinfomsg){ 0 }, sizeof(struct ifinfomsg));
	if (netlink_call(inside, &request, keep_free_index, &index) < 0)
		return -1;

	struct ifinfomsg link = { .ifi_index = interface.index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	netlink_begin(&request, RTM_SETLINK, 0, &link, sizeof(link));
	netlink_add(&request, IFLA_NET_NS_FD, &namespace, sizeof(namespace));
	netlink_add(&request, IFLA_NEW_IFINDEX, &index, sizeof(index));
	netlink_add(&request, IFLA_IFNAME, name_inside(device), strlen(name_inside(device)) + 1);
	if (netlink_call(outside, &request, NULL, NULL) < 0)
		return -1;

	for_each(address, interface.addresses) {
		memcpy(address->body + offsetof(struct ifaddrmsg, ifa_index), &index, sizeof(index));
		if (netlink_call(inside, address, NULL, NULL) < 0)
			return -1;
	}
	return 0;
}

int net_devices_move(struct oci_arena *arena, const struct oci_net_devices *devices, int inside,
		     struct error *err)
{
	scoped_fd outside = netlink_open();
	scoped_fd namespace = outside < 0 ? -1 : ioctl(inside, SIOCGSKNS);
	if (namespace < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.netDevices",
				     "cannot reach the network namespaces");

	/*
	 * All are checked before any is moved. A virtual interface that has moved would be destroyed with the
	 * namespace if create then failed.
	 */
	for_each(device, *devices) {
		if (!find_index(outside, device->key))
			return fail_at(err, ERROR_HOST, "linux.netDevices", "the host has no interface %s",
				       device->key);
		if (find_index(inside, name_inside(device))) {
			suggest(err, "give it another name, or one with %%d in it");
			return fail_at(err, ERROR_CONFLICT, "linux.netDevices",
				       "the container already has an interface %s", name_inside(device));
		}
	}
	for_each(device, *devices)
		if (move_device(arena, device, outside, inside, namespace) < 0)
			return fail_errno_at(err, ERROR_SYSTEM, "linux.netDevices",
					     "cannot move %s into the container", device->key);
	return 0;
}
