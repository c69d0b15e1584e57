#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2086 # the harness sets stderr; the unquoted words are numbers

load helpers

# The first row of each architecture has calls that are harmless, and that neither cleat nor the probe needs.
case $HOSTTYPE in
x86_64)
	YIELD=24 TIMES=100 GETPPID=110 MUNLOCKALL=152 GETPGID=121 GETSID=124 PRIORITY_MAX=146 PRIORITY_MIN=147
	SENDMSG=46 GETRANDOM=318 MEMFD_CREATE=319
	;;
aarch64)
	YIELD=124 TIMES=153 GETPPID=173 MUNLOCKALL=231 GETPGID=155 GETSID=156 PRIORITY_MAX=125 PRIORITY_MIN=126
	SENDMSG=211 GETRANDOM=278 MEMFD_CREATE=279
	;;
esac
I386_GETPPID=i386:64 I386_GETPGRP=i386:65 X32=0x40000000

# profile DEFAULT_ACTION [RULES], in which rule(NAME; ACTION) and arg(INDEX; OPERATOR; VALUE) help.
profile() {
	[[ ${GETPPID:-} ]] || skip "has no system call numbers for $HOSTTYPE"
	add_helper syscall-probe
	config 'def rule($names; $action): {names: ($names / " "), action: "SCMP_ACT_\($action)"};
		def arg($index; $op; $value): {$index, op: "SCMP_CMP_\($op)", $value};
		.linux.seccomp = {defaultAction: "SCMP_ACT_'"$1"'", syscalls: ['"${2:-}"']}'
}

probe() {
	set_command syscall-probe "$@"
	run_container
	assert_success
}

start_agent() {
	background "$HELPERS/seccomp-agent" "$WORK/agent" 33 >"$WORK/states"
	wait_for test -S "$WORK/agent"
	config --arg path "$WORK/agent" '.linux.seccomp += {listenerPath: $path, listenerMetadata: "a \"b\""}'
}

@test "every action has its effect, and of two rules for a call the first wins" {
	profile ALLOW 'rule("getppid"; "ERRNO"), rule("munlockall"; "ERRNO") + {errnoRet: 33},
		rule("getpgid"; "KILL"), rule("getsid"; "KILL_PROCESS"), rule("times"; "TRAP"),
		rule("sched_get_priority_max"; "TRACE"), rule("sched_get_priority_min"; "LOG"),
		rule("getppid"; "KILL"), rule("sched_yield"; "ALLOW")'
	config '.linux.seccomp.flags = ["SECCOMP_FILTER_FLAG_" + ("TSYNC", "LOG", "SPEC_ALLOW")]'
	probe $GETPPID $MUNLOCKALL $GETPGID $GETSID $TIMES $PRIORITY_MAX $PRIORITY_MIN $YIELD
	assert_output EPERM EDOM SIGSYS SIGSYS SIGSYS ENOSYS ok ok
}

@test "conditions compare 64 bits; all must hold, unless they share an argument" {
	profile ALLOW 'rule("getppid"; "ERRNO") + {args: [arg(0; "EQ"; 1), arg(5; "GT"; 4294967296)]},
		rule("munlockall"; "ERRNO") + {args: [arg(0; "EQ"; 1), arg(0; "EQ"; 3)]},
		rule("sched_yield"; "ERRNO") + {args: [arg(1; "MASKED_EQ"; 12) + {valueTwo: 4}]}'
	probe $GETPPID,{1,0},0,0,0,0,0x100000001 $GETPPID,1,0,0,0,0,0xffffffff $MUNLOCKALL,{1,2,3} $YIELD,0,{5,13}
	assert_output EPERM ok ok EPERM ok EPERM EPERM ok
}

@test "rules hold on the listed architectures, and other architectures are killed" {
	profile ALLOW 'rule("getppid socket"; "ERRNO")'
	capture "$HELPERS/syscall-probe" $I386_GETPGRP
	[[ $output == ok ]] || skip "this kernel runs no i386 calls"
	probe $I386_GETPGRP $((X32 | MUNLOCKALL))
	assert_output SIGSYS SIGSYS

	config '.linux.seccomp.architectures = ["SCMP_ARCH_" + ("X86", "X32", "S390X", "LOONGARCH64")]'
	# socket has a number of its own on i386, and is also call 1 of socketcall.
	probe $I386_GETPGRP $I386_GETPPID $((X32 | GETPPID)) i386:359,1,1 i386:102,{1,2}
	assert_output ok EPERM EPERM EPERM EPERM EFAULT
}

@test "a short allow-list is enough for cleat, and calls newer than it get ENOSYS" {
	profile ERRNO 'rule("capset close execve prctl read write"; "ALLOW"),
		rule("arch_prctl brk clone exit_group getrandom mmap mprotect wait4"; "ALLOW")'
	config '.linux.seccomp.defaultErrnoRet = 33 | .process.user = {uid: 1000, gid: 1000}'
	for privileges in true false; do
		config ".process.noNewPrivileges = $privileges"
		probe $GETPPID $GETRANDOM $MEMFD_CREATE
		assert_output EDOM ok ENOSYS
	done
}

@test "exec runs under the container's filter, also in a user namespace" {
	profile ALLOW 'rule("getppid"; "ERRNO")'
	use_userns
	set_command sleep 600
	start_container
	run_cleat exec "$ID" syscall-probe $GETPPID $MUNLOCKALL
	assert_output EPERM ok
}

@test "a call newer than libseccomp is restricted, and an unknown name warns every time" {
	profile ALLOW 'rule("file_setattr getppdi"; "ERRNO") + {errnoRet: 33}'
	for _ in compiled cached; do
		probe 469
		assert_output EDOM
		assert_stderr_has 'not restricted: "getppdi"'
	done
}

@test "the agent gets the state and a listener from create and from exec, and decides the call" {
	profile ALLOW 'rule("getppid"; "NOTIFY")'
	start_agent
	set_script "syscall-probe $GETPPID; ls /proc/self/fd | xargs; exec sleep 600"
	start_container
	wait_output '0 1 2'
	assert_file "$OUT" $'EDOM\n0 1 2 3' # ls has 3 open; the listener is not there
	run_cleat exec --pid-file "$WORK/exec.pid" "$ID" syscall-probe $GETPPID $MUNLOCKALL
	assert_output EDOM ok

	capture jq -s . "$WORK/states"
	assert_json --arg id "$ID" --argjson init "$PID" --argjson joined "$(<"$WORK/exec.pid")" '
		map(.pid) == [$init, $joined] and all(.ociVersion and .fds == ["seccompFd"] and
			.metadata == "a \"b\"" and .state.id == $id and .state.pid == $init)'
}

@test "the agent is in place for the calls that cleat makes after loading the filter" {
	profile ALLOW 'rule("close execve"; "NOTIFY")'
	start_agent
	set_command true
	run_container
	assert_error "out of domain"
}

@test "a profile that cannot be enforced is one error, and leaves nothing" {
	profile ALLOW 'rule("getppid"; "NOTIFY")'
	config --arg path "$WORK/absent" '.linux.seccomp.listenerPath = $path'
	run_container
	assert_error linux.seccomp.listenerPath "$WORK/absent"
	assert_nothing_left

	profile ALLOW 'range(5000) | rule("getppid"; "ERRNO") + {args: [arg(0; "EQ"; 1)]}'
	run_container
	assert_error linux.seccomp "limit of 4096 instructions"
	assert_nothing_left
}

@test "the cache is private, is used, follows the profile, and recovers from damage" {
	profile ALLOW 'rule("getppid"; "ERRNO")'
	probe $GETPPID
	entry=("$STATE"/.@seccomp-*)
	assert_equal "$(stat -c %a "${entry[@]}")" 600
	cp "${entry[0]}" "$WORK/good"
	run_cleat --debug run "$ID"
	assert_output EPERM
	[[ $stderr != *"compiled a seccomp filter"* ]]

	printf 'damage' | dd of="${entry[0]}" bs=1 seek=64 conv=notrunc status=none
	run_cleat --debug run "$ID"
	assert_output EPERM
	assert_stderr_has "compiled a seccomp filter"
	cmp "${entry[0]}" "$WORK/good"

	chown 1000 "${entry[0]}"
	run_cleat --debug run "$ID"
	assert_stderr_has "compiled a seccomp filter"

	config '.linux.seccomp.syscalls[0].errnoRet = 33'
	probe $GETPPID
	assert_output EDOM
	run_cleat list --quiet
	assert_success
	assert_output
}

@test "a cache that cannot be written costs only a compilation" {
	profile ALLOW 'rule("getppid"; "ERRNO")'
	mkdir -p "$STATE/.@seccomp-draft"
	probe $GETPPID
	assert_output EPERM
	assert_equal "$stderr$(ls -A "$STATE")" .@seccomp-draft
}

# runc lists every folder of a state root as a container, and crun every name without a leading dot.
@test "the cache is hidden files alone, also where an earlier release has left its folder" {
	profile ALLOW 'rule("getppid"; "ERRNO")'
	mkdir -m 700 "$STATE" "$STATE/@seccomp"
	echo 'from another build' >"$STATE/@seccomp/07"
	probe $GETPPID
	assert_output EPERM
	assert_equal "$(find "$STATE" -mindepth 1 ! \( -type f -name '.*' \))" ''
	refute grep -rq 'from another build' "$STATE"
}

@test "a rootless container gets its filter" {
	use_rootless
	profile ALLOW 'rule("getppid"; "ERRNO")'
	probe $GETPPID
	assert_output EPERM
}

@test "an errno beside another action, a rule with no names and a listener that is missing are tolerated" {
	profile ALLOW 'rule("munlockall"; "LOG") + {errnoRet: 5}, {action: "SCMP_ACT_KILL"}, rule("getppid"; "NOTIFY")'
	config '.linux.seccomp += {defaultErrnoRet: 38, listenerMetadata: "unused"}'
	probe $MUNLOCKALL $GETPPID
	assert_output ok ENOSYS
	assert_stderr_has defaultErrnoRet 'syscalls[0].errnoRet' listenerPath
	config '.linux.seccomp = {}'
	probe $GETPPID
	assert_output ok
}

@test "the agent can be asked about sendmsg, and by default" {
	require no-sanitizer # the agent would refuse the sanitizers' own calls too
	profile ALLOW 'rule("sendmsg getppid"; "NOTIFY")'
	start_agent
	probe $GETPPID $SENDMSG
	assert_output EDOM EDOM
	config '.linux.seccomp += {defaultAction: "SCMP_ACT_NOTIFY",
		syscalls: [{names: ["read", "write", "close", "exit_group", "openat2"], action: "SCMP_ACT_ALLOW"}]}'
	run_container
	assert_error 'cannot execute' 'out of domain'
}
