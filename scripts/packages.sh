# shellcheck shell=bash
# The Debian and Ubuntu packages that each job needs. To be sourced.
# shellcheck disable=SC2034

build_packages=(g++ cmake ninja-build pkg-config libhwy-dev libprotozero-dev libfmt-dev
  libflatbuffers-dev flatbuffers-compiler libepoxy-dev libcli11-dev nlohmann-json3-dev
  libstb-dev libexif-dev libminizip-dev zlib1g-dev libkissfft-dev)
test_packages=(libgtest-dev libsimde-dev python3-dev python3-venv libegl1 libgles2 libegl-mesa0
  libgl1-mesa-dri)
sanitizer_packages=(clang-19 libclang-rt-19-dev llvm-19)
bench_packages=(libbenchmark-dev libopenblas-dev)

# Installs those of the named packages that are missing, through sudo unless this is root.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if these were installed: $*" >&2
    return
  fi
  local package missing=() root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || root=(sudo)
  echo "Installing: ${missing[*]}" >&2
  "${root[@]}" apt-get update -qq >&2
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
