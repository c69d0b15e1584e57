/* A cmocka fixture: the test runs in an empty folder of its own, which is removed afterwards. */
#pragma once

int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Makes the file, and the folders above it. */
void scratch_write(const char *path, const char *text);
