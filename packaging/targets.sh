# Sourced by the scripts that build for other targets: tells cargo of Debian's cross-compilers.

WINDOWS=x86_64-pc-windows-gnu
ARM=aarch64-unknown-linux-gnu
X86=i686-unknown-linux-gnu

[ "$(uname -m)" = aarch64 ] ||
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=${CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER:-aarch64-linux-gnu-gcc}
! command -v i686-linux-gnu-gcc >/dev/null ||
  export CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER=${CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER:-i686-linux-gnu-gcc}
