# Kept sandboxes: their life, and the options of --keep and --in.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept

lasting() {
	keep
	inside -- sh -c 'echo kept >/tmp/page; cd /tmp; python3 -m http.server -b 127.0.0.1 3000 & echo $! >pid'
	assert_success
	# The server logs each request to a stream whose client is long gone.
	local fetch='import urllib.request as u; print(u.urlopen("http://localhost:3000/page").read().decode(), end="")'
	wait_for cleat sandbox --in dev -- python3 -c "$fetch"
	inside -- python3 -c "$fetch"
	assert_output kept
	inside -- sh -c 'kill "$(cat /tmp/pid)"'
	assert_success
	wait_for no_process_runs 'python3 -m http.server.*'
	close_kept
}

@test "kept: /tmp, the loopback and a server last between commands, and a later command can end the server" {
	require tool python3
	for_both lasting
}

side_by_side() {
	local reader
	keep
	inside -- mkfifo /tmp/fifo
	background cleat sandbox --in dev -- cat /tmp/fifo >"$WORK/out"
	reader=$!
	inside -- sh -c 'echo met >/tmp/fifo'
	wait_exit "$reader"
	assert_file "$WORK/out" met
	close_kept
}

@test "kept: commands run at the same time" {
	for_both side_by_side
}

statuses() {
	keep
	judged_inside -- sh -c 'exit 137'
	assert_status 137
	assert_report '.outcome == "exited" and .exitCode == 137 and .isolation == "namespaces" and .maxRssBytes > 0'
	judged_inside -- sh -c 'kill -ABRT $$'
	assert_status 134
	assert_report '.outcome == "signaled" and .signal == 6'
	judged_inside -- no-such-program
	assert_status 127
	assert_error "not found"
	assert_report '.outcome == "error" and .error.code == "program-not-found" and .error.errno == 2'
	inside -- 'echo hello'
	assert_error "not found" "each argument separately"
	judged_inside -- /etc/hosts
	assert_status 126
	judged_inside --cwd /missing -- true
	assert_status 125
	assert_error "--cwd: cannot enter /missing"
	assert_report '.error.path == "cwd"'
	judged_inside --output-limit 5 -- yes
	assert_status 137
	assert_equal "$output" $'y\ny\ny'
	assert_report '.outcome == "output-limit"'
	close_kept
}

@test "kept: --in has the usual exit statuses and report" {
	for_both statuses
}

settings() {
	mkdir "$DIR/sub"
	keep --rw "$DIR" --env A=sandbox --env B=sandbox --env TERM=dumb --open-files 50 --output-limit 100
	C=caller inside --env B=command --env C -- sh -c 'echo "$A $B $C $PWD"; ulimit -Hn'
	assert_output "sandbox command caller /tmp" 50
	inside --open-files 20 --stack 16M --file-size 1M -- sh -c 'echo "$B$C"; ulimit -Hn; ulimit -s; ulimit -f; ulimit -c'
	assert_output sandbox 20 16384 2048 0
	inside --open-files 51 -- true
	assert_error "--open-files: that is above the sandbox's limit" "at most 50"
	inside --output-limit 1M -- yes
	assert_equal "${#lines[@]}" 50

	cd "$DIR" || return
	inside -- pwd
	assert_output "$DIR"
	inside --cwd sub -- pwd
	assert_output "$DIR/sub"
	mkdir "$DIR/~"
	inside --cwd '~' -- pwd
	assert_output "$DIR/~"
	TERM=xterm inside --tty -- printenv TERM
	assert_output dumb
	cd "$WORK" || return
	echo '{"command": ["sh", "-c", "echo $D $PWD"], "env": {"D": "policy"}, "cwd": "/usr", "timeout": 60}' >policy.json
	inside --policy policy.json
	assert_output "policy /usr"
	inside -- printf %s "$(head -c 100000 /dev/zero | tr '\0' x)" $'\xff'
	assert_error "is not valid UTF-8"
	close_kept
}

@test "kept: a command starts from the sandbox's settings, and can narrow them" {
	for_both settings
}

@test "kept: --in refuses every option that is the sandbox's own, as a flag or in a policy" {
	keep
	local option
	for option in ro=/opt rw=/opt deny=/usr/share ro-try=/opt rw-try=/opt deny-try=/opt device=/dev/null project \
		rootfs=/ network=host pass-fd=3 tmp-size=1G cpus=0 require-isolation=namespaces idle-timeout=1h; do
		judged_inside "--$option" -- touch /tmp/ran
		assert_status 125
		assert_error "--${option%%=*}: "
		assert_report '.error.code == "unsafe-request"'
	done
	inside --preset dev -- touch /tmp/ran
	assert_error "(in the preset dev)"
	inside --keep other -- true
	assert_error "--in does not go with --keep"
	inside -- test -e /tmp/ran
	assert_status 1
	close_kept
}

@test "kept: --keep refuses a command, a bad name and a name that is taken" {
	box --keep dev -- true
	assert_error "starts with no command" "--in"
	box --keep dev --tty
	assert_error "--tty: it is for a command"
	box --keep ../dev
	assert_error "--keep: "
	box --keep ''
	assert_error "--keep: "
	box --keep cleat-sandbox-1-0
	assert_error "cleat's own"
	judged --keep dev --ro /missing
	assert_status 125
	assert_report '.error.path == "ro"'
	box --idle-timeout 1s -- true
	assert_error "--idle-timeout: it is only for a kept sandbox"
	inside -- true
	assert_status 125
	assert_error "there is no sandbox dev" "--keep dev"
	has_no_sandbox

	keep
	inside -- touch /tmp/first
	judged --keep dev
	assert_status 125
	assert_error "already exists" "cleat delete --force dev"
	assert_report '.error.code == "container-exists"'
	inside -- test -e /tmp/first
	assert_success
	close_kept

	set_command sleep 1000
	start_container
	box --in "$ID" -- true
	assert_error "is not a kept sandbox" "cleat exec"
}

@test "kept: --keep holds none of its caller's streams, and one name can serve two state folders" {
	assert_equal "$(cleat sandbox --keep dev 2>&1 </dev/zero)" ''
	defer "$CLEAT" --root "$WORK/other" delete --force dev
	"$CLEAT" --root "$WORK/other" sandbox --keep dev
	inside -- touch /tmp/first
	refute "$CLEAT" --root "$WORK/other" sandbox --in dev -- test -e /tmp/first
}

lifetime() {
	keep --timeout 3s --report "$WORK/whole"
	judged_inside -- sleep 1001
	assert_status 124
	assert_report '.outcome == "timeout"'
	wait_gone "$KEEPER"
	has_no_sandbox
	capture cat "$WORK/whole"
	assert_json '.outcome == "timeout" and .wallSeconds >= 3'
}

@test "kept: --timeout is its lifetime" {
	for_both lifetime
}

@test "kept: --idle-timeout waits for a running command, but not for a process in the background" {
	require no-sanitizer
	box --keep dev --idle-timeout 3s
	inside -- sh -c 'sleep 1001 & sleep 4'
	assert_success
	inside -- true
	assert_success
	wait_for has_no_sandbox
	no_process_runs 'sleep 1001'
}

@test "kept: a signal to it or to its keeper ends it, and so can the end of the caller's parent" {
	keep
	cleat kill dev TERM
	wait_for has_no_sandbox
	keep
	kill -TERM "$KEEPER"
	wait_for has_no_sandbox

	background sh -c '"$@"; exec sleep 1001' sh "$CLEAT" --root "$STATE" sandbox --keep dev --die-with-parent
	wait_for runs 'sleep 1001'
	inside -- true
	assert_success
	kill $!
	wait_for has_no_sandbox
}

keeper_killed() {
	local client next
	for next in 'sandbox --in dev -- true' 'sandbox -- true' 'sandbox --keep dev' 'delete dev'; do
		keep
		inside -- sh -c 'setsid sleep 1001 &'
		kill -KILL "$KEEPER"
		wait_for no_process_runs 'sleep 1001'
		wait_gone "$INIT"
		# shellcheck disable=SC2086 # its words
		run_cleat $next
		case $next in
		*--in*) assert_error "its keeper was killed" ;;
		*) assert_success ;;
		esac
		[[ $next != *--keep* ]] || cleat delete --force dev
		has_no_sandbox
		assert_equal "$(find /sys/fs/cgroup -name 'cleat-sandbox-*')" ''
	done

	keep
	background cleat sandbox --in dev --report "$WORK/report" -- sleep 1001 2>/dev/null
	client=$!
	wait_for runs 'sleep 1001'
	kill -KILL "$KEEPER"
	wait_exit "$client"
	assert_status 125
	assert_report '.error.code == "sandbox-closed"'
	has_no_sandbox
}

@test "kept: when its keeper is killed everything inside dies, and the next command cleans up" {
	for_both keeper_killed
}

@test "kept: without a cgroup, ps works and a limit that needs one is refused" {
	use_user
	keep
	inside -- sh -c 'setsid sleep 1001 &'
	run_cleat ps dev
	assert_output_has 'sleep 1001'
	assert_equal "${#lines[@]}" 4
	local limit
	for limit in memory=64M pids=8 cpu-time=1s; do
		judged_inside "--$limit" -- echo ran
		assert_error "--${limit%=*}: " "cgroup"
		assert_report '.error.code == "cgroup-unavailable"'
	done
	close_kept
}

@test "kept: many commands leave the keeper as they found it" {
	require no-sanitizer
	keep --memory 256M
	usage() { echo "$(find "/proc/$KEEPER/fd" "/proc/$INIT/fd" | wc -l) $(find /sys/fs/cgroup -name 'command-*' | wc -l)"; }
	is_as_before() { [[ $(usage) == "$before" ]]; }
	local before i
	before=$(usage)
	for ((i = 0; i < 30; i++)); do
		inside --timeout 1ms -- sleep 1001
		inside --tty -- true
		inside -- no-such-program
	done
	wait_for is_as_before
	close_kept
}
