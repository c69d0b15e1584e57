#!/usr/bin/env bats
# check's network-policy row, and check --policy.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # jq and sh programs; variables shared with the harness

load ../integration/helpers
load ../integration/sandbox

write_policy() { # JSON
	echo "$1" >"$DIR/policy.json"
}

check_policy() { # JSON [OPTION]...
	write_policy "$1"
	run_cleat check --json --policy "$DIR/policy.json" "${@:2}"
}

# The caller's `check --json` of the policy that was written last, run by way of COMMAND.
check_under() { # COMMAND...
	capture "$@" "${RUN_AS[@]}" "$CLEAT" --root "$STATE" check --json --policy "$DIR/policy.json"
}

assert_enforceable() {
	assert_success
	assert_json '.supported and .code == null and .policyProblems == []'
}

assert_problem() { # KEY CODE MESSAGE REMEDY
	assert_failure 1
	assert_json --arg key "$1" --arg code "$2" --arg message "$3" --arg remedy "$4" '
		.supported == false and .code == $code and [.reason] == [.policyProblems[].message] and (.policyProblems[0] |
		(.path // "") == $key and .code == $code and (.message | contains($message)) and (.remedy | contains($remedy)))'
}

assert_row() { # STATUS REASON [REMEDY]
	assert_json --arg status "$1" --arg reason "$2" --arg remedy "${3:-}" '.capabilities[] | select(.name == "network-policy") |
		.status == $status and (.reason | contains($reason)) and (.remedy // "" | contains($remedy))'
}

counter() { # PROTOCOL NAME
	awk -v protocol="$1:" -v name="$2" '$1 == protocol && column { print $column }
		$1 == protocol { for (i = 2; i <= NF; i++) if ($i == name) column = i }' /proc/net/snmp
}

tries_the_network() {
	local dialled datagrams unroutable
	dialled=$(counter Tcp ActiveOpens) datagrams=$(counter Udp OutDatagrams) unroutable=$(counter Ip OutNoRoutes)
	# `criu check` makes a connection of its own, so another program takes its place.
	ln -s /usr/bin/true "$DIR/criu"
	capture "${RUN_AS[@]}" env PATH="$DIR:$PATH" "$CLEAT" --root "$STATE" check --json
	assert_row ok 'resolved a name'
	assert_equal "$(counter Tcp ActiveOpens)" $((dialled + 2))
	assert_equal "$(counter Udp OutDatagrams) $(counter Ip OutNoRoutes)" "$datagrams $unroutable"
	assert_nothing_left
}

@test "the network-policy row connects twice to the loopback, and sends no query" {
	for_both tries_the_network
}

lacks_loopback() {
	write_policy '{}'
	check_under unshare --net
	assert_enforceable
	assert_row unknown 127.0.0.1 'lo up'
}

@test "that row is unknown while the host's loopback is down" {
	for_both lacks_loopback
}

runs_no_command() {
	check_policy '{"command": ["touch", "ran"], "rw": ["."], "cwd": ".", "allow": ["example.test", "localhost:5432"],
		"publish": ["8080:80"], "memory": "64M", "pids": 20, "timeout": "1m", "tty": true, "passFd": [3, 9]}'
	assert_enforceable
	assert_json '.problems == null'
	refute test -e "$DIR/ran"
	[[ $USER_CGROUP ]] || assert_nothing_left # it would count the delegated cgroup
}

@test "check --policy starts the sandbox, but not its command" {
	require controller memory pids
	for_both runs_no_command delegated
}

takes_kept() {
	check_policy '{"idleTimeout": "10m", "allow": ["example.test"]}'
	assert_enforceable
	check_policy '{"idleTimeout": "10m", "tty": true}'
	assert_problem tty conflicting-values 'not for a kept sandbox' 'with each command'
}

@test "a policy with idleTimeout is checked as one for a kept sandbox" {
	for_both takes_kept
}

finds_faults() {
	check_policy '{"alow": []}'
	assert_problem alow unknown-key policy.json allow
	check_policy '{"allow": ["a b"]}'
	assert_problem allow invalid-value policy.json ''
	check_policy '{"passFd": [1]}'
	assert_problem passFd invalid-value policy.json 'from 3 up'
	check_policy '{"requireIsolation": "hardware"}'
	assert_json '[.policyProblems[].path] == ["requireIsolation"]'
	run_cleat check --json --policy "$DIR/absent.json"
	assert_failure 1
	assert_json '.policyProblems[0].errno == 2'
}

@test "a fault of the policy itself is a problem too" {
	for_both finds_faults
}

@test "a limit is a problem for a user with no cgroup, in text too" {
	DIR=$WORK
	use_user
	check_policy '{"memory": "64M"}'
	assert_problem memory cgroup-unavailable policy.json cgroup

	run_cleat check --policy "$DIR/policy.json"
	assert_failure 1
	assert_match "$output" $'Problems in the policy\n  [^\n]*memory[^\n]*; [^\n]+\n\nNot supported: '
	run_cleat check --policy - <<<'{}'
	assert_success
	assert_output_has 'No problem in the policy' "Supported: the policy's sandbox ran"
}

finds_taken_port() {
	check_policy '{"publish": ["8080:80"]}'
	assert_problem publish port-in-use 127.0.0.1:8080 'another port'
}

@test "a published port that is taken is a problem" {
	background socat TCP-LISTEN:8080,bind=127.0.0.1,reuseaddr,fork /dev/null
	wait_for socat /dev/null TCP:127.0.0.1:8080
	for_both finds_taken_port
}

lacks_cares() {
	local library hide
	library=$(ldconfig -p | awk '$1 == "libcares.so.2" { print $NF; exit }')
	hide=(unshare --mount sh -ec 'mount --bind /dev/null "$0"; exec "$@"' "$library")
	write_policy '{"allow": ["example.test"]}'
	check_under "${hide[@]}"
	assert_problem allow host-unsupported libcares.so.2 'install c-ares'
	assert_row missing libcares.so.2 'install c-ares'

	write_policy '{"allow": ["203.0.113.0/24", "localhost:5432"]}'
	check_under "${hide[@]}"
	assert_enforceable
}

@test "without c-ares, the row is missing and only a policy with names has a problem" {
	for_both lacks_cares
}

# The limit is that of the user namespace made here.
check_with_limit() { # KIND LIMIT
	capture "${RUN_AS[@]}" unshare --user --map-root-user sh -ec 'echo "$1" >"/proc/sys/user/max_$0_namespaces"; shift; exec "$@"' \
		"$1" "$2" "$CLEAT" --root "$STATE" check --json --policy "$DIR/policy.json"
}

# Root has no such test, as it can have no sandbox in a user namespace that maps only itself.
@test "a limit on namespaces is named by the row and by the policy's problem" {
	DIR=$WORK
	use_user
	write_policy '{"allow": ["example.test"]}'
	# One is too few for the gateway. Which step meets the limit depends on how soon the kernel frees earlier ones.
	check_with_limit net 1
	assert_failure 1
	assert_json '.policyProblems[0] | .code == "namespace-unavailable" and (.remedy | contains("user.max_"))'
	assert_row missing 'cannot create' user.max_

	check_with_limit user 0
	assert_problem '' namespace-unavailable 'switched off' 'sysctl user.max_user_namespaces'
	assert_row missing 'switched off' 'sysctl user.max_user_namespaces'
}

@test "the verdict is on the policy alone, unless a bundle is given too" {
	local read_only='for tree in /sys/fs/cgroup /sys/fs/cgroup/*/; do
		if mountpoint -q "$tree"; then mount -o remount,bind,ro "$tree"; fi
	done; exec "$@"'
	DIR=$WORK
	write_policy '{}'
	check_under unshare --mount sh -ec "$read_only" sh
	assert_enforceable
	assert_json 'any(.capabilities[]; .name == "cgroups" and .status == "missing")'

	check_policy '{}' --bundle "$BUNDLE"
	assert_enforceable
	assert_json '.problems == []'
	check_policy '{"timeout": "soon"}' --bundle "$BUNDLE"
	assert_problem timeout invalid-value soon duration
	assert_json '.problems == []'
	config '.process.terminal = "no"'
	check_policy '{}' --bundle "$BUNDLE"
	assert_failure 1
	assert_json '[.problems[].path] == ["process.terminal"] and .policyProblems == []'
}

@test "a later policy wins over an earlier one" {
	DIR=$WORK
	echo '{"requireIsolation": "namespaces"}' >later.json
	check_policy '{"requireIsolation": "hardware"}' --policy later.json
	assert_enforceable
}
