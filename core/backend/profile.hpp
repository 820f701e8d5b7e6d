#pragma once

#include <map>
#include <string>

#include "core/backend/backend.hpp"
#include "core/base/stopwatch.hpp"

namespace dqmc {

// Where the time goes. It waits for the device round each phase, so it is off unless asked for.
class Profile {
 public:
  explicit Profile(Backend& backend) : backend_(backend) {}

  void enable() { enabled_ = true; }
  [[nodiscard]] const std::map<std::string, double>& seconds() const { return seconds_; }

  // Phases may nest; the inner one's time is taken off the outer one.
  template <class Work>
  void time(const char* phase, const Work& work) {
    if (!enabled_) return work();
    const char* outer = switch_to(phase);
    work();
    switch_to(outer);
  }

 private:
  const char* switch_to(const char* phase) {
    backend_.synchronize();
    if (current_ != nullptr) seconds_[current_] += since_switch_.seconds();
    since_switch_ = {};
    const char* previous = current_;
    current_ = phase;
    return previous;
  }

  Backend& backend_;
  bool enabled_ = false;
  const char* current_ = nullptr;
  Stopwatch since_switch_;
  std::map<std::string, double> seconds_;
};

}  // namespace dqmc
