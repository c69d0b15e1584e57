/*
 * hold-lock read|write FILE
 *
 * Takes that kind of fcntl lock on FILE, prints "held", and waits to be killed.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: hold-lock read|write FILE");
	bool writes = strcmp(argv[1], "write") == 0;
	int fd = open(argv[2], (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	if (fd < 0 || fcntl(fd, F_SETLK, &(struct flock){ .l_type = writes ? F_WRLCK : F_RDLCK }) < 0)
		err(1, "cannot lock %s", argv[2]);
	puts("held");
	fflush(stdout);
	pause();
	return 0;
}
