// The first remaining lane picks a span of memory: an allocation, LDS or scratch. All lanes that
// lie in that span are served together, and usually that is all of them.
//
// In each micro-op, `sources` has the low and high address rows and the data, `scalars` the base
// and the lanes, and `immediate` an `Access`.
#include "simulator/instructions/flat_access.h"

#include "simulator/instructions/page_lock.h"
#include "simulator/write_log.h"

#include <fmt/format.h>

namespace ldsrace::sim {
namespace {

using Reach = FlatAddresses::Reach;

struct Access {
  AccessKind kind;
  Reach reach;
  u8 bytes;
  u8 scope;
  const AtomicOperation* atomic = nullptr;
};

struct Span {
  enum class Space : u8 { Global, Lds, Scratch };

  Space space;
  /// The highest offset at which the access fits.
  u32 lastOffset;
  /// The flat address of offset 0, and where the host has it.
  u64 start;
  u8* memory;
};

const char* nameOf(AccessKind kind) {
  return kind == AccessKind::Read    ? "read"
         : kind == AccessKind::Write ? "write"
                                     : "atomic operation";
}

[[noreturn]] void faultAt(const MicroOp& op, AccessKind kind, unsigned bytes,
                          const std::string& where) {
  throw WaveFault{Fault::Kind::BadAddress, op.address,
                  fmt::format("bad address: {} of {} bytes at {}", nameOf(kind), bytes, where)};
}

[[noreturn]] void faultAtAtomic(const MicroOp& op, const Span& span, u32 offset) {
  faultAt(op, AccessKind::Atomic, op.kept<Access>().bytes,
          fmt::format("{:#x}, which is {}", span.start + offset,
                      span.memory ? "misaligned" : "scratch memory"));
}

/// For one address that the rules for whole spans do not cover.
[[gnu::noinline]] Span findOddSpan(Wave& wave, const MicroOp& op, u64 address) {
  const auto& access = op.kept<Access>();
  if (access.reach == Reach::Anywhere && address >> 32 == ldsAperture >> 32) {
    // Out of range in LDS: it reads as zero, and writes go nowhere.
    alignas(16) thread_local std::array<u8, 16> nowhere;
    nowhere = {};
    return {Span::Space::Lds, 0, address, nowhere.data()};
  }
  return {Span::Space::Global, 0, address,
          findInGlobalMemory(wave, op, access.kind, address, access.bytes)};
}

LDSRACE_INLINE Span findSpan(Wave& wave, const MicroOp& op, u64 address, unsigned bytes) {
  if (address >= ldsAperture && op.kept<Access>().reach == Reach::Anywhere) {
    if (address >> 32 == scratchAperture >> 32)
      return {Span::Space::Scratch, UINT32_MAX, scratchAperture, nullptr};
    if (AddressRange{ldsAperture, wave.ldsBytes}.contains(address, bytes))
      return {Span::Space::Lds, wave.ldsBytes - bytes, ldsAperture, wave.lds};
  }
  const AddressRange range = wave.group->ranges.find(address);
  if (!range.contains(address, bytes)) [[unlikely]]
    return findOddSpan(wave, op, address);
  // Offsets have 32 bits, so a span may be only a window of a large range.
  const u64 start = address - std::min<u64>(address - range.begin, INT32_MAX);
  const u64 lastOffset = std::min<u64>(range.begin + range.size - bytes - start, UINT32_MAX);
  return {Span::Space::Global, static_cast<u32>(lastOffset), start, reinterpret_cast<u8*>(start)};
}

template <bool writes, class Visit>
LDSRACE_INLINE void forEachSpan(Wave& wave, const MicroOp& op, unsigned bytes, Visit visit) {
  const Row& low = wave.row(op.sources[0]);
  const Row& high = wave.row(op.sources[1]);
  const auto base = wave.get<u64>(op.scalars[0]);
  LaneMask ldsLanes = 0;
  for (auto remaining = wave.get<u64>(op.scalars[1].id); remaining != 0;) {
    const unsigned first = firstLane(remaining);
    const Span span = findSpan(wave, op, (low[first] | u64{high[first]} << 32) + base, bytes);
    const u64 shift = base - span.start;
    Row offsets;
    setLanes(offsets, allLanes,
             [&](unsigned chunk) { return low.chunk(chunk) + static_cast<u32>(shift); });
    const LaneMask lanes =
        remaining & lanesWhere([&](unsigned chunk) {
          const Chunk minusCarry = Chunk(offsets.chunk(chunk) < low.chunk(chunk));
          return (high.chunk(chunk) + static_cast<u32>(shift >> 32) == minusCarry) &
                 (offsets.chunk(chunk) <= span.lastOffset);
        });
    [[clang::always_inline]] visit(span, offsets, lanes);
    if (writes && wave.group->writes && span.space == Span::Space::Global) [[unlikely]]
      wave.group->writes->add(span.start, offsets, lanes, bytes);
    ldsLanes |= span.space == Span::Space::Lds ? lanes : 0;
    remaining &= ~lanes;
  }
  wave.set(scalar::ldsLanes, ldsLanes);
}

/// Byte by byte, since a lane's dwords are not next to each other.
template <bool isLoad>
[[gnu::noinline]] void accessScratchByLane(Wave& wave, const MicroOp& op, const Row& offsets,
                                           LaneMask lanes, Row* rows, unsigned bytes) {
  auto copy = [](void* inRegister, void* inScratch, size_t size) {
    std::memcpy(isLoad ? inRegister : inScratch, isLoad ? inScratch : inRegister, size);
  };
  for (const unsigned lane : LanesOf(lanes)) {
    const u32 offset = offsets[lane];
    if (u64{offset} + bytes > wave.scratchBytes)
      faultAt(op, op.kept<Access>().kind, bytes,
              fmt::format("offset {} of a thread's {} bytes of scratch memory (a stack overflow?)",
                          static_cast<i32>(offset), wave.scratchBytes));
    if (bytes >= 4 && offset % 4 == 0) {
      for (unsigned row = 0; row < bytes / 4; ++row)
        copy(&rows[row][lane], &wave.scratch[offset / 4 + row][lane], 4);
      continue;
    }
    if (isLoad)
      rows[0][lane] = 0;
    for (unsigned byte = 0; byte < bytes; ++byte)
      copy(reinterpret_cast<u8*>(&rows[byte / 4][lane]) + byte % 4,
           reinterpret_cast<u8*>(&wave.scratch[(offset + byte) / 4][lane]) + (offset + byte) % 4,
           1);
  }
}

/// Spills and local variables have one offset for all lanes, and then are whole rows.
template <bool isLoad, unsigned bytes>
LDSRACE_INLINE void accessScratch(Wave& wave, const MicroOp& op, const Row& offsets, LaneMask lanes,
                                  Row* rows) {
  const u32 offset = offsets[firstLane(lanes) % laneCount];
  const LaneMask others =
      lanesWhere([&](unsigned chunk) { return offsets.chunk(chunk) != offset; });
  if ((lanes & others) != 0 || offset % std::min(bytes, 4U) != 0 ||
      u64{offset} + bytes > wave.scratchBytes) {
    accessScratchByLane<isLoad>(wave, op, offsets, lanes, rows, bytes);
    return;
  }
  Row* stored = &wave.scratch[offset / 4];
  if constexpr (bytes < 4) {
    const u32 shift = offset % 4 * 8;
    const u32 mask = (bytes == 1 ? 0xff : 0xffff) << shift;
    setLanes(isLoad ? *rows : *stored, lanes, [&](unsigned chunk) {
      return isLoad ? (stored->chunk(chunk) & mask) >> shift
                    : (stored->chunk(chunk) & ~mask) | (rows->chunk(chunk) << shift & mask);
    });
  } else {
#pragma nounroll
    for (unsigned row = 0; row < bytes / 4; ++row)
      copyLanes(isLoad ? rows[row] : stored[row], lanes, isLoad ? stored[row] : rows[row]);
  }
}

template <bool isLoad, unsigned bytes>
void transferScratch(Wave& wave, const MicroOp& op) {
  const auto base = wave.get<u32>(op.scalars[0]);
  Row offsets;
  setLanes(offsets, allLanes,
           [&](unsigned chunk) { return wave.row(op.sources[0]).chunk(chunk) + base; });
  accessScratch<isLoad, bytes>(wave, op, offsets, wave.exec(),
                               wave.rows(isLoad ? op.result : op.sources[2]));
}

/// Waves take turns, which hides from the host's prefetcher that a kernel works its way up through
/// memory. What lies a page further on is usually for a later round or a later workgroup.
template <unsigned bytes>
LDSRACE_INLINE void prefetchAhead(const u8* memory, const Row& offsets) {
  constexpr u64 distance = 4096;
  constexpr unsigned lanesPerLine = std::min(64 / std::bit_ceil(bytes), chunkLanes);
#pragma unroll
  for (unsigned lane = 0; lane < laneCount; lane += lanesPerLine)
    __builtin_prefetch(memory + distance + offsets[lane], /*rw=*/0, /*locality=*/2);
}

template <bool isLoad, unsigned bytes>
void transferFlat(Wave& wave, const MicroOp& op) {
  Row* rows = wave.rows(isLoad ? op.result : op.sources[2]);
  forEachSpan<!isLoad>(wave, op, bytes, [&](const Span& span, const Row& offsets, LaneMask lanes) {
    if (span.space == Span::Space::Global)
      prefetchAhead<bytes>(span.memory, offsets);
    if (span.space == Span::Space::Scratch)
      accessScratch<isLoad, bytes>(wave, op, offsets, lanes, rows);
    else if constexpr (isLoad)
      gather<bytes, 1>({span.memory}, offsets, lanes, rows);
    else
      scatter<bytes>(span.memory, offsets, lanes, rows);
  });
}

/// Calls `visit` with the lanes in each page in turn, holding the page's lock.
template <class Visit>
LDSRACE_INLINE void forEachLockedPage(const Span& span, const Row& offsets, LaneMask lanes,
                                      Visit visit) {
  if (span.space != Span::Space::Global) {
    visit(lanes);
    return;
  }
  const auto start = static_cast<u32>(span.start);
  while (lanes != 0) {
    const u32 offset = offsets[firstLane(lanes)];
    const LaneMask inPage = lanes & lanesWhere([&](unsigned chunk) {
                              return ((offsets.chunk(chunk) + start) ^ (offset + start)) <
                                     static_cast<u32>(PageLock::pageBytes);
                            });
    const PageLock lock(span.memory + offset);
    visit(inPage);
    lanes &= ~inPage;
  }
}

/// A store that may be an atomic one, and so must not fall inside another thread's update.
template <unsigned bytes>
void storeCoherently(Wave& wave, const MicroOp& op) {
  Row* rows = wave.rows(op.sources[2]);
  forEachSpan<true>(wave, op, bytes, [&](const Span& span, const Row& offsets, LaneMask lanes) {
    if (span.space == Span::Space::Scratch) {
      accessScratch<false, bytes>(wave, op, offsets, lanes, rows);
    } else if (span.space == Span::Space::Lds) {
      scatter<bytes>(span.memory, offsets, lanes, rows);
    } else {
      forEachLockedPage(span, offsets, lanes, [&](LaneMask inPage) {
        for (const unsigned lane : LanesOf(inPage))
          storeLane(span.memory + offsets[lane], bytes, rows, lane);
      });
      // On the host, a later load could overtake the store.
      std::atomic_thread_fence(std::memory_order_seq_cst);
    }
  });
}

void updateFlat(Wave& wave, const MicroOp& op) {
  const auto& access = op.kept<Access>();
  const AtomicOperation& atomic = *access.atomic;
  const AtomicOperands operands = atomic.operandsIn(wave.rows(op.sources[2]), wave.rows(op.result));
  forEachSpan<true>(
      wave, op, atomic.bytes, [&](const Span& span, const Row& offsets, LaneMask lanes) {
        const LaneMask misaligned = lanesWhere([&](unsigned chunk) {
          return ((offsets.chunk(chunk) + static_cast<u32>(span.start)) & (atomic.bytes - 1U)) != 0;
        });
        if (const LaneMask bad = span.memory ? lanes & misaligned : lanes) [[unlikely]]
          faultAtAtomic(op, span, offsets[firstLane(bad)]);
        forEachLockedPage(span, offsets, lanes, [&](LaneMask inPage) {
          if (access.scope & FlatAddresses::sc1)
            atomic.applyForHost(span.memory, offsets, inPage, operands);
          else
            atomic.apply(span.memory, offsets, inPage, operands);
        });
      });
}

bool maySynchronise(const Access& access) {
  return access.reach != Reach::Scratch && (access.atomic || access.scope != 0);
}

void announceAccess(Wave& wave, const MicroOp& op) {
  const auto& access = op.kept<Access>();
  const auto base = wave.get<u64>(op.scalars[0]);
  const auto lanes = wave.get<u64>(op.scalars[1].id);
  const Row& low = wave.row(op.sources[0]);
  const Row& high = wave.row(op.sources[1]);
  std::array<u64, laneCount> addresses;
  Row offsets;
  Row apertures;
  forAllLanes([&](size_t lane) {
    const u64 sum = (low[lane] | u64{high[lane]} << 32) + base;
    offsets[lane] = sum;
    addresses[lane] = access.reach == Reach::Scratch ? scratchAperture + offsets[lane] : sum;
    apertures[lane] = addresses[lane] >> 32;
  });
  auto lanesIn = [&](u64 aperture) {
    return lanes & lanesWhere([&](unsigned chunk) {
             return apertures.chunk(chunk) == static_cast<u32>(aperture >> 32);
           });
  };
  const Site site{wave.index, op.address};
  const LaneMask ldsLanes = lanesIn(ldsAperture);
  const LaneMask globalLanes = lanes & ~ldsLanes & ~lanesIn(scratchAperture);
  const bool wantsAll = wave.group->code->flavour.observesEveryInstruction;
  if (wantsAll || (globalLanes != 0 && maySynchronise(access)))
    wave.group->observer->accessMemory(
        site, {access.kind, wantsAll ? lanes : globalLanes, access.bytes, addresses, access.scope});
  if (ldsLanes != 0 && access.reach == Reach::Anywhere)
    wave.group->observer->accessLds(site, {.kind = access.kind,
                                           .lanes = ldsLanes,
                                           .bytesPerLane = access.bytes,
                                           .addresses = offsets.lanes,
                                           .data = {wave.row(op.sources[2]).lanes.data()},
                                           .scope = access.scope});
}

void emitAccess(Translator& translator, Handler handler, const FlatAddresses& addresses,
                AccessKind kind, u8 bytes, RowId result, RowId data,
                const AtomicOperation* atomic = nullptr) {
  const MicroOp op{
      .result = result,
      .sources = {addresses.low, addresses.high, data},
      .scalars = {addresses.base, {addresses.lanes}},
      .immediate = translator.keep(Access{kind, addresses.reach, bytes, addresses.scope, atomic})};
  const bool matters = addresses.reach == Reach::Anywhere || maySynchronise(op.kept<Access>());
  if (translator.flavour().observesEveryInstruction || (translator.flavour().observed && matters))
    translator.emit(vectorised<announceAccess>, op);
  translator.emit(handler, op);
}

template <bool isLoad>
Handler transferHandler(Reach reach, unsigned bytes) {
  return withAccessSize(bytes, [&]<unsigned n> {
    return reach == Reach::Scratch ? vectorised<transferScratch<isLoad, n>>
                                   : vectorised<transferFlat<isLoad, n>>;
  });
}

} // namespace

u8* findInGlobalMemory(Wave& wave, const MicroOp& op, AccessKind kind, u64 address,
                       unsigned bytes) {
  const AddressRange range = wave.group->ranges.find(address);
  // The compiler widens aligned loads, and makes a 32-bit atomic of a smaller one.
  const bool mayBeWidened = kind == AccessKind::Read || (kind == AccessKind::Atomic && bytes == 4);
  const bool isWidened = mayBeWidened && range.size != 0 && address % std::bit_ceil(bytes) == 0;
  if (!range.contains(address, bytes) && !isWidened)
    faultAt(op, kind, bytes, fmt::format("{:#x}", address));
  if (kind != AccessKind::Read && wave.group->writes)
    wave.group->writes->add(address, bytes);
  return reinterpret_cast<u8*>(address);
}

void emitLoad(Translator& translator, const FlatAddresses& addresses, unsigned bytes,
              RowId result) {
  emitAccess(translator, transferHandler<true>(addresses.reach, bytes), addresses, AccessKind::Read,
             bytes, result, {});
}

void emitStore(Translator& translator, const FlatAddresses& addresses, unsigned bytes, RowId data) {
  const bool mayBeAtomic = (addresses.scope & FlatAddresses::sc1) != 0 && bytes <= 8 &&
                           addresses.reach != Reach::Scratch;
  emitAccess(translator,
             mayBeAtomic ? withAccessSize(bytes,
                                          []<unsigned n> {
                                            return vectorised<storeCoherently<std::min(n, 8U)>>;
                                          })
                         : transferHandler<false>(addresses.reach, bytes),
             addresses, AccessKind::Write, bytes, {}, data);
}

void emitAtomic(Translator& translator, const FlatAddresses& addresses,
                const AtomicOperation& atomic, RowId data, RowId result) {
  emitAccess(translator, vectorised<updateFlat>, addresses, AccessKind::Atomic, atomic.bytes,
             result, data, &atomic);
}

} // namespace ldsrace::sim
