import pytest

from hermes_pools.bridge.gate.secrets.find import find_secrets, masked

# Invented, and put together here so that no scanner takes this file for a leak.
TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
HEX = "0f3a9c7e5b1d4f60a2c4e6b8d0f13579"
SECRETS = [
    *(
        (f"use {prefix}{TAIL} for it", TAIL)
        for prefix in ("ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk_live_")
    ),
    *((f"令牌{prefix}{TAIL}", TAIL) for prefix in ("xoxb-", "AIza", "hf_", "npm_", "123456789:AA")),
    ("id AKIA" + "Q2W3E4R5T6Y7U8I9", "Q2W3E4R5"),
    (f"jwt eyJ{TAIL}.eyJ{TAIL}.x", TAIL),
    (f"-----BEGIN OPENSSH {'PRIVATE'} KEY-----\nabcd", "abcd"),
    (f"https://hooks.slack.com/services/T000/B000/{TAIL}", TAIL),
    ("postgres://admin:plumtree@db.internal/app", "plumtree"),
    ("redis://:plumtree@cache", "plumtree"),
    (f"Authorization: Bearer {TAIL.lower()}", TAIL.lower()),
    ("password: plumtree", "plumtree"),
    ("**Password:** plumtree", "plumtree"),
    ('{"db_password": "plum tree"}', "plum tree"),
    *((f"{label} plum99", "plum99") for label in ("Password for staging:", "DB password (staging):", "pass:", "pwd:")),
    *((text, "plum99") for text in ("Server=db;Pwd=plum99;", "login: admin / plum99", "credentials: admin/plum99")),
    *((text, "plum99") for text in ("wifi password - plum99", "| password | plum99 |", "password:\n  plum99")),
    *((text, "plum99") for text in ("password: $plum99!", "password: my_plum99", "The password is currently plum99")),
    *((text, "plum99") for text in ("docker login -u me -p plum99", "redis-cli -a plum99", "me:plum99@tcp(db:3306)")),
    *((f"{label}{HEX}", HEX) for label in ("API key for the maps: ", "Use API key ", "--token ", "SECRET_KEY_BASE=")),
    *((f"{label}{HEX}", HEX) for label in ("Authorization: Token ", "https://example.org/?key=", "MAPS_KEY=")),
    ("JWT_SECRET=plumtrees", "plumtrees"),
    ("password: plumtree for now", "plumtree"),
    ("DB_PASS=plumtree", "plumtree"),
    ("PGPASSWORD=plum99 psql", "plum99"),
    ("The password is plumtree.", "plumtree"),
    ("The password is dragon", "dragon"),
    ("We changed the admin password to plumtree.", "plumtree"),
    ("The password for the staging database is Plum-2026 until May", "Plum-2026"),
    ("The wifi password is correct-horse-battery", "horse"),
    ("Log in as admin with password plum99 first", "plum99"),
    ("Use plum99! as the root password", "plum99"),
    ("資料庫密碼是plum99，別外流", "plum99"),
    ("mysql -u root -pplumtree app", "plumtree"),
    ("curl -u me:plumtree localhost", "plumtree"),
    ("API_KEY=0f3a9c7e5b1d4f60", "0f3a9c"),
    ("The deploy token is 0f3a9c7e5b1d4f60a2c4e6b8d0f13579bdf02468", "0f3a9c"),
    (f"aws: wJ/{TAIL}", TAIL),
]
ORDINARY = [
    "MAX_TOKENS=4096",
    "max_token: 100000000",
    "Fixed in commit 0f3a9c7e5b1d4f60a2c4e6b8d0f13579bdf02468.",
    "The id is 123e4567-e89b-12d3-a456-426614174000.",
    "The password is stored in the vault.",
    "The password is in 1Password.",
    "The password is rotated monthly.",
    "password: see the vault",
    "password: ${DB_PASSWORD}",
    "Password: <yours>",
    "Passwords are hashed with argon2id.",
    "The password reset flow sends a link.",
    "Send the password to support, never by chat.",
    "The password field is required.",
    "Set GITHUB_TOKEN=$(gh auth token) first.",
    "The API key is in OPENAI_API_KEY.",
    "api_key = os.environ['KEY_2']",
    "The token is refreshed every 3600 seconds.",
    "token: optional",
    "Password: minimum 12 characters",
    "The password is bcrypt-hashed.",
    "The password is auto-generated on first boot.",
    "Forgot password: sends an email",
    "Reset password: POST /auth/reset",
    "password: SecretStr",
    "Password e2e tests are flaky. Password 2FA is required.",
    "sort_key: created_at_v2",
    "The design token is color-gray-500",
    "token: cl100k_base",
    "SSH private key: id_ed25519",
    "Kubernetes secret: db-creds-v2",
    "docker run --name mysql -p3306:3306",
    "The login is at /auth/v2, and the token endpoint at /oauth2/token.",
    "postgres://user:password@localhost:5432/app",
    "ssh://git@example.org:2222/team/repo and http://localhost:8080/@me",
    "Use sk-learn-compatible-estimators in the task-runner-configuration-v2.",
    "See src/components/UserProfileSettings2/AccountPanelView.tsx",
    "AbstractSingletonProxyFactoryBean2ConfigurationTest fails.",
    f"integrity sha512-{TAIL}",
    "Run pwd: it prints the folder. Tests pass: 12 of 12.",
    "密碼是存在保險庫裡的",
    "cache_key: user-profile",
    "The foreign_key is customer_id.",
    "chatid=1029384756",
    "the password is in the vault",
    "run pwd first",
    "pwd prints the folder",
]


@pytest.mark.parametrize(("text", "secret"), SECRETS)
def test_a_secret_is_found_and_masked(text, secret):
    assert secret in text
    assert secret not in masked(text)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_passes(text):
    assert list(find_secrets(text)) == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Admin password: root / Lp40zzq7", "Admin password: root / ****"),
        ("后台账号密码: root / Xk29fjw1", "后台账号密码: root / ****"),
        ("pwd kettlepass", "pwd ****"),
        ("senha loja4821", "senha ****"),
        ("API key: billing-dev-2031", "API key: ****"),
        ("İzmir ofis şifresi: deniz3412", "İzmir ofis şifresi: ****"),
        ("密碼：ｐｌｕｍ９９，請勿外傳", "密碼：****，請勿外傳"),
        ("4821 is the door code.", "**** is the door code."),
        ("amqp:" + "//svc:p/a#s?@(1@mq:5672", "amqp:" + "//svc:****@mq:5672"),
    ],
)
def test_only_the_value_is_masked(text, shown):
    assert masked(text) == shown
