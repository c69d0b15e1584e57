# Finds what a test left behind, by comparing the machine with how it was; see helpers.bash.
# shellcheck shell=bash

# Each list_* sets the array FOUND.
list_cgroups() {
	local had_globstar=''
	shopt -q globstar && had_globstar=1
	shopt -s globstar
	FOUND=(/sys/fs/cgroup/**/)
	[[ $had_globstar ]] || shopt -u globstar
}

list_new_cgroups() {
	local group all
	list_cgroups
	all=("${FOUND[@]}") FOUND=()
	for group in "${all[@]}"; do
		[[ $CGROUPS_BEFORE != *" $group "* && ! -L ${group%/} ]] || continue
		# Outside tests/isolate, systemd makes cgroups too, so only those named after the test count.
		[[ ${TEST_ISOLATED:-} || $group == *"$TEST_NAME"* ]] || continue
		FOUND+=("${group%/}")
	done
}

# Succeeds for a kernel thread, for a process that systemd started, and for one that has already gone.
process_is_foreign() {
	local REPLY service=$'(\\.service|/init\\.scope)(\n|$)'
	read_file "/proc/$1/status" && [[ $REPLY != *$'\nPPid:\t2\n'* ]] && read_file "/proc/$1/cgroup" || return 0
	[[ $REPLY =~ $service && $REPLY != */guest.service* ]]
} 2>/dev/null

list_new_processes() {
	local path
	FOUND=()
	for path in /proc/[0-9]*; do
		[[ $PROCESSES_BEFORE != *" $path "* && $path != "/proc/$BASHPID" ]] || continue
		[[ ${TEST_ISOLATED:-} ]] || ! process_is_foreign "${path#/proc/}" || continue
		FOUND+=("${path#/proc/}")
	done
}

list_new_mounts() {
	local id point REPLY
	FOUND=()
	read_file /proc/self/mountinfo
	[[ $REPLY != "$MOUNTS_BEFORE" ]] || return 0
	while read -r id _ _ _ point _; do
		[[ $'\n'$MOUNTS_BEFORE != *$'\n'"$id "* ]] || continue
		[[ ${TEST_ISOLATED:-} || $point == "$WORK"* ]] || continue
		FOUND=("$point" "${FOUND[@]}")
	done <<<"$REPLY"
}

list_state() {
	local entry
	FOUND=()
	for entry in "$STATE"/* "$STATE"/.[!.]*; do
		[[ ! -e $entry || ${entry##*/} == *@seccomp* || ${entry##*/} == .@microvm* ]] || FOUND+=("$entry")
	done
}

no_new_processes() {
	list_new_processes
	((${#FOUND[@]} == 0))
}

assert_nothing_left() {
	local FOUND pid report=()
	# A process that has been killed needs a moment to go, and to be reaped.
	if ! WAIT_SECONDS=$((WAIT_SECONDS / 3)) wait_for no_new_processes 2>/dev/null; then
		for pid in "${FOUND[@]}"; do report+=("process $pid: $(tr '\0' ' ' <"/proc/$pid/cmdline")"); done
	fi
	list_new_cgroups
	report+=("${FOUND[@]/#/cgroup }")
	list_new_mounts
	report+=("${FOUND[@]/#/mount }")
	list_state
	report+=("${FOUND[@]/#/state }")
	((${#report[@]} == 0)) || fail "${report[@]/#/left behind: }"
}

kill_new_processes() {
	local FOUND group
	list_new_processes
	((${#FOUND[@]} == 0)) || kill -KILL "${FOUND[@]}"
	list_new_cgroups
	for group in "${FOUND[@]}"; do [[ ! -e $group/freezer.state ]] || echo THAWED >"$group/freezer.state"; done
} 2>/dev/null

# Keeps one test's leftovers from failing the next.
remove_leftovers() {
	local FOUND
	kill_new_processes
	wait_for no_new_processes
	list_new_mounts
	((${#FOUND[@]} == 0)) || umount --lazy "${FOUND[@]}"
	list_new_cgroups
	((${#FOUND[@]} == 0)) || find "${FOUND[@]}" -depth -type d -delete 2>/dev/null
}

# Ends a test that hangs. bats' own time limit is not used, as it costs three more processes and blocks `wait`.
watchdog() {
	set +e
	pause_for "$TEST_SECONDS"
	echo "timed out after $TEST_SECONDS s" >>"$WORK/.broken"
	kill -TERM $$
	while kill -0 $$; do
		kill_new_processes
		pause_for 20 # the teardown may hang too
	done
}

# What is there now does not count as left behind.
leftovers_accept() {
	local FOUND REPLY processes=(/proc/[0-9]*)
	PROCESSES_BEFORE=" ${processes[*]} "
	list_cgroups
	CGROUPS_BEFORE=" ${FOUND[*]} "
	read_file /proc/self/mountinfo
	MOUNTS_BEFORE=$REPLY
}

leftovers_begin() {
	leftovers_accept
	watchdog &>/dev/null 3>&- 4>&- &
	WATCHDOG=$!
	disown
	PROCESSES_BEFORE+="/proc/$WATCHDOG "
}

leftovers_end() {
	local queue result=0
	assert_nothing_left || { result=1 && remove_leftovers; }
	kill -KILL "$WATCHDOG"
	[[ ! -e $WORK/.broken ]] || fail "$(<"$WORK/.broken")" || result=1
	if [[ ${BATS_TEST_COMPLETED:-} && -z ${BATS_TEST_SKIPPED:-} ]]; then
		for queue in "$WORK"/*.edits; do
			[[ ! -s $queue ]] || fail "config edits were never applied: call config_apply" || result=1
		done
	fi
	return "$result"
}
