#include "sandbox/egress/confine.h"

#include <errno.h>
#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sandbox/egress/filter.h"

/* The host's id for the relay of root's sandbox. It is next to that of the commands, and owns no file. */
enum { RELAY_ID = 0x70000001 };

/*
 * The builder of root's sandbox is in a user namespace that does not map root, which it sees as nobody. That
 * id is mapped, so taking it is a real change. Where the id is not mapped, "root" is an ordinary user
 * already.
 */
static int give_up_privilege(void)
{
	uid_t uid = geteuid() ? geteuid() : RELAY_ID;
	gid_t gid = geteuid() ? getegid() : RELAY_ID;
	if (setgroups(0, NULL) < 0 && errno != EPERM)
		return -1;
	if ((setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0) && errno != EINVAL)
		return -1;
	cap_t none = cap_init();
	int result = none ? cap_set_proc(none) : -1;
	cap_free(none);
	if (result < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
		return -1;
	return prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
}

int egress_confine(bool reads_hosts, struct error *err)
{
	/* Otherwise the caller's folder could not be unmounted while a kept sandbox lives. */
	if (chdir("/") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot move the network's relay to /");
	if (give_up_privilege() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take the privilege from the network's relay");
	return egress_filter(reads_hosts, err);
}
