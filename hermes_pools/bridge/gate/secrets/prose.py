"""The words around a label that tell whether it has a value. In lower case, a language or two to a line."""

import re
from functools import cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# "The password is X."
VERBS = _words("""
    is are was be remains becomes stays reads es era será sería son é ficou são est sont était devient ist lautet war
    sind это будет стал теперь це è luidt jest brzmi adalah yaitu là هي هو है คือ
""")
# The same where no space sets them off.
PARTICLES = tuple("是 为 為 成 用 は が を 는 은 이 가 를 을 คือ เป็น".split())
# "The password was changed to X."
ENGLISH_CHANGES = tuple("set chang reset rotat updat switch default".split())
OTHER_CHANGES = tuple(
    """
    changé changer wurde cambi actualiz mud alter troc troq modifi geändert gesetzt änder смен помен
    измен змін gewijzigd zmien diganti diubah đổi
    """.split()
)
TOWARDS = _words("to a por para pra en à pour auf zu на in naar na menjadi jadi thành")
# "The password is now X."
FILLERS = _words("""
    now still currently just simply always actually again literally ahora agora maintenant désormais toujours jetzt
    nun noch immer ora nu teraz sekarang
""")
# "X is the password", "use X as the password".
BACK_LINKS = VERBS | _words("as como comme als как як come jako sebagai làm")
BACK_PARTICLES = tuple("是 就是 作为 作為 が を 이 가 를 을 คือ เป็น".split())
# What follows one of these is a place or an owner: "the password for web01".
PREPOSITIONS = _words("""
    for of on in at from via under into by per since until after before than see de del da do dos na no em en para
    du des sur dans pour für von vom im am bei auf unter для от в на из у к di della su voor van op dla w z untuk của
    cho trong trên في على برای در
""")
ARTICLES = _words("the my our el la los las le les l o der die das den dem il het")
# The sentence says where the credential is, rather than what.
KEPT_ELSEWHERE = r"""(?x) \b(?: (?:is|are)[ ](?:in|on|at|with) | stored|kept|lives?|saved|held|comes?[ ]from|ask|hashed
    | belongs|sent|goes|mail\w*
    | est[áa]|guardad[ao]|fica|est[ ]dans|stocké\w*|liegt|steht|gespeichert|хран\w+|лежит ) \b
    | 保存|存在|存放|放在|保管|저장|보관"""
# What a credential has, other than its value: "the password length is", "ticket 4821".
ATTRIBUTES = _words("""
    length limit limits count budget size usage cost name names named called id ids identifier prefix format type field
    fields column table file path folder item entry policy policies rule rules hash hashes hashing algorithm iterations
    manager reset resets rotation expiry expiration lifetime ttl timeout age owner hint page form screen flow
    endpoint url service server host port user username account ticket issue pr bug commit branch build release
    version tag model project bucket cluster namespace region profile role label alias fingerprint header variable
    secret error status exit room ext extension ssid network test tests strength validation check login auth pair
    permissions mode
    usuario usuário utilisateur benutzer пользователь логин puerto porta порт longitud tamanho longueur länge длина
    nombre nome nom имя fichier archivo arquivo datei файл gestor gerenciador gestionnaire менеджер servidor serveur
    сервер коммит ветка тикет лимит límite limite versión versão версия modelo modèle модель
""")
UNSPACED_ATTRIBUTES = tuple(
    """
    长度 長度 策略 规则 規則 管理 重置 重設 有效期 过期 文件 檔案 字段 名称 名稱 端口 用户名 用户 使用者 版本
    工单 提交 分支 上限 数量 哈希 加密 服务器 模型 長さ 有効期限 ポリシー リセット ファイル ポート
    ユーザー ユーザー名 ハッシュ 길이 정책 만료 재설정 파일 포트 아이디 관리
    输入 輸入 页面 頁面 入力 画面 입력 화면
    """.split()
)
# A number before one of these is a count.
UNITS = tuple(
    """
    sec ms min hour day week month year char digit bit byte token iteration round time user request attempt entr item
    row line word call req usd eur segundo día dia caract jour stunde sekund tag zeichen сек мин час дн символ токен
    раз 秒 分 天 日 年 月 位 个 個 次 回 文字 桁 件 초 일 년 자 회 개 %
    """.split()
)
# Beside one of these, a "code" is a PIN.
LOCKS = r"""(?x) (?<![a-z]) (?: doors?|gate|alarm|safe|(?:pad|un)?lock(?:box|er)?|garage|keypad|entrance|voicemail|sim
    | key[ ]?box|building|apartment|intercom|elevator
    | puerta|portal|alarma|candado|porta|port[ãa]o|alarme|cofre|porte|portail|immeuble|coffre|cadenas|cancello|allarme
    | deur|drzwi|bramy|domofonu|kapı|pintu|cửa ) (?![a-z])
    | tür|tresor|schloss|alarmanlage|домофон|двер|сейф|замк|ворот|подъезд|сигнализ|门|門|锁|鎖|ドア|玄関|金庫
    | ロック|현관|도어|금고|출입|الباب|दरवाज़?|ประตู"""
# Never a value, though it may stand where one would: "the password is unknown".
NEVER_VALUES = (
    VERBS
    | FILLERS
    | PREPOSITIONS
    | (ATTRIBUTES - {"secret", "test"})
    | _words("""
    a an the to with inside not no none null nil never only also same kept held read set sent shown given known hidden
    written ask use uses get run look optional empty blank unset invalid incorrect wrong correct valid weak strong long
    short true false yes string str text bool int bytes different unique random secret private mandatory necessary
    unknown whatever what where when and or but if it its this that their your my our his hers mine yours theirs
    password pass vault too secretstr first last here there elsewhere fine okay good bad old new gone lost forgotten
    stale safe secure insecure personal public local default off tbd todo unclear broken stolen out due ready done
    back down above below later again today tomorrow yesterday instead anymore either both once twice standard simple
    complex easy hard case-sensitive read-only write-only single-use one-time per-user built-in plaintext cleartext
    obsolete temporary permanent identical automatic manual offline online internal external global separate
    autofill autocomplete generator recovery history storage change changes checker support protection minimum maximum
    expires rotates works fails exists prints shows returns matches differs changes leak leaks reuse hygiene output
    command prompt builtin input dialog strength criteria requirements guidelines database hasher encoder validator
    segura seguro débil fuerte correcta incorrecta misma secreta larga corta nueva única vacía aquí
    forte fraca mesma nova vazia incorreta correta nenhuma ninguna errada faible fort vide requis secret inconnu aucun
    sicher geheim leer falsch bekannt unbekannt nötig stark schwach lang kurz neu alt pflicht keins keines weg gleich
    abgelaufen vuota nessuna debole verlopen verplicht onbekend geen leeg brak yok gerekli zorunlu gizli wajib rahasia
    kosong нет есть тот же там здесь истёк истек немає спросить забыт
    """)
)
# Endings of participles, adjectives and abstract nouns.
PROSE_ENDINGS = tuple(
    """
    ed ing able ible ive tion sion ment ness ity less ance ence ional ical ally
    ado ada ido ida ados adas ción ção oria ória orio ório aria ária ario ário mente ível onal é ée és ées oire aire
    iert lich ung ый ий ой ая ое ен ён ан ся ет ит ть ние ено
    """.split()
)
# Many nouns have these too, so they count only after a verb: "a senha é pessoal", but "senha: cardinal".
ADJECTIVE_ENDINGS = tuple(
    "ly ous al nel uel ique ente ante ivo iva ico ica oso osa elle ig elt ert ato ata uta ita ane one".split()
)
# Tools and algorithms that are spoken of beside passwords.
PRODUCTS = _words("""
    1password bitwarden vaultwarden lastpass dashlane keepass keepassx keepassxc keychain keyring gopass enpass nordpass
    protonpass passbolt doppler infisical sops keycloak okta authelia authentik bcrypt scrypt argon passlib zxcvbn
    ldap kerberos saml oauth oidc sso totp webauthn passkey passkeys yubikey jwt uuid dotenv env google github gitlab
""")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern when it is first used, so that a text pays only for the checks that it needs."""
    return re.compile(pattern)
