#include "supervise/loop.h"

#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "libocispec/list.h"
#include "sys/clock.h"

void loop_add(struct loop *loop, const struct loop_source *source)
{
	for_each(slot, loop->sources) {
		if (!*slot) {
			*slot = source;
			return;
		}
	}
	/* If memory runs out between these two, loop_remove is called, and needs an event for each source. */
	list_add(loop->arena, &loop->events, { .fd = -1 });
	list_add(loop->arena, &loop->sources, source);
}

void loop_remove(struct loop *loop, const struct loop_source *source)
{
	for (size_t i = 0; i < loop->sources.count; i++) {
		if (loop->sources.items[i] != source)
			continue;
		loop->sources.items[i] = NULL;
		loop->events.items[i] = (struct pollfd){ .fd = -1 };
	}
}

void loop_stop(struct loop *loop)
{
	loop->stopping = true;
}

/* Sets *deadline to the earliest that any source has. */
static int prepare_sources(struct loop *loop, uint64_t *deadline, struct error *err)
{
	*deadline = LOOP_NEVER;
	for (size_t i = 0; i < loop->sources.count; i++) {
		const struct loop_source *source = loop->sources.items[i];
		struct loop_wait wait = { .fd = -1, .deadline = LOOP_NEVER };
		if (source && source->prepare(source->context, &wait, err) < 0)
			return -1;
		loop->events.items[i] = (struct pollfd){ wait.fd, wait.events };
		if (wait.deadline < *deadline)
			*deadline = wait.deadline;
	}
	return 0;
}

static int timeout_ms(uint64_t left)
{
	/* poll may oversleep by 0.5% of its timeout, so a long wait stops short of the deadline. */
	if (left > SECOND_NS)
		left = MIN(left - left / 64, INT_MAX * MILLISECOND_NS);
	return (int)((left + MILLISECOND_NS - 1) / MILLISECOND_NS);
}

/* ppoll does not count the time that we are frozen, so it serves only the waits too short for poll. */
static int await_events(struct loop *loop, uint64_t deadline)
{
	if (deadline == LOOP_NEVER)
		return poll(loop->events.items, loop->events.count, -1);
	uint64_t now = clock_now_ns();
	uint64_t left = deadline > now ? deadline - now : 0;
	if (left >= MILLISECOND_NS)
		return poll(loop->events.items, loop->events.count, timeout_ms(left));
	return ppoll(loop->events.items, loop->events.count, &(struct timespec){ .tv_nsec = (long)left },
		     NULL);
}

static int call_ready_sources(struct loop *loop, struct error *err)
{
	for (size_t i = 0; i < loop->sources.count; i++) {
		const struct loop_source *source = loop->sources.items[i];
		short revents = loop->events.items[i].revents;
		if (source && revents && source->ready(source->context, revents, err) < 0)
			return -1;
	}
	return 0;
}

int loop_run(struct loop *loop, struct error *err)
{
	loop->stopping = false;
	for (;;) {
		uint64_t deadline = LOOP_NEVER;
		if (prepare_sources(loop, &deadline, err) < 0)
			return -1;
		if (loop->stopping)
			return 0;
		if (TEMP_FAILURE_RETRY(await_events(loop, deadline)) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot wait for the container");
		if (call_ready_sources(loop, err) < 0)
			return -1;
	}
}
