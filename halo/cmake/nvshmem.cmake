# Finds NVSHMEM, and sets HAVE_NVSHMEM. NVSHMEM_HOME, as an option or in the environment, names its
# prefix. Otherwise it is looked for where NVIDIA's Debian and Python packages and conda-forge put it.
set(WITH_NVSHMEM AUTO CACHE STRING "Build the transport nvshmem: AUTO, ON or OFF")

set(HAVE_NVSHMEM OFF)
if(WITH_NVSHMEM AND HAVE_CUDA)
  execute_process(COMMAND python3 -c "import nvidia.nvshmem as n; print(list(n.__path__)[0])"
                  OUTPUT_VARIABLE python_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(places HINTS ${NVSHMEM_HOME} ENV NVSHMEM_HOME ENV CONDA_PREFIX PATHS ${python_package})
  set(major ${CUDAToolkit_VERSION_MAJOR})
  string(REPLACE aarch64 sbsa target targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
  find_path(NVSHMEM_INCLUDE nvshmem.h ${places}
            PATH_SUFFIXES include nvshmem_${major} ${target}/include)
  set(folders PATH_SUFFIXES lib nvshmem/${major} ${target}/lib)
  find_library(NVSHMEM_HOST_LIBRARY NAMES nvshmem_host libnvshmem_host.so.3 ${places} ${folders})
  find_library(NVSHMEM_DEVICE_LIBRARY libnvshmem_device.a ${places} ${folders})
  if(NVSHMEM_INCLUDE AND NVSHMEM_HOST_LIBRARY AND NVSHMEM_DEVICE_LIBRARY)
    set(HAVE_NVSHMEM ON)
  endif()
endif()
if(WITH_NVSHMEM AND NOT WITH_NVSHMEM STREQUAL "AUTO" AND NOT HAVE_NVSHMEM)
  message(FATAL_ERROR "WITH_NVSHMEM is on, but CUDA or NVSHMEM was not found; set NVSHMEM_HOME")
endif()
