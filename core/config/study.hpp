#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

// All that a config file asks for: one run, or each point of a scan.
class Study {
 public:
  // `only` chooses one point. `output` replaces the config's own, unless it is empty.
  Study(std::filesystem::path file, const std::vector<std::string>& overrides,
        const std::string& output, std::optional<Index> only);

  [[nodiscard]] bool is_scan() const { return !groups_.empty(); }
  [[nodiscard]] Index points() const { return points_; }
  // The last group advances fastest. With `like`, it is only read_outline().
  [[nodiscard]] Config point(Index number, const Config* like = nullptr) const;
  // The points that run together, which follow each other; 1 without tempering.
  [[nodiscard]] Index replicas() const { return replicas_; }
  // The one asked for with its replicas, or all.
  [[nodiscard]] std::vector<Index> chosen() const;
  [[nodiscard]] bool is_whole() const { return !only_; }
  // The place of the point in each group.
  [[nodiscard]] std::vector<Index> places(Index number) const;
  // Lists of equal length, each named by its key.
  using Group = std::vector<Value>;
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  // Throws InputError for the scan as a whole.
  [[noreturn]] void fail(std::string_view cause) const { scan_.fail(cause); }
  // Whether the config has this section.key.
  [[nodiscard]] bool sets(const std::string& key) const {
    const std::size_t dot = key.find('.');
    return root_.or_empty(key.substr(0, dot)).find(key.substr(dot + 1)) != nullptr;
  }
  // Of a scan's files.
  [[nodiscard]] const std::filesystem::path& folder() const { return output_; }

 private:
  void read_groups(const Value& scan, const std::vector<std::string>& overrides);
  void read_tempering(const Value& tempering);
  [[nodiscard]] Config point_in(const std::vector<Group>& groups, Index number,
                                const Config* like) const;

  std::filesystem::path file_;
  std::filesystem::path output_;
  Value root_;
  std::optional<Index> only_;
  Value scan_;  // for messages
  std::vector<Group> groups_;
  std::vector<Group> unrounded_groups_;  // empty if they are the same
  Index points_ = 1;
  Index replicas_ = 1;
};

}  // namespace dqmc
