#!/usr/bin/env bats
# A real distribution's root, under the seccomp profile that most containers get.

load ../integration/helpers

setup() {
	local capabilities profile
	harness_setup
	[[ $HOSTTYPE == x86_64 ]] || skip "the profile is converted for x86-64"
	mkdir "$WORK"/{upper,overlay}
	mount -t overlay -o "lowerdir=${DEBIAN_ROOT:?},upperdir=$WORK/upper,workdir=$WORK/overlay" overlay "$ROOTFS"
	defer umount "$ROOTFS"
	capabilities=$(jq -c .process.capabilities.bounding config.json)
	profile=$(jq --argjson capabilities "$capabilities" -f "$BATS_TEST_DIRNAME/podman-seccomp.jq" \
		"$DEBIAN_ROOT/usr/share/containers/seccomp.json")
	config --argjson profile "$profile" '.linux.seccomp = $profile | .root.readonly = false'
}

@test "bash works in a Debian root under Podman's default seccomp profile" {
	set_command bash -ec '
		source /etc/os-release && echo "$ID"
		grep Seccomp: /proc/self/status
		printf "%s\n" c a b | sort | gzip >/tmp/letters.gz
		paste -s <(zcat /tmp/letters.gz)
		perl -e "print 6 * 7, qq(\n)"
		dpkg-query -Wf "\${Status}\n" bash'
	run_container
	assert_success
	assert_output debian $'Seccomp:\t2' $'a\tb\tc' 42 "install ok installed"
}

@test "that profile denies what it should, with its own errno" {
	# personality(ADDR_NO_RANDOMIZE) needs no privilege, and the profile allows only other arguments.
	set_command bash -c 'setarch --uname-2.6 true && echo allowed; setarch --addr-no-randomize true'
	run_container
	assert_failure
	assert_output allowed
	assert_stderr_has "Function not implemented"
}
