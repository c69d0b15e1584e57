#include "diagnose/check/check.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "checkpoint/criu/criu.h"
#include "config/lsm/landlock.h"
#include "config/lsm/lsm.h"
#include "diagnose/check/obstacles.h"
#include "diagnose/check/trial.h"
#include "sys/file.h"
#include "sys/library.h"
#include "sys/subprocess.h"
#include "sys/text/names.h"

enum { MAX_FINDINGS = 16, CRIU_CHECK_SECONDS = 60 };

struct survey {
	struct runtime *rt;
	struct findings *findings;
	bool can_try; /* a plain container starts, so the failure of another says something */
};

static const struct finding *note(const struct survey *survey, const char *name, const char *status,
				  const char *reason, const char *remedy)
{
	struct oci_arena *arena = survey->rt->arena;
	struct finding *finding = &survey->findings->items[survey->findings->count++];
	*finding = (struct finding){ name, status, oci_format(arena, "%s", reason),
				     oci_format(arena, "%s", remedy) };
	return finding;
}

static const struct finding *note_missing(const struct survey *survey, const char *name,
					  const struct error *err, const char *remedy)
{
	return note(survey, name, FINDING_MISSING, err->message, *err->remedy ? err->remedy : remedy);
}

static const struct finding *note_untried(const struct survey *survey, const char *name)
{
	return note(survey, name, FINDING_UNKNOWN, "not tried, as no container starts",
		    "fix the namespaces backend first");
}

/* Returns whether it is ok. */
static bool note_trial(const struct survey *survey, const char *name, struct trial trial, const char *success,
		       const char *remedy)
{
	struct error err;
	if (!survey->can_try)
		return !note_untried(survey, name);
	if (trial_run(survey->rt, &trial, &err) < 0)
		return !note_missing(survey, name, &err, remedy);
	return note(survey, name, FINDING_OK, success, "");
}

/* Puts a known obstacle in the place of the bare error, if the evidence shows one. */
static void find_cause(const struct runtime *rt, bool with_users, struct error *err)
{
	struct error cause = { 0 };
	bool at_proc = strstr(err->message, "cannot mount proc");
	if ((at_proc ? obstacle_masked_proc(rt, &cause) : obstacle_outer_filter(rt, &cause)) < 0 ||
	    (!at_proc && with_users && obstacle_user_namespace_setting(rt, &cause) < 0))
		*err = cause;
}

static void check_user_namespaces(const struct survey *survey)
{
	struct trial trial = { .user_namespace = true, .manager = CGROUP_MANAGER_DISABLED };
	struct error err;
	if (trial_run(survey->rt, &trial, &err) == 0) {
		note(survey, "user-namespaces", FINDING_OK, "a container ran in one", "");
		note(survey, "proc", FINDING_OK, "a user namespace can mount its own /proc", "");
		return;
	}
	find_cause(survey->rt, true, &err);

	trial.without_proc = true;
	if (trial_run(survey->rt, &trial, &(struct error){ 0 }) == 0) {
		note(survey, "user-namespaces", FINDING_OK, "a container ran in one, though with no /proc",
		     "");
		note_missing(survey, "proc", &err, "run cleat where all of /proc is visible");
	} else {
		note_missing(survey, "user-namespaces", &err, "allow user namespaces, or run as root");
		note(survey, "proc", FINDING_UNKNOWN, "not tried, as no user namespace works",
		     "fix user-namespaces first");
	}
}

/* Tried whatever else has failed: it needs a user namespace even as root, but no cgroup. */
static void check_sandbox(const struct survey *survey)
{
	struct error err;
	if (trial_run_sandbox(survey->rt, &err) == 0) {
		note(survey, "sandbox", FINDING_OK, "`cleat sandbox -- true` ran", "");
		return;
	}
	find_cause(survey->rt, true, &err);
	note_missing(survey, "sandbox", &err, "run `cleat --debug sandbox -- true` to see how far it gets");
}

static const char *describe_layout(const struct runtime *rt)
{
	static const char *const names[] = {
		[CGROUP_LAYOUT_NONE] = "no cgroups",
		[CGROUP_LAYOUT_V1] = "cgroup v1",
		[CGROUP_LAYOUT_HYBRID] = "hybrid cgroups",
		[CGROUP_LAYOUT_V2] = "cgroup v2",
	};
	struct cgroup_host host;
	return cgroup_host_probe(rt->arena, rt->proc, &host, &(struct error){ 0 }) < 0 ? "an unknown layout"
										       : names[host.layout];
}

/* Says of a failure to make a cgroup which of the two usual causes it has. */
static void word_cgroup_error(struct error *err)
{
	struct error bare = *err;
	const char *cause = bare.message + (*bare.path ? strlen(bare.path) + strlen(": ") : 0);
	if (bare.number == EROFS) {
		suggest(err,
			"mount /sys/fs/cgroup writable, or do without limits: --cgroup-manager disabled");
		error_set(err, ERROR_NO_CGROUP, 0, NULL, "the cgroup filesystem is read-only (%s)", cause);
	} else if (bare.number == EACCES || bare.number == EPERM) {
		suggest(err,
			"have root give you a cgroup and run cleat in it; on cgroup v2, a systemd session gives you one through --systemd-cgroup");
		error_set(err, ERROR_NO_CGROUP, 0, NULL, "no cgroup is delegated to this user (%s)", cause);
	}
}

/* Each is tried whatever became of the others: on cgroup v1 they are delegated one by one. */
static void check_controllers(const struct survey *survey, enum cgroup_manager manager)
{
	static const struct {
		const char *name;
		struct oci_resources resources;
	} controllers[] = {
		{ "cgroup-memory", { true, .memory = { true, .limit = { true, 1 << 30 } } } },
		{ "cgroup-cpu",
		  { true, .cpu = { true, .quota = { true, 100000 }, .period = { true, 100000 } } } },
		{ "cgroup-cpuset", { true, .cpu = { true, .mems = "0" } } },
		{ "cgroup-pids", { true, .pids = { true, { true, 64 } } } },
	};
	const char *success = manager == CGROUP_MANAGER_SYSTEMD
				      ? "a container ran under a limit, with --systemd-cgroup"
				      : "a container ran under a limit";
	for (size_t i = 0; i < COUNT(controllers); i++) {
		struct trial trial = { .manager = manager, .resources = controllers[i].resources };
		note_trial(survey, controllers[i].name, trial, success,
			   "enable the controller in the parent cgroup");
	}
}

static void check_cgroups(const struct survey *survey)
{
	struct oci_arena *arena = survey->rt->arena;
	const char *layout = describe_layout(survey->rt);
	bool by_itself = false;
	struct error err;
	if (!survey->can_try) {
		note_untried(survey, "cgroups");
	} else if (trial_run(survey->rt, &(struct trial){ .needs_cgroup = true }, &err) == 0) {
		note(survey, "cgroups", FINDING_OK,
		     oci_format(arena, "%s: a container ran in a cgroup of its own", layout), "");
		by_itself = true;
	} else {
		word_cgroup_error(&err);
		error_prefix(&err, "%s", layout);
		note_missing(survey, "cgroups", &err, "mount the cgroup filesystem on /sys/fs/cgroup");
	}

	bool by_systemd = note_trial(survey, "systemd", (struct trial){ .manager = CGROUP_MANAGER_SYSTEMD },
				     "a container ran in a transient scope", "leave out --systemd-cgroup");
	check_controllers(survey,
			  by_systemd && (!by_itself || survey->rt->cgroup_manager == CGROUP_MANAGER_SYSTEMD)
				  ? CGROUP_MANAGER_SYSTEMD
				  : CGROUP_MANAGER_CGROUPFS);
}

static void note_module(const struct survey *survey, const char *name, bool built, bool on,
			const char *library)
{
	static const struct library_symbol none[] = { { 0 } };
	struct oci_arena *arena = survey->rt->arena;
	struct error err = { 0 };
	if (!built)
		note(survey, name, FINDING_MISSING, "this cleat was built without it",
		     oci_format(arena, "build it without --without-%s", name));
	else if (!on)
		note(survey, name, FINDING_MISSING, "the kernel does not have it on",
		     oci_format(arena, "boot with %s in the lsm= parameter", name));
	else if (library_load(library, none, NULL, &err) < 0)
		note_missing(survey, name, &err, "install the library");
	else
		note(survey, name, FINDING_OK, "the kernel has it on, and its library loads", "");
}

static void check_modules(const struct survey *survey)
{
	struct oci_text enabled = { "" };
	struct statfs fs;
	if (file_read(survey->rt->arena, AT_FDCWD, "/sys/module/apparmor/parameters/enabled", OCI_MAX_SIZE,
		      &enabled) < 0 &&
	    errno != ENOENT)
		note(survey, "apparmor", FINDING_UNKNOWN, "/sys/module/apparmor cannot be read",
		     "check as root");
	else
		note_module(survey, "apparmor", apparmor_built, *enabled.bytes == 'Y', "libapparmor.so.1");
	note_module(survey, "selinux", selinux_built,
		    statfs("/sys/fs/selinux", &fs) == 0 && (uint32_t)fs.f_type == SELINUX_MAGIC,
		    "libselinux.so.1");

	long version = landlock_abi();
	if (version >= LANDLOCK_OLDEST_ABI)
		note(survey, "landlock", FINDING_OK,
		     oci_format(survey->rt->arena, "ABI version %ld", version), "");
	else if (version > 0 || errno == ENOSYS || errno == EOPNOTSUPP)
		note(survey, "landlock", FINDING_MISSING, "the kernel does not offer ABI version 2 or later",
		     "boot Linux 5.19 or later with landlock in the lsm= parameter");
	else
		note(survey, "landlock", FINDING_UNKNOWN, "something refuses the question",
		     "allow landlock_create_ruleset in the outer seccomp filter");
}

static void check_idmap(const struct survey *survey)
{
	struct error err;
	if (!survey->can_try)
		note_untried(survey, "idmapped-mounts");
	else if (survey->rt->host.rootless)
		note(survey, "idmapped-mounts", FINDING_MISSING,
		     "only the machine's root may map the ids of a host filesystem", "run as root");
	else if (trial_run(survey->rt, &(struct trial){ .idmap = true, .manager = CGROUP_MANAGER_DISABLED },
			   &err) == 0)
		note(survey, "idmapped-mounts", FINDING_OK, "a container ran with one of " TRIAL_IDMAP_SOURCE,
		     "");
	else if (err.number == EINVAL)
		note(survey, "idmapped-mounts", FINDING_UNKNOWN,
		     "the filesystem of " TRIAL_IDMAP_SOURCE " has none, but others may", err.remedy);
	else
		note_missing(survey, "idmapped-mounts", &err, "allow user namespaces");
}

static void check_criu(const struct survey *survey)
{
	struct criu criu = CRIU(survey->rt->arena);
	struct error err = { 0 };
	if (criu_find(&criu, getenv("PATH"), &err) < 0) {
		note_missing(survey, "criu", &err, "install criu");
		return;
	}
	const char *const argv[] = { "criu", "check", NULL };
	struct subprocess check = { criu.program, false,
				    argv,         (const char *const *)environ,
				    .dir = -1,    .timeout_seconds = CRIU_CHECK_SECONDS };
	if (survey->rt->host.rootless)
		note(survey, "criu", FINDING_MISSING, "checkpoints take the machine's root", "run as root");
	else if (subprocess_run(&check, &err) == 0)
		note(survey, "criu", FINDING_OK, "`criu check` passes", "");
	else
		note_missing(survey, "criu", &err, "use a CRIU release that supports this kernel");
}

static void conclude(struct check *check, const struct finding *finding)
{
	check->supported = strcmp(finding->status, FINDING_OK) == 0;
	check->reason = finding->reason;
	check->remedy = finding->remedy;
}

void check_host(struct runtime *rt, struct check *check)
{
	static const char remedy[] = "run `cleat --debug run` on a bundle to see how far it gets";
	*check = (struct check){
		.backends.items = oci_new(rt->arena, struct finding, 1),
		.capabilities.items = oci_new(rt->arena, struct finding, MAX_FINDINGS),
	};
	struct survey survey = { rt, &check->backends };
	struct error err = { 0 };
	if (runtime_open(rt, &err) < 0) {
		conclude(check, note_missing(&survey, "namespaces", &err, remedy));
		return;
	}

	/* First without cgroups, to tell their faults from those of namespaces. */
	survey.can_try = trial_run(rt, &(struct trial){ .manager = CGROUP_MANAGER_DISABLED }, &err) == 0;
	if (!survey.can_try)
		find_cause(rt, !host_can(&rt->host, CAP_SYS_ADMIN), &err);
	conclude(check, survey.can_try ? note(&survey, "namespaces", FINDING_OK, "a test container ran", "")
				       : note_missing(&survey, "namespaces", &err, remedy));
	if (survey.can_try && trial_run(rt, &(struct trial){ .manager = rt->cgroup_manager }, &err) < 0) {
		word_cgroup_error(&err);
		conclude(check,
			 &(struct finding){ NULL, FINDING_MISSING, oci_format(rt->arena, "%s", err.message),
					    oci_format(rt->arena, "%s", *err.remedy ? err.remedy : remedy) });
	}

	survey.findings = &check->capabilities;
	check_sandbox(&survey);
	check_user_namespaces(&survey);
	check_cgroups(&survey);
	note_trial(&survey, "seccomp", (struct trial){ .seccomp = true, .manager = CGROUP_MANAGER_DISABLED },
		   "a container ran under a filter", "use a kernel built with CONFIG_SECCOMP_FILTER");
	check_modules(&survey);
	check_idmap(&survey);
	check_criu(&survey);
}
