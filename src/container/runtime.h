/*
 * What every operation needs: where state lives, who we are, and where memory and warnings go. In comments,
 * "the runtime" is the cleat process on the host; its children have copies of its struct runtime.
 */
#pragma once

#include "cgroup/cgroup.h"
#include "libocispec/arena.h"
#include "sys/error.h"
#include "sys/host.h"
#include "sys/log.h"

enum rootless_mode { ROOTLESS_AUTO, ROOTLESS_YES, ROOTLESS_NO };

/*
 * An allocation never returns a failure, so a command that runs out of memory cannot unwind. This says what
 * the command has in hand, and is kept up to date so that rescue_undo (rescue.h) can undo it.
 */
struct rescue {
	struct container *container; /* claimed by this command, and still open */
	struct launch *launch;       /* of a child that is being set up */
	bool in_child;               /* this process is that child */
	bool tried;                  /* rescue_undo has already begun to delete the container */
};

struct runtime {
	/* Set by the caller. */
	struct oci_arena *arena;
	const struct log *log;
	const char *root;            /* the state folder; null for the default */
	const char *xdg_runtime_dir; /* $XDG_RUNTIME_DIR, from which a rootless default comes */
	enum cgroup_manager cgroup_manager;
	enum rootless_mode rootless;
	int deferred_close;     /* is slow to close, so a launch does that at an idle moment; or -1 */
	struct rescue *rescue;  /* never null */
	bool claims_root_later; /* runtime_open creates nothing, and the caller will call runtime_claim_root
				 */

	/* Set by runtime_open. */
	int proc;
	struct host host;
	bool root_is_in_tmp;    /* it is the one of container/tmp_root.h */
	bool root_is_unclaimed; /* it is a missing folder in /tmp, which anyone could still make */
};

int runtime_open(struct runtime *rt, struct error *err);
void runtime_close(struct runtime *rt);

/* Makes an unclaimed state folder. Nothing may use it before, and root changes if the name was taken. */
int runtime_claim_root(struct runtime *rt, struct error *err);

/* Whether cgroups that cannot be made may be done without. */
bool runtime_is_rootless(const struct runtime *rt);
