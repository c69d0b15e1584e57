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

/* Starts a request. body is the fixed header that its type takes, such as a struct ifinfomsg. */
void netlink_begin(struct netlink_request *request, int type, int flags, const void *body, size_t size);

/* Appends an attribute. If it does not fit, netlink_call will fail with EMSGSIZE. */
void netlink_add(struct netlink_request *request, int type, const void *value, size_t size);

/* Appends an attribute to which those belong that are appended until its end. Returns its place. */
size_t netlink_begin_nest(struct netlink_request *request, int type, const void *value, size_t size);
void netlink_end_nest(struct netlink_request *request, size_t place);

/* Sends the request and waits for the kernel's verdict. Calls each, unless it is null, for every reply. */
int netlink_call(int socket, const struct netlink_request *request,
		 void (*each)(void *context, const struct nlmsghdr *reply), void *context);
