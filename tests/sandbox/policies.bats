# cleat sandbox: the forms that a policy may use, and several policies together.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox

@test "policy: ~ is the caller's home folder, in a source and in a destination" {
	mkdir -p home/tools '~draft'
	echo canary | tee home/tools/key home/tools/open >'~draft/note'
	echo '{"ro": ["~/tools", "~draft:~/draft"], "deny": ["~/tools/key"], "cwd": "~/tools"}' >policy.json
	HOME=$PWD/home/ box --policy policy.json -- sh -c 'pwd; grep -l canary key open ../draft/note'
	assert_output "$PWD/home/tools" open ../draft/note

	HOME='' box --policy policy.json -- true
	assert_error 'ro: the home folder is needed, but HOME is not set (in policy.json)'
	HOME=home box --policy policy.json -- true
	assert_error 'cannot use HOME, which is "home"'
}

@test "policy: a variable in a path is expanded, skipped if unset, and refused if misspelled" {
	mkdir home
	echo canary | tee home/key >open
	HOME=$PWD/home box --policy - --ro . -- grep -rlx canary . <<<'{"denyTry": ["${HOME}", "${UNSET}/open"]}'
	assert_output ./open
	local path
	for path in '$HOME/key' '${HOME' '${}' '${HOME:-/root}'; do
		box --policy - -- true <<<'{"denyTry": ["'$path'"]}'
		assert_error "denyTry: invalid value \"$path\"" 'write a variable as ${NAME}'
	done
}

@test "policy: later ones win, flags win over all, and an earlier deny stays" {
	mkdir project
	echo canary | tee project/key >project/open
	echo '{"ro": ["project:/w"], "deny": ["/w/key"], "env": {"A": "1", "B": "1", "C": "1"}, "cwd": "/usr", "command": ["false"]}' >first.json
	local second='{"deny": [], "ro": ["'$PWD'/project/key:/w/key"], "env": ["B=2", "C=2"], "cwd": "/w", "command": ["sh", "-c", "echo $A$B$C; grep -l canary *"]}'
	box --env C=3 --policy first.json --policy /dev/fd/7 --policy /dev/fd/8 7<<<"$second" 8<<<'{}'
	assert_output 123 open
	box --policy first.json -- echo mine
	assert_output mine
}

@test "policy: a command must come from somewhere" {
	box
	assert_status 125
	assert_error 'sandbox needs -- COMMAND'
	box --policy - <<<'{}'
	assert_status 125
	assert_error 'there is no command to run'
	box --policy - <<<'{"command": "make check"}'
	assert_error 'command: expected an array' 'such as ["make", "check"]'
}

@test "policy: numbers and an object mean what the flags' texts do" {
	local expected
	expected=$(PASSED=on cleat sandbox --print-config --timeout 15s --cpu-time 0.00025s --memory 67108864 \
		--output-limit 1024 --open-files 64 --env A=b=c --env EMPTY= --env PASSED --env ABSENT -- true)
	PASSED=on box --print-config --policy - <<-'EOF'
		{"$schema": "policy.schema.json", "command": ["true"], "timeout": 15, "cpuTime": 2.5e-4, "memory": 67108864,
		 "outputLimit": 1024.0, "openFiles": 64.0, "version": 1.0,
		 "env": {"A": "b=c", "EMPTY": "", "PASSED": true, "ABSENT": true}}
	EOF
	assert_output "$expected"
}

@test "a policy that names a preset, or has a variable in a plain path, is told what to write" {
	sandbox_refuses() { # POLICY TEXT
		run_cleat sandbox --policy - -- true <<<"$1"
		assert_status 125
		assert_error "$2"
	}
	sandbox_refuses '{"preset": "dev"}' 'give --preset beside --policy'
	sandbox_refuses '{"deny": ["${PWD}/.env"]}' 'a variable is expanded only in'
	sandbox_refuses '{"ro": ["${PWD}/a"]}' 'a variable is expanded only in'
}

@test "policy: a single value for a list, or a switch for the network, gets a remedy" {
	box --policy - -- true <<<'{"allow": "example.com"}'
	assert_error "allow: " 'as a list, even of one, such as ["HOST[:PORTS]"]'
	box --policy - -- true <<<'{"network": true}'
	assert_error "network: " '"none" or "host"'
}
