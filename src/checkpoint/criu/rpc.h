/* The messages of CRIU's RPC, numbered as in its images/rpc.proto. No system call is made here. */
#pragma once

#include <sys/types.h>

#include "checkpoint/criu/protobuf.h"
#include "sys/text/names.h"

enum rpc_type { RPC_DUMP = 1, RPC_RESTORE = 2, RPC_PRE_DUMP = 4, RPC_NOTIFY = 6 };

/* The options that take one value, for protobuf_put_number and protobuf_put_text. */
enum rpc_option {
	RPC_IMAGES_FD = 1,
	RPC_PID = 2,
	RPC_LEAVE_RUNNING = 3,
	RPC_EXT_UNIX_SK = 4,
	RPC_TCP_ESTABLISHED = 5,
	RPC_SHELL_JOB = 7,
	RPC_FILE_LOCKS = 8,
	RPC_LOG_LEVEL = 9,
	RPC_LOG_FILE = 10,
	RPC_NOTIFY_SCRIPTS = 12,
	RPC_ROOT = 13,
	RPC_PARENT_IMAGES = 14,
	RPC_TRACK_MEMORY = 15,
	RPC_AUTO_DEDUP = 16,
	RPC_WORK_FD = 17,
	RPC_LINK_REMAP = 18,
	RPC_RESTORE_SIBLING = 26,
	RPC_CGROUPS_MODE = 34,
	RPC_EXTERNAL = 37, /* may be repeated */
	RPC_EMPTY_NAMESPACES = 38,
	RPC_FREEZE_CGROUP = 44,
	RPC_TCP_SKIP_IN_FLIGHT = 46,
	RPC_LAZY_PAGES = 48,
	RPC_ORPHAN_PTS_MASTER = 50,
	RPC_CONFIG_FILE = 51,
	RPC_TCP_CLOSE = 52,
	RPC_LSM_PROFILE = 53,
	RPC_LSM_MOUNT_CONTEXT = 63,
	RPC_NETWORK_LOCK = 64,
	RPC_MOUNT_BY_BINDING = 65, /* mntns_compat_mode */
};

enum rpc_cgroups_mode { RPC_CGROUPS_IGNORE = 0, RPC_CGROUPS_SOFT = 3, RPC_CGROUPS_FULL, RPC_CGROUPS_STRICT };
extern const struct name rpc_cgroups_modes[], rpc_network_locks[];

/* Writes nothing if on is false, so that CRIU's own configuration files can still turn the option on. */
void rpc_switch(struct protobuf_writer *options, enum rpc_option option, bool on);

/* fd is one that CRIU has inherited. It stands in for the object that the images call key. */
void rpc_inherit(struct protobuf_writer *options, const char *key, int fd);
void rpc_join_namespace(struct protobuf_writer *options, const char *type, const char *path);
/* If controllers is null, path applies to every hierarchy that no other call names. */
void rpc_cgroup_root(struct protobuf_writer *options, const char *controllers, const char *path);
void rpc_page_server(struct protobuf_writer *options, const char *address, uint16_t port);

struct oci_text rpc_request(enum rpc_type type, const struct protobuf_writer *options);

/* Our answer to an event: whether CRIU may go on. */
struct oci_text rpc_answer(struct oci_arena *arena, bool success);

struct rpc_reply {
	uint64_t type;
	bool success;
	const char *event; /* of a notification; never null */
	pid_t pid;         /* of the first process, in some notifications; or 0 */
};

/* Returns false if the bytes are no valid message. Unknown fields are skipped. */
bool rpc_read_reply(struct oci_arena *arena, struct oci_text bytes, struct rpc_reply *reply);
