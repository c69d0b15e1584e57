# A container that counts, and the steps around it.
# shellcheck shell=bash disable=SC2034,SC2154 # variables shared with the tests and the harness

# shellcheck source-path=SCRIPTDIR
source "${BASH_SOURCE[0]%/*}/../integration/helpers.bash"

TEST_SECONDS=300
WAIT_SECONDS=90

# The count lives only in the shell's memory, so a container that was started again would begin at 1.
# shellcheck disable=SC2016 # for the container's shell
COUNTER='i=0; while :; do i=$((i + 1)); echo $i; sleep 0.1; done'

setup() {
	harness_setup
	require tool criu
	IMAGES=$WORK/images
	fit_checkpoint
}

# Takes out of the config what CRIU could not restore on this machine.
fit_checkpoint() {
	# CRIU opens every kind of socket in a new network namespace, which not every kernel allows.
	[[ ${TEST_GUEST:-} ]] || without_namespace network
	# Raising a limit takes a capability that root may lack in a container.
	config 'del(.process.rlimits)'
}

without_namespace() {
	# shellcheck disable=SC2016 # for jq
	config --arg type "$1" '.linux.namespaces |= map(select(.type != $type))'
}

has_lines() { # COUNT FILE
	local found
	mapfile -t found <"$2"
	((${#found[@]} >= $1))
}

start_counter() {
	set_script "${1:+$1; }$COUNTER"
	start_container
	wait_for has_lines 2 "$OUT"
}

explain_criu() {
	fail "$stderr" "$(grep -hs -B3 'Error (' "$IMAGES"/*.log | tail -n 40)"
}

checkpoint() {
	run_cleat checkpoint --image-path "$IMAGES" "$@" "$ID"
	((status == 0)) || explain_criu
}

# The output so far moves to $SAVED, and $OUT starts empty.
restore() {
	SAVED=$WORK/saved$((++RESTORES))
	mv "$OUT" "$SAVED"
	launch_container restore --detach --image-path "$IMAGES" "$@" || explain_criu
}

assert_counts() { # FILE...
	local numbers=() file i
	for file; do mapfile -t -O "${#numbers[@]}" numbers <"$file"; done
	for i in "${!numbers[@]}"; do
		[[ ${numbers[i]} == $((i + 1)) ]] || fail "line $((i + 1)) is '${numbers[i]}' in: ${numbers[*]}" || return
	done
}

assert_counts_on() { # [EARLIER-FILE]...
	wait_for has_lines 2 "$OUT"
	assert_counts "$@" "$SAVED" "$OUT"
}

# Sets $REPLY to a process's mount points, each with its flags and type, in order of name.
mounts_of() { # PID
	REPLY=$(awk '{ type = $0; sub(/.* - /, "", type); sub(/ .*/, "", type); print $5, $6, type }' \
		"/proc/$1/mountinfo" | sort)
}
