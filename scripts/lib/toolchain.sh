# shellcheck shell=bash disable=SC2034,SC2154
# The two sources of a HIP compiler. Each function writes $build/bin/hipcc, and sets llvm_root and
# hip_root to the LLVM and the HIP headers that this hipcc uses.

use_rocm() {
  hip_root=$1
  llvm_root=$1/lib/llvm
  [[ -d $llvm_root/lib/cmake/llvm ]] || install_packages rocm-llvm-dev
  printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$1/bin/hipcc" >"$build/bin/hipcc"
  chmod +x "$build/bin/hipcc"
}

# Debian 12 has a clang that targets gfx950, but only Debian testing has a recent hipcc.
use_debian_toolchain() {
  install_packages clang-22 lld-22 clang-tools-22 llvm-22-dev llvm-22-tools libclang-rt-22-dev
  llvm_root=/usr/lib/llvm-22
  hip_root=$build/hip/usr
  [[ -d $build/hip ]] || unpack_from_suite forky "$build/hip" \
    hipcc libamdhip64-dev rocm-device-libs-21 librocprim-dev libc6 libstdc++6 libgcc-s1
  install -C "$root/scripts/lib/hipcc" "$build/bin"
  install -C -m 644 "$root/scripts/lib/hip_compatibility.h" "$hip_root/include"
}
