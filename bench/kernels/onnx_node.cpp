#include "onnx_node.hpp"

#include <protozero/pbf_writer.hpp>

namespace muntin::bench {
namespace {

using Message = protozero::pbf_writer;

// The field numbers of onnx.proto.
struct ModelProto {
  enum { IrVersion = 1, Graph = 7, OpsetImport = 8 };
};
struct OperatorSetIdProto {
  enum { Version = 2 };
};
struct GraphProto {
  enum { Node = 1, Name = 2, Initializer = 5, Input = 11, Output = 12 };
};
struct NodeProto {
  enum { Input = 1, Output = 2, OpType = 4 };
};
struct TensorProto {
  enum { Dims = 1, DataType = 2, Name = 8, RawData = 9 };
};
struct ValueInfoProto {
  enum { Name = 1, Type = 2 };
};
struct TypeProto {
  enum { TensorType = 1, ElemType = 1, Shape = 2 };
};
struct TensorShapeProto {
  enum { Dim = 1, DimValue = 1 };
};

int onnx_type(DataType type) {
  switch (storage_type(type)) {
    case DataType::F32: return 1;
    case DataType::U8: return 2;
    default: return 6;
  }
}

void write_value_info(Message value, const char* name, const ConstTensorView& tensor) {
  value.add_string(ValueInfoProto::Name, name);
  Message type(value, ValueInfoProto::Type);
  Message tensor_type(type, TypeProto::TensorType);
  tensor_type.add_int32(TypeProto::ElemType, onnx_type(tensor.type()));
  Message shape(tensor_type, TypeProto::Shape);
  for (const Index size : tensor.shape()) {
    Message(shape, TensorShapeProto::Dim).add_int64(TensorShapeProto::DimValue, size);
  }
}

void write_tensor(Message message, const std::string& name, const ConstTensorView& tensor) {
  for (const Index size : tensor.shape()) message.add_int64(TensorProto::Dims, size);
  message.add_int32(TensorProto::DataType, onnx_type(tensor.type()));
  message.add_string(TensorProto::Name, name);
  message.add_bytes(TensorProto::RawData, static_cast<const char*>(tensor.data()),
                    tensor.info().bytes());
}

void write_graph(Message graph, const OnnxNode& source) {
  graph.add_string(GraphProto::Name, source.op);
  write_value_info({graph, GraphProto::Input}, "x", source.input);
  write_value_info({graph, GraphProto::Output}, "y", source.output);
  std::vector<std::string> inputs{"x"};
  for (const ConstTensorView& initializer : source.initializers) {
    inputs.push_back("constant" + std::to_string(inputs.size()));
    write_tensor({graph, GraphProto::Initializer}, inputs.back(), initializer);
  }
  Message node(graph, GraphProto::Node);
  for (const std::string& input : inputs) node.add_string(NodeProto::Input, input);
  node.add_string(NodeProto::Output, "y");
  node.add_string(NodeProto::OpType, source.op);
}

}  // namespace

std::string OnnxNode::serialize() const {
  std::string bytes;
  Message model(bytes);
  model.add_int64(ModelProto::IrVersion, 8);
  Message(model, ModelProto::OpsetImport).add_int64(OperatorSetIdProto::Version, 17);
  write_graph({model, ModelProto::Graph}, *this);
  return bytes;
}

}  // namespace muntin::bench
