// The kernel `tiled` of bench/simulator/kernels.hip, in OpenCL.
#define TILE 16

kernel void tiled(global const float* a, global const float* b, global float* c, int n) {
  local float aTile[TILE][TILE];
  local float bTile[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    aTile[y][x] = a[row * n + start + x];
    bTile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k)
      sum += aTile[y][k] * bTile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
