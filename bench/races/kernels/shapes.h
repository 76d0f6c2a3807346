// The block and tile sizes that the kernels and their host program share.

#pragma once

constexpr unsigned blockThreads = 256;

constexpr unsigned reduceTile = 8 * blockThreads;
constexpr unsigned scanTile = 8 * blockThreads;
constexpr unsigned compactTile = 8 * blockThreads;
constexpr unsigned sortTile = 4 * blockThreads;
constexpr unsigned fftPoints = 4 * blockThreads;

constexpr unsigned imageTile = 32;
constexpr unsigned imageBlockRows = blockThreads / imageTile;
constexpr unsigned stencilSteps = 4;

constexpr unsigned gemmTile = 64;
constexpr unsigned wideGemmTile = 128;

constexpr unsigned headSize = 64;
constexpr unsigned queryTile = 64;

constexpr unsigned histogramBins = 256;
constexpr unsigned hashTile = 16 * blockThreads;
constexpr unsigned hashSlots = 2048;
