# The harness. A test file starts with `load helpers` (from another folder: `load ../integration/helpers`).
#
#	@test "the hostname is set" {
#		config '.hostname = "box"'
#		set_command hostname
#		run_container
#		assert_success
#		assert_output box
#	}
#
# Run it with `CLEAT=path/to/cleat tests/run [--guest v2] FILE.bats [-f REGEX]`. Every test also runs under
# emulation, where a process costs 30 ms or more: prefer these helpers and shell builtins to programs.
#
# Each test starts in its own bundle: `cleat spec`'s config without a terminal (so the root is read-only),
# and a root of its own with busybox in /bin, /etc/passwd, /etc/group, and empty /tmp, /mnt, /root, /run.
#	$ID $BUNDLE $ROOTFS	the container's id, its bundle, and $BUNDLE/rootfs
#	$CGROUP			its linux.cgroupsPath, /$ID
#	$STATE			the state root
#	$WORK			a folder for the test's other files (a tmpfs)
#	$CLEAT			a copy of the runtime, which every user can run
#	$HELPERS		tests/helpers/NAME.c, built as the static program $HELPERS/NAME
#	new_container NAME	another bundle; moves there and sets the first four variables anew
#	add_helper NAME...	copies these programs to /bin in the root
#
# The config. Edits are queued, and applied by one jq when the test next calls create, run, restore, check or
# explain through a helper. Call config_apply before you read config.json, run $CLEAT itself, or race.
#	config [--arg NAME TEXT | --argjson NAME JSON]... FILTER
#	set_command ARG...	process.args
#	set_script TEXT		sh -ec TEXT
#	add_mount TYPE SOURCE DESTINATION [OPTION]...
#	add_capability CAP_NAME...	bounding, effective and permitted
#	use_userns		a user namespace that maps 0-65535 to 100000-165535, which then owns the root
#	config_replace OLD NEW	in the file's text, for what jq would not write (2^64-1, bad JSON); call it last
#	config_apply
#
# Running. `capture` and run_* never fail: they set $status, $output, $lines and $stderr, which they collect
# through files, so a detached container cannot block them. bats' `run` works too, but is slower.
#	cleat ARG...		$CLEAT --root $STATE "${GLOBAL_FLAGS[@]}" ARG...
#	capture COMMAND...
#	run_cleat ARG...	capture cleat ARG...
#	run_container [FLAG]...	run_cleat run FLAG... $ID
#	create_container [FLAG]...	must succeed; sets $PID; the container writes to the files $OUT and $ERR
#	start_container [FLAG]...	the same with `run --detach`
#	background COMMAND...	sets $! (for `cleat`, the runtime's own pid); killed at the end of the test
#	wait_exit PID		waits for such a command, and sets $status
#	console_listen		serves $CONSOLE_SOCKET; the terminal's output goes to the file $CONSOLE_OUT
#	console_send TEXT	types a line
#	defer COMMAND...	runs at the end, last first, once the containers are deleted
#
# Waiting. These fail after $WAIT_SECONDS.
#	wait_for COMMAND...	wait_status STATUS [ID]		wait_output TEXT [FILE, default $OUT]
#	wait_gone PID		(conditions: has_status STATUS [ID], file_has FILE TEXT, process_gone PID)
#
# Assertions. A command negated with `!` never fails a bats test: use `refute`.
#	assert_success		assert_failure [STATUS]		assert_status STATUS
#	assert_output LINE...	the whole of stdout		assert_line LINE	one of its lines
#	assert_output_has TEXT...	refute_output_has TEXT...	assert_stderr_has TEXT...
#	assert_error TEXT...	a failure with exactly one line on stderr, which holds each TEXT
#	assert_equal ACTUAL EXPECTED	assert_match ACTUAL REGEX	assert_file FILE CONTENT
#	assert_json FILTER	jq -e on $output		assert_state STATUS [ID]
#	assert_nothing_left	no state, and no new process, cgroup or mount, with nothing deleted first
#	refute COMMAND...	fail MESSAGE...
#
# Requirements. Each skips with the reason, except that a missing tool fails under CI=true.
#	require tool NAME...	require cgroup v1|v2|hybrid (v1 includes hybrid)	require controller NAME...
#	require kernel 6.3	require path PATH...		require capability NUMBER NAME
#	require guest		for a test that changes the machine	require no-sanitizer
#
# cgroups. $CGROUP_LAYOUT is v1, hybrid or v2, and on v2 CONTROLLER is ignored. PATH defaults to $CGROUP.
#	cgroup_v2		true on pure v2
#	cgroup_dir CONTROLLER [PATH]	sets $REPLY to the folder
#	cgroup_read FILE [PATH]		sets $REPLY to the content; memory.max is looked up under `memory`
#	assert_cgroup FILE CONTENT [PATH]
#	cgroup_make PATH	in every hierarchy; removed at the end
#	cgroup_remove PATH	with its children, in every hierarchy
#
# The unprivileged user is `tester`: $TEST_UID, $TEST_GID, 65536 subordinate ids from $TEST_SUBID.
#	as_user COMMAND...
#	use_user		from here on `cleat` runs as tester, who owns $WORK and all in it
#	use_rootless		use_user, with `cleat spec --rootless`'s config; call it before any edit
#	delegate_cgroup		tester's commands run in $USER_CGROUP/self, and tester owns $USER_CGROUP
#
# At the end the test's containers are deleted, and it fails if a process, cgroup, mount or state is left.
# It also fails after $TEST_SECONDS, which a file may set after `load`. A file with its own setup or
# teardown calls harness_setup first, or harness_teardown last.

# shellcheck shell=bash disable=SC2034 # the tests use these variables

TEST_SECONDS=${TEST_SECONDS:-120}
WAIT_SECONDS=${WAIT_SECONDS:-30}

# shellcheck source-path=SCRIPTDIR
{
	source "${BASH_SOURCE[0]%/*}/assert.bash"
	source "${BASH_SOURCE[0]%/*}/bundle.bash"
	source "${BASH_SOURCE[0]%/*}/cgroup.bash"
	source "${BASH_SOURCE[0]%/*}/command.bash"
	source "${BASH_SOURCE[0]%/*}/leftovers.bash"
	source "${BASH_SOURCE[0]%/*}/require.bash"
	source "${BASH_SOURCE[0]%/*}/user.bash"
}

# cleat starts no guest without cleat-guest. Only the tests of the backends get that program, so the others never
# wait for runsc, QEMU or /dev/kvm, and find the same on every machine.
stage_guest_program() {
	local folder
	if [[ $BATS_TEST_DIRNAME == */backends || ${TEST_SANDBOX_FLAGS:-} == *--backend=* ]]; then
		[[ ! -e ${TEST_RUNTIME%/*}/cleat-guest ]] || cp "${TEST_RUNTIME%/*}/cleat-guest" "$STAGE"
	elif [[ ${TEST_ISOLATED:-} ]]; then
		for folder in /usr{,/local}/libexec/cleat; do
			[[ ! -e $folder/cleat-guest ]] || mount -t tmpfs -o ro tmpfs "$folder"
		done
	fi
}

# Fills $STAGE with what all tests of one run share. The programs are copied there, because other users may be
# unable to enter the checkout.
harness_stage() {
	rm -rf "$STAGE" # an earlier test may have failed halfway through this
	mkdir "$STAGE"
	chmod 755 "$BATS_RUN_TMPDIR"
	cp "$TEST_RUNTIME" "$CLEAT"
	stage_guest_program
	cp -R "$TEST_HELPERS" "$HELPERS"
	mkfifo "$STAGE/silence"
	bundle_stage
	user_stage
	: >"$STAGE/ready"
}

# Sets the variables that the helpers need. A setup_file or teardown_file may call it too.
harness_enter() { # WORK
	[[ ${TEST_ISOLATED:-}${TEST_GUEST:-} && ${TEST_RUNTIME:-} ]] || fail "run this file with tests/run"
	umask 022
	STAGE=$BATS_RUN_TMPDIR/stage WORK=$1
	STATE=$WORK/state HELPERS=$STAGE/helpers CLEAT=$STAGE/${TEST_RUNTIME##*/}
	TEST_NAME=t${BATS_SUITE_TEST_NUMBER:-0}-$$
	GLOBAL_FLAGS=() DEFERRED=() BACKGROUND=() RUN_AS=() USER_CGROUP=''
	cgroup_detect
	user_detect
	[[ -e $STAGE/ready ]] || harness_stage
}

harness_setup() {
	# bats' DEBUG trap runs some thirty commands for each of ours, which is slow. So only the test's own function
	# inherits the trap, along with the two functions of bats that have to remove it.
	set +T
	declare -ft "$BATS_TEST_NAME" bats_error_trap bats_check_status_from_trap
	harness_enter "$BATS_TEST_TMPDIR"
	leftovers_begin
	new_container
}

harness_teardown() {
	local entry i result=0
	[[ ${WATCHDOG:-} ]] || return 0 # the test ended before harness_setup did anything
	for entry in "${BACKGROUND[@]}"; do kill -KILL "$entry" && wait "$entry"; done 2>/dev/null
	for entry in "$STATE"/*; do
		[[ ! -d $entry || $entry == */@seccomp ]] || cleat delete --force "${entry##*/}" || result=1
	done
	for ((i = ${#DEFERRED[@]} - 1; i >= 0; i--)); do
		eval "${DEFERRED[i]}" || fail "deferred command failed: ${DEFERRED[i]}" || result=1
	done
	leftovers_end || result=1
	return "$result"
}

setup() {
	harness_setup
}

teardown() {
	harness_teardown
}
