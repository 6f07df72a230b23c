"""Reaches a database or a JSON API. An address has its secrets as references, and no error shows them."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urljoin, urlsplit

from flowspec.spec import secrets
from flowspec.spec.exact_json import Number
from flowspec.spec.problems import FlowspecError

if TYPE_CHECKING:
    from sqlalchemy import Connection

MAX_PAGES = 100_000
_loads = partial(json.loads, parse_float=Number)


class OutsideError(FlowspecError):
    pass


def revealed_url(address: str) -> str:
    """A secret may be the whole address. As a part of one, it must not be taken for several."""
    if secrets.REFERENCE.fullmatch(address):
        return secrets.fill(address)
    return secrets.fill(address, lambda scope, key: secrets.noted(quote(secrets.from_environment(scope, key), safe="")))


@contextmanager
def database(address: str, timezone: str = "UTC", *, keeps_digits: bool = False) -> Iterator["Connection"]:
    """With `keeps_digits`, the fractions in a JSON column that the driver parses come as `Number`s."""
    try:
        import sqlalchemy
    except ImportError:
        raise OutsideError("A database needs a library. Install it: pip install 'flowspec[sources]'") from None
    try:
        url = sqlalchemy.make_url(revealed_url(address))
        exact = {"json_deserializer": _loads} if keeps_digits and url.get_backend_name() == "postgresql" else {}
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **exact)
    except (sqlalchemy.exc.ArgumentError, ImportError, ValueError) as error:
        reason = (
            f"its driver is not installed ({error})"
            if "load plugin" in str(error) or isinstance(error, ImportError)
            else "it is not a URL"
        )
        raise OutsideError(f"The database {secrets.hidden('', address)} cannot be used: {reason}.") from None
    secrets.noted(engine.url.password or "")
    try:
        with engine.connect() as connection, warnings.catch_warnings(action="ignore"):
            if engine.name in ("postgresql", "duckdb"):
                connection.exec_driver_sql(f"SET TimeZone = '{timezone}'")
                connection.commit()
            yield connection
    except sqlalchemy.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        raise OutsideError(secrets.redacted(f"The database refuses: {reason}")) from None


def api_pages(details: Mapping[str, str], headers: Mapping[str, str]) -> Iterator[list[Any]]:
    """`records` is the path to a page's list, and `next` that to the address of the following page."""
    import requests

    shown, first = secrets.hidden("", details["url"]), revealed_url(details["url"])
    url: str | None = first
    with requests.Session() as session:
        for page in count(1):
            # The headers hold credentials, which are for the one host.
            if not url or urlsplit(url)[:2] != urlsplit(first)[:2] or page > MAX_PAGES:
                break
            try:
                answer = session.get(url, headers=secrets.filled(headers), timeout=60, allow_redirects=False)
                if answer.status_code != 200:
                    raise OutsideError(f"{shown} answers with the status {answer.status_code}.")
                document = _loads(answer.content)
            except requests.RequestException as error:
                raise OutsideError(f"{shown} cannot be reached ({type(error).__name__}).") from None
            except ValueError:
                raise OutsideError(f"{shown} does not answer with JSON.") from None
            if not isinstance(records := at_path(document, details.get("records", "")), list):
                raise OutsideError(f'The answer of {shown} is not a list. Say with "records" which key has one.')
            yield records
            following = (
                at_path(document, details["next"]) if "next" in details else answer.links.get("next", {}).get("url")
            )
            url = urljoin(url, str(following)) if following else None
    if url:
        raise OutsideError(f"The pages of {shown} lead to another host, or never end.")


def at_path(document: Any, path: str) -> Any:
    for key in path.split(".") if path else ():
        document = document.get(key) if isinstance(document, dict) else None
    return document
