// Every racing pair of lines is found, however many accesses meet on one word.
// RUN: judge-races %s %t -O2
// RUN: judge-races %s %t -O0
#include "Inputs/harness.h"

__global__ void manyReaders(const u32* in, u32* out) {
  __shared__ u32 word;
  volatile u32& shared = word;
  u32 t = threadIdx.x;
  if (t == 0)
    shared = in[0];
  __syncthreads();
  if (t < 960) {
    out[t] += shared; // RACE
    out[t] += shared; // RACE
    out[t] += shared; // RACE
    out[t] += shared; // RACE
    out[t] += shared; // RACE
  } else if (t == 1023) {
    out[t] += shared;
    shared = 1; // RACE
  }
}

__global__ void bytesOfOneWord(const u32* in, u32* out) {
  __shared__ unsigned char bytes[4];
  volatile unsigned char* shared = bytes;
  u32 t = threadIdx.x;
  if (t == 0) {
    shared[0] = in[0];
    shared[1] = in[1]; // RACE
    shared[2] = in[2];
  } else if (t == 64) {
    shared[3] = in[3];
    out[0] = shared[1]; // RACE
  }
}

__global__ void unalignedAcrossWords(const u32* in, u32* out) {
  __shared__ unsigned char bytes[16];
  u32 t = threadIdx.x;
  if (t == 0)
    __builtin_memcpy(bytes + in[2], in, 6); // RACE
  if (t == 64)
    out[0] = bytes[in[7]]; // RACE
  if (t == 65)
    out[1] = *(volatile unsigned char*)&bytes[in[8]];
}

__global__ void failedSwapOnlyReads(const u32* in, u32* out) {
  __shared__ u32 words[2];
  u32 t = threadIdx.x;
  if (t < 2)
    words[t] = 7;
  __syncthreads();
  if (t == 0) {
    atomicCAS(&words[0], in[0], 9U);
    atomicCAS(&words[1], in[6], 9U); // RACE
  }
  if (t == 64)
    out[0] = words[in[0] - 1];
  if (t == 128)
    out[1] = *(volatile u32*)&words[1]; // RACE
}

struct Record {
  u32 fields[7];
};

__global__ void lanesCollide(const u32* in, u32* out) {
  __shared__ Record records[64];
  __shared__ unsigned char bytes[128];
  __shared__ u32 same[2];
  u32 t = threadIdx.x;
  same[t % 2] = in[t % 2];
  records[t / 2] = reinterpret_cast<const Record*>(in)[t]; // RACE
  __builtin_memset(bytes + t, static_cast<int>(t), in[1]); // RACE
  __syncthreads();
  out[t] = same[t % 2] + records[t].fields[t % 7] + bytes[t];
}

__global__ void barrierInSomeLanes(const u32* in, u32* out) {
  __shared__ u32 words[128];
  u32 t = threadIdx.x;
  words[t] = in[t];
  if (t % 64 < in[9])
    __syncthreads();
  out[t] = words[t ^ 64];
}

int main() {
  run(manyReaders, 1024);
  run(bytesOfOneWord);
  run(unalignedAcrossWords);
  run(failedSwapOnlyReads, 192);
  run(lanesCollide, 64);
  run(barrierInSomeLanes);
}
