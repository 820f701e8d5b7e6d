#include "core/parallel/time_split.hpp"

#include <algorithm>

namespace dqmc {

template <class T>
std::vector<T> TimeSplit::cut(const std::vector<T>& whole, Index width) const {
  std::vector<T> own;
  for (Index line = 0; line < std::ssize(whole); line += ltrot * width) {
    const auto first = whole.begin() + line + slices().first * width;
    own.insert(own.end(), first, first + slices().count * width);
  }
  return own;
}

template <class T>
std::vector<T> TimeSplit::join(std::vector<T> own, Index width) const {
  if (!is_split()) return own;
  const Index lines = std::ssize(own) / slices().count / width;
  const std::vector<T> parts = ranks.gather_everywhere(std::move(own));
  std::vector<T> whole(parts.size());
  const T* source = parts.data();
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const Range range = slices_of(rank);
    for (Index line = 0; line < lines; ++line, source += range.count * width) {
      std::copy_n(source, range.count * width, &whole[(line * ltrot + range.first) * width]);
    }
  }
  return whole;
}

template std::vector<double> TimeSplit::cut(const std::vector<double>&, Index) const;
template std::vector<double> TimeSplit::join(std::vector<double>, Index) const;
template std::vector<Complex> TimeSplit::cut(const std::vector<Complex>&, Index) const;
template std::vector<Complex> TimeSplit::join(std::vector<Complex>, Index) const;

}  // namespace dqmc
