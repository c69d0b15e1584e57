# The section of tests/bench/measure for what kept sandboxes cost while they do nothing.
# shellcheck shell=bash disable=SC2154 # variables of measure

idle_seconds=5

# Makes the cgroups that bound the sandboxes and list their processes. Sets $bounds.
make_bounds() {
	local memory_limit=memory.max
	bounds=(/sys/fs/cgroup/bench-idle)
	if [[ ! -e /sys/fs/cgroup/cgroup.controllers ]]; then
		bounds=(/sys/fs/cgroup/{pids,memory}/bench-idle)
		memory_limit=memory.limit_in_bytes
	fi
	mkdir "${bounds[@]}"
	echo 4000 >"${bounds[0]}/pids.max"
	echo 4G >"${bounds[-1]}/$memory_limit"
}

keep_bounded() ( # COUNT [OPTION]...
	local group number
	for group in "${bounds[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
	for ((number = 0; number < $1; number++)); do
		as_user "$shown/bin/cleat" sandbox --keep "idle-$number" "${@:2}"
	done
)

# Adds up the lines that match, in one file of each bounded process.
add_up() { # FILE PATTERN
	local pids
	mapfile -t pids <"${bounds[0]}/cgroup.procs"
	(cd /proc && awk "/$2/"' { sum += $2 } END { print sum }' "${pids[@]/%//$1}")
}

# cleat has no threads, so a process's context switches are all of its wake-ups.
idle_row() { # NAME COUNT [OPTION]...
	local number before after private charged
	keep_bounded "${@:2}"
	for ((number = 0; number < $2; number++)); do as_user "$shown/bin/cleat" sandbox --in "idle-$number" -- true; done
	sleep 1
	before=$(add_up status ctxt_switches)
	sleep "$idle_seconds"
	after=$(add_up status ctxt_switches)
	private=$(add_up smaps_rollup ^Private_)
	charged=$(cat "${bounds[-1]}/memory.current" 2>/dev/null || cat "${bounds[-1]}/memory.usage_in_bytes")
	printf '  %-11s wake-ups %4d  and for each: processes %d  private %5d KiB  cgroup, with the kernel %5d KiB\n' "$1" \
		$((after - before)) $(($(wc -l <"${bounds[0]}/cgroup.procs") / $2)) $((private / $2)) $((charged / 1024 / $2))
	for ((number = 0; number < $2; number++)); do as_user "$shown/bin/cleat" delete --force "idle-$number"; done
}

remove_bounds() {
	local deadline=$((SECONDS + 10))
	while [[ $(<"${bounds[0]}/cgroup.procs") ]] && ((SECONDS < deadline)); do sleep 0.05; done
	rmdir "${bounds[@]}"
}

section_idle() {
	local bounds row
	prepare_user
	echo
	echo "kept sandboxes that have run one command and then idle for $idle_seconds s, not as root"
	for row in "one 1" "--allow 1 --allow far.test" "500 500"; do
		make_bounds
		# shellcheck disable=SC2086 # the row's words
		idle_row $row
		remove_bounds
	done
}
