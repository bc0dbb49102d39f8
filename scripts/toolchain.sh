# shellcheck shell=bash
# Compilers for other systems, and the libraries that Muntin needs, built with them from Debian's
# sources. To be sourced from the root of the checkout.
source scripts/packages.sh
ports=$PWD/build/ports

# Through package lists of our own, since the system's may name no sources.
fetch_sources() (
  mkdir -p "$ports/download/lists/partial" && cd "$ports/download"
  local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  echo "deb-src [signed-by=$keyring] http://deb.debian.org/debian bookworm main" >sources.list
  local apt=(apt-get -qq -o Dir::Etc::SourceParts=/dev/null -o "Dir::Etc::SourceList=$PWD/sources.list"
    -o "Dir::State::Lists=$PWD/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  "${apt[@]}" update
  "${apt[@]}" source libexif zlib >/dev/null
  "${apt[@]}" source --tar-only libepoxy
  tar --extract --file libepoxy_*.orig.tar.*
  mv "$ports/download" "$ports/sources"
)

# add_tool NAME PROGRAM ARGUMENT...: CMake wants each tool as one program.
add_tool() {
  printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$2" "${*:3}" >"$folder/tools/$1"
  chmod +x "$folder/tools/$1"
}

add_zig() {
  [[ -x $ports/venv/bin/pip ]] || python3 -m venv "$ports/venv"
  "$ports/venv/bin/pip" install --quiet --disable-pip-version-check ziglang==0.17.1
  local zig
  zig=$(echo "$ports"/venv/lib/*/site-packages/ziglang/zig)
  add_tool cc "$zig" cc -target "$1" -g0 -fno-sanitize=undefined
  # This Clang rejects the checks of format strings in Debian's fmt. With modules, Apple's math.h
  # would leave float.h empty.
  add_tool c++ "$zig" c++ -target "$1" -g0 -fno-sanitize=undefined -DFMT_CONSTEVAL= -fno-cxx-modules
  add_tool ar "$zig" ar
  add_tool ranlib "$zig" ranlib
  add_tool rc "$zig" rc /:output-format coff
}

# GCC with glibc 2.28, from conda-forge. Zig's own unwinder could not pass on the unwinding with
# which Python ends a thread.
add_manylinux() {
  local platform=linux-${1/x86_64/64} gcc=$folder/gcc/bin/$1-conda-linux-gnu name
  micromamba create --yes --quiet --prefix "$folder/gcc" --channel conda-forge \
    "gxx_impl_$platform=14" "sysroot_$platform=2.28"
  # Or each program would look for libraries in this folder.
  sed --in-place 's/%{!static:-rpath [^}]*}//' "$folder"/gcc/lib/gcc/*/*/specs
  add_tool cc "$gcc-gcc"
  add_tool c++ "$gcc-g++" -static-libstdc++
  for name in ar ranlib strip; do add_tool $name "$gcc-$name"; done
  # Debian's Python.h looks there for its configuration, which is alike on 64-bit Linux.
  ln -sfn "/usr/include/$(uname -m)-linux-gnu" "$folder/include/$1-linux-gnu"
}

# add_library MODULE "FLAGS" SOURCE...: a static one, which pkg-config finds.
add_library() (
  mkdir -p "$folder/objects/$1" && cd "$folder/objects/$1"
  # shellcheck disable=SC2086
  printf '%s\0' "${@:3}" | xargs -0 -n 1 -P "$(nproc)" "$folder/tools/cc" -O2 -w -c "-I$folder/include" $2
  "$folder/tools/ar" rcs "$folder/lib/libported_$1.a" ./*.o*
  printf 'Name: %s\nDescription:\nVersion: 0\nCflags: -I%s -I%s\nLibs: -L%s -lported_%s\n' \
    "$1" "$folder"/include{,/stb} "$folder/lib" "$1" >"$folder/lib/pkgconfig/$1.pc"
)

add_epoxy() {
  local epoxy
  epoxy=$(echo "$ports"/sources/libepoxy-*/)
  python3 "$epoxy/src/gen_dispatch.py" --source --no-header --outputdir "$folder" "$epoxy"/registry/{,e}gl.xml
  add_library epoxy "-fPIC -O1 -I$epoxy/src -DENABLE_EGL=1 -DENABLE_GLX=0 -DENABLE_X11=0" \
    "$folder"/{,e}gl_generated_dispatch.c "$epoxy"/src/dispatch_{common,egl}.c
}

fill_folder() {
  mkdir -p "$folder"/{tools,include,lib/pkgconfig}
  if [[ $1 == *-manylinux ]]; then add_manylinux "${1%%-*}"; else add_zig "$1"; fi
  local name exif zlib
  for name in hwy fmt kissfft protozero flatbuffers CLI nlohmann stb libexif minizip zlib.h zconf.h \
    epoxy EGL KHR; do
    ln -sfn "/usr/include/$name" "$folder/include/$name"
  done

  exif=$(echo "$ports"/sources/libexif-*/)
  zlib=$(echo "$ports"/sources/zlib-*/)
  printf '#define GETTEXT_PACKAGE ""\n#define LOCALEDIR ""\n' >"$folder/include/config.h"
  printf '#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n' >"$folder/stb.c"
  [[ $1 != *-manylinux ]] || add_epoxy
  add_library stb "" "$folder/stb.c"
  add_library libexif "-I$exif" "$exif"/libexif/{,*/}*.c
  # Unless fdopen is a macro already, this zlib makes it null on macOS.
  add_library minizip "-I$zlib -DUSE_FILE32API -Dfdopen=fdopen" "$zlib"/{adler32,crc32,inf{fast,late,trees},zutil}.c \
    "$zlib"/contrib/minizip/{ioapi,unzip}.c
}

# use_toolchain TARGET: sets `folder`, and the environment in which CMake builds for TARGET. That
# is x86_64-manylinux, aarch64-manylinux, or one of Zig's.
use_toolchain() {
  folder=$ports/$1
  install_packages "${build_packages[@]}" python3-venv dpkg-dev googletest
  [[ -d $ports/sources ]] || fetch_sources
  [[ -f $folder/lib/pkgconfig/minizip.pc ]] || fill_folder "$1"
  export MUNTIN_CROSS_FOLDER=$folder CMAKE_TOOLCHAIN_FILE=$PWD/cmake/cross.cmake
}
