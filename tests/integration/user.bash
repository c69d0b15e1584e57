# The unprivileged user; see helpers.bash.
# shellcheck shell=bash

user_detect() {
	TEST_UID=61000 TEST_SUBID=100000 ROOTLESS=''
	[[ -z ${TEST_GUEST:-} ]] || TEST_UID=1000
	TEST_GID=$TEST_UID
}

# Adds the user to /etc through an overlay, which only this mount namespace sees. A guest's image has the user already.
user_stage() {
	local upper=$STAGE/etc
	[[ -z ${TEST_GUEST:-} ]] || return 0
	mkdir "$upper" "$upper.work"
	{ grep -v '^tester:' /etc/passwd && echo "tester:x:$TEST_UID:$TEST_GID::/nonexistent:/bin/sh"; } >"$upper/passwd"
	{ grep -v '^tester:' /etc/group && echo "tester:x:$TEST_GID:"; } >"$upper/group"
	echo "tester:$TEST_SUBID:65536" | tee "$upper/subuid" >"$upper/subgid"
	mount -t overlay -o "lowerdir=/etc,upperdir=$upper,workdir=$upper.work" overlay /etc
}

# Sets USER_COMMAND to the words that run a program as the user, without changing its pid.
user_command() {
	USER_COMMAND=(setpriv --reuid "$TEST_UID" --regid "$TEST_GID" --clear-groups
		env HOME="$WORK" USER=tester LOGNAME=tester XDG_RUNTIME_DIR="${USER_RUNTIME_DIR:-$WORK}")
	[[ $USER_CGROUP ]] || return 0
	USER_COMMAND=(sh -ec 'for dir in $0; do echo 0 >"$dir/cgroup.procs"; done; exec "$@"'
		"${HIERARCHIES[*]/%/$USER_CGROUP/self}" "${USER_COMMAND[@]}")
}

as_user() {
	user_command
	"${USER_COMMAND[@]}" "$@"
}

use_user() {
	user_command
	RUN_AS=("${USER_COMMAND[@]}")
	chown -hR "$TEST_UID:$TEST_GID" "$WORK"
}

use_rootless() {
	ROOTLESS=1
	use_user
	user_write_config
}

user_write_config() {
	local REPLY
	if [[ ! -e $STAGE/rootless.json ]]; then
		install -d -o "$TEST_UID" "$STAGE/rootless"
		as_user "$CLEAT" spec --rootless --bundle "$STAGE/rootless"
		jq '.process.terminal = false' "$STAGE/rootless/config.json" >"$STAGE/rootless.json"
	fi
	read_file "$STAGE/rootless.json"
	printf '%s\n' "$REPLY" >"$BUNDLE/config.json"
}

user_adopt_bundle() {
	chown -hR "$TEST_UID:$TEST_GID" "$BUNDLE"
	[[ -z $ROOTLESS ]] || user_write_config
}

delegate_cgroup() {
	local controllers
	USER_CGROUP=/$TEST_NAME-user
	cgroup_make "$USER_CGROUP"
	cgroup_make "$USER_CGROUP/self"
	if cgroup_v2; then
		read -ra controllers <"/sys/fs/cgroup$USER_CGROUP/cgroup.controllers"
		echo "${controllers[*]/#/+}" >"/sys/fs/cgroup$USER_CGROUP/cgroup.subtree_control"
	fi
	chown -R "$TEST_UID:$TEST_GID" "${HIERARCHIES[@]/%/$USER_CGROUP}"
	user_command
	((${#RUN_AS[@]} == 0)) || RUN_AS=("${USER_COMMAND[@]}")
}
