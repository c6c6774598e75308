set(definitions ${PROJECT_SOURCE_DIR}/include/tilefit/MLIR/Passes.td)
set(generated ${PROJECT_BINARY_DIR}/include/tilefit/MLIR/Passes.h.inc)
list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE include_flags)
add_custom_command(OUTPUT ${generated}
  COMMAND ${MLIR_TABLEGEN_EXE} -gen-pass-decls -name TileFit ${include_flags}
          ${definitions} -o ${generated}
  DEPENDS ${definitions} VERBATIM)
add_custom_target(TileFitMLIRPassesIncGen DEPENDS ${generated})
add_dependencies(TileFitGeneratedHeaders TileFitMLIRPassesIncGen)
install(FILES ${generated} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tilefit/MLIR
        COMPONENT Development)

# MLIR's own symbols come from whatever loads or links this library.
add_tilefit_library(TileFitMLIRPasses
  Check.cpp
  Dialects.cpp
  Drain/Arms.cpp
  Drain/Backend.cpp
  Drain/DrainPass.cpp
  Drain/FunctionModel.cpp
  Drain/FusionRoles.cpp
  Drain/OpEffects.cpp
  Drain/Slicing.cpp
  Drain/Splitter.cpp
  Layout.cpp
  Localize/Addresses.cpp
  Localize/CallLowering.cpp
  Localize/Conditions.cpp
  Localize/Flow.cpp
  Localize/Localize.cpp
  Localize/MemRefLowering.cpp
  Localize/OpLowering.cpp
  Localize/ValueBuilder.cpp
  LowerToNVVM.cpp
  Measure.cpp
  Operations.cpp
  Passes.cpp
  LINK_LIBS TileFitLLVMPasses
)
add_dependencies(TileFitMLIRPasses TileFitMLIRPassesIncGen)
target_include_directories(TileFitMLIRPasses PRIVATE .)
target_include_directories(TileFitMLIRPasses SYSTEM PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>")
precompile_tilefit_headers(TileFitMLIRPasses mlir/Dialect/LLVMIR/LLVMTypes.h
  mlir/IR/Matchers.h mlir/IR/TypeUtilities.h
  mlir/Interfaces/ControlFlowInterfaces.h mlir/Interfaces/FunctionInterfaces.h
  mlir/Interfaces/SideEffectInterfaces.h)
