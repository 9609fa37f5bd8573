# shellcheck shell=bash
# Shared by the scripts: where things live, and how Debian packages are installed.

FEDRECO_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Outside the checkout, so that executables keep working when it is deleted.
FEDRECO_DEPS=${FEDRECO_DEPS:-${XDG_DATA_HOME:-$HOME/.local/share}/fedreco/deps}
FEDRECO_CACHE=${FEDRECO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fedreco}
export FEDRECO_ROOT FEDRECO_DEPS FEDRECO_CACHE

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# install_packages NAME...: installs those that are missing. Other systems bring their own.
install_packages() {
  command -v apt-get > /dev/null || return 0
  local name missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for name in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2> /dev/null | head -1) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo > /dev/null || die "ask an administrator to install: ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" apt-get -qq install -y --no-install-recommends "${missing[@]}" > /dev/null
}

# newer_apt TOOL ARG...: apt-get or apt-cache on a private index of Debian's newer suites, from this machine's mirror.
newer_apt() {
  local state=$FEDRECO_DEPS/apt
  "$1" -o Dir::Etc::SourceList="$state/list" -o Dir::Etc::SourceParts="$state/parts" \
    -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state/cache" -o Dir::State::Status="$state/status" \
    -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands the field
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
    awk '$2 !~ /-/ && $1 ~ /debian/ && !found++ {print $1}'
}

update_newer_suites() {
  local state=$FEDRECO_DEPS/apt mirror suite
  command -v apt-get > /dev/null || die "this is not Debian: install Kokkos and Kokkos Kernels 4.7 or later (docs/building.md)"
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt has no Debian mirror to take Kokkos from: install Kokkos 4.7 or later (docs/building.md)"
  mkdir -p "$state"/{lists/partial,cache,parts}
  : > "$state/status"
  for suite in sid experimental; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done > "$state/list"
  newer_apt apt-get -qq update
}

# unpack_newer FOLDER PACKAGE...: unpacks packages of the newer suites; nothing is installed on the system.
unpack_newer() {
  local folder=$1 downloads deb
  downloads=$(mktemp -d)
  (cd "$downloads" && newer_apt apt-get -qq download "${@:2}")
  mkdir -p "$folder"
  for deb in "$downloads"/*.deb; do dpkg -x "$deb" "$folder"; done
  rm -r "$downloads"
}
