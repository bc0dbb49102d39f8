#include "run_model.hpp"

#include <algorithm>
#include <cstring>

#include "muntin/muntin.hpp"

namespace muntin::test {
namespace {

/// Small, so that no model which is merely large counts as one that hangs.
constexpr Index memory_limit = Index{1} << 20;
/// A reference may take time quadratic in it, as a pool whose window is half its image does.
constexpr Index most_input_elements = 8192;

template <class T>
void fill(const Tensor& tensor, unsigned seed) {
  for (T& value : tensor.values<T>()) value = static_cast<T>((seed++ * 7 % 5) - 1.0);
}

/// Small numbers, which also serve as indices and sizes.
Tensor made_up(const TensorSpec& spec, unsigned seed) {
  Shape shape = spec.shape.value_or(Shape{2, 3});
  std::ranges::replace(shape, Shape::dynamic, Index{seed % 5});
  const TensorInfo info(shape, storage_type(spec.type));
  if (info.elements() > most_input_elements) throw Error(ErrorCode::OutOfMemory, "a large input");
  const Tensor tensor(info);
  switch (info.type()) {
    case DataType::F32: fill<float>(tensor, seed); break;
    case DataType::S32: fill<std::int32_t>(tensor, seed); break;
    case DataType::S64: fill<std::int64_t>(tensor, seed); break;
    default: std::memset(tensor.data(), static_cast<int>(seed % 2), info.bytes());
  }
  return tensor;
}

}  // namespace

bool is_tflite(std::span<const std::byte> bytes) {
  return bytes.size() >= 8 && std::memcmp(&bytes[4], "TFL3", 4) == 0;
}

void run_model(std::span<const std::byte> bytes) {
  // The file's size chooses what is not in the file, so that every choice gets its turn.
  const auto seed = static_cast<unsigned>(bytes.size());
  const std::size_t engine = seed % (isas().size() + 1);
  try {
    const Model model = Model::load(bytes, {.memory_limit = memory_limit});
    Session session(model, {.threads = 1,
                            .isa = isas()[engine % isas().size()],
                            .reference = engine == isas().size()});
    std::vector<Tensor> tensors;
    std::vector<Named<ConstTensorView>> inputs;
    for (const TensorSpec& spec : model.inputs()) {
      inputs.push_back({spec.name, tensors.emplace_back(made_up(spec, seed / 7))});
    }
    session.run(inputs);
  } catch (const Error&) {
    // A refusal is a right answer.
  }
}

}  // namespace muntin::test
