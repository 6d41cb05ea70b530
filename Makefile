# A thin layer over CMake. Pass options to it as CMAKE_OPTIONS='-DWITH_CUDA=OFF ...'.
BUILD ?= build
JOBS ?= $(shell nproc)
# SETUP=true skips the installation of system packages, where they come from elsewhere.
SETUP ?= scripts/setup.sh
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all release install deb demo test test-programs sanitize slurm-check arm-check matrix fuzz \
	gpu-check validate validate-free-energy validate-biases validate-exchange lint format clean

configure = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_OPTIONS)

all:
	@$(configure) >/dev/null 2>&1 || { $(SETUP) build && $(configure); }
	@cmake --build $(BUILD) --parallel $(JOBS)

release:
	@$(MAKE) all BUILD=$(BUILD)-release CMAKE_OPTIONS='-DWITH_CUDA=ON -DALL_GPUS=ON $(CMAKE_OPTIONS)'

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: all
	@$(SETUP) deb
	@cd $(BUILD) && cpack

demo:
	@$(SETUP) build
	@$(MAKE) all
	@mkdir -p $(BUILD)/demo
	$(BUILD)/sundog mdrun -s examples/ethanol-water/topol.tpr -deffnm $(BUILD)/demo/ethanol-water
	@echo; echo 'The results are in $(BUILD)/demo:'; ls $(BUILD)/demo | grep -v '^#'

test-programs:
	@$(SETUP) build test
	@$(configure) -DSUNDOG_TESTS=ON
	@$(SETUP) plumed $(BUILD)/plumed
	@cmake --build $(BUILD) --parallel $(JOBS)

test: test-programs
	@tests/run.sh $(BUILD) cpu $(TEST_OPTIONS)

# The CPU tests, under AddressSanitizer and UBSan.
sanitize:
	@$(MAKE) test BUILD=$(BUILD)-sanitize TEST_OPTIONS='-m "not unsanitized"' \
		CMAKE_OPTIONS='$(CMAKE_OPTIONS) -DWITH_CUDA=OFF -DSUNDOG_SANITIZE=ON'

# sundog elastic on a throw-away Slurm cluster, with gcc and Open MPI, and with clang and MPICH.
# It needs root.
slurm-check: test-programs
	@$(SETUP) slurm
	@$(MAKE) all BUILD=$(BUILD)-mpich CMAKE_OPTIONS='$(CMAKE_OPTIONS) -DWITH_CUDA=OFF \
		-DCMAKE_C_COMPILER=clang -DMPI_C_COMPILER=mpicc.mpich -DMPIEXEC_EXECUTABLE=/usr/bin/mpiexec.mpich'
	@tests/run.sh $(BUILD) cpu -m slurm --mpich-build $(abspath $(BUILD))-mpich

arm-check:
	@$(SETUP) build arm
	@JOBS=$(JOBS) scripts/arm-check.sh $(BUILD)-arm

# It needs CUDA and NVSHMEM.
matrix:
	@$(SETUP) build test slurm
	@JOBS=$(JOBS) scripts/matrix.sh $(BUILD)-matrix

# FORMATS='tpr cpt' chooses among the readers.
fuzz:
	@$(SETUP) build test fuzz
	@JOBS=$(JOBS) scripts/fuzz.sh $(BUILD)-fuzz $(FUZZ_SECONDS) $(FORMATS)

# PREBUILT=1 uses a build folder that was made by `make test-programs` on another machine.
gpu-check: $(if $(PREBUILT),,test-programs)
	@tests/run.sh $(BUILD) gpu

# VALIDATE='--systems FOLDER' adds DHFR and POPC; see docs/validation.md.
validate: test-programs
	@tests/python.sh tests/validate.py --sundog $(BUILD)/sundog $(VALIDATE)

# VALIDATE='--systems FOLDER' is needed; see docs/validation.md.
validate-free-energy: all
	@tests/python.sh tests/validate_free_energy.py --sundog $(BUILD)/sundog $(VALIDATE)

validate-biases: test-programs
	@PLUMED_KERNEL=$${PLUMED_KERNEL:-$(abspath $(BUILD))/plumed/lib/libplumedKernel.so} \
		tests/python.sh tests/validate_biases.py --sundog $(BUILD)/sundog $(VALIDATE)

validate-exchange: all
	@tests/python.sh tests/validate_exchange.py --sundog $(BUILD)/sundog $(VALIDATE)

lint: test-programs
	@$(SETUP) lint
	@scripts/lint.sh $(BUILD)

format:
	git ls-files -z '*.c' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format -i
	$(BUILD)/linters/bin/ruff format

clean:
	rm -rf $(BUILD) $(addprefix $(BUILD)-,release sanitize mpich arm matrix fuzz)
