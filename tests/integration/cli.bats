#!/usr/bin/env bats
# The command line: its forms, its output, its logs and its exit codes.
# shellcheck disable=SC2034,SC2154 # variables shared with the harness and the completion script

load helpers

TOP=$BATS_TEST_DIRNAME/../..

start_sleeper() {
	set_command sleep 1000
	start_container
}

# What bash would offer at the end of a line, in $output.
tab() {
	local COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=()
	_cleat "$CLEAT"
	output=${COMPREPLY[*]}
}

@test "cli: --version has the lines that engines parse" {
	capture "$CLEAT" -v
	assert_success
	assert_match "${lines[0]}" '^cleat version [0-9]+\.[0-9]+\.[0-9]+'
	assert_match "${lines[1]}" '^commit: .'
	assert_equal "${lines[2]}" 'spec: 1.3.0'
	assert_match "${lines[3]}" '^\+SECCOMP [+-]SYSTEMD [+-]APPARMOR [+-]SELINUX [+-]CRIU [+-]CARES$'
	refute_output_has $'\n'version ': version'
}

@test "cli: every command and option is in the help and in the man page" {
	local manual command option overview seen=0
	manual=$(<"$TOP/docs/cleat.1")
	manual=${manual//\\-/-}
	overview=$("$CLEAT" --help)
	for command in '' $("$CLEAT" __complete -- ''); do
		if [[ $command ]]; then
			assert_match "$overview" $'\n'"  $command +[A-Z]"
			[[ $manual =~ \.SS\ \"?${command}[[:space:]] ]] || fail "the man page lacks $command"
		fi
		capture "$CLEAT" ${command:+"$command"} -h
		assert_success
		for option in $("$CLEAT" __complete -- ${command:+"$command"} -); do
			assert_output_has "$option "
			[[ $manual =~ ${option}[^a-z-] ]] || fail "the man page lacks $command $option"
			seen=$((seen + 1))
		done
	done
	((seen > 80))
	assert_equal "$("$CLEAT" help kill)" "$("$CLEAT" kill --help)"
}

@test "cli: a mistake in the command line gets one line, and 3 only for an unknown command" {
	local expected words text
	while IFS='|' read -r expected words text; do
		# shellcheck disable=SC2086 # split into arguments
		capture "$CLEAT" --root "$STATE" $words </dev/null
		assert_failure "$expected"
		assert_error "$text"
		assert_output ''
	done <<-'EOF'
		3|nonsense --help|cleat: unknown command "nonsense"; see cleat --help
		3|help nonsense|unknown command
		1|--nonsense list|unknown option --nonsense
		1|create --bund=x c|unknown option --bund; see cleat create --help
		1|list --debug|put this global option before "list"
		1|create c --bundle|--bundle requires an argument
		1|state|state needs ID
		1|state a b|unexpected argument "b"
		1|--root= list|invalid value "" for --root
		1|--log-format xml list|use one of text, json
		1|delete --force=perhaps c|invalid value "perhaps" for --force
		1|run --preserve-fds 2x c|invalid value "2x" for --preserve-fds
		1|exec -u 4294967295 c id|invalid value "4294967295" for --user
		1|exec -u 1: c id|give UID or UID:GID
		1|exec -g -1 c id|invalid value "-1" for --additional-gids
		1|update --memory 64Q c|give a size such as
		1|update --blkio-weight 65536 c|from 0 to 65535
		1|update -r /dev/fd/99 c|cannot use /dev/fd/99 for --resources
		1|events --interval 0 c|give a duration greater than 0
		1|kill c 65|unknown signal "65"
		1|kill c RTMIN+31|unknown signal
		1|kill c|container does not exist
		255|exec c|give a command after the ID
		255|exec c id|container does not exist
	EOF
	assert_nothing_left
}

@test "cli: a closed descriptor that an option names is never taken for one of cleat's own" {
	for fd in {3..9}; do
		capture bash -c "exec $fd>&-; exec \"\$@\"" - "$CLEAT" --root "$STATE" run --bundle "$BUNDLE" --report "/dev/fd/$fd" "$ID"
		assert_error "cannot use /dev/fd/$fd for --report"
	done
}

@test "cli: every form of an option means the same" {
	local form
	set_command true
	config_apply
	cd /
	for form in "--bundle $BUNDLE $ID" "--bundle=$BUNDLE $ID" "-bundle $BUNDLE $ID" "-b=$BUNDLE $ID" \
		"$ID -b $BUNDLE -no-subreaper" "--keep=false -b $BUNDLE -- $ID"; do
		# shellcheck disable=SC2086 # split into arguments
		run_cleat run $form
		assert_success
	done
	run_cleat run -db "$BUNDLE" "$ID"
	wait_status stopped
	run_cleat delete "$ID" --force
	assert_success
	assert_nothing_left
}

@test "cli: exec's options reach the process, and end at the ID" {
	start_sleeper
	run_cleat exec -u 7:8 -g 9 -g=10 -e A=1 -e B=2=3 -e C=4 --cwd /tmp "$ID" sh -c 'id -u; id -G; echo $A $B $C $PWD'
	assert_output 7 '8 9 10' '1 2=3 4 /tmp'
	run_cleat exec "$ID" -- echo --help -d -- x
	assert_output '--help -d -- x'
}

@test "cli: a foreground command exits as its program did, and exec with 255 if it cannot start" {
	start_sleeper
	run_cleat exec "$ID" sh -c 'exit 42'
	assert_failure 42
	run_cleat exec "$ID" sh -c 'kill -USR1 $$'
	assert_failure 138
	run_cleat exec "$ID" no-such-program
	assert_failure 255
	assert_error 'executable file not found in $PATH'

	new_container kept
	set_script 'exit 7'
	run_container --keep
	assert_failure 7
	assert_state stopped
}

@test "cli: kill takes names in any case, numbers and realtime signals" {
	local signal
	set_script 'for n in 1 10 12 15 37 63; do trap "echo got $n" $n; done; echo ready; while :; do sleep 1000 & wait || :; done'
	start_container
	wait_output ready
	for signal in hup:1 SigUsr1:10 12:12 SIGRTMIN+3:37 rtmax-1:63; do
		cleat kill "$ID" "${signal%:*}"
		wait_output "got ${signal#*:}"
	done
	cleat kill "$ID"
	wait_output 'got 15'
}

@test "cli: files may be descriptors, which the container does not get" {
	set_command ls /proc/self/fd
	config_apply
	run_container --config <(cat config.json)
	assert_output 0 1 2 3

	start_sleeper
	run_cleat exec --process <(echo '{"args": ["/bin/ls", "/proc/self/fd"], "cwd": "/", "user": {"uid": 0, "gid": 0}}') "$ID"
	assert_output 0 1 2 3
}

@test "cli: update takes sizes, a file and standard input, and options win over the file" {
	require controller memory pids
	local limit=memory.limit_in_bytes
	if cgroup_v2; then limit=memory.max; fi
	start_sleeper
	cleat update "$ID" --memory 1.5G
	assert_cgroup "$limit" $((3 << 29))
	cleat update --pids-limit 40 -r <(echo '{"pids": {"limit": 30}, "memory": {"limit": 67108864}}') "$ID"
	assert_cgroup pids.max 40
	cleat update --resources=- "$ID" <<<'{"pids": {"limit": -1}}'
	assert_cgroup pids.max max
	assert_cgroup "$limit" $((64 << 20))
}

@test "cli: LISTEN_FDS counts only when LISTEN_PID is the runtime's pid" {
	set_script 'echo "${LISTEN_FDS:-none}"; ls /proc/self/fd'
	config_apply
	LISTEN_FDS=1 LISTEN_PID=1 run_container
	assert_output none 0 1 2 3
	LISTEN_FDS=1 capture sh -c 'LISTEN_PID=$$ exec "$@" 3</dev/null 4</dev/null 5</dev/null' sh \
		"$CLEAT" --root "$STATE" run --preserve-fds 1 "$ID"
	assert_output 1 0 1 2 3 4 5
}

@test "cli: an error is on stderr and in the log, where JSON classifies it" {
	config '.linux.namespaces[0].type = "bogus"'
	GLOBAL_FLAGS=(--log "$WORK/log" --log-format json)
	run_container
	assert_error 'cleat: linux.namespaces[0]' bogus
	local shown=$stderr
	run_cleat create -b "$WORK/missing" "$ID"
	run_cleat start --nonsense
	GLOBAL_FLAGS=()

	capture jq -s . "$WORK/log"
	assert_json 'length == 3 and all(.level == "error" and (.time | test("^\\d{4}-\\d\\d-\\d\\dT[0-9:.]+Z$")))'
	assert_json '.[0] | .kind == "config" and .operation == "run" and has("errno") and .errno == null'
	assert_json '.[0] | .remedy as $remedy | (.msg | endswith("; " + $remedy)) and (.path | startswith("linux.namespaces[0]"))'
	assert_json '.[1] | .errno == 2 and .operation == "create" and has("path") and .path == null'
	assert_equal "cleat: $(jq -rs '.[0].msg' "$WORK/log")" "$shown"

	run_cleat --log "$WORK/text" state "$ID"
	assert_match "$(<"$WORK/text")" '^time="[0-9T:.-]+Z" level=error msg=".*does not exist.*"$'
	run_cleat --log-format json state "$ID"
	assert_error '"kind":"state"'
	run_cleat --log "$WORK/missing/log" list
	assert_error "cannot open the log $WORK/missing/log"
}

@test "cli: warnings are written only on success, and debug lines on request" {
	config '.process.capabilities.bounding += ["CAP_NONSENSE"]'
	set_command true
	run_container
	assert_success
	assert_stderr_has 'cleat: warning: ' CAP_NONSENSE
	run_cleat --log-level error run "$ID"
	assert_equal "$status$stderr" 0
	run_cleat --log "$WORK/good" run "$ID"
	assert_equal "$status$stderr" 0
	file_has "$WORK/good" level=warning

	set_command no-such-program
	config_apply
	run_cleat --log "$WORK/bad" run "$ID"
	assert_error no-such-program
	refute file_has "$WORK/bad" level=warning
	run_cleat --debug --log "$WORK/bad" run "$ID"
	file_has "$WORK/bad" level=debug
}

@test "cli: control characters are escaped wherever text is shown, and other text stays" {
	local hostile=$'\e[2J\n\x7f\xc2\x9b\xff\xe0\x80\xafé日🙂' shown='\x1b[2J\x0a\x7f\xc2\x9b\xff\xe0\x80\xafé日🙂'
	run_cleat --log "$WORK/log" --log-format json "$hostile"
	assert_error "$shown"
	capture jq -r .msg "$WORK/log"
	assert_output_has "$shown"

	set_command sleep 1000
	config --arg root "$ROOTFS" '.root.path = $root'
	config_apply
	local odd=$WORK/$'é\e]0;\a'
	mkdir "$odd"
	cp config.json "$odd"
	start_container -b "$odd"
	run_cleat list
	assert_output_has "$WORK/"'é\x1b]0;\x07 '
	run_cleat state "$ID"
	refute_output_has $'\e' $'\a'
	assert_json '.bundle | endswith("é\u001b]0;\u0007")'
}

@test "cli: list and state, empty and not" {
	run_cleat list --format=json
	assert_output '[]'
	run_cleat list
	assert_match "$output" '^ID +PID +STATUS +BUNDLE +CREATED +OWNER$'

	new_container b
	create_container
	local second=$ID
	new_container a
	start_sleeper
	run_cleat list -q
	assert_output "$ID" "$second"
	run_cleat list
	assert_match "${lines[1]}" "^$ID +$PID +running +$BUNDLE +[0-9T:.-]+Z +root$"
	run_cleat list -f json
	assert_json "map(.status) == [\"running\", \"created\"] and (.[0] | del(.owner)) == ($(cleat state "$ID") | del(.owner))"
}

@test "cli: ps shows the container's processes only, also without PATH" {
	require tool ps
	start_sleeper
	run_cleat ps --format json "$ID"
	assert_output "[$PID]"
	capture env -i "$CLEAT" --root "$STATE" ps "$ID"
	assert_equal "${#lines[@]}" 2
	assert_match "${lines[1]}" "^root +$PID .* sleep 1000$"
	run_cleat ps "$ID" -e -o comm,pid
	assert_match "${lines[1]}" "^sleep +$PID$"
	run_cleat ps "$ID" -e -o comm
	assert_error 'no PID column'
	run_cleat ps "$ID" --nonsense
	assert_error 'ps failed'
}

@test "cli: events prints an object a line until the container stops" {
	require controller pids
	start_sleeper
	run_cleat events --stats "$ID"
	assert_json ".type == \"stats\" and .id == \"$ID\" and .data.pids.current == 1"

	background cleat events --interval 50ms "$ID" >"$WORK/events"
	local events=$!
	wait_for file_has "$WORK/events" $'}\n{'
	cleat kill "$ID" KILL
	wait_exit "$events"
	assert_success
	capture jq -s . "$WORK/events"
	assert_json 'length > 1 and all(.type == "stats")'
}

@test "cli: spec writes a config once, and never over another" {
	mkdir "$WORK/new"
	cleat spec --bundle "$WORK/new"
	capture cat "$WORK/new/config.json"
	assert_json '.ociVersion == "1.3.0" and .process.terminal and .process.noNewPrivileges and .root.readonly'
	assert_json '(.process.capabilities | keys) == ["bounding", "effective", "permitted"]'
	assert_json '.linux.resources.devices == [{allow: false, access: "rwm"}]'
	local first=$output
	run_cleat spec --rootless -b "$WORK/new"
	assert_error "$WORK/new/config.json" 'file exists'
	assert_file "$WORK/new/config.json" "$first"

	use_user
	cleat spec --rootless -f other.json
	capture cat other.json
	assert_json ".linux | .uidMappings == [{containerID: 0, hostID: $TEST_UID, size: 1}] and .resources == null"
	assert_json '[.linux.namespaces[].type] | index("user") and (index("network") | not)'
}

@test "cli: features has what engines look for, and needs no state folder" {
	capture env -i "$CLEAT" --root /dev/null/none features
	assert_equal "$status$stderr" 0
	assert_json '.ociVersionMin == "1.0.0" and .ociVersionMax == "1.3.0" and (.hooks | length) == 6'
	assert_json '(.mountOptions | index("rro")) and .linux.mountExtensions.idmap.enabled'
	assert_json '.linux | (.namespaces | length == 8 and index("user")) and (.capabilities | index("CAP_BPF"))'
	assert_json '.linux.seccomp | (.supportedFlags | index("SECCOMP_FILTER_FLAG_LOG")) and .supportedFlags - .knownFlags == []'
}

@test "cli: a failed write to standard output is an error" {
	local command
	for command in --version list features; do
		capture sh -c 'exec "$@" >/dev/full' sh "$CLEAT" --root "$STATE" "$command"
		assert_error 'cannot write to standard output: no space left on device'
	done
}

@test "cli: bash completes commands, options, their values, containers and signals" {
	# shellcheck source=/dev/null
	source "$TOP/contrib/completion/cleat"
	create_container
	local line expected
	while IFS='|' read -r line expected; do
		tab "$line"
		assert_equal "$line|$output" "$line|$expected"
	done <<-EOF
		cleat sta|start state
		cleat --log-f|--log-format
		cleat --log-format |text json
		cleat --debug list --format=j|json
		cleat run --ke|--keep
		cleat run --bundle |
		cleat --root $STATE delete -f |$ID
		cleat --root=$STATE kill $ID US|USR1 USR2
		cleat --root $STATE exec $ID -|
		cleat help pau|pause
	EOF
}
