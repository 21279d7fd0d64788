// Stands in for libcuda.so.1, computes nothing, and fails the call that FAILING_CALL names.

#include <cuda.h>

#include <cstdlib>
#include <string_view>

namespace {

CUresult outcome(std::string_view call) {
    const char* failing = std::getenv("FAILING_CALL");
    return failing && call == failing ? CUDA_ERROR_ECC_UNCORRECTABLE : CUDA_SUCCESS;
}

template <class T, class Answer>
CUresult answer(T* place, Answer value) {
    *place = value;
    return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
#define ULAM_MAY_FAIL(call, ...) \
    CUresult call(__VA_ARGS__) { return outcome(#call); }

ULAM_MAY_FAIL(cuInit, unsigned)
ULAM_MAY_FAIL(cuDeviceGet, CUdevice*, int)
ULAM_MAY_FAIL(cuDeviceGetName, char*, int, CUdevice)
ULAM_MAY_FAIL(cuDeviceTotalMem, size_t*, CUdevice)
ULAM_MAY_FAIL(cuDevicePrimaryCtxRetain, CUcontext*, CUdevice)
ULAM_MAY_FAIL(cuDevicePrimaryCtxRelease, CUdevice)
ULAM_MAY_FAIL(cuCtxSetCurrent, CUcontext)
ULAM_MAY_FAIL(cuModuleLoadData, CUmodule*, const void*)
ULAM_MAY_FAIL(cuModuleGetFunction, CUfunction*, CUmodule, const char*)
ULAM_MAY_FAIL(cuModuleUnload, CUmodule)
ULAM_MAY_FAIL(cuMemAlloc, CUdeviceptr*, size_t)
ULAM_MAY_FAIL(cuMemFree, CUdeviceptr)
ULAM_MAY_FAIL(cuMemcpyHtoD, CUdeviceptr, const void*, size_t)
ULAM_MAY_FAIL(cuMemcpyDtoH, void*, CUdeviceptr, size_t)
ULAM_MAY_FAIL(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,
              unsigned, unsigned, CUstream, void**, void**)

CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return answer(count, 1); }
CUresult cuGetErrorString(CUresult, const char** text) { return answer(text, "it was told to"); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
    return answer(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 9);
}
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
