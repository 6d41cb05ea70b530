"""An installed tree, as another project finds it."""

import os
import subprocess

from conftest import LAUNCHER


def run(*command, cwd=None, env=None):
    env = {**os.environ, **LAUNCHER, **(env or {})}
    done = subprocess.run(
        [*map(str, command)], cwd=cwd, env=env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installation:
    def __init__(self, prefix):
        self.prefix = prefix
        (package,) = prefix.rglob("halo.pc")
        self.lib = package.parent.parent
        self.env = {"PKG_CONFIG_PATH": str(package.parent)}
        self.flags = [*self.ask("--cflags", "--libs").split(), f"-Wl,-rpath,{self.lib}"]
        self.fortran_source = self.ask("--variable=fortran_source")

    def ask(self, *options):
        return run("pkg-config", *options, "halo", env=self.env).strip()

    def cmake(self, folder, *options):
        run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}", *options, cwd=folder)
        run("cmake", "--build", "build", cwd=folder)
        return folder / "build"
