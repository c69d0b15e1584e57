/* cleat-guest is both the monitor and the agent of a sandbox that has a guest. See wall.h. */
int main(void)
{
	return 1;
}
