#include <flatbuffers/flexbuffers.h>

#include "import/tflite/node.hpp"
#include "ops/detection.hpp"

namespace muntin::tflite {

Values import_detection(const Node& node) {
  const std::span bytes = node.custom_options();
  require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size()), "its options are corrupt");
  const flexbuffers::Map options = flexbuffers::GetRoot(bytes.data(), bytes.size()).AsMap();
  const auto option = [&](const char* name) {
    require(!options[name].IsNull(), "the option {} is missing", name);
    return options[name];
  };
  auto op = std::make_shared<ops::DetectBoxes>();
  op->most_detections = option("max_detections").AsInt32();
  op->classes = option("num_classes").AsInt32();
  op->classes_per_box = option("max_classes_per_detection").AsInt32();
  op->least_score = option("nms_score_threshold").AsFloat();
  op->most_overlap = option("nms_iou_threshold").AsFloat();
  op->scales = {option("y_scale").AsFloat(), option("x_scale").AsFloat(),
                option("h_scale").AsFloat(), option("w_scale").AsFloat()};
  if (options["use_regular_nms"].AsBool()) {
    const flexbuffers::Reference given = options["detections_per_class"];
    op->most_per_class = given.IsNull() ? 100 : given.AsInt32();
  }
  const Values inputs{node[0], node[1], node[2]};
  return inputs[0].emitter().add_node(op, inputs, 4);
}

}  // namespace muntin::tflite
