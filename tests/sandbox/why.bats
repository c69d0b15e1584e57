# --why: it names the cause of a real failure, and its first suggestion gets the command further.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2034,SC2154 # scripts for the sandbox; variables of the harness

load ../integration/helpers
load ../integration/sandbox
load ../integration/kept
load ../integration/why

# A real interpreter, installed below the home folder as pyenv would install it.
install_python() {
	local real
	real=$(realpath /usr/bin/python3)
	mkdir -p "$HOME_DIR/tool/bin" "$HOME_DIR/tool/lib"
	cp "$real" "$HOME_DIR/tool/bin/snake"
	ln -s "/usr/lib/${real##*/}" "$HOME_DIR/tool/lib/"
}

toolchain() {
	local program=(-c 'import sys; print(sys.prefix)') command
	make_home
	install_python
	printf '#!%s\nimport sys; print(sys.prefix)\n' "$HOME_DIR/tool/bin/snake" >"$DIR/script"
	chmod +x "$DIR/script"

	for command in 'by name' 'by path' 'from a shell' 'from a shell, by path' 'as an interpreter'; do
		echo "# $command"
		case $command in
		'by name') set -- -- snake "${program[@]}" ;;
		'by path') set -- -- "$HOME_DIR/tool/bin/snake" "${program[@]}" ;;
		'from a shell') set -- -- sh -c 'snake "$@"' sh "${program[@]}" ;;
		'from a shell, by path') set -- -- bash -c "$HOME_DIR"'/tool/bin/snake "$@"' sh "${program[@]}" ;;
		*) set -- --ro "$DIR/script" -- "$DIR/script" ;;
		esac
		FLAGS=()
		why "$@"
		assert_status 127
		assert_first ".kind == \"path\" and .target == \"$HOME_DIR/tool/bin/snake\""
		[[ $stderr == *"add --ro $HOME_DIR/tool"* ]]
		take_suggestion
		why "$@"
		assert_output "$HOME_DIR/tool"
		assert_equal "$stderr" ''
	done
}

active_environment() {
	make_home
	mkdir -p "$HOME_DIR/tool/bin"
	cp /bin/true "$HOME_DIR/tool/bin/false"
	why -- false
	assert_report '.denied == []'
	VIRTUAL_ENV=$HOME_DIR/tool why -- false
	take_suggestion
	why -- false
	assert_success
}

@test "why: a program of the system's that has run in place of an active environment's" {
	for_both active_environment
}

@test "why: a toolchain under the home folder" {
	require path /usr/bin/python3
	for_both toolchain
}

hidden_config() {
	local commit='cd /tmp && git init -q p && cd p && git -c user.useConfigOnly=true commit -q --allow-empty -m one && git log --format=%an'
	make_home
	printf '[user]\nname = Ada\nemail = ada@example.org\n' >"$HOME_DIR/.gitconfig"
	why -- sh -c "$commit"
	assert_status 128
	assert_first ".kind == \"path\" and .target == \"$HOME_DIR/.gitconfig\" and .reason == \"not-shared\""
	take_suggestion
	why -- sh -c "$commit"
	assert_output Ada

	# A setting that the command has done without is not worth a word.
	FLAGS=()
	why -- git init -q /tmp/p
	assert_success
	assert_report '.denied == []'
}

@test "why: a config file in the home folder" {
	require tool git
	for_both hidden_config
}

# rustup looks for its toolchains in the home folder, which is another one in the sandbox.
toolchain_in_own_home() {
	make_home
	mkdir -p "$HOME_DIR"/.manager/{stable/lib,settings}
	install -D /bin/echo "$HOME_DIR/.manager/stable/bin/echo"
	why -- sh -c 'test -d ~/.manager/stable && test ! -d ~/.manager/settings && ~/.manager/stable/bin/echo ran'
	take_suggestion
	assert_equal "${FLAGS[*]}" "--ro $HOME_DIR/.manager/stable:/tmp/.manager/stable"
	why -- sh -c 'test -d ~/.manager/stable && test ! -d ~/.manager/settings && ~/.manager/stable/bin/echo ran'
	assert_output ran
}

@test "why: a toolchain that is looked for in the command's own home folder" {
	for_both toolchain_in_own_home
}

linked_config() {
	make_home
	mkdir "$DIR/app" "$DIR/conf"
	echo 'colour = blue' >"$DIR/conf/app's.conf"
	ln -s "../conf/app's.conf" "$DIR/app/conf"
	why --ro "$DIR/app" --cwd "$DIR/app" -- cat conf
	assert_first ".target == \"$DIR/conf/app's.conf\" and .sensitive == false"
	take_suggestion
	why --ro "$DIR/app" --cwd "$DIR/app" -- cat conf
	assert_output 'colour = blue'

	FLAGS=()
	why --ro "$DIR" --deny "$DIR/conf" -- cat "$DIR/app/conf"
	assert_first ".reason == \"hidden\" and .sensitive and (.remedy | endswith(\"take $DIR/conf out of --deny\"))"
	echo "{\"deny\": [\"app/conf\"], \"ro\": [\".\"]}" >"$DIR/policy.json"
	why --policy "$DIR/policy.json" -- grep blue "$DIR/app/conf"
	assert_first '.reason == "hidden" and (.remedy | contains("\"deny\" in"))'
}

@test "why: a config file behind a link, and one that was denied" {
	for_both linked_config
}

writes() {
	make_home
	mkdir -p "$HOME_DIR/project/build" "$HOME_DIR/out"
	why --ro "$HOME_DIR/project" -- sh -c 'cd "$0" && echo made >build/file' "$HOME_DIR/project"
	assert_first ".reason == \"read-only\" and .target == \"$HOME_DIR/project/build/file\""
	take_suggestion
	why --ro "$HOME_DIR/project" -- sh -c 'cd "$0" && echo made >build/file' "$HOME_DIR/project"
	assert_equal "$(<"$HOME_DIR/project/build/file")" made

	FLAGS=()
	why --ro "$HOME_DIR/project:/work" -- touch /work/new
	assert_first ".remedy == \"in place of its --ro, add --rw $HOME_DIR/project:/work\""

	why --ro "$HOME_DIR/project" -- test -w "$HOME_DIR/project/build"
	assert_first '.reason == "read-only"'
	mkdir -p /run/spool/jobs
	why -- mkdir -p /run/spool/jobs/a/b
	assert_first '.target == "/run/spool/jobs/a/b" and (.remedy | endswith("add --rw /run/spool/jobs"))'
	why -- touch "$HOME_DIR/out/new"
	take_suggestion
	assert_equal "${FLAGS[*]}" "--rw $HOME_DIR/out"

	FLAGS=()
	why -- mkdir /results
	assert_first '.target == "/results" and (.remedy | endswith("--rw SRC:/results"))'
	why -- touch /usr/bin/new
	assert_first '.sensitive and (.remedy | startswith("warning: "))'
}

@test "why: a write to something read-only, or not shared" {
	for_both writes
}

threads() {
	local script='import threading
stop = threading.Event()
try:
    for _ in range(20): threading.Thread(target=stop.wait).start()
finally: stop.set()'
	make_home
	why --pids 4 -- python3 -c "$script"
	assert_status 1
	assert_first '.kind == "limit" and .target == "pids"'
	take_suggestion
	why -- python3 -c "$script"
	assert_success
}

@test "why: a limit on threads" {
	require tool python3
	require controller pids
	for_both threads delegated
}

endings() {
	make_home
	why --memory 16M -- sh -c "cat '$DIR/home'; exec dd if=/dev/zero of=/dev/null bs=32M count=1"
	assert_status 137
	assert_first '.target == "memory" and .reason == "ended"'
	[[ $stderr == *' 1. the command was ended at its limit on memory; raise --memory: try --memory 64M'* ]]
	why --timeout 0.1s -- sleep 1000
	assert_first '.target == "timeout" and (.remedy | endswith("--timeout 1s"))'
	why --output-limit 10 -- yes
	assert_first '.target == "outputLimit"'
	why --open-files 5 -- sh -c 'exec 3</dev/null 4</dev/null; exec cat /dev/null'
	assert_first '.target == "openFiles"'

	# Without --why the report stays as it was.
	judged --timeout 0.1s -- sleep 1000
	assert_report '.denied == []'
	assert_equal "$stderr" ''
}

@test "why: the limit that ended the command comes first" {
	require controller memory
	for_both endings delegated
}

calls() {
	make_home
	why -- unshare -U true
	assert_first '.kind == "syscall" and .target == "unshare" and .remedy == "add --permit namespaces"'
	why -- unshare -m true
	assert_first '.target == "unshare" and .remedy == "no flag allows it"'
	why -- sh -c 'touch /tmp/file; chmod u+s /tmp/file; true'
	assert_first '.target | test("chmod")'
	why -- strace true
	assert_first '.target == "ptrace"'
	take_suggestion
	why -- strace -o /dev/null true
	assert_success
}

@test "why: a refused call, with the permit that allows it" {
	require tool strace
	for_both calls
}

# All addresses here are in the tests' own network namespace, which has no route out.
hosts() {
	local fetch='import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode())'
	make_home
	why -- python3 -c "$fetch" http://packages.test/
	assert_first '.kind == "network" and .target == "packages.test" and .remedy == "add --allow packages.test"'
	why -- python3 -c "$fetch" http://192.0.2.1:8080/
	assert_first '.remedy == "add --allow 192.0.2.1:8080"'
	why --allow other.test -- python3 -c "$fetch" http://packages.test/
	assert_first '.remedy == "add --allow packages.test"'

	why -- python3 -c "$fetch" http://localhost:8124/page
	assert_report '.denied == []'
	why -- python3 -c "$fetch" http://localhost:8123/page
	assert_first '.target == "localhost:8123"'
	take_suggestion
	why -- python3 -c "$fetch" http://localhost:8123/page
	assert_output hello
}

is_serving() {
	: </dev/tcp/127.0.0.1/8123
} 2>/dev/null

@test "why: a blocked host, with or without a rule for another" {
	require tool python3
	mkdir "$WORK/site"
	printf hello >"$WORK/site/page"
	python3 -m http.server -b 127.0.0.1 -d "$WORK/site" 8123 >/dev/null 2>&1 3>&- &
	defer kill "$!"
	wait_for is_serving
	for_both hosts
}

quiet() {
	make_home
	touch "$HOME_DIR/.bashrc" "$HOME_DIR/.profile" "$HOME_DIR/.python_history"
	mkdir "$DIR/project"
	echo 'import json, getpass, socket; getpass.getuser(); socket.getaddrinfo("localhost", 80)' >"$DIR/project/module.py"
	why --ro "$DIR/project" --cwd "$DIR/project" -- bash -lc 'ls -l / /usr >/dev/null; id >/dev/null
		cat /absent 2>/dev/null; python3 -c "import module"; exit 3'
	assert_status 3
	assert_report '.denied == []'
	assert_equal "$stderr" "cleat: the sandbox was not seen to refuse anything, so the cause is probably the command's own"
}

@test "why: routine probing is left out" {
	require tool python3
	for_both quiet
}

credentials() {
	local path
	make_home
	mkdir -p "$HOME_DIR"/{.ssh,.config/app,notes,work,tool/bin,tool/lib}
	echo 'nothing of note' | tee "$HOME_DIR"/{.ssh/config,.config/app/state,notes/private.txt,work/deploy.pem} \
		"$HOME_DIR"/{tool/credentials.toml,tool/bin/run} >/dev/null
	chmod 600 "$HOME_DIR/notes/private.txt"
	echo 'url = https://ada:hunter2@db.example.org' >"$HOME_DIR/plain.txt"
	ln -s .ssh/config "$HOME_DIR/readme"
	mkdir -p "$HOME_DIR"/{app/bin,app/lib,conf}
	echo 'password: hunter2' | tee "$HOME_DIR/conf/database.yml" >"$HOME_DIR/app/lib/data"
	for path in "$HOME_DIR"/{.ssh/config,.ssh,.config/app/state,notes/private.txt,notes,work,plain.txt,readme,tool/bin/run,conf,app/lib/data} \
		"$HOME_DIR" "$DIR/home" /etc/shadow; do
		why -- cat "$path"
		assert_first '.sensitive and (.remedy | startswith("warning: "))'
		[[ $stderr == *' 1. '*'; warning: '* ]]
	done

	# Programs alone need nothing beside them.
	rmdir "$HOME_DIR/tool/lib"
	why -- cat "$HOME_DIR/tool/bin/run"
	assert_first ".remedy == \"add --ro $HOME_DIR/tool/bin\""
}

@test "why: a credential is never suggested without a warning" {
	for_both credentials
}

hostile_names() {
	local name=$'a\e[2Jb\nc\xff\xe2\x80\xae'
	make_home
	touch "$DIR/$name" "$DIR/\$(reboot) x" "$DIR"/file{1..900}
	why -- sh -c 'cat "$0/$(printf "a\033[2Jb\nc\377\342\200\256")" 2>/dev/null' "$DIR"
	assert_first '(.target | endswith("a\\x1b[2Jb\\x0ac\\xff\\xe2\\x80\\xae")) and (.remedy | contains("--ro") | not)'
	[[ $stderr != *$'\e'* && $(wc -l <<<"$stderr") == 2 ]]

	why -- cat "$DIR/\$(reboot) x"
	assert_first ".remedy == \"add --ro '$DIR/\$(reboot) x'\""

	why -- bash -c 'for n in {1..900}; do : <"$0/file$n"; done 2>/dev/null' "$DIR"
	assert_report '.denied | length == 20'
	assert_first '.target | endswith("/file900")'
	[[ $(wc -l <<<"$stderr") == 12 ]]
}

@test "why: what the command chose is escaped, quoted and bounded" {
	LC_ALL=C.UTF-8 for_both hostile_names
}

only_watches() {
	local script='cd /tmp; mkdir folder; touch file
		for path in "$0/there" "$0/absent"; do cat "$path"; stat -c %s "$path"; ls "$path"; done
		chmod g+s folder file; chmod u+s folder; chmod g+s /proc/self/../../tmp/folder; stat -c %a folder file
		unshare -U true; cat /proc/self/limits; env; echo /proc/[0-9]*; ls /proc/self/fd /dev /run
		grep -i -e ^cap -e seccomp -e tracer /proc/self/status' plain
	make_home
	touch "$DIR/there"
	box -- sh -c "exec 2>&1; $script" "$DIR"
	plain=$output
	why -- sh -c "exec 2>&1; $script" "$DIR"
	assert_output "$plain"
	[[ $output == *$'2755\n644'* ]]
	assert_report "[.denied[].target | select(startswith(\"$DIR\"))] == [\"$DIR/there\"]"
}

@test "why: the command gets the same answers, whether or not the host has the path" {
	for_both only_watches
}

# A listener's calls fail with EINTR when a handler without SA_RESTART, such as dash's for SIGCHLD, gets a signal.
signals() {
	make_home
	why -- python3 -c 'import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
for _ in range(3000): os.stat("/usr")
signal.setitimer(signal.ITIMER_REAL, 0)
child = os.fork()
if not child:
    os.kill(os.getpid(), signal.SIGSTOP)
    os.kill(1, signal.SIGSTOP)
    os.abort()
print(os.WSTOPSIG(os.waitpid(child, os.WUNTRACED)[1]))
os.kill(child, signal.SIGCONT)
print(os.WTERMSIG(os.waitpid(child, 0)[1]))'
	assert_success
	assert_output $'19\n6'
}

@test "why: signals interrupt no call, and stop and end processes as usual" {
	require tool python3
	for_both signals
}

@test "why: a maze of links costs cleat little memory" {
	require tool python3
	require no_sanitizer
	(ulimit -v 200000 && cleat sandbox --why --report "$WORK/report" -- python3 -c 'import os
for _ in range(14):
    os.mkdir("d" * 250)
    os.chdir("d" * 250)
os.mkdir("x")
for n in range(39): os.symlink("x/../" * 800 + str(n + 1), str(n))
for n in range(20): os.path.exists("0")')
	assert_report '.exitCode == 0 and .denied == []'
}

kept() {
	make_home
	touch "$DIR/one" "$DIR/two"
	keep
	inside --why -- true
	assert_status 125
	assert_equal "$stderr" 'cleat: --why: this sandbox is not watched; give it when the sandbox is made, as with --keep'
	close_kept

	keep --why
	judged_inside -- cat "$DIR/one"
	assert_report "[.denied[].target] == [\"$DIR/one\"]"
	[[ $stderr == *" 1. $DIR/one is not shared; add --ro $DIR/one"* ]]
	judged_inside --why --timeout 1s -- sh -c 'cat "$0"; sleep 1000' "$DIR/two"
	assert_report "[.denied[].target] == [\"timeout\", \"$DIR/two\"]"
	judged_inside --why=false -- cat "$DIR/one"
	assert_report '.denied == []'
	install -D /bin/true "$HOME_DIR/tool/bin/mine"
	inside -- mine
	assert_status 127
	[[ $stderr == *"add --ro $HOME_DIR/tool/bin --env PATH" ]]
	run_cleat exec dev cat /etc/passwd
	assert_success

	# With no watcher the calls fail; none is let through, and none waits.
	kill -KILL "$(pgrep -P "$KEEPER" cleat-why)"
	judged_inside -- true
	[[ $status != 0 ]]
	close_kept
}

@test "why: each command of a kept sandbox gets its own list" {
	for_both kept
}

has_no_watcher() {
	! pgrep -x cleat-why >/dev/null
}

@test "why: the watcher is not root, is there only with the flag, and ends with cleat" {
	keep
	has_no_watcher
	close_kept
	keep --why
	watcher=$(pgrep -x cleat-why)
	assert_equal "$(ps -o uid= "$watcher")" "$(ps -o uid= "$INIT")"
	assert_equal "$(readlink "/proc/$watcher/ns/mnt")" "$(readlink "/proc/$INIT/ns/mnt")"
	grep -qx $'CapPrm:\t0000000000080000' "/proc/$watcher/status"
	kill -KILL "$KEEPER"
	wait_gone "$watcher"
	run_cleat delete --force dev
}
