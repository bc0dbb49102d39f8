#include "platform/tensor_folder.hpp"

#include <array>
#include <cstdio>
#include <cstring>
#include <random>

#include "core/error.hpp"
#include "core/math.hpp"
#include "core/memory.hpp"
#include "core/tensor_views.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

using namespace std::chrono_literals;

/// The key follows, and then zeros up to the elements' alignment.
struct TensorHeader {
  Index modified_seconds;
  std::size_t checksum;
  Index type;
  Index rank;
  std::array<Index, max_rank> sizes;
  /// Of the fields above.
  std::size_t own_checksum;
};

std::size_t checksum_of(const void* data, Index bytes) {
  return std::hash<std::string_view>()(
      {static_cast<const char*>(data), static_cast<std::size_t>(bytes)});
}

Index elements_offset(const std::string& key) {
  return round_up(Index{sizeof(TensorHeader)} + std::ssize(key) + 1, memory_alignment);
}

std::optional<Tensor> map_tensor(const std::filesystem::path& path, const std::string& key) {
  FileBytes file;
  if (!status_of([&] { file = FileBytes::open(path, false); })) return std::nullopt;
  const std::span bytes = file.bytes();
  const Index offset = elements_offset(key);
  if (std::ssize(bytes) < offset) return std::nullopt;
  TensorHeader header;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.own_checksum != checksum_of(&header, offsetof(TensorHeader, own_checksum)) ||
      std::memcmp(&bytes[sizeof header], key.c_str(), key.size() + 1) != 0)
    return std::nullopt;

  const TensorInfo info(Shape(std::span(header.sizes).first(header.rank)),
                        static_cast<DataType>(header.type));
  const std::span elements = bytes.subspan(offset);
  if (std::ssize(elements) != info.bytes()) return std::nullopt;
  const bool is_untouched =
      file.status()->modified == std::chrono::seconds(header.modified_seconds);
  if (!is_untouched && checksum_of(elements.data(), info.bytes()) != header.checksum)
    return std::nullopt;
  return file.tensor_at(elements.data(), info);
}

/// Unless another process has stored it meanwhile, whose pages this one then shares.
void store_tensor(const std::filesystem::path& path, const std::string& key, const Tensor& tensor) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::filesystem::path draft = path;
  draft += text(".{:08x}.part", std::random_device()());
  os::File file = os::create(draft);
  if (!file) return;

  // In the past, so that any later write shows, and even, as FAT needs.
  const Index modified = (std::chrono::system_clock::now().time_since_epoch() / 2s * 2) - 4;
  const Index bytes = tensor.info().bytes();
  TensorHeader header{modified,
                      checksum_of(tensor.data(), bytes),
                      static_cast<Index>(storage_type(tensor.type())),
                      tensor.info().rank(),
                      {},
                      0};
  std::ranges::copy(tensor.shape(), header.sizes.begin());
  header.own_checksum = checksum_of(&header, offsetof(TensorHeader, own_checksum));
  std::string head = std::string(reinterpret_cast<const char*>(&header), sizeof header) + key;
  head.resize(elements_offset(key));

  const auto write = [&](const void* data, std::size_t size) {
    return std::fwrite(data, 1, size, file.get()) == size;
  };
  const bool is_written = write(head.data(), head.size()) && write(tensor.data(), bytes) &&
                          std::fflush(file.get()) == 0 &&
                          os::seal(file.get(), std::chrono::seconds(modified));
  file.reset();
  if (is_written && !map_tensor(path, key)) std::filesystem::rename(draft, path, ignored);
  std::filesystem::remove(draft, ignored);
}

}  // namespace

Tensor TensorFolder::get(const std::string& key, const std::function<Tensor()>& make) const {
  if (folder_.empty()) return make();
  const std::string whole_key = scope_ + '\n' + key;
  const std::filesystem::path path =
      folder_ / text("{:016x}.muntin-tensor", checksum_of(whole_key.data(), std::ssize(whole_key)));
  if (std::optional found = map_tensor(path, whole_key)) return *found;
  const Tensor made = make();
  // The process that made it maps it too, or the next would bring a second copy.
  store_tensor(path, whole_key, made);
  return map_tensor(path, whole_key).value_or(made);
}

std::string TensorFolder::digest_of(const FileBytes& file) const {
  const std::span bytes = file.bytes();
  const auto read = [&] {
    const std::uint64_t checksum = checksum_of(bytes.data(), std::ssize(bytes));
    file.release(bytes);
    return scalar_tensor(checksum);
  };
  // Within one tick of the file system's clock, a second write would leave the times as they are.
  const std::optional<FileBytes::Status>& status = file.status();
  const bool is_settled =
      status && status->opened - status->changed > (status->changed % 1s == 0s ? 3000ms : 50ms);
  const Tensor checksum = is_settled ? get(text("digest of {} bytes in file {} on {}, of {} and {}",
                                                bytes.size(), status->inode, status->device,
                                                status->modified.count(), status->changed.count()),
                                           read)
                                     : read();
  return text("{:016x} of {} bytes", *data_of<std::uint64_t>(checksum), bytes.size());
}

}  // namespace muntin
