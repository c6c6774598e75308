# Makes binaries that need only glibc 2.28, for `tools/dev wheel`. The compiler
# (clang) and LLVM's and MLIR's headers are still the system's, so the plugins
# suit its opt and mlir-opt. Every library comes from TILEFIT_MANYLINUX_PREFIX,
# which holds the packages of tools/support/conda/manylinux.txt.
block(SCOPE_FOR VARIABLES PROPAGATE TILEFIT_ZLIB TILEFIT_ZSTD)
  set(prefix ${TILEFIT_MANYLINUX_PREFIX})
  set(triple x86_64-conda-linux-gnu)
  set(flags --target=${triple} --sysroot=${prefix}/${triple}/sysroot
            --gcc-toolchain=${prefix} -pthread)
  # That folder is for zlib.h. It has LLVM's headers too, and so comes last.
  add_compile_options(${flags} -idirafter${prefix}/include)
  add_link_options(${flags} -fuse-ld=lld -static-libstdc++ -static-libgcc)

  # The releases of LLVM 22.1 share one ABI.
  foreach(library IN LISTS LLVM_AVAILABLE_LIBS)
    if(TARGET ${library})
      set_target_properties(${library} PROPERTIES IMPORTED_CONFIGURATIONS RELEASE
        IMPORTED_LOCATION_RELEASE ${prefix}/lib/lib${library}.a)
    endif()
  endforeach()
  set(TILEFIT_ZLIB ${prefix}/lib/libz.a)
  set(TILEFIT_ZSTD ${prefix}/lib/libzstd.a)
  set_target_properties(LLVMSupport PROPERTIES
    INTERFACE_LINK_LIBRARIES "LLVMDemangle;rt;dl;m")

  set(licenses DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT Runtime)
  install(FILES tools/support/wheel-notice.txt RENAME NOTICE ${licenses})
  install(DIRECTORY ${prefix}/licenses/llvmdev ${prefix}/licenses/zlib
                    ${prefix}/licenses/zstd-static ${licenses})
  install(FILES ${prefix}/include/llvm/Support/ConvertUTF.h
                ${prefix}/include/llvm/Support/xxhash.h
                /usr/share/common-licenses/BSD ${licenses})
endblock()
