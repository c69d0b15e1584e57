# Real clients, with no proxy variable.
# shellcheck shell=bash disable=SC2016,SC2030,SC2031,SC2154,SC2317 # scripts for the sandbox; the harness calls and sets these

load helpers

# Node.js has its own list of authorities, to which this adds the system's.
NODE=(--env NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt)

publish_wheel() {
	mkdir -p "$WORK/wheel/hello-1.0.dist-info" "$WORLD/www/simple/hello"
	cd "$WORK/wheel" || return
	echo 'print("hello from pip")' >hello.py
	printf '%s\n' 'Metadata-Version: 2.1' 'Name: hello' 'Version: 1.0' >hello-1.0.dist-info/METADATA
	printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >hello-1.0.dist-info/WHEEL
	: >hello-1.0.dist-info/RECORD
	/usr/bin/python3 -m zipfile -c "$WORLD/www/hello-1.0-py3-none-any.whl" ./*
	echo '<a href="https://files.example.test/hello-1.0-py3-none-any.whl">hello</a>' >"$WORLD/www/simple/hello/index.html"
}

publish_tarball() {
	mkdir -p "$WORK/package" "$WORLD/www/npm"
	echo '{"name": "hello", "version": "1.0.0"}' >"$WORK/package/package.json"
	echo 'console.log("hello from npm")' >"$WORK/package/index.js"
	tar -czf "$WORLD/www/hello.tgz" -C "$WORK" package
	jq '{name, "dist-tags": {latest: .version},
		versions: {(.version): (. + {dist: {tarball: "https://files.example.test/hello.tgz"}})}}' \
		"$WORK/package/package.json" >"$WORLD/www/npm/hello"
}

publish_repository() {
	git init -q "$WORK/source"
	echo 'hello from git' >"$WORK/source/README"
	git -C "$WORK/source" add README
	git -C "$WORK/source" -c user.name=tester -c user.email=tester@a.test commit -qm Begin
	git clone -q --bare --no-hardlinks "$WORK/source" "$1"
	git -C "$1" update-server-info
}

@test "clients: the sandbox has no proxy variable" {
	box --allow a.test --upstream-proxy http://203.0.113.3:3128 -- env
	assert_success
	refute grep -i proxy <<<"$output"
}

@test "clients: curl, also through the proxy, whose reason it shows" {
	require tool curl
	check() {
		box --allow a.test -- curl -sS -w '\n' https://a.test http://a.test
		assert_output 203.0.113.2:{443,80}
		box --allow a.test -- curl -sS -x proxy.cleat.internal:3128 https://a.test
		assert_output 203.0.113.2:443
		box --allow a.test -- curl -sSi -x proxy.cleat.internal:3128 https://b.test
		assert_failure
		assert_output_has 'HTTP/1.1 403' '--allow b.test' 'X-Cleat-Reason: not-allowed'
	}
	for_both check
}

@test "clients: Python's urllib and Node's fetch" {
	require tool node
	check() {
		box --allow a.test -- python3 -c 'import urllib.request as r; print(r.urlopen("https://a.test").read().decode())'
		assert_output 203.0.113.2:443
		judged --allow a.test "${NODE[@]}" -- node --input-type=module -e '
			for (const url of ["https://a.test", "http://a.test", "https://b.test"])
				console.log(await fetch(url).then(answer => answer.text(), error => error.cause.code))'
		assert_output 203.0.113.2:{443,80} ENOTFOUND
		assert_denied 'not-allowed b.test'
	}
	for_both check
}

@test "clients: pip installs from an index and its file host, and the report names the one that is missing" {
	require tool /usr/bin/pip
	publish_wheel
	local install='pip install -q --disable-pip-version-check --retries 0 --index-url https://pypi.example.test/simple \
		--target /tmp/site hello && cd /tmp/site && python3 -m hello'
	check() {
		judged --allow pypi.example.test --allow files.example.test -- sh -c "$install"
		assert_output 'hello from pip'
		assert_denied
	}
	for_both check
	judged --allow pypi.example.test -- sh -c "$install"
	assert_failure
	assert_denied 'not-allowed files.example.test'
}

@test "clients: npm installs from a registry, and from nowhere else" {
	require tool npm
	publish_tarball
	local install='cd /tmp && npm install --silent --no-audit --no-update-notifier --fetch-retries 0 \
		--registry https://npm.example.test/npm hello && node -e "require(\"hello\")"'
	check() {
		judged --allow '*.example.test' "${NODE[@]}" -- sh -c "$install"
		assert_output 'hello from npm'
		assert_denied
	}
	for_both check
	judged --allow npm.example.test "${NODE[@]}" -- sh -c "$install"
	assert_failure
	assert_denied 'not-allowed files.example.test'
}

@test "clients: git clones over HTTPS, and from nowhere else" {
	require tool git
	publish_repository "$WORLD/www/hello.git"
	check() {
		judged --allow a.test -- sh -c 'cd /tmp; git clone -q https://a.test/hello.git && cat hello/README
			git clone -q https://b.test/hello.git other'
		assert_failure
		assert_output 'hello from git'
		assert_denied 'not-allowed b.test'
	}
	for_both check
}

@test "clients: git clones over ssh, if the rule has its port" {
	require tool git ssh dropbear
	# The account has no password. It exists only in this namespace's /etc, and its server only on the far machine.
	publish_repository "$WORLD/hello.git"
	chown -R 61001 "$WORLD/hello.git"
	echo "git::61001:61001::$WORLD:/bin/sh" >>/etc/passwd
	dropbearkey -t ed25519 -f "$WORK/host-key" &>/dev/null
	background nsenter --target "$FAR" --net dropbear -F -E -B -w -r "$WORK/host-key" -P "$WORK/pid" -p 22 2>/dev/null
	wait_for far_listens_on 22
	local clone='cd /tmp; git -c core.sshCommand="ssh -q -o StrictHostKeyChecking=no" clone -q git@a.test:hello.git &&
		cat hello/README'
	check() {
		judged --allow a.test -- sh -c "$clone"
		assert_failure
		assert_denied 'not-allowed a.test:22'
		judged --allow "$(suggested_rule a.test:22)" -- sh -c "$clone"
		assert_output 'hello from git'
		assert_denied
	}
	for_both check
}
