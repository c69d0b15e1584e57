/* cleat-guest is both the monitor and the agent of a sandbox that has a guest. See wall.h. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "guest/agent/agent.h"
#include "guest/monitor/process.h"
#include "sys/json_file.h"

static const struct wall *find_wall(const char *backend)
{
	static const struct wall walls[] = {
		{ "gvisor", &gvisor_outside, &gvisor_inside },
		{ "microvm", &microvm_outside, &microvm_inside },
	};
	for (size_t i = 0; backend && i < COUNT(walls); i++)
		if (strncmp(backend, walls[i].name, strlen(walls[i].name)) == 0)
			return &walls[i];
	return NULL;
}

int main(int argc, char **argv)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);

	bool is_agent = argc == 3 && strcmp(argv[1], "agent") == 0 && getpid() == 1;
	const struct wall *wall = is_agent ? find_wall(argv[2]) : NULL;
	if (wall)
		return agent_main(wall->inside);

	scoped_arena arena = { 0 };
	struct guest_spec spec = { 0 };
	if (argc == 1 &&
	    json_file_read(&arena, GUEST_SPEC, &guest_spec_schema, &spec, &(struct error){ 0 }) == 0)
		wall = find_wall(spec.backend);
	if (wall)
		return monitor_main(&spec, wall->outside);
	fputs("cleat-guest: this program is run by `cleat sandbox --backend`, and not by hand\n", stderr);
	return 1;
}
