// RUN: judge-races %s %t -O2
// RUN: judge-races %s %t -O0
#include "Inputs/harness.h"

/// Declares `tile`, and names the thread and the tile's address.
#define SET_UP(words)                                                                              \
  __shared__ __attribute__((aligned(16))) u32 tile[words];                                         \
  u32 t = threadIdx.x, base = ldsAddress(tile)

__global__ void wholeExchangeInOneBlock(const u32* in, u32* out) {
  SET_UP(128);
  u32 value = in[t], address = 0;
  asm volatile("v_lshl_add_u32 %1, %2, 2, %3\n"
               "ds_write_b32 %1, %0\n"
               "s_waitcnt lgkmcnt(0)\n"
               "s_barrier ; the waves meet\n"
               "v_xor_b32 %1, 256, %1\n"
               "ds_read_b32 %0, %1\n"
               "s_waitcnt lgkmcnt(0)\n"
               "s_barrier\n"
               "ds_write_b32 %1, %0"
               : "+v"(value), "=&v"(address)
               : "v"(t), "v"(base)
               : "memory");
  out[t] = value;
}

__global__ void barrierTooEarlyInBlock(const u32* in, u32* out) {
  SET_UP(128);
  u32 value = in[t];
  asm volatile("s_barrier\nds_write_b32 %1, %0\nds_read_b32 %0, %2\ns_waitcnt lgkmcnt(0)" // RACE
               : "+v"(value)
               : "v"(base + 4 * t), "v"(base + 4 * (t ^ 64))
               : "memory");
  out[t] = value;
}

__global__ void twoAddresses(const u32* in, u32* out) {
  SET_UP(1024);
  u32 low = base + 4 * t, value = in[t];
  u32x2 pair;
  if (t < 64) {
    asm volatile("ds_write2st64_b32 %0, %1, %1 offset0:0 offset1:2" ::"v"(low), "v"(value));
    asm volatile("ds_write2st64_b32 %0, %1, %1 offset0:4 offset1:7" ::"v"(low), "v"(value)); // RACE
  } else {
    asm volatile("ds_read2_b32 %0, %1 offset1:128\ns_waitcnt 0" : "=v"(pair) : "v"(low));
    asm volatile("ds_read2_b32 %0, %1 offset1:255\ns_waitcnt 0" // RACE
                 : "=v"(pair)
                 : "v"(base + 4 * 193));
    out[t] = pair.x + pair.y;
  }
}

__global__ void widths(const u32* in, u32* out) {
  SET_UP(16);
  u32x4 wide = {in[0], in[1], in[2], in[3]};
  u32 narrow = 0;
  if (t == 0)
    asm volatile("ds_write_b128 %0, %1 offset:%2" ::"v"(base), "v"(wide), "n"(16)); // RACE
  if (t == 64) {
    asm volatile("ds_read_u8 %0, %1 offset:32\ns_waitcnt 0" : "=v"(narrow) : "v"(base));
    asm volatile("ds_read_u16 %0, %1 offset:14\ns_waitcnt 0" : "=v"(narrow) : "v"(base));
    asm volatile("ds_read_u8 %0, %1 offset:31\ns_waitcnt 0" : "=v"(narrow) : "v"(base)); // RACE
  }
  out[t] = narrow;
}

__global__ void lanesAndHalves(const u32* in, u32* out) {
  SET_UP(2);
  u32 value = in[t]; // The lanes differ only in its low half.
  asm volatile("ds_write_b16_d16_hi %0, %1" ::"v"(base), "v"(value));
  asm volatile("ds_write_b16 %0, %1 offset:4" ::"v"(base), "v"(value)); // RACE
  out[t] = value;
}

__global__ void atomicsAndPermutes(const u32* in, u32* out) {
  SET_UP(2);
  if (t == 0)
    tile[0] = 0;
  __syncthreads();
  u32 value = in[t];
  asm volatile("ds_add_u32 %0, %1" ::"v"(base), "v"(value) : "memory");
  asm volatile("ds_bpermute_b32 %0, %1, %0\nds_swizzle_b32 %0, %0\ns_waitcnt 0"
               : "+v"(value)
               : "v"(0));
  __builtin_amdgcn_ds_append((LDS int*)tile);
  __builtin_amdgcn_ds_consume((LDS int*)tile);
  unsafeAtomicAdd(reinterpret_cast<float*>(&tile[1]), 1.0F);
  __syncthreads();
  out[t] = tile[0];
}

__global__ void appendAgainstStore(const u32* in, u32* out) {
  __shared__ int counter;
  if (threadIdx.x == 0)
    counter = static_cast<int>(in[0]); // RACE
  if (waveStart() != 0)
    out[0] = __builtin_amdgcn_ds_append((LDS int*)&counter); // RACE
}

__global__ void transposed(const u32* in, u32* out) {
  SET_UP(256);
  tile[2 * t + 1] = in[t]; // RACE
  u32x2 pair;
  asm volatile("ds_read_b64_tr_b16 %0, %1\ns_waitcnt 0" // RACE
               : "=v"(pair)
               : "v"(base + 8 * (t ^ 64))
               : "memory");
  out[t] = pair.x;
}

// Only the lanes that the block leaves on write.
__global__ void narrowsExec(const u32* in, u32* out) {
  SET_UP(64);
  unsigned long long saved = 0;
  asm volatile("s_mov_b64 %0, exec\n"
               "v_cmpx_gt_u32 vcc, 64, %1\n"
               "ds_write_b32 %2, %3\n"
               "s_mov_b64 exec, %0\n"
               "s_waitcnt lgkmcnt(0)"
               : "=&s"(saved)
               : "v"(t), "v"(base + t % 64 * 4), "v"(in[t])
               : "vcc", "memory");
  __syncthreads();
  out[t] = tile[t % 64];
}

// M0 is set by one block and used by the next.
__global__ void loadsThroughM0(const u32* in, u32* out) {
  SET_UP(256);
  asm volatile("s_mov_b32 m0, %0" ::"s"(__builtin_amdgcn_readfirstlane(base + 4 * t)) : "memory");
  asm volatile("s_nop 0\nglobal_load_lds_dword %0, off" ::"v"(in + t) : "memory");
  asm volatile("s_add_u32 m0, m0, 512\ns_nop 0\nglobal_load_lds_dword %0, off\n"
               "s_waitcnt vmcnt(0)\ns_barrier" ::"v"(in + 128 + t)
               : "memory", "scc");
  out[t] = tile[t ^ 64] + tile[128 + (t ^ 64)];
}

__global__ void weakWaitInBlock(const u32* in, u32* out) {
  SET_UP(256);
  asm volatile("s_mov_b32 m0, %0\ns_nop 0\n" // RACE
               "global_load_lds_dword %1, off\nglobal_load_lds_dword %1, off offset:512\n"
               "s_waitcnt vmcnt(1)\ns_barrier" ::"s"(__builtin_amdgcn_readfirstlane(base + 4 * t)),
               "v"(in + t)
               : "memory");
  out[t] = tile[t ^ 64];
  out[t + 128] = *(volatile u32*)&tile[128 + (t ^ 64)]; // RACE
}

__global__ void flatInBlock(const u32* in, u32* out) {
  __shared__ u32 word;
  u32* generic = in[0] == 1 ? &word : out;
  if (threadIdx.x % 64 == 0)
    asm volatile("flat_store_dword %0, %1" ::"v"(generic), "v"(7) : "memory"); // RACE
}

__global__ void endsInBlock(const u32* in, u32* out) {
  __shared__ u32 words[64];
  u32 t = threadIdx.x;
  if (waveStart() == 0) {
    words[t] = in[t];
    asm volatile("s_waitcnt lgkmcnt(0)\ns_endpgm" ::: "memory");
  }
  __syncthreads();
  out[t % 64] = words[t % 64];
}

int main() {
  run(wholeExchangeInOneBlock).expect(128, [](u32 t) { return (t ^ 64) + 1; });
  run(atomicsAndPermutes).expect(128, [](u32) { return 128 * 129 / 2; });
  run(narrowsExec).expect(128, [](u32 t) { return t % 64 + 1; });
  run(loadsThroughM0).expect(128, [](u32 t) { return 2 * (t ^ 64) + 130; });
  // More workgroups than there are shadow slots, so each must give its slot back.
  run(endsInBlock, 128, 2000).expect(64, [](u32 t) { return t + 1; });
  run(barrierTooEarlyInBlock);
  run(twoAddresses);
  run(widths);
  run(lanesAndHalves, 64);
  run(appendAgainstStore);
  run(transposed);
  run(weakWaitInBlock);
  run(flatInBlock);
}
