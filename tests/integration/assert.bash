# Assertions; see helpers.bash.
# shellcheck shell=bash disable=SC2154 # status, output, lines and stderr come from capture or run

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# Fails, and shows how the last captured command ended.
fail_command() {
	fail "$@" "-- status: ${status-}" "-- stdout:" "${output-}" "-- stderr:" "${stderr-}"
}

# Sets $REPLY to the last command's stderr. bats' `run` merges that into $output, unless told otherwise.
last_stderr() {
	if [[ ${BATS_RUN_COMMAND:-} && -z ${stderr_lines+set} ]]; then REPLY=$output; else REPLY=$stderr; fi
}

refute() {
	! "$@" || fail "succeeded, but should not: $*"
}

assert_status() {
	((status == $1)) || fail_command "expected status $1"
}

assert_success() {
	assert_status 0
}

assert_failure() {
	((status != 0)) || fail_command "expected a failure" || return
	(($# == 0)) || assert_status "$1"
}

assert_output() {
	local IFS=$'\n'
	[[ $output == "$*" ]] || fail_command "expected this output:" "$@"
}

assert_line() {
	[[ $'\n'$output$'\n' == *$'\n'"$1"$'\n'* ]] || fail_command "expected the line: $1"
}

assert_output_has() {
	local text
	for text; do
		[[ $output == *"$text"* ]] || fail_command "expected in the output: $text" || return
	done
}

refute_output_has() {
	local text
	for text; do
		[[ $output != *"$text"* ]] || fail_command "not expected in the output: $text" || return
	done
}

assert_stderr_has() {
	local text REPLY
	last_stderr
	for text; do
		[[ $REPLY == *"$text"* ]] || fail_command "expected on stderr: $text" || return
	done
}

assert_error() {
	local REPLY
	((status != 0)) || fail_command "expected a failure" || return
	last_stderr
	[[ $REPLY && $REPLY != *$'\n'* ]] || fail_command "expected exactly one line on stderr" || return
	assert_stderr_has "$@"
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

assert_match() {
	[[ $1 =~ $2 ]] || fail "expected to match: $2" "              got: $1"
}

assert_file() {
	local REPLY
	read_file "$1" || return
	[[ $REPLY == "$2" ]] || fail "in $1" "expected: $2" "     got: $REPLY"
}

assert_json() {
	[[ $output ]] && jq -e "$@" <<<"$output" >/dev/null || fail_command "expected to hold: $*" || return
}

assert_state() {
	has_status "$@" || fail "expected the status $1, but the state is:" "$(<"$WORK/.state")"
}
