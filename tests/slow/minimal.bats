#!/usr/bin/env bats
# A build with every optional part left out.
# shellcheck disable=SC2154 # variables of the harness

load ../integration/helpers

setup_file() {
	local copy=$BATS_FILE_TMPDIR/cleat
	mkdir "$copy"
	cd "$BATS_TEST_DIRNAME/../.." || return
	cp -R autogen.sh configure.ac Makefile.am README.md contrib docs libocispec src tests "$copy"
	cd "$copy" || return
	./autogen.sh
	./configure --enable-werror --without-{systemd,apparmor,selinux,criu,cares,guests} CFLAGS=-O0
	make -j"$(nproc)"
	export TEST_RUNTIME=$copy/cleat
}

@test "it says what it lacks, refuses a config that needs that, and runs any other" {
	run_cleat --version
	assert_output_has -SYSTEMD -APPARMOR -SELINUX -CRIU -CARES
	run_cleat features
	assert_json '.linux | [.cgroup.systemd, .apparmor.enabled, .selinux.enabled] == [false, false, false]'
	run_cleat checkpoint --help
	assert_failure

	set_command echo ran
	run_container
	assert_output ran
	run_cleat --systemd-cgroup run "$ID"
	assert_error 'built without the systemd'
	config '.process.apparmorProfile = "strict"'
	run_container
	assert_error process.apparmorProfile 'built without AppArmor'
	config 'del(.process.apparmorProfile) | .process.selinuxLabel = "system_u:system_r:container_t:s0"'
	run_container
	assert_error process.selinuxLabel 'built without SELinux'
}

@test "without c-ares a sandbox can be allowed an address, but not a name" {
	run_cleat sandbox --allow 203.0.113.0/24 --allow localhost:5432 -- echo ran
	assert_output ran
	run_cleat sandbox --allow example.test -- echo ran
	assert_error --allow 'built without c-ares'
	assert_output ''
	run_cleat check --json
	assert_json '.capabilities[] | select(.name == "network-policy") | .status == "missing" and .code == "not-built-in"'
}

@test "without guests, their backends and their isolation are refused" {
	refute test -e "${TEST_RUNTIME%/*}/cleat-guest"
	local option
	for option in --backend={gvisor,microvm,microvm-emulated} --require-isolation={user-kernel,hardware}; do
		run_cleat sandbox "$option" -- echo ran
		assert_status 125
		assert_error "${option%=*}" --without-guests
		assert_output ''
	done
	run_cleat check --json
	assert_json '.supported and [.backends[].status] == ["ok", "missing", "missing"]'
}
