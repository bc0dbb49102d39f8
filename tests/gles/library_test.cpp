#include <cstdlib>
#include <fstream>

#include "gles/job.hpp"

namespace muntin::test {
namespace {

namespace fs = std::filesystem;

gles::Shader filler(const std::string& value) {
  return {"fill",
          "layout(std430, binding = 0) buffer Dst { float dst[]; };\n"
          "void main() { dst[position().x] = VALUE; }\n",
          {{"VALUE", value}}};
}

TEST(GlesKernelLibrary, BuildsEachVariantOnce) {
  const gles::Context context(usual_options());
  const gles::KernelLibrary library(context);
  const auto cost = cost_of(context, [&] {
    const gles::Program first = library.build(filler("1.0"), {8});
    EXPECT_EQ(first.local_size(), NDRange{8});
    EXPECT_TRUE(first.source().starts_with("#version 310 es\n"));
    EXPECT_EQ(gles::KernelLibrary(context).build(filler("1.0"), {8}), first);
    EXPECT_NE(library.build(filler("2.0"), {8}).id(), first.id());
    EXPECT_NE(library.build(filler("1.0"), {4, 2}).id(), first.id());
  });
  EXPECT_EQ(cost.compilations, 3);
  EXPECT_EQ(library.size(), 3);
}

TEST(GlesKernelLibrary, KernelsThatDifferOnlyInSizesShareAProgram) {
  Maker maker;
  const Job one = interleave_job(maker, {8, 16});
  const Job other = interleave_job(maker, {2, 24, 8}, 2);
  EXPECT_EQ(one.kernel->kernel(), other.kernel->kernel());
}

TEST(GlesKernelLibrary, AProgramKeepsItsContextAlive) {
  const gles::Program program =
      gles::KernelLibrary(gles::Context(usual_options())).build(filler("1.0"), {8});
  EXPECT_NE(program.source().find("#define VALUE 1.0\n"), std::string::npos);
}

TEST(GlesKernelLibrary, AWrongShaderIsRefusedWithTheCompilersLog) {
  const gles::KernelLibrary library(gpu());
  const std::size_t size = library.size();
  const Status status = status_of([&] { library.build(filler("no_such_name"), {8}); });
  EXPECT_TRUE(says(status, "the shader \"fill\""));
  EXPECT_TRUE(says(status, "no_such_name"));
  EXPECT_TRUE(throws([&] { library.build({"headless", "void f() {}"}, {8}); }, "headless"));
  EXPECT_EQ(library.size(), size);
}

TEST(GlesKernelLibrary, AShaderGetsItsExtensionsOrIsRefused) {
  const gles::KernelLibrary library(gpu());
  gles::Shader shader = filler("1.0");
  shader.extensions = {"GL_MUNTIN_none"};
  EXPECT_TRUE(throws([&] { library.build(shader, {8}); }, "GL_MUNTIN_none"));
  if (gpu().adapter().version.starts_with("OpenGL ES 3.1")) return;
  // It is a part of OpenGL ES 3.2.
  shader = filler("fma(1.0, 2.0, 3.0)");
  shader.extensions = {"GL_EXT_gpu_shader5"};
  EXPECT_NE(library.build(shader, {8}).id(), 0);
}

TEST(GlesKernelLibrary, AWorkGroupBeyondTheLimitsIsRefused) {
  const NDRange most = gpu().adapter().limits.work_group_size;
  for (const NDRange& size : {NDRange{0}, {most.x + 1}, {1, 1, most.z + 1}, most}) {
    EXPECT_TRUE(throws([&] { gles::KernelLibrary(gpu()).build(filler("1.0"), size); },
                       "is not within the limits"));
  }
}

class GlesDiskCache : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "muntin-cache-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root = name;
    folder = root / "not" / "there";
  }
  void TearDown() override { fs::remove_all(root); }

  /// The cost of a tuned product in a new context.
  gles::Context::State::Counters multiply() {
    gles::ContextOptions options = usual_options();
    options.tune = true;
    options.cache_folder = folder;
    Maker maker{DataType::F32, false, Random(), gles::Context(options)};
    const auto cost = cost_of(maker.context, [&] {
      for (int i = 0; i < 2; ++i) {
        EXPECT_TRUE(multiply_job(maker, Shape{1, 64}, Shape{64, 16}).is_right());
      }
    });
    // A driver need not give out its programs.
    const gles::Context::Scope scope(maker.context);
    const auto& state = state_of(maker.context);
    keeps_programs = !state.driver->binary_of(state.programs.begin()->second.linked.id).empty();
    return cost;
  }

  void expect_a_rebuild_after(const std::function<void(const fs::path&)>& damage) {
    const auto first = multiply();
    for (const auto& entry : fs::directory_iterator(folder)) damage(entry.path());
    const auto second = multiply();
    EXPECT_EQ(second.compilations, first.compilations);
    EXPECT_EQ(second.tunings, 1);
    EXPECT_EQ(multiply().tunings, 0);
  }

  fs::path root;
  fs::path folder;
  bool keeps_programs = false;
};

TEST_F(GlesDiskCache, ASecondContextCompilesAndTunesNothing) {
  const auto first = multiply();
  EXPECT_GT(first.compilations, 0);
  EXPECT_EQ(first.tunings, 1);
  const auto second = multiply();
  EXPECT_EQ(second.tunings, 0);
  if (!keeps_programs) GTEST_SKIP() << "the driver has no program binaries";
  EXPECT_EQ(second.compilations, 0);
}

TEST_F(GlesDiskCache, TruncatedFilesAreMadeAnew) {
  expect_a_rebuild_after(
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); });
}

TEST_F(GlesDiskCache, EmptyFilesAreMadeAnew) {
  expect_a_rebuild_after([](const fs::path& file) { fs::resize_file(file, 0); });
}

TEST_F(GlesDiskCache, AlteredFilesAreMadeAnew) {
  expect_a_rebuild_after([](const fs::path& path) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(-3, std::ios::end).get();
    file.seekp(-3, std::ios::end).put(static_cast<char>(byte ^ 1));
  });
}

TEST_F(GlesDiskCache, AnotherVersionOfTheDriverFindsNothing) {
  gles::Adapter adapter = gpu().adapter();
  gles::DiskCache(folder, adapter).store("key", "value");
  EXPECT_EQ(gles::DiskCache(folder, adapter).find("key"), "value");
  adapter.version += ".1";
  EXPECT_EQ(gles::DiskCache(folder, adapter).find("key"), std::nullopt);
}

TEST_F(GlesDiskCache, AFolderThatCannotBeMadeIsAnError) {
  std::ofstream(root / "not") << "a file";
  EXPECT_TRUE(throws([&] { multiply(); }, "cannot be made"));
}

}  // namespace
}  // namespace muntin::test
