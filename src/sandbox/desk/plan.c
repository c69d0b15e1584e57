#include "sandbox/desk/plan.h"

#include <string.h>

#include "libocispec/list.h"
#include "protocol/desk.h"
#include "sandbox/desk/room.h"
#include "sandbox/locate.h"
#include "sys/text/path.h"

/* The option's type has checked the text. */
static void add_expectation(struct oci_arena *arena, const char *text, struct desk_plan *plan)
{
	struct expectation expectation;
	expectation_parse(text, &expectation, &(struct error){ 0 });
	for_each(known, plan->expectations)
		if (known->kind == expectation.kind && strcmp(known->target, expectation.target) == 0)
			return;
	list_add(arena, &plan->expectations, expectation);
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
		add_expectation(arena, value->text, plan);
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
