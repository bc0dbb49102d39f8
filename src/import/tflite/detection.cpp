#include "ops/detection.hpp"

#include "core/scalar_arithmetic.hpp"
#include "import/tflite/custom_options.hpp"
#include "import/tflite/node.hpp"

namespace muntin::tflite {

ValueList import_detection(const Node& node) {
  const CustomOptions options(node.custom_options());
  const auto number = [&](std::string_view name) {
    const std::optional<double> value = options.find(name);
    require(value.has_value(), "the option {} is missing", name);
    return *value;
  };
  const auto count = [&](std::string_view name) { return convert<std::int32_t>(number(name)); };
  const auto real = [&](std::string_view name) { return convert<float>(number(name)); };
  auto op = std::make_shared<ops::DetectBoxes>();
  op->most_detections = count("max_detections");
  op->classes = count("num_classes");
  op->classes_per_box = count("max_classes_per_detection");
  op->least_score = real("nms_score_threshold");
  op->most_overlap = real("nms_iou_threshold");
  op->scales = {real("y_scale"), real("x_scale"), real("h_scale"), real("w_scale")};
  if (options.find("use_regular_nms").value_or(0) != 0) {
    op->most_per_class = convert<std::int32_t>(options.find("detections_per_class").value_or(100));
  }
  const ValueList inputs{node[0], node[1], node[2]};
  return inputs[0].builder().add_node(op, inputs, 4);
}

}  // namespace muntin::tflite
