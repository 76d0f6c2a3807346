#include "simulator/instructions/memory_operations.h"

#include "simulator/instructions/float_math.h"
#include "simulator/instructions/vector_operands.h"

namespace ldsrace::sim {

using Half = Transfer::Half;

std::span<const Transfer> loadTransfers() {
  static constexpr auto transfers = std::to_array<Transfer>({
      {"ubyte", "u8", 1},
      {"sbyte", "i8", 1, true},
      {"ushort", "u16", 2},
      {"sshort", "i16", 2, true},
      {"dword", "b32", 4},
      {"dwordx2", "b64", 8},
      {"dwordx3", "b96", 12},
      {"dwordx4", "b128", 16},
      {"ubyte_d16", "u8_d16", 1, false, Half::Low},
      {"ubyte_d16_hi", "u8_d16_hi", 1, false, Half::High},
      {"sbyte_d16", "i8_d16", 1, true, Half::Low},
      {"sbyte_d16_hi", "i8_d16_hi", 1, true, Half::High},
      {"short_d16", "u16_d16", 2, false, Half::Low},
      {"short_d16_hi", "u16_d16_hi", 2, false, Half::High},
  });
  return transfers;
}

std::span<const Transfer> storeTransfers() {
  static constexpr auto transfers = std::to_array<Transfer>({
      {"byte", "b8", 1},
      {"short", "b16", 2},
      {"dword", "b32", 4},
      {"dwordx2", "b64", 8},
      {"dwordx3", "b96", 12},
      {"dwordx4", "b128", 16},
      {"byte_d16_hi", "b8_d16_hi", 1, false, Half::High},
      {"short_d16_hi", "b16_d16_hi", 2, false, Half::High},
  });
  return transfers;
}

void emitExtension(Translator& translator, RowId row, const Transfer& transfer) {
  if (transfer.isSigned)
    emitExtract(translator, row, row, {0, 8U * transfer.bytes, true});
  if (transfer.half != Half::Neither)
    emitInsert(translator, row, row, {transfer.half == Half::High ? 16U : 0U, 16}, RowId());
}

RowId fetchStoreData(Translator& translator, RowId data, const Transfer& transfer) {
  return transfer.half == Half::High ? extractField(translator, data, {16, 16}) : data;
}

void AtomicOperation::applyForHost(u8* base, const Row& offsets, LaneMask lanes,
                                   AtomicOperands operands) const {
  static constexpr Row zeros{};
  std::array<Row, 2> unused;
  auto update = [&]<class T>(T* variable, unsigned lane) {
    const std::atomic_ref<T> shared(*variable);
    T old = shared.load();
    T updated;
    do {
      updated = old;
      apply(reinterpret_cast<u8*>(&updated), zeros, LaneMask{1} << lane,
            {operands.first, operands.second, unused.data()});
    } while (!shared.compare_exchange_weak(old, updated));
    loadLane(reinterpret_cast<const u8*>(&old), sizeof(T), operands.old, lane);
  };
  for (const unsigned lane : LanesOf(lanes))
    if (bytes == 4)
      update(reinterpret_cast<u32*>(base + offsets[lane]), lane);
    else
      update(reinterpret_cast<u64*>(base + offsets[lane]), lane);
}

template <class T, class Function>
static void applyInTurn(u8* base, const Row& offsets, LaneMask lanes, AtomicOperands operands) {
  using Bits = Element<T>::Bits;
  for (const unsigned lane : LanesOf(lanes)) {
    auto read = [lane](const Row* rows) {
      return Element<T>::load(rows[0][lane] | (sizeof(Bits) == 8 ? u64{rows[1][lane]} << 32 : 0));
    };
    u8* variable = base + offsets[lane];
    const auto old = loadUnaligned<Bits>(variable);
    Bits updated;
    if constexpr (std::is_invocable_v<Function, T, T>)
      updated = Element<T>::store(Function{}(Element<T>::load(old), read(operands.first)), {});
    else
      updated = Element<T>::store(
          Function{}(Element<T>::load(old), read(operands.first), read(operands.second)), {});
    // A spin lock that is released by an ordinary store must not be locked again by a failed try.
    if (updated != old)
      std::memcpy(variable, &updated, sizeof(Bits));
    loadLane(reinterpret_cast<const u8*>(&old), sizeof(Bits), operands.old, lane);
  }
}

template <class T, class Function>
static constexpr AtomicOperation atomic(const char* memoryName, const char* ldsName, Function) {
  return {memoryName, ldsName, sizeof(typename Element<T>::Bits),
          std::is_invocable_v<Function, T, T> ? 1 : 2, applyInTurn<T, Function>};
}

std::span<const AtomicOperation> atomicOperations() {
  constexpr auto swap = [](auto, auto a) { return a; };
  constexpr auto compareAndSwap = [](auto old, auto expected, auto a) {
    return old == expected ? a : old;
  };
  constexpr auto subtractFrom = [](auto old, auto a) { return a - old; };
  constexpr auto minimum = [](auto old, auto a) { return std::min(old, a); };
  constexpr auto maximum = [](auto old, auto a) { return std::max(old, a); };
  constexpr auto increment = [](auto old, auto limit) { return old >= limit ? 0 : old + 1; };
  constexpr auto decrement = [](auto old, auto limit) {
    return old == 0 || old > limit ? limit : old - 1;
  };
  constexpr auto maskedOr = [](auto old, auto mask, auto a) { return (old & ~mask) | a; };
  constexpr auto wrap = [](u32 old, u32 a, u32 b) { return old >= a ? old - a : old + b; };
  constexpr auto smaller = [](auto old, auto a) {
    return extremeNumber<false>(old, a, {Mode::ieeeBit});
  };
  constexpr auto larger = [](auto old, auto a) {
    return extremeNumber<true>(old, a, {Mode::ieeeBit});
  };
  constexpr auto addPairs = []<class T>(Pair<T> old, Pair<T> a) {
    return Pair<T>{old.low + a.low, old.high + a.high};
  };
  static constexpr std::array operations{
      atomic<u32>("swap", "wrxchg%_b32", swap),
      atomic<u64>("swap_x2", "wrxchg%_b64", swap),
      atomic<u32>("cmpswap", "cmpst%_b32", compareAndSwap),
      atomic<u64>("cmpswap_x2", "cmpst%_b64", compareAndSwap),
      atomic<u32>("add", "add%_u32", std::plus()),
      atomic<u64>("add_x2", "add%_u64", std::plus()),
      atomic<u32>("sub", "sub%_u32", std::minus()),
      atomic<u64>("sub_x2", "sub%_u64", std::minus()),
      atomic<i32>("smin", "min%_i32", minimum),
      atomic<i64>("smin_x2", "min%_i64", minimum),
      atomic<u32>("umin", "min%_u32", minimum),
      atomic<u64>("umin_x2", "min%_u64", minimum),
      atomic<i32>("smax", "max%_i32", maximum),
      atomic<i64>("smax_x2", "max%_i64", maximum),
      atomic<u32>("umax", "max%_u32", maximum),
      atomic<u64>("umax_x2", "max%_u64", maximum),
      atomic<u32>("and", "and%_b32", std::bit_and()),
      atomic<u64>("and_x2", "and%_b64", std::bit_and()),
      atomic<u32>("or", "or%_b32", std::bit_or()),
      atomic<u64>("or_x2", "or%_b64", std::bit_or()),
      atomic<u32>("xor", "xor%_b32", std::bit_xor()),
      atomic<u64>("xor_x2", "xor%_b64", std::bit_xor()),
      atomic<u32>("inc", "inc%_u32", increment),
      atomic<u64>("inc_x2", "inc%_u64", increment),
      atomic<u32>("dec", "dec%_u32", decrement),
      atomic<u64>("dec_x2", "dec%_u64", decrement),
      atomic<f32>("add_f32", "add%_f32", std::plus()),
      atomic<f64>("add_f64", "add%_f64", std::plus()),
      atomic<f64>("min_f64", "min%_f64", smaller),
      atomic<f64>("max_f64", "max%_f64", larger),
      atomic<Pair<F16>>("pk_add_f16", "pk_add%_f16", addPairs),
      atomic<Pair<BF16>>("pk_add_bf16", "pk_add%_bf16", addPairs),
      atomic<f32>(nullptr, "min%_f32", smaller),
      atomic<f32>(nullptr, "max%_f32", larger),
      atomic<f32>(nullptr, "cmpst%_f32", compareAndSwap),
      atomic<f64>(nullptr, "cmpst%_f64", compareAndSwap),
      atomic<u32>(nullptr, "rsub%_u32", subtractFrom),
      atomic<u64>(nullptr, "rsub%_u64", subtractFrom),
      atomic<u32>(nullptr, "mskor%_b32", maskedOr),
      atomic<u64>(nullptr, "mskor%_b64", maskedOr),
      atomic<u32>(nullptr, "wrap%_b32", wrap),
  };
  return operations;
}

} // namespace ldsrace::sim
