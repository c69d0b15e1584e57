/*
 * A container's folder under the state root:
 *
 *   state.json    the record, replaced atomically, and written before each thing that it names is made
 *   config.json   the bundle's config, as it was at create
 *   gate          the FIFO at which init waits for start (gate.h)
 *   keeper.*      the lock (keeper_lock.h) and the socket of a kept sandbox's keeper
 *   notify        the folder of its sd_notify socket (notify.h)
 *   requests      what a sandbox has asked for through the doctor (request_log.h)
 *   root          a mount of the root, for a container with no mount namespace of its own
 *
 * Making the folder claims the id. A command that changes the folder holds a lock on it, and one that only
 * reads needs none. All of this runs in the runtime's process.
 */
#pragma once

#include "container/runtime.h"
#include "container/state/record.h"

#define NOTIFY_FOLDER "notify"
#define KEEPER_LOCK "keeper.lock"
#define KEEPER_SOCKET "keeper.socket"

struct container {
	struct runtime *rt;
	const char *id;
	int root, dir; /* the state root, and the container's folder in it */
	enum { RECORD_NONE, RECORD_DAMAGED, RECORD_READ } contents;
	struct record record;
	int pidfd; /* of init while it lives, once container_status has looked */
};
void container_close(struct container *container);
#define scoped_container __attribute__((cleanup(container_close))) struct container
#define CONTAINER(runtime, name) ((struct container){ runtime, name, .root = -1, .dir = -1, .pidfd = -1 })

/* Fails with ERROR_CONTAINER_NOT_FOUND and the errno ENOENT. */
int store_fail_missing(const struct container *container, struct error *err);

int store_check_id(const char *id, struct error *err);

/* Makes the folder and locks it. Fails if the id is taken. */
int store_claim(struct container *container, struct error *err);

enum store_access {
	STORE_LOOK,        /* only read the record */
	STORE_ACT,         /* act on what the record says, so the folder must be the caller's own */
	STORE_LOCK_SHARED, /* the same, with a shared lock, so that no command can change it */
	STORE_LOCK,        /* the same, with an exclusive lock, in order to change it */
};

/*
 * Opens the folder, unless it is open already, and reads the record. A record that is not there yet is no
 * error, and leaves contents as RECORD_NONE.
 */
int store_open(struct container *container, enum store_access access, struct error *err);

int store_unlock(const struct container *container, struct error *err);

/*
 * Takes the lock again after store_unlock, for the command that made the container. The record is not read
 * again, as no other command changes what it lists to be removed.
 */
int store_resume(struct container *container, struct error *err);

/* Whether some command holds the exclusive lock now. */
bool store_is_locked(const struct container *container);

int store_save(struct container *container, struct error *err);

#define STORED_CONFIG "config.json"
int store_save_config(const struct container *container, struct oci_text text, struct error *err);
int store_load_config(const struct container *container, struct oci_config *config, struct error *err);

/* Makes the folder named root, and returns its real path, or null. */
const char *store_make_root_mount_point(const struct container *container, struct error *err);

int store_remove(const struct container *container, struct error *err);

/* Lists the ids, sorted. A state root that does not exist has none. */
int store_list(const struct runtime *rt, struct oci_strings *ids, struct error *err);
