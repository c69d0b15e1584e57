/* What the steps of view_plan share: the view so far, and how a path that the caller gave is read. */
#pragma once

#include "sandbox/locate.h"
#include "sys/log.h"
#include "sys/text/mount_table.h"

struct view_request {
	struct locator *locator;
	const struct log *log;
	int proc; /* see sys/procfs.h */
	const struct sandbox_choices *choices;
	bool host_network;
	bool has_relay; /* it has --allow, and so an /etc/hosts and a resolv.conf of its own */
	/* cleat's own files are hidden like those of the deny option. These paths hold no link. */
	const char *state_folder; /* it may not exist yet */
	const char *report;       /* or null */
	/* The caller, if they have a state folder in /tmp to fall back on besides that one; or null. */
	const struct host *fallback_owner;
};

/* A path of the host that is to be hidden or read-only, under whatever name a share shows it. */
struct view_guard {
	const char *path;                  /* it has no link in it, unless it is one */
	const struct sandbox_value *given; /* the value that asked for it */
	enum { GUARD_HIDE, GUARD_READ_ONLY, GUARD_LINK } kind;
	struct oci_strings exceptions; /* the parts of it that a more specific share has taken over */
};

struct view_builder {
	struct oci_arena *arena;
	const struct view_request *request;
	struct view *view;
	struct error *err;
	struct OCI_LIST(struct view_guard) guards;
	struct oci_strings state_paths; /* the host's paths for the state folder that a bind would show */
	struct mount_table mounts;      /* the host's; empty until a guard needs it */
};

/* Where a path that value gives leads on the host. */
struct location builder_locate_given(const struct view_builder *builder, const struct sandbox_value *value,
				     const char *path);

/*
 * The same path as one of the sandbox: absolute, with ".." taken as a shell's cd takes it. Returns null with
 * errno set if it is empty, or starts at a current folder that has been removed.
 */
const char *builder_spell_given(const struct view_builder *builder, const struct sandbox_value *value,
				const char *path);

/* Whether a writable share shows this path of the host. */
bool builder_is_writable(const struct view_builder *builder, const char *host_path);

/* Whether the command can get into any folder of its own user's, whatever the mode and the mount. */
bool builder_overrides_modes(const struct view_builder *builder);

/*
 * The first of the links that lies in a writable share, or null. An earlier command may have planted such a
 * link. And as a mount goes on a link's target, nothing would keep this command from replacing it.
 */
const char *builder_find_replaceable(const struct view_builder *builder, struct oci_strings links);

int builder_refuse_replaceable(const struct view_builder *builder, const struct sandbox_value *value,
			       struct oci_strings links);

/* Whether the look-up of a path, as it was written, failed only because there is no such file. */
bool builder_is_absent(const char *written, int error);

/*
 * Chooses between two values that give one path different meanings. The one from the later origin wins. Two
 * flags are refused, and null is returned. Within one policy file strict wins, with a warning.
 */
const struct sandbox_value *builder_choose(const struct view_builder *builder,
					   const struct sandbox_value *strict,
					   const struct sandbox_value *other, const char *path);

/* Whether a path of the host lies in one of the guard's exceptions. */
bool guard_excepts(const struct view_guard *guard, const char *host_path);
