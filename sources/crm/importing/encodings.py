"""Which encoding a file has, or why it is not text."""

import codecs
import re
from typing import BinaryIO

from contextsite.errors import Invalid

# An error handler: in a UTF-8 file, a stray byte is nearly always a Windows accent.
STRAY_BYTES = "context-stray-bytes"
_SAMPLE = 64 * 1024
_SAVE_AS = "Save the sheet as CSV (File, Save As or Download, CSV UTF-8) and import that."
_SIGNATURES = {
    b"PK\x03\x04": f"This is a spreadsheet workbook or a zip archive. {_SAVE_AS} For a zip, unpack it first.",
    b"\xd0\xcf\x11\xe0": f"This is an Excel workbook or another Office file. {_SAVE_AS}",
    b"!BDN": "This is an Outlook data file. In Outlook, export the contacts as comma separated values instead.",
    b"%PDF-": "This is a PDF. Export the contacts as vCard (.vcf) or CSV, and import that.",
    b"\x1f\x8b": "This file is compressed. Unpack it, and import the vCard or CSV file inside.",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850", "cp1254", "iso8859_2")
_OTHER_SCRIPTS = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gb18030", "big5", "euc_kr"]
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][\x40-\xff]{0,200}")
# What names look like when read with the wrong table.
_UNLIKELY = re.compile(
    r"[\ufffd\x80-\x9fƒˆ˜‡¸¯¨¤\u2500-\u25ff]"
    r"|(?<=[a-zà-ÿ])[À-ÖØ-ÞĄĆČĎĘĚĽŁŃŇŐŔŘŚŞŠŤŮŰŹŻŽŒŸ]"
    r"|(?<=[^\W\d])(?:[^\w\x00-\x7f’´–—\xa0]|[ªº¹²³¼½¾µ])(?=[^\W\d])"
    r"|(?<![^\W\d])[£¥¦¬±¹³¼¾‰†•](?=[a-z])|(?<=[a-z])[£¥¦¬±¹³¼¾‰‚„†•¿¡¢]"
    r"|ø(?=[áíéì])|(?<=[ÞþÐð])[ýÝ]|ý(?=[lr][a-z])|š(?=[hrsg])|(?<=[A-Z])[ŸŽ](?=[a-z])"
)


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_windows)


def detect(file: BinaryIO) -> str:
    head = file.read(_SAMPLE)
    file.seek(0)
    for signature, advice in _SIGNATURES.items():
        if head.startswith(signature):
            raise Invalid(advice)
    wide = _wide(head)
    shown = head.decode(wide or "latin-1", "replace").rstrip("\0")
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", shown)) > max(2, len(shown) // 50):
        raise Invalid("This file is not text. Export the contacts as vCard (.vcf) or CSV, and import that.")
    return wide or _narrow(_foreign_words(file))


def checked(name: str) -> str:
    try:
        b"Name".decode(name, "replace")
    except (LookupError, ValueError):
        raise Invalid(f"“{name[:40]}” is not an encoding. Try utf-8, windows-1252 or shift_jis.") from None
    return codecs.lookup(name).name


def _wide(head: bytes) -> str:
    for mark, name in _MARKS.items():
        if head.startswith(mark):
            return name
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and max(even, odd) > 8 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def _foreign_words(file: BinaryIO) -> bytes:
    """The first accent may be far into the file."""
    sample = b""
    while len(sample) < _SAMPLE and (chunk := file.read(_SAMPLE) + file.readline(1000)):
        if not chunk.isascii():
            sample += b" ".join(_FOREIGN_WORD.findall(chunk)) + b" "
    file.seek(0)
    return sample


def _narrow(sample: bytes) -> str:
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd") - sample.count("\ufffd".encode())
    if broken * 2 <= len(re.findall(r"[^\x00-\x7f]", as_utf8)):
        return "utf-8"
    # Latin names have an accent here and there, which detectors misread. Other scripts come in runs.
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample))) * 2 > len(re.findall(rb"[\x80-\xff]", sample)):
        from charset_normalizer import from_bytes

        if guess := from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best():
            return guess.encoding
    return min(_LATIN, key=lambda name: len(_UNLIKELY.findall(sample.decode(name, "replace"))))
