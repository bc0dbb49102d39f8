# shellcheck shell=bash
# What the scripts here share. To be sourced from the root of the checkout.
source scripts/packages.sh

# Relative paths in ccache's keys let a fresh clone in another folder reuse its results.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

step() { printf '\n== %s (at %d s)\n' "$*" "$SECONDS"; }
