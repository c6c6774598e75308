# REQUIRES: pytest, mlir-opt, mlir-plugin
# RUN: %{pytest} %s

import pytest
import tilefit

MODULE = """
gpu.module @kernels [#nvvm.target<chip = "sm_120a", features = "+ptx88">] {
  llvm.func @k(%tile: !llvm.ptr<3>, %map: !llvm.ptr, %full: !llvm.ptr<3>, %at: i32) {
    %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %full, box[%at] : !llvm.ptr<7>, !llvm.ptr
    llvm.return
  }
}
"""


@pytest.mark.parametrize("options", [{}, {"budget": 128, "chunk": 32, "fence": False}])
def test_a_copy_takes_the_cta_form(options):
    result = tilefit.optimize_mlir(MODULE, **options)
    assert "isCTAOnly = true" in result and "copy-localized" in result.remarks


def test_bad_input():
    with pytest.raises(tilefit.Error, match=":1:1: error"):
        tilefit.optimize_mlir("%")
