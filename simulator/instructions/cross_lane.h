// Moving data between the lanes of a wave.
#pragma once

#include "simulator/exec/translator.h"

namespace ldsrace::sim {

/// Permutes the first source of a DPP instruction. The second result says whether EXEC was narrowed
/// to the lanes that may write, in which case the caller restores it from `scalar::savedExec`.
std::pair<RowId, bool> emitDpp(Translator& translator, RowId source, unsigned rowCount);

} // namespace ldsrace::sim
