# What a test needs of the machine; see helpers.bash.
# shellcheck shell=bash

require() {
	"require_${1//-/_}" "${@:2}"
}

require_tool() {
	local tool
	for tool; do
		type -P "$tool" >/dev/null && continue
		[[ ${CI:-} != true ]] || fail "$tool is not installed" || return
		skip "$tool is not installed"
	done
}

require_cgroup() {
	[[ $CGROUP_LAYOUT == "$1" || $CGROUP_LAYOUT$1 == hybridv1 ]] || skip "needs cgroup $1"
}

require_controller() {
	local name
	for name; do cgroup_has_controller "$name" || skip "needs the $name cgroup controller"; done
}

require_kernel() {
	local major minor
	IFS=.- read -r major minor _ </proc/sys/kernel/osrelease
	((major * 1000 + minor >= ${1%.*} * 1000 + ${1#*.})) || skip "needs Linux $1"
}

require_path() {
	local path
	for path; do [[ -e $path ]] || skip "needs $path"; done
}

require_capability() {
	local REPLY
	read_file /proc/self/status
	[[ $REPLY =~ CapEff:.([0-9a-f]+) ]]
	((0x${BASH_REMATCH[1]} >> $1 & 1)) || skip "needs $2"
}

require_guest() {
	[[ ${TEST_GUEST:-} ]] || skip "changes the machine, so it runs only in a guest"
}

require_no_sanitizer() {
	[[ -z ${TEST_SANITIZED:-} ]] || skip "cannot work with the sanitizers' runtime"
}
