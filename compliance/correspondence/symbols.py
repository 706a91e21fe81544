"""From the name of a symbol to the word that its source holds."""

from compliance.base.patterns import lazy_pattern

_SHORTEST = 6
_IDENTIFIER = lazy_pattern(rb"[A-Za-z_][A-Za-z0-9_]*")
# What compilers, linkers, C runtimes and binding generators define.
_NOT_FROM_THE_SOURCE = lazy_pattern(
    rb"_*(?:pyx|Pyx|SWIG|swig|cffi|mingw|imp_|do_global|frame_dummy|(?:de)?register_tm|GLOBAL_|"
    rb"libc_|dso_handle|TMC_END|FRAME_END|DYNAMIC|IO_stdin|abi_tag|GCC_except|Unwind_|cxa_|gxx_|"
    rb"gnu_cxx|rust_|PyInit|pybind11|nanobind|completed|CRT|pei386|DllMain)|_R[A-Z]"
)
_MANGLED = lazy_pattern(rb"_Z(?:T[VIS])?(N[KVRO]*|L)?(?=\d)")
_LENGTH = lazy_pattern(rb"L?(\d{1,3})")
_RUST_HASH = lazy_pattern(rb"h[0-9a-f]{16}")
_MICROSOFT = lazy_pattern(rb"\?(?:\?[0-9A-Z])?([\w@]+?)@@")
_STANDARD = {b"std", b"core", b"alloc", b"pybind11", b"nanobind", b"__gnu_cxx", b"__cxxabiv1"}


def source_name(symbol: bytes) -> bytes | None:
    """Return the lower-case word that the symbol's source holds, or None if it tells nothing."""
    if _NOT_FROM_THE_SOURCE.match(symbol):
        return None
    scopes = _scopes(symbol)
    if not scopes or not _STANDARD.isdisjoint(scopes):
        return None
    # Fortran adds an underscore, and puts the module before `_MOD_`.
    name = scopes[-1].rpartition(b"_MOD_")[2]
    return name.lower() if len(name) >= _SHORTEST and _IDENTIFIER.fullmatch(name) else None


def _scopes(symbol: bytes) -> list[bytes]:
    """Return a name with the namespaces and classes around it, outermost first."""
    if found := _MICROSOFT.match(symbol):
        return found[1].split(b"@")[::-1]
    if not symbol.startswith(b"_Z"):
        # A suffix such as `.part.0` marks the compiler's copy of a function.
        return [symbol.partition(b".")[0]]
    start = _MANGLED.match(symbol)
    scopes: list[bytes] = []
    at = start.end() if start else len(symbol)
    while start and (length := _LENGTH.match(symbol, at)):
        at = length.end() + int(length[1])
        scopes.append(symbol[length.end() : at])
        if not (start[1] or b"").startswith(b"N"):
            break
    return [each for each in scopes if not _RUST_HASH.fullmatch(each)]
