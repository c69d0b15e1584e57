#include "diagnose/check/pruning.h"

#include <stdlib.h>

#include "libocispec/member.h"

/* What the planner can do without. A list or a map loses the item at fault, and anything else goes whole. */
static const char *const parts[] = {
	"hostname",
	"domainname",
	"mounts",
	"hooks.prestart",
	"hooks.createRuntime",
	"hooks.createContainer",
	"hooks.startContainer",
	"hooks.poststart",
	"hooks.poststop",
	"process.env",
	"process.rlimits",
	"process.oomScoreAdj",
	"process.scheduler",
	"process.ioPriority",
	"process.execCPUAffinity",
	"linux.namespaces",
	"linux.devices",
	"linux.maskedPaths",
	"linux.readonlyPaths",
	"linux.seccomp.syscalls",
	"linux.sysctl",
	"linux.netDevices",
	"linux.memoryPolicy",
	"linux.rootfsPropagation",
	"linux.cgroupsPath",
	"linux.resources.devices",
	"linux.resources.hugepageLimits",
	"linux.resources.unified",
	"linux.resources.memory",
	"linux.resources.cpu",
	"linux.resources.pids",
	"linux.resources.blockIO",
	"linux.resources.network",
	"linux.resources.rdma",
};

struct removal {
	const char *part;
	size_t index; /* that the item had when it was removed from a list */
};

struct pruning {
	struct plan_request request;
	struct problems *problems;
	struct oci_config config; /* what the planner reads in this round */
	struct oci_config next;   /* what it will read in the next */
	struct OCI_LIST(struct removal) removals;
	bool changed; /* next differs from config */
	unsigned round;
	struct log log;
};

static const char *part_holding(const char *path)
{
	for (size_t i = 0; i < COUNT(parts); i++)
		if (problems_path_within(path, parts[i]))
			return parts[i];
	return NULL;
}

/* Reads the index from a path such as mounts[2].type. Returns what follows it, or null if there is none. */
static const char *read_index(const char *path, const char *part, size_t *index)
{
	const char *rest = problems_path_within(path, part);
	char *end = NULL;
	if (*rest != '[')
		return NULL;
	*index = strtoul(rest + 1, &end, 10);
	return *end == ']' ? end + 1 : NULL;
}

/* Returns whether a path in the pruned config has another index in the file. If so, it fills *in_file. */
static bool find_path_in_file(const struct pruning *pruning, const char *path, struct error_field *in_file)
{
	const char *part = part_holding(path);
	size_t index = 0;
	const char *rest = part ? read_index(path, part, &index) : NULL;
	if (!rest)
		return false;

	/* Undo the removals, the latest first. */
	size_t original = index;
	for (size_t i = pruning->removals.count; i-- > 0;)
		if (pruning->removals.items[i].part == part && pruning->removals.items[i].index <= original)
			original++;
	if (original == index)
		return false;
	*in_file = error_format_field("%s[%zu]%s", part, original, rest);
	return true;
}

void pruning_renumber(const struct pruning *pruning, struct error *err)
{
	struct error_field field;
	if (!find_path_in_file(pruning, err->path, &field))
		return;
	error_relabel(err, NULL);
	error_blame(err, field.text);
}

static struct oci_member find_part(struct oci_config *config, const char *part)
{
	return oci_member_find(&oci_config_schema, config, part);
}

/* Each prune function takes what err is about out of the next round's config. It returns whether it could. */
static bool prune_list(struct pruning *pruning, const char *part, struct error *err)
{
	struct oci_arena *arena = pruning->request.arena;
	struct oci_member list = find_part(&pruning->next, part);
	size_t index = 0;
	if (!read_index(err->path, part, &index) || index >= oci_member_count(list))
		return false;
	pruning_renumber(pruning, err);
	oci_member_remove(arena, list, index, 1);
	list_add(arena, &pruning->removals, { part, index });
	return true;
}

struct map_trial {
	const char *part;
	struct error *err;
	bool refused;
};

static void note_refusal(void *context, const struct error *err)
{
	struct map_trial *trial = context;
	if (!problems_path_within(err->path, trial->part))
		return;
	*trial->err = *err;
	trial->refused = true;
}

/* Whether the planner refuses the map with only its entries from first up to end. If so, err says why. */
static bool refuses_entries(const struct pruning *pruning, const char *part, size_t first, size_t end,
			    struct error *err)
{
	scoped_arena arena = { 0 };
	struct oci_config config = pruning->config;
	struct oci_member map = find_part(&config, part);
	oci_member_remove(&arena, map, end, oci_member_count(map) - end);
	oci_member_remove(&arena, map, 0, first);

	struct map_trial trial = { part, err };
	struct plan_request request = pruning->request;
	request.arena = &arena;
	request.config = &config;
	request.log = NULL;
	request.problem = note_refusal;
	request.context = &trial;
	plan_container(&request, &(struct plan){ 0 }, &(struct error){ 0 });
	return trial.refused;
}

/*
 * The path of an error may name a map but not its entry. So we search by halves for the first entry that the
 * planner refuses, and err becomes the error about that entry.
 */
static bool prune_map(struct pruning *pruning, const char *part, struct error *err)
{
	struct oci_member map = find_part(&pruning->next, part);
	size_t first = 0;
	size_t end = oci_member_count(map);
	if (!end)
		return false;
	while (end - first > 1) {
		size_t middle = first + (end - first) / 2;
		if (refuses_entries(pruning, part, first, middle, err))
			end = middle;
		else
			first = middle;
	}
	oci_member_remove(pruning->request.arena, map, first, 1);
	return true;
}

static bool prune_whole(struct pruning *pruning, const char *part)
{
	for_each(removal, pruning->removals)
		if (removal->part == part)
			return false;
	oci_member_clear(find_part(&pruning->next, part));
	list_add(pruning->request.arena, &pruning->removals, { part });
	return true;
}

/* The planner cannot do without a program or a working folder, so a wrong one is replaced by a stand-in. */
static bool prune_command(struct pruning *pruning, const struct error *err)
{
	struct oci_process *process = &pruning->next.process;
	if (problems_path_within(err->path, "process.args")) {
		process->args = (struct oci_strings){ 0 };
		list_add(pruning->request.arena, &process->args, "true");
		return true;
	}
	if (problems_path_within(err->path, "process.cwd")) {
		process->cwd = "/";
		return true;
	}
	return false;
}

static bool prune(struct pruning *pruning, struct error *err)
{
	const char *part = part_holding(err->path);
	if (!part)
		return prune_command(pruning, err);
	const struct oci_field *field = find_part(&pruning->next, part).field;
	if (field->shape == OCI_SHAPE_LIST)
		return prune_list(pruning, part, err);
	if (field->shape == OCI_SHAPE_MAP)
		return prune_map(pruning, part, err);
	return prune_whole(pruning, part);
}

/* Whether err counts the items of a list or a map that has already lost one in this round. */
static bool is_outdated(struct pruning *pruning, const struct error *err)
{
	const char *part = part_holding(err->path);
	if (!part)
		return false;
	struct oci_member next = find_part(&pruning->next, part);
	bool counts_items = next.field->shape == OCI_SHAPE_MAP || read_index(err->path, part, &(size_t){ 0 });
	return counts_items && oci_member_count(next) != oci_member_count(find_part(&pruning->config, part));
}

static void take_problem(void *context, const struct error *given)
{
	struct pruning *pruning = context;
	/* If the fault is in another item, it comes up again in the next round. */
	if (is_outdated(pruning, given))
		return;
	struct error err = *given;
	bool pruned = prune(pruning, &err);
	pruning->changed |= pruned;
	/* A fault that cannot be pruned comes up again in every round. */
	if (pruned || pruning->round == 0)
		problems_add(pruning->problems, &err);
	else
		problems_add_once(pruning->problems, &err);
}

static void take_warning(void *context, const struct log_entry *entry)
{
	const struct pruning *pruning = context;
	struct log_entry renumbered = *entry;
	struct error_field field;
	if (entry->field && find_path_in_file(pruning, entry->field, &field))
		renumbered.field = field.text;
	problems_add_warning(pruning->problems, &renumbered);
}

const struct log *pruning_log(const struct pruning *pruning)
{
	return &pruning->log;
}

struct pruning *pruning_new(const struct plan_request *request, struct problems *problems)
{
	struct pruning *pruning = oci_new(request->arena, struct pruning, 1);
	*pruning = (struct pruning){ *request, problems, .next = *request->config };
	pruning->request.config = &pruning->config;
	pruning->request.problem = take_problem;
	pruning->request.context = pruning;
	pruning->log = (struct log){ .write = take_warning, .context = pruning };
	return pruning;
}

/* Returns whether the config has a plan. The plan is freed, so that the rounds do not add up in memory. */
static bool plan_round(struct pruning *pruning, const struct log *log)
{
	scoped_arena arena = { 0 };
	struct plan_request request = pruning->request;
	request.arena = &arena;
	request.log = log;
	pruning->config = pruning->next;
	pruning->changed = false;
	return plan_container(&request, &(struct plan){ 0 }, &(struct error){ 0 }) == 0;
}

bool pruning_plan(struct pruning *pruning, struct plan *draft)
{
	/* The warnings of later rounds would have shifted indexes, so only the first has a log. */
	bool planned = plan_round(pruning, pruning->request.log);
	while (pruning->changed && pruning->round < PROBLEMS_LIMIT) {
		pruning->round++;
		planned = plan_round(pruning, NULL);
	}
	if (!planned)
		return false;

	/* This adds the warnings about items that came after a fault, which the first round did not reach. */
	struct plan_request request = pruning->request;
	request.log = &pruning->log;
	return plan_container(&request, draft, &(struct error){ 0 }) == 0;
}
