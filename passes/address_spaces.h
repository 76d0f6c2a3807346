#pragma once

namespace ldsrace::passes {

enum AddressSpace : unsigned { GenericSpace = 0, GlobalSpace = 1, LdsSpace = 3, ConstantSpace = 4 };

} // namespace ldsrace::passes
