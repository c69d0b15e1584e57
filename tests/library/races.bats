#!/usr/bin/env bats
# The scenarios with threads, on a build of the library with ThreadSanitizer.
# shellcheck disable=SC2154 # variables of the harness

load helpers

setup() {
	library_setup
	require tool clang
}

sanitize() { # NAME ARG...
	[[ -e $PROGRAMS/$1 ]] ||
		clang -std=c11 -g -O1 -fsanitize=thread -D_GNU_SOURCE -DPACKAGE_VERSION='"0"' -DINSTALLED_PROGRAM='"cleat"' \
			-iquote "$CHECKOUT/src" -I"$PREFIX/include" -o "$PROGRAMS/$1" \
			"$CHECKOUT"/src/{lib/*.c,protocol/wire.c} "$SCENARIO_SOURCES/scenario.c" "${@:2}"
}

# ThreadSanitizer cannot cope with the wide address randomisation of newer kernels.
race() { # NAME SCENARIO
	client setarch --addr-no-randomize "$PROGRAMS/$1" "$2"
}

@test "threads that share a command or a sandbox do not race" {
	local name
	sanitize threads "$SCENARIO_SOURCES/threads.c"
	for name in kill_wakes close_wakes one_command_for_all opener_ends; do
		race threads "$name"
		assert_success
	done
}

@test "a crowd of commands with kills and closes does not race" {
	sanitize stress "$SCENARIO_SOURCES/stress.c"
	COMMANDS=600 race stress crowd
	assert_success
}

@test "a seeded race in the library is found" {
	local copy=$WORK/copy
	mkdir -p "$copy/src"
	cp -R "$CHECKOUT"/src/{lib,protocol} "$copy/src"
	sed -i 's/return atomic_exchange(&process->pipes\[stream\], -1);/int *fd = (int *)\&process->pipes[stream], old = *fd; *fd = -1; return old;/' \
		"$copy/src/lib/process.c"
	refute cmp -s "$CHECKOUT/src/lib/process.c" "$copy/src/lib/process.c"
	CHECKOUT=$copy sanitize seeded "$SCENARIO_SOURCES/threads.c"
	race seeded one_command_for_all
	assert_failure
	assert_stderr_has "ThreadSanitizer: data race" cleat_take_stream
}
