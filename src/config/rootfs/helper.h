/*
 * What the runtime does for a child that builds a root, where the child lacks the privilege: chiefly in a
 * user namespace. The child asks through struct rootfs_helper, and the runtime answers with the functions
 * below. A request names an item of the plan and never a path, so the child can get only what the config
 * grants.
 */
#pragma once

#include "config/rootfs/plan.h"

/* The descriptors that the child may ask for. */
enum rootfs_need {
	NEED_ROOT,   /* the folder at root.path */
	NEED_HOLDER, /* the top of the mount that this folder is on */
	NEED_SOURCE, /* the source of mounts[index], in the child's mount namespace */
	NEED_CLONE,  /* a detached clone of that source, made in the host's mount namespace */
	NEED_NODE,   /* a node for devices_at(index), from devices_make_for */
};

struct rootfs_request {
	enum rootfs_need need;
	size_t index;
};

/* The child's side. Each member leads to the function of the same name below. */
struct rootfs_helper {
	int (*open)(void *context, struct rootfs_request request, struct error *err);
	int (*idmap)(void *context, int index, int tree, struct error *err);
	int (*kept_flags)(void *context, size_t index, uint64_t flags, struct error *err); /* may be null */
	void *context;
};

/* Returns the descriptor that the child pid asks for. */
int rootfs_helper_open(const struct rootfs_plan *plan, struct rootfs_request request, int proc, pid_t pid,
		       struct error *err);

/* Making a user namespace takes a process, so the last one is kept for the next mount with the same mappings.
 */
struct rootfs_mapper {
	const struct idmap_plan *mappings; /* or null */
	int users;
};
#define ROOTFS_MAPPER_EMPTY ((struct rootfs_mapper){ .users = -1 })
void rootfs_mapper_close(struct rootfs_mapper *mapper);
#define scoped_mapper __attribute__((cleanup(rootfs_mapper_close))) struct rootfs_mapper

/* Maps the ids of tree, which is the detached mount that the child pid has made for mounts[index]. */
int rootfs_helper_idmap(struct oci_arena *arena, struct rootfs_mapper *mapper, const struct rootfs_plan *plan,
			int index, int tree, const struct host *host, int proc, pid_t pid, struct error *err);

/* Warns that mounts[index] has kept these MOUNT_ATTR_* flags of its source, against its options. */
void rootfs_helper_kept_flags(const struct rootfs_plan *plan, size_t index, uint64_t flags,
			      const struct log *log);
