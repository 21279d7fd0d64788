if(TARGET ulam_quantlib)
  ulam_test(cpu_ref
    SOURCES agreement.cpp conventions.cpp fx_smiles.cpp monte_carlo_run.cpp published.cpp
      quantlib_state.cpp rates.cpp terms.cpp
    LIBRARIES ulam_cpu_ref ulam_engine ulam_quantlib)
  ulam_test(cpu_ref_models SOURCES extremes.cpp models.cpp random_variances.cpp
    LIBRARIES ulam_cpu_ref)
else()
  ulam_test(cpu_ref SOURCES without_quantlib.cpp LIBRARIES ulam_cpu_ref)
endif()
