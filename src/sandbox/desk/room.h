/* Makes room for the doctor's folder in a view, which may show or hide a /run of the host's or an image's. */
#pragma once

#include "sandbox/view.h"

/* Adds a cover on that folder. Whatever the view hid stays out of sight. */
int desk_make_room(struct oci_arena *arena, struct view *view, struct error *err);
