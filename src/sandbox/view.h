/* Which of the host's files a sandbox sees, and where. Paths are only text here: see locate.h for links. */
#pragma once

#include <sys/types.h>

#include "libocispec/arena.h"
#include "sandbox/options.h"

struct view_owner {
	uid_t uid;
	gid_t gid;
};

struct view_bind {
	/*
	 * On the host. If the caller gave it, it has no link in it. It is null for a cover: an empty,
	 * read-only folder that hides what is below it, and in which later binds show again.
	 */
	const char *source;
	const char *destination;
	bool writable;
	bool keeps_link; /* a source that is a link is copied, not followed */
	bool is_link;    /* a link that is mounted on itself, so that it cannot be replaced */
	bool as_caller;  /* the command needs the caller's own rights to use it */
	/*
	 * Root may use any file, but its command has the rights of only one user. If the source is another
	 * user's, and closed to root's ids, these are its owner's. Otherwise they are zero.
	 */
	struct view_owner owner;

	const struct sandbox_value *given; /* the value that asked for it, or null */
	struct oci_strings links;          /* the host's paths of the links that led from that to source */
};

struct view_device {
	const char *path; /* the same on the host and in the sandbox */
	bool is_block;
	dev_t number;
	const struct sandbox_value *given;
};
struct view_devices OCI_LIST(struct view_device);

/* A path of the host that the caller has denied. */
struct view_denial {
	const char *host_path;
	const struct sandbox_value *given;
};

struct view {
	struct OCI_LIST(
		struct view_bind) binds; /* in the order of mounting: each after those that it lies in */
	struct oci_strings
		masks; /* paths of the sandbox that look empty, as a set: see sys/text/path_set.h */
	struct OCI_LIST(struct view_denial) denials; /* only to explain the masks */
	struct view_devices devices;
	bool hides_files;        /* a mask may lie on a file that programs expect to be regular */
	bool hides_state_folder; /* a bind would show it, so it has a mask */
	const char
		*missing_fallback; /* a state folder in /tmp that has a mask but is yet to be made, or null */
};

/* A bind replaces an earlier one with the same destination. Pointers to binds lapse. */
void view_add_bind(struct oci_arena *arena, struct view *view, struct view_bind bind);

bool view_has_writable(const struct view *view);

/* Whether a path of the sandbox lies in a mask. */
bool view_is_masked(const struct view *view, const char *path);

void view_add_mask(struct oci_arena *arena, struct view *view, const char *path);

/* The innermost bind that a path of the sandbox lies in, or null. */
const struct view_bind *view_bind_holding(const struct view *view, const char *path);

/* The host's path for a path of the sandbox that lies in bind, or null if bind is a cover. */
const char *view_to_host(struct oci_arena *arena, const struct view_bind *bind, const char *path);

/* Where bind shows a path of the host. Null if it lies elsewhere, or if another bind covers it. */
const char *view_from_host(struct oci_arena *arena, const struct view *view, const struct view_bind *bind,
			   const char *host_path);

/* Where the most specific bind shows a path of the host, or null. In a larger one it may be hidden. */
const char *view_find_shown(struct oci_arena *arena, const struct view *view, const char *host_path);

/* Whether a command could read, or change or replace, a path of the host. The path has no link in it. */
bool view_can_read(struct oci_arena *arena, const struct view *view, const char *host_path);
bool view_can_change(struct oci_arena *arena, const struct view *view, const char *host_path);
