#include "config/default_spec.h"

#include <string.h>

#include "sys/text/names.h"
#include "sys/text/strings.h"

static struct oci_process default_process(struct oci_arena *arena)
{
	static const char capabilities[] = "CAP_AUDIT_WRITE CAP_KILL CAP_NET_BIND_SERVICE";
	struct oci_rlimit *open_files = oci_new(arena, struct oci_rlimit, 1);
	*open_files = (struct oci_rlimit){ .type = "RLIMIT_NOFILE", .hard = 1024, .soft = 1024 };
	return (struct oci_process){
		.set = true,
		.terminal = true,
		.user = { .set = true, .uid.set = true, .gid.set = true },
		.args = strings_split(arena, "sh", " "),
		.env = strings_split(
			arena, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin TERM=xterm",
			" "),
		.cwd = "/",
		.capabilities.set = true,
		.capabilities.bounding = strings_split(arena, capabilities, " "),
		.capabilities.effective = strings_split(arena, capabilities, " "),
		.capabilities.permitted = strings_split(arena, capabilities, " "),
		.rlimits = { open_files, 1 },
		.no_new_privileges = { true, true },
	};
}

static struct oci_mounts default_mounts(struct oci_arena *arena, bool rootless)
{
	static const struct default_mount {
		enum { ALWAYS, AS_ROOT, ROOTLESS } when;
		const char *destination, *type, *source, *options;
	} rows[] = {
		{ ALWAYS, "/proc", "proc", "proc", NULL },
		{ ALWAYS, "/dev", "tmpfs", "tmpfs", "nosuid strictatime mode=755 size=65536k" },
		{ AS_ROOT, "/dev/pts", "devpts", "devpts",
		  "nosuid noexec newinstance ptmxmode=0666 mode=0620 gid=5" },
		/* A rootless container has no mapping for gid 5, the tty group. */
		{ ROOTLESS, "/dev/pts", "devpts", "devpts",
		  "nosuid noexec newinstance ptmxmode=0666 mode=0620" },
		{ ALWAYS, "/dev/shm", "tmpfs", "shm", "nosuid noexec nodev mode=1777 size=65536k" },
		{ ALWAYS, "/dev/mqueue", "mqueue", "mqueue", "nosuid noexec nodev" },
		{ AS_ROOT, "/sys", "sysfs", "sysfs", "nosuid noexec nodev ro" },
		/* Only the owner of the network namespace may mount a new sysfs. */
		{ ROOTLESS, "/sys", "none", "/sys", "rbind nosuid noexec nodev ro" },
		{ ALWAYS, "/sys/fs/cgroup", "cgroup", "cgroup", "nosuid noexec nodev relatime ro" },
	};
	struct oci_mounts mounts = { 0 };
	for (const struct default_mount *row = rows; row < rows + COUNT(rows); row++) {
		if (row->when == (rootless ? AS_ROOT : ROOTLESS))
			continue;
		struct oci_mount mount = { .destination = row->destination,
					   .type = row->type,
					   .source = row->source };
		if (row->options)
			mount.options = strings_split(arena, row->options, " ");
		list_add(arena, &mounts, mount);
	}
	return mounts;
}

static struct oci_namespaces namespaces(struct oci_arena *arena, const char *names)
{
	struct oci_strings types = strings_split(arena, names, " ");
	struct oci_namespaces list = { oci_new(arena, struct oci_namespace, types.count), types.count };
	for (size_t i = 0; i < types.count; i++)
		list.items[i].type = types.items[i];
	return list;
}

static struct oci_config default_config(struct oci_arena *arena, bool rootless)
{
	static const char masked[] =
		"/proc/acpi /proc/asound /proc/kcore /proc/keys /proc/latency_stats "
		"/proc/timer_list /proc/timer_stats /proc/sched_debug /sys/firmware /proc/scsi";
	static const char readonly[] = "/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger";
	return (struct oci_config){
		.oci_version = OCI_VERSION_MAX,
		.process = default_process(arena),
		.root = { .set = true, .path = "rootfs", .readonly = true },
		.hostname = "cleat",
		.mounts = default_mounts(arena, rootless),
		.linux_.set = true,
		.linux_.masked_paths = strings_split(arena, masked, " "),
		.linux_.readonly_paths = strings_split(arena, readonly, " "),
	};
}

void default_spec(struct oci_arena *arena, struct oci_config *config)
{
	struct oci_device_rule *deny_all = oci_new(arena, struct oci_device_rule, 1);
	deny_all->access = "rwm";
	*config = default_config(arena, false);
	config->linux_.namespaces = namespaces(arena, "pid network ipc uts mount");
	config->linux_.resources = (struct oci_resources){ .set = true, .devices = { deny_all, 1 } };
}

static struct oci_id_mappings map_root_to(struct oci_arena *arena, uint32_t host_id)
{
	struct oci_id_mapping *mapping = oci_new(arena, struct oci_id_mapping, 1);
	*mapping = (struct oci_id_mapping){ .host_id = host_id, .size = 1 };
	return (struct oci_id_mappings){ mapping, 1 };
}

void default_spec_rootless(struct oci_arena *arena, uid_t uid, gid_t gid, struct oci_config *config)
{
	*config = default_config(arena, true);
	config->linux_.namespaces = namespaces(arena, "pid ipc uts mount user");
	config->linux_.uid_mappings = map_root_to(arena, uid);
	config->linux_.gid_mappings = map_root_to(arena, gid);
}
