/*
 * Times contestants in turns, so that all meet the same noise.
 *
 * Usage: sample ROUNDS IDLE_MS 'NAME|PREPARATION|WORK'...
 * PREPARATION (not timed, may be empty) and WORK are commands separated by ";", their words by spaces.
 * Prints for each: NAME, the median and p95 of wall time and the median of CPU time in ms, peak RSS in KiB,
 * and the median of its ratios to the second contestant, round by round. A machine's speed may swing by half
 * within seconds, which misleads a ratio of two medians more than that of two neighbouring samples.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_ROUNDS = 1000, MAX_CONTESTANTS = 8, MAX_WORDS = 128, WARM_UP_ROUNDS = 2 };

struct contestant {
	const char *name, *preparation, *work;
	double wall[MAX_ROUNDS], cpu[MAX_ROUNDS], ratio[MAX_ROUNDS];
	long rss;
};

struct cost {
	double cpu;
	long rss;
};

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* Returns the wait status, or -1 if there is no such child. */
static int collect(pid_t pid, int options, struct cost *cost)
{
	struct rusage usage;
	int status = 0;
	if (wait4(pid, &status, options, &usage) <= 0)
		return -1;
	cost->cpu += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
		     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
	if (usage.ru_maxrss > cost->rss)
		cost->rss = usage.ru_maxrss;
	return status;
}

static void run_all(const char *commands, struct cost *cost)
{
	char *copy = strdup(commands);
	for (char *rest = copy; rest && *rest;) {
		char *words[MAX_WORDS + 1] = { 0 };
		char *command = strsep(&rest, ";");
		for (size_t count = 0; command && count < MAX_WORDS;) {
			char *word = strsep(&command, " ");
			if (*word)
				words[count++] = word;
		}
		pid_t pid = 0;
		if (!words[0] || posix_spawnp(&pid, words[0], NULL, NULL, words, environ) != 0 ||
		    collect(pid, 0, cost) != 0)
			errx(1, "failed: %s", commands);
	}
	free(copy);
}

static void take_sample(struct contestant *contestant, long idle_ms, long round)
{
	struct cost cost = { 0 };
	run_all(contestant->preparation, &(struct cost){ 0 });
	if (*contestant->preparation)
		usleep((useconds_t)idle_ms * 1000);
	double start = now();
	run_all(contestant->work, &cost);
	double wall = now() - start;

	/* Orphans come to us, the subreaper. They end during the idle time, and count for this contestant. */
	usleep((useconds_t)idle_ms * 1000);
	while (collect(-1, WNOHANG, &cost) >= 0)
		;
	if (round < 0)
		return;
	contestant->wall[round] = wall;
	contestant->cpu[round] = cost.cpu;
	if (cost.rss > contestant->rss)
		contestant->rss = cost.rss;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left;
	double b = *(const double *)right;
	return (a > b) - (a < b);
}

static double percentile(double *samples, long count, long percent)
{
	qsort(samples, (size_t)count, sizeof(*samples), compare);
	return samples[((count - 1) * percent + 50) / 100];
}

int main(int argc, char **argv)
{
	static struct contestant contestants[MAX_CONTESTANTS];
	int count = argc - 3;
	long rounds = count > 0 ? strtol(argv[1], NULL, 10) : 0;
	if (count < 1 || count > MAX_CONTESTANTS || rounds < 1 || rounds > MAX_ROUNDS)
		errx(2, "usage: sample ROUNDS IDLE_MS 'NAME|PREPARATION|WORK'...");
	for (int i = 0; i < count; i++) {
		char *rest = argv[3 + i];
		contestants[i].name = strsep(&rest, "|");
		contestants[i].preparation = strsep(&rest, "|");
		contestants[i].work = rest;
		if (!rest)
			errx(2, "expected NAME|PREPARATION|WORK");
	}
	FILE *results = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
	if (!results || !freopen("/dev/null", "w", stdout))
		err(1, "cannot silence the contestants");
	prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);

	/* In a new order each round, as each leaves the kernel some work to finish for the next. */
	for (long round = -WARM_UP_ROUNDS; round < rounds; round++) {
		int order[MAX_CONTESTANTS] = { 0 };
		for (int i = 0; i < count; i++) {
			uint32_t place = arc4random_uniform((uint32_t)i + 1);
			order[i] = order[place];
			order[place] = i;
		}
		for (int i = 0; i < count; i++)
			take_sample(&contestants[order[i]], strtol(argv[2], NULL, 10), round);
		for (int i = 0; i < count && round >= 0; i++)
			contestants[i].ratio[round] =
				contestants[i].wall[round] / contestants[count > 1].wall[round];
	}
	for (struct contestant *next = contestants; next < contestants + count; next++)
		fprintf(results, "%s %.2f %.2f %.2f %ld %.3f\n", next->name,
			percentile(next->wall, rounds, 50), percentile(next->wall, rounds, 95),
			percentile(next->cpu, rounds, 50), next->rss, percentile(next->ratio, rounds, 50));
	return 0;
}
