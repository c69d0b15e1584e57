# shellcheck shell=bash
# Starts a Kubernetes cluster of one node. Call after host_setup.

NODE_IP=10.99.0.1 # the API server refuses to advertise 127.0.0.1
# Over WebSocket, kubectl 1.34 starts to read before it has made its streams, and discards what comes early.
export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=false

# kubelet sets these for the whole machine and exits if it cannot, so it gets plain files instead.
node_cover_sysctls() {
	local pair
	for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
		kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
		echo "${pair#*=}" >"$WORK/${pair##*/}"
		mount --bind "$WORK/${pair##*/}" "/proc/sys/${pair%=*}"
	done
}

node_write_credentials() {
	local token
	token=$(openssl rand -hex 16)
	echo "$token,admin,1,system:masters" >"$WORK/tokens"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=node \
		-addext "subjectAltName=IP:127.0.0.1,IP:$NODE_IP" -keyout "$WORK/key" -out "$WORK/crt"
	openssl pkey -in "$WORK/key" -pubout -out "$WORK/pub"
	export KUBECONFIG=$WORK/kubeconfig
	cat >"$KUBECONFIG" <<-END
		apiVersion: v1
		kind: Config
		clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: crt}}]
		users: [{name: test, user: {token: "$token"}}]
		contexts: [{name: test, context: {cluster: test, user: test}}]
		current-context: test
	END
}

# node_configure_containerd 1|2: containerd's own default configuration with the snippet appended.
node_configure_containerd() {
	local defaults
	defaults=$(containerd config default)
	{
		sed -E -e "s|^( *sandbox(_image)? = ).*|\1'$IMAGE'|" -e 's|/opt/cni/bin|/usr/lib/cni|' \
			-e "s|/opt/containerd|$WORK/opt|" -e "s|/opt/nri|$WORK/opt|" \
			-e 's/(restrict_oom_score_adj|disable_apparmor) = false/\1 = true/' <<<"$defaults"
		# There is no systemd here.
		sed 's/^SystemdCgroup = true/SystemdCgroup = false/' "$CHECKOUT/contrib/containerd/config-version$(($1 + 1)).toml"
	} >/etc/containerd/config.toml
	rm /etc/cni/net.d/*
	echo '{"cniVersion": "0.4.0", "name": "test", "plugins": [{"type": "bridge", "isGateway": true,
		"ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}' >/etc/cni/net.d/test.conflist
}

node_configure_kubelet() {
	cat >"$WORK/kubelet.yaml" <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		address: $NODE_IP
		tlsCertFile: crt
		tlsPrivateKeyFile: key
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		resolvConf: ""
		oomScoreAdj: 0
		failSwapOn: false
		makeIPTablesUtilChains: false
		imageGCHighThresholdPercent: 100
		evictionHard: {memory.available: 50Mi}
	END
}

# node_start 1|2: on that containerd. Pods name their node, which spares a scheduler and controllers.
node_start() {
	PATH=$PATH:$ENGINE_CACHE/kubernetes/bin
	host_protect_sysctls
	node_cover_sysctls
	host_share_mounts
	hostname node
	ip address add "$NODE_IP/32" dev lo
	node_write_credentials
	daemon_start etcd --data-dir etcd
	# The API server gives up on etcd after 20 seconds.
	eventually busybox wget -qO- 127.0.0.1:2379/health
	daemon_start kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
		--advertise-address "$NODE_IP" --service-cluster-ip-range 10.96.0.0/24 --token-auth-file tokens \
		--tls-cert-file crt --tls-private-key-file key --service-account-issuer https://node \
		--service-account-key-file pub --service-account-signing-key-file key \
		--kubelet-preferred-address-types InternalIP --disable-admission-plugins ServiceAccount --allow-privileged
	containerd_select "$1"
	node_configure_containerd "$1"
	containerd_start
	ctr -n k8s.io image import "$WORK/image.tar"
	node_configure_kubelet
	eventually kubectl get --raw /readyz
	kubectl create -f "$CHECKOUT/contrib/kubernetes/runtimeclass.yaml"
	daemon_start kubelet --config kubelet.yaml --kubeconfig kubeconfig --node-ip "$NODE_IP"
	kubectl wait --for create --timeout 120s node/node
	kubectl wait --for condition=Ready --timeout 120s node/node
}

node_stop() {
	daemon_stop kubelet
	daemon_stop containerd
	# The API server takes long to drain, and nothing needs its data.
	daemon_stop kube-apiserver KILL
	daemon_stop etcd KILL
}
