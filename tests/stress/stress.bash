# What the stress tests share. Load it after ../integration/helpers.
#
# STRESS_PERCENT sets every size. At 100 each step of each command is disturbed, create is killed at 1,000
# moments, and 2,000 containers run.
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the harness and the tests

STRESS_PERCENT=${STRESS_PERCENT:-10}
TEST_SECONDS=$((STRESS_PERCENT * 60))

# Sets $REPLY to this run's share of a full size.
scaled() {
	REPLY=$((($1 * STRESS_PERCENT + 99) / 100))
}

# A figure for the log.
note() {
	echo "# $*" >&3
}

# Sets more than the default config does, so that there is more to lose or leave.
use_busy_config() {
	require controller memory pids
	config '.linux.cgroupsPath += "/inner" | .linux.resources += {memory: {limit: 67108864}, pids: {limit: 99}} |
		.linux.seccomp = {defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["sync"], action: "SCMP_ACT_ERRNO"}]}'
	set_command sleep 3600
}

# Runs cleat as `capture` does, with one step disturbed as tests/helpers/syscall-fault.c describes.
disturb() { # ACTION PROCESS STEP ARG...
	capture "$HELPERS/syscall-fault" "$WORK/steps" "${@:1:3}" "$CLEAT" --root "$STATE" "${@:4}" </dev/null 2>/dev/null
}

# Lists the steps of `cleat ARG...`. For this run's share of them it calls BEFORE, runs the command with that
# step disturbed, and calls AFTER. PROCESSES is a pattern: 0 is the runtime, and the others are its children.
at_each_step() { # ACTION PROCESSES BEFORE AFTER ARG...
	local steps step process index number seen=0 reached=0 failures=0
	config_apply && "$3" || return
	disturb list 0 0 "${@:5}"
	assert_success && "$4" || return
	mapfile -t steps <"$WORK/steps"

	for step in "${steps[@]}"; do
		read -r process index number <<<"$step"
		# shellcheck disable=SC2053 # a pattern
		[[ $process == $2 ]] || continue
		seen=$((seen + 1))
		# Not by its place in the list, which depends on how the processes took turns.
		(((index - 1) * STRESS_PERCENT % 100 < STRESS_PERCENT)) || continue
		"$3" || return
		disturb "$1" "$process" "$index" "${@:5}"
		[[ ! -s $WORK/steps ]] || reached=$((reached + 1))
		"$4" && continue
		echo "^^ $1 at step $index of process $process, which is system call $number"
		cleat delete --force "$ID"
		remove_leftovers
		((++failures < 10)) || break
	done
	note "$5, $1: $reached of $seen steps"
	((failures == 0)) || return
	((reached * 200 > seen * STRESS_PERCENT)) || fail "most steps were never reached"
}

# Whatever has happened, the container has a state or does not exist, and can be removed whole.
assert_deletable() {
	run_cleat state "$ID"
	((status == 0)) || assert_error "does not exist" || return
	run_cleat delete --force "$ID"
	assert_success && assert_equal "$stderr" '' && assert_nothing_left
}
