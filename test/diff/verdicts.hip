// No false pass, and programs whose launches do not correspond. Each argument is one step.
// RUN: %hipcc -O1 -g %s -o %t

// RUN: diff-runs 3 %t %t | FileCheck %s --check-prefix NOTHING
// NOTHING: incomplete: {{.*}}no kernel was launched
// RUN: diff-runs 3 %t,serial %t | FileCheck %s --check-prefix NOTHING
// RUN: diff-runs 3 %t,idle %t,idle | grep "no kernel changed any memory"
// RUN: diff-runs 3 %t,serial %t,serial,fail | FileCheck %s --check-prefix FAILED
// FAILED: incomplete: {{.*}}fail: the program exited with status 7
// FAILED: the output of {{.*}} ends with:
// FAILED-NEXT: giving up
// RUN: diff-runs 3 %t,serial,crash %t,serial,crash | FileCheck %s --check-prefix CRASHED
// CRASHED: incomplete: {{.*}}ended by signal 11
// RUN: diff-runs 3 %t,serial %t,fault | FileCheck %s --check-prefix FAULT
// FAULT: incomplete: {{.*}}bad address
// RUN: diff-runs 3 %t,serial,hang %t,serial --timeout 3 --report %t.json | FileCheck %s --check-prefix TIMEOUT
// TIMEOUT: incomplete: {{.*}}timed out
// RUN: grep '"state": "timed_out"' %t.json
// RUN: diff-runs 3 %t,serial,invalid %t,serial,invalid | FileCheck %s --check-prefix INVALID
// INVALID: a launch failed with hipErrorInvalidConfiguration
// RUN: diff-runs 3 %t,serial,child %t,serial,child | FileCheck %s --check-prefix CHILD
// CHILD: more than one process uses HIP
// RUN: diff-runs 3 %t,serial %t,serial --fpsan | FileCheck %s --check-prefix PLAIN
// PLAIN: kernel serial{{.*}} was not built with FPSan

// A mismatch stands, whatever follows.
// RUN: diff-runs 1 %t,serial %t,drop,serial,crash --report %t.json
// RUN: FileCheck %s --check-prefix REPORT < %t.json
// REPORT-DAG: "code": "output_mismatch"
// REPORT-DAG: "first_element": "sum[0]"
// REPORT-DAG: "first_value": "32640 (0x00007f80)"
// REPORT-DAG: "second_value": "32385 (0x00007e81)"
// REPORT-DAG: "second_launch": "1"
// REPORT-DAG: "overall_verdict": "fail"

// RUN: diff-runs 0 %t,serial,copy %t,tree,copy | FileCheck %s --check-prefix TREE
// TREE: note: the launches do not correspond
// TREE: note: results compared: 1 copied to the host, 0 left in buffers
// TREE: pass: {{.*}} 1 launch that wrote 4 bytes against 2 launches that wrote 20 bytes
// RUN: diff-runs 0 %t,serial %t,tree
// RUN: diff-runs 0 %t,serial,copy %t,tree
// RUN: diff-runs 0 %t,serial %t,atomic
// RUN: diff-runs 0 %t,serial,copy %t,in_place
// RUN: diff-runs 1 %t,serial,copy %t,drop,tree,copy | FileCheck %s --check-prefix DROPPED
// RUN: diff-runs 1 %t,serial %t,drop,tree | FileCheck %s --check-prefix DROPPED
// DROPPED: mismatch after launch 1, of serial{{.*}}, and launch 2, of tree
// RUN: diff-runs 1 %t,serial %t,drop,atomic
// RUN: diff-runs 1 %t,serial,copy %t,drop,in_place
// RUN: diff-runs 1 %t,serial %t,serial,atomic

// A launch whose output only one side has.
// RUN: diff-runs 3 %t,serial,copy %t,serial,copy,extra | FileCheck %s --check-prefix EXTRA
// EXTRA: the launches do not correspond ({{.*}}no launch 2{{.*}}launch 2, of tree
// EXTRA: which launch 2 of the second program wrote, has no counterpart
// RUN: diff-runs 3 %t,serial,copy,copy %t,tree,copy | FileCheck %s --check-prefix COPIES
// COPIES: one program makes 2 copies to the host and the other 1
// RUN: diff-runs 1 %t,serial,serial %t,drop,serial,drop,serial
// RUN: diff-runs 0 %t,serial,serial %t,drop,serial,drop,serial --results-only

// Only the last launches agree. That is enough unless the host reads what the first ones wrote, in
// whichever way, and whether or not the launches correspond.
// RUN: diff-runs 0 %t,ramp,is_filled,copy %t,drop,other_ramp,is_filled,copy | FileCheck %s --check-prefix SCRATCH
// SCRATCH: note: allocation 3 {{.*}} differs after launch 1, but the host does not read it
// RUN: diff-runs 1 %t,ramp,is_filled,copy %t,drop,ramp,is_filled,copy
// RUN: for way in managed,@ pinned,@ symbol,@,from_symbol @,rows @,volume @,to_managed @,graph @,node; do \
// RUN:   for more in "" idle,; do \
// RUN:     diff-runs 0 %t,${way/@/ramp,is_filled} %t,$more${way/@/other_ramp,is_filled} || exit 1; \
// RUN:     diff-runs 1 %t,${way/@/ramp,is_filled} %t,$more${way/@/drop,other_ramp,is_filled} || exit 1; \
// RUN:   done; \
// RUN: done

// One side stores nothing to a buffer that the host can read.
// RUN: diff-runs 1 %t,pinned,both,copy %t,pinned,skip,other_both,copy
// RUN: diff-runs 3 %t,managed,both,copy %t,managed,idle,skip,both,copy | FileCheck %s --check-prefix UNWRITTEN
// RUN: diff-runs 3 %t,managed,both,is_filled,copy %t,managed,idle,skip,both,is_filled,copy | FileCheck %s --check-prefix UNWRITTEN
// UNWRITTEN: (hipMallocManaged, 2048 bytes), which launch 1 of the first program wrote, has no counterpart
// RUN: diff-runs 0 %t,serial,copy %t,managed,ramp,is_filled,serial,copy

// Likewise in device memory, beside a result that is copied. A buffer that the other is not given is scratch.
// RUN: diff-runs 0 %t,both,copy %t,idle,both,copy
// RUN: diff-runs 3 %t,both,copy %t,idle,skip,both,copy | grep '(hipMalloc, 2048 bytes), which launch 1 of the first program wrote, has no counterpart'
// RUN: diff-runs 3 %t,symbol,both,copy %t,symbol,idle,skip,both,copy
// RUN: diff-runs 0 %t,both,copy %t,idle,one,copy
// The host reads a buffer that only one program gives to its kernels.
// RUN: diff-runs 0 %t,managed,serial,copy %t,managed,ramp,is_filled,serial,copy
// RUN: diff-runs 3 %t,managed,serial,copy,read %t,managed,ramp,is_filled,serial,copy,read

// RUN: diff-runs 3 %t,serial,copy %t,managed,ramp,is_filled,serial,copy,read | grep "has no counterpart"
// RUN: diff-runs 3 %t,serial,copy %t,ramp,is_filled,graph,serial,copy | grep "has no counterpart"
// A graph takes what was copied from scratch space.
// RUN: diff-runs 0 %t,ramp,is_filled,relay,graph %t,other_ramp,is_filled,relay,graph
// RUN: diff-runs 3 %t,ramp,is_filled,relay,graph %t,drop,other_ramp,is_filled,relay,graph | grep "may reach the host unseen"
// The heap reaches the host through kernels, or else there is no verdict.
// RUN: diff-runs 0 %t,heap,from_heap,copy %t,heap,from_heap,copy
// RUN: diff-runs 1 %t,heap,from_heap,copy %t,drop,heap,from_heap,copy
// RUN: diff-runs 3 %t,heap,copy_heap %t,drop,heap,copy_heap | grep "the device's heap"
// A graph's host node reads between two writes.
// RUN: diff-runs 0 %t,managed,host_node %t,managed,idle,host_node
// RUN: diff-runs 1 %t,managed,host_node %t,managed,idle,drop,host_node
// RUN: env LDSRACE_CAPTURE_SCAN=1 diff-runs 3 %t,managed,host_node %t,managed,drop,host_node | grep "between two of its kernels"

// The host reads a buffer in place, and then it is written again.
// RUN: for way in managed,@,read pinned,@,read registered,@ @,graph; do \
// RUN:   diff-runs 0 %t,${way/@/ramp},ramp %t,idle,${way/@/ramp},ramp || exit 1; \
// RUN:   diff-runs 1 %t,${way/@/ramp},ramp %t,idle,${way/@/drop,ramp,drop},ramp || exit 1; \
// RUN: done
// RUN: diff-runs 0 %t,managed,ramp,ramp,read %t,managed,idle,drop,ramp,drop,ramp,ramp,read
// RUN: diff-runs 3 %t,managed,ramp,read,ramp %t,managed,idle,ramp,ramp | FileCheck %s --check-prefix READS
// READS: the first program's host may read allocation 4 {{.*}} between two writes more often
// Or it copies one, and the other program does not.
// RUN: diff-runs 3 %t,serial,serial %t,idle,drop,serial,copy,drop,serial
// RUN: diff-runs 0 %t,managed,ramp,copy_values,ramp,copy_values %t,idle,ramp,copy_values,ramp,copy_values
// A copy of one word does not stand for all that the host can read.
// RUN: diff-runs 0 %t,managed,ramp,copy_values %t,idle,ramp,copy_values
// RUN: diff-runs 3 %t,managed,ramp,copy_values,read %t,idle,drop,ramp,copy_values
// RUN: diff-runs 3 %t,managed,ramp,read,copy_values,ramp,copy_values %t,idle,drop,ramp,copy_values,drop,ramp,copy_values
// RUN: diff-runs 0 %t,managed,ramp,copy_values %t,managed,idle,ramp,copy_values
// RUN: diff-runs 1 %t,managed,ramp,copy_values %t,managed,idle,drop,ramp,copy_values

// Kernels must print the same, in any order.
// RUN: diff-runs 0 %t,serial,say %t,serial,say --seed-b 3
// RUN: diff-runs 3 %t,serial,say %t,serial,drop,say | FileCheck %s --check-prefix PRINTS
// RUN: env LDSRACE_CAPTURE_SCAN=1 diff-runs 0 %t,serial,say %t,serial,chat,say --seed-b 3
// RUN: env LDSRACE_CAPTURE_SCAN=1 diff-runs 3 %t,serial,say %t,serial,drop,say | FileCheck %s --check-prefix PRINTS
// PRINTS: incomplete: {{.*}}drop,say: a kernel prints "wave 0 has 255" more often than the other program's do

// The launches agree, but the hosts take other things from them.
// RUN: diff-runs 1 %t,serial,copy %t,serial,copy_input
// RUN: diff-runs 3 %t,serial,copy %t,serial,copy,copy
// RUN: exits 1 ldsrace diff %s --compiler-a prebuilt --compiler-b prebuilt --seed-b 1 -- --runs=%t,serial,copy_by_seed

// The work does not grow with the size of a buffer: reading this one each time would take hours.
// RUN: exits 0 ldsrace diff %s --compiler-a prebuilt --compiler-b prebuilt --args ignored --timeout 200 -- --runs=%t,many 2>&1 | FileCheck %s --check-prefix MANY
// MANY: pass: first run against second run; 2000 launches that wrote 8000 bytes
#include <hip/hip_runtime.h>

#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <unistd.h>
#include <utility>

#pragma clang diagnostic ignored "-Wunused-result"
#pragma clang diagnostic ignored "-Wunused-value"

__global__ void serial(const int* in, int* sum, int count) {
  int total = 0;
  for (int i = 0; i < count; ++i)
    total += in[i];
  *sum = total;
}

__global__ void tree(const int* in, int* sums, int count) {
  int i = blockIdx.x * 64 + threadIdx.x, value = i < count ? in[i] : 0;
  for (int step = 32; step != 0; step /= 2)
    value += __shfl_down(value, step);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = value;
}

__global__ void atomic(int* sum, const int* in, int count) {
  if (threadIdx.x < count)
    atomicAdd(sum, in[threadIdx.x]);
}

__global__ void fold(int* values, int half, int count) {
  if (threadIdx.x + half < count)
    values[threadIdx.x] += values[threadIdx.x + half];
}

__device__ int table[512];

template <int name>
__global__ void ramp(int* values, int count) {
  values[threadIdx.x] = threadIdx.x < count ? threadIdx.x + 1 : -1;
}

__global__ void isFilled(const int* values, int* sum) { *sum = values[0] != 0 || *sum != 0; }

template <int name>
__global__ void both(int* sum, int* values, bool skips) {
  *sum = 1;
  if (!skips)
    *values = 2;
}

__global__ void say(int count) {
  if (threadIdx.x % 64 == 0)
    printf("wave %d has %d\n", threadIdx.x / 64, count);
}

__global__ void fillHeap(int** block, int count) {
  *block = static_cast<int*>(malloc(sizeof count));
  **block = count;
}

__global__ void readHeap(int** block, int* sum) { *sum = **block; }

static int* allocate(size_t count) {
  int* pointer = nullptr;
  hipMalloc(&pointer, count * sizeof(int));
  return pointer;
}

int main(int wordCount, char** words) {
  static int own[512];
  int host[256], count = 256;
  std::iota(host, host + 256, 0);
  int *in = allocate(256), *sum = allocate(1);
  hipMemcpy(in, host, sizeof host, hipMemcpyHostToDevice);
  int *values = allocate(512), *shared = nullptr;
  bool skips = false;
  hipGraph_t graph = nullptr;
  auto launchGraph = [&] {
    hipGraphExec_t executable = nullptr;
    hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0);
    hipGraphLaunch(executable, nullptr);
  };
  auto copy = [&](int* from) { hipMemcpy(host, from, sizeof(int), hipMemcpyDeviceToHost); };
  const std::map<std::string, std::function<void()>> steps = {
      {"drop", [&] { count ^= 511; }},
      {"serial", [&] { serial<<<1, 1>>>(in, sum, count); }},
      {"atomic", [&] { atomic<<<1, 256>>>(sum, in, count); }},
      {"tree",
       [&] {
         int* partial = allocate(4);
         tree<<<4, 64>>>(in, partial, count);
         tree<<<1, 64>>>(partial, sum, 4);
         hipFree(partial);
       }},
      {"in_place",
       [&] {
         for (int half = 128; half != 0; half /= 2)
           fold<<<1, half>>>(in, half, count);
         copy(in);
       }},
      {"idle", [&] { fold<<<1, 1>>>(in, count, count); }},
      {"extra", [&] { tree<<<4, 64>>>(in, allocate(4), count); }},
      {"many",
       [&] {
         int* huge = allocate(size_t{1} << 31);
         for (size_t i = 0; i < 2000; ++i)
           serial<<<1, 1>>>(in, huge + (i << 20), 8);
       }},
      {"copy", [&] { copy(sum); }},
      {"copy_input", [&] { copy(in); }},
      {"copy_by_seed", [&] { copy(std::getenv("LDSRACE_SIM_SEED") ? in : sum); }},
      {"managed", [&] { hipMallocManaged(&values, sizeof table); }},
      {"pinned", [&] { hipHostMalloc(&values, sizeof table); }},
      {"registered", [&] { hipHostRegister(values = own, sizeof own, 0); }},
      {"read", [&] { hipDeviceSynchronize(), std::printf("%d\n", values[255]); }},
      {"copy_values", [&] { copy(values); }},
      {"say", [&] { say<<<1, 256>>>(count); }},
      {"one", [&] { both<0><<<1, 1>>>(sum, nullptr, true); }},
      {"symbol", [&] { hipGetSymbolAddress(reinterpret_cast<void**>(&values), table); }},
      {"ramp", [&] { ramp<0><<<1, 256>>>(values, count); }},
      {"other_ramp", [&] { ramp<1><<<1, 256>>>(values, count); }},
      {"is_filled", [&] { isFilled<<<1, 1>>>(values, sum); }},
      {"skip", [&] { skips = true; }},
      {"both", [&] { both<0><<<1, 1>>>(sum, values, skips); }},
      {"other_both", [&] { both<1><<<1, 1>>>(sum, values, skips); }},
      {"from_symbol", [&] { hipMemcpyFromSymbol(host, table, 8, 254 * sizeof(int)); }},
      {"rows", [&] { hipMemcpy2D(host, 8, values + 62, 256, 8, 4, hipMemcpyDeviceToHost); }},
      {"volume",
       [&] {
         hipMemcpy3DParms box = {.srcPos = {56, 2, 2},
                                 .srcPtr = {values, 64, 64, 4},
                                 .dstPtr = {host, 8, 8, 2},
                                 .extent = {8, 2, 2},
                                 .kind = hipMemcpyDeviceToHost};
         hipMemcpy3DAsync(&box);
       }},
      {"to_managed",
       [&] {
         hipMallocManaged(&shared, sizeof host);
         hipMemcpyDtoD(shared, values, sizeof host);
       }},
      {"graph",
       [&] {
         hipHostMalloc(&shared, sizeof host);
         hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal);
         hipMemcpyAsync(shared, values, sizeof host, hipMemcpyDefault, hipStreamPerThread);
         hipStreamEndCapture(hipStreamPerThread, &graph);
         launchGraph();
       }},
      {"node",
       [&] {
         hipGraphNode_t node = nullptr;
         hipHostMalloc(&shared, sizeof host);
         hipGraphCreate(&graph, 0);
         hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, shared, values, sizeof host,
                                 hipMemcpyDefault);
         launchGraph();
       }},
      {"relay",
       [&] {
         int* scratch = std::exchange(values, allocate(512));
         hipMemcpyDtoD(values, scratch, sizeof table);
       }},
      {"host_node",
       [&] {
         hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal);
         ramp<0><<<1, 256, 0, hipStreamPerThread>>>(values, count);
         hipLaunchHostFunc(
             hipStreamPerThread, [](void* read) { own[0] = static_cast<int*>(read)[255]; }, values);
         ramp<0><<<1, 256, 0, hipStreamPerThread>>>(values, 256);
         hipStreamEndCapture(hipStreamPerThread, &graph);
         launchGraph();
       }},
      {"heap", [&] { fillHeap<<<1, 1>>>(reinterpret_cast<int**>(values), count); }},
      {"from_heap", [&] { readHeap<<<1, 1>>>(reinterpret_cast<int**>(values), sum); }},
      {"copy_heap",
       [&] {
         hipMemcpy(static_cast<void*>(&shared), values, sizeof shared, hipMemcpyDeviceToHost);
         copy(shared);
       }},
      {"chat", [] { std::puts("only the host says this"); }},
      {"fail", [] { std::puts("giving up"), std::exit(7); }},
      {"crash", [] { std::raise(SIGSEGV); }},
      {"fault", [&] { serial<<<1, 1>>>(in, nullptr, count); }},
      {"hang", [] { pause(); }},
      {"invalid", [&] { serial<<<1, 2000>>>(in, sum, count); }},
      // NOLINTNEXTLINE(bugprone-command-processor): any child will do.
      {"child", [&] { std::system((words[0] + std::string(" serial")).c_str()); }}};
  for (int i = 1; i < wordCount; ++i)
    steps.at(words[i])();
}
