// Each workload makes its inputs from a fixed seed, launches, and compares with a plain computation
// on the host. Where that costs more than reading the input, it compares a spread of the results.

#include "bench/races/workloads.h"

#include "bench/races/kernels/shapes.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>

namespace ldsrace::bench {
namespace {

unsigned pick(Size size, unsigned small, unsigned medium, unsigned large) {
  return std::array{small, medium, large}[static_cast<size_t>(size)];
}

std::vector<unsigned> randomWords(size_t count, unsigned seed) {
  std::vector<unsigned> words(count);
  std::ranges::generate(words, std::mt19937(seed));
  return words;
}

// Multiples of 1/8 in [-1, 1): their sums and products are exact in any order.
std::vector<float> randomFloats(size_t count, unsigned seed) {
  std::vector<float> values(count);
  std::ranges::generate(values, [random = std::mt19937(seed)]() mutable {
    return static_cast<float>(random() % 16) / 8 - 1;
  });
  return values;
}

// Whether `isRight` holds for all indices below `count`, or for a few thousand of them.
template <typename Predicate>
bool holdsForSpread(size_t count, Predicate isRight) {
  constexpr size_t limit = 4096;
  std::mt19937_64 random(count);
  for (size_t i = 0; i < std::min(count, limit); i++)
    if (!isRight(count <= limit ? i : random() % count))
      return false;
  return isRight(count - 1);
}

bool isClose(double value, double expected) { return std::abs(value - expected) < 1e-3; }

bool reduce(Harness& harness, Size size) {
  unsigned tiles = pick(size, 3, 16384, 131072);
  auto in = randomFloats(size_t{tiles} * reduceTile - 5, 1);
  auto sums = harness.output<float>(tiles);
  harness.launch({tiles, blockThreads}, harness.input(in), sums, static_cast<unsigned>(in.size()));
  std::vector<float> expected(tiles);
  for (size_t i = 0; i < in.size(); i++)
    expected[i / reduceTile] += in[i];
  return Harness::read(sums) == expected;
}

bool scan(Harness& harness, Size size) {
  unsigned rows = pick(size, 2, 1024, 16384);
  unsigned rowLength = 4 * scanTile - 32;
  auto values = randomWords(size_t{rows} * rowLength, 1);
  auto out = harness.output<unsigned>(values.size());
  harness.launch({rows, blockThreads}, harness.input(values), out, rowLength);
  for (auto row = values.begin(); row != values.end(); row += rowLength)
    std::partial_sum(row, row + rowLength, row);
  return Harness::read(out) == values;
}

Shape imageShape(unsigned side) {
  unsigned tiles = (side + imageTile - 1) / imageTile;
  return {{tiles, tiles}, {imageTile, imageBlockRows}};
}

bool transpose(Harness& harness, Size size) {
  unsigned side = pick(size, 72, 4096, 12288);
  auto in = randomFloats(size_t{side} * side, 1);
  auto out = harness.output<float>(in.size());
  harness.launch(imageShape(side), harness.input(in), out, side);
  auto result = Harness::read(out);
  return holdsForSpread(in.size(),
                        [&](size_t i) { return result[i] == in[i % side * side + i / side]; });
}

double diffused(const std::vector<float>& heat, size_t side, size_t x, size_t y, unsigned steps) {
  if (steps == 0)
    return heat[y % side * side + x % side];
  auto before = [&](size_t right, size_t down) {
    return diffused(heat, side, x + right, y + down, steps - 1);
  };
  return before(0, 0) / 2 +
         (before(1, 0) + before(side - 1, 0) + before(0, 1) + before(0, side - 1)) / 8;
}

bool stencil(Harness& harness, Size size) {
  unsigned side = pick(size, 64, 1536, 8192);
  auto in = randomFloats(size_t{side} * side, 1);
  auto out = harness.output<float>(in.size());
  harness.launch(imageShape(side), harness.input(in), out, side);
  auto result = Harness::read(out);
  return holdsForSpread(in.size(), [&](size_t i) {
    return result[i] == diffused(in, side, i % side, i / side, stencilSteps);
  });
}

bool fft(Harness& harness, Size size) {
  unsigned batch = pick(size, 2, 4096, 65536);
  auto in = randomFloats(size_t{batch} * fftPoints * 2, 1);
  std::vector<std::complex<float>> twiddles(fftPoints);
  for (unsigned i = 0; i < fftPoints; i++)
    twiddles[i] = std::polar(1.0, -2 * std::numbers::pi * i / fftPoints);
  auto out = harness.output<std::complex<float>>(in.size() / 2);
  harness.launch({batch, blockThreads}, harness.input(in), out, harness.input(twiddles));
  auto result = Harness::read(out);
  return holdsForSpread(result.size(), [&](size_t i) {
    const float* signal = &in[i / fftPoints * fftPoints * 2];
    std::complex<float> sum;
    for (size_t n = 0; n < fftPoints; n++)
      sum += std::complex(signal[2 * n], signal[2 * n + 1]) * twiddles[n * i % fftPoints];
    return isClose(std::abs(result[i] - sum), 0);
  });
}

template <unsigned Tile>
bool gemm(Harness& harness, Size size) {
  unsigned side = pick(size, 128, 768, 3072);
  auto a = randomFloats(size_t{side} * side, 1);
  auto b = randomFloats(a.size(), 2);
  auto c = harness.output<float>(a.size());
  harness.launch({{side / Tile, side / Tile}, blockThreads}, harness.input(a), harness.input(b), c,
                 side);
  auto result = Harness::read(c);
  return holdsForSpread(result.size(), [&](size_t i) {
    float sum = 0;
    for (size_t k = 0; k < side; k++)
      sum += a[i / side * side + k] * b[k * side + i % side];
    return result[i] == sum;
  });
}

bool flashAttention(Harness& harness, Size size) {
  unsigned heads = pick(size, 1, 8, 128);
  unsigned length = pick(size, 128, 512, 1024);
  float scale = 1 / std::sqrt(float{headSize});
  auto q = randomFloats(size_t{heads} * length * headSize, 1);
  auto k = randomFloats(q.size(), 2);
  auto v = randomFloats(q.size(), 3);
  auto out = harness.output<float>(q.size());
  harness.launch({{length / queryTile, heads}, blockThreads}, harness.input(q), harness.input(k),
                 harness.input(v), out, length, scale);
  auto result = Harness::read(out);
  return holdsForSpread(result.size(), [&](size_t i) {
    size_t query = i / headSize;
    const float* row = &q[query * headSize];
    double sum = 0;
    double total = 0;
    for (size_t key = query / length * length; key <= query; key++) {
      double weight =
          std::exp(scale * std::inner_product(row, row + headSize, &k[key * headSize], 0.0));
      sum += weight * v[key * headSize + i % headSize];
      total += weight;
    }
    return isClose(result[i], sum / total);
  });
}

bool layerNorm(Harness& harness, Size size) {
  unsigned rows = pick(size, 2, 2048, 32768);
  constexpr unsigned width = 4096;
  auto in = randomFloats(size_t{rows} * width, 1);
  auto gain = randomFloats(width, 2);
  auto bias = randomFloats(width, 3);
  auto out = harness.output<float>(in.size());
  harness.launch({rows, blockThreads, width * sizeof(float)}, harness.input(in),
                 harness.input(gain), harness.input(bias), out, width);
  auto result = Harness::read(out);
  return holdsForSpread(result.size(), [&](size_t i) {
    const float* row = &in[i / width * width];
    double mean = std::accumulate(row, row + width, 0.0) / width;
    double variance = std::inner_product(row, row + width, row, 0.0) / width - mean * mean;
    return isClose(result[i],
                   (in[i] - mean) / std::sqrt(variance + 1e-5) * gain[i % width] + bias[i % width]);
  });
}

bool sortTiles(Harness& harness, Size size) {
  unsigned tiles = pick(size, 2, 1024, 32768);
  auto keys = randomWords(size_t{tiles} * sortTile, 1);
  auto out = harness.output<unsigned>(keys.size());
  harness.launch({tiles, blockThreads}, harness.input(keys), out);
  auto result = Harness::read(out);
  return holdsForSpread(tiles, [&](size_t tile) {
    unsigned* first = &keys[tile * sortTile];
    std::sort(first, first + sortTile);
    return std::equal(first, first + sortTile, &result[tile * sortTile]);
  });
}

bool histogram(Harness& harness, Size size) {
  unsigned blocks = pick(size, 2, 1024, 8192);
  auto words = randomWords(size_t{blocks} * blockThreads * pick(size, 4, 32, 64) - 5, 1);
  auto bins = harness.output<unsigned>(histogramBins);
  harness.launch({blocks, blockThreads}, harness.input(words), bins,
                 static_cast<unsigned>(words.size()));
  std::vector<unsigned> expected(histogramBins);
  for (unsigned word : words)
    for (unsigned shift = 0; shift < 32; shift += 8)
      expected[word >> shift & 0xff]++;
  return Harness::read(bins) == expected;
}

bool hashTable(Harness& harness, Size size) {
  constexpr unsigned groups = 1U << 20;
  unsigned tiles = pick(size, 2, 1024, 16384);
  auto keys = randomWords(size_t{tiles} * hashTile, 1);
  auto values = randomWords(keys.size(), 2);
  // The groups of one tile fill about half of its table.
  auto groupOf = randomWords(groups, 3);
  std::vector<unsigned> expected(groups);
  for (size_t i = 0; i < keys.size(); i++) {
    keys[i] = groupOf[(i / hashTile * 61 + keys[i] % (hashSlots / 2)) % groups] % groups;
    expected[keys[i]] += values[i];
  }
  auto sums = harness.output<unsigned>(groups);
  harness.launch({tiles, blockThreads}, harness.input(keys), harness.input(values), sums);
  return Harness::read(sums) == expected;
}

bool compact(Harness& harness, Size size) {
  constexpr unsigned limit = 1U << 31;
  unsigned tiles = pick(size, 2, 8192, 98304);
  auto in = randomWords(size_t{tiles} * compactTile, 1);
  auto out = harness.output<unsigned>(in.size());
  auto counts = harness.output<unsigned>(tiles);
  harness.launch({tiles, blockThreads}, harness.input(in), out, counts, limit);
  std::vector<unsigned> expected(in.size());
  std::vector<unsigned> expectedCounts(tiles);
  for (size_t i = 0; i < in.size(); i++)
    if (in[i] < limit)
      expected[i / compactTile * compactTile + expectedCounts[i / compactTile]++] = in[i];
  return Harness::read(out) == expected && Harness::read(counts) == expectedCounts;
}

} // namespace

const std::map<std::string, Workload>& workloads() {
  static const std::map<std::string, Workload> byName = {
      {"bitonic_sort", sortTiles},
      {"compact", compact},
      {"fft", fft},
      {"flash_attention", flashAttention},
      {"gemm_double_buffered", gemm<wideGemmTile>},
      {"gemm_tiled", gemm<gemmTile>},
      {"hash_table", hashTable},
      {"histogram", histogram},
      {"layer_norm", layerNorm},
      {"radix_sort", sortTiles},
      {"reduce", reduce},
      {"scan", scan},
      {"stencil", stencil},
      {"transpose", transpose}};
  return byName;
}

} // namespace ldsrace::bench
