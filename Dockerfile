# docker build -t sayso .                                For the CPU
# docker build -t sayso --build-arg BACKEND=cuda .       For NVIDIA GPUs

# Debian and Ubuntu drop old versions of a package, so pinning them would break the build.
# hadolint global ignore=DL3008
ARG BACKEND=cpu
ARG CUDA_VERSION=12.8.1

FROM python:3.11-slim-bookworm AS cpu-runtime
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 libstdc++6 \
    && rm -rf /var/lib/apt/lists/*

FROM cpu-runtime AS cpu-tools
RUN apt-get update \
    && apt-get install --yes --no-install-recommends build-essential \
    && rm -rf /var/lib/apt/lists/*
ENV BACKEND_FLAGS="-DGGML_CUDA=OFF"

FROM nvidia/cuda:${CUDA_VERSION}-runtime-ubuntu24.04 AS cuda-runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates libgomp1 python3 \
    && rm -rf /var/lib/apt/lists/*

FROM nvidia/cuda:${CUDA_VERSION}-devel-ubuntu24.04 AS cuda-tools
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        build-essential ca-certificates python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*
# The driver's library is there only when the container runs.
ENV BACKEND_FLAGS="-DGGML_CUDA=ON -DGGML_CUDA_NCCL=OFF -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined"

FROM ${BACKEND}-tools AS build
# OFF is for x86 processors without AVX2, and much slower. Other architectures ignore it.
ARG AVX2=ON
# For Arm: Graviton 2, Ampere, Apple silicon, Raspberry Pi 5. Add +i8mm for newer ones; armv8-a suits any.
ARG ARM_ARCH=armv8.2-a+dotprod+fp16
# Left alone, llama.cpp is compiled for the building machine's processor, and crashes on an older one.
ENV CMAKE_ARGS="-DGGML_NATIVE=OFF -DGGML_SSE42=ON -DGGML_AVX=${AVX2} -DGGML_AVX2=${AVX2} -DGGML_BMI2=${AVX2} \
-DGGML_FMA=${AVX2} -DGGML_F16C=${AVX2} -DGGML_CPU_ARM_ARCH=${ARM_ARCH} \
-DCMAKE_PROJECT_INCLUDE=/src/deploy/llama.cmake ${BACKEND_FLAGS}"
WORKDIR /src
COPY constraints.txt ./
COPY deploy/llama.cmake deploy/
# The slow step, in a layer that a change to Sayso's code leaves alone.
RUN python3 -m venv /opt/sayso \
    && /opt/sayso/bin/pip install --no-cache-dir --constraint constraints.txt \
        --no-binary llama-cpp-python llama-cpp-python
COPY . ./
RUN /opt/sayso/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM ${BACKEND}-runtime
RUN useradd --uid 10001 --user-group --create-home --shell /usr/sbin/nologin sayso \
    && install --directory --owner sayso --group sayso --mode 700 /data /models /backups
COPY --from=build /opt/sayso /opt/sayso
ENV PATH="/opt/sayso/bin:${PATH}" SAYSO_DATA=/data XDG_CACHE_HOME=/models PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /home/sayso
VOLUME ["/data", "/models"]
ENTRYPOINT ["sayso"]
CMD ["serve"]
