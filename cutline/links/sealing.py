"""A secret gives a hash to file under and a key to encrypt with. Neither gives the secret back.

Stored links depend on every constant here.
"""

import hmac
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE = 12


def fingerprint(secret: str) -> str:
    return _derived(secret, b"cutline fingerprint").hex()


def seal(secret: str, content: bytes) -> bytes:
    nonce = os.urandom(_NONCE)
    return nonce + _cipher(secret).encrypt(nonce, content, None)


def unseal(secret: str, sealed: bytes) -> bytes:
    return _cipher(secret).decrypt(sealed[:_NONCE], sealed[_NONCE:], None)


def _cipher(secret: str) -> AESGCM:
    return AESGCM(_derived(secret, b"cutline key"))


def _derived(secret: str, purpose: bytes) -> bytes:
    return hmac.digest(secret.encode(errors="replace"), purpose, "sha256")
