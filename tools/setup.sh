# shellcheck shell=bash
# Sourced by the scripts that build Ulam. Everything it prints goes to standard error.
# ULAM_BUILD names another folder to build in.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(cd "$root" && realpath --canonicalize-missing "${ULAM_BUILD:-build}")
venv=$build/venv

# An active conda environment made from environment.yml takes the place of Debian's packages.
is_in_conda() { [[ -n ${CONDA_PREFIX:-} && -d $CONDA_PREFIX/include/hwy ]]; }
if is_in_conda; then export CMAKE_PREFIX_PATH=$CONDA_PREFIX${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}; fi

# Installs those of the named Debian packages that are missing.
install_packages() {
    # Elsewhere CMake says what is missing.
    command -v dpkg-query >/dev/null && ! is_in_conda || return 0
    local missing=() package as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    # One unreachable source should not stop an install that the others can serve.
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

# The CUDA toolkit is used if CMake finds one, and is never installed.
configure() {
    install_packages g++ cmake ninja-build libboost-dev libboost-test-dev libcereal-dev \
        libcli11-dev libcminpack-dev libeigen3-dev libexpat1-dev libfmt-dev libhwy-dev libicu-dev \
        libopenblas0-pthread libpng-dev libpugixml-dev libquantlib0-dev libsqlite3-dev libssl-dev \
        libxlsxwriter-dev libzip-dev node-d3-axis node-d3-scale node-d3-selection node-d3-shape \
        rapidjson-dev
    if [[ ! -f $build/CMakeCache.txt ]]; then
        cmake -S "$root" -B "$build" -G Ninja "$@" </dev/null >&2
    elif (($#)) || [[ ! -f $build/build.ninja && ! -f $build/Makefile ]]; then
        cmake -S "$root" -B "$build" "$@" </dev/null >&2
    fi
}

# The same, with MPI and the Python module. What pip installs goes into the build folder.
configure_for_tests() {
    install_packages libopenmpi-dev openmpi-bin python3-dev python3-venv
    local wanted=$root/tests/python/requirements.txt
    if ! cmp -s "$wanted" "$venv/requirements.txt"; then
        python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --no-compile --requirement "$wanted" </dev/null >&2
        cp "$wanted" "$venv/requirements.txt"
    fi
    configure -DULAM_PYTHON=ON "-DPython_EXECUTABLE=$venv/bin/python" "$@"
}

build_target() {
    cmake --build "$build" --target "$@" --parallel "$(nproc)" </dev/null |
        sed -u '/^ninja: no work to do/d' >&2
}
