# Which backend a request gets, and what `cleat check` says of each. It never gets a weaker one than it has asked for.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # the harness calls and sets these

load helpers
load ../integration/guide

# For the rest of the test, the host has no such program, or an empty file in place of it.
hide() { # PATH...
	local path
	for path; do
		[[ -e $path ]] || continue
		mount --bind "$WORK/nothing" "$path"
		defer umount "$path"
	done
}

hide_gvisor() {
	hide /usr{,/local}/{,s}bin/runsc
}

break_gvisor() {
	install /bin/false "$WORK/nothing"
	hide_gvisor
}

hide_qemu() {
	hide /usr{,/local}/bin/qemu-system-x86_64
}

close_kvm() {
	[[ -e /dev/kvm ]] || return 0
	mount -o bind,nodev /dev/kvm /dev/kvm
	defer umount /dev/kvm
}

setup() {
	harness_setup
	: >"$WORK/nothing"
}

assert_unavailable() { # KEY [TEXT]...
	assert_status 125
	assert_output
	assert_error "${@:2}"
	assert_report ".outcome == \"error\" and (.error | .code == \"isolation-unavailable\" and .path == \"$1\" and .remedy != null)"
}

assert_ran_with() { # ISOLATION
	assert_success
	assert_output ran
	assert_report ".isolation == \"$1\""
}

assert_row() { # NAME STATUS [TEXT]
	assert_json --arg name "$1" --arg status "$2" --arg text "${3:-}" '.backends[] | select(.name == $name) |
		.status == $status and (.reason | contains($text) and (startswith("--") | not)) and
		(.status == "ok" or (.code == "isolation-unavailable" and .remedy != null))'
}

@test "a named backend that is too weak is refused, and emulation meets neither of the higher levels" {
	check() {
		local pair
		for pair in {namespaces,microvm-emulated}:{user-kernel,hardware} gvisor:hardware; do
			judged --backend "${pair%:*}" --require-isolation "${pair#*:}" -- echo ran
			assert_unavailable requireIsolation "${pair%:*}" "${pair#*:}"
		done
		box --require-isolation emulated -- echo ran
		assert_error --require-isolation emulated
		box --backend kvm -- echo ran
		assert_error --backend kvm
	}
	for_both check
}

@test "without their programs, guests are refused with the remedy, and nothing weaker runs" {
	hide_gvisor
	hide_qemu
	check() {
		local pair
		for pair in gvisor:{,namespaces,user-kernel} microvm:{,namespaces,user-kernel,hardware} microvm-emulated:{,namespaces}; do
			IFS=: read -ra pair <<<"$pair"
			judged --backend "${pair[0]}" ${pair[1]:+--require-isolation "${pair[1]}"} -- echo ran
			assert_unavailable backend "install-deps ${pair[0]%-emulated}"
		done
		judged --require-isolation user-kernel -- echo ran
		assert_unavailable requireIsolation runsc 'install-deps gvisor'
		judged --require-isolation hardware -- echo ran
		assert_unavailable requireIsolation 'install-deps microvm'
		box --keep dev --require-isolation user-kernel
		assert_error runsc
		has_no_sandbox
	}
	for_both check
}

@test "without cleat-guest, they are refused too" {
	cp "$CLEAT" "$WORK/alone"
	[[ ! -e /usr/local/libexec/cleat/cleat-guest ]] || skip "cleat-guest is installed"
	local option
	for option in --backend={gvisor,microvm,microvm-emulated} --require-isolation={user-kernel,hardware}; do
		CLEAT=$WORK/alone box "$option" -- echo ran
		assert_status 125
		assert_error "${option%=*}" cleat-guest
	done
}

@test "the weakest backend that is strong enough is taken, and a named one may be stronger" {
	require backend gvisor
	check() {
		judged -- echo ran
		assert_ran_with namespaces
		judged --require-isolation namespaces -- echo ran
		assert_ran_with namespaces
		judged --backend namespaces --require-isolation namespaces -- echo ran
		assert_ran_with namespaces
		judged --require-isolation user-kernel -- echo ran
		assert_ran_with user-kernel
		judged --backend gvisor --require-isolation namespaces -- echo ran
		assert_ran_with user-kernel
		judged --policy - -- echo ran <<<'{"backend": "gvisor", "requireIsolation": "user-kernel"}'
		assert_ran_with user-kernel
	}
	for_both check
}

@test "the examples in the docs print what they show" {
	require backend gvisor
	require tool python3
	check_guide sandbox-backends.md
}

@test "without KVM, emulation runs only where it is named" {
	require backend gvisor microvm
	close_kvm
	judged --backend microvm -- echo ran
	assert_unavailable backend /dev/kvm
	judged --require-isolation hardware -- echo ran
	assert_unavailable requireIsolation /dev/kvm
	hide_gvisor
	judged --require-isolation user-kernel -- echo ran
	assert_unavailable requireIsolation runsc
	judged --backend microvm-emulated --require-isolation namespaces -- echo ran
	assert_ran_with emulated
}

@test "an option that no strong enough backend takes is refused, and not run with less" {
	judged --require-isolation user-kernel --why -- echo ran
	assert_status 125
	assert_output
	assert_report '.error.path == "why"'
}

@test "a command in a kept sandbox cannot choose" {
	keep
	local option
	for option in --backend=gvisor --require-isolation=user-kernel; do
		inside "$option" -- echo ran
		assert_error "${option%=*}" --keep
	done
}

@test "check: without the programs, both rows are missing at once, and the verdict stands" {
	hide_gvisor
	hide_qemu
	check() {
		local began=$SECONDS
		run_cleat check --json
		assert_success
		assert_row namespaces ok
		assert_row gvisor missing runsc
		assert_row microvm missing
		((SECONDS - began < 10))
		run_cleat check --json --policy - <<<'{"backend": "gvisor"}'
		assert_failure 1
		assert_json '.code == "isolation-unavailable" and [.policyProblems[].path] == ["backend"]'
	}
	for_both check
}

@test "check: gvisor is ok once it has started, and a policy is tried on its backend" {
	require backend gvisor
	close_kvm
	check() {
		run_cleat check --json --policy - <<<'{"requireIsolation": "user-kernel", "command": ["false"]}'
		assert_success
		assert_row gvisor ok 'guest started'
		assert_row microvm missing
		run_cleat check --json --policy - <<<'{"backend": "gvisor", "why": true}'
		assert_failure 1
		assert_json '[.policyProblems[].path] == ["why"]'
	}
	for_both check
}

@test "check: a runsc that is there but does not work is missing, and no sandbox runs without it" {
	require backend gvisor
	close_kvm
	break_gvisor
	run_cleat check --json
	assert_row gvisor missing
	judged --require-isolation user-kernel -- echo ran
	assert_unavailable requireIsolation runsc
}

@test "after a gVisor that does not boot the microVM is tried, unless gVisor was named" {
	require backend gvisor microvm
	[[ -c /dev/kvm ]] && (: <>/dev/kvm) 2>/dev/null || skip "needs a /dev/kvm that opens"
	break_gvisor
	judged --backend gvisor --require-isolation user-kernel -- echo ran
	assert_unavailable backend runsc
	judged --require-isolation user-kernel -- echo ran
	if ((status == 0)); then
		assert_ran_with hardware
		assert_stderr_has runsc
	else
		assert_unavailable requireIsolation runsc
	fi
}

# The host may have no /dev/kvm, one that works, or one that opens and then never runs a guest.
@test "check: microvm is ok exactly if a sandbox runs with this host's KVM, and both end in bounded time" {
	require backend microvm
	hide_gvisor
	local began=$SECONDS
	judged --backend microvm -- echo ran
	if ((status == 0)); then
		assert_ran_with hardware
		judged --require-isolation user-kernel -- echo ran
		assert_ran_with hardware
		run_cleat check --json
		assert_row microvm ok
	else
		assert_unavailable backend
		run_cleat check --json
		assert_row microvm missing
		assert_json '.backends[2].reason | test("kvm"; "i")'
	fi
	assert_success
	((SECONDS - began < 90))
}
