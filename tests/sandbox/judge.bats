# contrib/judge, with submissions in C. tools/judge.bats has the other languages.
# shellcheck shell=bash disable=SC2030,SC2031,SC2034,SC2154 # variables shared with the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/judge

assert_main() { # VERDICT BODY
	assert_verdict "$1" a.c "#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>
		int main(void) { int a, b; $2 }"
}

verdicts() {
	OUTPUT_LIMIT=1M assert_main accepted 'scanf("%d %d", &a, &b); printf("%d\n", a + b);
		static char noise[2 << 20]; fwrite(noise, 1, sizeof(noise), stderr);'
	assert_main "wrong answer" 'puts("6");'
	assert_main "runtime error" 'puts("5"); fflush(stdout); abort();'
	assert_main "runtime error" 'puts("5"); return 124;'
	assert_main "memory limit exceeded" 'volatile char *all = malloc(1L << 50); *all = 1;'
	assert_main "output limit exceeded" 'for (;;) puts("5555555555555555");'
	assert_main "memory limit exceeded" 'volatile char *all = malloc(100 << 20); for (a = 0; a < 100 << 20; a += 4096) all[a] = 1;'
	assert_main accepted 'puts(fork() < 0 ? "5" : "forked");'
	assert_main "compile error" 'nonsense'
	assert_stderr_has nonsense
}

@test "contrib/judge gives each verdict" {
	judge_setup cc
	for_both verdicts delegated
}

recursion() {
	assert_verdict accepted a.c '#include <stdio.h>
		int depth(int n) { volatile char frame[200]; frame[199] = 1; return n ? depth(n - 1) + frame[199] : 0; }
		int main(void) { printf("%d\n", depth(200000) / 40000); }'
}

@test "contrib/judge accepts a deep recursion" {
	judge_setup cc
	for_both recursion delegated
}

conversations() {
	local right='scanf("%d %d", &a, &b); printf("%d\n", a + b); fflush(stdout);'
	local wrong='puts("6"); fflush(stdout);' listen='while (getchar() != EOF);'
	# The submission ends first.
	assert_main accepted "$right"
	assert_main "wrong answer" ''
	assert_main "runtime error" 'abort();'
	TIMEOUT=1s assert_main "time limit exceeded" "$listen"
	# The interactor ends first.
	assert_main accepted "$right $listen puts(\"bye\");"
	assert_main "wrong answer" "$wrong $listen abort();"
	assert_main "runtime error" "$right $listen abort();"
	TIME_LIMIT=1s assert_main "wrong answer" "$wrong $listen for (;;);"
}

@test "contrib/judge: an interactive problem gets the verdict of the side that fails first" {
	judge_setup cc python3
	use_interactor
	CALLER=0 make_shared_dir
	conversations
}

@test "contrib/judge: a submission finds neither the answer nor the interactor, even in /usr" {
	judge_setup cc python3
	use_interactor
	CALLER=0 make_shared_dir
	mount -t tmpfs -o mode=755 tmpfs /usr/src
	defer umount /usr/src
	cp "$INTERACTOR" /usr/src
	echo 5 | tee /usr/src/expected >/usr/src/public
	local INTERACTOR=/usr/src/interactor.py EXPECTED=/usr/src/expected

	assert_main accepted $'printf("%d\\n",\n#include "/usr/src/public"\n);'
	assert_main "compile error" $'printf("%d\\n",\n#include "/usr/src/expected"\n);'
	local paths
	printf -v paths '"%s", ' /usr/src/{public,expected,interactor.py} /input /expected "$WORK"/{expected,interactor.py}
	assert_main accepted "const char *paths[] = { $paths NULL }; FILE *file; int readable = 0;
		for (a = 0; paths[a]; a++) readable += (file = fopen(paths[a], \"r\")) && getc(file) != EOF;
		printf(\"%d\\n\", 5 * readable);"
}

@test "contrib/judge says why it cannot judge" {
	judge_setup cc python3
	CALLER=0 make_shared_dir
	capture env CLEAT=no-such-runtime "$WORK/judge" /dev/null /dev/null /dev/null
	assert_status 2
	assert_error "judge: " no-such-runtime
	COMPILE_TIMEOUT=2 submit a.c ''
	assert_status 2
	assert_error 'judge: --timeout: invalid value "2"'

	local INTERACTOR=$WORK/broken.py
	echo 'import sys; print("no test", file=sys.stderr); sys.exit(3)' >"$INTERACTOR"
	submit a.py 'input()'
	assert_status 2
	assert_error 'judge: the interactor failed (3): no test'
}
