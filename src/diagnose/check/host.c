/* `cleat check`: finds out what the host can enforce, mostly by starting a container that needs it. */
#include "diagnose/check/check.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "checkpoint/criu/criu.h"
#include "config/lsm/landlock.h"
#include "config/lsm/lsm.h"
#include "diagnose/check/network_trial.h"
#include "diagnose/check/obstacles.h"
#include "diagnose/check/trial.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/library.h"
#include "sys/subprocess.h"
#include "sys/text/names.h"

enum { CRIU_CHECK_SECONDS = 60 };

struct survey {
	struct runtime *rt;
	struct findings *capabilities;
	bool can_try; /* a plain container starts, so one that fails does so for the feature under trial */
};

/* The error's own remedy is the more exact, so the general one is shown only if the error has none. */
static struct finding finding_from_error(struct oci_arena *arena, const char *name, const struct error *err,
					 const char *general_remedy)
{
	return (struct finding){
		.name = name,
		.status = FINDING_MISSING,
		.reason = oci_format(arena, "%s", err->message),
		.remedy = oci_format(arena, "%s", *err->remedy ? err->remedy : general_remedy),
		.code = err->code,
	};
}

static void note_ok(const struct survey *survey, const char *name, const char *reason)
{
	list_add(survey->rt->arena, survey->capabilities, { name, FINDING_OK, reason, "" });
}

static void note_unknown(const struct survey *survey, const char *name, const char *reason,
			 const char *remedy)
{
	list_add(survey->rt->arena, survey->capabilities, { name, FINDING_UNKNOWN, reason, remedy });
}

static void note_missing(const struct survey *survey, const char *name, enum error_code code,
			 const char *reason, const char *remedy)
{
	list_add(survey->rt->arena, survey->capabilities, { name, FINDING_MISSING, reason, remedy, code });
}

static void note_error(const struct survey *survey, const char *name, const struct error *err,
		       const char *general_remedy)
{
	struct oci_arena *arena = survey->rt->arena;
	list_add(arena, survey->capabilities, finding_from_error(arena, name, err, general_remedy));
}

static void note_untried(const struct survey *survey, const char *name)
{
	note_unknown(survey, name, "not tried, as no container starts", "fix the namespaces backend first");
}

/* Runs the trial and notes its outcome. Returns whether the container ran. */
static bool check_by_trial(const struct survey *survey, const char *name, struct trial trial,
			   const char *success, const char *remedy)
{
	if (!survey->can_try) {
		note_untried(survey, name);
		return false;
	}
	struct error err;
	if (trial_run(survey->rt, &trial, &err) < 0) {
		note_error(survey, name, &err, remedy);
		return false;
	}
	note_ok(survey, name, success);
	return true;
}

static void check_user_namespaces(const struct survey *survey)
{
	struct trial trial = { .user_namespace = true, .manager = CGROUP_MANAGER_DISABLED };
	struct error err;
	if (trial_run(survey->rt, &trial, &err) == 0) {
		note_ok(survey, "user-namespaces", "a container ran in one");
		note_ok(survey, "proc", "a user namespace can mount its own /proc");
		return;
	}
	obstacles_explain(survey->rt, true, &err);

	trial.without_proc = true;
	if (trial_run(survey->rt, &trial, &(struct error){ 0 }) == 0) {
		note_ok(survey, "user-namespaces", "a container ran in one, though with no /proc");
		note_error(survey, "proc", &err, "run cleat where all of /proc is visible");
	} else {
		note_error(survey, "user-namespaces", &err, "allow user namespaces, or run as root");
		note_unknown(survey, "proc", "not tried, as no user namespace works",
			     "fix user-namespaces first");
	}
}

static void check_network_policy(const struct survey *survey)
{
	static const char name[] = "network-policy";
	struct error err = { 0 };
	scoped_fd listener = network_trial_listen(&err);
	if (listener < 0)
		note_unknown(survey, name, oci_format(survey->rt->arena, "not tried: %s", err.message),
			     "bring the loopback up, with `ip link set lo up`");
	else if (network_trial_run(survey->rt, listener, &err) < 0)
		note_error(survey, name, &err,
			   "check that no firewall or security module keeps cleat from its own sockets");
	else
		note_ok(survey, name,
			"a sandbox with --allow resolved a name, and reached a port of localhost");
}

/* This is tried even if no container starts. The sandbox always needs a user namespace, but no cgroup. */
static void check_sandbox(const struct survey *survey)
{
	struct error err;
	if (trial_run_sandbox(survey->rt, &(struct sandbox_origin){ 0 }, &err) == 0) {
		note_ok(survey, "sandbox", "`cleat sandbox -- true` ran");
		check_network_policy(survey);
		return;
	}
	obstacles_explain(survey->rt, true, &err);
	note_error(survey, "sandbox", &err, "run `cleat --debug sandbox -- true` to see how far it gets");
	error_prefix(&err, "no sandbox starts");
	note_error(survey, "network-policy", &err, "fix the sandbox first");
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
	if (cgroup_host_probe(rt->arena, rt->proc, &host, &(struct error){ 0 }) < 0)
		return "an unknown layout";
	return names[host.layout];
}

/* Each controller is tried even if another has failed, because cgroup v1 delegates them one by one. */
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
		check_by_trial(survey, controllers[i].name, trial, success,
			       "enable the controller in the parent cgroup");
	}
}

/* Returns whether cleat can make a cgroup itself, without systemd. */
static bool check_cgroupfs(const struct survey *survey)
{
	if (!survey->can_try) {
		note_untried(survey, "cgroups");
		return false;
	}
	const char *layout = describe_layout(survey->rt);
	struct error err;
	if (trial_run(survey->rt, &(struct trial){ .needs_cgroup = true }, &err) < 0) {
		obstacles_explain_cgroup(&err);
		error_prefix(&err, "%s", layout);
		note_error(survey, "cgroups", &err, "mount the cgroup filesystem on /sys/fs/cgroup");
		return false;
	}
	note_ok(survey, "cgroups",
		oci_format(survey->rt->arena, "%s: a container ran in a cgroup of its own", layout));
	return true;
}

static void check_cgroups(const struct survey *survey)
{
	bool has_cgroupfs = check_cgroupfs(survey);
	bool has_systemd =
		check_by_trial(survey, "systemd", (struct trial){ .manager = CGROUP_MANAGER_SYSTEMD },
			       "a container ran in a transient scope", "leave out --systemd-cgroup");
	bool wants_systemd = !has_cgroupfs || survey->rt->cgroup_manager == CGROUP_MANAGER_SYSTEMD;
	check_controllers(survey,
			  has_systemd && wants_systemd ? CGROUP_MANAGER_SYSTEMD : CGROUP_MANAGER_CGROUPFS);
}

static void check_security_module(const struct survey *survey, const char *name, bool built, bool enabled,
				  const char *library)
{
	static const struct library_symbol no_symbols[] = { { 0 } };
	struct oci_arena *arena = survey->rt->arena;
	struct error err = { 0 };
	if (!built) {
		note_missing(survey, name, ERROR_NOT_BUILT_IN, "this cleat was built without it",
			     oci_format(arena, "build it without --without-%s", name));
	} else if (!enabled) {
		note_missing(survey, name, ERROR_NO_LSM, "the kernel does not have it on",
			     oci_format(arena, "boot with %s in the lsm= parameter", name));
	} else if (library_load(library, no_symbols, NULL, &err) < 0) {
		err.code = ERROR_NO_LSM;
		note_error(survey, name, &err, "install the library");
	} else {
		note_ok(survey, name, "the kernel has it on, and its library loads");
	}
}

static void check_apparmor(const struct survey *survey)
{
	static const char parameter[] = "/sys/module/apparmor/parameters/enabled";
	struct oci_text enabled = { "" };
	if (file_read(survey->rt->arena, AT_FDCWD, parameter, OCI_MAX_SIZE, &enabled) < 0 && errno != ENOENT)
		note_unknown(survey, "apparmor", "/sys/module/apparmor cannot be read", "check as root");
	else
		check_security_module(survey, "apparmor", apparmor_built, *enabled.bytes == 'Y',
				      "libapparmor.so.1");
}

static void check_selinux(const struct survey *survey)
{
	struct statfs fs;
	bool enabled = statfs("/sys/fs/selinux", &fs) == 0 && (uint32_t)fs.f_type == SELINUX_MAGIC;
	check_security_module(survey, "selinux", selinux_built, enabled, "libselinux.so.1");
}

static void check_landlock(const struct survey *survey)
{
	long version = landlock_abi();
	if (version >= LANDLOCK_OLDEST_ABI)
		note_ok(survey, "landlock", oci_format(survey->rt->arena, "ABI version %ld", version));
	else if (version > 0 || errno == ENOSYS || errno == EOPNOTSUPP)
		note_missing(survey, "landlock", ERROR_HOST,
			     "the kernel does not offer ABI version 2 or later",
			     "boot Linux 5.19 or later with landlock in the lsm= parameter");
	else
		note_unknown(survey, "landlock", "something refuses the question",
			     "allow landlock_create_ruleset in the outer seccomp filter");
}

static void check_idmapped_mounts(const struct survey *survey)
{
	static const char name[] = "idmapped-mounts";
	struct trial trial = { .idmap = true, .manager = CGROUP_MANAGER_DISABLED };
	struct error err;
	if (!survey->can_try)
		note_untried(survey, name);
	else if (survey->rt->host.rootless)
		note_missing(survey, name, ERROR_NO_IDMAPPED_MOUNT,
			     "only the machine's root may map the ids of a host filesystem", "run as root");
	else if (trial_run(survey->rt, &trial, &err) == 0)
		note_ok(survey, name, "a container ran with one of " TRIAL_IDMAP_SOURCE);
	else if (err.number == EINVAL)
		note_unknown(survey, name,
			     "the filesystem of " TRIAL_IDMAP_SOURCE " has none, but others may",
			     oci_format(survey->rt->arena, "%s", err.remedy));
	else
		note_error(survey, name, &err, "allow user namespaces");
}

static void check_criu(const struct survey *survey)
{
	struct criu criu = CRIU(survey->rt->arena);
	struct error err = { 0 };
	if (criu_find(&criu, getenv("PATH"), &err) < 0) {
		note_error(survey, "criu", &err, "install criu");
		return;
	}
	if (survey->rt->host.rootless) {
		note_missing(survey, "criu", ERROR_NO_CRIU, "checkpoints take the machine's root",
			     "run as root");
		return;
	}
	const char *const argv[] = { "criu", "check", NULL };
	struct subprocess self_test = {
		.path = criu.program,
		.argv = argv,
		.envp = (const char *const *)environ,
		.dir = -1,
		.timeout_seconds = CRIU_CHECK_SECONDS,
	};
	if (subprocess_run(&self_test, &err) < 0) {
		err.code = ERROR_NO_CRIU;
		note_error(survey, "criu", &err, "use a CRIU release that supports this kernel");
		return;
	}
	note_ok(survey, "criu", "`criu check` passes");
}

#define DEBUG_REMEDY "run `cleat --debug run` on a bundle to see how far it gets"

/* The container has no cgroup, so that a fault of cgroups is not taken for one of namespaces. */
static struct finding try_namespaces(const struct runtime *rt)
{
	struct error err;
	if (trial_run(rt, &(struct trial){ .manager = CGROUP_MANAGER_DISABLED }, &err) == 0)
		return (struct finding){ "namespaces", FINDING_OK, "a test container ran", "" };
	obstacles_explain(rt, !host_can(&rt->host, CAP_SYS_ADMIN), &err);
	return finding_from_error(rt->arena, "namespaces", &err, DEBUG_REMEDY);
}

/* The backend bounds the guest's boot, and the timeout bounds the rest. */
static struct finding try_guest(const struct runtime *rt, const char *backend)
{
	const struct sandbox_origin options = { .settings = { .backend = backend, .timeout = "30s" } };
	struct error err;
	if (trial_run_sandbox(rt, &options, &err) == 0)
		return (struct finding){ backend, FINDING_OK, "a guest started, and ran `true`", "" };
	/* Whoever reads this has given no option. */
	error_relabel(&err, NULL);
	if (err.code != ERROR_NO_ISOLATION && err.code != ERROR_NOT_BUILT_IN)
		obstacles_explain(rt, true, &err);
	const char *remedy = oci_format(
		rt->arena, "run `cleat --debug sandbox --backend %s -- true` to see how far it gets",
		backend);
	return finding_from_error(rt->arena, backend, &err, remedy);
}

/* Whether a container starts as create would start it, with the cgroup manager that the caller has chosen. */
static struct finding reach_verdict(const struct runtime *rt, struct finding namespaces)
{
	if (namespaces.status != FINDING_OK)
		return namespaces;
	struct error err;
	if (trial_run(rt, &(struct trial){ .manager = rt->cgroup_manager }, &err) == 0)
		return namespaces;
	obstacles_explain_cgroup(&err);
	return finding_from_error(rt->arena, NULL, &err, DEBUG_REMEDY);
}

void check_host(struct runtime *rt, struct check *check)
{
	*check = (struct check){ 0 };
	struct error err = { 0 };
	if (runtime_open(rt, &err) < 0) {
		check->verdict = finding_from_error(rt->arena, "namespaces", &err, DEBUG_REMEDY);
		list_add(rt->arena, &check->backends, check->verdict);
		return;
	}
	struct finding namespaces = try_namespaces(rt);
	list_add(rt->arena, &check->backends, namespaces);
	list_add(rt->arena, &check->backends, try_guest(rt, "gvisor"));
	list_add(rt->arena, &check->backends, try_guest(rt, "microvm"));
	check->verdict = reach_verdict(rt, namespaces);

	struct survey survey = { rt, &check->capabilities, .can_try = namespaces.status == FINDING_OK };
	check_sandbox(&survey);
	check_user_namespaces(&survey);
	check_cgroups(&survey);
	check_by_trial(&survey, "seccomp",
		       (struct trial){ .seccomp = true, .manager = CGROUP_MANAGER_DISABLED },
		       "a container ran under a filter", "use a kernel built with CONFIG_SECCOMP_FILTER");
	check_apparmor(&survey);
	check_selinux(&survey);
	check_landlock(&survey);
	check_idmapped_mounts(&survey);
	check_criu(&survey);
}
