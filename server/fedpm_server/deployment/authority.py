"""The coordinator's own certificate authority. Sites pin it, and so outlive each certificate."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from fedpm_server.deployment.settings import as_ip
from fedpm_shared.deployment.files import key_to_pem

CERTIFICATE_LIFE = timedelta(days=90)

_AUTHORITY_LIFE = timedelta(days=20 * 365)
# A site with a slow clock should hear about its clock, not about the certificate.
_BACKDATING = timedelta(days=2)
# Sites pin the CA, so it cannot be made again once a clock that was ahead has been set.
_AUTHORITY_BACKDATING = timedelta(days=10 * 365)


@dataclass(frozen=True)
class Authority:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    @classmethod
    def create(cls) -> Self:
        key = ec.generate_private_key(ec.SECP256R1())
        name = _name(f"fedpm authority {secrets.token_hex(4)}")
        certificate = (
            _draft(name, key, _AUTHORITY_LIFE, is_authority=True)
            .issuer_name(name)
            .sign(key, SHA256())
        )
        return cls(key, certificate)

    @property
    def pem(self) -> bytes:
        return self.certificate.public_bytes(Encoding.PEM)

    def issue(self, host: str, life: timedelta = CERTIFICATE_LIFE) -> bytes:
        """A fresh key and its certificate for `host`, as one PEM file."""
        key = ec.generate_private_key(ec.SECP256R1())
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
        certificate = (
            _draft(_name("fedpm coordinator"), key, life, is_authority=False)
            .issuer_name(self.certificate.subject)
            .add_extension(issuer, critical=False)
            .add_extension(x509.SubjectAlternativeName([_subject_name(host)]), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(self.key, SHA256())
        )
        return certificate.public_bytes(Encoding.PEM) + key_to_pem(key)


def _subject_name(host: str) -> x509.DNSName | x509.IPAddress:
    ip = as_ip(host)
    return x509.DNSName(host) if ip is None else x509.IPAddress(ip)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _draft(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, life: timedelta, *, is_authority: bool
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    constraints = x509.BasicConstraints(ca=is_authority, path_length=0 if is_authority else None)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - (_AUTHORITY_BACKDATING if is_authority else _BACKDATING))
        .not_valid_after(now + life)
        .add_extension(constraints, critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )
