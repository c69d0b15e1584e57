#include "config/rootfs/stage_kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "config/mount/tree.h"
#include "sys/fd.h"

#ifndef OPEN_TREE_NAMESPACE
#define OPEN_TREE_NAMESPACE (1 << 1)
#endif
#ifndef STATX_MNT_ID_UNIQUE
#define STATX_MNT_ID_UNIQUE 0x4000U
#endif
#ifndef SYS_statmount
#define SYS_statmount (SYS_open_tree + 29) /* the newer calls have the same order on every architecture */
#endif

/* The first version of statmount's request, and the start of its answer. */
enum { ASK_FOR_BASICS = 2 };
struct mount_question {
	uint32_t size, unused;
	uint64_t id, wanted;
};
struct mount_answer {
	uint64_t unused[5], id, parent, old_ids, flags, propagation;
};

int stage_kernel_copy(int folder)
{
	return open_tree(folder, "", OPEN_TREE_NAMESPACE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
}

/*
 * Before Linux 7.2.11, a user namespace's copy left unbindable mounts out, and so uncovered what is under
 * them. The same fix refuses it a copy of / without the mounts below. An older kernel may refuse that for
 * other reasons, as in a nested user namespace, so the version has to agree.
 */
static bool keeps_mounts_covered(void)
{
	struct utsname kernel;
	if (uname(&kernel) < 0 || strverscmp(kernel.release, "7.2.11") < 0)
		return false;
	scoped_fd bare = open_tree(AT_FDCWD, "/", OPEN_TREE_NAMESPACE | OPEN_TREE_CLOEXEC);
	return bare < 0 && errno == EINVAL;
}

/* The kernel looks at the flags and at our privilege before it looks at the descriptor. */
enum stage_copying stage_kernel_probe(void)
{
	if (stage_kernel_copy(-1) >= 0 || errno != EBADF)
		return STAGE_COPY_UNUSABLE;
	if (tree_clone(-1, false) < 0 && errno == EBADF)
		return STAGE_COPY_SKIPS_UNBINDABLE;
	return keeps_mounts_covered() ? STAGE_COPY_LOCKS_UNBINDABLE : STAGE_COPY_UNUSABLE;
}

bool stage_kernel_is_bindable(int file)
{
	struct statx st;
	if (statx(file, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID_UNIQUE, &st) < 0)
		return false;
	struct mount_answer answer = { .parent = st.stx_mnt_id };
	while (answer.parent != answer.id) {
		struct mount_question question = { sizeof(question), .id = answer.parent,
						   .wanted = ASK_FOR_BASICS };
		if (syscall(SYS_statmount, &question, &answer, sizeof(answer), 0) < 0 ||
		    answer.propagation & MS_UNBINDABLE)
			return false;
	}
	return true;
}
