"""A site's long-lived key, which vouches for the fresh keys of each sum."""

import hashlib
import json
from functools import lru_cache

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import (
    decode_dss_signature,
    encode_dss_signature,
)
from cryptography.hazmat.primitives.hashes import SHA256

from fedpm_shared.wire.federation_pb2 import Advert, Request

Identity = ec.EllipticCurvePrivateKey

_SIGNATURE = ec.ECDSA(SHA256())
_SCALAR_BYTES = 32
_load_key = lru_cache(maxsize=1024)(serialization.load_der_public_key)


def new_identity() -> Identity:
    """An elliptic-curve key, so that the same one can authenticate the site to Flower."""
    return ec.generate_private_key(ec.SECP256R1())


def public_identity(key: ec.EllipticCurvePublicKey) -> bytes:
    return key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def fingerprint(identity: bytes) -> str:
    """What administrators compare, and list under `trusted_keys`."""
    return hashlib.sha256(identity).hexdigest()


def sign_advert(identity: Identity, request: Request, site: str, advert: Advert) -> None:
    # Of fixed length, unlike DER, so that equal jobs count equal bytes.
    pair = decode_dss_signature(identity.sign(_statement(request, site, advert), _SIGNATURE))
    advert.signature = b"".join(number.to_bytes(_SCALAR_BYTES) for number in pair)


def verify_advert(identity: bytes, request: Request, site: str, advert: Advert) -> None:
    """Raises ValueError unless `site` made this advert for this attempt."""
    try:
        key = _load_key(identity)
        if not isinstance(key, ec.EllipticCurvePublicKey):
            raise InvalidSignature
        halves = advert.signature[:_SCALAR_BYTES], advert.signature[_SCALAR_BYTES:]
        signature = encode_dss_signature(*map(int.from_bytes, halves))
        key.verify(signature, _statement(request, site, advert), _SIGNATURE)
    except InvalidSignature, UnsupportedAlgorithm:
        raise ValueError("keys with a wrong signature") from None
    if len(advert.seal_key) != 32 or len(advert.mask_key) != 32:
        raise ValueError("keys of the wrong size")


def _statement(request: Request, site: str, advert: Advert) -> bytes:
    keys = [part.hex() for part in (request.sum.attempt, advert.seal_key, advert.mask_key)]
    return json.dumps(["fedpm advert", request.job, request.step, site, *keys]).encode()
