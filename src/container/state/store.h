/*
 * A container's folder under the state root:
 *
 *   state.json    the record, replaced atomically, and written before each thing that it names is made
 *   config.json   the bundle's, as it was at create
 *   gate          the FIFO at which init waits for start (gate.h)
 *   notify        the folder of its sd_notify socket (notify.h)
 *   root          a mount of the root, for a container with no mount namespace of its own
 *
 * Making the folder claims the id. Whoever changes the folder holds its lock; readers need none.
 */
#pragma once

#include "container/runtime.h"
#include "container/state/record.h"

#define NOTIFY_FOLDER "notify"

struct container {
	struct runtime *rt;
	const char *id;
	int root, dir;
	enum { RECORD_NONE, RECORD_DAMAGED, RECORD_READ } contents;
	struct record record;
	int pidfd; /* of init while it lives, once container_status has looked */
};
void container_close(struct container *container);
#define scoped_container __attribute__((cleanup(container_close))) struct container
#define CONTAINER(runtime, name) ((struct container){ runtime, name, .root = -1, .dir = -1, .pidfd = -1 })

/* Returns -1, with errno ENOENT in err. */
int store_fail_missing(const struct container *container, struct error *err);

int store_check_id(const char *id, struct error *err);

/* Makes the folder, locked. */
int store_claim(struct container *container, struct error *err);

enum store_access {
	STORE_LOOK,
	STORE_ACT,  /* the record will be acted on, so it must be ours */
	STORE_HOLD, /* and not changed meanwhile */
	STORE_LOCK, /* and changed by us */
};

/* Opens the folder and reads the record, which may not be there yet. A missing container has errno ENOENT. */
int store_open(struct container *container, enum store_access access, struct error *err);

int store_unlock(const struct container *container, struct error *err);

/*
 * Takes the lock back, for the command that made the container. Nobody else changes what the record
 * says there is to remove.
 */
int store_resume(struct container *container, struct error *err);

/* Whether a command is at work on it now. */
bool store_is_locked(const struct container *container);

int store_save(struct container *container, struct error *err);
int store_save_config(const struct container *container, struct oci_text text, struct error *err);
int store_load_config(const struct container *container, struct oci_config *config, struct error *err);

/* Makes the folder named root, and returns its real path, or null. */
const char *store_make_root_mount_point(const struct container *container, struct error *err);

int store_remove(const struct container *container, struct error *err);

/* Sorted. A missing state root has none. */
int store_list(const struct runtime *rt, struct oci_strings *ids, struct error *err);
