# shellcheck shell=bash
# What the scripts here share. To be sourced from the root of the checkout.
source scripts/packages.sh

# Relative paths in ccache's keys let a fresh clone in another folder reuse its results.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

bin=$PWD/build/venv/bin

# Third-party models. Without the folder, their tests are skipped.
shared_models=${MUNTIN_SHARED_MODELS:-../shared/models}
if [[ -d $shared_models ]]; then
  MUNTIN_SHARED_MODELS=$(realpath "$shared_models")
  export MUNTIN_SHARED_MODELS
fi

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }

# run_parts ALL [CHOSEN...]: calls part_NAME for each chosen name, or else for all of them.
run_parts() {
  local part parts=${*:2}
  for part in ${parts:-$1}; do
    [[ " $1 " == *" $part "* ]] || { echo "There is no part $part, only: $1" >&2 && exit 2; }
    step "$part"
    "part_$part"
  done
  step "Passed"
}

# Leaves build/dev and build/venv, which several parts use. Its library is then in ccache for the
# other builds with the same flags.
build_dev() {
  install_packages "${bench_packages[@]}" git ccache
  ./run-tests --build-only -DMUNTIN_WERROR=ON -DMUNTIN_BUILD_BENCHMARKS=ON
  "$bin/pip" install --quiet --disable-pip-version-check --requirement .ci/requirements.txt
}

pytest() { PYTHONPATH=build/dev/python "$bin/pytest" --quiet "$@"; }
