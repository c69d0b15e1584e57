/* Requests to the kernel's routing socket. Functions return -1 with errno set. */
#pragma once

#include <linux/netlink.h>
#include <stdalign.h>
#include <stddef.h>

struct netlink_request {
	struct nlmsghdr header;
	char body[1024];
};

int netlink_open(void);

void netlink_begin(struct netlink_request *request, int type, int flags, const void *body, size_t size);

/* One that does not fit makes netlink_call fail. */
void netlink_add(struct netlink_request *request, int type, const void *value, size_t size);

/* Sends the request and waits for its end. each, if given, sees every reply. */
int netlink_call(int socket, const struct netlink_request *request,
		 void (*each)(void *context, const struct nlmsghdr *reply), void *context);
