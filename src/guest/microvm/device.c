#include "guest/microvm/device.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include <linux/rtnetlink.h>

#include "guest/microvm/machine.h"
#include "sandbox/guest/microvm_settings.h"
#include "sys/fd.h"
#include "sys/netlink.h"

enum { PAUSE_MICROSECONDS = 500 };

static int load_modules(struct oci_arena *arena, const char *folder, struct error *err)
{
	for (unsigned number = 0;; number++) {
		const char *path = oci_format(arena, "/%s/%u", folder, number);
		scoped_fd module = open(path, O_RDONLY | O_CLOEXEC);
		if (module < 0 && errno == ENOENT)
			return 0;
		if (module < 0 || syscall(SYS_finit_module, module, "", 0) < 0)
			return fail_errno(err, ERROR_NO_ISOLATION, "the guest cannot load its module %s",
					  path);
	}
}

/*
 * The port appears a moment after its driver, and counts as hung up for another. It is opened only once, as
 * closing it discards what has come. The monitor bounds the wait.
 */
static int await_port(struct error *err)
{
	glob_t ports;
	while (glob("/dev/vport*", 0, NULL, &ports) != 0)
		usleep(PAUSE_MICROSECONDS);
	struct pollfd port = { -1, POLLOUT };
	while ((port.fd = open(ports.gl_pathv[0], O_RDWR | O_CLOEXEC)) < 0 && errno == ENXIO)
		usleep(PAUSE_MICROSECONDS);
	globfree(&ports);
	if (port.fd < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "the guest cannot open its port to the monitor");
	while (poll(&port, 1, -1) == 1 && port.revents != POLLOUT)
		usleep(PAUSE_MICROSECONDS);
	return port.fd;
}

int device_open_stream(struct oci_arena *arena, struct error *err)
{
	if (mount("devtmpfs", "/dev", "devtmpfs", 0, NULL) < 0)
		return fail_errno(err, ERROR_NO_ISOLATION, "the guest cannot mount its devices");
	return load_modules(arena, MICROVM_BASE_MODULES, err) < 0 ? -1 : await_port(err);
}

struct family {
	uint8_t number, prefix;
	size_t size;
	const char *net;
};

static void add_address(struct oci_arena *arena, struct netlink_request *request, int type,
			const struct family *family, int host)
{
	struct in6_addr address;
	inet_pton(family->number, oci_format(arena, "%s%d", family->net, host), &address);
	netlink_add(request, type, &address, family->size);
}

static int route_family(struct oci_arena *arena, int socket, unsigned index, const struct family *family)
{
	struct netlink_request request;
	struct ifaddrmsg own = { family->number, family->prefix, IFA_F_NODAD, RT_SCOPE_UNIVERSE, index };
	netlink_begin(&request, RTM_NEWADDR, NLM_F_CREATE, &own, sizeof(own));
	add_address(arena, &request, IFA_LOCAL, family, MACHINE_GUEST);
	if (netlink_call(socket, &request, NULL, NULL) < 0)
		return -1;

	struct rtmsg route = { .rtm_family = family->number,
			       .rtm_table = RT_TABLE_MAIN,
			       .rtm_protocol = RTPROT_STATIC,
			       .rtm_type = RTN_UNICAST };
	netlink_begin(&request, RTM_NEWROUTE, NLM_F_CREATE, &route, sizeof(route));
	add_address(arena, &request, RTA_GATEWAY, family, MACHINE_GATEWAY);
	netlink_add(&request, RTA_OIF, &index, sizeof(index));
	return netlink_call(socket, &request, NULL, NULL);
}

static int raise_link(int socket, unsigned index)
{
	struct netlink_request request;
	struct ifinfomsg link = { .ifi_index = (int)index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	netlink_begin(&request, RTM_NEWLINK, 0, &link, sizeof(link));
	return netlink_call(socket, &request, NULL, NULL);
}

int device_raise_network(struct oci_arena *arena, struct error *err)
{
	static const struct family v4 = { AF_INET, MACHINE_PREFIX_V4, sizeof(struct in_addr),
					  MACHINE_NET_V4 };
	static const struct family v6 = { AF_INET6, MACHINE_PREFIX_V6, sizeof(struct in6_addr),
					  MACHINE_NET_V6 };
	if (load_modules(arena, MICROVM_NETWORK_MODULES, err) < 0)
		return -1;
	unsigned index = if_nametoindex("eth0");
	scoped_fd socket = index ? netlink_open() : -1;
	if (socket < 0 || raise_link(socket, index) < 0 || route_family(arena, socket, index, &v4) < 0 ||
	    route_family(arena, socket, index, &v6) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the guest's network");
	return 0;
}
