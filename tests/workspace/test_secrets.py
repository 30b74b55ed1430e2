import random

import pytest

from goalkeeper.system.secrets import mask_secrets

SECRET = "a1B2c3D4" * 5
TEMPLATES = [
    *("ghp_{}", "sk-ant-api03-{}", "xoxb-{}", "key sk_live_{} used", "eyJhbGciOiJI.eyJzdWIiOiIx.{}"),
    *("API_KEY={} make", "export DB_PASSWORD='two {}'", "STRIPE_KEY={}", "https://host/?access_token={}&a=1"),
    *("--password {}", '--api-key="{}"', "--client-secret {} -v", "curl -s -u me:{} host"),
    *('{{"token": "{}"}}', "password: {}", 'SECRET_KEY = "{}"'),
    *("Authorization: Basic {}", "-H 'authorization: Bearer {}'", "Cookie: session={}"),
    *("postgres://me:{}@db/app", "redis://:p@{}@cache"),
    *("{{'OPENAI_KEY': '{}'}}", "STRIPE_KEY: {}", "SECRET_KEY   = '{}'", "environ['DB_PASS'] = '{}'"),
    *(
        "https://{}@github.com/a/b",
        "https://{}:x-oauth-basic@host",
        "https://hooks.slack.com/services/T0/B0/{}",
    ),
    *(
        "https://discord.com/api/webhooks/1/{}",
        "mysql -uroot -p{} app",
        "mysqldump -p'{}'",
        "sshpass -p {} ssh",
    ),
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n{}",
]


@pytest.mark.parametrize("template", TEMPLATES)
def test_obvious_secrets_are_masked(template):
    masked = mask_secrets(template.format(SECRET))
    assert "a1B2" not in masked
    assert "[masked]" in masked


def test_the_text_around_a_secret_stays():
    command = "TOKEN={0} deploy --password {0} https://me:{0}@host/path -v"
    assert mask_secrets(command.format(SECRET)) == command.format("[masked]")


@pytest.mark.parametrize(
    "text",
    [
        "pytest -q tests/test_token.py::test_password_reset",
        "goalkeeper --tokens 500k --max-tokens=20",
        "assert token == expected",
        "token = lexer.next()",
        "def login(password: str) -> None:",
        "SyntaxError: Unexpected token: identifier",
        "http://localhost:8080/users/@me git@host:me/app.git",
        "task-runner-with-a-rather-long-name 3f786850e387550fdab836ed7e6dc881de23001b",
        "mysql -p app && mkdir -pv out",
        "docker run --name mysql -p3306:3306 image",
        "{'sort_key': 'name'} ssh://git@host https://a-rather-long-name-of-a-host:8080/@me",
        "docker login --password-stdin registry",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text


def test_masking_twice_changes_nothing():
    chance = random.Random(0)
    pieces = [part for template in TEMPLATES for part in template.split("{}")] + [SECRET, *" \n'\"=:@"]
    for _ in range(2000):
        masked = mask_secrets("".join(chance.choices(pieces, k=5)))
        assert mask_secrets(masked) == masked
