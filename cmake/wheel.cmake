# What a wheel holds besides its Python source. NVIDIA's own wheels put their libraries beside it:
# CUDA 13's in one folder, and CUDA 12's in one each.
set(nvidia cu13 cuda_nvrtc cublas curand cusolver)
list(TRANSFORM nvidia REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
set_search_path(ulam $ORIGIN ${nvidia})
set_search_path(ulam_python $ORIGIN ${nvidia})
install(TARGETS ulam ulam_python DESTINATION ulam)
install(FILES ${PROJECT_BINARY_DIR}/python/ulam/_options.py DESTINATION ulam)
if(TARGET ulam_mpi)
  set_search_path(ulam_mpi)
  install(TARGETS ulam_mpi DESTINATION ulam)
endif()
