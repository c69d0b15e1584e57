#include "guest/wall.h"

const struct wall_outside gvisor_outside = { 0 };
const struct wall_inside gvisor_inside = { 0 };
