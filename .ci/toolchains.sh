# shellcheck shell=bash
# conda_toolchain NAME PACKAGE...: installs conda-forge's packages under $TOOLCHAINS/NAME, once.
conda_toolchain() {
    local folder=$TOOLCHAINS/$1
    shift
    [ "$(cat "$folder/.packages" 2>/dev/null)" != "$*" ] || return 0
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$@"
    echo "$*" >"$folder/.packages"
}

# The CUDA of JetPack 6.
cuda_12_6() {
    conda_toolchain cuda-12.6 cuda-version=12.6 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev \
        cuda-cudart-static libcurand-dev
}
