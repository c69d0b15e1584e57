/* What the agent sets up in every kind of guest, once the view is its root. */
#pragma once

#include "guest/wire/ports.h"

int furnish_guest(const struct guest_spec *spec, struct ports *ports, struct error *err);
