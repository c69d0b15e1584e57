#include "config/seccomp/seccomp.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "config/seccomp/cache.h"

int seccomp_build(struct oci_arena *arena, const struct seccomp_plan *plan, int state_root,
		  struct seccomp_filter *filter, struct error *err)
{
	*filter = (struct seccomp_filter){ 0 };
	if (!plan->enabled)
		return 0;

	struct seccomp_key key = seccomp_cache_key(arena, plan);
	if (state_root < 0 || !seccomp_cache_read(arena, state_root, &key, filter)) {
		if (seccomp_compile(arena, plan, seccomp_arch_native(), filter, err) < 0)
			return -1;
		log_debug(plan->log, "compiled a seccomp filter of %u instructions", filter->length);
		if (state_root >= 0 && seccomp_cache_write(state_root, &key, filter) < 0)
			log_debug(plan->log, "the seccomp filter was not cached: %s", strerror(errno));
	}
	if (filter->warning)
		log_warning_at(plan->log, "linux.seccomp.syscalls", "%s", filter->warning);
	return 0;
}

int seccomp_install(const struct seccomp_plan *plan, const struct seccomp_filter *filter, int *listener,
		    struct error *err)
{
	*listener = -1;
	if (!plan->enabled)
		return 0;

	struct sock_fprog program = { filter->length, filter->code };
	int result = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, plan->flags, &program);
	if (result >= 0) {
		*listener = plan->notifies ? result : -1;
		return 0;
	}
	/* Linux allows one listener, and the runtime may be under another. The calls then fail with ENOSYS.
	 */
	uint32_t unheard =
		plan->flags & ~(uint32_t)(SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_WAIT_KILLABLE);
	if (errno == EBUSY && plan->init_listens &&
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, unheard, &program) == 0)
		return 0;
	if (errno == EINVAL && (plan->flags & SECCOMP_WAIT_KILLABLE))
		suggest(err, "SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV needs Linux 5.19");
	else if (errno == EBUSY)
		suggest(err,
			"the runtime itself runs under a filter with a listener, and Linux allows only one");
	else if (errno == EACCES)
		suggest(err, "set process.noNewPrivileges, or run with CAP_SYS_ADMIN");
	return fail_errno_at(err, ERROR_HOST, "linux.seccomp", "cannot load the filter");
}

/* The kernel checks the flags before it reads the filter, so EFAULT for a null one means valid flags. */
bool seccomp_has_flag(unsigned flag)
{
	/* Some flags are valid only together with a listener. */
	unsigned long flags = flag | SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, NULL) < 0 && errno == EFAULT;
}
