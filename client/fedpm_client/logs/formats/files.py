"""Opening a log's bytes and text, packed or not, within stated limits."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections import deque
from collections.abc import Buffer, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO

lazy import chardet

from fedpm_client.logs.names import listed
from fedpm_client.logs.sources import Stream
from fedpm_shared.errors import InputError

MAX_UNPACKED_BYTES = 64 * 2**30
MAX_EXPANSION = 500
"""How many times its packed size a file may unpack to. Public logs reach about 50."""
ALWAYS_ALLOWED_BYTES = 256 * 2**20
MAX_FIELD_CHARACTERS = 2**20
BLOCK_BYTES = 2**18

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030"),
)
"""Those that exports use. Among all that exist, a few accents are too little to choose by."""

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
SQLITE, DUCKDB = b"SQLite format 3\0", b"DUCK"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_SAMPLE_BYTES = 2**16


class LogFile:
    """The content of a plain, gzipped or zipped file, which can be opened many times."""

    def __init__(self, source: Path | Stream) -> None:
        self.name = source.name if isinstance(source, Stream) else str(source)
        self.content = source.content if isinstance(source, Stream) else source
        self.packing = ""
        self.is_workbook = False
        self._member = ""
        with self.explaining():
            if isinstance(source, Path) and source.exists() and not source.is_file():
                raise InputError(f"{source} is not a file. Give the path of one.")
            with self.open_packed() as file:
                magic, size = file.read(len(ZIP)), file.seek(0, io.SEEK_END)
            self._limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * size))
            if magic.startswith(GZIP):
                self.packing = "gzip"
            elif magic == _OLD_WORKBOOK:
                self.is_workbook = True
            elif magic == ZIP:
                self._look_into_archive()
        with self.open() as content:
            self.head = content.read(_SAMPLE_BYTES)

    @property
    def is_database(self) -> bool:
        # DuckDB's mark follows a checksum, and zeros follow its version.
        return self.head.startswith(SQLITE) or (self.head[8:12] == DUCKDB and 0 in self.head[:20])

    def open_packed(self) -> IO[bytes]:
        return (
            io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")
        )

    def read(self) -> bytes:
        with self.open() as content:
            return content.read()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.explaining(), ExitStack() as stack:
            content: IO[bytes] | gzip.GzipFile
            content = file = stack.enter_context(self.open_packed())
            if self.packing == "gzip":
                content = stack.enter_context(gzip.GzipFile(fileobj=content))
            elif self.packing == "zip":
                archive = stack.enter_context(zipfile.ZipFile(content))
                content = stack.enter_context(archive.open(self._member))
            yield io.BufferedReader(_Limited(content, self)) if self.packing else file

    @contextmanager
    def open_text(self, encoding: str) -> Iterator[IO[str]]:
        """Lines end in \\n, however the file ends them."""
        with self.open() as content:
            try:
                yield io.TextIOWrapper(content, encoding)
            except UnicodeError as error:
                where = ""
                if isinstance(error, UnicodeDecodeError):
                    where = f" near {error.object[max(0, error.start - 30) : error.end + 10]!r}"
                raise InputError(
                    f"{self.name} is not {encoding} text{where}. "
                    "Name its encoding with --encoding, or export it again."
                ) from None

    def detect_encoding(self) -> str:
        """Judged from the lines that are not plain ASCII, wherever they are: only those tell."""
        with self.open() as content:
            blocks = iter(lambda: content.read(BLOCK_BYTES), b"")
            block = next((block for block in blocks if not block.isascii() or 0 in block), b"")
            block += content.readline(BLOCK_BYTES)
        if not block:
            return "ascii"
        telling = [line for line in block.splitlines(True) if not line.isascii() or 0 in line]
        found = chardet.detect(b"".join(telling[:200]), include_encodings=ENCODINGS)
        return (found["encoding"] or "utf-8").lower()

    def check_size(self, unpacked: int) -> None:
        if unpacked > self._limit:
            raise InputError(
                f"{self.name} unpacks to more than {self._limit // 2**20:,} MB, the limit for a "
                "file of its size. If it is a real log, unpack it first or export less."
            )

    def _look_into_archive(self) -> None:
        with self.open_packed() as packed, zipfile.ZipFile(packed) as archive:
            entries = archive.infolist()
        self.check_size(sum(entry.file_size for entry in entries))
        names = [entry.filename for entry in entries if not entry.is_dir()]
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(f"{self.name} needs a password. Unpack it first.")
        self.is_workbook = bool(_WORKBOOK_PARTS.intersection(names))
        if self.is_workbook:
            return
        names = [name for name in names if not Path(name).name.startswith(".")]
        logs = [name for name in names if name.lower().endswith((".xes", ".csv", ".tsv"))] or names
        if len(logs) != 1:
            held = listed(logs) or "no file"
            raise InputError(f"{self.name} must hold one log, and holds {held}. Unpack it first.")
        self.packing, self._member = "zip", logs[0]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        damage = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)
        try:
            yield
        except (*damage, NotImplementedError, UnicodeDecodeError) as error:
            raise InputError(
                f"{self.name} is cut short or damaged ({error}). Copy or export it again."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from None


class _Limited(io.RawIOBase):
    def __init__(self, content: IO[bytes] | gzip.GzipFile, file: LogFile) -> None:
        self._content = content
        self._file = file
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        data = self._content.read(len(view))
        self._count += len(data)
        self._file.check_size(self._count)
        view[: len(data)] = data
        return len(data)


def read_ahead[T](items: Generator[T], ahead: int = 1) -> Generator[T]:
    """The same items, made on a second thread while those before them are in use."""
    with closing(items), ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(ahead))
        while (item := coming.popleft().result()) is not None:
            coming.append(thread.submit(next, items, None))
            yield item
