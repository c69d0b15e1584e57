#!/usr/bin/env bats
# The process section, and what the program must not inherit from the caller.
# shellcheck disable=SC2034 # variables shared with the harness

load helpers
load inspect

@test "arguments, environment and working folder arrive exactly" {
	config '.process += {cwd: "/tmp", env: ["PATH=/bin", "HOME=/given", "EMPTY=", "TEXT=a=b \"ü\"\nnext"],
		args: ["sh", "-c", "pwd; printf \"[%s]\" \"$@\"; echo; echo ${#0}; cat /proc/1/environ | tr \"\\0\" \";\"",
			"x" * 70000, "", "two words", "--flag", "ü"]}'
	LEAKED=yes run_container
	assert_output /tmp '[][two words][--flag][ü]' 70000 'PATH=/bin;HOME=/given;EMPTY=;TEXT=a=b "ü"' 'next;'
}

@test "the program is found as execvp finds it, after changing folder" {
	mkdir -p "$ROOTFS"/{opt,first/folder,second}
	for name in opt/tool second/{tool,.tool,folder,plain} first/plain; do
		printf '#!/bin/sh\necho %s\n' "$name" >"$ROOTFS/$name"
	done
	chmod +x "$ROOTFS"/{opt/tool,second/{tool,.tool,folder,plain}}
	config '.process.cwd = "/opt" | .process.env = ["PATH=/absent:/first:/second"]'
	for pair in .tool=second/.tool ./tool=opt/tool ../second/tool=second/tool folder=second/folder plain=second/plain; do
		set_command "${pair%=*}"
		run_container
		assert_output "${pair#*=}"
	done
}

@test "the user and groups are exactly those given, and a number is never a name" {
	echo '1000:x:0:0::/:/bin/sh' >>"$ROOTFS/etc/passwd"
	echo 'wheel:x:10:1000' >>"$ROOTFS/etc/group"
	config '.process.user = {uid: 1000, gid: 4000000000, additionalGids: [5, 77], umask: 23}'
	set_command sleep 1000
	start_container
	assert_field Uid '1000 1000 1000 1000'
	assert_field Gid '4000000000 4000000000 4000000000 4000000000'
	assert_field Groups '5 77'
	assert_field Umask 0027
}

@test "the caller's groups are dropped, unless run.oci.keep_original_groups keeps them" {
	set_command id -G
	RUN_AS=(setpriv --groups '44,55')
	run_container
	assert_output 0
	config '.annotations["run.oci.keep_original_groups"] = "1"'
	run_container
	assert_output '0 44 55'
}

@test "HOME comes from the image's passwd for the process's own uid, or is /" {
	printf '%s\n' '# a comment' '' broken 'v:x:10000:1::/home/v:/bin/sh' >>"$ROOTFS/etc/passwd"
	printf 'u:x:1000:1000::/home/u:/bin/sh' >>"$ROOTFS/etc/passwd"
	config '.process.user.uid = 1000'
	set_script 'echo "$HOME"; exec sleep 1000'
	start_container
	wait_output /home/u
	for pair in 0=/root 1000=/home/u 100=/; do
		run_cleat exec --user "${pair%=*}" "$ID" env
		assert_line "HOME=${pair#*=}"
	done
	rm "$ROOTFS/etc/passwd"
	mkfifo "$ROOTFS/etc/passwd"
	run_cleat exec "$ID" env
	assert_line HOME=/
}

@test "all five capability sets are applied" {
	config '.process.user = {uid: 1000, gid: 1000} | .process.noNewPrivileges = false | .process.capabilities = {
		bounding: ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_KILL", "CAP_CHECKPOINT_RESTORE"],
		permitted: ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_KILL"],
		inheritable: ["CAP_CHOWN", "CAP_FOWNER", "CAP_KILL"], effective: ["CAP_CHOWN", "CAP_DAC_OVERRIDE"],
		ambient: ["CAP_KILL"]}'
	set_command sleep 1000
	start_container
	assert_field CapBnd 000001000000002b
	assert_field CapInh 0000000000000029
	# execve leaves an ordinary user only the ambient set.
	for set in CapAmb CapPrm CapEff; do assert_field "$set" 0000000000000020; done
	assert_field NoNewPrivs 0
}

@test "the permitted set limits root under noNewPrivileges, and the effective set decides the last steps" {
	mkdir -m 700 "$ROOTFS/closed"
	cp "$ROOTFS/bin/busybox" "$ROOTFS/closed/sleep"
	chown 7 "$ROOTFS/closed"
	config '.process.capabilities = {bounding: ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_KILL"],
		permitted: ["CAP_DAC_OVERRIDE", "CAP_KILL"], effective: ["CAP_DAC_OVERRIDE"]}'
	set_command /closed/sleep 1000
	start_container
	assert_field CapPrm 0000000000000022
	assert_field NoNewPrivs 1
	cleat delete --force "$ID"
	config '.process.capabilities.effective = []'
	run_container
	assert_error 'permission denied'
}

@test "absent capability sets are empty, whatever the caller holds" {
	set_command sleep 1000
	RUN_AS=(setpriv --inh-caps +kill --ambient-caps +kill)
	for edit in '.process.capabilities = {}' 'del(.process.capabilities)'; do
		config "$edit"
		start_container
		for set in CapInh CapPrm CapEff CapBnd CapAmb; do assert_field "$set" 0000000000000000; done
		cleat delete --force "$ID"
	done
}

@test "a capability that is unknown or cannot be granted is a warning" {
	config '.process.capabilities = {ambient: ["CAP_KILL"]}'
	add_capability CAP_KILL CAP_FUTURE CAP_SYS_BOOT
	set_command grep -E 'Cap(Eff|Amb)' /proc/self/status
	RUN_AS=(setpriv --bounding-set -sys_boot)
	run_container
	assert_success
	assert_output $'CapEff:\t0000000000000020' $'CapAmb:\t0000000000000000'
	assert_stderr_has CAP_FUTURE CAP_SYS_BOOT CAP_KILL
}

@test "noNewPrivileges decides whether file capabilities take effect" {
	require tool setcap
	cp "$ROOTFS/bin/busybox" "$ROOTFS/grep"
	setcap cap_kill=ep "$ROOTFS/grep"
	config '.process.user = {uid: 1000, gid: 1000} | .process.capabilities = {bounding: ["CAP_KILL"]}'
	set_command /grep CapEff /proc/self/status
	run_container
	assert_output $'CapEff:\t0000000000000000'
	config '.process.noNewPrivileges = false'
	run_container
	assert_output $'CapEff:\t0000000000000020'
}

@test "every resource limit and the OOM score are applied" {
	config '.process.oomScoreAdj = 321 | .process.user.uid = 1000 | .process.rlimits = ({
		CPU: 1000, FSIZE: 2000000, DATA: 3000000000, STACK: 4000000, CORE: 0, RSS: 6000000, NPROC: 700, NOFILE: 80,
		MEMLOCK: 9000, AS: 4000000000, LOCKS: 110, SIGPENDING: 120, MSGQUEUE: 1300, NICE: 0, RTPRIO: 0, RTTIME: 1600
		} | to_entries | map({type: "RLIMIT_\(.key)", soft: (.value / 2), hard: .value}))'
	config_replace '"hard": 1600' '"hard": 18446744073709551615'
	config_replace '"sh"' '"sleep", "1000"'
	start_container
	for limit in 'cpu time=1000' 'file size=2000000' 'data size=3000000000' 'stack size=4000000' \
		'core file size=0' 'resident set=6000000' processes=700 'open files=80' 'locked memory=9000' \
		'address space=4000000000' 'file locks=110' 'pending signals=120' 'msgqueue size=1300' \
		'nice priority=0' 'realtime priority=0'; do
		assert_limit "${limit%=*}" $((${limit#*=} / 2)) "${limit#*=}"
	done
	assert_limit 'realtime timeout' 800 unlimited
	assert_file "/proc/$PID/oom_score_adj" 321
}

@test "a root caller raises a hard limit and lowers the OOM score for a user namespace" {
	require capability 24 CAP_SYS_RESOURCE
	use_userns
	config '.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 3000, hard: 4000}] | .process.oomScoreAdj = -500'
	set_command sleep 1000
	RUN_AS=(prlimit --nofile=1000:1000)
	start_container
	assert_limit 'open files' 3000 4000
	assert_file "/proc/$PID/oom_score_adj" -500
	run_cleat exec "$ID" sh -c 'ulimit -Hn; cat /proc/self/oom_score_adj'
	assert_output 4000 -500
}

@test "ignored and blocked signals and CPU affinity are not inherited; unset limits and the OOM score are" {
	config 'del(.process.rlimits)'
	set_command sleep 1000
	RUN_AS=(env --ignore-signal='PIPE,HUP,CHLD' --block-signal='USR1,TERM' taskset -c 0
		choom -n 123 -- prlimit --nofile=345:)
	start_container
	assert_field SigIgn 0000000000000000
	assert_field SigBlk 0000000000000000
	assert_file "/proc/$PID/oom_score_adj" 123
	assert_limit 'open files' 345 '[0-9]+'
	process_field Cpus_allowed_list $$
	assert_field Cpus_allowed_list "$REPLY"
	run_cleat exec "$ID" grep -E '^(Sig(Blk|Ign)|Cpus_allowed_list)' /proc/self/status
	assert_success
	assert_output $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000000' $'Cpus_allowed_list:\t'"$REPLY"
}

@test "any user can reopen piped stdio, and the null device keeps its owner" {
	config '.process.user = {uid: 1000, gid: 1000}'
	set_script 'cat /dev/stdin >/dev/stdout; echo err >/dev/stderr'
	config_apply
	assert_equal "$(echo piped | cleat run "$ID" 2>&1 | cat)" $'piped\nerr'
	use_userns
	config_apply
	assert_equal "$(cleat run "$ID" </dev/null 2>&1 | cat)" err
	assert_equal "$(stat -c %u /dev/null)" 0
}

@test "the scheduler and the I/O priority are applied, for exec too" {
	add_helper process-facts
	config '.process.scheduler = {policy: "SCHED_BATCH", nice: 19, flags: ["SCHED_FLAG_RESET_ON_FORK"]} |
		.process.ioPriority = {class: "IOPRIO_CLASS_BE", priority: 6}'
	set_command process-facts scheduler io-priority
	create_container
	run_cleat exec "$ID" process-facts scheduler io-priority
	assert_output 'policy=3 flags=1 nice=19 priority=0' 'class=2 level=6'
	cleat start "$ID"
	wait_output class
	assert_file "$OUT" "$output"
	cleat delete --force "$ID"

	# The real-time class needs a privilege that the program itself does not get.
	config '.process.scheduler = {policy: "SCHED_IDLE"} | .process.ioPriority = {class: "IOPRIO_CLASS_RT", priority: 7} |
		.process.user.uid = 1000'
	run_container
	assert_match "$output" $'^policy=5 flags=0 .*\nclass=1 level=7$'
}

@test "real-time and deadline policies are applied" {
	require guest
	require cgroup v2
	add_helper process-facts
	set_command process-facts scheduler
	config '.process.scheduler = {policy: "SCHED_RR", priority: 7}'
	run_container
	assert_output 'policy=2 flags=0 nice=0 priority=7'
	config '.process.scheduler = {policy: "SCHED_DEADLINE", runtime: 50000000, deadline: 90000000, period: 100000000}'
	run_container
	assert_output 'policy=6 flags=0 nice=0 priority=0 times=50000000/90000000/100000000'
}

@test "the session keyring is not the caller's, for exec either, unless --no-new-keyring" {
	require tool keyctl
	add_helper process-facts
	config 'del(.linux.cgroupsPath)'
	set_command process-facts keyring
	create_container
	capture keyctl session - sh -ec 'id=$1; shift; "$0" keyring; "$@" run --no-new-keyring "$id-kept"
		"$@" run "$id-new"; "$@" exec "$id" process-facts keyring' \
		"$HELPERS/process-facts" "$ID" "$CLEAT" --root "$STATE"
	assert_success
	assert_equal "${lines[1]}" "${lines[0]}"
	refute test "${lines[2]}" = "${lines[0]}"
	refute test "${lines[3]}" = "${lines[0]}"
}

@test "bad process settings are refused" {
	assert_each_refused <<-'END'
		del(.process) => process
		.process.args = [] => process.args
		.process.args = [""] => process.args
		.process.cwd = "" => process.cwd & absolute
		.process.cwd = "/etc/passwd" => process.cwd & /etc/passwd
		.process.user.uid = 4294967295 => process.user.uid
		.process.user.gid = 4294967295 => process.user.gid
		.process.rlimits = [{type: "RLIMIT_LUCK", soft: 1, hard: 1}] => process.rlimits[0] & RLIMIT_LUCK
		.process.rlimits = [{type: "RLIMIT_CORE", soft: 2, hard: 1}] => process.rlimits[0] & soft
		.process.rlimits = [{type: "RLIMIT_NOFILE", soft: 1, hard: 99999999999}] => process.rlimits & RLIMIT_NOFILE
		.process.oomScoreAdj = 1001 => process.oomScoreAdj
		.process.scheduler = {policy: "SCHED_FAIR"} => process.scheduler.policy & SCHED_FAIR
		.process.scheduler = {policy: "SCHED_OTHER", priority: 5} => process.scheduler & priority
		.process.scheduler = {policy: "SCHED_OTHER", flags: ["SCHED_FLAG_FAST"]} => process.scheduler.flags & SCHED_FLAG_FAST
		.process.ioPriority = {class: "IOPRIO_CLASS_VIP", priority: 0} => process.ioPriority.class
		.process.ioPriority = {class: "IOPRIO_CLASS_BE", priority: 8} => process.ioPriority.priority
	END
}

@test "a FIFO of the host's keeps its owner when it is the container's input" {
	mkfifo -m 600 "$WORK/fifo"
	config '.process.user = {uid: 1000, gid: 1000}'
	set_command true
	cleat run "$ID" <>"$WORK/fifo"
	assert_equal "$(stat -c %u "$WORK/fifo")" 0
}

@test "a process that bends the specification runs as it does under runc or crun" {
	config '.process += {user: {uid: 1000, umask: 4095}, env: ["HOME=", "BARE", "", "PATH=/bin"],
		rlimits: [{type: "RLIMIT_NOFILE", soft: (50, 70), hard: 80}], scheduler: {policy: "SCHED_BATCH", nice: 30, period: 1}} |
		.linux.personality = {domain: "LINUX32", flags: ["ADDR_NO_RANDOMIZE"]}'
	set_script 'id -u; id -g; umask; ulimit -n; cut -d" " -f19 /proc/1/stat; cat /proc/1/personality
		tr "\0" "\n" </proc/1/environ | cut -d= -f1'
	run_container
	assert_success
	assert_output 1000 0 0777 70 19 00000008 PATH HOME
}
