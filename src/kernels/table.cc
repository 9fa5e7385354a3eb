#include "kernels/simd.h"

namespace fuselane::FL_ISA {

extern const Kernels kTable;
constexpr Kernels kTable{
    .isa = FL_ISA_NAME,
    .lanes = kLanes,
    .panel_vectors = kPanelVectors,
    .gemm = gemm,
    .depthwise = depthwise,
    .pool = pool,
    .resize = resize,
    .reduce = reduce,
    .softmax = softmax,
    .copy = copy,
    .map = map,
};

}  // namespace fuselane::FL_ISA
