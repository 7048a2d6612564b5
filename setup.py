"""Builds the Python package, with a copy of the C reader library inside it."""

import re
from glob import glob
from pathlib import Path

import numpy
from setuptools import Extension, setup  # type: ignore[import-untyped, unused-ignore]

setup(
    name="saccade",
    version=re.findall(r"project\(saccade VERSION (\S+)", Path("CMakeLists.txt").read_text())[0],
    description="Reads a Saccade pipeline's depth, features and matches as NumPy arrays",
    license="Apache-2.0",
    python_requires=">=3.10",
    install_requires=["numpy>=1.21"],
    packages=["saccade"],
    package_dir={"": "client/python"},
    package_data={"saccade": ["py.typed", "*.pyi"]},
    ext_modules=[
        Extension(
            "saccade._native",
            sources=sorted(glob("client/*.c") + glob("client/python/*.c")),
            depends=glob("client/**/*.h", recursive=True) + glob("base/include/saccade/*.h"),
            include_dirs=["client/include", "base/include", numpy.get_include()],
            define_macros=[("_GNU_SOURCE", None)],
            extra_compile_args=["-fvisibility=hidden"],
        )
    ],
    options={"build": {"build_base": "build/python"}},
)
