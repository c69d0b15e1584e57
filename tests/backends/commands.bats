# Conformance: what a command sees, and how it ends. To save boots, all tests share two kept sandboxes, root's and the
# user's. Under the name commands-once.bats, each command gets a sandbox of its own with the same walls.
#	confined ARG...		`judged`, in that sandbox
#	for_each_caller FUNCTION	calls it as root, then as the user; $DIR holds their shares, ro and rw
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

is_kept() {
	[[ $BATS_TEST_FILENAME != *-once.bats ]]
}

become() { # UID
	CALLER=$1 DIR=$SHARED/$1 STATE=$BATS_FILE_TMPDIR/$1/state RUN_AS=()
	if ((CALLER)); then
		USER_CGROUP=$SHARED_CGROUP
		use_user
	fi
	WALLS=(--ro "$DIR/ro:/ro" --rw "$DIR/rw:/rw" --ro "$DIR/rw/locked:/rw/locked" --deny "$DIR/rw/private"
		--deny "$DIR/ro/token" --ro "$DIR/ro/file:/tmp/shared" --env 'GIVEN=a b' --tmp-size 8M --doctor)
	WHERE=("${WALLS[@]}")
	! is_kept || WHERE=(--in dev)
}

make_sandbox() { # UID
	become "$1"
	mkdir -p "$DIR"/{ro,rw/locked,rw/private} "${STATE%/*}"
	echo public | tee "$DIR"/{ro,rw/locked}/file >"$DIR/unshared"
	echo secret | tee "$DIR/ro/token" >"$DIR/rw/private/key"
	printf '#!/no/such/shell\n' | install /dev/stdin "$DIR/ro/script"
	chown -R "$CALLER:$CALLER" "$DIR" "${STATE%/*}"
	! is_kept || keep "${WALLS[@]}" 3>&-
}

setup_file() {
	harness_enter "$BATS_FILE_TMPDIR/work"
	require backend "$BACKEND"
	require controller memory pids
	mkdir "$WORK"
	chmod 755 "${BATS_FILE_TMPDIR%/*}" "$BATS_FILE_TMPDIR"
	SHARED=$(mktemp -d /var/tmp/cleat-test.XXXXXX)
	chmod 755 "$SHARED"
	delegate_cgroup
	export SHARED SHARED_CGROUP=$USER_CGROUP
	make_sandbox 0
	make_sandbox "$TEST_UID"
}

teardown_file() {
	local uid
	[[ ${SHARED:-} ]] || return 0
	harness_enter "$BATS_FILE_TMPDIR/work"
	for uid in 0 "$TEST_UID"; do
		become "$uid"
		cleat delete --force dev
	done
	rm -rf "$SHARED"
	cgroup_remove "$SHARED_CGROUP"
}

# A kept sandbox outlives the test, and gVisor keeps spare processes in it.
teardown() {
	STATE=$WORK/state
	! is_kept || leftovers_accept
	harness_teardown
}

for_each_caller() {
	local uid
	for uid in 0 "$TEST_UID"; do
		echo "# as uid $uid"
		become "$uid"
		"$1"
	done
}

confined() {
	judged "${WHERE[@]}" "$@"
}

@test "Shares: a command reads one, writes the other, and finds no other file" {
	check() {
		confined --cwd /rw -- sh -ec 'cat /ro/file /tmp/shared; mkdir made; echo new >made/old; mv made/old made/file
			ln -s file made/link; chmod 640 made/file; test ! -e "$0"; test ! -e /home; pwd' "$DIR/unshared"
		assert_success
		assert_output public public /rw
		assert_file "$DIR/rw/made/link" new
		assert_equal "$(stat -c '%u:%g %a' "$DIR/rw/made/file")" "$CALLER:$CALLER 640"
	}
	for_each_caller check
}

@test "Shares: ls and find list them" {
	check() {
		confined -- sh -ec 'ls /ro; find /rw/locked -type f; ls -l /ro/file | cut -c 1-10'
		assert_success
		assert_output file script token /rw/locked/file -rw-r--r--
	}
	for_each_caller check
}

@test "Shares: nothing read-only can be changed, and no set-id file made" {
	check() {
		confined -- sh -c 'for deed; do if (eval "$deed") 2>/dev/null; then echo "$deed"; fi; done
			: >/rw/program; chmod 6755 /rw/program 2>/dev/null; echo tried' sh \
			': >/ro/file' ': >/ro/new' 'rm /ro/file' 'chmod 777 /ro/file' ': >/rw/locked/file' 'mv /rw/locked /rw/moved' \
			': >/tmp/shared' ': >/usr/new' ': >/etc/passwd' ': >/new'
		assert_output tried
		assert_equal "$(cat "$DIR"/{ro,rw/locked}/file)" $'public\npublic'
		assert_equal "$(find "$DIR" -perm /6000)" ''
	}
	for_each_caller check
}

@test "Shares: the next command sees what the host has changed" {
	check() {
		echo first >"$DIR/rw/changing"
		confined -- sh -ec 'cat /rw/changing; test ! -e /rw/later'
		assert_output first
		echo 'the second' | tee "$DIR/rw/later" >"$DIR/rw/changing"
		confined -- cat /rw/changing /rw/later
		assert_output 'the second' 'the second'
	}
	for_each_caller check
}

@test "Shares: what was written to a mapped file is on the host when cleat returns" {
	require tool /usr/bin/python3
	check() {
		confined -- python3 -IS -c 'import mmap, os
fd = os.open("/rw/mapped", os.O_RDWR | os.O_CREAT); os.ftruncate(fd, 5)
memory = mmap.mmap(fd, 5); memory[:] = b"hello"; os._exit(0)'
		assert_success
		assert_file "$DIR/rw/mapped" hello
	}
	for_each_caller check
}

@test "--deny: a folder and a file look empty, and stay as they are" {
	check() {
		confined -- sh -c 'cat /ro/token /rw/private/key; echo /rw/private/*; echo x >/rw/private/key; mv /rw/private /rw/open'
		assert_output '/rw/private/*'
		assert_file "$DIR/rw/private/key" secret
	}
	for_each_caller check
}

@test "Environment: only the defaults and what was given, and arguments as they are" {
	check() {
		local name=sandbox
		((CALLER)) || name=nobody
		PASSED=yes KEPT_BACK=no confined --env PASSED --env $'ODD=é\t"\\' -- env
		assert_equal "$(grep -v ^PATH= <<<"$output" | LC_ALL=C sort)" "$(printf '%s\n' 'GIVEN=a b' HOME=/tmp LANG=C.UTF-8 \
			"LOGNAME=$name" $'ODD=é\t"\\' PASSED=yes SHELL=/bin/sh "USER=$name")"
		confined -- printf '[%s]' '' ' a ' '$x' $'\n' "$(printf '%0100000d' 0)"
		assert_output "[][ a ][\$x]["$'\n'"][$(printf '%0100000d' 0)]"
	}
	for_each_caller check
}

@test "Environment: the ids, umask and hostname, no capability, and no descriptor but the streams" {
	check() {
		confined -- sh -c 'id -u; id -g; umask; uname -n; grep ^CapEff /proc/self/status
			for fd in 3 4 5 6 7 8 9; do test ! -e /proc/$$/fd/$fd || echo "has $fd"; done'
		assert_output $((CALLER ? CALLER : 65534)){,} 0022 localhost $'CapEff:\t0000000000000000'
	}
	for_each_caller check
}

@test "Streams: every byte arrives, in each direction" {
	head -c 3000000 /dev/urandom >bytes
	copy() {
		cleat sandbox "${WHERE[@]}" -- sh -ec 'tee /tmp/copy; tac /tmp/copy >&2; rm /tmp/copy' < <(cat bytes) >out 2>err
	}
	check() {
		copy
		cmp bytes out
		tac bytes | cmp - err
	}
	for_each_caller check
}

@test "Streams: output and error keep their order in one place, and can be opened by name" {
	merged() {
		cleat sandbox "${WHERE[@]}" -- sh -ec 'i=0; while [ $i -lt 200 ]; do echo $((i += 1)); echo $((i += 1)) >&2; done
			echo 201 >/dev/stdout; echo 202 >/dev/stderr; cat /dev/stdin' 2>&1 < <(echo 203)
	}
	check() {
		capture merged
		assert_output {1..203}
	}
	for_each_caller check
}

@test "Streams: a reader that goes gives the command SIGPIPE" {
	first_line() {
		cleat sandbox --report "$WORK/report" "${WHERE[@]}" -- yes | head -n 1
	}
	check() {
		capture first_line
		assert_output y
		assert_report '.outcome == "signaled" and .signal == 13'
	}
	for_each_caller check
}

@test "--tty: the command has a controlling terminal, which takes lines and Ctrl-C" {
	mkfifo keys
	check() {
		start_judged "${WHERE[@]}" --tty -- sh -c 'test -t 0 && test -t 1 && test -t 2 && echo ready >/dev/tty
			read -r line; echo "got $line"; exec sleep 1000' <>keys
		echo words 1<>keys
		await_output 'got words'
		printf '\3' 1<>keys
		wait_exit "$RUNNING"
		assert_status 130
	}
	for_each_caller check
}

@test "Signals: they are forwarded, and --kill-after ends a command that ignores them" {
	check() {
		start_judged "${WHERE[@]}" --kill-after 0.2s -- sh -c 'trap "echo user" USR1; trap "echo interrupt" INT; trap "" TERM
			echo ready; while :; do sleep 1000 & wait; done'
		kill -USR1 "$RUNNING"
		await_output user
		kill -INT "$RUNNING"
		await_output interrupt
		kill -TERM "$RUNNING"
		wait_exit "$RUNNING"
		assert_status 137
		assert_report '.outcome == "signaled" and .signal == 9'
	}
	for_each_caller check
}

@test "Exit statuses and the report: an exit code is told from a signal" {
	check() {
		confined -- sh -c 'exit 137'
		assert_status 137
		assert_equal "$output$stderr" ''
		assert_report 'keys_unsorted == ["outcome", "exitCode", "signal", "wallSeconds", "cpuSeconds", "peakMemoryBytes",
			"maxRssBytes", "denied", "requests", "isolation", "error"]'
		assert_report '.outcome == "exited" and .exitCode == 137 and .signal == null and .error == null and .denied == []'
		assert_report ".isolation == \"$ISOLATION\" and .wallSeconds > 0 and .cpuSeconds >= 0 and .maxRssBytes > 0"
		confined -- sh -c 'kill -ABRT $$'
		assert_status 134
		assert_report '.outcome == "signaled" and .exitCode == null and .signal == 6'
	}
	for_each_caller check
}

@test "Exit statuses and the report: a program that cannot start has its status and code" {
	check() {
		local row
		for row in no-such-program:127:program-not-found /ro/file:126:program-not-executable /ro/script:127:interpreter-not-found; do
			IFS=: read -ra row <<<"$row"
			confined -- "${row[0]}"
			assert_status "${row[1]}"
			assert_error "${row[0]}"
			assert_report ".outcome == \"error\" and .exitCode == null and .error.code == \"${row[2]}\""
		done
	}
	for_each_caller check
}

@test "--timeout: it ends the command's whole tree" {
	check() {
		confined --timeout 1s -- sh -c 'trap "" TERM; setsid sleep 1001 & sleep 1001'
		assert_status 124
		assert_report '.outcome == "timeout" and .wallSeconds >= 1 and .wallSeconds < 10'
		is_kept || return 0
		confined -- sh -c 'cat /proc/[0-9]*/comm'
		refute_output_has sleep
	}
	for_each_caller check
}

@test "--cpu-time: it counts all processes, and not the time that they sleep" {
	check() {
		local limit=1
		[[ ${TEST_GUEST:-} != kvm ]] || limit=6 # there, merely starting two programs takes more than a second
		confined --cpu-time "${limit}s" -- sh -c "sleep $limit.5"'; echo awake; while :; do :; done & while :; do :; done'
		assert_status 137
		assert_output awake
		assert_report ".outcome == \"cpu-limit\" and .cpuSeconds >= $limit and .cpuSeconds < $limit + 4"
	}
	for_each_caller check
}

@test "--output-limit: the output is cut at exactly that size" {
	check() {
		confined --output-limit 100001 -- sh -c 'yes | tr -d "\n"'
		assert_status 137
		assert_equal "$((${#output} + ${#stderr}))" 100001
		assert_report '.outcome == "output-limit"'
	}
	for_each_caller check
}

@test "--stack, --file-size, --open-files: each is set, and cannot be raised" {
	check() {
		confined --stack 16M --file-size 4K --open-files 50 -- sh -c 'ulimit -s; ulimit -n
			ulimit -n 51 2>/dev/null && echo raised; exec head -c 5000 /dev/zero >/rw/large'
		assert_output 16384 50
		assert_failure
		assert_equal "$(stat -c %s "$DIR/rw/large")" 4096
	}
	for_each_caller check
}

@test "--tmp-size: the scratch space is private, and takes no more" {
	check() {
		confined -- sh -c 'for folder in /tmp /var/tmp /dev/shm; do
			head -c 9M /dev/zero >$folder/full 2>/dev/null || echo full; rm $folder/full
			head -c 7M /dev/zero >$folder/fits && echo fits; rm $folder/fits; done'
		assert_output full fits full fits full fits
	}
	for_each_caller check
}

@test "No network: there is a loopback, which is not the host's" {
	require tool socat
	background socat TCP-LISTEN:5432,bind=127.0.0.1,reuseaddr,fork 'SYSTEM:echo host'
	wait_for socat /dev/null TCP:127.0.0.1:5432
	check() {
		confined -- sh -c 'socat -u TCP:127.0.0.1:5432 - 2>/dev/null || echo refused
			socat TCP-LISTEN:3000,reuseaddr "SYSTEM:echo own" &
			socat -u TCP:127.0.0.1:3000,retry=600,interval=0.1 -; wait'
		assert_output refused own
	}
	for_each_caller check
}

@test "The doctor: it describes the sandbox, checks paths, and passes a request on" {
	local wish='{"kind": "host", "target": "example.test", "reason": "testing"}'
	check() {
		confined -- sh -c '$0 --mcp >/dev/null; exec $0 --json --path /rw --program sh' /run/cleat/doctor <<-END
			{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}
			{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "env_request", "arguments": $wish}}
		END
		assert_success
		assert_json ".backend == \"$BACKEND\" and .isolation == \"$ISOLATION\" and .warning == null and .network.mode == \"none\""
		assert_json '[.shares[] | select(.writable).path] == ["/rw"] and any(.hidden[]; . == "/rw/private")'
		assert_json '[.paths[].status, .programs[].status] == ["ok", "ok"]'
		assert_report ".requests == [$wish + {count: 1}]"
	}
	for_each_caller check
}

@test "Kept sandboxes: /tmp and background processes last, and commands run side by side" {
	is_kept || skip "needs a kept sandbox"
	check() {
		confined -- sh -ec 'mkfifo /tmp/ask /tmp/answer; (read -r word </tmp/ask; echo "$word back" >/tmp/answer) &'
		assert_success
		start_judged --in dev -- sh -c 'echo ready; cat /tmp/answer'
		inside -- sh -c 'echo hello >/tmp/ask'
		wait_exit "$RUNNING"
		assert_file "$OUT" $'ready\nhello back'
	}
	for_each_caller check
}

@test "Kept sandboxes: a stalled reader holds up no other command, and a killed client takes its tree along" {
	is_kept || skip "needs a kept sandbox"
	mkfifo stalled
	has_yes() {
		inside -- sh -c 'cat /proc/[0-9]*/comm; echo listed'
		[[ $output == *yes*listed ]]
	}
	lacks_yes() {
		! has_yes && [[ $output == *listed ]]
	}
	check() {
		background cleat sandbox --in dev -- sh -c 'setsid yes & yes' 1<>stalled
		local client=$!
		wait_for has_yes
		kill -KILL "$client"
		wait_exit "$client"
		wait_for lacks_yes
	}
	for_each_caller check
}

@test "--memory with --in: it ends that command alone" {
	is_kept || skip "needs a kept sandbox"
	check() {
		confined --memory 32M -- dd if=/dev/zero of=/dev/null bs=100M count=1
		! is_refused || { assert_refused memory && return; }
		assert_status 137
		assert_report '.outcome == "memory-limit"'
		confined -- dd if=/dev/zero of=/dev/null bs=100M count=1
		assert_success
	}
	for_each_caller check
}

@test "--pids with --in: it counts that command's processes" {
	is_kept || skip "needs a kept sandbox"
	check() {
		confined --pids 3 -- sh -c 'for i in 1 2 3 4; do sleep 1000 & echo $i; done'
		! is_refused || { assert_refused pids && return; }
		assert_output 1 2
		assert_report 'any(.denied[]; .target == "pids")'
	}
	for_each_caller check
}
