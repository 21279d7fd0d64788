#include "cpu_ref/rollback.hpp"

#include <ql/methods/finitedifferences/meshers/fdmmeshercomposite.hpp>
#include <ql/methods/finitedifferences/meshers/predefined1dmesher.hpp>
#include <ql/methods/finitedifferences/operators/fdmblackscholesop.hpp>
#include <ql/methods/finitedifferences/operators/fdmhestonop.hpp>
#include <ql/methods/finitedifferences/solvers/fdmbackwardsolver.hpp>
#include <ql/methods/finitedifferences/stepconditions/fdmstepconditioncomposite.hpp>
#include <ql/methods/finitedifferences/utilities/fdmdirichletboundary.hpp>

#include <algorithm>

#ifdef ULAM_OPENMP_RUNTIME
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int);
#endif

namespace ulam::cpu_ref {
namespace {

namespace ql = QuantLib;

/// An OpenMP build of QuantLib wakes every core for a tiny loop in each step, and loses by it.
struct OneThread {
#ifdef ULAM_OPENMP_RUNTIME
    int callers_threads = omp_get_max_threads();

    OneThread() { omp_set_num_threads(1); }
    ~OneThread() { omp_set_num_threads(callers_threads); }
#endif
};

/// QuantLib imposes a Dirichlet value only after each implicit solve, during which the edge
/// drifts: an error of first order. An endless cell at the edge takes that drift away.
class LogSpotMesher : public ql::Predefined1dMesher {
public:
    LogSpotMesher(const std::vector<double>& nodes, std::optional<AbsorbingEdge> edge)
        : Predefined1dMesher(nodes) {
        if (edge) (edge->upper ? dminus_.back() : dplus_.front()) = 1e30;
    }
};

}  // namespace

struct Rollback::Solver : ql::FdmBackwardSolver {
    using FdmBackwardSolver::FdmBackwardSolver;
};

Rollback::Rollback(const ql::ext::shared_ptr<ql::StochasticProcess>& process,
                   const std::vector<double>& log_spots, const std::vector<double>& variances,
                   std::optional<AbsorbingEdge> edge) {
    [[maybe_unused]] const OneThread one_thread;
    const auto heston = ql::ext::dynamic_pointer_cast<ql::HestonProcess>(process);
    std::vector<ql::ext::shared_ptr<ql::Fdm1dMesher>> axes{
        ql::ext::make_shared<LogSpotMesher>(log_spots, edge)};
    if (heston) axes.emplace_back(ql::ext::make_shared<ql::Predefined1dMesher>(variances));
    const auto mesher = ql::ext::make_shared<ql::FdmMesherComposite>(axes);

    ql::FdmBoundaryConditionSet edges;
    if (edge) {
        using Dirichlet = ql::FdmDirichletBoundary;
        edges.emplace_back(ql::ext::make_shared<Dirichlet>(
            mesher, edge->value, 0, edge->upper ? Dirichlet::Upper : Dirichlet::Lower));
    }
    // These schemes damp the jump that each monitoring date leaves; Crank–Nicolson does not.
    if (heston) {
        solver_ = std::make_unique<Solver>(ql::ext::make_shared<ql::FdmHestonOp>(mesher, heston),
                                           edges, nullptr, ql::FdmSchemeDesc::ModifiedCraigSneyd());
        return;
    }
    const auto lognormal =
        ql::ext::dynamic_pointer_cast<ql::GeneralizedBlackScholesProcess>(process);
    QL_REQUIRE(lognormal, "no finite-difference operator is set up for this process");
    solver_ = std::make_unique<Solver>(
        ql::ext::make_shared<ql::FdmBlackScholesOp>(mesher, lognormal, lognormal->x0()), edges,
        nullptr, ql::FdmSchemeDesc::ModifiedHundsdorfer());
}

Rollback::~Rollback() = default;

void Rollback::operator()(std::vector<double>& values, double from, double to, std::size_t steps) {
    [[maybe_unused]] const OneThread one_thread;
    ql::Array array(values.begin(), values.end());
    solver_->rollback(array, from, to, steps, 0);
    std::copy(array.begin(), array.end(), values.begin());
}

}  // namespace ulam::cpu_ref
