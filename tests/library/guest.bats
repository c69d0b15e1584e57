#!/usr/bin/env bats
# The library as a guest in its caller's process. The scenarios are in scenarios/guest.c and memory.c.
# shellcheck disable=SC2034,SC2154 # variables of the harness

load helpers

@test "it works with SIGCHLD ignored" {
	scenario children_ignored
}

@test "it works in a caller that reaps every child" {
	scenario children_reaped
}

@test "it leaves the caller's own children alone" {
	scenario other_children
}

@test "a stream of signals interrupts nothing" {
	scenario interrupted
}

@test "the caller's signal settings neither change nor reach the command" {
	scenario signal_settings
}

@test "it works with descriptors 0 to 2 closed, and leaves them closed" {
	scenario closed_streams
}

@test "no descriptor passes between the caller's other children, the keeper and the command" {
	scenario descriptors
}

@test "a lack of descriptors is an error, at every step" {
	scenario few_descriptors
}

@test "a forked child can free or keep its copies of the objects" {
	scenario forked_copies
}

@test "a killed caller's sandboxes die, though its child holds the sockets" {
	scenario caller_killed
}

@test "a killed keeper is an error, and takes its commands along" {
	scenario keeper_killed
}

@test "freeing a command ends its own keeper, even one that has been stopped" {
	slow_scenario keeper_stopped
}

starved() { # SCENARIO
	compile_scenarios memory "$PREFIX/lib/libcleat.a" -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup
	PLAYED=("$PROGRAMS/memory" "$1")
	for_both play
}

@test "a lack of memory is an error, at every allocation of a run" {
	starved running
}

@test "a lack of memory while a sandbox opens leaves none behind" {
	starved opening
}

@test "it installs no signal handler, starts no thread and never forks" {
	require tool strace
	require no-sanitizer
	compile_scenarios guest
	capture strace -o "$WORK/trace" -e signal=none -e trace=clone,clone3,fork,vfork,rt_sigaction,sigaltstack,prctl \
		"$PROGRAMS/guest" tour
	assert_success
	# posix_spawn shares the caller's memory until the program starts. The test's own main sets SIGPIPE.
	capture grep -c CLONE_VFORK "$WORK/trace"
	assert_output 6
	capture grep -Ev 'CLONE_VFORK|^rt_sigaction\(SIGPIPE, \{sa_handler=SIG_DFL|^\+\+\+ exited' "$WORK/trace"
	assert_output
}

say_if_usable() { # ENV-ARGUMENT...
	compile_scenarios guest
	capture env "$@" "$PROGRAMS/guest" say_if_usable
	assert_success
}

# Makes a program that notes its use in $WORK/used, and then is cleat.
stand_in() { # PATH
	mkdir -p "${1%/*}"
	printf '#!/bin/sh\necho %s >%s\nexec %s "$@"\n' "${1@Q}" "${WORK@Q}/used" "${CLEAT_PROGRAM@Q}" >"$1"
	chmod 755 "$1"
}

# `make install prefix=...` does not change the path that is built into the library.
hide_installed_program() {
	grep -qF /usr/local/bin/cleat "$PREFIX/lib/libcleat.so" || skip "the build has another prefix than /usr/local"
	mount -t tmpfs tmpfs /usr/local/bin
	defer umount /usr/local/bin
}

@test "the program is CLEAT_PROGRAM, or else the installed one, or else the one in PATH" {
	local installed=/usr/local/bin/cleat
	compile_scenarios guest
	hide_installed_program
	say_if_usable CLEAT_PROGRAM= PATH="$WORK/bin"
	assert_output "keeper-unavailable host 2: cannot start cleat: No such file or directory"

	stand_in "$WORK/bin/cleat"
	say_if_usable -u CLEAT_PROGRAM PATH="$WORK/bin"
	assert_output usable
	assert_file "$WORK/used" "$WORK/bin/cleat"

	stand_in "$installed"
	say_if_usable -u CLEAT_PROGRAM PATH="$WORK/bin"
	assert_file "$WORK/used" "$installed"

	stand_in "$WORK/chosen"
	say_if_usable CLEAT_PROGRAM="$WORK/chosen" PATH="$WORK/bin"
	assert_file "$WORK/used" "$WORK/chosen"
	say_if_usable CLEAT_PROGRAM="$WORK/missing"
	assert_output "keeper-unavailable host 2: cannot start $WORK/missing: No such file or directory"
}

@test "a set-user-id caller takes neither CLEAT_PROGRAM nor PATH" {
	require no-sanitizer
	compile privileged -D_GNU_SOURCE -Wl,--as-needed "$SCENARIO_SOURCES"/{scenario,guest}.c "$PREFIX/lib/libcleat.a"
	chown "$TEST_UID" "$PROGRAMS/privileged"
	chmod u+s "$PROGRAMS/privileged"
	hide_installed_program
	stand_in "$WORK/bin/cleat"
	capture env PATH="$WORK/bin" "$PROGRAMS/privileged" say_if_usable
	assert_output "keeper-unavailable host 2: cannot start /usr/local/bin/cleat: No such file or directory"
}

@test "a program that is no keeper is an error" {
	local answer
	say_if_usable CLEAT_PROGRAM=/bin/false
	assert_output "keeper-unavailable host 0: cleat ended without an answer"

	# These are: no header, an unknown type, half a field, and an ERROR without its fields.
	for answer in 'x' '\1\77\0\0' '\1\1\0\0name\0' '\1\2\0\0'; do
		printf '#!/bin/sh\nprintf %s >&0\n' "${answer@Q}" >"$WORK/babbler"
		chmod 755 "$WORK/babbler"
		say_if_usable CLEAT_PROGRAM="$WORK/babbler"
		assert_output "keeper-unavailable host 0: the answer from cleat is not understood"
	done
}
