# cleat sandbox: how a command ends, the signals that end it, and the report.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

exit_or_signal() {
	judged -- sh -c 'exit 137'
	assert_status 137
	assert_report 'keys_unsorted == ["outcome", "exitCode", "signal", "wallSeconds", "cpuSeconds", "peakMemoryBytes",
		"maxRssBytes", "denied", "requests",
		"isolation", "error"] and .outcome == "exited" and .exitCode == 137 and .signal == null and
		.wallSeconds > 0 and .cpuSeconds >= 0 and .isolation == "namespaces" and .error == null'
	judged -- sh -c 'kill -KILL 1; kill -TERM 1; kill -ABRT $$'
	assert_status 134
	assert_report '.outcome == "signaled" and .exitCode == null and .signal == 6'
}

@test "sandbox: the exit status and the report tell an exit from a signal" {
	for_both exit_or_signal
}

report_to_descriptor() {
	box --report /dev/fd/7 -- sh -c 'echo forged >&7' 7>"$WORK/report"
	assert_report '.outcome == "exited" and .exitCode != 0'
}

@test "sandbox: a report can go to a descriptor, which the command does not get" {
	for_both report_to_descriptor
}

report_in_the_way() {
	echo canary >"$DIR/env"
	chown "$CALLER" "$DIR/env"
	ln -s env "$DIR/planted"
	box --report "$DIR/planted" -- true
	assert_error "--report: cannot open" "not a link"
	assert_file "$DIR/env" canary
	mkfifo -m 666 "$DIR/unread"
	box --report "$DIR/unread" -- true
	assert_error "has a reader"
}

@test "sandbox: a link or an unread FIFO in the place of the report is refused" {
	for_both report_in_the_way
}

failed_starts() {
	judged -- no-such-program
	assert_status 127
	assert_error '"no-such-program"' "not found"
	assert_report '.outcome == "error" and .exitCode == null and .error.kind == "config" and .error.errno == 2'
	assert_report '.error.code == "program-not-found"'

	echo 'not a program' >"$DIR/text"
	chmod 755 "$DIR/text"
	box --ro "$DIR/text:/text" -- /text
	assert_status 126
	assert_error "exec format error"
	box -- ''
	assert_status 126
}

@test "sandbox: a command that is missing gives 127, and one that cannot be executed 126" {
	for_both failed_starts
}

@test "sandbox: a script's CRLF line ends and its missing interpreter are named" {
	printf '#!/bin/sh\r\n' >crlf
	printf '#!/opt/absent\n' >lost
	ln -s lost link
	chmod 755 crlf lost
	box --ro . -- ./crlf
	assert_status 127
	assert_error 'its interpreter "/bin/sh\r"' CRLF
	box --ro . -- ./link
	assert_status 127
	assert_error 'its interpreter "/opt/absent"' "if the interpreter is outside"

	# A magic link leads out of the root, so what it names is not read.
	box -- /proc/self/fd/0 <lost
	assert_error 'cannot execute "/proc/self/fd/0"'
	[[ $stderr != */opt/absent* ]]
}

@test "sandbox: a signal that comes before the start undoes it" {
	capture env --block-signal=TERM bash -c 'kill -TERM $$; exec "$@"' - "$CLEAT" --root "$STATE" sandbox -- echo ran
	assert_status 125
	assert_error "interrupted by SIGTERM"
	assert_equal "$output" ''
	assert_nothing_left
}

# Sets $! to a sandbox that writes each signal's name to the file NAME, and ends on none.
start_stubborn() { # NAME [ENV-OPTION]
	background env --default-signal "${@:2}" "$CLEAT" --root "$STATE" sandbox -- sh -c '
		for name in HUP INT TERM USR1; do trap "echo $name" $name; done
		setsid sleep 7004 & echo ready; while :; do wait; done' >"$WORK/$1"
	wait_output ready "$WORK/$1"
}

deliver() { # SIGNAL PID NAME
	local before
	before=$(<"$WORK/$3")
	kill "-$1" "$2"
	wait_output "$before"$'\n'"$1" "$WORK/$3"
}

@test "sandbox: a hang-up or a second SIGTERM ends a command that ignores them, and SIGINT never does" {
	local spared termed hung_up name
	start_stubborn spared --ignore-signal=HUP && spared=$!
	start_stubborn termed && termed=$!
	start_stubborn hung_up && hung_up=$!
	kill -HUP "$spared"
	for name in INT INT INT TERM; do deliver "$name" "$spared" spared; done
	deliver TERM "$termed" termed
	kill -TERM "$termed"
	kill -HUP "$hung_up"
	for name in "$termed" "$hung_up"; do
		wait_exit "$name"
		assert_status 137
	done

	# Its time would have run out before theirs.
	deliver USR1 "$spared" spared
	kill -QUIT "$spared"
	wait_exit "$spared"
	assert_file "$WORK/spared" $'ready\nINT\nINT\nINT\nTERM\nUSR1'
}
