"""Find labels: the words that name a credential, in the languages of Hermes' users.

Each list is in lower case, a language or two to a line. A space also stands for a hyphen, an underscore or nothing.
A final * allows any ending.
"""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple


class Sense(Enum):
    PASSWORD = auto()
    PIN = auto()
    KEY = auto()
    LOGIN = auto()  # What follows may be only a user's name.
    AMBIGUOUS = auto()  # A credential in one sentence, and something else in the next.
    CODE = auto()  # A PIN if the sentence is about a lock.
    OTHER = auto()  # A phrase that contains a label, and is none.


class Label(NamedTuple):
    start: int
    end: int
    sense: Sense


_PASSWORDS = """
    password, passwords, passwd, pass phrase, passcode, pw, pwd, psw, pswd, psk, pgpassword, wifi key, wpa key,
    user/pass, u/p,
    密码, 密碼, 口令, 通行碼, パスワード, パスフレーズ, 合言葉, 비밀 번호, 비번, 패스워드, 암호,
    contraseña, contrasena, clave de acceso, senha, palavra passe, mot de passe, mdp, phrase secrète,
    passwort, kennwort, wlan schlüssel, парол*, parola d'ordine, wachtwoord, hasło, haslo, hasła,
    hasłem, hasło to,
    şifre*, sifre*, parola*, kata sandi, sandi, sandinya, passwordnya, mật khẩu, mat khau,
    كلمة المرور, كلمة مرور, كلمة السر, كلمة سر, الرقم السري, رمز عبور, گذرواژه, پسورد, पासवर्ड, รหัสผ่าน, พาสเวิร์ด
"""
_PINS = """
    pin, pin code, puk, cvv, cvc, access code, security code, recovery code*, backup code*, unlock code, entry code,
    验证码, 驗證碼, 安全码, 暗証番号, 暗証, パスコード, 핀 번호, código de acceso, código de acesso, code d'accès,
    code secret, digicode, geheimzahl, zugangscode, türcode, пин, пин код*, пін, пін код*, код доступ*, toegangscode,
    mã pin, رمز الدخول, पिन
"""
_KEYS = """
    api key*, access key, secret key, private key, license key, licence key, encryption key, signing key, master key,
    account key, product key, recovery key, app key, auth key, shared key, api token, access token, auth token,
    bot token, refresh token, api secret, app secret, client secret, webhook secret, signing secret, shared secret,
    jwt secret, totp secret, 密钥, 秘钥, 密鑰, 金鑰, 令牌, 權杖, 授权码, api キー, アクセスキー, 秘密鍵, シークレット,
    アクセストークン, ライセンスキー, api 키, 비밀 키, 시크릿, 액세스 키, 인증 키, clave api, clave de api,
    clave de la api, clave secreta, chave api, chave de api, chave da api, chave secreta, clé api, clé d'api,
    clé secrète, api schlüssel, lizenzschlüssel, api ключ*, ключ api, секретный ключ, chiave api, api sleutel,
    klucz api, api anahtar*, kunci api, khóa api, مفتاح api, کلید api, api कुंजी, คีย์ api
"""
_LOGINS = """
    login, logins, log in, logs in, sign in, credential, credentials, creds, basic auth,
    账号, 帐号, 帳號, 登录, 登入, 凭证, ログイン,
    認証情報, 로그인, 계정, credenciales, credenciais, acceso, acesso, identifiants, zugangsdaten, zugang, логин*,
    учётка, учетка, логін*, credenziali, inloggegevens, dane logowania, đăng nhập
"""
_AMBIGUOUS = """
    pass, secret, token, key, bearer, トークン, キー, 토큰, 키, clave, secreto, llave, chave, segredo, clé, jeton,
    schlüssel, токен*, ключ*, секрет, пасс, chiave, sleutel, klucz, anahtar*, kunci, khóa, مفتاح, رمز, کلید, توکن,
    कुंजी, टोकन, โทเค็น, คีย์, รหัส
"""
_CODES = """
    code, combination, combo, keypad, opens with, unlocks with,
    码, 碼, コード, 番号, 코드, 번호, código, codigo, combinación, kombination, код,
    codice, kod, kodu, kode, mã, کد, कोड
"""
_OTHERS = """
    primary key, foreign key, sort key, cache key, partition key, public key, host key, idempotency key, project key,
    gpg key, pgp key, object key, design token, kubernetes secret, k8s secret, palabra clave, palavra chave, mot clé,
    status code, exit code, error code, source code, zip code, qr code, 암호화, şifrele*, şifreli
"""
_LABELS = {
    Sense.PASSWORD: _PASSWORDS,
    Sense.PIN: _PINS,
    Sense.KEY: _KEYS,
    Sense.LOGIN: _LOGINS,
    Sense.AMBIGUOUS: _AMBIGUOUS,
    Sense.CODE: _CODES,
    Sense.OTHER: _OTHERS,
}
# These also end compounds, such as Datenbankpasswort.
_COMPOUND_ENDS = ("password", "passwd", "passwort", "kennwort", "wachtwoord", "schlüssel", "sleutel", "code")


@cache
def _spellings() -> dict[str, tuple[Sense, bool]]:
    """For each spelling, its sense and whether it takes an ending."""
    return {
        phrase.strip("\n *").replace(" ", joint): (sense, phrase.rstrip().endswith("*"))
        for sense, phrases in _LABELS.items()
        for phrase in phrases.split(",")
        for joint in (" ", "-", "_", "")
    }


def _continues_word(text: str, left: int) -> bool:
    """Whether the characters at `left` and after it belong to one word. Those of dbPass do not."""
    if left < 0 or left + 1 >= len(text):
        return False
    pair = text[left : left + 2]
    # Only the scripts that have case put a space around every word.
    has_case = all(each.islower() or each.isupper() for each in pair)
    return has_case and not (pair[0].islower() and pair[1].isupper())


def _occurrences(text: str, lower: str, stem: str, takes_ending: bool) -> Iterator[tuple[int, int]]:
    start = lower.find(stem)
    while start >= 0:
        end = start + len(stem)
        while takes_ending and end - start < 30 and _continues_word(text, end - 1):
            end += 1
        begins_word = stem in _COMPOUND_ENDS or not _continues_word(text, start - 1)
        if begins_word and not _continues_word(text, end - 1):
            yield start, end
        start = lower.find(stem, end)


def find_labels(text: str, lower: str) -> list[Label]:
    """The labels in order. Of two that overlap the first counts, or else the longer."""
    found = [
        Label(start, end, sense)
        for stem, (sense, takes_ending) in _spellings().items()
        if stem in lower
        for start, end in _occurrences(text, lower, stem, takes_ending)
    ]
    labels: list[Label] = []
    for label in sorted(found, key=lambda each: (each.start, -each.end)):
        if not labels or label.start >= labels[-1].end:
            labels.append(label)
    return [label for label in labels if label.sense is not Sense.OTHER]
