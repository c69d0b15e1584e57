/* Id mappings: those of a new user namespace, and those of an idmapped mount. */
#pragma once

#include "config/namespace/namespaces.h"
#include "libocispec/config.h"

struct idmap_plan {
	const char *field; /* the JSON path of the object that holds the mappings */
	struct oci_id_mappings uids, gids;
};

/* Checks one pair of lists. */
int idmap_plan(const char *field, const struct oci_id_mappings *uids, const struct oci_id_mappings *gids,
	       struct idmap_plan *plan, struct error *err);

/* The same from crun's text, such as "uids=0-1000-10#10-20-5;gids=@0-100-10". container may be null. */
int idmap_parse(struct oci_arena *arena, const char *field, const char *text,
		const struct oci_linux *container, struct idmap_plan *plan, struct error *err);

/* Turns an id of the container into the host's. False if no range holds it. */
bool idmap_to_host(const struct oci_id_mappings *list, uint32_t *id);

/* linux.uidMappings and gidMappings, against the namespaces and the process's ids. */
int idmap_plan_container(const struct oci_config *config, const struct namespaces_plan *namespaces,
			 struct idmap_plan *plan, struct error *err);

/* From outside, for the new user namespace of pid. Uses newuidmap and newgidmap where we may not write. */
int idmap_write(struct oci_arena *arena, const struct idmap_plan *plan, const struct host *host, int proc,
		pid_t pid, struct error *err);

/* pid has joined a user namespace. Refuses any of the config's mappings that it lacks. */
int idmap_check_joined(struct oci_arena *arena, const struct oci_linux *spec, int proc, pid_t pid,
		       struct error *err);

/* A user namespace with these mappings and no process in it. */
int idmap_make_namespace(struct oci_arena *arena, const struct idmap_plan *plan, const struct host *host,
			 int proc, struct error *err);

/* What we call the user that the process pid calls uid. pid is in a user namespace below ours. */
int idmap_find_uid(struct oci_arena *arena, int proc, pid_t pid, uid_t uid, uid_t *ours, struct error *err);

/* The same for a file's owner and group. One that is not mapped becomes -1, which chown leaves alone. */
int idmap_find_owner(struct oci_arena *arena, int proc, pid_t pid, uid_t *uid, gid_t *gid, struct error *err);
