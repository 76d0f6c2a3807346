// Each lane reads 64 or 96 bits. A group of 16 lanes then holds a matrix with 16 columns, row after
// row, and each lane ends up with one column. With 6-bit elements, two groups share their lanes in
// runs of four.
#include "simulator/instructions/transposed_read.h"

#include "simulator/exec/wave.h"

namespace ldsrace::sim {
namespace {

/// Where, among the elements of a group's two chunks, an element of the result comes from.
constexpr size_t sourceOf(size_t perDword, size_t dword, size_t index) {
  const size_t position = (dword * perDword + index % perDword) * chunkLanes + index / perDword;
  const size_t lane = position / (2 * perDword);
  const size_t element = position % (2 * perDword);
  return (element / perDword * chunkLanes + lane) * perDword + element % perDword;
}

template <class T, size_t dword, size_t... index>
LDSRACE_INLINE void transposeDword(Wave& wave, const MicroOp& op, std::index_sequence<index...>) {
  using Elements = Vector<T, sizeof...(index)>;
  const Row* raw = wave.rows(op.sources[0]);
  setLanes(wave.row(op.result + dword), wave.exec(), [&](unsigned chunk) {
    return Chunk(__builtin_shufflevector(Elements(raw[0].chunk(chunk)),
                                         Elements(raw[1].chunk(chunk)),
                                         sourceOf(4 / sizeof(T), dword, index)...));
  });
}

template <class T>
void transposeWholeBytes(Wave& wave, const MicroOp& op) {
  constexpr auto elements = std::make_index_sequence<sizeof(Chunk) / sizeof(T)>();
  transposeDword<T, 0>(wave, op, elements);
  transposeDword<T, 1>(wave, op, elements);
}

/// With 4 or 6 bits, each lane has read a whole row.
template <unsigned bits>
void transposeBits(Wave& wave, const MicroOp& op) {
  constexpr unsigned dwords = bits / 2;
  const Row* raw = wave.rows(op.sources[0]);
  for (const unsigned lane : LanesOf(wave.exec())) {
    const unsigned offset = lane % 16 * bits;
    const Row& low = raw[offset / 32];
    const Row& high = raw[(offset + bits - 1) / 32];
    unsigned __int128 column = 0;
    for (unsigned row = 16; row-- > 0;) {
      const unsigned source =
          bits == 4 ? (lane & 48) + row : (lane & 32) + row / 4 * 8 + (lane & 16) / 4 + row % 4;
      column = column << bits |
               ((low[source] | u64{high[source]} << 32) >> offset % 32 & ((1U << bits) - 1));
    }
    for (unsigned dword = 0; dword < dwords; ++dword)
      wave.row(op.result + dword)[lane] = static_cast<u32>(column >> 32 * dword);
  }
}

} // namespace

void emitTransposition(Translator& translator, RowId result, RowId raw, unsigned elementBits) {
  const Handler handler = elementBits == 16  ? vectorised<transposeWholeBytes<u16>>
                          : elementBits == 8 ? vectorised<transposeWholeBytes<u8>>
                          : elementBits == 4 ? plain<transposeBits<4>>
                                             : plain<transposeBits<6>>;
  translator.emit(handler, {.result = result, .sources = {raw}});
}

} // namespace ldsrace::sim
