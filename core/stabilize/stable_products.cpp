#include "core/stabilize/stable_products.hpp"

#include "core/backend/matrix_kernels.hpp"
#include "core/stabilize/product_kernels.hpp"

namespace dqmc {

template <class Scalar>
StableProducts<Scalar>::StableProducts(Backend& backend, Profile& profile,
                                       Propagator<Scalar>& propagator, MatrixBatch batch,
                                       ProductShape shape)
    : backend_(backend),
      profile_(profile),
      propagator_(propagator),
      batch_(batch),
      shape_(shape),
      raw_(make()),
      qr_(backend, batch.count, shape_.columns) {}

template <class Scalar>
void StableProducts<Scalar>::extend(Stabilization method, Product<Scalar>& before, int first,
                                    int last, Product<Scalar>& after) {
  propagator_.multiply(first, last, last < first, before.a(), raw_.a());
  const auto copy_c = [&] {
    if (shape_.rows_of_c > 0) copy_blocks(backend_, before.c(), raw_.c());
  };
  if (method == Stabilization::kQr) {
    profile_.time("QR", qr_.cost(raw_.basis()), [&] {
      copy_c();
      qr_.orthonormalize(raw_.basis(), after.basis());
      backend_.for_teams({batch_.count, shape_.columns},
                         ScaleAfterQr<Scalar>{shape_.columns, qr_.diagonal(), before.scale.data(),
                                              after.scale.data()});
    });
  } else {
    profile_.time("Jacobi SVD", [&] {
      copy_c();
      renew_by_svd(before, after);
    });
  }
}

template <class Scalar>
void StableProducts<Scalar>::renew_by_svd(Product<Scalar>& before, Product<Scalar>& after) {
  auto& [svd, factors, of_v] = svd_work_ ? *svd_work_ : svd_work_.emplace(backend_, batch_);
  Scalar* u = factors.u.data();
  Scalar* v = factors.v.data();
  backend_.for_elements(
      batch_.elements(),
      ConvertFactors<Scalar>{false, raw_.basis(), before.log_s.data(), u, v, factors.log_s.data()});
  svd.decompose(factors);
  after.log_s.copy_from(factors.log_s.data());
  backend_.for_elements(
      batch_.elements(),
      ConvertFactors<Scalar>{true, after.basis(), after.log_s.data(), u, v, nullptr});
  backend_.dense<Scalar>().invert(batch_, v, u, of_v.data());
  backend_.for_elements(batch_.count, ScaleAfterSvd<Scalar>{batch_.n, after.log_s.data(),
                                                            of_v.data(), after.scale.data()});
}

template class StableProducts<double>;
template class StableProducts<Complex>;

}  // namespace dqmc
