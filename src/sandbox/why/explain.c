#include "sandbox/why/explain.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "config/process/environment.h"
#include "config/process/program.h"
#include "libocispec/list.h"
#include "sandbox/locate.h"
#include "sandbox/why/limit_advice.h"
#include "sandbox/why/listening.h"
#include "sandbox/why/path_advice.h"
#include "sys/text/escape.h"
#include "sys/text/path.h"
#include "sys/text/strings.h"

/* Beside the network's refusals, the list has to fit into one of the keeper's answers. */
enum { MOST_SUSPECTS = 20, MOST_ADVISED = 2 * MOST_SUSPECTS, MOST_BYTES = 8 << 10 };

struct suspects OCI_LIST(struct suspect);

static struct suspect advise_call(struct oci_arena *arena, const struct sighting *sighting)
{
	const char *name = text_escape(arena, sighting->text);
	struct suspect suspect = {
		{ "syscall", name, sighting->count, "no flag allows it",
		  .what = oci_format(arena, "the system call %s was refused", name) },
		sighting->kind == SIGHTING_CALL ? LIKELIHOOD_FAIR : LIKELIHOOD_FAINT,
		.turn = sighting->turn,
	};
	if (sighting->kind == SIGHTING_FALLBACK)
		suspect.denied.remedy = "no flag allows it, and most programs do without";
	for (const struct name *permit = sandbox_permits; permit->name; permit++)
		if (permit->value == sighting->permit) {
			suspect.denied.remedy = oci_format(arena, "add --permit %s", permit->name);
			suspect.likelihood = LIKELIHOOD_HIGH;
		}
	return suspect;
}

static bool advise_host(struct oci_arena *arena, int proc, const struct sighting *sighting,
			struct suspect *suspect)
{
	struct destination destination;
	*suspect = (struct suspect){ .likelihood = LIKELIHOOD_HIGH, .turn = sighting->turn };
	if (!*sighting->text) {
		suspect->denied =
			(struct denied){ "network",       "(a name)",
					 sighting->count, "add --allow HOST for each host that it needs",
					 "not-allowed",   .what = "a host's name could not be looked up" };
		return true;
	}
	if (!destination_parse(sighting->text, strlen(sighting->text), &destination))
		return false;
	struct refusal refusal = { REFUSAL_NOT_ALLOWED, destination_format(&destination),
				   rule_for(&destination), sighting->count };
	suspect->denied = denied_from_refusal(arena, &refusal);
	/* A client may have come before a server of the sandbox's own. */
	suspect->is_probe = sighting->kind == SIGHTING_LOOPBACK;
	return sighting->kind != SIGHTING_LOOPBACK || listening_at(proc, destination.endpoint.port);
}

static bool advise(struct host_paths *host, int proc, const struct sighting *sighting, bool has_failed,
		   struct suspect *suspect)
{
	switch (sighting->kind) {
	case SIGHTING_CALL:
	case SIGHTING_FALLBACK:
		*suspect = advise_call(host->arena, sighting);
		return true;
	case SIGHTING_HOST:
	case SIGHTING_LOOPBACK:
		return advise_host(host->arena, proc, sighting, suspect);
	case SIGHTING_OPEN_FILES:
		*suspect = (struct suspect){ limit_advice_for_open_files(host->arena, &host->plan->limits,
									 sighting->count),
					     LIKELIHOOD_HIGHEST };
		return host->plan->limits.open_files.set;
	default:
		return path_advice(host, sighting, has_failed, suspect);
	}
}

static int compare(const void *a, const void *b)
{
	const struct suspect *first = a;
	const struct suspect *second = b;
	if (first->likelihood != second->likelihood)
		return first->likelihood > second->likelihood ? -1 : 1;
	return (first->turn < second->turn) - (first->turn > second->turn);
}

static int compare_turns(const void *a, const void *b)
{
	uint64_t first = ((const struct sighting *)a)->turn;
	uint64_t second = ((const struct sighting *)b)->turn;
	return (first < second) - (first > second);
}

/* Advice can mean searching a folder, so only the latest sightings that lead to any are followed up. */
static struct suspects find(struct oci_arena *arena, const struct why_evidence *evidence, bool has_failed)
{
	struct suspects suspects = { 0 };
	struct sightings sightings = evidence->sightings;
	if (!sightings.count)
		return suspects;
	struct host_paths host = host_paths_open(arena, evidence->plan, evidence->proc);
	qsort(sightings.items, sightings.count, sizeof(*sightings.items), compare_turns);
	size_t advised = 0;
	for_each(sighting, sightings) {
		struct suspect suspect;
		if (advised == MOST_ADVISED || !advise(&host, evidence->proc, sighting, has_failed, &suspect))
			continue;
		advised++;
		if (has_failed || (!suspect.is_probe && suspect.likelihood > LIKELIHOOD_FAINT))
			list_add(arena, &suspects, suspect);
	}
	if (suspects.count)
		qsort(suspects.items, suspects.count, sizeof(*suspects.items), compare);
	return suspects;
}

/* Many paths may need the same flag. */
static bool merge(struct denied_list *list, const struct denied *denied)
{
	for_each(listed, *list)
		if (strcmp(denied->kind, "path") == 0 && strcmp(listed->remedy, denied->remedy) == 0) {
			listed->count += denied->count;
			return true;
		}
	return false;
}

static void add_suspects(struct oci_arena *arena, struct suspects suspects, const struct refusals *refusals,
			 struct denied_list *list)
{
	size_t count = 0;
	size_t bytes = 0;
	for_each(suspect, suspects) {
		/* The relay's refusals have no turns, and come last among the likely causes. */
		if (suspect->likelihood < LIKELIHOOD_HIGH) {
			denied_add_refusals(arena, list, refusals);
			refusals = NULL;
		}
		bool is_needless = suspect->likelihood == LIKELIHOOD_FAINT && list->count > 0;
		if (is_needless || merge(list, &suspect->denied))
			continue;
		bytes += strlen(suspect->denied.what) + strlen(suspect->denied.remedy);
		if (++count > MOST_SUSPECTS || bytes > MOST_BYTES)
			break;
		list_add(arena, list, suspect->denied);
	}
	denied_add_refusals(arena, list, refusals);
}

static void explain(struct oci_arena *arena, const struct why_evidence *evidence, bool has_failed,
		    struct ending *ending)
{
	struct denied_list *list = oci_new(arena, struct denied_list, 1);
	limit_advice(arena, &evidence->plan->limits, ending, list);
	if (evidence->watcher_has_died)
		list_add(
			arena, list,
			{ "syscall", "(everything)", 1, "start the sandbox again",
			  .what = "the process that watches for --why has died, and calls have failed since" });
	if (evidence->watcher_is_late)
		list_add(
			arena, list,
			{ "path",
			  "(unknown)",
			  1,
			  "check that every shared filesystem answers",
			  "unseen",
			  { true, false },
			  "the process that watches for --why did not answer in time, so this list may lack the cause" });
	if (WIFSIGNALED(ending->status) && WTERMSIG(ending->status) == SIGSYS)
		list_add(arena, list,
			 { "syscall", "(another architecture)", 1,
			   "no flag allows it: build the program for this one",
			   .what = "the command died of SIGSYS, as a program of another architecture does" });
	add_suspects(arena, find(arena, evidence, has_failed), ending->refusals, list);
	ending->explained = list;
}

static bool add_if_missing(struct oci_arena *arena, const struct view *view, const struct location *place,
			   struct sightings *sightings)
{
	bool is_masked = view_is_masked(view, place->path);
	struct sighting sighting = { is_masked ? SIGHTING_HIDDEN : SIGHTING_MISSING, PATH_RUN, .count = 1 };
	if (!is_masked && location_exists(place))
		return false;
	if (snprintf(sighting.text, sizeof(sighting.text), "%s", place->path) <= SIGHTING_LONGEST)
		sightings_add(arena, sightings, &sighting);
	return true;
}

/* The watcher does not see the search for the first program, as until then the process is one of cleat's. */
static void repeat_search(struct oci_arena *arena, const struct sandbox_plan *plan,
			  struct sightings *sightings)
{
	const struct sandbox_command *command = &plan->command;
	const char *program = command->args.items[0];
	const char *search = environment_get(&command->env, "PATH");
	struct oci_strings folders =
		strings_split(arena, strchr(program, '/') || !search ? "." : search, ":");
	for_each(folder, folders) {
		const char *path = path_from(arena, path_from(arena, command->cwd, *folder), program);
		struct location place = locate_in_view(arena, &plan->view, path);
		if (add_if_missing(arena, &plan->view, &place, sightings))
			continue;
		const char *interpreter = program_read_interpreter(arena, place.host_path);
		if (interpreter) {
			place = locate_in_view(arena, &plan->view,
					       path_from(arena, command->cwd, interpreter));
			add_if_missing(arena, &plan->view, &place, sightings);
		}
		return;
	}
}

void why_explain(struct oci_arena *arena, const struct why_evidence *evidence, struct ending *ending)
{
	struct why_evidence all = *evidence;
	bool has_failed = ending->status || ending->limit;
	/* The program that has run may not be the one that the caller's own search finds. */
	if (has_failed && !strchr(evidence->plan->command.args.items[0], '/'))
		repeat_search(arena, evidence->plan, &all.sightings);
	explain(arena, &all, has_failed, ending);
}

void why_explain_failure(struct oci_arena *arena, const struct why_evidence *evidence, struct ending *ending,
			 struct error *err)
{
	if (err->code != ERROR_PROGRAM_NOT_FOUND && err->code != ERROR_INTERPRETER_NOT_FOUND)
		return;
	struct why_evidence search = { evidence->plan, evidence->proc };
	repeat_search(arena, evidence->plan, &search.sightings);
	explain(arena, &search, true, ending);
	const struct denied *first = ending->explained->items;
	/* A remedy that is cut short could end in a wider path. */
	if (first && strlen(first->what) + strlen(first->remedy) + strlen("; ") < sizeof(err->remedy))
		suggest(err, "%s; %s", first->what, first->remedy);
}
