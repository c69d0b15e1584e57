/* The checks of paths and of programs. They change no file, and run no program. */
#pragma once

#include "doctor/finding.h"
#include "doctor/status.h"

void files_check_path(struct oci_arena *arena, const struct status *status, struct finding *finding);
void files_check_program(struct oci_arena *arena, struct finding *finding);
