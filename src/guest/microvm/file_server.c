#include "guest/microvm/file_server.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "sandbox/guest/microvm_settings.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/names.h"
#include "sys/text/strings.h"

/* Both keep these by default, to act for any user. Ours acts for one, and could not keep what it never had.
 */
#define NO_CAPABILITIES "-chown:-dac_override:-fowner:-fsetid:-setgid:-setuid:-mknod:-setfcap"

/* It changes its root, and then empties its bounding set. */
static const uint32_t needed_to_start = 1U << CAP_SYS_CHROOT | 1U << CAP_SETPCAP;

static bool is_old(const struct guest_spec *spec)
{
	return strcmp(oci_map_get(&spec->settings, MICROVM_KEY_VIRTIOFSD), MICROVM_OLD_VIRTIOFSD) == 0;
}

struct oci_strings file_server_arguments(struct oci_arena *arena, const struct guest_spec *spec, int listener)
{
	const char *old =
		"-o source=" GUEST_VIEW ",sandbox=chroot,cache=auto,announce_submounts,allow_direct_io "
		"-o log_level=err,modcaps=" NO_CAPABILITIES;
	const char *new =
		oci_format(arena,
			   "--shared-dir=" GUEST_VIEW " --sandbox=chroot --cache=auto --announce-submounts "
			   "--allow-direct-io --log-level=error --modcaps=" NO_CAPABILITIES
			   " --inode-file-handles=never --translate-uid=map:%" PRIu32 ":0:1"
			   " --translate-gid=map:%" PRIu32 ":0:1",
			   spec->uid, spec->gid);
	return strings_split(arena,
			     oci_format(arena, "%s --fd=%d --rlimit-nofile=0 %s",
					oci_map_get(&spec->settings, MICROVM_KEY_VIRTIOFSD), listener,
					is_old(spec) ? old : new),
			     " ");
}

/* The new one will chroot only if it is user 0, and then translates the ids back itself. */
static int map_id(struct oci_arena *arena, const struct guest_spec *spec, const char *file, uint32_t id)
{
	return file_set(AT_FDCWD, file,
			oci_format(arena, "%" PRIu32 " %" PRIu32 " 1", is_old(spec) ? id : 0, id));
}

/* A program that is not user 0 keeps only its ambient capabilities, and one that is gets the bounding set. */
static int keep_only_needed(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[2] = { { needed_to_start, needed_to_start, needed_to_start } };
	if (syscall(SYS_capset, &header, sets) < 0)
		return -1;
	for (unsigned long number = 0; prctl(PR_CAPBSET_READ, number, 0, 0, 0) >= 0; number++) {
		bool is_needed = (uint64_t)needed_to_start >> number & 1;
		if ((is_needed ? prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, number, 0, 0)
			       : prctl(PR_CAPBSET_DROP, number, 0, 0, 0)) < 0)
			return -1;
	}
	return 0;
}

/*
 * virtiofsd ends unless it can drop its supplementary groups, as it would lend them to every user of the
 * guest. Here they are the one user's own, and the kernel lets nobody drop them. So the call does nothing.
 */
static int skip_setgroups(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_setgroups, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	if (getgroups(0, NULL) == 0)
		return 0;
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ COUNT(steps), steps });
}

int file_server_confine(struct oci_arena *arena, const struct guest_spec *spec)
{
	struct rlimit before;
	/* The files in /proc of a process that is not dumpable are root's. */
	if (prctl(PR_SET_DUMPABLE, 1, 0, 0, 0) < 0 || file_set(AT_FDCWD, "/proc/self/setgroups", "deny") < 0)
		return -1;
	if (map_id(arena, spec, "/proc/self/uid_map", spec->uid) < 0 ||
	    map_id(arena, spec, "/proc/self/gid_map", spec->gid) < 0)
		return -1;
	/* It holds a descriptor for each file that the guest's kernel remembers. */
	return fd_raise_limit(&before) < 0 || skip_setgroups() < 0 ? -1 : keep_only_needed();
}
