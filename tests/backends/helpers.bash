# What the tests of the backends share. The conformance suite runs on the backend that $TEST_SANDBOX_FLAGS names:
#
#	TEST_SANDBOX_FLAGS=--backend=gvisor tests/run tests/backends/commands.bats
#
# The name of each of its tests begins with a row of the table in docs/sandbox-backends.md.
#	$BACKEND $ISOLATION	its name, and what its reports say
#	has_guest		whether commands run under another kernel
#	is_refused		whether the table says so of this test's row, for this backend
#	assert_refused KEY	the last `judged` command was refused before it ran, in the name of that option
#	require backend NAME...	their programs are installed
#	await_output TEXT	as wait_output, but it fails at once if the command $RUNNING has ended
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

WAIT_SECONDS=${WAIT_SECONDS:-90} # a wait may include an emulated boot on a busy machine

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

BACKENDS_PAGE=${BASH_SOURCE[0]%/*}/../../docs/sandbox-backends.md
declare -gA ISOLATIONS=([namespaces]=namespaces [gvisor]=user-kernel [microvm]=hardware [microvm-emulated]=emulated)
BACKEND=namespaces
[[ ! ${TEST_SANDBOX_FLAGS:-} =~ --backend=([a-z-]+) ]] || BACKEND=${BASH_REMATCH[1]}
ISOLATION=${ISOLATIONS[$BACKEND]}

# bats keeps each test's folder until the end, and the boot files of them all would fill a guest's memory.
teardown() {
	harness_teardown || return
	find "$BATS_TEST_TMPDIR" -xdev -name '.@microvm-*' -delete
}

has_guest() {
	[[ $BACKEND != namespaces ]]
}

# Prints the rows of the table, as FEATURE|NAMESPACES|GVISOR|MICROVM.
documented_features() {
	sed -n '/^| Feature |/,/^$/p' "$BACKENDS_PAGE" | sed -e '1,2d; /^$/d; s/`//g; s/ *| */|/g; s/^|//; s/|$//'
}

is_refused() {
	local feature
	local -A cells
	while IFS='|' read -r feature 'cells[namespaces]' 'cells[gvisor]' 'cells[microvm]'; do
		[[ $BATS_TEST_DESCRIPTION != "$feature: "* ]] || break
	done < <(documented_features)
	[[ ${cells[${BACKEND%-emulated}]} == refused ]]
}

assert_refused() { # KEY
	assert_status 125
	assert_output
	assert_error "--$1" "$BACKEND"
	assert_report ".outcome == \"error\" and .error.path == \"$1\" and .error.remedy != null"
}

require_backend() {
	local name
	for name; do
		case $name in
		gvisor) require tool runsc ;;
		microvm*) require tool qemu-system-x86_64 ;;
		esac
	done
}

has_said_or_ended() {
	file_has "$OUT" "$1" || child_ended "$RUNNING"
}

await_output() { # TEXT
	wait_for has_said_or_ended "$1"
	file_has "$OUT" "$1" || fail "ended without saying $1:" "$(<"$OUT")"
}

# Runs `cleat sandbox` in the background, with a report, until it has said "ready". Sets $RUNNING and $OUT.
start_judged() { # ARG...
	OUT=$WORK/started$((++STARTS)).out
	background cleat sandbox --report "$WORK/report" "$@" >"$OUT" 2>&1
	RUNNING=$!
	await_output ready
}
