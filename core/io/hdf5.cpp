#include "core/io/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/base/error.hpp"

namespace dqmc {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw RunError("HDF5 could not build the file in memory");
  return result;
}

template <class T>
Hdf5Handle type_of() {
  if constexpr (std::is_same_v<T, Complex>) {
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(Complex));
    H5Tinsert(type, "r", offsetof(Complex, re), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "i", offsetof(Complex, im), H5T_NATIVE_DOUBLE);
    return Hdf5Handle(type);
  } else if constexpr (std::is_same_v<T, std::string>) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return Hdf5Handle(type);
  } else if constexpr (std::is_same_v<T, double>) {
    return Hdf5Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return Hdf5Handle(H5Tcopy(H5T_NATIVE_INT8));
  } else {
    return Hdf5Handle(H5Tcopy(std::is_same_v<T, int> ? H5T_NATIVE_INT : H5T_NATIVE_INT64));
  }
}

// HDF5 converts compounds member by member, and silently skips those it doesn't find.
bool is_complex_type(hid_t type) {
  return H5Tget_class(type) == H5T_COMPOUND && H5Tget_member_index(type, "r") >= 0 &&
         H5Tget_member_index(type, "i") >= 0;
}

Hdf5Handle space_of(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Hdf5Handle(
      checked(H5Screate_simple(static_cast<int>(shape.size()), extents.data(), nullptr)));
}

hid_t create_in_memory() {
  constexpr std::size_t kIncrement = 1U << 20U;
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access, kIncrement, false);
  // The library tries to open the name first; nothing can be found under this one.
  return checked(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

// Files are replaced, never changed in place, so readers need no lock, which some cluster file
// systems lack.
hid_t open_for_reading(const std::string& name) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  const hid_t file = H5Fopen(name.c_str(), H5F_ACC_RDONLY, access);
  if (file >= 0) return file;
  throw InputError(name + (std::filesystem::exists(name) ? ": is not a readable HDF5 file"
                                                         : ": there is no such file"));
}

void write_dataset(hid_t file, const std::string& path, const Shape& shape, hid_t type,
                   const void* values) {
  const Hdf5Handle link(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(link, 1);
  const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(creation, false);
  const Hdf5Handle dataset(
      checked(H5Dcreate2(file, path.c_str(), type, space_of(shape), link, creation, H5P_DEFAULT)));
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

std::string take_string(char* allocated) {
  std::string result = allocated != nullptr ? allocated : "";
  H5free_memory(allocated);
  return result;
}

}  // namespace

Hdf5Handle::~Hdf5Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

Hdf5Writer::Hdf5Writer() : file_(create_in_memory()) {}

template <class T>
void Hdf5Writer::array(const std::string& path, const Shape& shape, const T* values) {
  write_dataset(file_, path, shape, type_of<T>(), values);
}

void Hdf5Writer::text(const std::string& path, const std::string& value) {
  const char* characters = value.c_str();
  write_dataset(file_, path, {}, type_of<std::string>(), static_cast<const void*>(&characters));
}

template <class T>
void Hdf5Writer::attribute(const std::string& path, const char* name, const T& value) {
  const Hdf5Handle type = type_of<T>();
  const Hdf5Handle attribute(checked(H5Acreate_by_name(
      file_, path.c_str(), name, type, space_of({}), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
  if constexpr (std::is_same_v<T, std::string>) {
    const char* characters = value.c_str();
    checked(H5Awrite(attribute, type, static_cast<const void*>(&characters)));
  } else {
    checked(H5Awrite(attribute, type, &value));
  }
}

std::vector<char> Hdf5Writer::image() const {
  checked(H5Fflush(file_, H5F_SCOPE_GLOBAL));
  std::vector<char> bytes(checked(H5Fget_file_image(file_, nullptr, 0)));
  checked(H5Fget_file_image(file_, bytes.data(), bytes.size()));
  return bytes;
}

Hdf5Reader::Hdf5Reader(const std::filesystem::path& file)
    : name_(file.string()), file_(open_for_reading(name_)) {}

void Hdf5Reader::fail(const std::string& path, const std::string& cause) const {
  throw InputError(fmt::format("{}: {}: {}", name_, path, cause));
}

Hdf5Handle Hdf5Reader::open(const std::string& path) const {
  const hid_t dataset = H5Dopen2(file_, path.c_str(), H5P_DEFAULT);
  if (dataset < 0) fail(path, "this dataset is missing or damaged");
  return Hdf5Handle(dataset);
}

Shape Hdf5Reader::shape(const std::string& path) const {
  const Hdf5Handle space(H5Dget_space(open(path)));
  std::vector<hsize_t> extents(H5S_MAX_RANK);
  const int rank = H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  if (rank < 0) fail(path, "is damaged");
  return {extents.begin(), extents.begin() + rank};
}

template <class T>
std::vector<T> Hdf5Reader::array(const std::string& path, const Shape& expected) const {
  if (const Shape found = shape(path); found != expected) {
    fail(path, fmt::format("has the shape [{}], not [{}]", fmt::join(found, ", "),
                           fmt::join(expected, ", ")));
  }
  const Hdf5Handle dataset = open(path);
  if (kIsComplex<T> && !is_complex_type(Hdf5Handle(H5Dget_type(dataset)))) {
    fail(path, "must be complex: the compound {r, i} that h5py writes for a complex array");
  }
  std::vector<T> values(
      std::accumulate(expected.begin(), expected.end(), Index{1}, std::multiplies()));
  if (H5Dread(dataset, type_of<T>(), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0) {
    fail(path, "is damaged or of the wrong type");
  }
  return values;
}

std::vector<Complex> Hdf5Reader::real_or_complex_array(const std::string& path,
                                                       const Shape& expected) const {
  if (is_complex_type(Hdf5Handle(H5Dget_type(open(path))))) return array<Complex>(path, expected);
  const std::vector<double> reals = array<double>(path, expected);
  std::vector<Complex> values(reals.size());
  std::ranges::transform(reals, values.begin(), from_real<Complex>);
  return values;
}

std::string Hdf5Reader::text(const std::string& path) const {
  char* characters = nullptr;
  if (!shape(path).empty() || H5Dread(open(path), type_of<std::string>(), H5S_ALL, H5S_ALL,
                                      H5P_DEFAULT, static_cast<void*>(&characters)) < 0) {
    fail(path, "is damaged or not text");
  }
  return take_string(characters);
}

bool Hdf5Reader::has_attribute(const char* name) const { return H5Aexists(file_, name) > 0; }

template <class T>
T Hdf5Reader::attribute(const char* name) const {
  constexpr bool kIsText = std::is_same_v<T, std::string>;
  std::conditional_t<kIsText, char*, T> value{};
  const Hdf5Handle attribute(H5Aopen(file_, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))) != 1 ||
      H5Aread(attribute, type_of<T>(), static_cast<void*>(&value)) < 0) {
    fail(name, "this attribute is missing or of the wrong type");
  }
  if constexpr (kIsText) {
    return take_string(value);
  } else {
    return value;
  }
}

template void Hdf5Writer::array(const std::string&, const Shape&, const double*);
template void Hdf5Writer::array(const std::string&, const Shape&, const Complex*);
template void Hdf5Writer::array(const std::string&, const Shape&, const int*);
template void Hdf5Writer::array(const std::string&, const Shape&, const std::int64_t*);
template void Hdf5Writer::array(const std::string&, const Shape&, const std::int8_t*);
template void Hdf5Writer::attribute(const std::string&, const char*, const int&);
template void Hdf5Writer::attribute(const std::string&, const char*, const double&);
template void Hdf5Writer::attribute(const std::string&, const char*, const std::string&);
template std::vector<double> Hdf5Reader::array(const std::string&, const Shape&) const;
template std::vector<Complex> Hdf5Reader::array(const std::string&, const Shape&) const;
template std::vector<std::int64_t> Hdf5Reader::array(const std::string&, const Shape&) const;
template std::vector<std::int8_t> Hdf5Reader::array(const std::string&, const Shape&) const;
template int Hdf5Reader::attribute(const char*) const;
template double Hdf5Reader::attribute(const char*) const;
template std::string Hdf5Reader::attribute(const char*) const;

}  // namespace dqmc
