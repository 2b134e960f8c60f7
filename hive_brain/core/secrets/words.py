"""The words that name a credential, and those that show a name or a value to be something else.

The patterns are read by both RE2 and `re`, without regard to case.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FOREIGN_PASSWORD = (
    r"passwort|kennwort|mot[ _-]de[ _-]passe|contrase[nñ]a|senha"
    r"|palavra-passe|parola d.ordine|wachtwoord|l[oö]senord|passord|adgangskode|salasana(?: on)?"
    r"|has[lł]o|jelsz[oó]|heslo|lozinka|şifre(?:yi|m)?|kata sandi|mật khẩu|парол[ьяеи]|κωδικός"
    r"|סיסמה|كلمة (?:المرور|السر)|पासवर्ड|รหัสผ่าน|密码|密碼|口令|パスワード|暗証番号|비밀번호|암호"
)
# These count inside a longer word too: PGPASSWORD, Datenbankpasswort.
PASSWORD = (
    rf"pass(?:word|wd|[ _-]?phrase|code)|{FOREIGN_PASSWORD}"
    r"|(?:seed|recovery)[ _-]phrase|mnemonic|(?:access|recovery|backup|unlock|door|alarm)[ _-]code"
)
SHORT_PASSWORD = r"pass|pwd?|psk|pin|mdp|clave|parola|sifre"
LOGIN = r"cred(?:ential)?s|log[ -]?in|sign[ -]?in|wi-?fi|zugangsdaten|identifiants|credenciales"
SECRET = (
    r"secret[oa]?|token|authtok|credential|geheimnis|jeton|segredo|токен|секрет|令牌|トークン|토큰"
    r"|シークレット|(?:t?otp|mfa)[ _-]seed"
)
SHORT_SECRET = r"auth|pat|sig|salt|pepper"
KEY = r"key|schlüssel|cl[eé]f?|chiave|chave|sleutel|klucz|ключ|密钥|秘钥|金鑰|キー|키"
# What introduces a credential by its place: see syntax.py.
SYNTAX_CUES = (
    r"(?i)://[^/\s@:]*:\S*@|@tcp\(|bearer |authorization|cookie|identified |private key|pragma key"
    r"|-u ?[\"']?[\w.@\\-]*[:%]|--(?:proxy-)?user[ =]| -p|redis-cli|sqlplus|:thin:|ldap|passwd"
    r"|securestring|-stdin|--with-token|(?:auth|login|credentials?)=?\(|add_user|net user"
    r"|sudo -S|enable secret|[?&]code=| /p:|:[56]432:|psk="
)
# These name no credential, but one is often near: see nearby.py.
ACCESS_CUES = (
    r"(?i)\b(?:log(?:ged|ging|s)? ?(?:in|on)(?:to)?\b|sign(?:ed|ing|s)? in\b|authenticat|p/w\b"
    r"|(?:en|de)crypted\b|unlock|unseal|pas+w[ord]{2,4}\b|sudo -S|ssh-keygen|hashpw|jwt\.sign"
    r"|pass (?:\w+ )?(?:to|be)\b"
    r"|(?:basic)?auth\b|snmp|openssl enc|cryptsetup|net use|(?-i:A[KS]IA[A-Z0-9]{16}))"
    r"|\w@[\w-]+\.[a-z]{2,6}(?::\w| [/|] )|\s-u \w+[, ]|\bu: ?\w+ p:"
    r"|connect(?:ion)?\([^,()]+,|(?:auth|credentials?)\(|\b(?:admin|root)[\"']?(?: ?[/:,] ?| )"
)
# A password with a sign in it is the only kind that these are enough for.
ACCOUNT_CUES = r"(?i)\b(?:user|account|admin|root|ssh|l?s?ftp|rdp|vpn|sudo)|\w@[\w-]+\.[a-z]"
# Short words stand within many others, so only the usual neighbours make them a cue.
NAME_CUES = "(?i)" + "|".join(
    (
        *(PASSWORD, LOGIN, SECRET),
        r"(?:pass|pwd?|psk|auth|keys?|pepper)(?:\b|_|\d|(?-i:[A-Z][a-z]))|(?:\b|_)(?:pin|pat|sig|salt|mdp)\b",
        r"\b(?:clave|parola|sifre|cl[eé]f? |chiave|chave)|schlüssel|sleutel|klucz",
        r"ключ|密钥|秘钥|金鑰|キー|키",
    )
)

# Near a random value, these say that it is no credential.
DATA_LABELS = (
    r"id|sid|uuid|sha\d*|md5|hash|digest|checksum|fingerprint|thumbprint|commit|git|revert|etag"
    r"|nonce|serial|trace|public|cache|cursor|address|wallet"
)
# Right before any value, these do.
OTHER_LABELS = (
    rf"{DATA_LABELS}|request|session|run|job|build|version|release|tag|branch|ticket|issue|order"
    r"|model|host|hostname|pod|node|cluster|bucket|table|ssid|network|name|named|called|user"
    r"|username|ask|see|class|func|def|import|return|error|example|like|e\.g"
)
# Names that are written with a number, as passwords are.
PRODUCTS = (
    r"(?:windows|win|office|microsoft|dynamics|ubuntu|debian|fedora|centos|android|i(?:phone|pad|os)"
    r"|macos|pixel|galaxy|chrome|firefox|safari|python|java|node|react|next|angular|postgres(?:ql)?"
    r"|mysql|oracle|route|\w*server|worker|sprint|varchar)\d+"
    r"|\w*(?:int|float|sha|base|utf|aes|rsa)(?:16|32|64|128|256|384|512|2048|4096)"
)
# Before "key", these make it a credential.
SECRET_KEYS = _words(
    """api access secret private priv encryption encrypt enc decryption signing sign master license
    licence auth app application client consumer account service shared preshared session admin hmac
    aes jwt crypto subscription activation product recovery unseal write webhook server
    storage integration ingest routing role root"""
)
# Before "key", "token" or "secret", these make it something else.
NOT_SECRET = _words(
    """public pub gpg pgp existing publishable primary foreign sort partition cache idempotency
    unique composite object row index lookup map hash shard dedup dedupe translation locale issue
    project ticket hot shortcut host site design color colour theme max min num page next
    continuation pagination cursor sync cancellation cancel eos bos pad unk sep mask cls stop
    special start end cite citation s3 bucket redis lock message config property registry metric
    flag feature item entry kms"""
)
NOT_A_PASSWORD = _words(
    "proxy fastcgi uwsgi grpc render first second boarding season day low high band shadow test"
)
NOT_A_PIN = _words("led gpio data clock sensor map dropped location version commit postal")
# After the telling word, these make a name speak of a credential and not hold one.
ABOUT_A_SECRET = _words(
    """path paths file files filename dir directory folder name names id ids url uri endpoint arn
    ref env var variable header field param parameter label prefix suffix type kind format mode
    method algorithm algo alg scheme encryption encoding hash hasher hashers hashing digest
    fingerprint checksum length len size bits count limit limits max min minimum maximum budget
    usage cost price rounds iterations expiry expires expiration ttl timeout lifetime age days
    seconds minutes hours at date time interval rotation version policy rule rules regex pattern
    strength complexity reset manager managers management store storage provider backend source
    command cmd stdin prompt hint input enabled required disabled changed updated created error
    issuer audience scope scopes location owner user username email address host port class style
    template page form link authentication validator generator service handler helper binding
    bindings code ring vault pair chain rate mint contract symbol list bucket sha md score column
    table description title text message status"""
)
# Values that stand in for a credential, or say something about one.
ORDINARY = _words(
    """a an the and or but if of to in on at by for from with without as is are was be been it its
    this that these those not no yes off none null nil true false undefined empty blank unset any
    all some same other new old see ask use via per only also still now never always must should can
    will may has have you my our their one two string str text int integer number bool boolean bytes
    varchar char object array required optional hidden unknown default auto manual random strong
    weak long short wrong right correct incorrect invalid valid missing present secure safe private
    public local remote todo tbd fixme test testing example sample dummy fake demo foo bar foobar
    value changeme admin root user username guest postgres mysql redis prompt input stdin file env
    environment vault keychain keyring bitwarden lastpass keepass keepassxc dashlane 1password
    doppler above below here there later reset set sent kept lost forgotten given written plain
    plaintext cleartext mandatory necessary sensitive inherit include omit write read basic bearer
    oauth oauth2 auth0 saml ldap sso login yubikey policy manager error failure success ok
    deprecated temporary different identical available elsewhere whatever something anything nothing
    minimum maximum length characters chars digits letters symbols time field command requires takes
    needs accepts expects sets uses option flag argument garbage useless nonsense history insecure
    obsolete unique stale complex simple current intact visible blocked unsafe unreadable broken
    enough important absent external internal personal critical confidential permanent irrelevant
    redundant immutable separate obvious trivial ephemeral configurable readonly lowercase uppercase
    alphanumeric every each side requis obligatoire erforderlich geheim obligatoria requerida"""
)
