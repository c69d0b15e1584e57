#!/usr/bin/env bats
# Installs the last commit in each documented way, and runs a container with the result alone.
# The builds are unoptimised: they check the packaging, not the code again.

load helpers
load podman

setup_file() {
	[[ -e $CHECKOUT/.git ]] || return 0
	mount -m --bind /var/lib/dpkg "$WORK/dpkg"
	host_setup
	mkdir /var/lib/dpkg
	overlay /var/lib/dpkg "$WORK/dpkg"
	rm -f /etc/dpkg/dpkg.cfg.d/* # small systems leave manual pages out
	podman_setup 4 root

	git config --global safe.directory '*'
	git clone -q "file://$CHECKOUT" "$WORK/clone"
	cd "$WORK/clone" || return
	COMMIT=$(git rev-parse --short=12 HEAD)
	export COMMIT
	./autogen.sh
	./configure CFLAGS=-O0
	make dist
	mv cleat-*.tar.gz "$WORK/cleat.tar.gz"
}

setup() {
	[[ -e $CHECKOUT/.git ]] || skip "needs a git checkout"
}

unpack_tarball() {
	mkdir "$BATS_TEST_TMPDIR/source"
	cd "$BATS_TEST_TMPDIR/source" || return
	tar -xf "$WORK/cleat.tar.gz" --strip-components 1
}

# runs_container PROGRAM: with the source tree gone.
runs_container() {
	local source=$PWD
	cd / && mv "$source" "$source.away"
	mentions "commit: $COMMIT" "$1" --version
	podman_load_image
	prints "$1" podman info -f '{{.Host.OCIRuntime.Path}}'
	prints "hello from 1" podman run --rm "$IMAGE" sh -c 'echo hello from $$'
	mv "$source.away" "$source" && cd "$source" || return
}

# Builds the C example against the installed library, which has to find the installed program by itself.
runs_example() {
	local flags
	read -ra flags < <(pkg-config --cflags --libs cleat)
	gcc -o "$BATS_TEST_TMPDIR/run-script" contrib/examples/run-script.c "${flags[@]}"
	prints 42 env PATH=/nonexistent "$BATS_TEST_TMPDIR/run-script" 'echo $((6 * 7))'
}

@test "a clone of a git URL installs and runs a container" {
	cd "$WORK/clone"
	make -j"$(nproc)" install
	runs_container /usr/local/bin/cleat
	ldconfig
	runs_example
	make uninstall
	refute test -e /usr/local/bin/cleat
	# /usr/local/lib/cleat has the microVM's kernel, which is from install-deps.
	prints "" find /usr/local/{include,lib,libexec} -maxdepth 2 -name '*cleat*' ! -type d
}

@test "the tarball of make dist installs and runs a container" {
	unpack_tarball
	./configure CFLAGS=-O0
	make -j"$(nproc)" install
	runs_container /usr/local/bin/cleat
	make uninstall
}

@test "the Debian packages install, run a container and the library's example, and go away" {
	unpack_tarball
	cp -r contrib/debian .
	DEB_BUILD_OPTIONS="noopt nocheck noautodbgsym" DEB_CFLAGS_STRIP=-g dpkg-buildpackage -b --no-sign
	dpkg -i ../cleat_*.deb
	cp /usr/share/cleat/podman/50-cleat.conf /etc/containers/containers.conf.d/
	runs_container /usr/bin/cleat
	mentions "cleat version $(dpkg-query -Wf '${Version}' cleat)" cleat --version
	mentions .TH zcat /usr/share/man/man1/cleat.1.gz
	mentions cleat bash -c '. /usr/share/bash-completion/completions/cleat && complete -p cleat'
	dpkg -i ../libcleat{1,-dev}_*.deb
	runs_example
	mentions /libcleat.a dpkg -L libcleat-dev
	mentions /libcleat.so.1 dpkg -L libcleat1
	dpkg --purge cleat libcleat1 libcleat-dev
	refute test -e /usr/bin/cleat
	refute pkg-config --exists cleat
}

@test "packaging: nothing is left" {
	nothing_left "$STATE_ROOT"
}
