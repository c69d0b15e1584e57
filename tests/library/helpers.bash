# Gives each test an installed cleat, on top of the harness in ../integration/helpers.bash and sandbox.bash.
# A file starts with `load helpers` (from another folder: `load ../library/helpers`).
#
#	@test "the example runs" {
#		compile example "$CHECKOUT/contrib/examples/run.c"
#		for_both runs_example
#	}
#	runs_example() {
#		client "$PROGRAMS/example"
#		assert_success
#	}
#
# The first test of a file runs `make install` from the build under test, into a folder that all users can read.
#	$PREFIX			has bin/cleat, include/cleat.h, lib/libcleat.{so.1,so,a} and lib/pkgconfig/cleat.pc
#	$CHECKOUT		the sources, which the unprivileged user may be unable to read
#	$PROGRAMS		a folder that lasts for the whole file, and that all users can read
#
# These are exported, so they also reach the user's commands:
#	$LD_LIBRARY_PATH $PKG_CONFIG_PATH	lead to $PREFIX
#	$CLEAT_PROGRAM		a script that runs $PREFIX/bin/cleat with the test's $STATE as its state folder. So
#				`cleat list` shows the library's sandboxes, and the harness finds what they leave.
#
#	client COMMAND...	`capture`, as root, or as the user after use_user or in the second half of for_both.
#				In the background, that is `background "${RUN_AS[@]}" COMMAND...`.
#	compile NAME ARG...	builds $PROGRAMS/NAME from these sources and flags with pkg-config's, once for the file
#	scenario NAME [delegated]	for_both of this scenario in scenarios/FILE.c, where FILE.bats is the test's file
#	slow_scenario NAME	the same, only as root
#
# A file with its own setup calls library_setup first, in place of harness_setup.
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

# shellcheck source-path=SCRIPTDIR
{
	source "${BASH_SOURCE[0]%/*}/../integration/helpers.bash"
	source "${BASH_SOURCE[0]%/*}/../integration/sandbox.bash"
}

CHECKOUT=$(realpath "${BASH_SOURCE[0]%/*}/../..")

# Takes the lock of tests/run's build, as `make install` starts by checking that the build is up to date.
make_in_build() { # ARG...
	local build=${TEST_RUNTIME%/*} text
	text=$(flock "$build.lock" make -C "$build" "$@" 2>&1) || fail "$text"
}

library_install() {
	[[ -e ${TEST_RUNTIME%/*}/libcleat.so.1 ]] || skip "needs the folder in which \$CLEAT was built"
	make_in_build install prefix="$PREFIX"
	mkdir "$PROGRAMS"
}

library_setup() {
	harness_setup
	PREFIX=$STAGE/prefix PROGRAMS=$STAGE/programs
	[[ -d $PROGRAMS ]] || library_install
	export LD_LIBRARY_PATH=$PREFIX/lib PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig CLEAT_PROGRAM=$WORK/cleat-program
	printf '#!/bin/sh\n%s\nexec %s --root %s "$@"\n' "${TEST_SANITIZED:+export ASAN_OPTIONS=$ASAN_OPTIONS}" \
		"${PREFIX@Q}/bin/cleat" "${STATE@Q}" >"$CLEAT_PROGRAM"
	chmod 755 "$CLEAT_PROGRAM"
}

setup() {
	library_setup
}

client() {
	capture "${RUN_AS[@]}" "$@"
}

compile() { # NAME ARG...
	local flags
	[[ ! -e $PROGRAMS/$1 ]] || return 0
	read -ra flags < <(pkg-config --cflags --libs cleat)
	[[ -z ${TEST_SANITIZED:-} ]] || flags+=("-fsanitize=address,undefined" -fno-sanitize-recover=all)
	gcc -std=c11 -g -Wall -Wextra -Werror -o "$PROGRAMS/$1" "${@:2}" "${flags[@]}"
}

SCENARIO_SOURCES=$CHECKOUT/tests/library/scenarios

# Builds $PROGRAMS/NAME from scenarios/NAME.c.
compile_scenarios() { # NAME [FLAG]...
	compile "$1" -D_GNU_SOURCE -pthread "$SCENARIO_SOURCES"/{scenario,"$1"}.c "${@:2}"
}

# The library never prints, and nor does a scenario that passes. In a sanitizer build, leaks are looked for too.
play() {
	local FOUND
	cd "$DIR" || return
	client env ASAN_OPTIONS=detect_leaks=1 "${PLAYED[@]}"
	assert_success
	assert_equal "$output$stderr" ''
	# The teardown would delete a sandbox that was left, before it looks for leftovers.
	wait_for no_new_processes
	list_state
	assert_equal "${FOUND[*]}" ''
}

choose_scenario() { # NAME
	local file=${BATS_TEST_FILENAME##*/}
	compile_scenarios "${file%.bats}"
	PLAYED=("$PROGRAMS/${file%.bats}" "$1")
}

scenario() { # NAME [delegated]
	choose_scenario "$1"
	for_both play "${@:2}"
}

slow_scenario() { # NAME
	choose_scenario "$1"
	DIR=$WORK play
}
