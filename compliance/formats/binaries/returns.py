"""The constant that a very short function returns, read from its machine code and never run.

Version functions are the same few instructions under every optimising compiler.
"""

import re
from collections.abc import Callable
from struct import unpack_from
from typing import NamedTuple

from compliance.base.patterns import lazy_pattern

CODE_SIZE = 48
_X86_START = rb"(?:\xf3\x0f\x1e\xfa)?(?:\x55\x48\x89\xe5)?"
_X86_NUMBER = lazy_pattern(_X86_START + rb"\xb8(.{4})\x5d?\xc3", re.DOTALL)
# `lea register, [rip + offset]`, before any return, call or long jump.
_X86_ADDRESS = lazy_pattern(
    rb"[^\xc3\xe8\xe9]{0,24}?[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](.{4})", re.DOTALL
)
_ARM_RETURN = 0xD65F03C0
_ARM_HINT, _ARM_HINT_MASK = 0xD503201F, 0xFFFFF01F
_RISCV_RETURN = b"\x82\x80"


class Returned(NamedTuple):
    """A number, or the address of something."""

    value: int
    is_address: bool


def returned(arch: str, code: bytes, address: int) -> Returned | None:
    """Return what the function at `address` gives, or None if its `code` does more than that."""
    decoder = _DECODERS.get(arch)
    return decoder(code.ljust(CODE_SIZE, b"\0"), address) if decoder else None


def _x86_64(code: bytes, address: int) -> Returned | None:
    if number := _X86_NUMBER.match(code):
        return Returned(int.from_bytes(number[1], "little"), False)
    if load := _X86_ADDRESS.match(code):
        return Returned(address + load.end() + int.from_bytes(load[1], "little", signed=True), True)
    return None


def _arm64(code: bytes, address: int) -> Returned | None:
    pages: dict[int, int] = {}
    number: int | None = None
    plain = True
    for index, word in enumerate(unpack_from(f"<{CODE_SIZE // 4}I", code)):
        here, target, source = address + 4 * index, word & 31, word >> 5 & 31
        shift, immediate = 16 * (word >> 21 & 1), word >> 5 & 0xFFFF
        if word == _ARM_RETURN or word & 0x7C000000 == 0x14000000:  # ret, b, bl
            done = word == _ARM_RETURN and plain
            return Returned(number, False) if done and number is not None else None
        if word & 0x1F000000 == 0x10000000:  # adr, adrp
            offset = _signed((word >> 5 & 0x7FFFF) << 2 | word >> 29 & 3, 21)
            if not word >> 31:
                return Returned(here + offset, True)
            pages[target] = (here & ~0xFFF) + (offset << 12)
        elif word & 0xFFC00000 == 0x91000000 and source in pages:  # add
            return Returned(pages[source] + (word >> 10 & 0xFFF), True)
        elif word & 0x7FC0001F == 0x52800000:  # movz w0
            number = immediate << shift
        elif word & 0x7FC0001F == 0x72800000 and number is not None:  # movk w0
            number = number & ~(0xFFFF << shift) | immediate << shift
        elif word & _ARM_HINT_MASK != _ARM_HINT:
            plain = False
    return None


def _riscv64(code: bytes, address: int) -> Returned | None:
    first, second = unpack_from("<II", code)
    value = _signed(first & 0xFFFFF000, 32) + _signed(second >> 20, 12)
    # `addi a0, a0, n` or `addiw`, and then the return.
    if second & 0xFFFF7 != 0x50513 or code[8:10] != _RISCV_RETURN:
        return None
    if first & 0xFFF == 0x517:  # auipc a0
        return Returned(address + value, True)
    return Returned(value, False) if first & 0xFFF == 0x537 else None  # lui a0


def _signed(value: int, bits: int) -> int:
    return value - (1 << bits) if value >> (bits - 1) else value


_DECODERS: dict[str, Callable[[bytes, int], Returned | None]] = {
    "x86_64": _x86_64,
    "aarch64": _arm64,
    "arm64": _arm64,
    "riscv64": _riscv64,
}
