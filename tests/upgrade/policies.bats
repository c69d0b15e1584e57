#!/usr/bin/env bats
# Policy files of version 1 mean the same to the new build as to each release. Between them, the files in policies/
# use every key of that version.
# shellcheck disable=SC2016,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load helpers

# Copies the policies to $DIR, and makes the files that their relative paths name.
fill_shared_dir() {
	cp "$BATS_TEST_DIRNAME"/policies/*.json "$DIR/"
	mkdir "$DIR"/{input,output}
	echo public >"$DIR/input/public"
	echo secret >"$DIR/input/secret"
	cp -R "$ROOTFS" "$DIR/rootfs"
	chown -hR "$CALLER:$CALLER" "$DIR"
	chmod 755 "$DIR"
}

assert_effects() {
	local image=(--policy "$DIR/image.json" --) network
	network=$(readlink /proc/self/ns/net)
	PASSED=on OTHER=no box "${image[@]}" sh -c 'echo "$PWD $PASSED $MODE ${OTHER-unset}"; cat public secret
		[ -e /usr/bin ] || echo image; touch new 2>&1; echo written >/root/file
		[ "$(readlink /proc/self/ns/net)" = "$0" ] || echo apart' "$network"
	assert_output '/mnt on strict unset' public image 'touch: new: Read-only file system' apart
	assert_file "$DIR/output/file" written
	assert_equal "$(stat -c %u "$DIR/output/file")" "$CALLER"
	rm "$DIR/output/file"

	box "${image[@]}" sh -c 'for n in 1 2 3 4 5; do sleep 1000 & echo $n; done'
	assert_output 1 2 3
	judged "${image[@]}" dd if=/dev/zero of=/dev/null bs=64M count=1
	assert_report '.outcome == "memory-limit"'
	judged "${image[@]}" sh -c 'printf %2000s x'
	assert_report '.outcome == "output-limit"'
	assert_equal "${#output}" 1024

	judged --policy - -- sleep 1000 <<<'{"timeout": "100ms"}'
	assert_report '.outcome == "timeout" and .wallSeconds >= 0.1'
	judged --policy - -- sh -c 'while :; do :; done' <<<'{"cpuTime": "0.1s"}'
	assert_report '.outcome == "cpu-limit" and .cpuSeconds >= 0.1'
	box --policy - -- echo ran <<<'{"requireIsolation": "hardware"}'
	assert_status 125
	assert_error requireIsolation

	box --policy "$DIR/host.json" -- sh -c 'echo "$PWD $(tty) $(readlink /proc/self/ns/net)"' </dev/null
	assert_equal "${output%$'\r'}" "$DIR/input /dev/pts/0 $network"
}

@test "upgrade: every key of a policy has its effect under the new build" {
	require controller memory pids
	with_new_build() {
		fill_shared_dir
		assert_effects
	}
	for_both with_new_build delegated
}

# Keeps of the output of --print-config what a policy decides. The defaults may change between releases: the system's
# files, the account, and the rules for devices and system calls. tests/sandbox checks those.
comparable_config() {
	jq --sort-keys 'del(.mounts[] | select((.destination | test("^/(etc|sys|var/(cache|lib))/")) or
			(.source | startswith("/dev/pts/")))) |
		.mounts |= sort_by(.destination) |
		.linux.maskedPaths |= (map(select(startswith("/etc/") | not)) | sort) |
		del(.annotations["run.cleat.cpus"] | select(. == "inherit")) |
		.linux.readonlyPaths -= ["/proc/1"] |
		del(.process.env[] | select(test("^(USER|LOGNAME|SHELL)="))) |
		.annotations |= with_entries(select(.key | test("^run.cleat.(file:|folder:|regular-masks|relay-streams)") | not)) |
		del(.linux.resources.memory.kernelTCP, .linux.seccomp.syscalls, .linux.seccomp.listenerPath, .linux.resources.devices) |
		del(.linux.resources | select(. == {}))'
}

assert_same_meaning() {
	local policy
	as_release assert_effects
	for policy in "$DIR"/{image,host}.json; do
		PASSED=on as_release cleat sandbox --policy "$policy" --print-config -- true >"$WORK/old.json"
		PASSED=on cleat sandbox --policy "$policy" --print-config -- true >"$WORK/new.json"
		comparable_config <"$WORK/old.json" >"$WORK/old"
		comparable_config <"$WORK/new.json" | diff -u "$WORK/old" -
	done
}

@test "upgrade: a release gives the same policies those effects too, and prints the same configs" {
	require controller memory pids
	with_releases() {
		fill_shared_dir
		for_each_release assert_same_meaning
	}
	for_both with_releases delegated
}
