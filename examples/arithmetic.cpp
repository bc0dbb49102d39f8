// Subtracts a mean from each colour channel of an image whose rows have gaps between them.

#include <cstdlib>
#include <iostream>
#include <vector>

#include <muntin/kernels.hpp>

using namespace muntin;

int main() {
  // Two rows of two pixels. Each row ends in two floats that are not a part of the image.
  const std::vector<float> pixels{11, 22, 33, 14, 25, 36, -1, -1,  //
                                  17, 28, 39, 10, 20, 30, -1, -1};
  const std::vector<float> means{10, 20, 30};
  const ConstTensorView image(pixels.data(),
                              TensorInfo({2, 2, 3}, DataType::F32).with_strides({8, 3, 1}));
  const ConstTensorView mean(means.data(), {3});

  // An empty info stands for "whatever the kernel gives".
  TensorInfo result_info;
  const auto operation = ArithmeticOperation::Sub;
  const Status status =
      cpu::ArithmeticKernel::validate(operation, image.info(), mean.info(), result_info);
  if (!status) {
    std::cerr << status.message() << '\n';
    return EXIT_FAILURE;
  }
  cpu::ArithmeticKernel subtract;
  subtract.configure(operation, image.info(), mean.info(), result_info);

  // With no scheduler: the whole window, on this thread.
  std::vector<float> centred(result_info.elements());
  const TensorView result(centred.data(), result_info);
  subtract.run_op({{Slot::Src0, image}, {Slot::Src1, mean}, {Slot::Dst0, result}},
                  subtract.window(), {});

  std::cout << subtract.name() << " gave " << to_string(result_info) << '\n';
  const std::vector<float> expected{1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0};
  return centred == expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
