#if defined(_WIN32)

#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <numeric>

#include "platform/os.hpp"

namespace muntin::os {
namespace {

/// A file's times count these from 1601.
using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
constexpr std::chrono::seconds until_1970{11'644'473'600};

HANDLE handle_of(std::FILE* file) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
}

/// FAT reports 0 for a time that it does not keep.
Ticks since_1970(LARGE_INTEGER time) {
  return std::max<Ticks>(Ticks(time.QuadPart) - until_1970, {});
}

Index joined(DWORD high, DWORD low) {
  return static_cast<Index>((std::uint64_t{high} << 32) | low);
}

}  // namespace

Index process_id() { return GetCurrentProcessId(); }

void around_forks(void (* /*before*/)(), void (* /*after*/)()) {}

void sleep_while_equal(std::atomic<std::uint32_t>& word, std::uint32_t value) {
  WaitOnAddress(&word, &value, sizeof value, INFINITE);
}

void wake_all(std::atomic<std::uint32_t>& word) { WakeByAddressAll(&word); }

bool can_load_library(const char* name) { return LoadLibraryA(name) != nullptr; }

Index page_size() {
  SYSTEM_INFO info{};
  GetSystemInfo(&info);
  return info.dwPageSize;
}

Index physical_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return static_cast<Index>(status.ullTotalPhys);
}

std::shared_ptr<void> map_pages(std::size_t bytes) {
  void* pages = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (pages == nullptr) return nullptr;
  return {pages, [](void* start) { VirtualFree(start, 0, MEM_RELEASE); }};
}

/// They need a privilege that programs do not have.
void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

void trim_heap() {}

File open_to_read(const std::filesystem::path& path) {
  return {_wfopen(path.c_str(), L"rbN"), std::fclose};
}

File create(const std::filesystem::path& path) {
  return {_wfopen(path.c_str(), L"wbxN"), std::fclose};
}

std::optional<FileStatus> status_of(std::FILE* file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_BASIC_INFO times{};
  if (GetFileInformationByHandle(handle_of(file), &facts) == 0 ||
      GetFileInformationByHandleEx(handle_of(file), FileBasicInfo, &times, sizeof times) == 0) {
    errno = EIO;
    return std::nullopt;
  }
  return FileStatus{joined(facts.nFileSizeHigh, facts.nFileSizeLow), facts.dwVolumeSerialNumber,
                    joined(facts.nFileIndexHigh, facts.nFileIndexLow),
                    since_1970(times.LastWriteTime), since_1970(times.ChangeTime)};
}

std::shared_ptr<void> map_file(std::FILE* file, std::size_t bytes) {
  HANDLE mapping = CreateFileMappingW(handle_of(file), nullptr, PAGE_READONLY, 0, 0, nullptr);
  void* view = mapping != nullptr ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, bytes) : nullptr;
  if (mapping != nullptr) CloseHandle(mapping);
  if (view != nullptr) return {view, UnmapViewOfFile};
  errno = ENOMEM;
  return nullptr;
}

/// For pages that are not locked, this takes them out of the working set.
void release_pages(void* start, std::size_t bytes) { VirtualUnlock(start, bytes); }

bool seal(std::FILE* file, std::chrono::seconds modified) {
  const auto time = std::bit_cast<FILETIME>(Ticks(modified + until_1970).count());
  SetFileTime(handle_of(file), nullptr, nullptr, &time);
  return FlushFileBuffers(handle_of(file)) != 0;
}

/// Those of the process's own group, which has 64 at most.
std::vector<int> allowed_cpus() {
  DWORD_PTR mask = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &mask, &all);
  std::vector<int> cpus(std::max(std::popcount(mask), 1));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

/// An x86-64 processor tells all of it itself.
Processor describe_processor() { return {}; }

std::optional<int> performance_cores() { return std::nullopt; }

}  // namespace muntin::os

#endif
