#include "gles/kernel_library.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "gles/context_state.hpp"

namespace muntin::gles {
namespace {

struct Embedded {
  std::string_view name;
  std::string_view source;
};

constexpr Embedded embedded[] = {
#include <shaders.inc>
};

std::string_view embedded_source(std::string_view name) {
  return std::ranges::find(embedded, name, &Embedded::name)->source;
}

std::string whole_source(const Shader& shader, const NDRange& size) {
  std::string source = text(
      "#version 310 es\n#define LOCAL_SIZE_X {}\n#define LOCAL_SIZE_Y {}\n#define LOCAL_SIZE_Z "
      "{}\n",
      size.x, size.y, size.z);
  for (const std::string& name : shader.extensions)
    source += text("#extension {} : require\n", name);
  for (const auto& [name, value] : shader.defines) source += text("#define {} {}\n", name, value);
  return source + text("{}#line 1\n{}", embedded_source("prelude"), shader.source);
}

Linked link(Context::State& context, const std::string& source) {
  if (const auto binary = context.cache.find(source)) {
    if (const auto loaded = context.driver->load(*binary)) return *loaded;
  }
  ++context.counters.compilations;
  const Linked linked = context.driver->compile(source);
  if (context.cache.is_enabled()) context.cache.store(source, context.driver->binary_of(linked.id));
  return linked;
}

}  // namespace

Shader built_in(std::string_view name, Defines defines) {
  return {std::string(name), std::string(embedded_source(name)), std::move(defines)};
}

bool fits(const NDRange& size, const Limits& limits) {
  const NDRange& most = limits.work_group_size;
  return std::min({size.x, size.y, size.z}) > 0 && size.x <= most.x && size.y <= most.y &&
         size.z <= most.z && volume(size) <= limits.work_group_invocations;
}

NDRange fitted(NDRange size, const Limits& limits) {
  const NDRange& most = limits.work_group_size;
  const auto halve_beyond = [](Index& side, Index limit) {
    while (side > std::max<Index>(limit, 1)) side -= side / 2;
  };
  halve_beyond(size.x, most.x);
  halve_beyond(size.y, most.y);
  halve_beyond(size.z, most.z);
  while (volume(size) > std::max<Index>(limits.work_group_invocations, 1)) {
    Index& longest = size.x > std::max(size.y, size.z) ? size.x : size.y > size.z ? size.y : size.z;
    longest -= longest / 2;
  }
  return size;
}

unsigned Program::id() const { return state_->linked.id; }
const NDRange& Program::local_size() const { return state_->local_size; }
const std::string& Program::source() const { return *state_->source; }

Program KernelLibrary::build(const Shader& shader, const NDRange& local_size) const {
  const Context::Scope scope(context_);
  Context::State& state = state_of(context_);
  return in_context(
      [&] { return text("the shader \"{}\"", shader.name); },
      [&] {
        const Limits& limits = state.adapter.limits;
        require(fits(local_size, limits),
                "the work-group size {} is not within the limits, {} and {} in all", local_size,
                limits.work_group_size, limits.work_group_invocations);
        const std::string source = whole_source(shader, local_size);
        auto found = state.programs.find(source);
        if (found == state.programs.end()) {
          found =
              state.programs.emplace(source, Program::State{link(state, source), local_size}).first;
          found->second.source = &found->first;
        }
        return Program({std::make_shared<Context>(context_), &found->second});
      });
}

std::size_t KernelLibrary::size() const {
  const Context::Scope scope(context_);
  return state_of(context_).programs.size();
}

}  // namespace muntin::gles
