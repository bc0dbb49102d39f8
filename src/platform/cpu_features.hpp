#pragma once

#include <string>
#include <vector>

namespace muntin {

/// `CpuInfo::features`: those that both the processor and the operating system support.
std::vector<std::string> detect_features();

}  // namespace muntin
