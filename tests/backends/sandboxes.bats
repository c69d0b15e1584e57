# Conformance: the walls as a whole, and a sandbox's start and end. Most tests here cost a boot for each caller.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

setup() {
	harness_setup
	require backend "$BACKEND"
	require controller memory pids
}

has_no_process() {
	local FOUND
	no_new_processes
}

assert_no_trace() {
	local FOUND
	wait_for has_no_process
	list_state
	assert_equal "${FOUND[*]}" ''
	list_new_mounts
	assert_equal "${FOUND[*]}" ''
	assert_equal "$(find /sys/fs/cgroup -name 'cleat-sandbox-*')" ''
}

@test "Streams: the caller's files and /dev/null keep their owner and mode, and --pass-fd adds one" {
	owners() {
		stat -c '%n %u:%g %a' /dev/null "$DIR"/{in,out}
	}
	check() {
		echo input | tee "$DIR/out" >"$DIR/in"
		chown "$CALLER" "$DIR"/{in,out}
		local before
		before=$(owners)
		cleat sandbox --pass-fd 5 --pass-fd 6 -- sh -c 'cat; cat <&6 >&5' <"$DIR/in" >"$DIR/out" 2>/dev/null \
			5> >(cat >"$DIR/passed") 6< <(echo more)
		assert_file "$DIR/out" input
		wait_output more "$DIR/passed"
		assert_equal "$(owners)" "$before"
	}
	for_both check
}

@test "--timeout: the boot is not charged to the command" {
	check() {
		local began=${EPOCHREALTIME/./}
		judged --timeout 2s --cpu-time 2s --rootfs "$ROOTFS" -- true
		assert_success
		# A static `true` is far quicker than any boot, however slow the machine is.
		! has_guest || assert_report "[.wallSeconds, .cpuSeconds] | max < $((${EPOCHREALTIME/./} - began)) / 2e6"
	}
	for_both check delegated
}

@test "--memory: a command may use most of it, and ends when it takes more" {
	check() {
		judged --memory 128M -- sh -c 'dd if=/dev/zero of=/dev/null bs=90M count=1 2>/dev/null && echo fits
			dd if=/dev/zero of=/dev/null bs=600M count=1; sleep 10; echo survived'
		assert_status 137
		assert_output fits
		assert_report '.outcome == "memory-limit" and .peakMemoryBytes > 90 * 1048576'
	}
	for_both check delegated
}

@test "--pids: fork fails beyond it" {
	check() {
		judged --pids 4 -- sh -c 'for i in 1 2 3 4 5 6; do sleep 1000 & echo $i; done'
		assert_output 1 2 3
		assert_report '.outcome == "exited" and .exitCode != 0'
	}
	for_both check delegated
}

@test "--rootfs: it takes the place of the system folders, and --cpus is kept" {
	check() {
		judged --rootfs "$ROOTFS" --cpus "$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)" -- \
			sh -c 'test -e /usr/lib || echo bare; nproc; touch /bin/new'
		assert_output bare 1
		assert_report '.exitCode == 1'
	}
	for_both check delegated
}

# The root of every process that makes up the sandbox: what it could reach, if the guest had taken it over.
roots_of_sandbox() {
	local pid FOUND
	list_new_processes
	for pid in "${FOUND[@]}"; do
		[[ $pid == "$RUNNING" || /proc/$pid/ns/mnt -ef /proc/self/ns/mnt ]] || echo "/proc/$pid/root"
	done
}

assert_walls_are_outside() {
	local root folder views=0
	for root in $(roots_of_sandbox); do
		refute test -e "$root$DIR"
		for folder in "$root"{,/view,/root}/work; do
			[[ -e $folder/locked/file ]] || continue
			views=$((views + 1))
			assert_equal "$(ls -A "$folder/private")" ''
			capture touch "$folder/locked/file"
			assert_error 'Read-only file system'
		done
	done
	((views > 0)) || fail "no process of the sandbox has the share"
}

@test "Killing cleat: the walls stand outside the guest, and nothing is left of them" {
	check() {
		mkdir "$DIR"/{locked,private}
		touch "$DIR/locked/file" "$DIR/private/key"
		chown -R "$CALLER" "$DIR"
		start_judged --memory 128M --rw "$DIR:/work" --ro "$DIR/locked:/work/locked" --deny "$DIR/private" -- \
			sh -c 'setsid sleep 1000 & echo ready; wait'
		assert_walls_are_outside
		kill -KILL "$RUNNING"
		wait_exit "$RUNNING"
		wait_for has_no_process
		# The next sandbox, on any backend, removes the cgroup and the state folder.
		TEST_SANDBOX_FLAGS='' box -- true
		assert_no_trace
		assert_equal "$(cd "$DIR" && find . -type f | sort)" $'./locked/file\n./private/key'
	}
	for_both check delegated
}

@test "cleat exec: it joins a sandbox, or is refused; and closing a kept one ends its commands" {
	check() {
		keep
		run_cleat exec dev echo joined
		if is_refused; then
			assert_output
			assert_error exec
		else
			assert_output joined
		fi
		start_judged --in dev -- sh -c 'echo ready; sleep 1000'
		close_kept
		wait_exit "$RUNNING"
		assert_report '.outcome == "signaled" and .signal == 9'
		assert_no_trace
	}
	for_both check delegated
}

runs_or_refuses() { # KEY OPTION...
	judged "${@:2}" -- echo ran
	if is_refused; then assert_refused "$1"; else assert_output ran; fi
}

@test "--permit namespaces: a command can make them, or it is refused by name" {
	check() {
		judged --permit namespaces -- unshare --user --pid --fork sh -c 'echo $$'
		if is_refused; then assert_refused permit; else assert_output 1; fi
	}
	for_both check
}

@test "--why: it runs, or is refused by name" {
	check() { runs_or_refuses why --why; }
	for_both check
}

@test "--device: it runs, or is refused by name" {
	require path /dev/fuse
	runs_or_refuses device --device /dev/fuse
}

@test "Shares and --deny in /proc, /sys and /dev: they work, or are refused by name" {
	check() {
		runs_or_refuses deny --deny /proc/cpuinfo
		runs_or_refuses deny --deny /sys/devices/system/cpu
		runs_or_refuses ro --ro /sys/devices/system/cpu
	}
	for_both check
}
