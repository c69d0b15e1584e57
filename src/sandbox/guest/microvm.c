/* The keeper's side of the microVM. src/guest/microvm has the monitor's and the agent's. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "libocispec/list.h"
#include "sandbox/backend/syscalls.h"
#include "sandbox/guest/kind.h"
#include "sandbox/guest/microvm_boot.h"
#include "sandbox/guest/microvm_settings.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

enum {
	MIB = 1 << 20,
	MOST_CPUS = 32,
	/* These are in MiB. */
	USUAL_RAM = 4096,
	USUAL_EMULATED_RAM = 2048,
	RAM_OF_KERNEL = 128,
	RAM_FOR_EACH_CPU = 4,
	MEMORY_OF_PROGRAMS = 256, /* QEMU's and virtiofsd's own */
	/* The guest's kernel needs a 64th of the RAM to keep track of it, and some more in reserve. */
	RAM_FOR_EACH_TRACKING_MIB = 24,
	THREADS_OF_PROGRAMS = 64,
};

static void set(struct guest_outfit *outfit, const char *key, const char *value)
{
	list_add(outfit->box->rt->arena, &outfit->spec.settings, { key, value });
}

static int lack_program(const char *name, struct error *err)
{
	suggest(err, "run `contrib/install-deps microvm`");
	return fail(err, ERROR_NO_ISOLATION, "%s is not installed", name);
}

/* A virtiofsd that is taken over can leave its chroot, so of the host's /usr it gets only what is needed. */
static void choose_tools(struct guest_outfit *outfit, const char *virtiofsd)
{
	const char *const paths[] = {
		"/usr/lib",        "/usr/lib64",         "/lib",       "/lib64", "/etc/ld.so.cache",
		"/usr/share/qemu", "/usr/share/seabios", MICROVM_QEMU, virtiofsd
	};
	struct oci_arena *arena = outfit->box->rt->arena;
	outfit->tools = (struct view){ 0 };
	view_add_bind(arena, &outfit->tools, (struct view_bind){ outfit->program, GUEST_PROGRAM });
	for (size_t i = 0; i < COUNT(paths); i++)
		if (access(paths[i], F_OK) == 0 && !view_bind_holding(&outfit->tools, paths[i]))
			view_add_bind(arena, &outfit->tools,
				      (struct view_bind){ paths[i], paths[i],
							  .keeps_link = path_is_name(paths[i] + 1) });
}

static int find_programs(struct guest_outfit *outfit, struct error *err)
{
	struct utsname host;
	if (uname(&host) < 0 || strcmp(host.machine, "x86_64") != 0) {
		suggest(err, "use --backend gvisor");
		return fail(err, ERROR_NO_ISOLATION, "the microVM runs only on x86-64");
	}
	if (access(MICROVM_QEMU, X_OK) < 0)
		return lack_program("QEMU", err);
	const char *virtiofsd =
		access(MICROVM_VIRTIOFSD, X_OK) == 0 ? MICROVM_VIRTIOFSD : MICROVM_OLD_VIRTIOFSD;
	if (access(virtiofsd, X_OK) < 0)
		return lack_program("virtiofsd", err);
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);
	choose_tools(outfit, virtiofsd);
	set(outfit, MICROVM_KEY_VIRTIOFSD, virtiofsd);
	set(outfit, MICROVM_KEY_FILES, oci_format(outfit->box->rt->arena, "%ju", (uintmax_t)files.rlim_max));
	return 0;
}

static int find_kvm(struct guest_outfit *outfit, struct error *err)
{
	struct stat st;
	scoped_fd kvm = open(MICROVM_KVM, O_RDWR | O_CLOEXEC);
	if (kvm >= 0 && fstat(kvm, &st) == 0) {
		list_add(outfit->box->rt->arena, &outfit->tools.devices, { MICROVM_KVM, false, st.st_rdev });
		set(outfit, MICROVM_KEY_KVM, "true");
		return 0;
	}
	if (errno == EACCES)
		suggest(err, "join the group that owns it, which is usually kvm, and log in again");
	else
		suggest(err, "turn virtualisation on in the firmware, or pass it on to this virtual machine "
			     "or container; --backend gvisor needs none");
	return fail_errno(err, ERROR_NO_ISOLATION, "cannot open " MICROVM_KVM);
}

/* The host gives a page only once the guest touches it, but each one lengthens the boot a little. */
static void choose_size(struct guest_outfit *outfit, bool has_kvm)
{
	struct guest_spec *spec = &outfit->spec;
	struct sysinfo host = { 0 };
	sysinfo(&host);
	uint64_t hosts = (uint64_t)host.totalram * host.mem_unit / MIB;
	/* QEMU's emulation of several processors at once sometimes makes the guest's kernel panic. */
	spec->cpus = has_kvm ? MIN(spec->cpus, MOST_CPUS) : 1;

	uint64_t wanted = spec->memory ? MIN(spec->memory / MIB + 1, hosts) : 0;
	uint64_t beyond =
		wanted / RAM_FOR_EACH_TRACKING_MIB + RAM_OF_KERNEL + (uint64_t)spec->cpus * RAM_FOR_EACH_CPU;
	uint64_t ram = wanted ? wanted + beyond : MIN(hosts / 2, has_kvm ? USUAL_RAM : USUAL_EMULATED_RAM);
	set(outfit, MICROVM_KEY_RAM, oci_format(outfit->box->rt->arena, "%" PRIu64, ram));
	outfit->extra_memory = (beyond + MEMORY_OF_PROGRAMS) * MIB;
	outfit->host_processes = THREADS_OF_PROGRAMS + spec->cpus;
}

/* The guest cannot tell what is read-only, and would fail a write with the wrong error, or too late. */
static void list_mounts(struct guest_outfit *outfit)
{
	const struct view *view = &outfit->box->plan->view;
	for_each(bind, view->binds) {
		bool matters = bind->writable || bind->given;
		for_each(outer, view->binds)
			matters |= outer->writable && path_below(bind->destination, outer->destination);
		if (matters && !bind->is_link && !view_is_masked(view, bind->destination))
			set(outfit, bind->destination, bind->writable ? MICROVM_WRITABLE : MICROVM_READ_ONLY);
	}
}

/* The state folder may get another name between find and prepare, so both call this. */
static int bind_boot_files(struct guest_outfit *outfit, const char *folder, struct microvm_boot *boot,
			   struct error *err)
{
	struct oci_arena *arena = outfit->box->rt->arena;
	if (microvm_boot_name(arena, folder, outfit->program, boot, err) < 0)
		return -1;
	view_add_bind(arena, &outfit->tools,
		      (struct view_bind){ path_from(arena, folder, boot->kernel), MICROVM_KERNEL });
	view_add_bind(arena, &outfit->tools,
		      (struct view_bind){ path_from(arena, folder, boot->initramfs), MICROVM_INITRAMFS });
	return 0;
}

static int find(struct guest_outfit *outfit, bool has_kvm, struct error *err)
{
	const struct box *box = outfit->box;
	struct microvm_boot boot;
	/* The guest's loopback and interfaces cannot be the host's. */
	if (outfit->spec.host_network)
		return guest_refuse(outfit->backend, &box->plan->choices, "network", err);
	if (find_programs(outfit, err) < 0 ||
	    bind_boot_files(outfit, box->plan->state_folder, &boot, err) < 0)
		return -1;
	if (has_kvm && find_kvm(outfit, err) < 0)
		return -1;
	if (!box->caller.is_host_root && getgroups(0, NULL) > 0)
		set(outfit, MICROVM_KEY_GROUPS, "true");
	choose_size(outfit, has_kvm);
	list_mounts(outfit);
	return 0;
}

static int find_with_kvm(struct guest_outfit *outfit, struct error *err)
{
	return find(outfit, true, err);
}

static int find_without_kvm(struct guest_outfit *outfit, struct error *err)
{
	return find(outfit, false, err);
}

static int prepare(struct guest_outfit *outfit, struct error *err)
{
	struct microvm_boot boot;
	if (bind_boot_files(outfit, outfit->box->rt->root, &boot, err) < 0)
		return -1;
	return microvm_boot_make(&boot, err);
}

/*
 * virtiofsd needs a user namespace in which to chroot, and gets empty ones for pids and the network. The
 * filter that permits those still keeps set-id bits and capabilities off the host's files. Only one user
 * namespace may exist, so once virtiofsd has started nobody can gain a capability.
 */
static void adjust(const struct guest_outfit *outfit, struct oci_config *config)
{
	struct oci_arena *arena = outfit->box->rt->arena;
	config->linux_.seccomp = sandbox_syscalls(arena, outfit->box->plan->limits.cpus, PERMIT_NAMESPACES);
	list_add(arena, &config->linux_.sysctl, { "user.max_user_namespaces", "1" });
	for_each(denial, outfit->box->plan->view.denials)
		if (view_bind_holding(&outfit->tools, denial->host_path))
			list_add(arena, &config->linux_.masked_paths, denial->host_path);
}

const struct guest_kind microvm_kind = { true, true, find_with_kvm, prepare, adjust };
const struct guest_kind emulated_kind = { true, true, find_without_kvm, prepare, adjust };
