# Reading, making and removing cgroups, on any layout; see helpers.bash.
# shellcheck shell=bash

cgroup_detect() {
	local entry
	if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
		CGROUP_LAYOUT=v2 HIERARCHIES=(/sys/fs/cgroup)
		return
	fi
	CGROUP_LAYOUT=v1 HIERARCHIES=()
	[[ ! -e /sys/fs/cgroup/unified/cgroup.controllers ]] || CGROUP_LAYOUT=hybrid
	for entry in /sys/fs/cgroup/*; do [[ -L $entry ]] || HIERARCHIES+=("$entry"); done
}

cgroup_v2() {
	[[ $CGROUP_LAYOUT == v2 ]]
}

cgroup_has_controller() {
	local REPLY
	if cgroup_v2; then
		read_file /sys/fs/cgroup/cgroup.controllers && [[ " $REPLY " == *" $1 "* ]]
	else
		[[ -d /sys/fs/cgroup/$1 ]]
	fi
}

cgroup_dir() {
	if cgroup_v2; then REPLY=/sys/fs/cgroup${2:-$CGROUP}; else REPLY=/sys/fs/cgroup/$1${2:-$CGROUP}; fi
}

cgroup_read() {
	local controller=${1%%.*}
	[[ $controller != cgroup && $controller != tasks ]] || controller=pids
	cgroup_dir "$controller" "${2:-}"
	read_file "$REPLY/$1"
}

assert_cgroup() {
	local REPLY
	cgroup_read "$1" "${3:-}" || return
	[[ $REPLY == "$2" ]] || fail "in the cgroup file $1" "expected: $2" "     got: $REPLY"
}

cgroup_make() {
	local file cpuset=/sys/fs/cgroup/cpuset REPLY
	mkdir "${HIERARCHIES[@]/%/$1}" || return
	defer cgroup_remove "$1"
	# A new v1 cpuset takes no process until it has CPUs and memory nodes, so it gets its parent's.
	for file in cpuset.cpus cpuset.mems; do
		[[ $CGROUP_LAYOUT != v2 && -e $cpuset/$file ]] || continue
		read_file "$cpuset${1%/*}/$file"
		echo "$REPLY" >"$cpuset$1/$file"
	done
}

cgroup_try_remove() {
	local hierarchy present=()
	for hierarchy in "${HIERARCHIES[@]}"; do [[ ! -d $hierarchy$1 ]] || present+=("$hierarchy$1"); done
	((${#present[@]} == 0)) || find "${present[@]}" -depth -type d -delete 2>/dev/null
}

cgroup_remove() {
	[[ $1 == /?* ]] || fail "not the path of a cgroup below the root: $1" || return
	wait_for cgroup_try_remove "$1"
}

# Makes $CGROUP and locks it, as a create does that is about to put its process there. Sets $! and $LOCKED.
cgroup_hold_lock() { # read|write
	LOCKED=/sys/fs/cgroup$CGROUP/cgroup.procs
	[[ $CGROUP_LAYOUT != hybrid ]] || LOCKED=/sys/fs/cgroup/unified$CGROUP/cgroup.procs
	[[ $CGROUP_LAYOUT != v1 ]] || LOCKED=/sys/fs/cgroup/freezer$CGROUP/tasks
	cgroup_make "$CGROUP"
	background "$HELPERS/hold-lock" "$1" "$LOCKED" >"$WORK/$1-lock"
	wait_output held "$WORK/$1-lock"
}
