"""Reads from a 64-bit macOS program what its loader would check."""

import hashlib
import struct
from collections.abc import Iterator

_ARCHES = {0x01000007: "amd64", 0x0100000C: "arm64"}
_LIBRARY_COMMANDS = (0xC, 0x80000018, 0x8000001F)  # plain, weak and re-exported
_CODE_SIGNATURE, _BUILD_VERSION = 0x1D, 0x32
_AD_HOC, _SHA_256 = 2, 2


class MachO:
    def __init__(self, content: bytes) -> None:
        magic, cpu, _, file_type, self._command_count = struct.unpack_from("<5I", content)
        if magic != 0xFEEDFACF:
            raise ValueError("this is not a 64-bit Mach-O file")
        self.content = content
        self.arch = _ARCHES[cpu]
        self.is_executable = file_type == 2

    def oldest_macos(self) -> tuple[int, int]:
        (command,) = self._commands(_BUILD_VERSION)
        platform, version = struct.unpack_from("<II", command, 8)
        if platform != 1:
            raise ValueError("the program is not for macOS")
        return version >> 16, version >> 8 & 0xFF

    def libraries(self) -> list[str]:
        return [
            command[struct.unpack_from("<I", command, 8)[0] :].rstrip(b"\0").decode()
            for command in self._commands(*_LIBRARY_COMMANDS)
        ]

    def has_valid_ad_hoc_signature(self) -> bool:
        """Whether the code directory has the digest of each page before the signature."""
        (command,) = self._commands(_CODE_SIGNATURE)
        (start,) = struct.unpack_from("<I", command, 8)
        # The signature is big-endian, and its first blob is the code directory.
        directory = self.content[start + struct.unpack_from(">I", self.content, start + 16)[0] :]
        flags, digests_at, count, signed, kind, page_bits = struct.unpack_from(
            ">12xII8xIIxBxB", directory
        )
        page = 1 << page_bits
        digests = b"".join(
            hashlib.sha256(self.content[offset : min(offset + page, start)]).digest()
            for offset in range(0, start, page)
        )
        is_whole = bool(flags & _AD_HOC) and (kind, signed) == (_SHA_256, start)
        return is_whole and directory[digests_at : digests_at + 32 * count] == digests

    def _commands(self, *kinds: int) -> Iterator[bytes]:
        offset = 32
        for _ in range(self._command_count):
            kind, size = struct.unpack_from("<II", self.content, offset)
            if kind in kinds:
                yield self.content[offset : offset + size]
            offset += size
