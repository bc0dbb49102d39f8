// Changes one field of a protobuf message, and mends the lengths around it. A change of bytes alone
// seldom gets past the parser.

#include <algorithm>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>
#include <string>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace {

using Wire = protozero::pbf_wire_type;

struct Field {
  unsigned number = 0;
  Wire wire = Wire::varint;
  std::uint64_t integer = 0;
  std::string bytes;
  /// In place of the bytes, if those read as a message.
  std::vector<Field> fields;
};

/// Empty if the bytes are no message.
std::vector<Field> decode(const std::string& bytes, int depth = 0) try {
  std::vector<Field> fields;
  for (protozero::pbf_reader reader(bytes); depth < 12 && reader.next();) {
    Field& field = fields.emplace_back(Field{reader.tag(), reader.wire_type()});
    switch (field.wire) {
      case Wire::varint: field.integer = reader.get_uint64(); break;
      case Wire::fixed32: field.integer = reader.get_fixed32(); break;
      case Wire::length_delimited:
        field.bytes = reader.get_string();
        field.fields = decode(field.bytes, depth + 1);
        break;
      default: return {};
    }
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

std::string encode(const std::vector<Field>& fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const Field& field : fields) {
    switch (field.wire) {
      case Wire::varint: writer.add_uint64(field.number, field.integer); break;
      case Wire::fixed32: writer.add_fixed32(field.number, field.integer); break;
      default:
        writer.add_string(field.number, field.fields.empty() ? field.bytes : encode(field.fields));
    }
  }
  return bytes;
}

/// A field, as its message and its position there.
using Place = std::pair<std::vector<Field>*, std::size_t>;

void add_places(std::vector<Field>& fields, std::vector<Place>& places) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    places.emplace_back(&fields, i);
    add_places(fields[i].fields, places);
  }
}

std::uint64_t telling_integer(std::uint64_t old, std::minstd_rand& random) {
  const std::uint64_t power = std::uint64_t{1} << (random() % 64);
  switch (random() % 8) {
    case 0: return power;
    case 1: return power - 1;
    case 2: return -power;
    case 3: return old + 1;
    case 4: return old - 1;
    default: return (random() % 14) - std::uint64_t{2};
  }
}

void change_value(Field& field, std::minstd_rand& random) {
  constexpr std::uint32_t floats[] = {0,          1,          0x3f000000, 0xbf800000, 0x4f000000,
                                      0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000};
  const std::uint64_t real = floats[random() % std::size(floats)];
  const std::uint64_t integer = telling_integer(field.integer, random);
  field.integer = field.wire == Wire::fixed32 ? real : integer;
  if (!field.fields.empty() && random() % 4 != 0) return;
  // The bytes may be a tensor's elements.
  field.fields.clear();
  const std::size_t width = random() % 2 == 0 ? 4 : 8;
  if (field.bytes.size() < width || field.bytes.size() % width != 0) return;
  field.bytes.replace(random() % field.bytes.size() / width * width, width,
                      reinterpret_cast<const char*>(width == 4 ? &real : &integer), width);
}

void mutate(std::vector<Field>& message, std::minstd_rand& random) {
  std::vector<Place> places;
  add_places(message, places);
  std::ranges::shuffle(places, random);
  const auto [fields, position] = places.back();
  Field& field = (*fields)[position];
  const auto is_alike = [&](const Place& place) {
    const Field& other = (*place.first)[place.second];
    return other.wire == field.wire && other.number <= std::max(field.number, 2U);
  };
  const auto [others, other] = *std::ranges::find_if(places, is_alike);
  Field donor = (*others)[other];
  donor.number = field.number;
  switch (random() % 10) {
    case 0: fields->erase(fields->begin() + position); break;
    case 1: fields->insert(fields->begin() + position, Field(field)); break;
    case 2: fields->insert(fields->begin() + position, donor); break;
    case 3: field = donor; break;
    case 4: field = {field.number, field.wire}; break;
    default: change_value(field, random);
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector message = decode({data, data + size});
  if (message.empty() || random() % 5 == 0) return LLVMFuzzerMutate(data, size, most);
  mutate(message, random);
  const std::string bytes = encode(message).substr(0, most);
  std::ranges::copy(bytes, data);
  return bytes.size();
}
