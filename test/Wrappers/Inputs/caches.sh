# What the tests of ccache and sccache share. The caller sets $inputs.
# shellcheck shell=sh disable=SC2154
set -eux
cp "$inputs/copy.cu" "$inputs/copy.cuh" .
mkdir wrap 'temporary files'
export TMPDIR="$PWD/temporary files"
nvcc=$(command -v nvcc)
printf '#!/bin/sh\nexec tilefit nvcc "%s" "$@"\n' "$nvcc" >wrap/nvcc
chmod +x wrap/nvcc

# expect fixed|plain COMMAND...: checks the SASS and the PTX that it makes.
expect() {
  wanted=$1
  shift
  rm -f out.o
  "$@" -gencode 'arch=compute_120a,code=[sm_120a,compute_120a]' -c copy.cu -o out.o
  cuobjdump -elf -ptx out.o >dump
  case $(grep -c -m1 __cuda_syscall dump),$(grep -c bulk.shared::cta dump) in
  0,1) test "$wanted" = fixed ;;
  1,0) test "$wanted" = plain ;;
  *) false ;;
  esac
}

# hit fixed|plain COMMAND...: the same, and nothing may be compiled for it.
hit() {
  before=$(count_misses)
  expect "$@"
  test "$(count_misses)" = "$before"
}
