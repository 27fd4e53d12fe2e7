# Cuts llama.cpp's build down to what Sayso uses. Give it to CMake as CMAKE_PROJECT_INCLUDE.

function(optimise_only_what_is_hot)
    set(hot llama-batch llama-context llama-grammar llama-kv-cache llama-model-loader llama-quant llama-sampler
            llama-vocab unicode)
    list(TRANSFORM hot REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/src/\\1.cpp")
    set_source_files_properties(${hot} TARGET_DIRECTORY llama
        PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
    # The rest only describes some 190 architectures to ggml, which does the arithmetic and stays at -O3.
    target_compile_options(llama PRIVATE -O0)
    target_precompile_headers(llama PRIVATE <algorithm> <array> <cmath> <functional> <map> <memory> <set>
        <sstream> <string> <unordered_map> <unordered_set> <vector>)
endfunction()

if (PROJECT_NAME STREQUAL "llama_cpp")
    set(LLAVA_BUILD OFF CACHE BOOL "" FORCE)
elseif (PROJECT_NAME STREQUAL "llama.cpp")
    # llama-cpp-python forces this on, so no -D option can turn it off.
    set(LLAMA_BUILD_COMMON OFF CACHE BOOL "" FORCE)
    set(LLAMA_ALL_WARNINGS OFF CACHE BOOL "" FORCE)
    cmake_language(DEFER CALL optimise_only_what_is_hot)
endif()
