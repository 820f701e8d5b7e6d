# shellcheck shell=bash
# Sourced by the other scripts.

# shellcheck disable=SC2034  # they are for the scripts that source this
build_packages=(ccache g++ cmake ninja-build libcli11-dev libfmt-dev libhdf5-dev libisal-dev libmuparser-dev
  libopenblas-openmp-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev)

# CMake reads these when it first configures a folder.
use_ccache() {
  command -v ccache >/dev/null || return 0
  export CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache
  # Relative paths let checkouts share the cache.
  export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD}
}

# Installs those of the named Debian packages that are missing.
install_missing() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get, so nothing is installed; the equivalents of these are needed: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
