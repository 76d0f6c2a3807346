// The symbols through which code that FPSan has rewritten speaks to `ldsrace diff`.
#pragma once

namespace ldsrace::fpsan {

inline constexpr const char* symbolPrefix = "__ldsrace_fpsan_";

/// Defined in every code object that was rewritten.
inline constexpr const char* markerSymbol = "__ldsrace_fpsan_marker";

/// Holds the address of the Traces, if the host runtime has them.
inline constexpr const char* traceSymbol = "__ldsrace_fpsan_trace";

// Variables that a kernel sets.
/// It ran an operation that has no rule, which the rest of the symbol describes.
inline constexpr const char* noRulePrefix = "__ldsrace_fpsan_no_rule:";
/// It ran the Feature whose letter follows.
inline constexpr const char* featurePrefix = "__ldsrace_fpsan_ran_";

/// What bears on how far a ring's answer can be trusted.
enum class Feature : char {
  Quotient = 'q',
  ZeroDivisor = 'z',       ///< A quotient by one, in a square or the cyclic ring.
  InexactDivisor = 'd',    ///< A quotient by a constant that is no power of two.
  RoundedReciprocal = 'i', ///< A product with a constant such as `1.0f / 3`.
  Exponential = 'e',
  Rotation = 'r', ///< `sin` or `cos`.
  Logarithm = 'l',
  Root = 's',
  Half = 'h',      ///< An f16 was computed.
  BrainHalf = 'b', ///< A bf16 was computed.
  Choice = 'c',    ///< A comparison, an extreme, a look at the sign, or a conversion to an integer.
  Threshold = 't', ///< Such a conversion, or a comparison with a constant other than 0.
};

} // namespace ldsrace::fpsan
