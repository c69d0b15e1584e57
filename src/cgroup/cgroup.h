/*
 * A container's cgroups, on v1, v2 and hybrid hosts. create calls these in this order, all but the last in
 * the runtime's process:
 *
 *   cgroup_host_probe          finds the mounted hierarchies, and the caller's cgroup in each
 *   cgroup_plan                turns the config into folders, files and values, without touching the host
 *   cgroup_choose              writes the folders that the container gets into the record
 *   cgroup_claim               checks that they are free, and notes in the record which are ours to make.
 *                              It reserves nothing: of two creates, the first to make and lock them wins
 *   cgroup_make_before_clone   makes only the v2 folder that CLONE_INTO_CGROUP needs
 *   cgroup_make_after_clone    makes the rest and sets the limits, while the child makes its namespaces
 *   cgroup_enter               in the child, moves it into the v1 cgroups
 *
 * Every later command works from the record alone. Here and in the other headers of this layer, "pure" marks
 * code that neither looks at the host nor changes it.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/config.h"
#include "libocispec/document.h"
#include "sys/error.h"
#include "sys/host.h"
#include "sys/log.h"
#include "sys/text/names.h"

enum cgroup_manager { CGROUP_MANAGER_CGROUPFS, CGROUP_MANAGER_SYSTEMD, CGROUP_MANAGER_DISABLED };
extern const struct name cgroup_managers[];
enum cgroup_layout { CGROUP_LAYOUT_NONE, CGROUP_LAYOUT_V1, CGROUP_LAYOUT_HYBRID, CGROUP_LAYOUT_V2 };
enum { CGROUP_MAX_HIERARCHIES = 24 };

/* False after `configure --without-systemd`. */
extern const bool cgroup_systemd_built;

struct cgroup_hierarchy {
	const char *mount;       /* such as /sys/fs/cgroup/cpu,cpuacct */
	const char *controllers; /* such as "cpu,cpuacct" or "name=systemd"; empty for the v2 tree */
	const char *own;         /* the caller's cgroup, as a path below mount */
};

struct cgroup_host {
	enum cgroup_layout layout;
	struct OCI_LIST(struct cgroup_hierarchy) hierarchies;
};

struct cgroup_request {
	const char *id;
	const struct oci_config *config;
	enum cgroup_manager manager;
	/* A rootless caller that asks for no limit goes without the cgroups that it may not make. */
	bool rootless;
	const struct host *host;
	const struct log *log;
};

/* What to do when the host lacks a setting's controller or file. */
enum cgroup_need {
	CGROUP_NEED_ALWAYS,  /* fail */
	CGROUP_NEED_IF_SWAP, /* fail only if the machine has swap */
	CGROUP_NEED_NEVER,   /* go on: the setting only lifts a limit, or backs up another setting */
};

/* One value to write to one control file. */
struct cgroup_setting {
	const char *field; /* JSON path, for errors */
	const char *file;  /* starts with its controller's name and a dot */
	const char *value;
	const char *fallback_file, *fallback_value; /* tried if the kernel does not support file */
	const char *remedy;                         /* shown if the kernel refuses the value */
	enum cgroup_need need;
	bool advisory; /* a share, not a limit, so a kernel that cannot set it causes only a warning */
	bool unified;  /* file is on the v2 tree */
	bool paired;   /* the kernel checks the value against another setting, which may have to go first */
};
struct cgroup_settings OCI_LIST(struct cgroup_setting);

/* The outcome of the device rules: see devices.h. Empty when devices are left alone. */
struct cgroup_devices OCI_LIST(struct cgroup_device);

/* The container's cgroup in one hierarchy. */
struct cgroup_dir {
	const char *mount;       /* as in cgroup_hierarchy */
	const char *controllers; /* as in cgroup_hierarchy */
	const char *path;        /* the container's folder, mount included */
	uint32_t made;           /* how many of path's last components are ours to make and remove */
};
struct cgroup_dirs OCI_LIST(struct cgroup_dir);

struct cgroup_plan {
	enum cgroup_manager manager;
	bool rootless;
	bool path_given; /* the config has a linux.cgroupsPath */
	const struct log *log;
	struct cgroup_host host;
	struct cgroup_dirs dirs; /* one for each of host's hierarchies; under systemd, without paths */
	struct cgroup_settings settings;
	struct cgroup_devices devices;
	const struct systemd_scope *scope; /* null unless the manager is systemd */
};

/* Part of the container's stored state. No dirs means that the container has no cgroup of its own. */
struct cgroup_record {
	const char *manager;
	struct cgroup_dirs dirs;
	const char *unit;         /* systemd's scope */
	const char *user_manager; /* the cgroup of the user's systemd, if the unit is not the system's */
	bool unit_may_linger;     /* an annotation set CollectMode, so systemd may keep a failed unit */
};
extern const struct oci_schema cgroup_record_schema;

/*
 * The descriptors by which a new process enters the container's cgroups. Start from CGROUP_ENTRY_NONE, and
 * release it with cgroup_entry_close.
 */
struct cgroup_entry {
	int unified; /* a folder for CLONE_INTO_CGROUP, or -1 */
	int lock;    /* keeps other creates out of that folder (fs/lock.h), or -1 */
	size_t count;
	int tasks[CGROUP_MAX_HIERARCHIES]; /* v1 files for cgroup_enter; they may cross a socket */
};
#define CGROUP_ENTRY_NONE ((struct cgroup_entry){ .unified = -1, .lock = -1 })
void cgroup_entry_close(struct cgroup_entry *entry);

int cgroup_host_probe(struct oci_arena *arena, int proc, struct cgroup_host *host, struct error *err);
int cgroup_plan(struct oci_arena *arena, const struct cgroup_request *request, const struct cgroup_host *host,
		struct cgroup_plan *plan, struct error *err);

/* Starts the record. A rootless caller gets only the folders that it may use. */
int cgroup_choose(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		  struct error *err);
/*
 * Notes in the record which folders have yet to be made. Refuses a cgroup that is frozen or holds processes,
 * so that a rollback never touches another container's.
 */
int cgroup_claim(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		 struct error *err);
/* Whether cgroup_make_before_clone has anything to make. */
bool cgroup_precedes_clone(const struct cgroup_record *record);
/* If another create wins the cgroup, these two fail and empty the record, so that a rollback spares it. */
int cgroup_make_before_clone(struct oci_arena *arena, const struct cgroup_plan *plan,
			     struct cgroup_record *record, struct cgroup_entry *entry, struct error *err);
/* pid is the container's first process, which must do nothing that needs a limit until this returns. */
int cgroup_make_after_clone(struct oci_arena *arena, const struct cgroup_plan *plan,
			    struct cgroup_record *record, pid_t pid, struct cgroup_entry *entry,
			    struct error *err);

/*
 * Moves the calling process, which must have one thread, into the v1 cgroups. A thread that moves itself is
 * spared the wait for a machine-wide lock that moving another process costs.
 */
int cgroup_enter(const struct cgroup_entry *entry, struct error *err);

/*
 * Fills entry for exec. subgroups are its --cgroup values, [CONTROLLER[,CONTROLLER]:]PATH. Without any, if
 * the container's v2 cgroup can hold no process because it has controllers enabled, the new process joins the
 * cgroup that init is in.
 */
int cgroup_open(struct oci_arena *arena, int proc, const struct cgroup_record *record, pid_t init,
		const struct oci_strings *subgroups, struct cgroup_entry *entry, struct error *err);

/* Makes uid the owner of a v2 cgroup and of the files that the kernel lists as safe to delegate. */
int cgroup_delegate(struct oci_arena *arena, const struct cgroup_record *record, uid_t uid,
		    struct error *err);

/* Changes only what resources names. request describes the container as it was created. */
int cgroup_update(struct oci_arena *arena, const struct cgroup_request *request,
		  const struct cgroup_record *record, const struct oci_resources *resources,
		  struct error *err);

/* Returns once the change has taken effect. */
int cgroup_freeze(const struct cgroup_record *record, bool frozen, struct error *err);
/* Returns 1 if the container is frozen, 0 if it is not, has no freezer or its cgroup is gone, or -1. */
int cgroup_is_frozen(const struct cgroup_record *record, struct error *err);

/* The next three functions cover sub-cgroups too. A cgroup that is gone counts as empty. */
struct cgroup_pids OCI_LIST(pid_t);
int cgroup_list_pids(struct oci_arena *arena, const struct cgroup_record *record, struct cgroup_pids *pids,
		     struct error *err);
/*
 * Signals every process, even while they keep forking, and never a stranger that has reused a pid. For
 * SIGKILL it also thaws the container, and waits until all are gone.
 */
int cgroup_kill(struct oci_arena *arena, const struct cgroup_record *record, int signal, struct error *err);

/* Sends SIGKILL once to each process but spared. It does not wait, and may miss those that are being born. */
void cgroup_kill_others(const struct cgroup_record *record, pid_t spared);
/*
 * Call this before a SIGKILL. It brings back the processes that were moved to another v1 freezer cgroup,
 * where a frozen one would never die. init is the first process if it is known to be alive, and otherwise 0.
 * pid_namespace is a descriptor of the container's own pid namespace, or -1.
 */
int cgroup_recall(struct oci_arena *arena, int proc, const struct cgroup_record *record, pid_t init,
		  int pid_namespace, struct error *err);
/* Removes the cgroups, but kills nothing. It is safe to repeat, and after a create that was cut short. */
int cgroup_remove(struct oci_arena *arena, const struct cgroup_record *record, struct error *err);

/* How many processes the OOM killer has ended here; 0 if that is unknown. */
uint64_t cgroup_oom_kills(const struct cgroup_record *record);
