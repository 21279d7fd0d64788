#include "gpu/driver.hpp"

#include <cuda.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <utility>

#include "engine/heartbeat.hpp"
#include "engine/profile.hpp"
#include "gpu/nvrtc.hpp"
#include "gpu/shared_library.hpp"
#include "models/errors.hpp"

namespace ulam::gpu {
namespace {

const SharedLibrary& library() {
    static const SharedLibrary loaded("libcuda.so.1", "the NVIDIA driver");
    return loaded;
}

void check(CUresult result, const char* call) {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    ULAM_FIND(library(), cuGetErrorString)(result, &text);
    throw MachineError(fmt::format("{} failed: {} (CUDA error {})", call, text ? text : "unknown",
                                   static_cast<int>(result)));
}

}  // namespace

#define ULAM_DRIVER(function)                                      \
    ([] {                                                          \
        static auto* const found = ULAM_FIND(library(), function); \
        return found;                                              \
    }())
#define ULAM_CALL(function, ...) check(ULAM_DRIVER(function)(__VA_ARGS__), #function)

bool has_driver() {
    // Loading it takes as long as pricing a small book.
    if (access("/dev/nvidiactl", F_OK) == 0) return true;
    try {
        library();
        return true;
    } catch (const MachineError&) {
        return false;
    }
}

int driver_version() {
    int version = 0;
    ULAM_CALL(cuDriverGetVersion, &version);
    return version;
}

std::vector<Card> find_cards() {
    ULAM_CALL(cuInit, 0);
    int count = 0;
    ULAM_CALL(cuDeviceGetCount, &count);
    if (count == 0) throw MachineError("the NVIDIA driver finds no card");
    std::vector<Card> cards(count);
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        CUdevice device = 0;
        ULAM_CALL(cuDeviceGet, &device, ordinal);
        const auto attribute = [&](CUdevice_attribute which) {
            int value = 0;
            ULAM_CALL(cuDeviceGetAttribute, &value, which, device);
            return value;
        };
        std::array<char, 256> name{};
        ULAM_CALL(cuDeviceGetName, name.data(), name.size() - 1, device);
        cards[ordinal] = {name.data(),
                          10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                          attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
        ULAM_CALL(cuDeviceTotalMem, &cards[ordinal].memory_bytes, device);
    }
    return cards;
}

Card usable_card(int ordinal) {
    const std::vector<Card> cards = find_cards();
    if (ordinal < 0 || ordinal >= std::ssize(cards)) {
        throw MachineError(fmt::format("there is no gpu:{}: this machine has {}, numbered from 0",
                                       ordinal, cards.size()));
    }
    if (driver_version() / 1000 < nvrtc_version() / 1000) {
        throw MachineError(
            fmt::format("the NVIDIA driver is for CUDA {}, and the toolkit is CUDA {}",
                        driver_version() / 1000, nvrtc_version() / 1000));
    }
    return cards[ordinal];
}

Context::Context(int ordinal) {
    ULAM_CALL(cuDeviceGet, &device_, ordinal);
    CUcontext context = nullptr;
    ULAM_CALL(cuDevicePrimaryCtxRetain, &context, device_);
    context_ = context;
}

Context::~Context() {
    try {
        make_current();
        for (const DevicePointer address : allocations_) ULAM_CALL(cuMemFree, address);
        for (void* event : {first_event_, last_event_}) {
            if (event) ULAM_CALL(cuEventDestroy, static_cast<CUevent>(event));
        }
        for (void* module : modules_) ULAM_CALL(cuModuleUnload, static_cast<CUmodule>(module));
        ULAM_CALL(cuDevicePrimaryCtxRelease, device_);
    } catch (const MachineError&) {
        // After a fault every call fails, and the first failure has been reported.
    }
}

void Context::make_current() const { ULAM_CALL(cuCtxSetCurrent, static_cast<CUcontext>(context_)); }

Function Context::load(const std::string& image, const char* entry_point) {
    CUmodule module = nullptr;
    ULAM_CALL(cuModuleLoadData, &module, image.c_str());
    modules_.push_back(module);
    CUfunction function = nullptr;
    ULAM_CALL(cuModuleGetFunction, &function, module, entry_point);
    return {function};
}

DevicePointer Context::allocate(std::size_t bytes) {
    CUdeviceptr address = 0;
    ULAM_CALL(cuMemAlloc, &address, bytes);
    allocations_.push_back(address);
    return address;
}

void Context::release(DevicePointer address) {
    std::erase(allocations_, address);
    // It fails only after a fault, which the next call reports.
    ULAM_DRIVER(cuMemFree)(address);
}

std::shared_ptr<std::byte> Context::allocate_shared(std::size_t bytes) {
    make_current();
    return {std::bit_cast<std::byte*>(allocate(bytes)),
            [this](std::byte* memory) { release(std::bit_cast<DevicePointer>(memory)); }};
}

std::shared_ptr<std::byte> Context::allocate_lasting(std::size_t bytes) const {
    CUcontext retained = nullptr;
    ULAM_CALL(cuDevicePrimaryCtxRetain, &retained, device_);
    const std::shared_ptr<CUctx_st> context(retained, [device = device_](CUcontext) {
        ULAM_DRIVER(cuDevicePrimaryCtxRelease)(device);
    });
    CUdeviceptr address = 0;
    ULAM_CALL(cuMemAlloc, &address, bytes);
    return {std::bit_cast<std::byte*>(address), [context](std::byte* memory) {
                if (ULAM_DRIVER(cuCtxPushCurrent)(context.get()) != CUDA_SUCCESS) return;
                // Another library's kernels may still be reading it.
                ULAM_DRIVER(cuCtxSynchronize)();
                ULAM_DRIVER(cuMemFree)(std::bit_cast<CUdeviceptr>(memory));
                CUcontext popped = nullptr;
                ULAM_DRIVER(cuCtxPopCurrent)(&popped);
            }};
}

std::shared_ptr<std::byte> Context::allocate_pinned(std::size_t bytes) {
    make_current();
    void* memory = nullptr;
    ULAM_CALL(cuMemAllocHost, &memory, bytes);
    return {static_cast<std::byte*>(memory), ULAM_DRIVER(cuMemFreeHost)};
}

void Context::reserve(Buffer& buffer, std::size_t bytes) {
    if (bytes <= buffer.bytes) return;
    if (buffer.address != 0) release(std::exchange(buffer, {}).address);
    // With room to spare, because freeing waits for the whole device.
    const std::size_t roomy = bytes + bytes / 2;
    buffer = {allocate(roomy), roomy};
}

void Context::upload(Buffer& buffer, const void* from, std::size_t bytes) {
    reserve(buffer, bytes);
    wait_if_timed();
    const InPhase copying(Phase::transfer);
    ULAM_CALL(cuMemcpyHtoD, buffer.address, from, bytes);
}

void Context::zero(Buffer& buffer, std::size_t bytes) {
    reserve(buffer, bytes);
    ULAM_CALL(cuMemsetD8, buffer.address, 0, bytes);
}

void Context::download(void* to, const Buffer& buffer, std::size_t bytes,
                       std::size_t offset) const {
    wait_if_timed();
    const InPhase copying(Phase::transfer);
    ULAM_CALL(cuMemcpyDtoH, to, buffer.address + offset, bytes);
    Heartbeat::beat();
}

void Context::wait() const {
    const InPhase waiting(Phase::wait);
    ULAM_CALL(cuStreamSynchronize, nullptr);
    if (!std::exchange(is_timed_, false) || !Profile::current()) return;
    float milliseconds = 0;
    ULAM_CALL(cuEventElapsedTime, &milliseconds, static_cast<CUevent>(first_event_),
              static_cast<CUevent>(last_event_));
    Profile::current()->gpu_seconds += milliseconds / 1e3;
}

void Context::wait_if_timed() const {
    if (is_timed_) wait();
}

void Context::launch(Function function, unsigned blocks, unsigned threads,
                     std::initializer_list<const void*> arguments) const {
    launch([&] {
        ULAM_CALL(cuLaunchKernel, static_cast<CUfunction>(function.handle), blocks, 1, 1, threads,
                  1, 1, 0, nullptr, const_cast<void**>(arguments.begin()), nullptr);
    });
}

void Context::launch(const std::function<void()>& library_call) const {
    const InPhase launching(Phase::kernel);
    if (!Profile::current()) return library_call();
    const auto record = [](void*& handle) {
        auto* event = static_cast<CUevent>(handle);
        if (!event) ULAM_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
        handle = event;
        ULAM_CALL(cuEventRecord, event, nullptr);
    };
    if (!is_timed_) record(first_event_);
    library_call();
    record(last_event_);
    is_timed_ = true;
}

}  // namespace ulam::gpu
