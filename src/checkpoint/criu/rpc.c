#include "checkpoint/criu/rpc.h"

enum { REQUEST_TYPE = 1, REQUEST_OPTIONS = 2, REQUEST_NOTIFY_SUCCESS = 3 };
enum { REPLY_TYPE = 1, REPLY_SUCCESS = 2, REPLY_NOTIFY = 5 };
enum { NOTIFY_EVENT = 1, NOTIFY_PID = 2 };

/* The options that are messages of two fields. */
enum { OPTION_PAGE_SERVER = 11, OPTION_CGROUP_ROOT = 25, OPTION_INHERIT_FD = 27, OPTION_JOIN_NAMESPACE = 39 };
enum { FIRST = 1, SECOND = 2 };

const struct name rpc_cgroups_modes[] = {
	{ "soft", RPC_CGROUPS_SOFT },
	{ "full", RPC_CGROUPS_FULL },
	{ "strict", RPC_CGROUPS_STRICT },
	{ "ignore", RPC_CGROUPS_IGNORE },
	{ 0 },
};

const struct name rpc_network_locks[] = { { "iptables", 1 }, { "nftables", 2 }, { "skip", 3 }, { 0 } };

void rpc_switch(struct protobuf_writer *options, enum rpc_option option, bool on)
{
	if (on)
		protobuf_put_number(options, option, true);
}

static void put_texts(struct protobuf_writer *options, unsigned option, const char *first, const char *second)
{
	struct protobuf_writer pair = { options->arena };
	protobuf_put_text(&pair, FIRST, first);
	protobuf_put_text(&pair, SECOND, second);
	protobuf_put_message(options, option, &pair);
}

static void put_text_and_number(struct protobuf_writer *options, unsigned option, const char *text,
				uint64_t number)
{
	struct protobuf_writer pair = { options->arena };
	protobuf_put_text(&pair, FIRST, text);
	protobuf_put_number(&pair, SECOND, number);
	protobuf_put_message(options, option, &pair);
}

void rpc_inherit(struct protobuf_writer *options, const char *key, int fd)
{
	put_text_and_number(options, OPTION_INHERIT_FD, key, (uint64_t)fd);
}

void rpc_join_namespace(struct protobuf_writer *options, const char *type, const char *path)
{
	put_texts(options, OPTION_JOIN_NAMESPACE, type, path);
}

void rpc_cgroup_root(struct protobuf_writer *options, const char *controllers, const char *path)
{
	put_texts(options, OPTION_CGROUP_ROOT, controllers, path);
}

void rpc_page_server(struct protobuf_writer *options, const char *address, uint16_t port)
{
	put_text_and_number(options, OPTION_PAGE_SERVER, address, port);
}

struct oci_text rpc_request(enum rpc_type type, const struct protobuf_writer *options)
{
	struct protobuf_writer request = { options->arena };
	protobuf_put_number(&request, REQUEST_TYPE, type);
	protobuf_put_message(&request, REQUEST_OPTIONS, options);
	return (struct oci_text){ request.bytes, request.length };
}

struct oci_text rpc_answer(struct oci_arena *arena, bool success)
{
	struct protobuf_writer request = { arena };
	protobuf_put_number(&request, REQUEST_TYPE, RPC_NOTIFY);
	protobuf_put_number(&request, REQUEST_NOTIFY_SUCCESS, success);
	return (struct oci_text){ request.bytes, request.length };
}

static bool read_notification(struct oci_arena *arena, struct oci_text bytes, struct rpc_reply *reply)
{
	while (bytes.length) {
		struct protobuf_field field;
		if (!protobuf_take(&bytes, &field))
			return false;
		if (field.number == NOTIFY_EVENT)
			reply->event = oci_copy(arena, field.bytes.bytes, field.bytes.length);
		else if (field.number == NOTIFY_PID && field.value <= INT32_MAX)
			reply->pid = (pid_t)field.value;
	}
	return true;
}

bool rpc_read_reply(struct oci_arena *arena, struct oci_text bytes, struct rpc_reply *reply)
{
	*reply = (struct rpc_reply){ .event = "" };
	while (bytes.length) {
		struct protobuf_field field;
		if (!protobuf_take(&bytes, &field))
			return false;
		if (field.number == REPLY_TYPE)
			reply->type = field.value;
		else if (field.number == REPLY_SUCCESS)
			reply->success = field.value;
		else if (field.number == REPLY_NOTIFY && !read_notification(arena, field.bytes, reply))
			return false;
	}
	return true;
}
