# Unpacks packaged programs into the folder $cache, without installing them or starting a service.
# Needs apt, patchelf and micromamba, and a caller with `set -euo pipefail`.
# shellcheck shell=bash disable=SC2154 # the caller sets cache

# debian_unpack SUITE DIR PACKAGE...: unpacks the packages and all they depend on, from apt's Debian mirror.
debian_unpack() {
	local suite=$1 dir=$2 work=$2/.apt mirror package name
	shift 2
	mkdir -p "$work"/{lists,archives}/partial "$dir/.files" "$dir"/usr/{bin,sbin,lib,lib64}
	ln -s usr/{bin,sbin,lib,lib64} "$dir/"
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
	if [[ -z $mirror ]]; then
		echo "$0: apt knows no Debian mirror; run apt-get update" >&2
		return 1
	fi
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
		>"$work/sources.list"
	local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=/dev/null
		-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o Dir::State::status=/dev/null
		-o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true -o Acquire::Retries=3)
	"${apt[@]}" --error-on=any update
	"${apt[@]}" install --download-only --no-install-recommends "$@"
	for package in "$work"/archives/*.deb; do
		name=${package##*/}
		dpkg-deb --fsys-tarfile "$package" | tar -xv --keep-directory-symlink -C "$dir" >"$dir/.files/${name%%_*}"
	done
	rm -r "$work"
}

# The tests lay this tree over the host's /usr, so it has to be of the host's release.
fetch_debian() {
	# shellcheck source=/dev/null
	debian_unpack "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$@"
}

# Programs from Debian unstable need its C library. So DIR/programs gets a copy of each program in the named
# packages, patched to use the loader and the libraries in DIR.
fetch_unstable() {
	local dir=$1 package path interpreter loader
	debian_unpack sid "$@"
	mkdir "$dir/programs"
	for package in "${@:2}"; do
		while read -r path; do
			cp -L "$dir/$path" "$dir/programs/"
			# Scripts and static programs run as they are.
			interpreter=$(patchelf --print-interpreter "$dir/$path" 2>/dev/null) || continue
			loader=$(realpath "$dir$interpreter")
			patchelf --set-interpreter "$loader" --force-rpath --set-rpath "${loader%/*}" "$dir/programs/${path##*/}"
		done < <(grep -E '^./usr/(s?bin|libexec)/.*[^/]$' "$dir/.files/$package")
	done
}

fetch_conda() {
	micromamba create -qy --override-channels -c conda-forge -p "$@"
}

fetch_npm() {
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$@"
}

# part NAME FETCHER PACKAGE...: fills $cache/NAME, unless it is up to date.
part() (
	local dir=$cache/$1 fetcher=$2 recipe
	shift 2
	mkdir -p "$cache"
	exec 9>"$dir.lock"
	flock 9
	recipe="$* $(declare -f "$fetcher" debian_unpack | sha256sum)"
	[[ -f $dir/.recipe && $(<"$dir/.recipe") == "$recipe" ]] && return
	echo "unpacking $* into $dir"
	rm -rf "$dir"
	"$fetcher" "$dir" "$@"
	echo "$recipe" >"$dir/.recipe"
)
