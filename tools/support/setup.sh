# Finds or installs what tools/dev needs. This is shell because a fresh machine
# may have no Python. The caller sets $build and $support.
# shellcheck shell=bash disable=SC2154

debian_llvm=/usr/lib/llvm-22
venv=$build/venv

say() { echo "tools/dev: $*" >&2; }

die() {
  say "error: $*"
  exit 1
}

# Runs a command and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  return 1
}

has() { command -v "$1" >/dev/null; }

# at_least VERSION MINIMUM
at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

#===- System packages -------------------------------------------------------===#

has_cmake() {
  has cmake && at_least "$(cmake --version | sed -n 's/^cmake version //p')" 3.25
}

has_python() {
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'
}

has_header() { "$llvm/bin/clang++" -E -x c++ - <<<"#include <$1>"; }

# need PACKAGE DESCRIPTION CHECK...: notes the package if the check fails.
need() {
  "${@:3}" &>/dev/null && return
  packages+=("$1")
  missing+=("$2")
}

# need_llvm PACKAGE FILE
need_llvm() { need "$1" "LLVM 22's $2" test -e "$llvm/$2"; }

need_llvm_parts() {
  if wants compiler; then
    need_llvm llvm-22-dev lib/cmake/llvm/LLVMConfig.cmake
    need_llvm clang-22 bin/clang++
    need_llvm lld-22 bin/ld.lld
  fi
  if wants mlir; then
    need_llvm libmlir-22-dev lib/cmake/mlir/MLIRConfig.cmake
    need_llvm mlir-22-tools bin/mlir-opt
  fi
  if wants tests; then
    need_llvm llvm-22-tools bin/FileCheck
  fi
  if wants linters; then
    need_llvm clang-format-22 bin/clang-format
    need_llvm clang-tidy-22 bin/clang-tidy
  fi
}

need_other_packages() {
  if wants compiler; then
    need cmake "CMake 3.25 or newer" has_cmake
    need ninja-build Ninja has ninja
    # LLVM's CMake package refers to both.
    need zlib1g-dev "zlib's headers" has_header zlib.h
    need libzstd-dev "zstd's headers" has_header zstd.h
  fi
  if wants python; then
    need python3-venv "Python 3.11 or newer, with venv" has_python
  fi
  if wants cuda || wants linters; then
    need g++ "g++, which nvcc and the lint run" has g++
  fi
  if wants tests; then
    need libgmock-dev "GoogleTest and GoogleMock" has_header gmock/gmock.h
    need ccache "ccache, which the tests put before nvcc" has ccache
  fi
  if wants manylinux; then
    need base-files "the text of the BSD licence" test -e /usr/share/common-licenses/BSD
  fi
  if wants linters; then
    need shellcheck ShellCheck has shellcheck
  fi
}

# Sets $llvm to the prefix of the LLVM 22 to use. Debian's is the fallback, for
# it is the only one whose missing parts can be installed.
find_llvm() {
  local config packages missing
  for config in ${LLVM_CONFIG:+"$LLVM_CONFIG"} llvm-config-22 llvm-config; do
    if [[ $("$config" --version 2>/dev/null) == 22.* ]]; then
      llvm=$("$config" --prefix)
      packages=()
      need_llvm_parts
      if ((${#packages[@]} == 0)) || [[ -n ${LLVM_CONFIG:-} ]] || ! is_debian_12; then
        return
      fi
    elif [[ -n ${LLVM_CONFIG:-} ]]; then
      die "LLVM_CONFIG ($LLVM_CONFIG) is not the llvm-config of an LLVM 22"
    fi
  done
  llvm=$debian_llvm
}

is_debian_12() {
  grep -qsx ID=debian /etc/os-release && grep -qx 'VERSION_ID="12"' /etc/os-release
}

# die_missing ADVICE
die_missing() {
  say "error: these are missing:"
  printf '  %s\n' "${missing[@]}" >&2
  echo "$1" >&2
  exit 1
}

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
  local by_hand="As root, run: apt-get update && apt-get install ${packages[*]}"
  is_debian_12 ||
    die_missing "Install them and run this again. Debian calls them: ${packages[*]}"
  if ((EUID != 0)); then
    has sudo || die_missing "$by_hand"
    apt=(sudo "${apt[@]}")
  fi
  say "installing Debian packages: ${packages[*]}"
  # One unreachable source fails the update, and need not stop the install.
  quietly "${apt[@]}" update || true
  quietly "${apt[@]}" install --yes --no-install-recommends "${packages[@]}" ||
    die_missing "$by_hand (LLVM 22 is in the suite bookworm-security)"
}

set_up_system() {
  local packages=() missing=()
  find_llvm
  need_llvm_parts
  if [[ $llvm != "$debian_llvm" ]] && ((${#packages[@]})); then
    die_missing "Add them to $llvm, or set LLVM_CONFIG to another LLVM 22."
  fi
  need_other_packages
  ((${#packages[@]} == 0)) || install_packages
  PATH=$llvm/bin:$PATH
}

#===- Python packages -------------------------------------------------------===#

set_up_python() {
  if ! "$venv/bin/python" -c 'import pip' &>/dev/null; then
    say "creating a Python environment in $venv"
    quietly python3 -m venv --clear "$venv"
  fi
  site=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  PATH=$venv/bin:$PATH
}

# pip_install NAME...: installs those that are not at their pinned version.
pip_install() {
  local name version pins=()
  for name; do
    version=$(sed -n "s/^$name==//p" "$support/constraints.txt")
    [[ -d $site/${name//-/_}-$version.dist-info ]] || pins+=("$name==$version")
  done
  ((${#pins[@]})) || return 0
  say "installing from PyPI into $venv: ${pins[*]}"
  quietly python -m pip install --constraint "$support/constraints.txt" "${pins[@]}" ||
    die "pip could not install ${pins[*]}"
}

# The oldest and the newest Triton that tilefit supports, each in its own folder.
set_up_triton() {
  local version folder
  for version in 3.6.0 3.9.0; do
    folder=$build/triton/$version
    [[ ! -d $folder/triton-$version.dist-info ]] || continue
    say "installing from PyPI into $folder: triton==$version"
    quietly python -m pip install --no-deps --no-compile --upgrade --target "$folder" "triton==$version" ||
      say "pip could not install triton==$version, so its tests are skipped"
  done
}

environments=$support/../../test/FrontEnds/environments

list_front_ends() { basename -a -s .txt "$environments"/*.txt | xargs; }

# Front ends are large and pin their own CUDA, so each has an environment.
set_up_front_end() {
  local list=$environments/$1.txt folder=$build/front-ends/$1
  [[ -f $list ]] || die "'$1' is none of: $(list_front_ends)"
  cmp -s "$list" "$folder/installed.txt" && return
  say "installing from PyPI into $folder: $(grep -v '^#' "$list" | xargs)"
  quietly "${TILEFIT_TEST_PYTHON:-python3}" -m venv --clear "$folder"
  if ! quietly "$folder/bin/python" -m pip install --requirement "$list" pytest; then
    rm -r "$folder"
    die "pip could not install them; if they need a newer Python, name it in TILEFIT_TEST_PYTHON"
  fi
  cp "$list" "$folder/installed.txt"
}

#===- conda-forge -----------------------------------------------------------===#

# conda_install NAME: makes $build/conda/NAME hold what conda/NAME.txt lists.
conda_install() {
  local list=$support/conda/$1.txt prefix=$build/conda/$1
  ! cmp --silent "$list" "$prefix/installed.txt" || return 0
  pip_install py-rattler
  say "installing from conda-forge into $prefix: $(awk '/^[^#]/ { print $1 $2 }' "$list" | xargs)"
  rm -rf "$prefix"
  quietly python "$support/conda_install.py" "$list" "$prefix" ||
    die "could not install the packages of $list"
  cp "$list" "$prefix/installed.txt"
}

#===- CUDA ------------------------------------------------------------------===#

# is_usable_toolkit BIN_DIR
is_usable_toolkit() {
  local release
  [[ -x $1/nvcc && -x $1/ptxas ]] || return
  release=$("$1/ptxas" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')
  at_least "$release" 12.9 && return
  say "passing over CUDA $release in $1: 12.9 or newer is needed"
  return 1
}

set_up_cuda() {
  local wheels=$site/nvidia/cu13/bin toolkit="" on_path dir tool
  on_path=$(command -v nvcc || true)
  for dir in ${CUDA_HOME:+"$CUDA_HOME/bin"} ${on_path:+"${on_path%/*}"} /usr/local/cuda/bin; do
    if is_usable_toolkit "$dir"; then
      toolkit=$dir
      break
    fi
  done
  if [[ -z $toolkit ]]; then
    pip_install nvidia-cuda-{nvcc,crt,runtime,cccl,nvrtc} nvidia-nvvm
    toolkit=$wheels
    # nvcc links from lib64, which its wheel lacks.
    ln -sfn lib "$wheels/../lib64"
  fi
  # A toolkit in /usr/bin must not bring that folder's python and clang with it.
  PATH=$venv/bin:$llvm/bin:$toolkit:$PATH:$wheels
  for tool in cuobjdump nvdisasm; do
    [[ -x $toolkit/$tool && $toolkit != "$wheels" ]] || pip_install "nvidia-cuda-$tool"
  done
  say "using CUDA from $toolkit"
}

#===- Entry point -----------------------------------------------------------===#

wants() { [[ " $parts " == *" $1 "* ]]; }

# set_up PART...: makes each part available on PATH, and sets $llvm. The parts
# are compiler, mlir, python, cuda, nvdisasm, tests, triton, linters and
# manylinux.
set_up() {
  local parts=$*
  set_up_system
  say "using LLVM from $llvm"
  if wants python; then set_up_python; fi
  if wants cuda; then set_up_cuda; fi
  if wants nvdisasm; then pip_install nvidia-cuda-nvdisasm; fi
  if wants tests; then pip_install lit numpy psutil pytest sccache scikit-build-core; fi
  if wants triton; then set_up_triton; fi
  if wants linters; then
    # mypy reads rattler's types.
    pip_install mypy py-rattler ruff
    conda_install actionlint
  fi
  if wants manylinux; then
    pip_install auditwheel scikit-build-core
    conda_install manylinux
  fi
}
