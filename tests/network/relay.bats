# The relay as a process: its walls, its start and its end.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

IDLE=$'serve 127.0.0.1:80 => serving\nsay ready => said\nstay =>'

assert_confined() { # PID
	local field ids
	capture cat "/proc/$1/status"
	for field in CapInh CapPrm CapEff CapAmb; do assert_line "$field:"$'\t0000000000000000'; done
	assert_line $'NoNewPrivs:\t1'
	[[ ${TEST_SANITIZED:-} ]] || assert_line $'Seccomp:\t2'
	ids=$(grep -E '^(Uid|Gid|Groups):' <<<"$output")
	refute grep -w 0 <<<"$ids"
	assert_equal "$(readlink "/proc/$1/cwd")" /
	assert_equal "$(tr -d '\0' <"/proc/$1/environ")" ''
	assert_equal "$(find "/proc/$1/fd" -type l ! -lname 'socket:*' ! -lname '*eventpoll*' -printf '%l\n')" ''
	# Not even a process of the same user may look into it.
	capture setpriv --reuid "$(awk '/^Uid/ { print $2 }' <<<"$ids")" --regid "$(awk '/^Gid/ { print $2 }' <<<"$ids")" \
		--clear-groups cat "/proc/$1/maps"
	assert_error 'Permission denied'
}

@test "relay: it and its helper have no privilege, no variable and no file, and the sandbox cannot see them" {
	check() {
		start_probes --allow a.test --publish 8080:80 <<<"$IDLE"
		assert_confined "$RELAY"
		assert_confined "$(pgrep -P "$SANDBOX" -x cleat-publish)"
		stop_probes
		box --allow a.test --publish 8080:80 -- sh -c 'cat /proc/[0-9]*/comm; ls -l /proc/self/fd'
		assert_success
		refute_output_has cleat-relay cleat-publish socket:
	}
	for_both check
}

@test "relay: a sandbox without rules has none, and only a rule with a name loads c-ares" {
	keep
	refute pgrep -x 'cleat-(relay|publish)'
	refute grep libcares "/proc/$KEEPER/maps"
	close_kept
	keep --allow 203.0.113.2
	refute grep libcares "/proc/$KEEPER/maps" "/proc/$(pgrep -x cleat-relay)/maps"
	close_kept
	keep --allow a.test
	refute grep libcares "/proc/$KEEPER/maps"
	grep -q libcares "/proc/$(pgrep -x cleat-relay)/maps"
}

has_only_loopback() {
	[[ $(grep -c : "/proc/$INIT/net/dev") == 1 ]]
}

@test "relay: if it dies, the network closes, and the sandbox goes on" {
	check() {
		keep "${WITH_PROBE[@]}" --allow 203.0.113.2:7,80 --allow localhost:5432 --publish 8080:80
		printf '%s\n' 'hold 203.0.113.2:7 => held' 'await-end => reset' >"$DIR/table"
		: >"$WORLD/log"
		background cleat sandbox --in dev -- "${PROBE[@]}" <"$DIR/table"
		local holder=$!
		wait_heard 'connect 203.0.113.2:7'
		kill -KILL "$(pgrep -P "$KEEPER" -x cleat-relay)"
		wait_exit "$holder"
		assert_success
		probes_outside <<<'get 127.0.0.1:8080 => refused'
		wait_for has_only_loopback
		probes --in dev <<-END
			get 203.0.113.2:80 => unreachable
			get 127.0.0.1:5432 => refused
		END
		assert_denied 'relay-died (everything)'
		close_kept
	}
	for_both check
}

@test "relay: after it has been late with an answer, denials are reported again" {
	keep "${WITH_PROBE[@]}" --allow a.test
	kill -STOP "$(pgrep -P "$KEEPER" -x cleat-relay)"
	inside -- true
	kill -CONT "$(pgrep -P "$KEEPER" -x cleat-relay)"
	local name
	for name in {b,c,d}.test; do
		probes --in dev <<<"resolve $name => no-name"
		assert_denied "not-allowed $name"
	done
}

@test "relay: the signals of a terminal do not end it" {
	start_probes --publish 8080:80 <<<"$IDLE"
	local signal
	for signal in INT QUIT HUP TERM; do kill "-$signal" "$RELAY" "$(pgrep -P "$SANDBOX" -x cleat-publish)"; done
	probes_outside <<<'get 127.0.0.1:8080 => inside'
	stop_probes
}

@test "relay: nothing is left once cleat has been killed" {
	check() {
		start_probes --allow a.test:7 --allow '*.stall.test' --publish 8080:80 <<-END
			hold a.test:7 => held
			hold a.stall.test:80 => held
			$IDLE
		END
		kill -KILL "$SANDBOX"
		wait_exit "$SANDBOX"
		wait_for no_new_processes
		probes_outside <<<'get 127.0.0.1:8080 => refused'
		assert_equal "$(ip -brief link | cut -d ' ' -f 1 | cut -d @ -f 1 | xargs)" 'lo wire'

		keep --allow a.test --publish 8080:80
		kill -KILL "$KEEPER"
		wait_for no_new_processes
		run_cleat delete --force dev
	}
	for_both check
}

# The kernel counts each SYN that it has to send again. A lost query makes the resolver fail, as it may try only once.
FIRST_PACKETS=('exec 3<>/dev/tcp/203.0.113.2/7' 'exec 3<>/dev/tcp/2001:db8::2/7' 'exec 3<>/dev/tcp/a.test/7'
	'! (exec 3<>/dev/tcp/203.0.113.3/7) 2>&-' '! (exec 3<>/dev/tcp/2001:db8::3/7) 2>&-')
NOTHING_LOST='{ read -ra names; read -ra values; } </proc/net/netstat
	for i in "${!names[@]}"; do [[ ${names[i]} != TCPSynRetrans ]] || exit "${values[i]}"; done; exit 1'

start_many() {
	local round
	for ((round = 0; round < $1; round++)); do
		cleat sandbox --env RES_OPTIONS=attempts:1 --allow 203.0.113.2:7 --allow '[2001:db8::2]:7' --allow a.test:7 -- \
			bash -c "${FIRST_PACKETS[round % 5]} || exit; $NOTHING_LOST" || fail "lost: ${FIRST_PACKETS[round % 5]}" || return
	done
}

@test "relay: the first packet is never lost, however many sandboxes start at once" {
	check() {
		local starters=() pid
		for _ in 1 2 3 4; do
			background start_many $((${STRESS_PERCENT:-10} * 2))
			starters+=($!)
		done
		for pid in "${starters[@]}"; do
			WAIT_SECONDS=$TEST_SECONDS wait_exit "$pid"
			assert_success
		done
	}
	for_both check
}
