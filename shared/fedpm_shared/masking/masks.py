"""Masks from a stream cipher, and the keys that they grow from."""

from collections.abc import Mapping

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from fedpm_shared.masking.ring import RingVector


def public_key(private: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def agree(private: bytes, public: bytes, purpose: bytes) -> bytes:
    """The key that the owners of two key pairs share."""
    secret = X25519PrivateKey.from_private_bytes(private).exchange(
        X25519PublicKey.from_public_bytes(public)
    )
    return HKDF(SHA256(), length=32, salt=None, info=b"fedpm " + purpose).derive(secret)


def keystream(key: bytes, size: int) -> bytes:
    # Each key makes one mask, so the counter can start at zero.
    return Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor().update(bytes(size))


def add_pairwise_masks(
    vector: RingVector, site: str, mask_key: bytes, peers: Mapping[str, bytes]
) -> None:
    """Add what `site` shares with each peer. Of each pair one adds and the other subtracts."""
    for peer, public in peers.items():
        apply = vector.add if site < peer else vector.subtract
        apply([keystream(agree(mask_key, public, b"mask"), vector.nbytes)])
