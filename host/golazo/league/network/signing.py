"""RSA signing of messages to the game controller."""

from collections.abc import Callable
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from golazo.model.errors import UserError

_MAX_KEY_BYTES = 2**16

type Signer = Callable[[bytes], bytes]


def load_signer(path: Path) -> Signer:
    """Load the PEM private key at `path`, and return a function that signs with PKCS #1 v1.5 and SHA-256."""
    try:
        with path.expanduser().open("rb") as file:
            key = serialization.load_pem_private_key(file.read(_MAX_KEY_BYTES), password=None)
    except OSError as error:
        raise UserError(
            f"cannot read the key {path}: {error.strerror}. Check network.controller_key"
        ) from error
    except ValueError, TypeError, UnsupportedAlgorithm:
        key = None
    if not isinstance(key, rsa.RSAPrivateKey):
        raise UserError(
            f"{path} is not an unencrypted RSA private key in PEM format: create one with `openssl genrsa`"
        )
    return lambda message: key.sign(message, padding.PKCS1v15(), hashes.SHA256())
