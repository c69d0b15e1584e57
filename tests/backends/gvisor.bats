# What is particular to the backend gvisor: how runsc is confined, and what cleat makes up for in it.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

TEST_SANDBOX_FLAGS=--backend=gvisor
load helpers

setup() {
	harness_setup
	require backend gvisor
}

status_of() { # PID FIELD
	sed -n "s/^$2:\t//p" "/proc/$1/status"
}

# Prints the pids of the sandbox's processes whose first argument is NAME.
pids_of() { # NAME
	local pid FOUND
	list_new_processes
	for pid in "${FOUND[@]}"; do
		[[ $(head -zn 1 "/proc/$pid/cmdline" | tr -d '\0') != "$1" ]] || echo "$pid"
	done
}

@test "ordinary programs work, in a share and in /tmp" {
	require tool gcc git /usr/bin/python3
	check() {
		box --rw "$DIR:/work" --cwd /work -- sh -ec 'echo "int main(void) { return 7; }" >a.c; gcc a.c; ./a.out || echo $?
			git init -q .; git add a.c; git -c user.name=a -c user.email=a@b commit -qm first; git log --format=%s
			cp -a . /tmp/copy; du -s /tmp/copy >/dev/null; ls /tmp/copy; rm -r /tmp/copy
			python3 -IS -c "import pty, tty; tty.setraw(pty.openpty()[1]); print(6 * 7)"'
		assert_success
		assert_output 7 first a.c a.out 42
	}
	for_both check
}

@test "ls works beside a share of /etc, which still shows the host's files" {
	check() {
		box --ro /etc -- sh -ec 'ls /etc/passwd; cksum </etc/passwd; test ! -w /etc'
		assert_success
		assert_output /etc/passwd "$(cksum </etc/passwd)"
	}
	for_both check
}

@test "a command cannot reach the agent, its cgroups or the doctor's folder, nor get a capability" {
	check() {
		box --doctor -- sh -c 'for deed; do if (eval "$deed") 2>/dev/null; then echo "$deed"; fi; done; echo tried' sh \
			'kill -0 1' ': </proc/1/mem' 'cd /proc/1/root' 'cd /proc/1/cwd' 'test -e /proc/1/fd/0' 'test -e /proc/1/task/1' \
			'test -e /tools' 'test -e /../cgroups' ': >/dev/new' 'chmod 777 /dev' 'rm /run/cleat/doctor' \
			'chmod 777 /run/cleat' 'unshare -U true'
		assert_success
		assert_output tried
	}
	for_both check
}

@test "once a command runs, each of runsc's processes and the monitor has a second filter" {
	assert_narrowed() { # OPTION...
		local pid pids
		keep "$@"
		assert_equal "$(pids_of runsc)" ''
		mapfile -t pids < <(pids_of /tools/cleat-guest && pids_of runsc-gofer && pids_of runsc-sandbox)
		((${#pids[@]} >= 4)) || fail "found only ${pids[*]}"
		for pid in "${pids[@]}"; do
			(($(status_of "$pid" Seccomp_filters) > $(status_of "$INIT" Seccomp_filters))) || fail "$pid has none"
			[[ $(status_of "$pid" Uid) != 0* ]] || fail "$pid is root"
		done
		refute test -e "/proc/$INIT/root/usr"
		close_kept
	}
	check() {
		assert_narrowed
		assert_narrowed --publish 8080:3000
	}
	for_both check
}

@test "a set-group-id folder passes its group on, and can be made" {
	check() {
		mkdir "$DIR/team"
		chown "$CALLER:4242" "$DIR/team"
		chmod 2775 "$DIR/team"
		box --rw "$DIR:/work" -- sh -ec 'echo x >/work/team/file; mkdir /work/team/folder /work/own; chmod g+s /work/own'
		assert_success
		assert_equal "$(stat -c %g "$DIR"/team/{file,folder})" $'4242\n4242'
		test -g "$DIR/own"
	}
	for_both check
}

@test "the guest has as much memory as --memory says, and --pids holds for all commands together" {
	require controller memory pids
	check() {
		keep --memory 256M --pids 6
		inside -- sh -c 'head -n 1 /proc/meminfo | tr -s " "; for i in 1 2 3; do sleep 1000 & done'
		assert_output 'MemTotal: 262144 kB'
		inside -- sh -c 'for i in 1 2 3 4; do sleep 1000 & echo $i; done'
		assert_output 1 2
		close_kept
	}
	for_both check delegated
}

@test "Ctrl-C goes to the job in the foreground, and each command has its own /dev/tty" {
	mkfifo keys
	keep
	start_judged --in dev --tty -- bash -mc 'sh -c "$0"; exit $(($? + 1))' \
		'trap "exit 29" INT; echo ready >/dev/tty; sleep 1000 & wait' <>keys
	inside -- sh -c 'echo stray >/dev/tty'
	assert_failure
	inside --tty -- sh -c 'echo second >/dev/tty'
	assert_output_has second
	printf '\3' 1<>keys
	wait_exit "$RUNNING"
	assert_status 30
	refute grep -E 'stray|second' "$OUT"
	close_kept
}

@test "a command fails with a reason if gVisor's kernel is killed" {
	start_judged -- sh -c 'echo ready; sleep 1000'
	kill -KILL "$(pids_of runsc-sandbox | sort -n | head -n 1)"
	wait_exit "$RUNNING"
	assert_status 125
	assert_report '.outcome == "error" and (.error.message | contains("gVisor"))'
}

@test "a runsc that cannot start is quoted, and nothing runs" {
	local runsc=/usr/local/bin/runsc
	[[ -e $runsc ]] || runsc=/usr/bin/runsc
	CALLER=0 make_shared_dir
	chmod 755 "$DIR"
	printf '#!/bin/sh\necho out of order >&2; exit 1\n' | install /dev/stdin "$DIR/runsc"
	mount --bind "$DIR/runsc" "$runsc"
	defer umount "$runsc"
	judged -- echo ran
	assert_status 125
	assert_output
	assert_error --backend 'runsc could not start' 'out of order'
}

@test "a runsc that a command has left on the PATH is not taken" {
	check() {
		box --rw "$DIR" -- cp /usr/bin/false "$DIR/runsc"
		assert_success
		PATH=$DIR:$PATH box -- echo ran
		assert_success
		assert_output ran
	}
	for_both check
}

# Only the host's mounts guard these. A later runsc would get around them with its default, directfs.
@test "a hidden path in a writable share cannot be renamed or removed" {
	check() {
		mkdir "$DIR/folder"
		echo secret | tee "$DIR/file" >"$DIR/folder/file"
		chown -R "$CALLER:$CALLER" "$DIR"
		box --rw "$DIR:/work" --deny "$DIR/folder" --deny "$DIR/file" --cwd /work -- \
			sh -c 'mv folder moved; rm -f file; : >new; mv new file; echo tried'
		assert_output tried
		assert_equal "$(cat "$DIR"/{,folder/}file)" $'secret\nsecret'
	}
	for_both check
}
