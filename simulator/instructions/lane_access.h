// Moves 1 to 16 bytes per lane between memory and rows. The host's gather instructions are slow, so
// each chunk of 16 lanes is tested for the two usual patterns first: one address for all, and
// consecutive addresses. Every offset that is passed in has been checked.
#pragma once

#include "simulator/exec/lanes.h"

#include <utility>

namespace ldsrace::sim {

constexpr unsigned rowsFor(unsigned bytes) { return (bytes + 3) / 4; }

namespace detail {

template <unsigned bytes>
using Narrow = std::conditional_t<bytes == 1, u8, u16>;

/// Reads eight bytes in one access, since they may be an atomic variable.
template <unsigned bytes>
LDSRACE_INLINE Vector<u32, std::bit_ceil(rowsFor(bytes))> loadOne(const u8* address) {
  using Qword [[gnu::may_alias, gnu::aligned(1)]] = u64;
  Vector<u32, std::bit_ceil(rowsFor(bytes))> value = 0;
  if constexpr (bytes < 4)
    value = loadUnaligned<Narrow<bytes>>(address);
  else if constexpr (bytes == 8)
    value =
        __builtin_bit_cast(Vector<u32, 2>, u64{*reinterpret_cast<const volatile Qword*>(address)});
  else
    std::memcpy(&value, address, bytes);
  return value;
}

template <class Half, size_t... index>
LDSRACE_INLINE auto concatenate(Half low, Half high, std::index_sequence<index...>) {
  return __builtin_shufflevector(low, high, index...);
}

/// The data of `lanes` lanes, one after the other, built in registers.
template <unsigned bytes, unsigned lanes>
LDSRACE_INLINE auto loadEach(const u8* base, const u32* offsets) {
  if constexpr (lanes == 1)
    return loadOne<bytes>(base + *offsets);
  else
    return concatenate(loadEach<bytes, lanes / 2>(base, offsets),
                       loadEach<bytes, lanes / 2>(base, offsets + lanes / 2),
                       std::make_index_sequence<lanes * std::bit_ceil(rowsFor(bytes))>());
}

template <unsigned stride, unsigned first, class Data, size_t... lane>
LDSRACE_INLINE Chunk everyNth(Data data, std::index_sequence<lane...>) {
  return __builtin_shufflevector(data, data, lane * stride + first...);
}

template <class Data, size_t... row>
LDSRACE_INLINE void spreadOverRows(Data data, Row* rows, unsigned chunk,
                                   std::index_sequence<row...>) {
  constexpr unsigned stride = __builtin_vectorelements(Data) / chunkLanes;
  (rows[row].setChunk(chunk, everyNth<stride, row>(data, std::make_index_sequence<chunkLanes>())),
   ...);
}

template <unsigned count>
LDSRACE_INLINE Vector<u32, count * chunkLanes> joinChunks(const Row* rows, unsigned chunk) {
  if constexpr (count == 1)
    return rows->chunk(chunk);
  else
    return concatenate(joinChunks<count / 2>(rows, chunk),
                       joinChunks<count / 2>(rows + count / 2, chunk),
                       std::make_index_sequence<count * chunkLanes>());
}

template <unsigned count, size_t... index>
LDSRACE_INLINE auto interleaveRows(const Row* rows, unsigned chunk, std::index_sequence<index...>) {
  const auto joined = joinChunks<count>(rows, chunk);
  return __builtin_shufflevector(joined, joined, index % count * chunkLanes + index / count...);
}

} // namespace detail

/// Whether, within each chunk, each lane's offset is `stride` more than that of the lane before.
template <unsigned stride>
LDSRACE_INLINE bool hasStride(const Row& offsets) {
  if (offsets[1] - offsets[0] != stride)
    return false;
  Chunk differences = 0;
#pragma unroll
  for (unsigned chunk = 0; chunk < chunkCount; ++chunk)
    differences |= offsets.chunk(chunk) ^ (offsets[chunk * chunkLanes] + chunkLaneIds * stride);
  return allEqual(differences, 0);
}

/// For a whole chunk whose lanes have one address, or with a `stride` of `bytes` consecutive ones.
template <unsigned bytes, unsigned stride>
LDSRACE_INLINE void loadChunk(const u8* first, Row* rows, unsigned chunk) {
  if constexpr (stride == 0) {
    const auto value = detail::loadOne<bytes>(first);
    for (unsigned row = 0; row < rowsFor(bytes); ++row)
      rows[row].setChunk(chunk, value[row]);
  } else if constexpr (bytes < 4) {
    rows->setChunk(chunk,
                   __builtin_convertvector(
                       loadUnaligned<Vector<detail::Narrow<bytes>, chunkLanes>>(first), Chunk));
  } else {
    detail::spreadOverRows(loadUnaligned<Vector<u32, rowsFor(bytes) * chunkLanes>>(first), rows,
                           chunk, std::make_index_sequence<rowsFor(bytes)>());
  }
}

/// Loads from each of `bases` into its own rows. Fewer than four bytes are extended with zeros.
template <unsigned bytes, size_t baseCount>
LDSRACE_INLINE void gather(const std::array<const u8*, baseCount>& bases, const Row& offsets,
                           LaneMask lanes, Row* rows) {
  constexpr unsigned rowCount = rowsFor(bytes);
  constexpr auto eachRow = std::make_index_sequence<rowCount>();
  auto forEachBase = [&](auto load) {
#pragma unroll
    for (unsigned index = 0; index < baseCount; ++index) {
      [[clang::always_inline]] load(bases[index], rows + index * rowCount);
    }
  };
  if (lanes != allLanes && lanes != 0) {
    const u32 first = offsets[firstLane(lanes)];
    if ((lanes & lanesWhere([&](unsigned chunk) { return offsets.chunk(chunk) != first; })) == 0) {
      [[clang::always_inline]] forEachBase([&](const u8* base, Row* to) {
        const auto value = detail::loadOne<bytes>(base + first);
        for (unsigned row = 0; row < rowCount; ++row)
          fillLanes(to[row], lanes, value[row]);
      });
      return;
    }
  }
  // The lanes of partial chunks share one loop, since the end of each is hard to predict.
  LaneMask apart = 0;
#pragma nounroll
  for (unsigned chunk = 0; chunk < chunkCount; ++chunk) {
    const u32* chunkOffsets = &offsets[chunk * chunkLanes];
    const Chunk distances = offsets.chunk(chunk) - *chunkOffsets;
    const ChunkMask active = chunkOf(lanes, chunk);
    if (active != wholeChunk) [[unlikely]] {
      apart |= LaneMask{active} << chunk * chunkLanes;
    } else if (allEqual(distances, 0)) {
      [[clang::always_inline]] forEachBase(
          [&](const u8* base, Row* to) { loadChunk<bytes, 0>(base + *chunkOffsets, to, chunk); });
    } else if (bytes != 12 && allEqual(distances, chunkLaneIds * bytes)) {
      [[clang::always_inline]] forEachBase([&](const u8* base, Row* to) {
        if constexpr (bytes != 12)
          loadChunk<bytes, bytes>(base + *chunkOffsets, to, chunk);
      });
    } else {
      [[clang::always_inline]] forEachBase([&](const u8* base, Row* to) {
        detail::spreadOverRows(detail::loadEach<bytes, chunkLanes>(base, chunkOffsets), to, chunk,
                               eachRow);
      });
    }
  }
  for (const unsigned lane : LanesOf(apart)) {
    [[clang::always_inline]] forEachBase([&](const u8* base, Row* to) {
      const auto value = detail::loadOne<bytes>(base + offsets[lane]);
      for (unsigned row = 0; row < rowCount; ++row)
        to[row][lane] = value[row];
    });
  }
}

/// Of lanes that write to one address, the highest wins.
template <unsigned bytes>
LDSRACE_INLINE void scatter(u8* base, const Row& offsets, LaneMask lanes, const Row* rows) {
  // Three rows are read as four.
  constexpr unsigned stride = std::bit_ceil(rowsFor(bytes));
  // As in `gather`, partial chunks that follow each other share one loop.
  LaneMask apart = 0;
  auto storeApart = [&] {
    for (const unsigned lane : LanesOf(std::exchange(apart, 0))) {
      Vector<u32, stride> value = 0;
      for (unsigned row = 0; row < rowsFor(bytes); ++row)
        value[row] = rows[row][lane];
      std::memcpy(base + offsets[lane], &value, bytes);
    }
  };
#pragma nounroll
  for (unsigned chunk = 0; chunk < chunkCount; ++chunk) {
    if (const ChunkMask active = chunkOf(lanes, chunk); active != wholeChunk) {
      apart |= LaneMask{active} << chunk * chunkLanes;
      continue;
    }
    [[clang::always_inline]] storeApart();
    const u32* chunkOffsets = &offsets[chunk * chunkLanes];
    const auto data = detail::interleaveRows<stride>(
        rows, chunk, std::make_index_sequence<stride * chunkLanes>());
    if (bytes != 12 && allEqual(offsets.chunk(chunk) - *chunkOffsets, chunkLaneIds * bytes)) {
      if constexpr (bytes < 4) {
        const auto narrowed =
            __builtin_convertvector(data, Vector<detail::Narrow<bytes>, chunkLanes>);
        std::memcpy(base + *chunkOffsets, &narrowed, sizeof(narrowed));
      } else {
        std::memcpy(base + *chunkOffsets, &data, sizeof(data));
      }
      continue;
    }
    const auto stored = __builtin_bit_cast(std::array<u32, stride * chunkLanes>, data);
#pragma unroll
    for (unsigned lane = 0; lane < chunkLanes; ++lane)
      std::memcpy(base + chunkOffsets[lane], &stored[lane * stride], bytes);
  }
  [[clang::always_inline]] storeApart();
}

/// `gather` and `scatter` for one lane and any size, for the rare paths.
inline void loadLane(const u8* address, unsigned bytes, Row* rows, unsigned lane) {
  std::array<u32, 4> value{};
  std::memcpy(value.data(), address, bytes);
  for (unsigned row = 0; row < rowsFor(bytes); ++row)
    rows[row][lane] = value[row];
}

inline void storeLane(u8* address, unsigned bytes, const Row* rows, unsigned lane) {
  std::array<u32, 4> value{};
  for (unsigned row = 0; row < rowsFor(bytes); ++row)
    value[row] = rows[row][lane];
  std::memcpy(address, value.data(), bytes);
}

/// Calls `pick.operator()<bytes>()` with a size that is known only at translation.
template <class Pick>
auto withAccessSize(unsigned bytes, Pick pick) {
  switch (bytes) {
  case 1:
    return pick.template operator()<1>();
  case 2:
    return pick.template operator()<2>();
  case 4:
    return pick.template operator()<4>();
  case 8:
    return pick.template operator()<8>();
  case 12:
    return pick.template operator()<12>();
  default:
    return pick.template operator()<16>();
  }
}

} // namespace ldsrace::sim
