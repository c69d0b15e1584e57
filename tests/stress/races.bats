# Commands race with each other, with the container's exit and with the reuse of its pid.
# shellcheck disable=SC2154 # status and output come from capture

load ../integration/helpers
load stress

# Starts `cleat WORDS` for each argument at once. Sets STATUSES, and ERRORS to what each printed.
race() { # WORDS...
	local i pids=() REPLY
	STATUSES=() ERRORS=()
	for ((i = 1; i <= $#; i++)); do
		# shellcheck disable=SC2086 # words
		"$CLEAT" --root "$STATE" ${!i} </dev/null >/dev/null 2>"$WORK/race$i" &
		pids+=($!)
	done
	for i in "${!pids[@]}"; do
		STATUSES[i]=0
		wait "${pids[i]}" || STATUSES[i]=$?
		read_file "$WORK/race$((i + 1))" && ERRORS[i]=$REPLY
		[[ -z $REPLY ]] || echo "${REPLY//$ID/ID}" >>"$WORK/errors"
	done
}

# Each racer succeeded, ran a program that was killed, or gave one line that matches.
assert_racers_ended_well() { # REGEX
	local i
	for i in "${!STATUSES[@]}"; do
		[[ ${STATUSES[i]} == @(0|137) && -z ${ERRORS[i]} ]] ||
			[[ ${STATUSES[i]} == @(1|255) && ${ERRORS[i]} =~ $1 && ${ERRORS[i]} != *$'\n'* ]] ||
			fail "racer $i ended with status ${STATUSES[i]}: ${ERRORS[i]}" || return
	done
}

rounds() { # FULL-COUNT FUNCTION
	local round count REPLY
	config_apply
	scaled "$1" && count=$REPLY
	for ((round = 0; round < count; round++)); do "$2" || fail "^^ in round $round" || return; done
	note "$count rounds, in which the losers said:"
	sort "$WORK/errors" | uniq -c | sed 's/^/# /' >&3
}

fifty_creates() {
	local i racers=()
	for ((i = 0; i < 50; i++)); do racers+=("create $ID"); done
	race "${racers[@]}"
	assert_racers_ended_well "already exists" || return
	i=${STATUSES[*]}
	assert_equal "${i//[1 ]/}" 0 && assert_state created && cleat start "$ID" && assert_deletable
}

@test "of 50 racing creates of one id, exactly one wins" {
	use_busy_config
	rounds 30 fifty_creates
}

# The order turns with each round, and so does the program's lifetime.
commands_and_exit() {
	local turn=$((round % 7)) racers=("exec $ID true" "kill $ID KILL" "exec --detach $ID sleep 3600" "delete --force $ID"
		"exec $ID sleep 3600" "kill --all $ID TERM" "state $ID")
	echo $((round % 11 * 2000)) >"$ROOTFS/lifetime"
	start_container || return
	race "${racers[@]:turn}" "${racers[@]:0:turn}"
	# TERM may reach a program too.
	STATUSES=("${STATUSES[@]/#143/137}")
	assert_racers_ended_well "^cleat: " && assert_nothing_left
}

@test "kill, exec and delete race with each other and with the exit" {
	use_busy_config
	set_script 'read -r micros </lifetime; exec usleep "$micros"'
	rounds 500 commands_and_exit
}

creates_and_deletes() {
	race "create $ID" "delete --force $ID" "run --detach $ID" "delete --force $ID" "start $ID" "create $ID"
	assert_racers_ended_well "^cleat: " && assert_deletable
}

@test "create, start and delete race on one id" {
	use_busy_config
	rounds 500 creates_and_deletes
}

clock_has_ticked() { # SINCE
	local now
	read -r now _ </proc/uptime
	[[ $now != "$1" ]]
}

@test "a reused pid is never signalled or joined" {
	[[ ${TEST_ISOLATED:-} ]] || skip "needs a pid namespace of its own"
	require path /proc/sys/kernel/ns_last_pid
	set_command sleep 3600
	start_container
	kill -KILL "$PID"
	wait_gone "$PID"
	read -r since _ </proc/uptime
	wait_for clock_has_ticked "$since"
	echo $((PID - 1)) >/proc/sys/kernel/ns_last_pid
	background sleep 3600
	assert_equal "$!" "$PID"

	assert_state stopped
	for command in "kill $ID KILL" "kill $ID TERM" "exec $ID true" "pause $ID" "start $ID"; do
		# shellcheck disable=SC2086 # words
		run_cleat $command
		assert_error "not running"
	done
	cleat kill --all "$ID" KILL
	cleat delete --force "$ID"
	kill -USR1 "$PID"
	wait_exit "$PID"
	assert_status $((128 + $(kill -l USR1)))
}

@test "damaged records do not break list, and can be deleted" {
	set_command sleep 3600
	start_container
	read_file "$STATE/$ID/state.json" && record=$REPLY
	mkdir "$STATE"/{empty,cut,binary,mistyped,negative,missing,huge} && mkdir -p "$STATE/folder/state.json"
	: >"$STATE/empty/state.json"
	echo "${record:0:${#record}/2}" >"$STATE/cut/state.json"
	head -c 999 "$CLEAT" >"$STATE/binary/state.json"
	jq '.pid = "1"' <<<"$record" >"$STATE/mistyped/state.json"
	jq '.pid = -1' <<<"$record" >"$STATE/negative/state.json"
	truncate -s 1G "$STATE/huge/state.json"

	run_cleat list --format json
	assert_success
	assert_json --arg id "$ID" 'map(select(.status == "running").id) == [$id]'
	for name in empty cut binary mistyped negative huge folder; do
		run_cleat kill "$name" KILL
		assert_error damaged "delete --force $name"
		run_cleat delete --force "$name"
		assert_success
	done
	cleat delete missing
	assert_state running
	assert_deletable
}

@test "many containers run, 16 at a time" {
	use_busy_config
	config 'del(.linux.cgroupsPath)'
	set_command echo ran
	config_apply
	scaled 2000 && count=$REPLY
	seq -f "$ID-%g" "$count" | xargs -P 16 -n 1 "$CLEAT" --root "$STATE" run >>"$WORK/ran" 2>&1 || fail "$(sort -u "$WORK/ran")"
	assert_equal "$(uniq -c "$WORK/ran" | xargs)" "$count ran"
	assert_nothing_left
	note "$count containers"
}
