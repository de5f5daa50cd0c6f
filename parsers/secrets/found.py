"""The record of one credential in one text."""

from parsers.light import light_by_name

PASSWORD = "password"
PRIVATE_KEY = "private-key"
GENERIC_SECRET = "generic-secret"
BEARER_TOKEN = "bearer-token"
AWS_SECRET_KEY = "aws-secret-access-key"


@light_by_name
class Found:
    value: str  # exactly as the text spells it
    span: tuple[int, int]  # character offsets of the value
    kind: str
    name: str | None = None  # the variable or key that held it
    strong: bool = False  # a provider's own format, as against a telling name only
    public_part: str | None = None  # the AWS key id that belongs to a secret key
    host: str | None = None  # of the URL or connection string that holds it
