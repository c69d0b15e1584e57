#include "guest/wall.h"

const struct wall_outside microvm_outside = { 0 };
const struct wall_inside microvm_inside = { 0 };
