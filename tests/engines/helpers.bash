# shellcheck shell=bash
# What every engine suite needs: a private host with the engines and cleat installed, a busybox
# image, and the check that nothing is left. Each file runs in namespaces of its own (tests/run).

bats_require_minimum_version 1.5.0
load ../integration/assert

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/../..")
ENGINE_CACHE=${ENGINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/cleat/engines}
WORK=/run/engines
IMAGE=localhost/busybox:1
# A shell that says when it is ready, and answers SIGTERM with "stopping" and status 42.
export SERVE='trap "echo stopping; exit 42" TERM; echo ready; sleep inf & wait'
# A script that says whether the cgroup lets /dev/probe be read, and written. Give that node the major number 60,
# which is kept free of drivers.
PROBE_DEVICE='say() { case $1 in *"not permitted") echo denied ;; *"No such device"*) echo allowed ;; *) echo "$1" ;; esac; }
	echo $(say "$( (true </dev/probe) 2>&1)") $(say "$( (true >/dev/probe) 2>&1)")'
export CHECKOUT ENGINE_CACHE IMAGE

# prints EXPECTED COMMAND...: the command succeeds with this output, ignoring a terminal's \r.
prints() {
	local text
	text=$("${@:2}") || fail "status $?, output: $text" || return
	assert_equal "${text//$'\r'/}" "$1"
}

# mentions PART COMMAND...
mentions() {
	local text
	text=$("${@:2}") || fail "status $?, output: $text" || return
	[[ ${text//$'\r'/} == *"$1"* ]] || fail "expected to find: $1" "in: $text"
}

# eventually COMMAND...: repeats it until it succeeds.
eventually() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-120}))
	until "$@" &>/dev/null; do
		if ((SECONDS > deadline)); then
			echo "timed out waiting for: $*" >&2
			"$@"
			return
		fi
		sleep 0.1
	done
}

# on_terminal COMMAND...: for clients that insist on one. Their input stays open and silent.
on_terminal() {
	[[ -p $WORK/silence ]] || mkfifo "$WORK/silence"
	SHELL=/bin/bash script -qec "${*@Q}" /dev/null <>"$WORK/silence"
}

# cgroup_file PID CONTROLLER V1-FILE V2-FILE: the value that the kernel applies to a process.
cgroup_file() {
	if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
		cat "/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$1/cgroup")/$4"
	else
		cat "/sys/fs/cgroup/$2$(sed -En "s/^[0-9]+:(.*,)?$2(,.*)?://p" "/proc/$1/cgroup")/$3"
	fi
}

memory_limit() {
	cgroup_file "$1" memory memory.limit_in_bytes memory.max
}

is_frozen() {
	[[ $(cgroup_file "$1" freezer freezer.state cgroup.events) == @(FROZEN|*"frozen 1"*) ]]
}

# mounts_propagate EXEC...: for a container that may mount, and has /srv as a shared volume on /volume.
# EXEC runs a command in it.
mounts_propagate() {
	"$@" sh -c 'mount -t tmpfs tmpfs /volume && echo from the container >/volume/file'
	prints "from the container" cat /srv/file
	"$@" umount -l /volume # lazily, as an engine may be measuring every filesystem just then
	refute mountpoint -q /srv
	mount -t tmpfs tmpfs /srv
	echo "from the host" >/srv/file
	prints "from the host" "$@" cat /volume/file
	umount -l /srv
	prints gone "$@" sh -c 'test -e /volume/file || echo gone'
	# The container's other mounts stay its own.
	refute grep -E '[0-9a-f]{64}/(rootfs|merged)/' <(findmnt -rno TARGET)
}

# is_privileged EXEC...: only looks, as such a container could change the real machine.
is_privileged() {
	local held possible known=$(((1 << 38) - 1)) # Docker 20.10 knows the first 38 capabilities
	held=$("$@" awk '/^CapEff:/ { print "0x" $2 }' /proc/self/status)
	possible=$(awk '/^CapBnd:/ { print "0x" $2 }' /proc/self/status)
	assert_equal $((held & known)) $((possible & known))
	prints $'Seccomp:\t0' "$@" grep Seccomp: /proc/self/status
	# Nothing in /proc is masked or read-only.
	prints $'/proc rw\n/sys rw' "$@" awk '$2 ~ "^/(proc|sys$)" { print $2, substr($4, 1, 2) }' /proc/self/mounts
	prints "$(stat -c '%F %t:%T' /dev/kmsg)" "$@" stat -c '%F %t:%T' /dev/kmsg
	prints "allowed allowed" "$@" sh -c "mknod /dev/probe c 60 0 && $PROBE_DEVICE"
}

# overlay DIR [LAYER...]: later writes to DIR stay in memory.
overlay() {
	local dir=$1 scratch=$WORK/overlay$1 IFS=:
	mkdir -p "$scratch"/{upper,work}
	mount -t overlay overlay -o "lowerdir=${*:2},upperdir=$scratch/upper,workdir=$scratch/work" "$dir"
}

# Engines load policy into any LSM that they find.
host_hide_lsms() {
	local lsm
	for lsm in /sys/kernel/security /sys/fs/selinux; do
		! mountpoint -q "$lsm" || umount "$lsm"
	done
}

# dockerd and kubelet tune the whole machine when they can.
host_protect_sysctls() {
	mount -o remount,bind,ro /sys
	mount --bind /proc/sys/net /proc/sys/net
	mount --rbind /proc/sys /proc/sys
	mount -o remount,bind,ro /proc/sys
}

# Shares every mount, as systemd does, but only within this namespace. Afterwards /srv is a folder on the
# root mount. That is the real machine's disk, so a test may mount on /srv but not write to it.
host_share_mounts() {
	! mountpoint -q /srv || umount --lazy /srv
	mount --make-rshared /
	prints / findmnt -no TARGET --target /srv
}

# Lays Debian's engines over this mount namespace, and removes every runtime from it so that no
# engine can pass a test by falling back on one.
host_setup() {
	local dir
	[[ ${TEST_ISOLATED:-} ]] || fail "run this file with tests/run" || return
	[[ -e $ENGINE_CACHE/kubernetes/.recipe ]] || fail "run tests/engines/install first" || return
	host_hide_lsms
	for dir in /dev/shm /var/lib /var/log /var/cache; do
		mount -t tmpfs -o mode=755 tmpfs "$dir"
	done
	chmod 1777 /dev/shm
	mkdir -p "$WORK"/{logs,home,daemons} "$WORK/tmp"
	chmod 1777 "$WORK/tmp"
	cp "${CLEAT:?names the runtime to test}" "$WORK/cleat"
	overlay /usr "$ENGINE_CACHE/debian/usr" /usr
	overlay /etc /etc "$ENGINE_CACHE/debian/etc"
	rm -rf /usr/{,local/}{,s}bin/{cleat,runc,crun} /etc/{containers,containerd,docker,cni}
	cp -r "$ENGINE_CACHE"/debian/etc/{containers,containerd,cni} /etc/
	ln -sf xtables-nft-multi /usr/sbin/iptables
	ln -sf xtables-nft-multi /usr/sbin/ip6tables
	ip link set lo up
	# Debian's programs come first, whatever else the host has.
	export PATH=$WORK/bin:/usr/sbin:/usr/bin:/usr/local/bin:$PATH HOME=$WORK/home TMPDIR=$WORK/tmp
	unset XDG_{RUNTIME_DIR,CONFIG_HOME,DATA_HOME} DOCKER_{HOST,CONTEXT} {http,https,HTTP,HTTPS}_{proxy,PROXY}
	mkdir "$WORK/bin"
	image_build
	ps -e -o pid= | tr -d ' ' >"$WORK/processes"
}

cleat_install() {
	install "$WORK/cleat" /usr/local/bin/cleat
}

# Writes $IMAGE to $WORK/image.tar, in the format of `docker save`, which every engine reads.
image_build() (
	mkdir -p "$WORK"/image/root/{bin,etc,tmp,seeded}
	cd "$WORK/image" || return
	cp /bin/busybox root/bin/
	chroot root /bin/busybox --install -s /bin
	chmod 1777 root/tmp
	printf '%s\n' root:x:0:0::/root:/bin/sh app:x:1234:1234::/home/app:/bin/sh >root/etc/passwd
	printf '%s\n' root:x:0: app:x:1234: >root/etc/group
	echo "from the image" >root/seeded/file
	tar -C root -cf layer.tar .
	jq -n --arg arch "$(dpkg --print-architecture)" --arg id "sha256:$(sha256sum <layer.tar | cut -c -64)" \
		'{architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$id]}, history: [{}],
		config: {Env: ["PATH=/bin"], Cmd: ["sleep", "inf"]}}' >config.json
	jq -n '[{Config: "config.json", RepoTags: [env.IMAGE], Layers: ["layer.tar"]}]' >manifest.json
	tar -cf ../image.tar manifest.json config.json layer.tar
)

# daemon_start COMMAND...
daemon_start() {
	# It closes the descriptors on which bats would wait.
	start-stop-daemon --start --background --chdir "$WORK" --output "$WORK/logs/$1" \
		--make-pidfile --pidfile "$WORK/daemons/$1" --startas "$(command -v "$1")" -- "${@:2}"
}

# A zombie does not count: its other threads may still run.
has_exited() {
	[[ ! -e /proc/$1 ]]
}

# daemon_stop NAME [SIGNAL]
daemon_stop() {
	local pid
	pid=$(<"$WORK/daemons/$1")
	kill -"${2:-TERM}" "$pid"
	eventually has_exited "$pid"
}

# For teardown, whose output shows only if the test has failed.
daemon_logs() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || tail -n 10 "$WORK"/logs/* | cut -c -400
}

# Processes that began after host_setup, other than the test's own.
stray_processes() {
	ps -e -o pid=,ppid=,stat=,args= | awk -v test=$$ '
		NR == FNR { old[$1]; next }
		{ parent[$1] = $2; if ($3 !~ /^Z/) line[$1] = $0 }
		END {
			for (pid in line) {
				for (up = pid; up in parent && up != test; up = parent[up]);
				if (up != test && !(pid in old))
					print line[pid]
			}
		}' "$WORK/processes" -
}

# Engines name a container's cgroup and mounts after its id: 64 hex digits, or "test-*" with ctr.
stray_objects() {
	local id='[0-9a-f]{64}|/test-'
	find /sys/fs/cgroup -type d | grep -E "$id"
	findmnt -rno TARGET | grep -E "$id"
	true
}

# nothing_left STATE-ROOT...: each root has to exist, which shows that the engine used cleat.
nothing_left() {
	eventually prints '' stray_processes
	prints '' stray_objects
	prints '' find "$@" -mindepth 1 -maxdepth 1 ! -name '.@seccomp-*'
}
