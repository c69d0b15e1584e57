#include "sandbox/why/observe_network.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "sandbox/egress/dns.h"
#include "sandbox/network/layout.h"
#include "sandbox/why/listening.h"
#include "sandbox/why/observe_path.h"
#include "sys/fd.h"

/* Programs also connect a UDP socket only to learn which of their addresses a route would use. */
static bool is_tcp(const struct observer *observer, int fd)
{
	char protocol[16] = "";
	const char *path = observer_proc_path(observer, oci_format(observer->arena, "fd/%d", fd));
	return getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) > 0 &&
	       strncmp(protocol, "TCP", strlen("TCP")) == 0;
}

static void observe_loopback(struct observer *observer, uint16_t port)
{
	uint8_t *served = &observer->served_ports[port / CHAR_BIT];
	uint8_t bit = (uint8_t)(1 << port % CHAR_BIT);
	if (*served & bit || listening_at(AT_FDCWD, port))
		*served |= bit;
	else
		observer_note(observer, (struct sighting){ SIGHTING_LOOPBACK },
			      oci_format(observer->arena, "localhost:%u", port));
}

static void observe_endpoint(struct observer *observer, int fd, struct endpoint endpoint)
{
	enum address_kind kind = address_kind(endpoint.address);
	if (kind == ADDRESS_LOOPBACK && is_tcp(observer, fd))
		observe_loopback(observer, endpoint.port);
	if (kind == ADDRESS_LOOPBACK || kind == ADDRESS_UNUSABLE || observer->plan->traffic.rules.count)
		return;
	/* With the host's resolv.conf no question is ever sent, as there is no route to its server. */
	if (endpoint.port == LAYOUT_DNS_PORT)
		observer_note(observer, (struct sighting){ SIGHTING_HOST }, "");
	else if (is_tcp(observer, fd))
		observer_note(observer, (struct sighting){ SIGHTING_HOST },
			      destination_format(&(struct destination){ .endpoint = endpoint }).text);
}

void observe_connect(struct observer *observer)
{
	const __u64 *args = observer->notice->call.data.args;
	/* The last byte stays zero, and so ends the path. */
	union {
		union socket_address ip;
		struct sockaddr_un local;
		char room[sizeof(struct sockaddr_un) + 1];
	} address;
	memset(&address, 0, sizeof(address));
	size_t size = MIN((socklen_t)args[2], sizeof(address.local));
	if (notice_read(observer->notice, args[1], &address, size) <= 0)
		return;
	sa_family_t family = address.ip.any.sa_family;
	const char *path = address.room + offsetof(struct sockaddr_un, sun_path);
	if (family == AF_UNIX && *path)
		observe_path(observer, (struct path_attempt){ PATH_READ, .follows = true }, AT_FDCWD, path);
	else if ((family == AF_INET || family == AF_INET6) && observer->plan->network != NETWORK_HOST)
		observe_endpoint(observer, (int)args[0], endpoint_from_socket(&address.ip.any));
}

int observe_open_questions(void)
{
	struct sock_filter program[] = {
		BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
		BPF_STMT(BPF_LD | BPF_H | BPF_IND, offsetof(struct udphdr, dest)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LAYOUT_DNS_PORT, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, UINT16_MAX),
	};
	struct sock_fprog filter = { COUNT(program), program };
	scoped_fd fd = socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_UDP);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0)
		return -1;
	return fd_take(&fd);
}

void observe_questions(struct observer *observer, int socket)
{
	enum { MOST_AT_ONCE = 64, LARGEST_IP_HEADER = 60 };
	uint8_t packet[LARGEST_IP_HEADER + sizeof(struct udphdr) + DNS_LARGEST_MESSAGE];
	for (int count = 0; count < MOST_AT_ONCE; count++) {
		ssize_t length = recv(socket, packet, sizeof(packet), 0);
		if (length <= 0)
			return;
		size_t headers = (packet[0] & 0x0fU) * sizeof(uint32_t) + sizeof(struct udphdr);
		struct dns_query query;
		if ((size_t)length > headers &&
		    dns_read_query(packet + headers, (size_t)length - headers, &query) && *query.name.text &&
		    (query.type == DNS_TYPE_A || query.type == DNS_TYPE_AAAA))
			observer_note(observer, (struct sighting){ SIGHTING_HOST }, query.name.text);
	}
}
