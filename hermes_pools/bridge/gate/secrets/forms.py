"""Find secrets that give themselves away by their form. A new form is one more row in `_FORMS`."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from .prose import compiled
from .values import Shape, is_placeholder, shape_of

_PREFIXES = (
    r"gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-|AIza|ya29\.|GOCSPX-|hf_|npm_|"
    r"pypi-|SG\.|do[por]_v1_|shp(?:at|ss|ca)_|tskey-|gsk_|xai-|pplx-|r8_|hv[sb]\.|dckr_pat_|lin_api_|ntn_|sbp_|"
    r"nvapi-|AGE-SECRET-KEY-"
)
_ARGUMENT = r"""(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s，。；]{1,200})"""
_ADDRESS = "address with credentials"


def _is_token(match: re.Match[str]) -> bool:
    return bool(compiled(r"[A-Za-z0-9]{16}|\d\D*\d\D*\d").search(match["value"][3:]))


def _is_literal(match: re.Match[str]) -> bool:
    value = match["value"].rstrip(".,;").strip("\"'`")
    is_port_mapping = compiled(r"\d+:\d+").fullmatch(value)
    return len(value) >= 3 and not is_placeholder(value) and not is_port_mapping


def _is_password_in_address(match: re.Match[str]) -> bool:
    """In localhost:8080/@me, what stands between the colon and the @ is a port and a path."""
    user, value = match["user"], match["value"]
    has_port = compiled(r"\d{2,5}[/?#,]").match(value)
    looks_like_host = user == "localhost" or ("." in user and "@" not in user) or value.endswith("/") or "=" in value
    return not (has_port and looks_like_host) and not is_placeholder(value)


def _is_key(match: re.Match[str]) -> bool:
    return shape_of(match["value"]) >= Shape.MIXED


def _is_password_of_account(match: re.Match[str]) -> bool:
    return shape_of(match["value"].rstrip(".")) >= Shape.MIXED


def _is_value_of_variable(match: re.Match[str]) -> bool:
    return len(match["value"]) >= 8 and shape_of(match["value"].strip("\"'`.,;")) not in (Shape.NONE, Shape.NUMBER)


def _is_random(match: re.Match[str]) -> bool:
    """Letters of both cases and digits, changing too often for words. A hexadecimal hash has one case."""
    value = match["value"]
    kinds = ["d" if each.isdigit() else "u" if each.isupper() else "l" for each in value if each.isalnum()]
    changes = len([one for one, other in pairwise(kinds) if one != other])
    is_public = compiled(r"sha\d+-|AAAA").match(value)
    is_in_address = "://" in match.string[max(0, match.start() - 100) : match.start()].rpartition(" ")[2]
    return len(set(kinds)) == 3 and changes > 0.45 * len(value) and not is_public and not is_in_address


class _Form(NamedTuple):
    kind: str
    cues: tuple[str, ...]  # If there are any, the text must have one of them for the pattern to be tried.
    pattern: str
    confirm: Callable[[re.Match[str]], bool] = bool


_FORMS = (
    _Form("private key", ("private key",), r"(?s)(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*)"),
    _Form("token", (), rf"(?<![A-Za-z0-9_-])(?P<value>(?:{_PREFIXES})[A-Za-z0-9_.-]{{16,}})", _is_token),
    _Form("token", ("akia", "asia"), r"(?<![A-Za-z0-9])(?P<value>A[KS]IA[A-Z0-9]{16})(?![A-Za-z0-9])"),
    _Form("token", (":aa",), r"(?<!\d)(?P<value>\d{8,12}:AA[\w-]{30,})"),
    _Form("token", ("eyj",), r"(?a)(?<![\w-])(?P<value>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    _Form("token", ("hook",), r"(?:slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{20,})"),
    _Form("token", ("basic ",), r"(?i)authorization: basic (?P<value>[\w+/=]{8,200})", _is_literal),
    _Form(
        _ADDRESS,
        ("://",),
        r"://(?P<user>[^\s/:\[]{0,100}):(?P<value>(?:(?!://)\S){1,200})@(?=[\w\[${<])",
        _is_password_in_address,
    ),
    _Form(_ADDRESS, ("://",), r"://(?P<value>[\w-]{20,200})@", _is_key),
    _Form(_ADDRESS, ("=",), r"(?i)[?&](?:key|sig|signature|auth|code)=(?P<value>[\w%+-]{16,200})", _is_key),
    _Form(_ADDRESS, ("@tcp(",), r"\w:(?P<value>[^\s:]{1,200})@tcp\(", _is_literal),
    _Form("password", ("curl",), rf"curl\b.{{0,200}} (?:-u|--user) ?[^\s:]{{1,60}}:{_ARGUMENT}", _is_literal),
    _Form("password", ("mysql",), rf"mysql\w{{0,10}}\b.{{0,200}} -p{_ARGUMENT}", _is_literal),
    _Form("password", ("sshpass", "login"), rf"(?:sshpass|docker login.{{0,200}}) -p ?{_ARGUMENT}", _is_literal),
    _Form("password", ("redis-cli",), rf"redis-cli.{{0,200}} -a {_ARGUMENT}", _is_literal),
    _Form(
        "password",
        (" / ",),
        r"(?a)(?:\b(?:admin|root|guest|user)|\w@[\w.-]{3,60}) / (?P<value>[!#-&*+\--~]{6,200})",
        _is_password_of_account,
    ),
    _Form(
        "key or token", ("secret", "token"), rf"(?:SECRET|TOKEN)(?:_KEY)?(?:_BASE)?={_ARGUMENT}", _is_value_of_variable
    ),
    _Form("password", ("</",), r"(?i)>(?P<value>[^<>\n]{1,200})</(?:password|passphrase|api_?key)>", _is_literal),
    _Form("random string", (), r"(?<![A-Za-z0-9+/_-])(?P<value>[A-Za-z0-9+/_-]{32,})", _is_random),
)


def find_forms(text: str) -> Iterator[tuple[str, int, int]]:
    lower = text.lower()
    for form in _FORMS:
        if not form.cues or any(cue in lower for cue in form.cues):
            for match in compiled(form.pattern).finditer(text):
                if form.confirm(match):
                    yield form.kind, *match.span("value")
