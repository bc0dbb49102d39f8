#include "picture.hpp"

#include <libexif/exif-data.h>
#include <stb_image.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "errors.hpp"

namespace muntin::cli {
namespace {

const unsigned char* start_of(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// The contents of a JPEG's EXIF segment, or nothing. libexif's own search gives up at the first
/// segment of most other kinds.
std::string_view exif_segment(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr char start_of_scan = '\xDA';
  constexpr char application_1 = '\xE1';
  if (!bytes.starts_with("\xFF\xD8")) return {};
  // A segment is one 0xFF or more, its kind, a length that counts itself, and its contents.
  for (std::size_t at = 2;;) {
    at = bytes.find_first_not_of('\xFF', bytes.find('\xFF', at));
    if (at == std::string_view::npos || at + 3 > bytes.size() || bytes[at] == start_of_scan) {
      return {};
    }
    const std::size_t length = exif_get_short(start_of(bytes) + at + 1, EXIF_BYTE_ORDER_MOTOROLA);
    const std::string_view contents = bytes.substr(at + 3, std::max<std::size_t>(length, 2) - 2);
    if (bytes[at] == application_1 && contents.starts_with("Exif\0\0"sv)) return contents;
    at += 3 + contents.size();
  }
}

/// A JPEG's EXIF orientation; 1, upright, if it has none.
int orientation_of(std::string_view bytes) {
  const std::string_view segment = exif_segment(bytes);
  if (segment.empty()) return 1;
  const std::shared_ptr<ExifData> exif(exif_data_new_from_data(start_of(segment), segment.size()),
                                       exif_data_unref);
  if (!exif) return 1;
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

/// The decoder would fill the missing rows of a BMP file with black, and say nothing.
bool is_cut_bmp(std::string_view bytes) {
  if (!bytes.starts_with("BM")) return false;
  std::uint32_t stated_size = 0;
  bytes.copy(reinterpret_cast<char*>(&stated_size), sizeof(stated_size), 2);
  return bytes.size() < stated_size;
}

}  // namespace

bool Picture::is_picture(std::string_view bytes) {
  return bytes.starts_with("\xFF\xD8") || bytes.starts_with("\x89PNG") || bytes.starts_with("BM");
}

Picture::Picture(std::string_view bytes, int channels) : channels_(channels) {
  if (bytes.size() > std::numeric_limits<int>::max()) fail("the picture is larger than 2 GiB");
  if (is_cut_bmp(bytes)) fail("the picture cannot be decoded: its end is missing");
  int width = 0;
  int height = 0;
  int stored_channels = 0;
  samples_.reset(stbi_load_16_from_memory(start_of(bytes), static_cast<int>(bytes.size()), &width,
                                          &height, &stored_channels, channels),
                 stbi_image_free);
  if (!samples_) {
    const char* reason = stbi_failure_reason();
    fail("the picture cannot be decoded: {}", reason != nullptr ? reason : "it is corrupt");
  }
  if (width <= 0 || height <= 0) fail("the picture is empty");
  size_ = {width, height};
  x_step_ = channels;
  y_step_ = size_.width * channels;
  orient(orientation_of(bytes));
}

void Picture::orient(int orientation) {
  const auto is_one_of = [&](auto... values) { return ((orientation == values) || ...); };
  if (is_one_of(5, 6, 7, 8)) {
    std::swap(size_.width, size_.height);
    std::swap(x_step_, y_step_);
  }
  if (is_one_of(2, 3, 6, 7)) {
    origin_ += (size_.width - 1) * x_step_;
    x_step_ = -x_step_;
  }
  if (is_one_of(3, 4, 7, 8)) {
    origin_ += (size_.height - 1) * y_step_;
    y_step_ = -y_step_;
  }
}

}  // namespace muntin::cli
