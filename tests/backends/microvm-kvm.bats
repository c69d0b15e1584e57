# The microVM with a KVM that works, which the test guest "kvm" has.
# shellcheck shell=bash disable=SC2030,SC2031,SC2034,SC2154 # the harness sets and reads these

load helpers

setup() {
	harness_setup
	[[ ${TEST_GUEST:-} == kvm ]] || skip "needs the test guest with KVM"
	TEST_SANDBOX_FLAGS=''
}

@test "--require-isolation hardware takes the microVM, which runs on KVM and has none to offer" {
	judged --require-isolation hardware -- sh -c 'nproc; cat /sys/devices/system/clocksource/*/available_clocksource
		grep -cwE "svm|vmx" /proc/cpuinfo'
	assert_equal "${lines[0]} ${lines[2]}" "$(nproc) 0"
	assert_output_has kvm-clock
	assert_report '.isolation == "hardware"'
}

@test "if runsc is there but broken, --require-isolation user-kernel takes the microVM, with a warning" {
	mount -t tmpfs -o mode=755 tmpfs /usr/local/bin
	defer umount /usr/local/bin
	cp /usr/bin/false /usr/local/bin/runsc
	judged --require-isolation user-kernel -- echo ran
	assert_success
	assert_output ran
	assert_stderr_has gvisor
	assert_report '.isolation == "hardware"'
}

@test "check: the row microvm is ok" {
	run_cleat check --json
	assert_json '.backends[] | select(.name == "microvm") | .status == "ok"'
}
