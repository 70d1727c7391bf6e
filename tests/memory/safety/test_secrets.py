import json
import random
import string
import time

import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from harkback.memory.safety.secrets.redact import redact, redact_json


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def hexadecimal(length):
    return made_up(length, "0123456789abcdef")


def key_block(kind, separator="\n"):
    lines = [made_up(64), made_up(63) + "+", made_up(10) + "=="]
    return separator.join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----"])


PRIVATE = "PRIVATE" + " KEY"
PASSWORD = "hunter" + "2!x"
TOKEN = made_up(32)
ISSUED = [
    "sk-" + hexadecimal(32),
    "sk-proj-" + made_up(60) + "_" + made_up(20),
    "sk-ant-api03-" + made_up(90),
    "AKIA" + made_up(16, string.ascii_uppercase),
    "LTAI" + made_up(20),
    "AKID" + made_up(32),
    "AKLT" + made_up(43),
    "bce-v3/ALTAK-" + made_up(21) + "/" + hexadecimal(40),
    hexadecimal(32) + "." + made_up(16),
    "AIza" + made_up(35),
    "ghp_" + made_up(36),
    "github_pat_" + made_up(82),
    "glpat-" + made_up(20),
    "xoxb-" + "1234567890-" + made_up(24),
    "sk_live_" + made_up(24),
    "hf_" + made_up(34, string.ascii_letters),
    "npm_" + made_up(36),
    "gsk_" + made_up(52),
    "123456789:AA" + made_up(33),
    "eyJ" + made_up(30) + ".eyJ" + made_up(50) + "." + made_up(43),
]


@pytest.mark.parametrize("key", ISSUED)
@pytest.mark.parametrize("frame", ["{}", "Use {} for it.", "用这个{}就行", '"one\\n{}\\n"', "\ud800 ({})"])
def test_provider_key_is_replaced_wherever_it_stands(key, frame):
    assert redact(frame.format(key)) == frame.format("[redacted]")


@pytest.mark.parametrize("kind", ["{}", "RSA {}", "EC {}", "OPENSSH {}", "ENCRYPTED {}", "PGP {} BLOCK"])
@pytest.mark.parametrize("separator", ["\n", "\r\n", "\\n", "\\\\n", " ", "\n    ", '\\n" +\n  "', "\n-", "\n    12→"])
def test_private_key_is_replaced_whole(kind, separator):
    assert redact(f"Before {key_block(kind.format(PRIVATE), separator)} after.") == "Before [redacted] after."


def test_cut_off_private_key_is_replaced():
    block = key_block(PRIVATE)
    assert redact(block[:130] + "\n\nThat is the output.") == "[redacted]\n\nThat is the output."
    assert redact(block[:100]) == "[redacted]"
    assert redact("It ends:\n" + block[50:]) == "It ends:\n[redacted]"


def test_ends_of_keys_joined_together_are_each_replaced():
    assert redact("It ends: " + key_block(PRIVATE)[50:] * 30) == "It ends: " + "[redacted]" * 30


@pytest.mark.parametrize(
    "frame",
    [
        "postgres://app:@@@db.example.com:5432/shop",
        "redis://:@@@localhost",
        "app:@@@tcp(localhost:3306)/shop",
        "deploy --password=@@ --force",
        "deploy --db-password '@@'",
        "curl -s -u admin:@@ https://example.com",
        "mysql -u root -p@@ shop",
        "sshpass -p @@ ssh box",
        "docker login -u ana -p @@",
        "CREATE USER ana IDENTIFIED BY '@@';",
        "machine example.com login ana password @@",
        "export DB_PASSWORD=@@",
        "SMTP_PASS=@@\nSMTP_PORT=25",
        'dbPassword = "@@";',
        'password: str = "@@"',
        '{"password": "@@", "user": "ana"}',
        '{\\"password\\": \\"@@\\"}',
        "db:\n  password: @@\n  port: 1",
        "- name: DB_PASSWORD\n  value: @@",
        "<password>@@</password>",
        "Server=db;Password=@@;Encrypt=true",
        "**Password:** @@",
        "The password is @@.",
        "the password for the staging database is `@@`",
        "I changed the password to @@ today",
        "数据库密码：@@，别忘了",
        "密碼是@@。",
    ],
)
def test_password_alone_is_replaced(frame):
    assert redact(frame.replace("@@", PASSWORD, 1)) == frame.replace("@@", "[redacted]", 1)


@pytest.mark.parametrize("frame", ["PGPASSWORD={} psql", "password = '{}'", "db:\n  password: {}\n", "x://a:{}@b"])
def test_plain_word_is_replaced_where_it_can_only_be_a_password(frame):
    assert redact(frame.format("swordfish")) == frame.format("[redacted]")


@pytest.mark.parametrize(
    "frame",
    [
        "apiKey = {}",
        "const clientSecret = '{}'",
        "aws_secret_access_key = {}",
        "DEEPSEEK_KEY={}",
        'os.environ["API_TOKEN"] = "{}"',
        'setenv("API_KEY", "{}")',
        "-H 'Authorization: Bearer {}'",
        "Authorization: Basic {}",
        "X-Api-Key: {}",
        "Cookie: theme=dark; sessionid={}",
        "https://example.com/v1?access_token={}&page=2",
        "https://{}@example.com/repo.git",
        "https://hooks.slack.com/services/{}",
        "tool --token {} run",
        "my API key is {}.",
        "密钥：{}",
    ],
)
def test_token_alone_is_replaced(frame):
    assert redact(frame.format(TOKEN)) == frame.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in {hexadecimal(40)}, image sha256:{hexadecimal(64)}",
        "session 4379d1bf-ccb1-414e-a856-9791b73f3af2",
        f'cache_key = "{hexadecimal(32)}"',
        'api_key = os.environ["API_KEY"]',
        "const apiKey = process.env.API_KEY_2;",
        "connect(password=password, token=self.token)",
        "password = getpass()",
        'password = input("Password: ") + "x"',
        "def login(password: str, token: Token | None = None):",
        "if password == other1:",
        "API_KEY=your-api-key-here",
        "API_KEY=<key> PASSWORD=$DB_PASSWORD TOKEN=${TOKEN}",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "sk-" + "x" * 32,
        "pip install sk-learn-extra-estimators-package",
        "private_key = /etc/ssl/private/site2.key",
        "PWD=/home/ana/shop",
        "max_tokens = 100000000",
        "postgres://user:password@localhost:5432/db",
        "http://localhost:3000/@vite/client and git@example.com:a/b.git",
        "Authorization: Bearer $TOKEN, or Bearer authentication",
        "The password is required, and the password is stored in Vault.",
        "Use the --password option to log in.",
        "docker run -u 1000:1000 -p 80:80 app",
        "密码：至少八位",
        f"The file starts with -----BEGIN {PRIVATE}----- and is secret.",
        key_block("PUBLIC KEY"),
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_json_is_redacted_at_every_depth_and_the_original_is_kept():
    value = {"env": [{"password": "swordfish", "apiKey": "abc", "token": TOKEN}], "run": f"use {ISSUED[0]}", "n": 1}
    original = json.dumps(value)
    assert redact_json(value) == {
        "env": [{"password": "[redacted]", "apiKey": "[redacted]", "token": "[redacted]"}],
        "run": "use [redacted]",
        "n": 1,
    }
    assert json.dumps(value) == original


def test_json_fields_that_hold_no_secret_are_left_alone():
    value = {"password": "${DB_PASSWORD}", "max_tokens": 5, "token": "comma", "sort_key": TOKEN, "pwd": "/src/shop"}
    assert redact_json(value) == value


@pytest.mark.parametrize("password", ["NNQiP()$UXsV0VE#", "q7(Lk)0(9T@1i@NPC", "*c&NCe&&OgL@l4g", "wxjCwcoDytnSq"])
@pytest.mark.parametrize("frame", ["DB_PASSWORD={}\n", "password: {}", "password = '{}'", "The password is {}."])
def test_generated_password_is_replaced_with_all_its_punctuation(frame, password):
    assert redact(frame.format(password)) == frame.format("[redacted]")


PIECES = [
    *ISSUED,
    *key_block(PRIVATE).split("\n"),
    *[
        "password",
        "token",
        "_KEY",
        "secret",
        "密码",
        " is ",
        "=",
        ": ",
        '"',
        "'",
        "\\",
        "\\n",
        "\n",
        " ",
        "://",
        "@",
        ":",
    ],
    *["-", "--", ".", "(", "[", "]", "/", "a", "A1", "eyJ", "sk-", "Bearer ", "curl ", "-u ", "mysql ", "-p", "{", "$"],
    *[PASSWORD, TOKEN, "[redacted]", "Cookie: ", "; ", "Authorization: ", "SG.", "ya29.", ">", " for "],
]


@seed(1)
@settings(max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once


@seed(1)
@settings(max_examples=4, deadline=None, database=None, phases=[Phase.generate])
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_two_megabytes_of_near_secrets_do_not_hang(unit):
    # The pieces at the end make the rules run. One that took quadratic time would need hours.
    text = unit * (2_000_000 // len(unit)) + "\n" + " ".join(PIECES)
    started = time.process_time()
    assert ISSUED[0] not in redact(text)
    assert time.process_time() - started < 60
