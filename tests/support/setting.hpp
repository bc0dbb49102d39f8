#pragma once

#include <cstdlib>
#include <string>

namespace muntin::test {

/// Sets an environment variable for as long as it lives.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    set(value);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { set(old_.c_str()); }

 private:
  void set(const char* value) const {
#if defined(_WIN32)
    _putenv_s(name_, value);
#else
    setenv(name_, value, 1);
#endif
  }

  const char* name_;
  std::string old_;
};

}  // namespace muntin::test
