"""Masks from a stream cipher, and the keys that they grow from."""

from collections.abc import Mapping

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from fedpm_shared.masking.ring import RingVector


def public_key(private: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def agree(private: bytes, peers: Mapping[str, bytes], purpose: bytes) -> dict[str, bytes]:
    """For each peer's public key, the key that its owner and we share."""
    exchange = X25519PrivateKey.from_private_bytes(private).exchange
    return {
        peer: HKDF(SHA256(), length=32, salt=None, info=b"fedpm " + purpose).derive(
            exchange(X25519PublicKey.from_public_bytes(public))
        )
        for peer, public in peers.items()
    }


def keystream(key: bytes, size: int) -> bytes:
    # Each key makes one mask, so the counter can start at zero.
    return Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor().update(bytes(size))


def add_pairwise_masks(
    vector: RingVector, site: str, mask_key: bytes, peers: Mapping[str, bytes]
) -> None:
    """Add what `site` shares with each peer. Of each pair one adds and the other subtracts."""
    keys = agree(mask_key, peers, b"mask").items()
    vector.add(keystream(key, vector.nbytes) for peer, key in keys if site < peer)
    vector.subtract(keystream(key, vector.nbytes) for peer, key in keys if site > peer)
