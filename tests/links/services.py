"""PostgreSQL, nginx and a sign-in provider on loopback. The first two run unprivileged."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from operator import attrgetter, itemgetter
from pathlib import Path

from cutline.paths import HOME
from tests.browser.driver import PATIENCE, Server

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
UNPRIVILEGED = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] * IS_ROOT


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory() as name:
        if IS_ROOT:
            shutil.chown(name, "nobody")
        yield Path(name)


@contextmanager
def postgresql(absent, certificate=None):
    """Gives the URL of an empty database. `certificate` is a PEM file that has its key too."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        absent("Install Debian's postgresql package.")
    with _folder() as folder:
        (folder / "password").write_text("open-sesame")
        options = ["--no-sync", "--username=cutline", "--auth=scram-sha-256", "--pwfile=password"]
        create = [*UNPRIVILEGED, initdb, "data", "--encoding=UTF8", "--locale=C", *options]
        subprocess.run(create, cwd=folder, check=True, capture_output=True)
        serve = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", "{port}"]
        if certificate:
            (folder / "server.pem").write_bytes(certificate.read_bytes())
            copy = ["install", "-m", "600", "server.pem", "data"]
            subprocess.run([*UNPRIVILEGED, *copy], cwd=folder, check=True)
            serve += ["-l", "--ssl_cert_file=server.pem", "--ssl_key_file=server.pem"]
        with Server([*UNPRIVILEGED, *serve, "-k", "", "-F"], cwd=folder) as server:
            try:
                ready = [initdb.with_name("pg_isready"), "-qh", "127.0.0.1", "-p", str(server.port)]
                deadline = time.monotonic() + PATIENCE
                while subprocess.run(ready).returncode and time.monotonic() < deadline:
                    time.sleep(0.05)
                yield f"postgresql://cutline:open-sesame@127.0.0.1:{server.port}/postgres"
            finally:
                server.process.send_signal(signal.SIGQUIT)  # takes its children along
                server.process.wait()


def psql(url, statement):
    """What libpq makes of the address: the statement's answer, or None if it is refused."""
    done = subprocess.run(["psql", "-XAtwc", statement, url], capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()


def shipped_site(replicas):
    """With its addresses changed, and a shorter wait before a failed replica is tried again."""
    site = (HOME / "deploy" / "nginx.conf").read_text()
    for number, replica in enumerate(replicas, 1):
        site = site.replace(f"replica-{number}:8501", f"127.0.0.1:{replica.port} fail_timeout=1s")
    return site


@contextmanager
def nginx(absent, site):
    """`site` listens on 8080, for which a free port is put."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not program:
        absent("Install Debian's nginx package.")
    with _folder() as folder:
        proxy = Server([*UNPRIVILEGED, program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        site = site.replace("listen 8080", f"listen 127.0.0.1:{proxy.port}")
        proxy.access_log = folder / "access.log"
        site = site.replace("/var/log/nginx/access.log", str(proxy.access_log))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ {paths}\n{site} }}"
        )
        with proxy:
            yield proxy


@contextmanager
def oidc_provider(patch, users):
    """Gives the issuer's URL. `users` has each one's claims, by name.

    A user's ID token is issued `hours_ago`, and lacks the claims in `withheld`, as Okta's does.
    """
    from authlib.oauth2.rfc6749 import OAuth2Request
    from authlib.oidc.core import OpenIDCode
    from oidc_provider_mock import User, _app, run_server_in_thread

    # The mock's last release for Python 3.11 needs what Authlib 1.10 dropped.
    for name in ("redirect_uri", "data"):
        patch.setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    for name, part in {
        "get_client_claims": lambda config: {"iss": config["iss"]},
        "resolve_client_private_key": itemgetter("key"),
    }.items():
        patch.setattr(OpenIDCode, name, lambda self, _, part=part: part(self.get_jwt_config(None)))

    def in_id_token(_, user, scope, claims=None):
        known = {"sub": user.sub, **user.claims}
        return {name: known[name] for name in known.keys() - known.get("withheld", ())}

    def dated(self, request, usual=OpenIDCode.get_compatible_claims):
        claims = usual(self, request)
        return claims | {"iat": claims["iat"] - 3600 * request.user.claims.get("hours_ago", 0)}

    patch.setattr(_app.OpenIDCode, "generate_user_info", in_id_token)
    patch.setattr(_app.OpenIDCode, "get_compatible_claims", dated)
    users = [User(sub=name, claims=claims) for name, claims in users.items()]
    with run_server_in_thread(user_claims=users) as running:
        yield f"http://127.0.0.1:{running.server_port}"
