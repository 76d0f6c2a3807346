// Each file of instructions adds its entries to the one table.
#pragma once

#include "simulator/exec/translator.h"

namespace ldsrace::sim {

void addScalarAlu(InstructionTable& table);
void addProgramControl(InstructionTable& table);
void addScalarMemory(InstructionTable& table);
void addVectorInteger(InstructionTable& table);
void addVectorFloat(InstructionTable& table);
void addVectorCompare(InstructionTable& table);
void addPackedMath(InstructionTable& table);
void addSmallFloatConversions(InstructionTable& table);
void addCrossLane(InstructionTable& table);
void addMatrix(InstructionTable& table);
void addDataShare(InstructionTable& table);
void addVectorMemory(InstructionTable& table);

} // namespace ldsrace::sim
