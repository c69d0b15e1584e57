/* Every list comes from the table that the planner reads, so nothing can be claimed that is not there. */
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checkpoint/criu/criu.h"
#include "cli/command.h"
#include "commit.h"
#include "config/hooks.h"
#include "config/lsm/lsm.h"
#include "config/mount/plan.h"
#include "config/namespace/namespaces.h"
#include "config/process/capabilities.h"
#include "config/process/scheduling.h"
#include "config/seccomp/seccomp.h"
#include "libocispec/features.h"
#include "libocispec/list.h"
#include "sys/text/strings.h"

static struct oci_bool known(bool value)
{
	return (struct oci_bool){ .set = true, .value = value };
}

static struct oci_feature feature(bool enabled)
{
	return (struct oci_feature){ .set = true, .enabled = known(enabled) };
}

static struct oci_strings supported_seccomp_flags(struct oci_arena *arena)
{
	/* If the kernel supports none, the list is written as empty, and not left out as unknown. */
	struct oci_strings names = strings_empty(arena);
	for (const struct name *flag = seccomp_flags; flag->name; flag++)
		if (seccomp_has_flag((unsigned)flag->value))
			list_add(arena, &names, flag->name);
	return names;
}

static struct oci_linux_features linux_features(struct oci_arena *arena)
{
	return (struct oci_linux_features){
		.set = true,
		.namespaces = names_list(arena, namespace_types),
		.capabilities = capability_names(arena),
		.cgroup = {
			.set = true,
			.v1 = known(true),
			.v2 = known(true),
			.systemd = known(cgroup_systemd_built),
			.systemd_user = known(cgroup_systemd_built),
			.rdma = known(true),
		},
		.seccomp = {
			.set = true,
			.enabled = known(true),
			.actions = names_list(arena, seccomp_actions),
			.operators = names_list(arena, seccomp_operators),
			.archs = names_list(arena, seccomp_architectures),
			.known_flags = names_list(arena, seccomp_flags),
			.supported_flags = supported_seccomp_flags(arena),
		},
		.apparmor = feature(apparmor_built),
		.selinux = feature(selinux_built),
		.intel_rdt = { .set = true, .enabled = known(true), .schemata = known(true), .monitoring = known(true) },
		.memory_policy = {
			.set = true,
			.modes = names_list(arena, memory_policy_modes),
			.flags = names_list(arena, memory_policy_flags),
		},
		.mount_extensions = { .set = true, .idmap = feature(true) },
		.net_devices = feature(true),
	};
}

static int run(const struct call *call, struct error *err)
{
	(void)err;
	struct oci_arena *arena = call->rt->arena;
	struct oci_pair annotations[] = { { "run.cleat.version", PACKAGE_VERSION },
					  { "run.cleat.commit", CLEAT_COMMIT },
					  { "run.cleat.checkpoint.enabled", criu_built ? "true" : "false" } };
	/* Each prefix changes what the runtime does, so engines should not take it from an image. */
	const char *unsafe[] = { "org.criu.config", "org.systemd.property.", "run.cleat.", "run.oci." };
	struct oci_features features = {
		.oci_version_min = OCI_VERSION_MIN,
		.oci_version_max = OCI_VERSION_MAX,
		.hooks = names_list(arena, hook_kinds),
		.mount_options = mount_option_names(arena),
		.linux_ = linux_features(arena),
		.annotations = { annotations, COUNT(annotations) },
		.potentially_unsafe_config_annotations = { unsafe, COUNT(unsafe) },
	};
	puts(oci_write(arena, &oci_features_schema, &features, OCI_INDENTED).bytes);
	return 0;
}

const struct command features_command = {
	.name = "features",
	.summary = "Print what this build supports, as JSON",
	.standalone = true,
	.output_is_parsed = true,
	.run = run,
};
