#include "sys/netlink.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int netlink_open(void)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
}

void netlink_begin(struct netlink_request *request, int type, int flags, const void *body, size_t size)
{
	memset(request, 0, sizeof(*request));
	request->header.nlmsg_type = (uint16_t)type;
	request->header.nlmsg_flags = (uint16_t)(NLM_F_REQUEST | NLM_F_ACK | flags);
	request->header.nlmsg_len = (uint32_t)NLMSG_SPACE(size);
	memcpy(request->body, body, size);
}

void netlink_add(struct netlink_request *request, int type, const void *value, size_t size)
{
	size_t start = request->header.nlmsg_len;
	request->header.nlmsg_len += (uint32_t)RTA_SPACE(size);
	if (request->header.nlmsg_len > sizeof(*request))
		return;
	struct rtattr attribute = { (unsigned short)RTA_LENGTH(size), (unsigned short)type };
	memcpy(mempcpy((char *)request + start, &attribute, sizeof(attribute)), value, size);
}

size_t netlink_begin_nest(struct netlink_request *request, int type, const void *value, size_t size)
{
	size_t place = request->header.nlmsg_len;
	netlink_add(request, type, value, size);
	return place;
}

void netlink_end_nest(struct netlink_request *request, size_t place)
{
	unsigned short length = (unsigned short)(request->header.nlmsg_len - place);
	if (request->header.nlmsg_len <= sizeof(*request))
		memcpy((char *)request + place + offsetof(struct rtattr, rta_len), &length, sizeof(length));
}

int netlink_call(int socket, const struct netlink_request *request,
		 void (*each)(void *context, const struct nlmsghdr *reply), void *context)
{
	if (request->header.nlmsg_len > sizeof(*request)) {
		errno = EMSGSIZE;
		return -1;
	}
	if (send(socket, request, request->header.nlmsg_len, 0) < 0)
		return -1;

	for (;;) {
		alignas(struct nlmsghdr) char buffer[32768];
		ssize_t length = TEMP_FAILURE_RETRY(recv(socket, buffer, sizeof(buffer), 0));
		if (length < 0)
			return -1;
		for (size_t at = 0; at + NLMSG_LENGTH(sizeof(int)) <= (size_t)length;) {
			const struct nlmsghdr *reply = (const struct nlmsghdr *)(buffer + at);
			if (reply->nlmsg_len < sizeof(*reply) || reply->nlmsg_len > (size_t)length - at) {
				errno = EPROTO;
				return -1;
			}
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE) {
				errno = -*(const int *)(reply + 1);
				return errno ? -1 : 0;
			}
			if (each)
				each(context, reply);
			at += NLMSG_ALIGN(reply->nlmsg_len);
		}
	}
}
