"""Numbers that stand for names, so that ranking can work on arrays."""

import zlib
from hashlib import blake2b

ID_BITS = 48


def kind_key(kind: str) -> int:
    return zlib.crc32(kind.encode()) & 0x7FFF


def record_key(kind: str, object_id: str) -> int:
    digest = blake2b(object_id.encode(errors="replace"), digest_size=ID_BITS // 8).digest()
    return kind_key(kind) << ID_BITS | int.from_bytes(digest)


def model_key(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1 or 1
