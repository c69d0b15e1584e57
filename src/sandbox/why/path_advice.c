#include "sandbox/why/path_advice.h"

#include <string.h>

#include "protocol/desk.h"
#include "sandbox/locate.h"
#include "sandbox/why/noise.h"
#include "sandbox/why/secrets.h"
#include "sys/text/escape.h"
#include "sys/text/path.h"

struct advice {
	struct host_paths *host;
	struct oci_arena *arena;
	const struct sighting *sighting;
	struct suspect *suspect;
};

struct share {
	const char *flag;
	const char *source, *destination; /* the second may be null, for the same as the first */
	bool is_toolchain;
	const char *warning; /* or null, for whatever the source itself calls for */
	bool replaces_ro;
};

/* A word for a shell. */
static const char *quote(struct oci_arena *arena, const char *word)
{
	static const char plain[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@%+=:,./-";
	if (!word[strspn(word, plain)])
		return word;
	char *quoted = oci_alloc(arena, strlen(word) + 1, strlen("'\\''"));
	for (char *end = quoted; *word; word++)
		end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
	return oci_format(arena, "'%s'", quoted);
}

static void describe(const struct advice *advice, const char *target, const char *reason, const char *state)
{
	struct denied *denied = &advice->suspect->denied;
	denied->target = text_escape(advice->arena, target);
	denied->reason = reason;
	denied->what = oci_format(advice->arena, "%s %s", denied->target, state);
}

/* warning may be null. */
static void recommend(const struct advice *advice, const char *warning, const char *remedy)
{
	struct denied *denied = &advice->suspect->denied;
	denied->sensitive.value = warning;
	denied->remedy =
		warning ? oci_format(advice->arena, "warning: %s; if that is meant, %s", warning, remedy)
			: remedy;
}

static bool fits_flag(struct oci_arena *arena, const char *path)
{
	return !strchr(path, ':') && strcmp(text_escape(arena, path), path) == 0;
}

static const char *spell_share(struct oci_arena *arena, struct share share)
{
	if (!share.destination || strcmp(share.destination, share.source) == 0)
		return quote(arena, share.source);
	return quote(arena, oci_format(arena, "%s:%s", share.source, share.destination));
}

static void recommend_share(const struct advice *advice, struct share share)
{
	struct oci_arena *arena = advice->arena;
	const char *warning = share.warning;
	if (!warning && strcmp(share.flag, "--rw") == 0)
		warning = host_paths_warning_for_writes(advice->host, share.source);
	if (!warning)
		warning = host_paths_warning(advice->host, share.source, share.is_toolchain);
	if (fits_flag(arena, share.source) && (!share.destination || fits_flag(arena, share.destination)))
		recommend(advice, warning,
			  oci_format(arena, "%sadd %s %s", share.replaces_ro ? "in place of its --ro, " : "",
				     share.flag, spell_share(arena, share)));
	else
		recommend(advice, warning, "share a folder above it, as no flag can take that name");
}

static const struct view_denial *find_denial(const struct view *view, const char *host_path)
{
	for_each(denial, view->denials)
		if (path_below(host_path, denial->host_path))
			return denial;
	return NULL;
}

static void advise_denied(const struct advice *advice, const struct view_denial *denial)
{
	const struct sandbox_value *given = denial->given;
	struct oci_arena *arena = advice->arena;
	const char *option = given->origin->file
				     ? oci_format(arena, "\"%s\" in %s", given->key, given->origin->file)
				     : sandbox_option_find(given->key)->flag;
	describe(advice, advice->sighting->text, "hidden", "is hidden");
	recommend(advice, "it was hidden on purpose, and may be a credential",
		  text_escape(arena,
			      oci_format(arena, "take %s out of %s", quote(arena, given->text), option)));
}

/* A cover has no source, and hides a part of the bind around it. */
static const char *find_behind(struct oci_arena *arena, const struct view *view, const char *path)
{
	const char *host_path = path;
	for_each(bind, view->binds)
		if (bind->source && path_below(path, bind->destination))
			host_path = view_to_host(arena, bind, path);
	return host_path;
}

static bool advise_hidden(const struct advice *advice)
{
	const struct view *view = &advice->host->plan->view;
	const char *path = advice->sighting->text;
	const char *host_path = find_behind(advice->arena, view, path);
	struct stat st;
	if (advice->sighting->use != PATH_WRITE && !host_paths_stat(advice->host, host_path, &st))
		return false;
	const struct view_denial *denial = find_denial(view, host_path);
	const struct view_bind *bind = view_bind_holding(view, path);
	describe(advice, path, "hidden", "is hidden");
	if (denial)
		advise_denied(advice, denial);
	else if (bind && bind->source && !bind->given)
		recommend_share(advice,
				(struct share){ "--ro", host_path, .warning = "it may hold a password" });
	else
		recommend(advice, NULL,
			  "no flag shows cleat's own files, such as its state folder and the report");
	advice->suspect->is_probe |= !denial && !advice->sighting->is_named;
	return true;
}

/* Programs save a file by making another beside it, so they need its folder, unless that is too much. */
static const char *choose_writable(const struct advice *advice, const char *host_path)
{
	const struct host_paths *host = advice->host;
	const char *folder = host_path;
	while (!host_paths_has_folder(host, folder) && folder[1])
		folder = path_folder(advice->arena, folder);
	struct stat st;
	if (!secrets_is_wide(host->home, folder))
		return folder;
	return host_paths_stat(host, host_path, &st) && S_ISREG(st.st_mode) ? host_path : NULL;
}

/* For a write that goes to no share. */
static void advise_unshared_write(const struct advice *advice)
{
	struct oci_arena *arena = advice->arena;
	const char *path = advice->sighting->text;
	const char *source = choose_writable(advice, path);
	const char *folder = path_folder(arena, path);
	const char *destination = secrets_is_wide(advice->host->home, folder) ? path : folder;
	if (source)
		recommend_share(advice, (struct share){ "--rw", source });
	else if (fits_flag(arena, destination))
		recommend(
			advice, NULL,
			oci_format(
				arena,
				"have it write in /tmp, or put a file or folder of yours there with --rw SRC:%s",
				quote(arena, destination)));
	else
		recommend(advice, NULL, "have it write in /tmp, or in a folder that you share with --rw");
}

static void advise_write_in_bind(const struct advice *advice, const struct view_bind *bind)
{
	struct oci_arena *arena = advice->arena;
	struct share share = { "--rw", .destination = advice->sighting->text };
	share.source = view_to_host(arena, bind, share.destination);
	while (strcmp(share.destination, bind->destination) != 0 &&
	       !host_paths_has_folder(advice->host, share.source)) {
		share.destination = path_folder(arena, share.destination);
		share.source = path_folder(arena, share.source);
	}
	const struct sandbox_origin *origin = bind->given ? bind->given->origin : NULL;
	if (origin && origin->only_guards)
		share.warning = "your own Git would run what the command puts there";
	/* Two flags for one path contradict each other, while a flag overrides a policy. */
	else if (origin && !origin->file)
		share.replaces_ro = strcmp(share.destination, bind->destination) == 0;
	recommend_share(advice, share);
}

static bool advise_read_only(const struct advice *advice)
{
	const struct view_bind *bind = view_bind_holding(&advice->host->plan->view, advice->sighting->text);
	describe(advice, advice->sighting->text, "read-only", "cannot be written");
	if (bind && bind->source)
		advise_write_in_bind(advice, bind);
	else
		advise_unshared_write(advice);
	return true;
}

static struct share choose_share(const struct advice *advice, const char *path, const struct stat *st)
{
	if (S_ISCHR(st->st_mode) || S_ISBLK(st->st_mode))
		return (struct share){ "--device", path };
	const char *toolchain = host_paths_find_toolchain(advice->host, path);
	return (struct share){ "--ro", toolchain ? toolchain : path, .is_toolchain = toolchain };
}

static bool advise_program(const struct advice *advice, const char *program, const struct stat *st)
{
	const struct sandbox_plan *plan = advice->host->plan;
	struct denied *denied = &advice->suspect->denied;
	struct location inside = locate_in_view(advice->arena, &plan->view, program);
	describe(advice, program, "not-in-path", "is not in the command's PATH");
	if (location_exists(&inside)) {
		recommend(advice, NULL, "add --env PATH");
	} else {
		recommend_share(advice, choose_share(advice, program, st));
		denied->remedy = oci_format(advice->arena, "%s --env PATH", denied->remedy);
	}
	/* Scripts also look for programs that they can do without. */
	advice->suspect->likelihood = LIKELIHOOD_HIGH;
	advice->suspect->is_probe = true;
	return true;
}

/* For what the command looks for in its own home folder, and the caller's has. */
static bool advise_home(const struct advice *advice, const char *path, const struct stat *st)
{
	struct oci_arena *arena = advice->arena;
	const char *wanted = advice->sighting->text;
	const char *toolchain = host_paths_find_toolchain(
		advice->host, S_ISDIR(st->st_mode) ? path_from(arena, path, "bin") : path);
	if (toolchain && !path_below(path, toolchain))
		toolchain = NULL;
	/* Programs look for a folder such as ~/.config or ~/.npm only to make it if it is missing. */
	bool is_at_top = strcmp(path_folder(arena, path), advice->host->home) == 0;
	if (!toolchain && !S_ISREG(st->st_mode) && (!S_ISDIR(st->st_mode) || is_at_top))
		return false;
	/* A manager that misses its toolchain goes on to download one, which then fails too. */
	if (toolchain)
		advice->suspect->likelihood = LIKELIHOOD_HIGHEST;
	const char *source = toolchain ? toolchain : path;
	const char *destination = oci_copy(arena, wanted, strlen(wanted) - strlen(path_below(path, source)));
	describe(advice, path, "not-shared",
		 oci_format(arena, "is not shared, and was looked for as %s", text_escape(arena, wanted)));
	recommend_share(advice, (struct share){ "--ro", source, destination, .is_toolchain = toolchain });
	return true;
}

static bool advise_unshared(const struct advice *advice, const struct stat *st)
{
	const struct sighting *sighting = advice->sighting;
	/* Whoever resolves a path, or looks for a project's top, looks at each folder above. */
	if (S_ISDIR(st->st_mode) && !sighting->is_named &&
	    secrets_is_wide(advice->host->home, sighting->text))
		return false;
	describe(advice, sighting->text, "not-shared", "is not shared");
	struct share share = choose_share(advice, sighting->text, st);
	if (sighting->use == PATH_WRITE && (S_ISREG(st->st_mode) || S_ISDIR(st->st_mode)))
		advise_unshared_write(advice);
	else
		recommend_share(advice, share);
	/* A shell looks at a program before it runs it. */
	if (S_ISREG(st->st_mode) && st->st_mode & S_IXUSR)
		advice->suspect->likelihood = LIKELIHOOD_HIGH;
	return true;
}

static bool advise_missing(const struct advice *advice)
{
	struct host_paths *host = advice->host;
	const char *path = advice->sighting->text;
	const char *in_home = host_paths_in_home(host, path);
	const struct view_denial *denial = find_denial(&host->plan->view, in_home ? in_home : path);
	struct stat st;
	if (in_home && strcmp(in_home, path) != 0 && host_paths_stat(host, in_home, &st))
		return !denial && advise_home(advice, in_home, &st);
	if (!view_bind_holding(&host->plan->view, path) && host_paths_stat(host, path, &st)) {
		if (!denial)
			return advise_unshared(advice, &st);
		advise_denied(advice, denial);
		return true;
	}
	if (advice->sighting->use == PATH_WRITE && !view_bind_holding(&host->plan->view, path) &&
	    host_paths_has_folder(host, path_folder(advice->arena, path))) {
		describe(advice, path, "not-shared", "is in a folder that is not shared");
		advise_unshared_write(advice);
		return true;
	}
	const char *program = host_paths_find_program(host, path);
	return program && host_paths_stat(host, program, &st) && advise_program(advice, program, &st);
}

/* Programs read their settings at every start, and mostly do without them. */
static void weigh(const struct sighting *sighting, struct suspect *suspect)
{
	const char *path = sighting->text;
	bool is_setting = strstr(path, "/.") || path_below(path, "/etc") || path_below(path, "/run") ||
			  path_below(path, "/var") || path_below(path, "/dev");
	suspect->is_probe = !sighting->is_named &&
			    (sighting->use < PATH_READ || (sighting->use == PATH_READ && is_setting &&
							   sighting->kind == SIGHTING_MISSING));
	if (sighting->is_named || sighting->use >= PATH_RUN)
		suspect->likelihood = LIKELIHOOD_HIGH;
	else
		suspect->likelihood = suspect->is_probe ? LIKELIHOOD_LOW : LIKELIHOOD_FAIR;
}

bool path_advice(struct host_paths *host, const struct sighting *sighting, bool has_failed,
		 struct suspect *suspect)
{
	const struct advice advice = { host, host->arena, sighting, suspect };
	const char *path = sighting->text;
	*suspect = (struct suspect){ { "path", .count = sighting->count, .sensitive.set = true },
				     .turn = sighting->turn };
	weigh(sighting, suspect);
	if (sighting->kind == SIGHTING_MISSING && strcmp(path, DESK_FOLDER "/" DESK_DOCTOR_NAME) == 0) {
		describe(&advice, path, "not-shared", "is not there");
		recommend(&advice, NULL, "add --doctor");
		return true;
	}
	if ((suspect->is_probe && !has_failed) || (!sighting->is_named && noise_has_path(path)))
		return false;
	if (sighting->kind == SIGHTING_HIDDEN)
		return advise_hidden(&advice);
	if (path_below(path, host->plan->state_folder))
		return false;
	return sighting->kind == SIGHTING_READ_ONLY ? advise_read_only(&advice) : advise_missing(&advice);
}
