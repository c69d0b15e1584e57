#include "sandbox/view_plan.h"

#include "libocispec/list.h"
#include "sandbox/view/covers.h"
#include "sandbox/view/cwd.h"
#include "sandbox/view/devices.h"
#include "sandbox/view/hard_links.h"
#include "sandbox/view/masks.h"
#include "sandbox/view/pins.h"
#include "sandbox/view/read_only.h"
#include "sandbox/view/shares.h"
#include "sandbox/view/system.h"

int view_plan(const struct view_request *request, struct view *view, const char **cwd, struct error *err)
{
	struct view_builder builder = { request->locator->arena, request, view, err };
	const struct sandbox_values *given_cwd = &request->choices->cwd;
	*view = (struct view){ 0 };

	if (view_add_shares(&builder) < 0)
		return -1;
	if (!given_cwd->count)
		*cwd = view_default_cwd(&builder);
	if (view_add_system(&builder) < 0)
		return -1;
	if (view_settle_shares(&builder) < 0)
		return -1;
	if (view_add_devices(&builder) < 0)
		return -1;
	if (view_add_masks(&builder) < 0)
		return -1;
	view_add_covers(&builder);
	if (view_spread_read_only(&builder) < 0)
		return -1;
	if (view_guard_hard_links(&builder) < 0)
		return -1;
	view_add_pins(&builder);
	for_each(guard, builder.guards)
		if (guard->kind == GUARD_HIDE)
			list_add(builder.arena, &view->denials, { guard->path, guard->given });
	return given_cwd->count ? view_choose_cwd(&builder, list_last(given_cwd), cwd) : 0;
}
