/* Prints the security label of the session keyring. */
#include <err.h>
#include <linux/keyctl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	char label[4096] = "";

	if (syscall(SYS_keyctl, KEYCTL_GET_SECURITY, (long)KEY_SPEC_SESSION_KEYRING, label,
		    sizeof(label) - 1) < 0)
		err(1, "keyctl");
	puts(label);
	return 0;
}
