"""Secrets that no provider's prefix gives away. The values are generated, so each form is tried with many."""

import random
import string

import pytest

from harkback.memory.safety.secrets.randomness import looks_random
from harkback.memory.safety.secrets.redact import redact, redact_id, redact_json

BASE62 = string.ascii_letters + string.digits


def generated(alphabet, length, count=100):
    chance = random.Random(length)
    return ["".join(chance.choices(alphabet, k=length)) for _ in range(count)]


def missed(frame, values):
    return [value for value in values if redact(frame.replace("@@", value)) != frame.replace("@@", "[redacted]")]


@pytest.mark.parametrize(
    "frame",
    [
        "JWT_SECRET_REFRESH=@@", "GITHUB_TOKEN_CI=@@", "ENV API_TOKEN @@", "KEY=@@", "SK=@@", "my key is @@",
        "Here is my API key:\n\n@@", "aws configure set aws_secret_access_key @@", "Unseal Key 1: @@",
        '-b "session=@@"', "gh secret set DEPLOY --body @@", "the token for staging: @@", "新的密钥换成了 @@",
        "https://maps.test/api?key=@@&q=1", "vault login -method=token @@", '{"stripeKeyLive": "@@"}',
    ],
)  # fmt: skip
def test_a_random_value_near_a_word_for_a_key_is_replaced(frame):
    assert len(missed(frame, generated(BASE62, 32) + generated("0123456789abcdef", 40))) <= 2


@pytest.mark.parametrize("frame", ["try this one: @@", "@@", "kind: Secret\ndata:\n  DATABASE_URL: @@", "用这个@@试试"])
def test_a_long_random_value_is_replaced_anywhere(frame):
    assert len(missed(frame, [*generated(BASE62, 36), *(f"zzq_{tail}" for tail in generated(BASE62, 40))])) <= 4


@pytest.mark.parametrize("frame", ["log in as ana / @@", "net user ana @@ /add", "账号 ana，@@", "AUTH @@", "**@@**"])
def test_a_strong_password_is_replaced_anywhere(frame):
    assert not missed(frame, ["Vq7mTz2k!x", "Abc@123456", "Winter2026!", "P@ssw0rd99", "k9#Lm2$vQx"])


@pytest.mark.parametrize(
    "frame",
    [
        "htpasswd -b f admin @@", "password:\n@@", "密码都是@@", "密码默认是 @@", "the credentials are admin:@@",
        "| user | password |\n|---|---|\n| admin | @@ |", "user,password\nana,@@\n", "sqlcmd -S db -U sa -P @@",
        "db.test:5432:shop:ana:@@", "\x1b[01;31mPASSWORD\x1b[m=@@",
    ],
)  # fmt: skip
def test_a_weak_password_is_replaced_where_one_is_spoken_of(frame):
    assert not [
        value for value in ("hunter22", "Summer2026", "x7Kq2mZp9") if value in redact(frame.replace("@@", value))
    ]


@pytest.mark.parametrize(
    "frame",
    [
        "DB_PASSWORD=@@", "DB_PASSWORD_REPLICA=@@", "ENV DB_PASSWORD @@", "requirepass @@", "echo @@ | sudo -S ls",
        'echo "root:@@" | chpasswd', 'echo "@@" | docker login -u a --password-stdin', 'get(url, auth=("ana", "@@"))',
        "ALTER ROLE ana WITH PASSWORD '@@';", "openssl rsa -passin pass:@@",
    ],
)  # fmt: skip
def test_a_word_is_replaced_in_a_passwords_place(frame):
    assert not missed(frame, ["swordfish", "Swordfish", "SuperSecret"])


@pytest.mark.parametrize(
    "frame",
    ["[client]\npassword=@@\n", "[db]\npassword = @@\n", "spring.datasource.password=@@", "db:\n  password: @@\n",
     "host=db user=ana password=@@ dbname=shop"],
)  # fmt: skip
def test_a_word_is_replaced_in_a_file_of_settings(frame):
    assert not missed(frame, ["swordfish", "Swordfish"])


def test_a_slash_does_not_hide_a_urls_password():
    assert not missed("postgres://ana:@@@db/shop", ["ab/cd", "x7/Kq+2m=", "/start"])


def test_a_secret_is_replaced_wherever_the_text_repeats_it():
    assert redact("PGPASSWORD=hunter22 psql; is hunter22 right?") == "PGPASSWORD=[redacted] psql; is [redacted] right?"
    assert redact("PGPASSWORD=postgres psql -U postgres") == "PGPASSWORD=[redacted] psql -U postgres"


ID = generated(BASE62, 28)[0]


@pytest.mark.parametrize(
    "text",
    [
        "move the password to 1Password vault", "first_pass: 2024-01-02", "SORT_KEY=created_at_2024_desc",
        "PASSWORD_MIN_LENGTH=12", "DB_PASSWORD_FILE=db_pass.txt", "TOKEN_EXPIRY_SECONDS=3600", "password: SecretStr",
        "Hash the password with argon2id, on server01.", "The password is incorrect.", "npm i React18@18.2.0",
        "Mail Ana.Lee2@example.com about Issue#1234", "convertUtf8ToBase64StringV2Async", "x86_64-unknown-linux-gnu",
        "The token bug is fixed in commit 3f2a9c1be47d08a65c3e9b1f7a2d4c6e8b0a1f35",
        f"https://docs.example.com/document/d/{ID}/edit", f'"integrity": "sha512-{ID}=="', f"request_id={ID}",
        f"Saved with the key: tools-linux-0.7.2-{ID}",
        f"toolu_{ID}", f"dist/assets/{ID}.js", f"ssh-ed25519 AAAAC3{ID} ana@box", f"data:image/png;base64,{ID}",
    ],
)  # fmt: skip
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_an_id_may_look_random():
    assert redact_id(ID) == ID
    assert redact_json({"messageId": ID, "note": ID}) == {"messageId": ID, "note": "[redacted]"}


def test_generated_values_look_random_and_names_do_not():
    assert sum(map(looks_random, generated(BASE62, 20))) >= 95
    assert not [
        *filter(looks_random, ["production", "created_at_2024_desc", "en_US.UTF-8", "us-east-1", "/opt/py3/bin"])
    ]
