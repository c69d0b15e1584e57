/*
 * syscall-probe [i386:]NUMBER[,ARGUMENT]...
 * Makes each call in a process of its own, and prints "ok", its errno's name or the signal that ended it.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long call_i386(const long *words)
{
#ifdef __x86_64__
	long result = words[0];
	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(words[1]), "c"(words[2]), "d"(words[3])
			 : "memory", "r8", "r9", "r10", "r11");
	errno = -(int)result;
	return (int)result;
#else
	errx(2, "cannot make call %ld as i386", words[0]);
#endif
}

static void probe(char *text)
{
	long words[7] = { 0 };
	int as_i386 = strncmp(text, "i386:", 5) == 0;

	text += as_i386 ? 5 : 0;
	for (size_t i = 0; text && i < 7; i++)
		words[i] = (long)strtoul(strsep(&text, ","), NULL, 0);
	long result = as_i386 ? call_i386(words)
			      : syscall(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
	puts(result < 0 ? strerrorname_np(errno) : "ok");
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IONBF, 0);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	for (int i = 1; i < argc; i++) {
		int status = 0;
		pid_t child = fork();
		if (child == 0) {
			probe(argv[i]);
			_exit(0);
		}
		if (child < 0 || waitpid(child, &status, 0) < 0)
			err(1, "cannot run a child");
		if (WIFSIGNALED(status))
			printf("SIG%s\n", sigabbrev_np(WTERMSIG(status)));
	}
	return 0;
}
