// Vector comparisons (CDNA4 ISA, section 12.9). Half of the relations are the opposites of the
// others, and share their handlers.
#include "simulator/instructions/float_math.h"
#include "simulator/instructions/groups.h"
#include "simulator/instructions/lanewise.h"

namespace ldsrace::sim {
namespace {

void addBothForms(InstructionTable& table, const std::string& name, VectorOperation operation) {
  table.add("v_cmp_" + name, operation);
  table.add("v_cmpx_" + name, operation.as(VectorOperation::Form::WritingExec));
}

template <class T, class Operand = T, class Relation>
void addRelation(InstructionTable& table, const char* name, const char* opposite, Relation) {
  VectorOperation operation =
      lanewise([](Operand a, Operand b) -> bool { return Relation{}(a, b); });
  // A literal is extended as `T` asks.
  operation.signature.sources.fill(Element<T>::type);
  addBothForms(table, name + suffixOf<T>(), operation);
  operation.immediate = allLanes;
  addBothForms(table, opposite + suffixOf<T>(), operation);
}

template <class T>
void addIntegerRelations(InstructionTable& table) {
  addRelation<T>(table, "f", "t", [](T, T) { return false; });
  addRelation<T>(table, "lt", "ge", std::less<T>());
  addRelation<T>(table, "eq", "ne", std::equal_to<T>());
  addRelation<T>(table, "gt", "le", std::greater<T>());
}

/// `High` is the type of `T`'s upper half.
template <class T, class High>
void addWideRelations(InstructionTable& table) {
  constexpr auto isLess = [](Split a, Split b) {
    return a.high == b.high ? a.low < b.low : static_cast<High>(a.high) < static_cast<High>(b.high);
  };
  addRelation<T, Split>(table, "f", "t", [](Split, Split) { return false; });
  addRelation<T, Split>(table, "lt", "ge", isLess);
  addRelation<T, Split>(table, "eq", "ne", [](Split a, Split b) {
    return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
  });
  addRelation<T, Split>(table, "gt", "le",
                        [](Split a, Split b) { return decltype(isLess){}(b, a); });
}

template <class T>
void addFloatRelations(InstructionTable& table) {
  using R = Real<T>;
  addRelation<T>(table, "f", "tru", [](R, R) { return false; });
  addRelation<T>(table, "lt", "nlt", std::less<R>());
  addRelation<T>(table, "eq", "neq", std::equal_to<R>());
  addRelation<T>(table, "le", "nle", std::less_equal<R>());
  addRelation<T>(table, "gt", "ngt", std::greater<R>());
  addRelation<T>(table, "ge", "nge", std::greater_equal<R>());
  addRelation<T>(table, "lg", "nlg", [](R a, R b) { return std::islessgreater(a, b); });
  addRelation<T>(table, "u", "o", [](R a, R b) { return std::isunordered(a, b); });
}

/// The mask has a bit for each of: signalling and quiet NaN; negative infinite, normal, denormal
/// and zero; then the positive ones in reverse. Works on bits, since loading a half quiets it.
template <class Bits, unsigned mantissaBits>
LDSRACE_INLINE bool isInClass(Bits bits, u32 mask) {
  constexpr Bits magnitudeMask = std::numeric_limits<Bits>::max() / 2;
  constexpr Bits smallestNormal = Bits{1} << mantissaBits;
  constexpr Bits infinity = magnitudeMask - (smallestNormal - 1);
  const Bits magnitude = bits & magnitudeMask;
  const u32 rank = (magnitude != 0) + (magnitude >= smallestNormal) + (magnitude == infinity);
  const u32 ofNumber = bits > magnitudeMask ? 5 - rank : 6 + rank;
  const u32 ofNan = magnitude >= infinity + smallestNormal / 2;
  return mask >> (magnitude > infinity ? ofNan : ofNumber) & 1;
}

template <class T, class Bits, unsigned mantissaBits>
void addClassTest(InstructionTable& table) {
  addBothForms(table, "class" + suffixOf<T>(),
               lanewise([](Bits a, u32 mask) { return isInClass<Bits, mantissaBits>(a, mask); }));
}

} // namespace

void addVectorCompare(InstructionTable& table) {
  addIntegerRelations<i16>(table);
  addIntegerRelations<u16>(table);
  addIntegerRelations<i32>(table);
  addIntegerRelations<u32>(table);
  addWideRelations<i64, i32>(table);
  addWideRelations<u64, u32>(table);
  addFloatRelations<F16>(table);
  addFloatRelations<f32>(table);
  addFloatRelations<f64>(table);
  addClassTest<F16, u16, 10>(table);
  addClassTest<f32, u32, 23>(table);
  addClassTest<f64, u64, 52>(table);
}

} // namespace ldsrace::sim
