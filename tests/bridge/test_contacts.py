import pytest

from hermes_pools.bridge.gate.contacts import find_contacts


@pytest.mark.parametrize(
    "text",
    [
        "Write to mara.lind@example.org.",
        "Mara <mara+bills@mail.example.co.uk>",
        "mailto:mara@example.org",
        "mara@example.org: prefers mornings",
        "邮箱是mara@example.cn，请抄送",
        "For ssh access, write to ops@example.org",
        "For ssh access ask ops@example.org",
    ],
)
def test_an_email_address_is_found(text):
    assert find_contacts(text) == ["an email address"]


@pytest.mark.parametrize(
    "text",
    [
        "Mara: +1 202 555 0143",
        "+442079460958",
        "+49 (0) 30 5550 1234",
        "Reach her at (202) 555-0143.",
        "202-555-0143",
        "020 7946 0958",
        "06 39 98 12 34",
        "090-5550-1234",
        "手机号13800001234",
        "Tel. 5550143",
        "Her mobile is 2025550143.",
        "Телефон: 8 900 555-01-43",
    ],
)
def test_a_phone_number_is_found(text):
    assert find_contacts(text) == ["a phone number"]


@pytest.mark.parametrize(
    "text",
    [
        "git@github.com:team/repo.git",
        "ssh://me@example.org/repo",
        "ssh mara@build.example.org",
        "ssh -p 2222 -i ~/.ssh/work mara@build.example.org",
        "scp out.tar mara@build.example.org:/srv",
        "Log in as mara@buildbox or root@db.example.org",
        "postgres://app:${PASSWORD}@db.example.org/app",
        "react@18.2.0, @types/node@20.1.0-beta.rc and actions/checkout@v4",
        "logo@2x.png and getty@tty1.service",
        "Call on 2031-03-15 14:30, or call 15.03.2031",
        "Chrome 120.0.6099.109 on mobile 10.0.19045.3803",
        "Call 192.168.100.200 or 10.0.0.1:8080",
        "chatid=1029384756, and group -1001234567890",
        "Order 4821937705 at 1735689600, for 1 000 000",
        "The call id is 48219377",
        "123e4567-e89b-12d3-a456-426614174000",
        "The diff is +1200 -300, at +52.5200066",
    ],
)
def test_what_only_resembles_a_contact_passes(text):
    assert find_contacts(text) == []


def test_each_kind_is_named_once():
    text = "a@example.org, b@example.org, +1 202 555 0143, +1 202 555 0144"
    assert find_contacts(text) == ["an email address", "a phone number"]
