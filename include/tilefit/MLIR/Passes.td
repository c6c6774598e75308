//===- Passes.td - The MLIR passes -------------------------*- tablegen -*-===//

#ifndef TILEFIT_MLIR_PASSES_TD
#define TILEFIT_MLIR_PASSES_TD

include "mlir/Pass/PassBase.td"

def ChipOption : Option<"Chip", "chip", "std::string", "",
  "A chip, such as sm_120a, that the code will be compiled for besides those "
  "that it names itself">;

def TileFitLocalize : Pass<"tilefit-localize"> {
  let summary = "Give the CTA form to bulk copies that stay in their CTA";
  let description = [{
    Proves that the destination and the mbarrier of a global-to-shared bulk copy
    are in the executing CTA, and then gives the copy its `.shared::cta` form.

    ```mlir
    nvgpu.tma.async.load %map[%x, %y], %bars[%i] to %tile : ...
    // becomes
    nvvm.cp.async.bulk.tensor.shared.cluster.global %dst, %desc, %bar,
        box[%y32, %x32] {isCTAOnly = true} : !llvm.ptr<3>, !llvm.ptr
    ```

    That op takes no predicate, so a predicated copy becomes inline asm. A
    function is cloned if only some of its callers give a proof. A multicast, an
    address from `nvvm.mapa` and a target without the form are refused.

    With the same proof, an mbarrier, tcgen05 or wmma op on a generic pointer
    gets a shared one.

    The pass runs on a module or a `gpu.module`, and covers those within it.
  }];
  let options = [
    ChipOption,
    Option<"Features", "features", "std::string", "",
           "That chip's features, such as +ptx88">,
    Option<"Strict", "strict", "bool", "false",
           "Demand a proof of each offset's range">
  ];
}

def TileFitDrain : Pass<"tilefit-drain"> {
  let summary = "Lower a drain that would spill into fenced chunks";
  let description = [{
    Splits each wide `nvvm.tcgen05.ld` along with its element-wise consumers and
    stores, and orders the pieces so that they fit the register budget.

    ```mlir
    %raw = nvvm.tcgen05.ld %at {...} : vector<128xi32>
    // becomes, for each chunk
    %raw0 = nvvm.tcgen05.ld %at0 {...} : vector<32xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    // ... this chunk's conversion and stores ...
    nvvm.pmevent mask = 0
    ```

    A drain that fits is left alone. One may span `scf` ops and `cf` branches.
    A branch that holds the conversion and the stores is repeated for each chunk.
  }];
  let options = [
    Option<"Budget", "budget", "unsigned", "0",
           "Registers per thread; 0 takes the budget in force at each drain">,
    Option<"Chunk", "chunk", "unsigned", "0",
           "Registers per chunk, from 8 to 128; 0 takes the widest that fits">,
    Option<"NoFence", "no-fence", "bool", "false",
           "Put no scheduling fence between chunks">
  ];
}

def TileFitCheck : Pass<"tilefit-check"> {
  let summary = "Say what each kernel loses on its target";
  let description = [{
    Reports, as remarks, the findings that need no ptxas: a lost `setmaxnreg`,
    a register split that the block cannot hold, a copy that becomes a syscall,
    an instruction that the target lacks, and too much shared memory. It changes
    nothing.
  }];
  let options = [
    ChipOption,
    Option<"Threads", "threads", "unsigned", "0",
           "Threads per block; 0 takes them from each kernel's bounds">,
    Option<"DynamicShared", "dynamic-smem", "int64_t", "-1",
           "Bytes of dynamic shared memory; -1 if they are not known">
  ];
}

#endif // TILEFIT_MLIR_PASSES_TD
