/* `cleat explain --json`. Programs rely on these keys, so none may be renamed or removed. */
#include "diagnose/explain/explain.h"

#include <sys/sysmacros.h>

#include "sys/text/json_member.h"

static void write_namespaces(struct oci_writer *out, const struct explanation *explanation)
{
	member_array(out, "namespaces", true);
	for_each(entry, explanation->namespaces) {
		oci_write_begin_object(out);
		member_text(out, "type", entry->type);
		member_text(out, "mode", entry->mode);
		member_text(out, "path", entry->path);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

static void write_mappings(struct oci_writer *out, const char *key, const struct oci_id_mappings *ranges)
{
	member_array(out, key, true);
	for_each(range, *ranges) {
		oci_write_begin_object(out);
		member_number(out, "containerID", true, range->container_id);
		member_number(out, "hostID", true, range->host_id);
		member_number(out, "size", true, range->size);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

static void write_contents(struct oci_writer *out, const struct explained_mount *mount)
{
	member_array(out, "contents", true);
	for_each(entry, mount->contents) {
		oci_write_begin_object(out);
		member_text(out, "path", entry->path);
		member_text(out, "type", entry->text ? "file" : "folder");
		member_number(out, "fileMode", true, entry->mode);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

static void write_files(struct oci_writer *out, const struct explanation *explanation)
{
	member_text(out, "root", explanation->root);
	member_bool(out, "rootReadonly", explanation->root_readonly);
	member_array(out, "mounts", true);
	for_each(mount, explanation->mounts) {
		oci_write_begin_object(out);
		member_text(out, "destination", mount->destination);
		member_text(out, "type", mount->type);
		member_text(out, "source", mount->source);
		member_strings(out, "options", &mount->options);
		write_contents(out, mount);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);

	member_array(out, "devices", true);
	for_each(device, explanation->devices.listed) {
		oci_write_begin_object(out);
		member_text(out, "path", device->path);
		member_text(out, "type", explain_device_type(device));
		member_number(out, "major", !S_ISFIFO(device->mode), major(device->number));
		member_number(out, "minor", !S_ISFIFO(device->mode), minor(device->number));
		member_number(out, "fileMode", true, device->mode & ACCESSPERMS);
		member_bool(out, "ownNode", device->wants_own_node);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
	member_strings(out, "maskedPaths", &explanation->masked_paths);
	member_bool(out, "regularMasks", explanation->regular_masks);
	member_strings(out, "readonlyPaths", &explanation->readonly_paths);
}

static void write_sysctls(struct oci_writer *out, const struct sysctl_plan *sysctls)
{
	member_object(out, "sysctls", true);
	for_each(setting, *sysctls) {
		oci_write_key(out, setting->key);
		oci_write_string(out, setting->value);
	}
	oci_write_end_object(out);
}

static void write_process(struct oci_writer *out, const struct explained_process *process)
{
	member_object(out, "process", true);
	member_strings(out, "args", &process->args);
	member_strings(out, "env", &process->environment);
	member_text(out, "cwd", process->cwd);
	member_text(out, "cpus", process->cpus);
	member_bool(out, "terminal", process->terminal);
	member_number(out, "uid", true, process->uid);
	member_number(out, "gid", true, process->gid);
	member_array(out, "additionalGids", true);
	for_each(gid, process->groups)
		oci_write_u64(out, *gid);
	oci_write_end_array(out);
	member_strings(out, "bounding", &process->bounding);
	member_strings(out, "permitted", &process->permitted);
	member_strings(out, "effective", &process->effective);
	member_strings(out, "inheritable", &process->inheritable);
	member_strings(out, "ambient", &process->ambient);
	member_bool(out, "noNewPrivileges", process->no_new_privileges);

	member_array(out, "rlimits", true);
	for_each(limit, process->rlimits) {
		oci_write_begin_object(out);
		member_text(out, "type", limit->name);
		member_number(out, "soft", limit->value.rlim_cur != RLIM_INFINITY, limit->value.rlim_cur);
		member_number(out, "hard", limit->value.rlim_max != RLIM_INFINITY, limit->value.rlim_max);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
	member_text(out, "apparmorProfile", process->apparmor_profile);
	member_text(out, "selinuxLabel", process->selinux_label);
	oci_write_end_object(out);
}

static void write_seconds(struct oci_writer *out, const char *key, uint64_t nanoseconds)
{
	oci_write_key(out, key);
	if (nanoseconds)
		oci_write_double(out, (double)nanoseconds / 1e9);
	else
		oci_write_null(out);
}

static void write_supervision(struct oci_writer *out, const struct supervision_plan *plan)
{
	member_object(out, "supervision", true);
	member_bool(out, "init", plan->tiny_init);
	member_bool(out, "dieWithCaller", plan->die_with_caller);
	member_bool(out, "dieWithParent", plan->die_with_parent);
	write_seconds(out, "killAfterSeconds", plan->kill_after);
	member_bool(out, "relayFiles", plan->relay_files);
	member_bool(out, "relayStreams", plan->relay_streams);
	member_bool(out, "endOnOom", plan->end_on_oom);
	write_seconds(out, "timeoutSeconds", plan->timeout);
	write_seconds(out, "cpuTimeSeconds", plan->cpu_time);
	member_number(out, "outputLimitBytes", plan->output_limit.set, plan->output_limit.value);
	oci_write_end_object(out);
}

static void write_landlock(struct oci_writer *out, const struct landlock_plan *plan)
{
	if (!member_object(out, "landlock", plan->enabled))
		return;
	member_strings(out, "writable", &plan->writable);
	oci_write_end_object(out);
}

static void write_cgroup(struct oci_writer *out, const struct explained_cgroup *cgroup)
{
	member_object(out, "cgroup", true);
	member_text(out, "manager", cgroup->manager);
	member_text(out, "unit", cgroup->unit);
	member_strings(out, "folders", &cgroup->folders);
	member_array(out, "settings", true);
	for_each(setting, cgroup->settings) {
		oci_write_begin_object(out);
		member_text(out, "file", setting->file);
		oci_write_key(out, "value");
		oci_write_string(out, setting->value);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);

	member_array(out, "devices", true);
	for_each(device, cgroup->devices) {
		oci_write_begin_object(out);
		member_number(out, "major", device->major != DEVICE_ANY, device->major);
		member_number(out, "minor", device->minor != DEVICE_ANY, device->minor);
		member_text(out, "char", cgroup_devices_letters(device->allowed >> DEVICE_CHAR_SHIFT));
		member_text(out, "block", cgroup_devices_letters(device->allowed >> DEVICE_BLOCK_SHIFT));
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
	oci_write_end_object(out);
}

static void write_seccomp(struct oci_writer *out, const struct explained_seccomp *seccomp)
{
	if (!member_object(out, "seccomp", seccomp->set))
		return;
	member_text(out, "defaultAction", seccomp->default_action);
	member_strings(out, "architectures", &seccomp->architectures);
	member_array(out, "actions", true);
	for_each(total, seccomp->actions) {
		oci_write_begin_object(out);
		member_text(out, "action", total->action);
		member_number(out, "calls", true, total->calls);
		member_number(out, "conditional", true, total->conditional);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
	member_text(out, "listenerPath", seccomp->listener_path);
	oci_write_end_object(out);
}

static void write_hooks(struct oci_writer *out, const struct explanation *explanation)
{
	member_array(out, "hooks", true);
	for_each(hook, explanation->hooks) {
		oci_write_begin_object(out);
		member_text(out, "kind", hook->kind);
		member_text(out, "path", hook->path);
		member_number(out, "timeout", hook->timeout.set, (uint64_t)hook->timeout.value);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

static void write_weaknesses(struct oci_writer *out, const struct weaknesses *weaknesses)
{
	member_array(out, "weaknesses", true);
	for_each(weakness, *weaknesses) {
		oci_write_begin_object(out);
		member_text(out, "path", weakness->path);
		member_text(out, "message", weakness->message);
		member_text(out, "code", weakness->code);
		oci_write_end_object(out);
	}
	oci_write_end_array(out);
}

const char *explain_json(struct oci_arena *arena, const struct explanation *explanation)
{
	struct oci_writer out = { .arena = arena, .style = OCI_INDENTED };
	oci_write_begin_object(&out);
	write_namespaces(&out, explanation);
	write_mappings(&out, "uidMappings", &explanation->uid_mappings);
	write_mappings(&out, "gidMappings", &explanation->gid_mappings);
	write_files(&out, explanation);
	write_sysctls(&out, &explanation->sysctls);
	write_process(&out, &explanation->process);
	write_supervision(&out, &explanation->supervision);
	write_cgroup(&out, &explanation->cgroup);
	write_seccomp(&out, &explanation->seccomp);
	write_landlock(&out, &explanation->landlock);
	write_hooks(&out, explanation);
	write_weaknesses(&out, &explanation->weaknesses);
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}
