#!/usr/bin/env bats
# What the distribution installs in /usr runs in a sandbox with no flag.
# shellcheck disable=SC2016,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load jobs

# Runs a job as root and as the user: with no flag, and then in a folder of the host.
assert_job_runs() {
	local job=$1
	shift
	require path "${@/#//usr/bin/}"
	in_both_places() {
		run_job "$job"
		run_job "$job" --rw "$DIR" --cwd "$DIR"
	}
	for_both in_both_places
}

@test "tools: Git, also in a worktree" {
	assert_job_runs git git
}

@test "tools: gcc and make" {
	assert_job_runs gcc gcc make
}

@test "tools: Python" {
	assert_job_runs python python3
}

@test "tools: Node.js and npm" {
	assert_job_runs npm node npm
}

@test "tools: Java" {
	assert_job_runs java java javac jar
}

@test "tools: Maven" {
	assert_job_runs maven mvn
}

@test "tools: Go" {
	assert_job_runs go go
}

@test "tools: cargo" {
	assert_job_runs cargo cargo
}

@test "tools: SQLite" {
	assert_job_runs sqlite sqlite3
}

@test "tools: tar" {
	assert_job_runs tar tar
}

@test "tools: rsync" {
	assert_job_runs rsync rsync
}

@test "tools: tmux" {
	assert_job_runs tmux tmux
}

@test "tools: man" {
	assert_job_runs man man
}

@test "tools: whoami, ssh, lscpu, df, ps and OpenSSL" {
	assert_job_runs system ssh lscpu ps openssl
}

# Each program keeps little alive, but makes far more garbage than the limit holds.
node_heap_fits() {
	judged --memory 128M -- node -e 'const kept = [];
		for (let i = 0; i < 20000; i++) kept[i % 200] = new Array(10000).fill(i);
		console.log(process.constrainedMemory())'
	assert_report '.outcome == "exited" and .exitCode == 0'
	assert_output $((128 << 20))
}

java_heap_fits() {
	cat >"$DIR/Main.java" <<-'EOF'
		public class Main {
			public static void main(String[] args) {
				byte[][] kept = new byte[100][];
				for (int i = 0; i < 20000; i++)
					kept[i % kept.length] = new byte[100000];
				System.out.println(Runtime.getRuntime().maxMemory() < 128 << 20);
				System.out.println(Runtime.getRuntime().availableProcessors());
			}
		}
	EOF
	box --rw "$DIR" --cwd "$DIR" -- javac Main.java
	assert_success
	judged --memory 128M --ro "$DIR" --cwd "$DIR" -- java Main
	assert_report '.outcome == "exited" and .exitCode == 0'
	assert_output true "$(nproc)"
}

@test "tools: Node.js sizes its heap for --memory" {
	require path /usr/bin/node
	require controller memory
	for_both node_heap_fits delegated
}

@test "tools: Java sizes its heap for --memory, and counts the processors" {
	require path /usr/bin/javac
	require controller memory
	for_both java_heap_fits delegated
}
