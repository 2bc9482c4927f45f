"""What happens to files."""


def emptied(path, older):
    path.write_bytes(b"")


def cut(path, older):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])


def damaged(path, older):
    data = bytearray(path.read_bytes())
    start = len(data) // 3
    data[start : 2 * start] = b"\xfe" * start
    path.write_bytes(data)


def deleted(path, older):
    path.unlink()


def put_back(path, older):
    older.copy(path, preserve_metadata=True)


ACCIDENTS = [emptied, cut, damaged, deleted, put_back]
