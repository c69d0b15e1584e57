#include "sandbox/desk/plan.h"

#include <string.h>

#include "libocispec/list.h"
#include "libocispec/unicode.h"
#include "protocol/desk.h"
#include "sandbox/desk/room.h"
#include "sandbox/locate.h"
#include "sandbox/network/host_name.h"
#include "sys/text/path.h"

static bool is_host(const char *target)
{
	return destination_parse(target, strlen(target), &(struct destination){ 0 });
}

static bool is_path(const char *target)
{
	return *target == '/';
}

static bool is_program(const char *target)
{
	return *target;
}

static bool is_variable(const char *target)
{
	return *target && !strchr(target, '=');
}

static bool is_port(const char *target)
{
	return port_parse(target, strlen(target), &(uint16_t){ 0 });
}

static const struct kind {
	const char *name;
	bool (*takes)(const char *target);
	const char *form;
} kinds[] = {
	{ "host", is_host, "host:NAME or host:NAME:PORT" },
	{ "path", is_path, "path:/ABSOLUTE/PATH" },
	{ "program", is_program, "program:NAME" },
	{ "env", is_variable, "env:NAME, with no value" },
	{ "port", is_port, "port:NUMBER, from 1 to 65535" },
};

static const struct kind *find_kind(const char *text)
{
	size_t length = strcspn(text, ":");
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (text[length] && strlen(kind->name) == length && strncmp(kind->name, text, length) == 0)
			return kind;
	return NULL;
}

static int add_expectation(struct oci_arena *arena, const struct sandbox_value *value, struct desk_plan *plan,
			   struct error *err)
{
	const struct kind *kind = find_kind(value->text);
	const char *target = kind ? strchr(value->text, ':') + 1 : NULL;
	if (!kind || !kind->takes(target) || !oci_unicode_valid(target, strlen(target))) {
		suggest(err, "write %s",
			kind ? kind->form : "KIND:TARGET, where KIND is host, path, program, env or port");
		return fail_value(err, ERROR_INVALID_VALUE, value, "invalid value \"%s\"", value->text);
	}
	for_each(known, plan->expectations)
		if (known->kind == kind->name && strcmp(known->target, target) == 0)
			return 0;
	list_add(arena, &plan->expectations, { kind->name, target });
	return 0;
}

/* A denied path of the host gets a mask under its own name even if the sandbox has no such path. */
static bool lies_on_something(struct oci_arena *arena, const struct view *view, const char *mask)
{
	if (path_below(mask, "/proc") || path_below(mask, "/dev"))
		return true;
	struct location place = locate_in_view(arena, view, mask);
	return place.host_path && location_exists(&place);
}

static void list_hidden(struct oci_arena *arena, const struct view *view, struct desk_plan *plan)
{
	for_each(mask, view->masks)
		if (lies_on_something(arena, view, *mask))
			list_add(arena, &plan->hidden, *mask);
	for_each(bind, view->binds)
		if (!bind->source && !desk_is_folder(plan, bind))
			list_add(arena, &plan->hidden, bind->destination);
}

int desk_plan(struct oci_arena *arena, const struct sandbox_choices *choices, struct view *view,
	      struct desk_plan *plan, struct error *err)
{
	*plan = (struct desk_plan){ .is_open = sandbox_chosen(choices->doctor).number };
	for_each(value, choices->expect)
		if (add_expectation(arena, value, plan, err) < 0)
			return -1;
	if (!plan->is_open && choices->expect.count) {
		suggest(err, "add --doctor, or \"doctor\": true in a policy");
		return fail_value(err, ERROR_CONFLICT, list_last(&choices->expect),
				  "there is no doctor to check it");
	}
	if (!plan->is_open)
		return 0;
	if (desk_make_room(arena, view, err) < 0)
		return -1;
	list_hidden(arena, view, plan);
	return 0;
}

bool desk_is_folder(const struct desk_plan *plan, const struct view_bind *bind)
{
	return plan->is_open && strcmp(bind->destination, DESK_FOLDER) == 0;
}
