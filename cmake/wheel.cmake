# What a wheel holds besides its Python source. NVIDIA's own wheels put their libraries beside it:
# CUDA 13's in one folder, and CUDA 12's in one each.
set(nvidia cu13 cuda_nvrtc cublas curand cusolver)
list(TRANSFORM nvidia REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
set_target_properties(ulam ulam_python PROPERTIES INSTALL_RPATH "$ORIGIN;${nvidia}")
install(TARGETS ulam ulam_python DESTINATION ulam)
if(TARGET ulam_mpi)
  install(TARGETS ulam_mpi DESTINATION ulam)
endif()
