"""Find email addresses and phone numbers. They are published, but the first preview warns of them."""

import re

from .secrets.prose import compiled

_EMAIL = r"""(?ax)
    (?<![\w.+-]) (?P<user>[\w.+-]{1,64}) @ (?!\d+\.\d)  # not a package's version
    (?:[A-Za-z0-9-]{1,63}\.){1,5} (?P<top>[A-Za-z]{2,24}) (?![\w-]|\.\w)
"""
_MACHINE_USERS = frozenset("git hg root ubuntu ec2-user deploy pi noreply no-reply".split())
_NOT_MAIL_DOMAINS = frozenset("local localhost internal lan service socket timer png jpg svg webp js json x".split())
_BEFORE_LOGIN = r"""(?x)
    :// [^\s/]* \Z
    | \b(?:ssh|SSH|scp|sftp|rsync|mosh|ssh-copy-id)
      (?: [ ](?:-[\w-]+|\d+|[\w~-]*[./=]\S*|to|as|into|via) ){0,6} [ ][`'"]? \Z  # options, ports and paths
"""

_DIGITS = r"(?a)(?<![\w.+/=#@-])[+(]{0,2}\d(?:[ .()-]{0,2}\d){6,16}(?![\w@]|[.:/-]\d)"
_NOT_A_PHONE = r"""(?x)
    \d{1,3}(?:\.\d{1,3}){3}                           # an IP address
    | \d+\.\d+ | \d+\.\d\.[\d.]+                      # a decimal or a version
    | (?:19|20)\d\d[.-]\d\d?[.-]\d\d?(?:[ ].*)? | \d\d?[.-]\d\d?[.-]\d{4}  # a date
    | \d+[ ]-\d+                                      # lines added and removed
"""
# Groupings that need no word beside them.
_PHONE_FORMS = r"""(?x)
    \(?\+[1-9].{7,}                                   # with a country code
    | \(\d{2,4}\)[ ]?\d{3,5}[ .-]?\d{4}               # an area code in brackets
    | (?:1-)?[2-9]\d\d([.-])\d{3}\1\d{4}              # North America
    | 0[1-9]\d{0,3}([ -])\d{3,4}\2\d{3,4}             # a trunk prefix, as in Japan, Korea and Britain
    | 0[1-9](?:[ .]\d\d){4}                           # France
    | 1[3-9]\d([ -])\d{4}\3\d{4}                      # China
    | 8[ ]?\(?9\d\d\)?[ ]?\d{3}-\d\d-\d\d             # Russia
"""
_PHONE_WORD = r"""(?xi)
    (?: \b(?:(?:tele)?phone|tel|mobile?|cell|call|fax|whatsapp|sms|tel[eé]fon\w*|tél\w*|móvil|celular|portable|handy
            |тел|телефон\w*)\b
        | 电话|電話|手机|手機|携帯|전화|휴대폰|연락처|هاتف|تلفن|फ़?ोन|โทร|điện[ ]thoại )
    (?:(?!id\b)[^\d\n.。]){0,20}\.?[ ]?\Z
"""


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 80) : match.start()]


def _is_email(match: re.Match[str]) -> bool:
    if match["user"].lower() in _MACHINE_USERS or match["top"].lower() in _NOT_MAIL_DOMAINS:
        return False
    has_remote_path = compiled(r":[\w/~]").match(match.string, match.end())
    return not has_remote_path and not compiled(_BEFORE_LOGIN).search(_before(match))


def _is_phone(match: re.Match[str]) -> bool:
    if compiled(_NOT_A_PHONE).fullmatch(match[0].lstrip("+(")):
        return False
    return bool(compiled(_PHONE_FORMS).fullmatch(match[0]) or compiled(_PHONE_WORD).search(_before(match)))


def find_contacts(text: str) -> list[str]:
    """The kinds of contact details in the text, as words for a message."""
    kinds = []
    if "@" in text and any(map(_is_email, compiled(_EMAIL).finditer(text))):
        kinds.append("an email address")
    if any(map(_is_phone, compiled(_DIGITS).finditer(text))):
        kinds.append("a phone number")
    return kinds
