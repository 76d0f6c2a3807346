// FPSan's rules for intrinsics, the math library, inline assembly and HIP's 16-bit types.
#pragma once

#include "passes/fpsan/ring_builder.h"

namespace ldsrace::passes::fpsan {

/// Whether the function's own arithmetic is left alone: calls to it are replaced, or it serves the
/// device library's integer work.
bool keepsItsArithmetic(const llvm::Function& function);

/// Whether it calls a builtin that passes bits on unchanged, as between lanes or to memory.
bool onlyMovesBits(const llvm::Instruction& instruction);

/// Whether it calls a builtin such as `isnan` or `lrint`.
bool givesIntegerOfFloat(const llvm::Instruction& instruction);

/// Whether it calls a function of HIP's headers that the rings replace with plain arithmetic.
bool isReplacedHeaderCall(const llvm::Instruction& instruction);

/// What stands for the call's result, or null if the call stays. The builder is just before it.
llvm::Value* rewriteCall(RingBuilder& ring, llvm::CallBase& call);

} // namespace ldsrace::passes::fpsan
