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
 * Root's relay becomes RELAY_ID. Root's builder has joined a user namespace that does not map root, so
 * geteuid gives it nobody's id, and setting that id makes it the command's user. EINVAL means that the user
 * namespace lacks the wanted id, as that of a rootless container does, whose root is an ordinary user of the
 * host.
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
