#pragma once

#include <string>
#include <vector>

#include "muntin/device.hpp"
#include "muntin/shape.hpp"

namespace muntin {

/// Where the time of a run goes. The names in it are for people to read, and may change between
/// releases.
struct Profile {
  /// A node of the optimised graph, with all the steps that it takes.
  struct Node {
    std::string name;       ///< Its name in the model.
    std::string operation;  ///< With what was fused into it: "Conv+Add+Relu".
    std::string kernel;     ///< That of its slowest step.
    Device device = Device::Cpu;
    /// The median of the runs.
    double seconds = 0;
    /// Two for each multiply-add that its GEMMs carry out, in floats or integers. Winograd's
    /// method needs fewer than the model states.
    double flops = 0;
    /// The sizes of the tensors that its steps read and write.
    Index bytes = 0;
    /// The time that the device needs at least, over `seconds`: for the arithmetic at the best rate
    /// of a plain GEMM, or for the bytes at the rate of a plain pass over as many. At most 1.
    double roofline_share = 0;
  };

  /// In the order of the run.
  std::vector<Node> nodes;
};

}  // namespace muntin
