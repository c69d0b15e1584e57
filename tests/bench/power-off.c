/* The init of the benchmark's bare QEMU. */
#include <sys/reboot.h>

int main(void)
{
	return reboot(RB_POWER_OFF);
}
