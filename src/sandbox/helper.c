#include "sandbox/helper.h"

#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "config/process/capabilities.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/unix_socket.h"

pid_t helper_fork(struct runtime *rt, int *pidfd)
{
	pid_t pid = fork();
	if (pid > 0) {
		*pidfd = pidfd_open(pid, 0);
		if (*pidfd < 0)
			kill(pid, SIGKILL);
		return *pidfd < 0 ? -1 : pid;
	}
	if (pid < 0)
		return -1;
	*rt->rescue = (struct rescue){ 0 };
	for (char **variable = environ; variable && *variable; variable++)
		explicit_bzero(*variable, strlen(*variable));
	clearenv();
	return 0;
}

int helper_await(int socket, const char *name, struct error *err)
{
	struct error sent;
	if (interrupt_wait(socket, POLLIN) < 0)
		return fail_wait(err, "cannot wait for %s", name);
	if (socket_receive(socket, &sent, sizeof(sent), NULL, &(size_t){ 0 }) != sizeof(sent))
		return fail(err, ERROR_PROCESS_DIED, "%s has ended during set-up", name);
	return *sent.message ? error_accept(err, &sent) : 0;
}

/* The supervisor may have reaped it already, which a pidfd makes harmless. */
void helper_end(int *pidfd)
{
	siginfo_t info;
	if (*pidfd >= 0 && pidfd_send_signal(*pidfd, SIGKILL, NULL, 0) == 0)
		waitid(P_PIDFD, (id_t)*pidfd, &info, WEXITED);
	fd_drop(pidfd);
}

/* The host's id for the relay of root's sandbox. It is next to that of the commands, and owns no file. */
enum { RELAY_ID = 0x70000001 };

/*
 * Root's relay becomes RELAY_ID. A helper of root's that has joined the sandbox's user namespace, which does
 * not map root, gets from geteuid nobody's id, and setting that id makes it the command's user. EINVAL means
 * that the user namespace lacks the wanted id, as that of a rootless container does, whose root is an
 * ordinary user of the host.
 */
int helper_give_up_privilege(uint64_t kept)
{
	uid_t uid = geteuid() ? geteuid() : RELAY_ID;
	gid_t gid = geteuid() ? getegid() : RELAY_ID;
	if (setgroups(0, NULL) < 0 && errno != EPERM)
		return -1;
	if ((setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0) && errno != EINVAL)
		return -1;
	if (capabilities_set(&(struct capabilities_plan){ .count = CAP_LAST_CAP + 1 }, kept,
			     &(struct error){ 0 }) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
		return -1;
	return prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
}
