/*
 * Exchanges two names again and again, until it is killed.
 *
 *   swap-names PATH PATH
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: swap-names PATH PATH");
	while (renameat2(AT_FDCWD, argv[1], AT_FDCWD, argv[2], RENAME_EXCHANGE) == 0 || errno == EBUSY)
		;
	err(1, "cannot exchange %s and %s", argv[1], argv[2]);
}
