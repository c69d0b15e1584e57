#!/usr/bin/env bats
# Bad files and programs that cannot run. Each section has its own bad values beside its other tests.
# shellcheck disable=SC2154 # variables shared with the harness

load helpers
load inspect

# The program is there but cannot be executed, which only execve finds out: run, start and exec each say why.
assert_cannot_execute() { # PROGRAM TEXT...
	chmod +x "$ROOTFS$1"
	set_command "$1"
	run_container
	assert_error "$@"
	assert_nothing_left
	create_container
	run_cleat exec "$ID" "$1"
	assert_error "$@"
	assert_status 255
	run_cleat start "$ID"
	assert_error "$@"
	wait_gone "$PID"
	cleat delete --force "$ID"
}

@test "a missing or non-executable program fails create, in the words that engines look for" {
	cp "$ROOTFS/bin/busybox" "$ROOTFS/root/true"
	chmod 700 "$ROOTFS/root/true"
	assert_each_refused <<-'END'
		.process.args = ["absent"] => absent & executable file not found in $PATH
		.process.args = ["/bin/absent"] => /bin/absent & no such file or directory
		.process.args = ["/etc/passwd"] => /etc/passwd & permission denied
		.process.args = ["/etc"] => /etc & permission denied
		.process.args = ["/root/true"] | .process.user.uid = 1000 => /root/true & permission denied
		.process.args = ["/mnt/busybox"] | .mounts += [{destination: "/mnt", source: "rootfs/bin", options: ["bind", "noexec"]}] => /mnt/busybox & permission denied
	END
}

@test "a script's missing interpreter is named, and so are CRLF line ends and an unknown format" {
	printf '#! /usr/bin/absent -u\n' >"$ROOTFS/script"
	assert_cannot_execute /script interpreter /usr/bin/absent
	printf '#!/bin/sh\r\necho hello\r\n' >"$ROOTFS/script"
	assert_cannot_execute /script /bin/sh CRLF
	[[ $stderr != *$'\r'* ]]
	printf 'echo no first line\n' >"$ROOTFS/text"
	assert_cannot_execute /text 'exec format error'
}

@test "a program's missing dynamic loader is named, also when it is a script's interpreter" {
	cp /bin/true "$ROOTFS/dynamic"
	[[ $(ldd /bin/true) =~ [[:space:]](/[^ ]*/ld[^ ]*) ]]
	loader=${BASH_REMATCH[1]}
	assert_cannot_execute /dynamic loader "$loader"
	printf '#!/dynamic\n' >"$ROOTFS/script"
	assert_cannot_execute /script "$loader"
}

@test "a config that is missing, malformed, huge or deep is refused" {
	refused() {
		run_cleat create "$ID"
		assert_error config.json "$@"
		assert_nothing_left
	}
	printf '{\n  "ociVersion": "1.0.0",\n  "root": ]\n}\n' >config.json
	refused config.json:3:
	: >config.json
	refused
	printf '{"a":%s' "$(printf '[%.0s' {1..100})" >config.json
	refused 64
	truncate -s 17M config.json
	refused '16 MiB'
	rm config.json
	refused 'no such file'
	run_cleat create --bundle "$WORK/absent" "$ID"
	assert_error "$WORK/absent"
}

@test "a wrong value is refused with its path" {
	assert_each_refused <<-'END'
		.process.user.uid = "root" => process.user.uid
		.process.user.uid = -1 => process.user.uid
		.process.user.gid = 4294967296 => process.user.gid
		.process.args = "sh" => process.args
		.process.env += ["A=b\u0000c"] => process.env[
		.root.readonly = "yes" => root.readonly
		.mounts[1].options[0] = 5 => mounts[1].options[0]
		.process.user = {username: "nobody"} => process.user.uid
		del(.linux) | .windows = {} => windows
		.vm = {kernel: {path: "/kernel"}} => vm
	END
}

@test "a config as editors and other tools save it runs the same" {
	set_command hostname
	config '.ociVersion = "1.0.2-dev" | .Hostname = "box" | del(.hostname) | .hooks = null | .future = {a: [1]} |
		.process.commandLine = "cmd.exe" | .process.user.username = "guest" | .windows = {}'
	config_apply
	read_file config.json
	printf '\xef\xbb\xbf%s\r\n' "${REPLY//$'\n'/$'\r\n'}" >config.json
	run_container
	assert_success
	assert_output box
}

@test "a pid file or socket that cannot be used undoes create" {
	run_cleat create --pid-file "$WORK/absent/pid" "$ID"
	assert_error "$WORK/absent/pid"
	assert_nothing_left
	mknod "$WORK/null" c 1 3
	run_cleat create --pid-file "$WORK/null" "$ID"
	assert_error "$WORK/null" 'not a regular file'
	[[ -c $WORK/null ]]
	run_cleat create --pidfd-socket "$WORK/absent" "$ID"
	assert_error "$WORK/absent"
	assert_nothing_left
}

@test "a folder in the state root that cleat did not make is neither listed nor deleted" {
	STATE=$WORK/elsewhere
	mkdir -p "$STATE"/{bundle/rootfs,runc}
	echo {} >"$STATE/bundle/config.json"
	echo '{"id": "runc", "init_process_pid": 1}' >"$STATE/runc/state.json"
	for name in bundle runc; do
		run_cleat delete --force "$name"
		assert_error "$STATE/$name" 'did not make' --root
	done
	run_cleat list --quiet
	assert_output ''
	rm "$STATE"/{bundle/config.json,runc/state.json}
	rmdir "$STATE"/{bundle/rootfs,bundle,runc}
}

@test "after the runtime is killed in the middle of create, delete removes everything" {
	config --arg file "$WORK/reached" '.hooks.createRuntime = [{path: "/bin/sh",
		args: ["sh", "-c", "echo $$ >\($file); exec /bin/sleep 1000"]}]'
	background cleat create "$ID"
	runtime=$!
	wait_for test -s "$WORK/reached"
	kill -KILL "$runtime" "$(<"$WORK/reached")"
	wait_exit "$runtime"
	cleat delete --force "$ID"
	assert_nothing_left
}

@test "a pid file replaces a link or a FIFO, and does not write through it" {
	echo precious >"$WORK/target"
	ln -s target "$WORK/link"
	mkfifo "$WORK/fifo"
	set_command true
	for name in link fifo; do
		run_container --pid-file "$WORK/$name"
		assert_success
		[[ -f $WORK/$name && ! -L $WORK/$name ]]
	done
	assert_file "$WORK/target" precious
}
