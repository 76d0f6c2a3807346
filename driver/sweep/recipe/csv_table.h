// A CSV file with a header, read one row at a time. Errors name the line that the row starts on.
#pragma once

#include "driver/sweep/files.h"

#include <fstream>
#include <memory>

struct csv_parser;

namespace ldsrace::sweep {

inline constexpr size_t maxCsvRowBytes = 1 << 20;
inline constexpr uint64_t maxCsvMib = 4096;

class CsvTable {
public:
  struct Column {
    std::string name;
    std::optional<size_t> position; ///< None if the file lacks it.
  };

  /// Reads the header. With `hasComments`, lines that start with `#` are skipped.
  CsvTable(const fs::path& file, bool hasComments);

  /// Whatever the header's case, spaces and underscores.
  [[nodiscard]] Column column(const std::string& name) const;
  [[nodiscard]] Column requiredColumn(const std::string& name) const;

  /// Moves to the next row that is not blank.
  bool next();
  [[nodiscard]] uint64_t line() const { return rowLine; }
  [[noreturn]] void refuse(const std::string& cause) const;

  /// Trimmed, and empty where there is no such cell.
  [[nodiscard]] std::string_view text(const Column& column) const;
  [[nodiscard]] std::string_view requiredText(const Column& column) const;
  [[nodiscard]] uint64_t count(const Column& column) const;
  [[nodiscard]] std::optional<uint64_t> optionalCount(const Column& column) const;
  /// Of 0 or more; 0 if the file lacks the column.
  [[nodiscard]] long double number(const Column& column) const;

private:
  bool readLine(std::string& line);
  bool readRecord();

  fs::path file;
  bool hasComments;
  std::ifstream stream;
  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser;
  std::vector<std::string> header, cells;
  bool isRecordComplete = false;
  uint64_t linesRead = 0, rowLine = 0;
};

} // namespace ldsrace::sweep
