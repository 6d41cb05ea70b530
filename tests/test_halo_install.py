"""Installs libhalo, and uses it from outside the repository as C, C++ and Fortran projects do."""

import itertools
import re
import shutil

import numpy as np
import pytest
from conftest import ROOT
from installation import run

HALO = ROOT / "halo"
HEADER = re.sub(r"/\*.*?\*/", "", (HALO / "include" / "halo.h").read_text(), flags=re.S)
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
FORTRAN = ["mpifort", "-std=f2008", *STRICT]
FORTRAN_NAMES = {f"HALO_{name}": f"HALO_OPERATION_{name}" for name in ("FILL", "REDUCE", "MIGRATE")}


def dynamic(path, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "-d", path, env={"LC_ALL": "C"}))


def prototypes(text):
    """Each function's result and parameters: "*" for an address, or else the type."""

    def passed_as(declaration):
        if "*" in declaration or "halo_stream" in declaration:
            return "*"
        kind = declaration.split()[0]
        if kind == "MPI_Fint" or re.search(rf"enum \{{[^}}]*\}} {kind};", HEADER):
            return "int"
        return "size_t" if kind == "long" else kind

    return {
        name: [passed_as(d) for d in [result, *parameters.split(",")] if d not in ("", "void")]
        for result, name, parameters in re.findall(
            r"^(\w[\w ]*[ *])(halo_\w+) ?\(([^)]*)\);", text, flags=re.M
        )
    }


@pytest.fixture(scope="module")
def serial_answer():
    """The example's last line. The neighbours are added in its order, so the bits must agree."""
    index = np.arange(29 * 23 * 19, dtype=np.uint64).reshape(29, 23, 19)
    u = np.zeros(index.shape)
    for sweeps in itertools.count(1):
        total = (index * index % 101 < 50).astype(float)
        for shift in itertools.product((1, 0, -1), repeat=3):
            if any(shift):
                total += np.roll(u, shift, axis=(0, 1, 2))
        residual = 27 * np.abs(total / 27 - u).max()
        u = total / 27
        if sweeps % 2 == 0 and residual <= 0.01:
            checksum = int((u.view(np.uint64) * (2 * index + 1)).sum())
            return f"{sweeps} sweeps, residual {residual:.17g}, checksum {checksum:016x}"


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(HALO / "examples" / "jacobi", tmp_path / "jacobi")


def check_jacobi(program, serial_answer, rank_counts):
    layouts = {1: "1 x 1 x 1", 3: "3 x 1 x 1", 4: "2 x 2 x 1", 8: "2 x 2 x 2"}
    for ranks in rank_counts:
        lines = run("mpiexec", "-n", ranks, program).splitlines()
        assert lines[-2:] == [f"{layouts[ranks]} ranks", serial_answer]


@pytest.mark.parametrize("ranks", [1, 8])
def test_prebuilt_example(sundog, serial_answer, ranks):
    name = "jacobi_gpu" if sundog.device == "gpu" else "jacobi"
    check_jacobi(sundog.build / "halo" / "examples" / name, serial_answer, [ranks])


@pytest.mark.host
@pytest.mark.parametrize("static", [False, True])
def test_example_by_pkg_config(installed, example, serial_answer, static):
    run("make", "jacobi", f"STATIC={'1' if static else ''}", cwd=example, env=installed.env)
    assert ("libhalo.so.0" in dynamic(example / "jacobi", "NEEDED")) != static
    check_jacobi(example / "jacobi", serial_answer, [3] if static else [1, 3, 4])


@pytest.mark.host
def test_example_by_find_package(installed, example, serial_answer):
    without_nvcc = "-DCMAKE_CUDA_COMPILER=NOTFOUND"  # which would take longer than all the rest
    for target in ("halo::halo", "halo::static"):
        program = installed.cmake(example, f"-DHALO_TARGET={target}", without_nvcc) / "jacobi"
        assert ("libhalo.so.0" in dynamic(program, "NEEDED")) == (target == "halo::halo")
        check_jacobi(program, serial_answer, [1, 3, 4])


@pytest.mark.host
def test_shared_library_exports_only_the_header(installed):
    library = installed.lib / "libhalo.so"
    symbols = run("nm", "--dynamic", "--defined-only", "--format=posix", library).splitlines()
    assert {line.split()[0] for line in symbols} == set(prototypes(HEADER))
    assert dynamic(library, "SONAME") == ["libhalo.so.0"]
    assert not re.search("undefined symbol|not found", run("ldd", "-r", library))


@pytest.mark.host
def test_nvshmem_module_is_within_reach(installed, sundog):
    module = "libhalo_nvshmem.so"
    assert (installed.lib / module).exists() == (sundog.build / module).exists()

    def relative_folders(path):
        folders = ":".join(dynamic(path, "RUNPATH")).split(":")
        return [
            (path.parent / folder.replace("$ORIGIN", ".")).resolve()
            for folder in folders
            if folder.startswith("$ORIGIN")
        ]

    for path in [installed.lib / "libhalo.so", *installed.prefix.glob("bin/halo-*")]:
        assert relative_folders(path) == [installed.lib.resolve()]
    if (sundog.build / module).exists():
        for name in ("sundog", "halo/examples/jacobi_gpu"):
            assert sundog.build in relative_folders(sundog.build / name)


@pytest.mark.host
@pytest.mark.parametrize("header", ["halo.h", "halo_device.h"])
def test_header_is_strict_c_and_cxx(installed, tmp_path, header):
    source = tmp_path / "only.c"
    source.write_text(f"#include <{header}>\n")
    flags = [*STRICT, "-fsyntax-only", *installed.ask("--cflags").split(), source]
    run("mpicc", "-std=c11", *flags)
    # Open MPI's own C++ bindings do not pass these warnings.
    run("mpicxx", "-std=c++11", "-DOMPI_SKIP_MPICXX", "-x", "c++", *flags)


@pytest.mark.host
@pytest.mark.parametrize(
    ("language", "source", "module"),
    [("CXX", "test_cxx.cpp", ""), ("Fortran", "test_fortran.f90", "${halo_FORTRAN_SOURCE}")],
    ids=["C++", "Fortran"],
)
def test_project_without_c(installed, tmp_path, language, source, module):
    shutil.copy(HALO / "tests" / source, tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(user LANGUAGES {language})
        find_package(halo REQUIRED)
        add_library(code OBJECT {source} {module})
        target_link_libraries(code PRIVATE halo::halo)
        foreach(kind halo static)
          add_executable(with_${{kind}} $<TARGET_OBJECTS:code>)
          target_link_libraries(with_${{kind}} PRIVATE halo::${{kind}})
        endforeach()
    """)
    build = installed.cmake(tmp_path)
    for program, ranks in [("with_halo", 1), ("with_halo", 3), ("with_static", 3)]:
        assert run("mpiexec", "-n", ranks, build / program, ranks) == "PASSED\n"


@pytest.mark.host
def test_fortran_by_pkg_config(installed, tmp_path):
    sources = [installed.fortran_source, HALO / "tests" / "test_fortran.f90"]
    run(*FORTRAN, "-O2", "-fcheck=all", *sources, *installed.flags, "-o", "user", cwd=tmp_path)
    assert run("mpiexec", "-n", 3, tmp_path / "user", 3) == "PASSED\n"


@pytest.mark.host
def test_fortran_module_has_the_functions(installed, tmp_path):
    options = ["-fsyntax-only", "-fc-prototypes"]
    bound = prototypes(run(*FORTRAN, *options, installed.fortran_source, cwd=tmp_path))
    wanted = prototypes(HEADER)
    (tmp_path / "names.f90").write_text("".join(f"use halo, only: {n}\n" for n in wanted) + "end\n")
    run(*FORTRAN, "-fsyntax-only", "names.f90", cwd=tmp_path)
    # These take or give Fortran's own strings and communicators.
    wrapped = {
        "context_create",
        "context_reason",
        "context_transport",
        "error_text",
        "options_parse",
        "transport_name",
    }
    assert bound == {
        n: form for n, form in wanted.items() if n.removeprefix("halo_") not in wrapped
    }


def layout_programs():
    """In C and in Fortran. They print each constant, each struct's size, and for each member its
    place, its size, and how many of its bytes are not zero by default."""
    declarations, facts = [], []
    for name in re.findall(r"\bHALO_\w+", "".join(re.findall(r"enum \{[^}]*\}", HEADER))):
        facts.append((name, name, FORTRAN_NAMES.get(name, name)))
    for body, struct in re.findall(r"typedef struct \{([^}]*)\} (\w+);", HEADER):
        one = f"a_{struct}"
        declarations.append(f"type({struct}), target :: {one}")
        facts.append((struct, f"sizeof({struct})", f"c_sizeof({one})"))
        for member in re.findall(r"(\w+)(?:\[\w+\])*[,;]", body):
            label, part = f"{struct}.{member}", f"{one}%{member}"
            place = f"transfer(c_loc({part}), address) - &\n transfer(c_loc({one}), address)"
            facts += [
                (f"{label} place", f"offsetof({struct}, {member})", place),
                (f"{label} size", f"sizeof(({struct} *)0)->{member}", f"c_sizeof({part})"),
                (f"{label} default", "0", f"count(transfer({part}, [0_c_int8_t]) /= 0)"),
            ]
    c = ["#include <halo.h>", "#include <stdio.h>", "int main(void) {"]
    c += [f'printf("{label} %ld\\n", (long)({value}));' for label, value, _ in facts]
    fortran = ["use iso_c_binding", "use halo", "implicit none", *declarations]
    fortran += ["integer(c_intptr_t) :: address = 0"]
    fortran += [f'print "(a, 1x, i0)", "{label}", &\n {value}' for label, _, value in facts]
    return "\n".join([*c, "}\n"]), "\n".join([*fortran, "end\n"])


@pytest.mark.host
def test_fortran_module_has_the_constants_and_structs(installed, tmp_path):
    for name, text in zip(["layout.c", "layout.f90"], layout_programs(), strict=True):
        (tmp_path / name).write_text(text)
    run("mpicc", "layout.c", *installed.flags, "-o", "c", cwd=tmp_path)
    sources = [installed.fortran_source, "layout.f90"]
    run(*FORTRAN, *sources, *installed.flags, "-o", "fortran", cwd=tmp_path)
    wanted = run(tmp_path / "c").splitlines()
    assert {"HALO_MIGRATE 4", "halo_grid.period size 24", "halo_list.rows size 4"} <= set(wanted)
    assert run(tmp_path / "fortran").splitlines() == wanted
