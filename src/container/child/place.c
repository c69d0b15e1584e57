#include "container/child/place.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/process/terminal.h"
#include "sys/fd.h"

/* A terminal sends these signals to a whole process group, so we do the same. */
static bool is_for_group(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGHUP || number == SIGWINCH;
}

void place_signal(pid_t program, int number)
{
	if (!is_for_group(number) || kill(-program, number) < 0)
		kill(program, number);
}

/*
 * There is no shell that could resume the program after Ctrl-Z. Some programs, such as top, catch that key's
 * signal and then send themselves SIGSTOP. A stopped leader would keep the program's end from init.
 */
void place_resume(struct program_place place, pid_t program, pid_t stopped, int signal_number)
{
	bool may_be_key = signal_number == SIGTSTP || (signal_number == SIGSTOP && place.has_terminal);
	if (stopped == program && may_be_key)
		kill(-program, SIGCONT);
	else if (stopped != program && stopped == getsid(program))
		kill(stopped, SIGCONT);
}

/*
 * A session loses its terminal when the leader exits, and Ctrl-Z stops only a job whose parent is in the same
 * session. So the leader stays until the program has ended. It leaves that unreaped, for init to adopt.
 */
static void hold_terminal(struct program_place place, pid_t program)
{
	if (fd_close_others(0, NULL, 0) < 0)
		return;
	siginfo_t info;
	while (waitid(P_PID, (id_t)program, &info, WEXITED | WSTOPPED | WNOWAIT) == 0 &&
	       info.si_code == CLD_STOPPED) {
		/* The stop is collected before the program goes on, so that its next one cannot be lost. */
		if (waitid(P_PID, (id_t)program, &info, WSTOPPED | WNOHANG) == 0 && info.si_pid)
			place_resume(place, program, program, info.si_status);
	}
}

/* A leader that stays is a copy of the runtime, as init is, but exec never has to join it. */
static bool prepare_to_stay(void)
{
	return terminal_take_control() == 0 && prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) == 0;
}

/* Returns only in the session's second process. *result gets the pid of that, or a negated errno. */
static void lead_session(struct program_place place, _Atomic pid_t *result)
{
	pid_t leader = getpid();
	bool is_ready = setsid() >= 0 && (!place.has_terminal || prepare_to_stay());
	pid_t program = is_ready ? fork() : -1;
	if (program != 0) {
		*result = program < 0 ? -errno : program;
		if (program > 0 && place.has_terminal)
			hold_terminal(place, program);
		_exit(0);
	}
	/* Once the program runs, it could stop the leader before that has answered. */
	*result = getpid();
	/* A program must not see its parent die. */
	while (!place.has_terminal && getppid() == leader)
		sched_yield();
}

static pid_t await_answer(struct program_place place, pid_t leader, const _Atomic pid_t *answer)
{
	while (waitpid(leader, NULL, place.has_terminal ? WNOHANG : 0) == 0 && !*answer)
		sched_yield();
	return *answer ? *answer : -ESRCH;
}

/*
 * The child does not lead the new session, because setpgid fails in a leader. A process in between does. The
 * answer comes through memory, as the program's limit on descriptors may leave none for a pipe.
 */
static pid_t fork_into_session(struct program_place place)
{
	_Atomic pid_t *shared =
		mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return -1;
	pid_t leader = fork();
	if (leader == 0) {
		lead_session(place, shared);
		return 0;
	}
	pid_t result = leader < 0 ? -errno : await_answer(place, leader, shared);
	munmap(shared, sizeof(*shared));
	if (result > 0)
		return result;
	errno = -result;
	return -1;
}

int place_lead_group(struct program_place place, struct error *err)
{
	if (setpgid(0, 0) < 0 || (place.has_terminal && tcsetpgrp(STDIN_FILENO, getpid()) < 0))
		return fail_errno(err, ERROR_SYSTEM, "cannot make the program a job of its own");
	return 0;
}

pid_t place_fork(struct program_place place, struct error *err)
{
	pid_t program = place.own_session ? fork_into_session(place) : fork();
	if (program < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start the program under the tiny init");
	return program > 0 ? program : place_lead_group(place, err);
}
