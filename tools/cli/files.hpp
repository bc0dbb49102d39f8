#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace muntin::cli {

/// A file's or a pipe's bytes.
std::string read_file(const std::filesystem::path& path);

/// Replaces a file by these parts, one after another. On an error the old file stays as it was.
void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

void write_standard_output(std::string_view text);

}  // namespace muntin::cli
