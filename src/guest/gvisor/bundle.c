#include "guest/gvisor/bundle.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "libocispec/config.h"
#include "libocispec/document.h"
#include "sandbox/guest/gvisor.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/names.h"
#include "sys/text/strings.h"

#define ROOT BUNDLE_FOLDER "/root"
#define AGENT "/cleat-guest"

static bool has_writable_share(const struct guest_spec *spec)
{
	for_each(setting, spec->settings)
		if (strcmp(setting->value, GVISOR_WRITABLE) == 0)
			return true;
	return false;
}

static struct oci_mounts list_mounts(struct oci_arena *arena, const struct guest_spec *spec)
{
	struct oci_strings read_only = strings_split(arena, "rbind ro", " ");
	struct oci_mounts mounts = { 0 };
	list_add(arena, &mounts, { AGENT, "bind", GUEST_PROGRAM, read_only });
	list_add(arena, &mounts, { BUNDLE_READ_ONLY, "bind", GUEST_VIEW, read_only });
	if (has_writable_share(spec))
		list_add(arena, &mounts,
			 { BUNDLE_WRITABLE, "bind", GUEST_VIEW, strings_split(arena, "rbind", " ") });
	return mounts;
}

/* Without these, the guest would begin with limits of runsc's choice instead of the caller's. */
static struct oci_rlimits list_rlimits(struct oci_arena *arena)
{
	static const struct name kinds[] = {
		{ "RLIMIT_CORE", RLIMIT_CORE },
		{ "RLIMIT_NOFILE", RLIMIT_NOFILE },
		{ "RLIMIT_STACK", RLIMIT_STACK },
	};
	struct oci_rlimits rlimits = { 0 };
	struct rlimit limit;
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (getrlimit((__rlimit_resource_t)kinds[i].value, &limit) == 0)
			list_add(arena, &rlimits, { kinds[i].name, limit.rlim_max, limit.rlim_cur });
	return rlimits;
}

static struct oci_config make_config(struct oci_arena *arena, const struct guest_spec *spec)
{
	struct oci_strings held = strings_split(arena,
						"CAP_CHOWN CAP_DAC_OVERRIDE CAP_KILL CAP_SETGID CAP_SETPCAP "
						"CAP_SETUID CAP_SYS_ADMIN CAP_SYS_CHROOT CAP_SYS_PTRACE",
						" ");
	return (struct oci_config){
		.oci_version = "1.0.2",
		.process = {
			.set = true,
			.user = { .set = true, .uid = { true, 0 }, .gid = { true, 0 } },
			.args = strings_split(arena, AGENT " agent gvisor", " "),
			.env = strings_split(arena, "HOME=/", " "),
			.cwd = "/",
			.capabilities = { true, .bounding = held, .effective = held, .permitted = held },
			.rlimits = list_rlimits(arena),
			.no_new_privileges = { true, true },
		},
		.root = { true, ROOT, .readonly = true },
		.hostname = "localhost",
		.mounts = list_mounts(arena, spec),
		.linux_ = { .set = true },
	};
}

static int fill(struct oci_arena *arena, const struct guest_spec *spec)
{
	static const char *const folders[] = { ROOT BUNDLE_VIEW, ROOT BUNDLE_SCRATCH, ROOT BUNDLE_CGROUPS,
					       ROOT BUNDLE_REPAIRS };
	for (size_t i = 0; i < COUNT(folders); i++)
		if (file_make_dirs(folders[i], 0755) < 0)
			return -1;
	/* A command that finds this root through /proc can then go no further. */
	if (chmod(ROOT, 0) < 0)
		return -1;
	struct oci_config config = make_config(arena, spec);
	struct oci_text text = oci_write(arena, &oci_config_schema, &config, OCI_COMPACT);
	scoped_fd file = open(BUNDLE_FOLDER "/config.json", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	return file < 0 ? -1 : fd_write_all(file, text.bytes, text.length);
}

int bundle_make(struct oci_arena *arena, const struct guest_spec *spec, struct error *err)
{
	if (mount("tmpfs", BUNDLE_FOLDER, "tmpfs", 0, "size=1m,nr_inodes=256") < 0 || fill(arena, spec) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a bundle for runsc");
	return 0;
}
