#!/usr/bin/env bats

load helpers
load containerd

dockerd_start() {
	daemon_start dockerd --containerd /run/containerd/containerd.sock --iptables=false --oom-score-adjust=0 "$@"
	eventually docker version
}

setup_file() {
	host_setup
	host_protect_sysctls
	cleat_install
	install -D "$CHECKOUT/contrib/docker/daemon.json" /etc/docker/daemon.json
	ln -s /bin/false "$WORK/bin/runc" # dockerd does not start without one
	containerd_start
	dockerd_start
	docker load -q -i "$WORK/image.tar"
}

teardown() {
	daemon_logs
}

@test "docker: daemon.json makes cleat the default, and Docker reads its version" {
	prints cleat docker info -f '{{.DefaultRuntime}}'
	prints "$(cleat --version | awk 'NR == 1 { print $3 }')" \
		docker version -f '{{range .Server.Components}}{{if eq .Name "cleat"}}{{.Version}}{{end}}{{end}}'
}

@test "docker: run passes input, a terminal and the status" {
	run -7 --separate-stderr docker run --rm -i --network none "$IMAGE" sh -c 'tr a-z A-Z; exit 7' <<<hello
	assert_output HELLO
	prints /dev/pts/0 docker run --rm -t --network none --init --read-only "$IMAGE" tty
	run -127 docker run --rm --network none "$IMAGE" missing
	run -126 docker run --rm --network none "$IMAGE" /etc/passwd
}

@test "docker: the prestart hook connects containers to the bridge" {
	docker run -d --name web -p 127.0.0.1:8080:80 "$IMAGE" httpd -f -h /seeded
	eventually prints "from the image" busybox wget -qO- 127.0.0.1:8080/file
	address=$(docker inspect -f '{{.NetworkSettings.IPAddress}}' web)
	prints "from the image" docker run --rm "$IMAGE" wget -qO- "$address/file"
	docker rm -f web
}

@test "docker: exec, update, top, pause and stop" {
	docker run -d --name job --network none --memory 64m --pids-limit 50 "$IMAGE" sh -c "$SERVE"
	eventually prints ready docker logs job
	pid=$(docker inspect -f '{{.State.Pid}}' job)
	prints "1234 /home/app" docker exec -u app job sh -c 'echo $(id -u) $HOME'
	# An update carries a zero for every limit that is to stay as it is.
	docker update --cpus 0.5 job
	mentions 50000 cgroup_file "$pid" cpu cpu.cfs_quota_us cpu.max
	prints $((64 << 20)) memory_limit "$pid"
	prints 50 cgroup_file "$pid" pids pids.max pids.max
	docker update --memory 256m --memory-swap 256m job
	prints $((256 << 20)) memory_limit "$pid"
	mentions "sleep inf" docker top job
	docker pause job
	is_frozen "$pid"
	docker stop -t 100 job
	prints 42 docker wait job
	prints $'ready\nstopping' docker logs job
	docker rm job
}

@test "docker: BuildKit builds with cleat under the name runc" {
	ln -sf /usr/local/bin/cleat "$WORK/bin/runc"
	mkdir "$WORK/context"
	printf '%s\n' "FROM $IMAGE" 'RUN echo built as $$ >/built' >"$WORK/context/Dockerfile"
	DOCKER_BUILDKIT=1 docker build -t built "$WORK/context"
	prints "built as 1" docker run --rm --network none built cat /built
	printf '%s\n' "FROM $IMAGE" 'RUN exit 9' >"$WORK/context/Dockerfile"
	DOCKER_BUILDKIT=1 run ! docker build "$WORK/context"
	assert_output_has "exit code: 9"
	ln -sf /bin/false "$WORK/bin/runc"
}

@test "docker: --add-runtime offers cleat beside the default" {
	daemon_stop dockerd
	rm /etc/docker/daemon.json
	dockerd_start --add-runtime cleat=/usr/local/bin/cleat
	prints hello docker run --rm --runtime cleat --network none "$IMAGE" echo hello
}

@test "docker: nothing is left" {
	daemon_stop dockerd
	daemon_stop containerd
	nothing_left /run/docker/runtime-runc/moby
}
