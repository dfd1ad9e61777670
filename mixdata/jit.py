"""How kernels are compiled, and a cache of them that many processes can share."""

import hashlib
import importlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

numba: Any = importlib.import_module("numba")  # its type stubs lack the options used here

# No fastmath: reordered arithmetic would tie a result's bits to its place in a vector.
# No reference counts: kernels allocate nothing, and counting costs as much as a contact.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _cache_folder(sources: Path) -> Path:
    """A writable folder named after all files in `sources`, as numba misses edits to a callee's file."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted([Path(__file__), Path(__file__).with_name("lanes.py"), *sources.glob("*.py")]):
        digest.update(source.read_bytes())
    name = digest.hexdigest()[:16]
    folder = Path(numba.config.CACHE_DIR or user_cache_path("granulab")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # compute nodes often mount the home folder read-only
        import atexit
        import shutil

        scratch = Path(tempfile.mkdtemp(prefix="granulab-"))
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        if os.access(folder, os.R_OK | os.X_OK):
            shutil.copytree(folder, scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
            for copied in (scratch, *scratch.glob("*/")):
                copied.chmod(0o700)
        return scratch
    return folder


@cache
def _compile_lock(folder: Path) -> Any:
    from filelock import FileLock

    return FileLock(folder / "compile.lock")


def intrinsic(definition: Callable[..., Any]) -> Any:
    """Define a function by its LLVM code. Callers leave out the definition's first parameter."""
    return numba.extending.intrinsic(definition)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)(function)


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile and cache a function that Python calls. On a cold cache one process compiles for all."""
    source = Path(function.__code__.co_filename)
    folder = _cache_folder(source.parent)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(**{"cache": True, "nogil": True, **OPTIONS, **options})(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    # Before reading its cache numba imports all its implementations, and scipy. These kernels need none.
    stored = dispatcher._cache
    stored.load_overload = getattr(stored, "_load_overload", stored.load_overload)
    load_or_compile = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        if options.get("_nrt"):
            numba.core.runtime.rtsys.initialize(dispatcher.targetctx)
        # numba's own key: the processor, and where the source lies and when it was written.
        target = dispatcher.targetctx.codegen().magic_tuple(), source.stat().st_mtime
        key = hashlib.sha256(f"{dispatcher.stats.cache_path}{signature}{target}".encode()).hexdigest()[:16]
        compiled = folder / f"{function.__name__}-{key}.done"
        if compiled.exists():
            return load_or_compile(signature)
        with numba.core.compiler_lock.global_compiler_lock, _compile_lock(folder):  # always in this order
            entry = load_or_compile(signature)
            compiled.touch()
        return entry

    dispatcher.compile = compile_in_turn
    return dispatcher


def allocating_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """A `kernel` that may make arrays."""
    return kernel(function, _nrt=True, **options)
