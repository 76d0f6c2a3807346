// What `ldsrace run` makes of a program that was built without the plugin.
//
// RUN: %hipcc -O2 -g %s -o %t.exe
#include "../races/Inputs/harness.h"

#include <string_view>
#include <unistd.h>

enum Ending { Returns, Faults, Loops };

template <bool HasBarrier, Ending End = Returns>
__global__ void exchange(const u32* in, u32* out) {
  __shared__ u32 data[128];
  u32 t = threadIdx.x;
  data[t] = in[t];
  if (HasBarrier)
    __syncthreads();
  out[t] = data[t ^ 64];
  KEEP_ORDER();
  if (End == Faults && t == 127) {
    __builtin_amdgcn_s_sleep(1);
    out[1 << 28] = 0;
  }
  for (u32 round = 0; End == Loops; ++round)
    asm volatile("" ::"s"(round));
}

__global__ void withoutLds(const u32* in, u32* out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void lanesAndBounds(const u32* in, u32* out) {
  extern __shared__ u32 dynamic[];
  u32 t = threadIdx.x;
  dynamic[t / 2] = in[t / 2];
  KEEP_ORDER();
  dynamic[32 + t / 2] = in[t];
  KEEP_ORDER();
  out[t] = dynamic[t + 3];
}

/// Far more accesses between two barriers than the observer keeps notes of.
__global__ void lateRace(const u32* in, u32* out) {
  __shared__ u32 own[128], early;
  u32 t = threadIdx.x;
  if (t == 0)
    early = in[0];
  for (u32 round = 0; round < 600'000; ++round) {
    KEEP_ORDER();
    if (t % 64 == 0)
      own[t] = round;
  }
  out[t] = early + own[t & 64];
}

/// Pairs of lanes share two words, and differ in what they store to the second.
__global__ void secondOfTwoStores(const u32*, u32*) {
  extern __shared__ u32 dynamic[];
  u32 t = threadIdx.x;
  asm volatile("ds_write2_b32 %0, %1, %2 offset1:32" ::"v"(ldsAddress(dynamic + t / 2)), "v"(t / 2),
               "v"(t)
               : "memory");
}

/// Addresses that descend past zero, and that only the offset brings into range. The waves' words
/// overlap in `Shared` places.
template <u32 Shared>
__global__ void belowZero(const u32*, u32*) {
  u32 t = threadIdx.x;
  u32 address = 8 - t % 64 * 4 + t / 64 * (64 - Shared) * 4;
  asm volatile("ds_write_b32 %0, %1 offset:256" ::"v"(address), "v"(t) : "memory");
}

int main(int, char** argv) {
  std::string_view mode = argv[1];

  // RUN: %run --stats -- %t.exe clean 2>&1 | FileCheck %s --check-prefix CLEAN
  // RUN: %run -- %t.exe clean-exit 2>&1 | grep "ldsrace: pass"
  // CLEAN: wave-instructions: {{[1-9]}}
  // CLEAN: pass: 0 races; coverage: 2 of 3 launches checked (1 kernel, 2 access sites, 1 barrier, 0 unsupported); 1 touched no LDS
  if (mode == "clean" || mode == "clean-exit") {
    run(exchange<true>);
    run(exchange<true>);
    run(withoutLds);
    if (mode == "clean-exit")
      _exit(0);
  }

  // RUN: exits 1 %run --report %t.json -- %t.exe racy 2>&1 | FileCheck %s --check-prefix RACY
  // RUN: grep '"detector": "observer"' %t.json
  // RACY: error: LDS race in kernel void exchange<false
  // RACY-NEXT: seen 768 times
  // RACY-NEXT: Write of 4 bytes
  // RACY-NEXT: run.hip:15:
  // RACY: Instruction: .text+0x{{[0-9a-f]+}}: ds_write_b32
  // RACY: Read of 4 bytes
  // RACY-NEXT: run.hip:18:
  // RACY: fail: 1 race; coverage: 2 of 2 launches checked
  //
  // Without the driver, nothing is observed.
  // RUN: %on_simulator %t.exe racy 2>&1 | FileCheck %s --check-prefix DIRECT --implicit-check-not ldsrace
  // DIRECT: survived
  //
  // RUN: echo race:run.hip:15 > %t.supp
  // RUN: LDSRACE_OPTIONS=suppressions=%t.supp:halt_on_race=1 %run -- %t.exe racy 2>&1 | grep "pass: 0 races, 1 suppressed"
  // RUN: LDSRACE_OPTIONS=skip_kernels=exchange exits 3 %run -- %t.exe racy 2>&1 | grep "0 races.*2 excluded"
  // RUN: LDSRACE_OPTIONS=halt_on_race=1 exits 1 %run -- %t.exe racy 2>&1 | FileCheck %s --check-prefix HALT --implicit-check-not survived
  // HALT: halt_on_race ended the run
  if (mode == "racy") {
    run(exchange<false>, 128, 3);
    run(exchange<false>, 128, 3);
    std::puts("survived");
  }

  // RUN: exits 1 %run -- %t.exe faults 2>&1 | grep "did not run to its end"
  // RUN: exits 3 %run -- %t.exe only-faults 2>&1 | grep "did not run to its end"
  // RUN: exits 1 ldsrace run --device sim --timeout 2 -- %t.exe loops 2>&1 | grep "timed out"
  if (mode == "faults")
    run(exchange<false, Faults>);
  if (mode == "only-faults")
    run(exchange<true, Faults>);
  if (mode == "loops")
    run(exchange<false, Loops>);

  // RUN: exits 1 %run -- %t.exe lanes 2>&1 | FileCheck %s --check-prefix LANES
  // LANES: between lanes of one store
  // LANES-NEXT: LDS address 128 of 256; seen 32 times
  // LANES: warning: LDS access out of bounds
  // LANES-NEXT: LDS address 256 of 256; seen 3 times
  // LANES: fail: 1 race, 1 warning
  if (mode == "lanes")
    run(lanesAndBounds, 64, 1, 256);

  // RUN: exits 1 %run -- %t.exe second 2>&1 | FileCheck %s --check-prefix SECOND
  // SECOND: between lanes of one store
  // SECOND-NEXT: LDS address 128 of 256; seen 32 times
  if (mode == "second")
    run(secondOfTwoStores, 64, 1, 256);

  // RUN: exits 1 %run -- %t.exe below-zero 2>&1 | FileCheck %s --check-prefix BELOW
  // BELOW: LDS race in kernel void belowZero<3u>
  // BELOW-NEXT: seen 3 times
  // BELOW: fail: 1 race; coverage
  if (mode == "below-zero") {
    // The first wave goes first, or the observer would know the shape from the other.
    for (u32 threads : {64, 128}) {
      run(belowZero<0>, threads, 1, 1024);
      run(belowZero<3>, threads, 1, 1024);
    }
  }

  // RUN: exits 1 %run -- %t.exe late 2>&1 | grep "fail: 1 race;"
  if (mode == "late")
    run(lateRace);

  // The log's descriptor is closed, and its number goes to a file of the program's.
  // RUN: rm -f %t.own
  // RUN: %run -- %t.exe closes %t.own 2>&1 | grep "pass: 0 races; coverage: 3 of 3 launches"
  // RUN: test -e %t.own -a ! -s %t.own
  if (mode == "closes") {
    constexpr int descriptors = 64;
    run(exchange<true>);
    FILE* own = std::fopen(argv[2], "w");
    for (int number = STDERR_FILENO + 1; number < descriptors; ++number)
      dup2(fileno(own), number);
    run(exchange<true>);
    for (int number = STDERR_FILENO + 1; number < descriptors; ++number)
      close(number);
    run(exchange<true>);
  }
}
