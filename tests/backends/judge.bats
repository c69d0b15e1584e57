# Conformance: contrib/judge. Each verdict costs two boots, and a run of the compiler.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # the harness calls and sets these

load helpers
load ../integration/judge

TEST_SECONDS=1400

assert_main() { # VERDICT BODY
	assert_verdict "$1" a.c "#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>
		int main(void) { int a, b; $2 }"
}

setup() {
	harness_setup
	require backend "$BACKEND"
	judge_setup cc python3
	CALLER=0 make_shared_dir
}

@test "contrib/judge: every verdict is the same on each backend" {
	assert_main accepted 'scanf("%d %d", &a, &b); printf("%d\n", a + b);'
	assert_main "wrong answer" 'puts("6");'
	assert_main "runtime error" 'puts("5"); fflush(stdout); abort();'
	TIME_LIMIT=1s assert_main "time limit exceeded" 'for (;;);'
	assert_main "memory limit exceeded" 'volatile char *all = malloc(100 << 20); for (a = 0; a < 100 << 20; a += 4096) all[a] = 1;'
	assert_main "output limit exceeded" 'for (;;) puts("5555555555555555");'
	assert_main accepted 'puts(fork() < 0 ? "5" : "forked");'
	assert_main "compile error" nonsense
}

@test "contrib/judge: a user judges an interactive problem, and both sandboxes have the backend" {
	use_interactor
	cat >"$WORK/runtime" <<-END
		#!/bin/sh
		echo "\$*" | grep -o -e '--backend [a-z-]*' >>"$WORK/backends"
		exec "$CLEAT" --root "$STATE" "\$@"
	END
	CALLER=$TEST_UID make_shared_dir
	use_user
	delegate_cgroup
	assert_main accepted 'scanf("%d %d", &a, &b); printf("%d\n", a + b); fflush(stdout);'
	assert_equal "$(uniq -c "$WORK/backends" | xargs)" "4 --backend $BACKEND"
}
