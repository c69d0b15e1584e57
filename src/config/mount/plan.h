/*
 * The plan of one entry of mounts: its option words, turned into what the kernel's mount API takes.
 * Everything here is pure and runs in the runtime. rootfs/mount.h applies the plan.
 */
#pragma once

#include <sys/mount.h>
#include <sys/types.h>

#include "config/namespace/idmap.h"
#include "libocispec/config.h"
#include "sys/log.h"

#ifndef MOUNT_ATTR_NOSYMFOLLOW
#define MOUNT_ATTR_NOSYMFOLLOW 0x00200000 /* Linux 5.14 */
#endif

enum { MOUNT_LONGEST_PARAMETER = 255 }; /* the longest name or value that fsconfig takes */

enum mount_kind { MOUNT_NEW, MOUNT_BIND, MOUNT_CGROUP, MOUNT_REMOUNT };

/* How far an option reaches: nowhere, the mount itself, or the mounts below it as well. */
enum mount_reach { REACH_NONE, REACH_TOP, REACH_TREE };

/* MOUNT_ATTR_* bits. Those in neither stay as the source has them. */
struct mount_flags {
	uint64_t set, clear;
};

struct mount_propagation {
	uint64_t type; /* MS_SHARED, MS_SLAVE, MS_PRIVATE, MS_UNBINDABLE, or 0 to leave it */
	bool recursive;
};

/* A file or folder that a new tmpfs starts with. */
struct mount_entry {
	const char *path; /* in the container */
	const char *text; /* of a file; null for a folder */
	mode_t mode;
	bool is_doctor; /* the file holds that program in place of the text */
};

struct mount_plan {
	const char *field; /* mounts[N] */
	enum mount_kind kind;
	const char *type, *source, *destination;
	bool recursive;          /* rbind */
	struct mount_flags top;  /* for the mount itself, from words such as ro */
	struct mount_flags tree; /* for it and the mounts below it, from words such as rro */
	bool names_flags; /* some option is a flag of mount(2), which resets those that are not named */
	/* Applied in order, so "private" and then "shared" gives a new peer group. */
	struct OCI_LIST(struct mount_propagation) propagation;
	struct oci_map parameters; /* the filesystem's own; a flag has a null value */
	struct OCI_LIST(struct mount_entry) contents;
	bool copy_up, copy_symlink;
	bool source_nofollow, destination_nofollow; /* mean a symbolic link, not its target */
	bool remounted;                             /* a later entry remounts this one */
	struct oci_u32 subject;                     /* of a remount: the index of the entry that it changes */
	enum mount_reach idmap;
	struct idmap_plan mappings; /* if empty, those of the container's user namespace are used */
};

struct mount_plans OCI_LIST(struct mount_plan);

struct mount_request {
	const char *bundle;
	bool has_user_namespace;
	const struct oci_linux *container; /* for mappings that are relative to its own; may be null */
	const struct host *host;
	const struct log *log;
};

int mount_plan(struct oci_arena *arena, const struct oci_mount *spec, const char *field,
	       const struct mount_request *request, struct mount_plan *plan, struct error *err);

/* The step of mount_plan that reads the options. A word that cleat does not know becomes a parameter. */
int mount_read_options(struct oci_arena *arena, const struct oci_strings *words, struct mount_plan *plan,
		       struct error *err);

/* Whether word is ro, nosuid or the like, in any case. */
bool mount_is_restriction(const char *word);

/* False if word is no propagation type. */
bool mount_parse_propagation(const char *word, struct mount_propagation *propagation);

/*
 * Whether this is a read-only tmpfs. It stays writable until rootfs_restrict, as it may first have to take
 * devices, mount points and copied files.
 */
bool mount_turns_read_only_late(const struct mount_plan *plan);

/* Whether this is a new proc or sysfs, or a bind mount on /proc or /sys. */
bool mount_is_proc_or_sysfs(const struct mount_plan *plan);

/* The flags that the options set, without those about atime, which a user namespace may not change. */
struct mount_flags mount_restrictions(const struct mount_plan *plan);

bool mount_has_parameter(const struct mount_plan *plan, const char *key);

/* The planned options as words again, for explain. A parameter that may be a password shows no value. */
struct oci_strings mount_option_words(struct oci_arena *arena, const struct mount_plan *plan);

/* Every option word that mount_plan knows. */
struct oci_strings mount_option_names(struct oci_arena *arena);

/* The word that sets a MOUNT_ATTR_* flag. */
const char *mount_flag_name(uint64_t flag);
