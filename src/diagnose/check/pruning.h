/*
 * Planning a config in spite of its faults. The planner reports only the first fault in each section. So we
 * plan in rounds, each time on a copy of the config without the parts that the planner has refused so far.
 */
#pragma once

#include "config/plan.h"
#include "diagnose/check/problems.h"

struct pruning;

struct pruning *pruning_new(const struct plan_request *request, struct problems *problems);

/* Adds each fault to the problems. Returns whether what is left of the config has a plan. */
bool pruning_plan(struct pruning *pruning, struct plan *draft);

/* For an error about the pruned config: gives the list item in its path the index that it has in the file. */
void pruning_renumber(const struct pruning *pruning, struct error *err);

/* A log for warnings about the pruned config. It renumbers each, and adds it to the problems. */
const struct log *pruning_log(const struct pruning *pruning);
