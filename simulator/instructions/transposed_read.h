// The exchange of elements between lanes that ends a `ds_read_*_tr_*` instruction.
#pragma once

#include "simulator/exec/translator.h"

namespace ldsrace::sim {

/// `raw` has what each lane read from its own address.
void emitTransposition(Translator& translator, RowId result, RowId raw, unsigned elementBits);

} // namespace ldsrace::sim
