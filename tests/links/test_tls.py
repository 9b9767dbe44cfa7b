"""A database's address means what it does to libpq, which is asked through psql."""

import shutil
import subprocess

import pytest
import sqlalchemy as sql

from clustering_core.problems import Problem
from cutline.links.database import Database
from tests.links import services

ENCRYPTED = "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
NAMED, UNNAMED = "localhost", "127.0.0.1"  # in the server's certificate


@pytest.fixture(scope="module")
def folder(tmp_path_factory, absent):
    if not shutil.which("openssl"):
        absent("Install openssl.")
    made = tmp_path_factory.mktemp("certificates")

    def certify(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        files = ["-keyout", f"{name}.pem", "-out", f"{name}.crt", "-subj", f"/CN={name}"]
        command = ["openssl", "req", "-x509", *key, *files, *more]
        subprocess.run(command, cwd=made, check=True, capture_output=True)

    for authority in ("right", "wrong"):
        certify(authority, "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", "right.crt", "-CAkey", "right.pem", "-addext", "basicConstraints=CA:FALSE"]
    certify(NAMED, *signed, "-addext", f"subjectAltName=DNS:{NAMED}")
    with (made / f"{NAMED}.pem").open("a") as both:
        both.write((made / f"{NAMED}.crt").read_text())
    return made


@pytest.fixture(scope="module")
def url(absent, folder):
    with services.postgresql(absent, folder / f"{NAMED}.pem") as started:
        yield started


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def ours(address):
    try:
        return Database(address).transact(lambda connection: connection.scalar(sql.text(ENCRYPTED)))
    except Problem:
        return None


@pytest.mark.parametrize("authority", ["right", "wrong"])
@pytest.mark.parametrize("host", [NAMED, UNNAMED])
@pytest.mark.parametrize("mode", MODES)
def test_each_mode_connects_and_encrypts_as_libpq_does(url, folder, mode, host, authority):
    address = f"{url.replace(UNNAMED, host)}?sslmode={mode}&sslrootcert={folder}/{authority}.crt"
    expected = services.psql(address, ENCRYPTED)
    if (mode, authority) == ("prefer", "wrong"):  # libpq goes on in the clear
        assert (expected, ours(address)) == ("false", "true")
    else:
        assert ours(address) == expected


@pytest.mark.parametrize("mode", [*MODES, "", "requir"])
def test_each_mode_without_an_authority(url, mode):
    address = url.replace(UNNAMED, NAMED) + f"?sslmode={mode}" * bool(mode)
    assert ours(address) == services.psql(address, ENCRYPTED)


@pytest.mark.parametrize("mode", ["require", "verify-full"])
@pytest.mark.parametrize(("authority", "expected"), [("right", "true"), ("wrong", None)])
def test_the_authority_in_the_home_folder_counts(url, folder, home, mode, authority, expected):
    (home / ".postgresql").mkdir()
    shutil.copy(folder / f"{authority}.crt", home / ".postgresql" / "root.crt")
    address = f"{url.replace(UNNAMED, NAMED)}?sslmode={mode}"
    assert ours(address) == services.psql(address, ENCRYPTED) == expected


@pytest.mark.parametrize(
    ("options", "host", "trusted", "expected"),
    [
        ("sslrootcert=system", NAMED, "right", "true"),
        ("sslrootcert=system", NAMED, "wrong", None),
        ("sslrootcert=system", UNNAMED, "right", None),
        ("sslrootcert=system&sslmode=verify-full", NAMED, "right", "true"),
        ("sslrootcert=system&sslmode=require", NAMED, "right", None),
        ("sslmode=verify-full", NAMED, "right", "true"),
        ("sslmode=verify-full", UNNAMED, "right", None),
    ],
)
def test_the_systems_authorities(url, folder, monkeypatch, options, host, trusted, expected):
    """Written out, since libpq has `system` only from version 16."""
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / f"{trusted}.crt"))
    assert ours(f"{url.replace(UNNAMED, host)}?{options}") == expected
