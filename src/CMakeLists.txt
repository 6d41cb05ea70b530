find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
find_path(FFTW_INCLUDE fftw3.h REQUIRED)
find_library(FFTW_LIBRARY fftw3f REQUIRED)
find_path(JANSSON_INCLUDE jansson.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(MD_INCLUDE md5.h REQUIRED)
find_path(HWLOC_INCLUDE hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
# Static where possible, since compute nodes seldom have them.
find_library(MD_LIBRARY NAMES libmd.a md REQUIRED)
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS base/*.c model/*.c formats/*.c physics/*.c domain/*.c
                                    stages/*.c cpu/*.c run/*.c elastic/*.c report/*.c cli/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main.c$|/cpu/kernels_avx[0-9]*.c$")
add_library(engine STATIC ${sources})

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set_source_files_properties(cpu/kernels.c PROPERTIES COMPILE_DEFINITIONS SUNDOG_X86_KERNELS)
  target_sources(engine PRIVATE cpu/kernels_avx2.c cpu/kernels_avx512.c)
  set_source_files_properties(cpu/kernels_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(cpu/kernels_avx512.c
                              PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512dq;-mavx512vl;-mfma;-mprefer-vector-width=512")
endif()

if(HAVE_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS cuda/*.cu)
  target_sources(engine PRIVATE cuda/backend.c cuda/fft.c cuda/graphs.c ${kernels})
  target_link_libraries(engine PUBLIC CUDA::cufft)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  set(cuda "CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}, for ${architectures}")
  set_source_files_properties(cuda/backend.c PROPERTIES COMPILE_DEFINITIONS SUNDOG_CUDA_BUILD="${cuda}")
else()
  target_sources(engine PRIVATE cuda/absent.c)
endif()

target_include_directories(engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(engine SYSTEM PUBLIC ${RANDOM123_INCLUDE} ${FFTW_INCLUDE}
                                                ${JANSSON_INCLUDE} ${XXHASH_INCLUDE} ${MD_INCLUDE}
                                                ${HWLOC_INCLUDE})
target_compile_definitions(engine PUBLIC SUNDOG_VERSION="${sundog_VERSION}"
                                         SUNDOG_MPIEXEC="${MPIEXEC_EXECUTABLE}")
set_source_files_properties(cli/version.c PROPERTIES
                            COMPILE_DEFINITIONS SUNDOG_HAS_NVSHMEM=$<TARGET_EXISTS:halo_nvshmem>)
target_link_libraries(engine PUBLIC halo OpenMP::OpenMP_C Threads::Threads ${FFTW_LIBRARY}
                                    ${JANSSON_LIBRARY} ${MD_LIBRARY}
                                    ${HWLOC_LIBRARY} m)

add_executable(sundog cli/main.c)
target_link_libraries(sundog PRIVATE engine)
install_program(sundog)
