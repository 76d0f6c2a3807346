// Conversions to and from 8-, 6- and 4-bit floats, scaled or not, and those that round
// stochastically or towards zero. Their mnemonics spell out what they do,
// `v_cvt_[scalef32_][sr_][pk_]TO_FROM`, and each element goes through a float: one micro-op widens
// it and one narrows it.
#include "simulator/instructions/groups.h"
#include "simulator/instructions/integer_math.h"
#include "simulator/instructions/number_formats.h"
#include "simulator/instructions/vector_operands.h"

#include <llvm/ADT/StringSwitch.h>

namespace ldsrace::sim {

using Specials = NumberFormat::Specials;

NumberFormat NumberFormat::named(const Translator& translator, llvm::StringRef name) {
  const bool isGfx950 = translator.program().object().target() == "gfx950";
  const auto format =
      llvm::StringSwitch<std::optional<NumberFormat>>(name)
          .Case("f32", NumberFormat{})
          .Case("f16", NumberFormat{16, 10, 15})
          .Case("bf16", NumberFormat{16, 7, 127})
          .Case("fp8", isGfx950 ? NumberFormat{8, 3, 7, Specials::NanOnly}
                                : NumberFormat{8, 3, 8, Specials::NanForNegativeZero})
          .Case("bf8", isGfx950 ? NumberFormat{8, 2, 15}
                                : NumberFormat{8, 2, 16, Specials::NanForNegativeZero})
          .Case("fp6", NumberFormat{6, 3, 1, Specials::None})
          .Case("bf6", NumberFormat{6, 2, 3, Specials::None})
          .Case("fp4", NumberFormat{4, 1, 1, Specials::None})
          .Case("i8", NumberFormat{8, 0, 0, Specials::Integer})
          .Default(std::nullopt);
  if (!format)
    translator.refuse("elements of type " + name.str());
  return *format;
}

namespace {

enum class Rounding : u8 { NearestEven, Stochastic, TowardsZero };

struct ElementPlace {
  NumberFormat format;
  unsigned index;
  Rounding rounding = Rounding::NearestEven;
};

/// The top bits of `random` are added to the bits that are then cut off.
LDSRACE_INLINE u32 encodeFloat(f32 value, NumberFormat format, bool toNearest, u32 random,
                               bool saturates) {
  const f32 size = std::abs(value);
  const u32 cut = 23 - format.mantissaBits;
  const u32 increment =
      toNearest ? (1U << (cut - 1)) - 1 + (bitsOf(size) >> cut & 1) : random >> (32 - cut);
  const u32 normal =
      ((bitsOf(size) + increment) >> cut) - ((127 - format.bias) << format.mantissaBits);
  // bfloat16 has a float's exponents, so its denormals need no treatment of their own.
  const bool isDenormal = format.bias != 127 && size < powerOfTwo<f32>(1 - format.bias);
  const f32 steps =
      isDenormal ? size * powerOfTwo<f32>(std::min(format.bias + format.mantissaBits - 1, 127)) : 0;
  const f32 whole = std::floor(steps);
  const bool carries =
      steps - whole + static_cast<f32>(static_cast<i32>(random >> 9)) * 0x1p-23F >= 1;
  const u32 denormal =
      static_cast<i32>(toNearest ? __builtin_elementwise_roundeven(steps) : whole + carries);
  const u32 magnitude = isDenormal ? denormal : normal;

  const u32 sign = std::signbit(value) ? format.signBit() : 0;
  const bool hasOneZero = format.specials == Specials::NanForNegativeZero;
  const bool keepsInfinity = format.bits == 16 && std::isinf(value);
  const bool clamps = (saturates && !keepsInfinity) || format.specials == Specials::None;
  // In every format that has one, the code after the largest number is an infinity or the NaN.
  const u32 limited = std::min(magnitude, format.largestFinite() + !clamps);
  return std::isnan(value) ? format.nan() | sign
                           : limited | (hasOneZero && limited == 0 ? 0 : sign);
}

void widen(Wave& wave, const MicroOp& op) {
  const auto& place = op.kept<ElementPlace>();
  widenElement(wave.row(op.result), wave.rows(op.sources[0]), place.index, place.format);
}

/// Adds an element to rows that already hold the earlier ones. `sources[1]` has the random bits.
void narrow(Wave& wave, const MicroOp& op) {
  const auto [format, index, rounding] = op.kept<ElementPlace>();
  const Row& values = wave.row(op.sources[0]);
  const Row& random = wave.row(op.sources[1]);
  const bool saturates = op.mode.saturatesHalves() || rounding == Rounding::TowardsZero;
  Row codes = values;
  if (format.bits != 32)
    forAllLanes([&](size_t lane) {
      codes[lane] = encodeFloat(std::bit_cast<f32>(values[lane]), format,
                                rounding == Rounding::NearestEven, random[lane], saturates);
    });
  Row* rows = wave.rows(op.result + index * format.bits / 32);
  const u32 shift = index * format.bits % 32;
  setLanes(rows[0], allLanes, [&](unsigned chunk) {
    return (rows->chunk(chunk) & ((1U << shift) - 1)) | codes.chunk(chunk) << shift;
  });
  if (shift + format.bits > 32)
    setLanes(rows[1], allLanes, [&](unsigned chunk) { return codes.chunk(chunk) >> (32 - shift); });
}

struct Conversion {
  explicit Conversion(const Translator& translator) {
    llvm::StringRef name = translator.mnemonic();
    name.consume_front("v_cvt_");
    isScaled = name.consume_front("scalef32_");
    rounding = name.consume_front("sr_")    ? Rounding::Stochastic
               : name.starts_with("pkrtz_") ? Rounding::TowardsZero
                                            : Rounding::NearestEven;
    const bool isInterleaved = name.consume_front("2xpk16_");
    count = isInterleaved || name.consume_front("pk32_")                ? 32
            : name.consume_front("pk_") || name.consume_front("pkrtz_") ? 2
                                                                        : 1;
    to = NumberFormat::named(translator, name.split('_').first);
    from = NumberFormat::named(translator, name.split('_').second);
    valueOperands =
        isInterleaved || (count == 2 && from.bits == 32 && rounding != Rounding::Stochastic) ? 2
                                                                                             : 1;
  }

  bool isScaled;
  Rounding rounding;
  unsigned count;
  NumberFormat to;
  NumberFormat from;
  /// With two, elements come from each in turn.
  unsigned valueOperands;
};

/// The rows of a value operand, and the number of its first element in them.
std::pair<RowId, unsigned> fetchValues(Translator& translator, const VectorFields& fields,
                                       const Conversion& conversion, unsigned operand) {
  VectorFields::Source source = fields.sources[operand];
  const unsigned elementBits = conversion.from.bits;
  const unsigned bits = elementBits * conversion.count / conversion.valueOperands;
  if (bits > 32) {
    if (source.code < operand::firstVgpr || source.negate || source.absolute)
      translator.refuse("a scalar or modified source of several registers");
    return {fetchOperand(translator, source.code, dwordType), 0};
  }
  if (elementBits >= 16) {
    const bool isBrainFloat = elementBits == 16 && conversion.from.bias == 127;
    const OperandType type{static_cast<u8>(elementBits),
                           isBrainFloat ? OperandType::Kind::BrainFloat : OperandType::Kind::Float};
    if (bits == 16 && (fields.operandSelect & 1))
      source.part = {16, 16};
    return {fetchSource(translator, source, type), 0};
  }
  const unsigned offset = fields.encoding == VectorFields::Encoding::Sdwa
                              ? source.part.offset
                              : fields.operandSelect % (32 / bits) * bits;
  return {fetchOperand(translator, source.code, dwordType), offset / elementBits};
}

void emitScaling(Translator& translator, RowId value, RowId scale, bool divides) {
  constexpr Handler divide =
      laneHandler([](f32 a, u32 b) { return a / scaleFactor(b >> 23 & 0xff); });
  constexpr Handler multiply =
      laneHandler([](f32 a, u32 b) { return a * scaleFactor(b >> 23 & 0xff); });
  translator.emit(divides ? divide : multiply, {.result = value, .sources = {value, scale}});
}

void emitResult(Translator& translator, const VectorFields& fields, RowId staged, unsigned bits) {
  const RowId destination = RowId::vgpr(fields.destination);
  if (bits >= 32) {
    for (unsigned row = 0; row < bits / 32; ++row)
      emitCopy(translator, destination + row, staged + row);
    return;
  }
  const u32 part = fields.operandSelect >> (bits == 8 ? 2 : 3);
  emitInsert(translator, destination, staged, {part * bits, bits}, destination);
}

void translateConversion(Translator& translator) {
  const Conversion conversion(translator);
  const VectorFields fields(translator, {.sourceCount = 1});
  if (fields.encoding == VectorFields::Encoding::Dpp || translator.mode().indexedOperands() != 0)
    translator.refuse("DPP or indexed operands");

  llvm::SmallVector<std::pair<RowId, unsigned>, 2> values;
  unsigned nextOperand = 0;
  while (nextOperand < conversion.valueOperands)
    values.push_back(fetchValues(translator, fields, conversion, nextOperand++));
  RowId random;
  if (conversion.rounding == Rounding::Stochastic)
    random = fetchOperand(translator, fields.sources[nextOperand++].code, dwordType);
  const RowId scale = conversion.isScaled
                          ? fetchOperand(translator, fields.sources[nextOperand].code, dwordType)
                          : RowId();

  const unsigned resultBits = conversion.to.bits * conversion.count;
  const RowId staged = translator.temporary(llvm::divideCeil(resultBits, 32));
  const RowId element = translator.temporary();
  const RowId laterRandom = translator.temporary();
  for (unsigned index = 0; index < conversion.count; ++index) {
    const auto [rows, first] = values[index % values.size()];
    const ElementPlace from{conversion.from, first + index / conversion.valueOperands};
    translator.emit(vectorised<widen>,
                    {.result = element, .sources = {rows}, .immediate = translator.keep(from)});
    if (conversion.isScaled)
      emitScaling(translator, element, scale, conversion.to.bits < conversion.from.bits);
    if (conversion.rounding == Rounding::Stochastic && index > 0)
      translator.emit(laneHandler([](u32 a) { return nextRandom(a); }),
                      {.result = laterRandom, .sources = {std::exchange(random, laterRandom)}});
    const ElementPlace to{conversion.to, index, conversion.rounding};
    translator.emit(
        vectorised<narrow>,
        {.result = staged, .sources = {element, random}, .immediate = translator.keep(to)});
  }
  emitResult(translator, fields, staged, resultBits);
}

} // namespace

void addSmallFloatConversions(InstructionTable& table) {
  table.addFamily("v_cvt_scalef32_", translateConversion);
  table.addFamily("v_cvt_sr_", translateConversion);
  for (const char* name : {"pkrtz_f16_f32", "f32_fp8", "f32_bf8", "pk_f32_fp8", "pk_f32_bf8",
                           "pk_fp8_f32", "pk_bf8_f32"})
    table.add(llvm::Twine("v_cvt_") + name, translateConversion);
}

} // namespace ldsrace::sim
