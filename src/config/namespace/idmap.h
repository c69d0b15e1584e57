/*
 * Id mappings: those of a new user namespace, and those of an idmapped mount. Everything here runs in the
 * runtime. The functions up to idmap_plan_container are pure. The rest write or read the mappings of another
 * process.
 */
#pragma once

#include "config/namespace/namespaces.h"
#include "libocispec/config.h"

struct idmap_plan {
	const char *field; /* the JSON path of the object that holds the mappings */
	struct oci_id_mappings uids, gids;
};

/* Plans one pair of lists. Neither may be empty or have ranges that overlap. */
int idmap_plan(const char *field, const struct oci_id_mappings *uids, const struct oci_id_mappings *gids,
	       struct idmap_plan *plan, struct error *err);

/* The same from crun's text, such as "uids=0-1000-10#10-20-5;gids=@0-100-10". container may be null. */
int idmap_parse(struct oci_arena *arena, const char *field, const char *text,
		const struct oci_linux *container, struct idmap_plan *plan, struct error *err);

/* Turns an id of the container into the host's. False if no range holds it. */
bool idmap_to_host(const struct oci_id_mappings *list, uint32_t *id);

/* Plans linux.uidMappings and gidMappings, and checks them against the namespaces and process.user. */
int idmap_plan_container(const struct oci_config *config, const struct namespaces_plan *namespaces,
			 struct idmap_plan *plan, struct error *err);

/* Maps the new user namespace of pid. Runs newuidmap and newgidmap if we may not write the maps ourselves. */
int idmap_write(struct oci_arena *arena, const struct idmap_plan *plan, const struct host *host, int proc,
		pid_t pid, struct error *err);

/* For a pid that has joined a user namespace: fails if the config has a mapping that the namespace lacks. */
int idmap_check_joined(struct oci_arena *arena, const struct oci_linux *spec, int proc, pid_t pid,
		       struct error *err);

/* Returns a descriptor of a new user namespace that has these mappings and no process. */
int idmap_make_namespace(struct oci_arena *arena, const struct idmap_plan *plan, const struct host *host,
			 int proc, struct error *err);

/*
 * Translates uid from the user namespace of pid to our own, which is usually the host's. Fails if uid is not
 * mapped.
 */
int idmap_find_uid(struct oci_arena *arena, int proc, pid_t pid, uid_t uid, uid_t *ours, struct error *err);

/* The same for a file's owner and group, except that an unmapped id becomes -1, which chown ignores. */
int idmap_find_owner(struct oci_arena *arena, int proc, pid_t pid, uid_t *uid, gid_t *gid, struct error *err);
