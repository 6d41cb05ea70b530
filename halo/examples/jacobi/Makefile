# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make [STATIC=1] [jacobi] [jacobi_gpu]
MPICC ?= mpicc
MPICXX ?= mpicxx
NVCC ?= nvcc
CFLAGS ?= -O2
NVCCFLAGS ?= -O2 -arch=sm_80

halo = $(shell pkg-config $(1) halo)
ifdef STATIC
libraries := $(patsubst -lhalo,-l:libhalo.a,$(call halo,--static --libs))
else
libraries := $(call halo,--libs)
endif
# A static program needs this path too, to find libhalo_nvshmem.so.
libraries += -Xlinker -rpath -Xlinker $(call halo,--variable=libdir)

.PHONY: all clean
all: jacobi
ifeq ($(call halo,--variable=with_cuda),ON)
all: $(if $(shell command -v $(NVCC)),jacobi_gpu)
endif

jacobi: jacobi.c jacobi.h
	$(MPICC) $(CFLAGS) $(call halo,--cflags) $< $(libraries) -lm -o $@

jacobi_gpu: jacobi.cu jacobi.h
	$(NVCC) -ccbin $(MPICXX) $(NVCCFLAGS) $(call halo,--cflags) $< $(libraries) -o $@

clean:
	rm -f jacobi jacobi_gpu
