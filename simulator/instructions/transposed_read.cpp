// Each lane reads 64 or 96 bits. A group of 16 lanes then holds a matrix with 16 columns, row after
// row, and each lane ends up with one column. With 6-bit elements, two groups share their lanes in
// runs of four.
#include "simulator/instructions/transposed_read.h"

#include "simulator/exec/wave.h"

namespace ldsrace::sim {
namespace {

template <unsigned bits>
void transpose(Wave& wave, const MicroOp& op) {
  constexpr unsigned perLane = 64 / bits;
  constexpr unsigned perDword = 32 / bits;
  const Row* raw = wave.rows(op.sources[0]);
  const Chunk element = chunkLaneIds % perLane;
  for (unsigned dword = 0; dword < 2; ++dword)
    setLanes(wave.row(op.result + dword), wave.exec(), [&](unsigned chunk) {
      Chunk column = 0;
#pragma unroll
      for (unsigned index = 0; index < perDword; ++index) {
        const Chunk lanes = ((dword * perDword + index) * chunkLanes + chunkLaneIds) / perLane;
        const Chunk source = element < perDword
                                 ? __builtin_shufflevector(raw[0].chunk(chunk), lanes)
                                 : __builtin_shufflevector(raw[1].chunk(chunk), lanes);
        column |= (source >> element % perDword * bits & ((1U << bits) - 1)) << index * bits;
      }
      return column;
    });
}

void transposeSixBits(Wave& wave, const MicroOp& op) {
  using Wide = unsigned __int128;
  const Row* raw = wave.rows(op.sources[0]);
  for (const unsigned lane : LanesOf(wave.exec())) {
    Wide column = 0;
    for (unsigned row = 0; row < 16; ++row) {
      const unsigned source = (lane & 32) + row / 4 * 8 + (lane & 16) / 4 + row % 4;
      const Wide elements =
          raw[0][source] | Wide{raw[1][source]} << 32 | Wide{raw[2][source]} << 64;
      column |= (elements >> lane % 16 * 6 & 63) << row * 6;
    }
    for (unsigned dword = 0; dword < 3; ++dword)
      wave.row(op.result + dword)[lane] = static_cast<u32>(column >> 32 * dword);
  }
}

} // namespace

void emitTransposition(Translator& translator, RowId result, RowId raw, unsigned elementBits) {
  const Handler handler = elementBits == 16  ? vectorised<transpose<16>>
                          : elementBits == 8 ? vectorised<transpose<8>>
                          : elementBits == 4 ? vectorised<transpose<4>>
                                             : plain<transposeSixBits>;
  translator.emit(handler, {.result = result, .sources = {raw}});
}

} // namespace ldsrace::sim
