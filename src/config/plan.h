/*
 * Turns a config into a plan, in the runtime. The draft that is made here takes no system call, and it is
 * also the validation: a value is valid exactly when it converts. resolve.h then adds what depends on the
 * host. So bad input fails before anything is made.
 *
 * Each section of the config has a module in this folder, with a function that plans it and others that apply
 * the plan. container/ calls those in the right order and process.
 */
#pragma once

#include "cgroup/cgroup.h"
#include "config/lsm/landlock.h"
#include "config/lsm/lsm.h"
#include "config/namespace/sysctl.h"
#include "config/process/capabilities.h"
#include "config/process/rlimits.h"
#include "config/process/scheduling.h"
#include "config/process/terminal.h"
#include "config/process/user.h"
#include "config/rdt.h"
#include "config/rootfs/plan.h"
#include "config/seccomp/seccomp.h"
#include "config/supervision.h"

/* What create and exec have in common. */
struct process_plan {
	struct oci_strings args, environment; /* each ends with a null pointer */
	const char *cwd;
	bool no_new_privileges;
	struct user_plan user;
	struct capabilities_plan capabilities;
	struct rlimits_plan rlimits;
	struct scheduling_plan scheduling;
	struct terminal_plan terminal;
	struct lsm_plan lsm;
	struct landlock_plan landlock;
	struct seccomp_plan seccomp;
	struct supervision_plan supervision; /* for exec, only what is about streams */
};

struct plan {
	const struct oci_config *config;
	struct process_plan process;
	struct namespaces_plan namespaces;
	struct idmap_plan idmap;
	struct rootfs_plan rootfs;
	struct sysctl_plan sysctl;
	struct cgroup_plan cgroup;
	struct rdt_plan rdt;
};

struct plan_request {
	struct oci_arena *arena;
	const struct oci_config *config;
	const struct host *host;
	const struct log *log;
	const char *bundle;

	/* For a container only. */
	const char *id;
	bool no_pivot;
	enum cgroup_manager cgroup_manager;
	bool rootless_cgroups;
	const struct cgroup_host *cgroups;

	/*
	 * If this is set, it is called for each section that fails, and planning goes on with the next.
	 * `check` uses it to report every problem at once.
	 */
	void (*problem)(void *context, const struct error *err);
	void *context;
};

/*
 * Tracks the sections of one config as they are planned. The first failure ends planning, unless the request
 * has a problem callback.
 */
struct planner {
	const struct plan_request *request;
	struct error *err;
	bool failed;
};

/* Takes the result of one section. Returns whether to go on with the next. */
bool planner_proceed(struct planner *planner, int result);

/* Makes a draft, which plan_resolve (resolve.h) finishes. */
int plan_container(const struct plan_request *request, struct plan *plan, struct error *err);

/* For exec: the config's process, for a container that exists. */
int plan_process(const struct plan_request *request, bool in_user_namespace, struct process_plan *plan,
		 struct error *err);
