#include "diagnose/check/trial.h"

#include <fcntl.h>

#include "libocispec/list.h"
#include "sandbox/keeper.h"
#include "sys/fd.h"
#include "sys/task.h"
#include "sys/text/names.h"

struct attempt {
	const struct runtime *rt;
	const struct trial *trial;
};

static struct oci_text write_config(const struct runtime *rt, const struct trial *trial, const char *id)
{
	const char *args[] = { "true" };
	const char *idmap_options[] = { "bind", "ro", "idmap" };
	struct oci_id_mapping uid = { 0, rt->host.uid, 1 };
	struct oci_id_mapping gid = { 0, rt->host.gid, 1 };
	struct oci_id_mapping shift = { 0, 1, 1 };
	struct oci_namespace namespaces[] = { { "mount" }, { "pid" }, { "network" },
					      { "ipc" },   { "uts" }, { "user" } };
	bool users = trial->user_namespace || !host_can(&rt->host, CAP_SYS_ADMIN);

	struct oci_config config = {
		.oci_version = OCI_VERSION_MAX,
		.root = { true, "/", .readonly = true },
		.process = { true, .args = { args, COUNT(args) }, .cwd = "/",
			     .no_new_privileges = { true, true } },
		.linux_ = { true, .namespaces = { namespaces, COUNT(namespaces) - !users },
			    .resources = trial->resources },
	};
	list_add(rt->arena, &config.mounts, { "/dev", "tmpfs" });
	if (!trial->without_proc)
		list_add(rt->arena, &config.mounts, { "/proc", "proc" });
	if (trial->idmap)
		list_add(rt->arena, &config.mounts,
			 { .destination = "/dev/mapped",
			   .source = TRIAL_IDMAP_SOURCE,
			   .options = { idmap_options, COUNT(idmap_options) },
			   .uid_mappings = { &shift, 1 },
			   .gid_mappings = { &shift, 1 } });
	if (trial->needs_cgroup)
		config.linux_.cgroups_path = id;
	if (users) {
		config.linux_.uid_mappings = (struct oci_id_mappings){ &uid, 1 };
		config.linux_.gid_mappings = (struct oci_id_mappings){ &gid, 1 };
	}
	const char *denied[] = { "reboot" };
	struct oci_syscall rule = { { denied, 1 }, "SCMP_ACT_ERRNO" };
	if (trial->seccomp)
		config.linux_.seccomp =
			(struct oci_seccomp){ true, "SCMP_ACT_ALLOW", .syscalls = { &rule, 1 } };
	return oci_write(rt->arena, &oci_config_schema, &config, OCI_COMPACT);
}

static int judge_status(int status, struct error *err)
{
	return status == 0 ? 0 : fail(err, ERROR_HOST, "the test container %s", task_describe(status).text);
}

static int run_to_end(struct container *container, pid_t init, struct error *err)
{
	return container_start_locked(container, err) < 0 ? -1 : judge_status(task_reap(init), err);
}

static int clean_up(struct container *container, struct child *init, int result, struct error *err)
{
	child_close(init);
	return container_discard(container, result < 0 ? &(struct error){ 0 } : err) < 0 ? -1 : result;
}

static int attempt(const void *context, struct error *err)
{
	const struct attempt *given = context;
	struct runtime rt = *given->rt;
	rt.log = NULL;
	rt.cgroup_manager = given->trial->manager;

	const char *id = oci_format(rt.arena, "cleat-check-%d", getpid());
	struct create_options options = {
		.id = id,
		.bundle = "/",
		.launch = { .streams = STREAMS_STANDARD, .detach = true },
		.text = write_config(&rt, given->trial, id),
	};
	scoped_container container = CONTAINER(&rt, options.id);
	struct child init = CHILD_NONE;
	if (container_create(&container, &options, &init, err) < 0)
		return -1;
	int result = given->trial->needs_cgroup && !container.record.cgroup.dirs.count
			     ? fail(err, ERROR_NO_CGROUP, "the test container got no cgroup")
			     : run_to_end(&container, init.pid, err);
	return clean_up(&container, &init, result, err);
}

int trial_run(const struct runtime *rt, const struct trial *trial, struct error *err)
{
	return trial_in_child(attempt, &(struct attempt){ rt, trial }, err);
}

static int attempt_sandbox(const void *context, struct error *err)
{
	const struct sandbox_trial *trial = context;
	struct runtime rt = *trial->rt;
	rt.log = NULL;
	const struct sandbox_plan *plan = sandbox_plan(&rt, &trial->request, err);
	struct sandbox sandbox;
	if (!plan || backend_choose(&rt, plan, &sandbox, err) < 0)
		return -1;
	struct supervisor supervisor;
	if (supervisor_open(&supervisor, rt.arena, false, err) < 0)
		return -1;
	int result = trial->work(trial->context, &supervisor, &sandbox, err);
	supervisor_close(&supervisor);
	return result;
}

int trial_with_sandbox(const struct sandbox_trial *trial, struct error *err)
{
	return trial_in_child(attempt_sandbox, trial, err);
}

struct sandbox_request trial_request(struct oci_arena *arena, const struct sandbox_origin *options)
{
	struct sandbox_request request = { .environment = (const char *const *)environ, .report = -1 };
	list_add(arena, &request.origins, options);
	list_add(arena, &request.command, "true");
	return request;
}

static int run_true(void *context, struct supervisor *supervisor, struct sandbox *sandbox, struct error *err)
{
	(void)context;
	struct ending ending;
	if (keeper_run(supervisor, sandbox, &(struct keeper_request){ STREAMS_STANDARD }, &ending, err) < 0)
		return -1;
	return judge_status(ending.status, err);
}

int trial_run_sandbox(const struct runtime *rt, const struct sandbox_origin *options, struct error *err)
{
	return trial_with_sandbox(&(struct sandbox_trial){ rt, trial_request(rt->arena, options), run_true },
				  err);
}

int trial_in_child(int (*work)(const void *context, struct error *err), const void *context,
		   struct error *err)
{
	int ends[2];
	*err = (struct error){ 0 };
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe");
	scoped_fd reader = ends[0];
	scoped_fd writer = ends[1];
	pid_t pid = fork();
	if (pid == 0) {
		/* The caller's streams are not the container's business. */
		int quiet[2];
		if (pipe(quiet) < 0 || dup2(quiet[0], STDIN_FILENO) < 0 ||
		    dup2(quiet[1], STDOUT_FILENO) < 0 || dup2(quiet[1], STDERR_FILENO) < 0)
			error_set(err, ERROR_SYSTEM, errno, NULL, "cannot make a pipe");
		else if (work(context, err) == 0)
			_exit(0);
		fd_write_all(writer, err, sizeof(*err));
		_exit(1);
	}
	int status = pid < 0 ? -1 : task_reap(pid);
	if (status <= 0)
		return status < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot start a process") : 0;

	struct error sent;
	if (read(reader, &sent, sizeof(sent)) == sizeof(sent))
		return error_accept(err, &sent);
	return fail(err, ERROR_HOST, "the test process %s", task_describe(status).text);
}
