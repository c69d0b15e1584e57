/*
 * Prints what /proc and busybox do not show about this process, one line for each argument.
 *
 *   process-facts [scheduler | io-priority | memory-policy | keyring | descriptors]...
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/keyctl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void print_scheduler(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { 0 };

	if (syscall(SYS_sched_getattr, 0L, &attr, sizeof(attr), 0L) < 0)
		err(1, "sched_getattr");
	printf("policy=%" PRIu32 " flags=%" PRIu64 " nice=%" PRId32 " priority=%" PRIu32, attr.policy,
	       attr.flags, attr.nice, attr.priority);
	if (attr.deadline)
		printf(" times=%" PRIu64 "/%" PRIu64 "/%" PRIu64, attr.runtime, attr.deadline, attr.period);
	putchar('\n');
}

static void print_io_priority(void)
{
	const long who_process = 1;
	long value = syscall(SYS_ioprio_get, who_process, 0L);

	if (value < 0)
		err(1, "ioprio_get");
	printf("class=%ld level=%ld\n", value >> 13, value & 7);
}

static void print_memory_policy(void)
{
	unsigned long nodes[16] = { 0 };
	unsigned int mode = 0;

	if (syscall(SYS_get_mempolicy, &mode, nodes, sizeof(nodes) * 8, NULL, 0L) < 0)
		err(1, "get_mempolicy");
	printf("mode=%u flags=%x nodes=%lx\n", mode & 0xff, mode & ~0xffU, nodes[0]);
}

static void print_keyring(void)
{
	long serial = syscall(SYS_keyctl, (long)KEYCTL_GET_KEYRING_ID, (long)KEY_SPEC_SESSION_KEYRING, 0L);

	if (serial < 0)
		err(1, "keyctl");
	printf("%ld\n", serial);
}

static void print_descriptors(void)
{
	printf("open:");
	for (int fd = 0; fd < 1024; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf(" %d", fd);
	putchar('\n');
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} facts[] = {
		{ "scheduler", print_scheduler },         { "io-priority", print_io_priority },
		{ "memory-policy", print_memory_policy }, { "keyring", print_keyring },
		{ "descriptors", print_descriptors },
	};

	for (int i = 1; i < argc; i++) {
		size_t at = 0;

		while (strcmp(facts[at].name, argv[i]) != 0)
			if (++at == sizeof(facts) / sizeof(facts[0]))
				errx(2, "no such fact: %s", argv[i]);
		facts[at].print();
	}
	return 0;
}
