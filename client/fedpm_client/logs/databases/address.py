"""The URL of a database. Its password must reach the driver and nothing else."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from fedpm_shared.errors import InputError

SERVERS = {
    **dict.fromkeys(("postgresql", "postgres"), "postgresql"),
    **dict.fromkeys(("mysql", "mariadb"), "mysql"),
    **dict.fromkeys(("mssql", "sqlserver"), "mssql"),
}
FILES = ("sqlite", "duckdb")

# pathlib leaves one slash of the two, and a single letter is a drive.
_SCHEME = re.compile(r"\s*(?:jdbc:)?(?P<kind>[a-z]\w+)(?:\+(?P<driver>\w+))?:/", re.IGNORECASE)
_KEYWORDS = re.compile(r"(?:^|[\s;?&])(?:password|pwd)\s*=", re.IGNORECASE)
_HOST = r"(?:[\w.%\\-]*|\[[\w:.%]+\])(?::\d+)?"
_PLACE = re.compile(
    rf"(?P<host>{_HOST}(?:,{_HOST})*)(?:/(?P<database>[^/?=&;:]*))?"
    r"(?:\?(?P<options>.*))?"
)
_EXAMPLE = "postgresql://USER:PASSWORD@HOST:5432/DATABASE"


def is_url(source: str | PathLike[str]) -> bool:
    """Or any other text that may hold a password, and so must not be shown as a path."""
    return bool(_SCHEME.match(str(source)) or _KEYWORDS.search(str(source)))


def without_password(text: str) -> str:
    try:
        return str(Address.parse(text)) if is_url(text) else text
    except InputError:
        return "the database's URL"


@dataclass(frozen=True)
class Address:
    kind: str
    driver: str | None = None
    host: str = ""
    """With its port."""
    database: str = ""
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def parse(cls, url: str | PathLike[str]) -> Self:
        """People seldom escape a password, so it runs to the last @. No message quotes the URL."""
        text = str(url).strip()
        if not (scheme := _SCHEME.match(text)) or text[scheme.end() : scheme.end() + 1] != "/":
            raise InputError(f"Give a database as a URL in plain text, such as {_EXAMPLE}.")
        kind, rest = scheme["kind"].lower(), text[scheme.end() + 1 :]
        if kind in FILES:
            return cls(kind, database=unquote(rest.removeprefix("/").partition("?")[0]))
        if kind not in SERVERS:
            raise InputError(
                f"fedpm reads no {kind} URL. Give a file, or a URL that begins with "
                "postgresql://, mysql:// or mssql://."
            )
        login, _, rest = rest.rpartition("@")
        if not (place := _PLACE.fullmatch(rest)) or re.search(r"\?(?:.*&)?\w+=", login):
            raise InputError(
                f"The database's URL is not of the form {_EXAMPLE}?OPTION=VALUE. In a name, a "
                "password or a value, write @ as %40 and ? as %3F."
            )
        user, _, password = login.partition(":")
        options = parse_qsl((place["options"] or "").replace("+", "%2B"))
        database = unquote(place["database"] or "")
        names = SERVERS[kind], scheme["driver"], place["host"], database
        return cls(*names, unquote(user), unquote(password), tuple(options))

    @property
    def file(self) -> Path | None:
        return Path(self.database).expanduser() if self.kind in FILES else None

    def url(self, scheme: str, **defaults: str) -> str:
        """For the driver, with the password."""
        login = quote(self.user, "") + (f":{quote(self.password, '')}" if self.password else "")
        options = urlencode(defaults | dict(self.options), quote_via=quote)
        place = f"{self.host}/{quote(self.database, '')}{'?' if options else ''}{options}"
        return f"{scheme}://{login}{'@' if login else ''}{place}"

    def censored(self, message: str) -> str:
        """A driver's message may quote what it was given."""
        secret = re.compile(r"pass|pwd|secret|token|odbc_connect", re.IGNORECASE)
        secrets = [self.password, *(value for name, value in self.options if secret.search(name))]
        for text in sorted(filter(None, secrets), key=len, reverse=True):
            # Stars inside a known word would spell out a short password.
            spelled = "|".join(map(re.escape, (quote(text, ""), text)))
            message = re.sub(rf"(?<![a-zA-Z])(?:{spelled})(?![a-zA-Z])", "***", message)
        return message

    def __str__(self) -> str:
        return str(self.file) if self.file else f"{self.kind}://{self.host}/{self.database}"
