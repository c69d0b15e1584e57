/* Explains why the sandbox lacks a program whose name it has. */
#pragma once

#include "sandbox/view.h"

/*
 * If the program or its interpreter is a link that leads to nothing in the view, this gives err a remedy that
 * names the link's target. search is the command's PATH.
 */
void view_explain_link(const struct view *view, const char *program, const char *search, const char *cwd,
		       struct error *err);
