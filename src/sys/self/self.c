#include "sys/self/self.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "sys/fd.h"
#include "sys/self/cargo.h"
#include "sys/self/remap.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U /* Linux 6.3 */
#endif

enum { ALL_SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE };

static int copy_part(int binary, int copy, off_t start, off_t end)
{
	if (lseek(copy, start, SEEK_SET) < 0)
		return -1;
	while (start < end) {
		ssize_t copied = sendfile(copy, binary, &start, (size_t)(end - start));
		if (copied == 0)
			errno = ENODATA;
		if (copied <= 0)
			return -1;
	}
	return 0;
}

static int copy_all_but_cargo(int binary, int copy)
{
	struct cargo_hole hole = cargo_hole();
	if (copy_part(binary, copy, 0, hole.start) < 0 ||
	    copy_part(binary, copy, hole.end, (off_t)remap_loaded_size()) < 0)
		return -1;
	return cargo_hand_over(binary, copy);
}

/* Copies binary to a sealed file, which can never be written again. For a binary of -1 it is empty. */
static int make_sealed_copy(int binary, struct error *err)
{
	scoped_fd copy = memfd_create("cleat", MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);
	if (copy < 0 && errno == EINVAL)
		copy = memfd_create("cleat", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (copy < 0) {
		if (errno == EACCES)
			suggest(err, "set the sysctl vm.memfd_noexec to 0 or 1");
		return fail_errno(err, ERROR_HOST, "cannot make a protected copy of the cleat binary");
	}
	if (binary >= 0 && copy_all_but_cargo(binary, copy) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot copy the cleat binary");
	if (fcntl(copy, F_ADD_SEALS, ALL_SEALS) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot seal the copy of the cleat binary");
	return fd_take(&copy);
}

/*
 * Whether only root may write the binary, while we are not root and have no capability. A container has no
 * more rights on the host than its caller, so it cannot write the binary either.
 */
static bool is_out_of_reach(int binary)
{
	struct stat st;
	if (geteuid() == 0 || fstat(binary, &st) < 0 || st.st_uid != 0 || st.st_mode & (S_IWGRP | S_IWOTH))
		return false;
	cap_t held = cap_get_proc();
	cap_t none = cap_init();
	bool unprivileged = held && none && cap_compare(held, none) == 0;
	cap_free(held);
	cap_free(none);
	return unprivileged;
}

int self_protect(char *const argv[], int *deferred_close, struct error *err)
{
	scoped_fd binary = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (binary < 0) {
		suggest(err, "check that /proc is mounted and that the binary is readable");
		return fail_errno(err, ERROR_HOST, "cannot open /proc/self/exe");
	}
	/* A sealed binary is the copy that the end of this function executes. */
	int seals = fcntl(binary, F_GET_SEALS);
	if (seals >= 0 && (seals & ALL_SEALS) == ALL_SEALS) {
		prctl(PR_SET_NAME, "cleat"); /* after fexecve, the name may be a descriptor's number */
		return cargo_take_over() < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot map the cleat binary")
					     : 0;
	}

	if (is_out_of_reach(binary))
		return 0;
	if (geteuid() == 0) {
		scoped_fd empty = make_sealed_copy(-1, err);
		if (empty < 0)
			return -1;
		if (remap_exe(binary, empty, deferred_close) == 0)
			return 0;
	}
	scoped_fd copy = make_sealed_copy(binary, err);
	if (copy < 0)
		return -1;
	fexecve(copy, argv, environ);
	return fail_errno(err, ERROR_HOST, "cannot execute the protected copy of the cleat binary");
}

int self_fill_fds(unsigned passed, struct error *err)
{
	long limit = passed ? sysconf(_SC_OPEN_MAX) : 3;
	if ((long)passed > limit - 3)
		return fail(err, ERROR_BAD_USAGE, "cannot pass on %u descriptors: at most %ld can be open",
			    passed, limit);

	/*
	 * open returns the lowest free number, which is the gap. Those above standard error are
	 * close-on-exec, so that the program finds them closed, as the caller left them.
	 */
	int last = 2 + (int)passed;
	for (int fd = 0; fd <= last; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | (fd > 2 ? O_CLOEXEC : 0)) != fd)
			return fail_errno(err, ERROR_SYSTEM,
					  "cannot open /dev/null for the closed descriptor %d", fd);
	return 0;
}
