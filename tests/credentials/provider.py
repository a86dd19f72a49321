"""An OAuth server on loopback. Authlib makes every protocol decision; this only gives it tables."""

import logging
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from authlib.integrations.flask_oauth2 import AuthorizationServer, ResourceProtector
from authlib.oauth2 import rfc6749, rfc6750, rfc7009, rfc7636, rfc8628
from flask import Flask, request
from werkzeug.serving import make_server

USER = "ada"
METHODS = ["client_secret_basic", "client_secret_post", "none"]
SECRETS = {"public": None, "confidential": "the-client-secret"}


@dataclass
class Client(rfc6749.ClientMixin):
    id: str

    def get_client_id(self):
        return self.id

    def get_allowed_scope(self, scope):
        return scope or ""

    def check_redirect_uri(self, redirect_uri):
        return urlsplit(redirect_uri).hostname in ("127.0.0.1", "localhost")

    def check_client_secret(self, client_secret):
        return client_secret == SECRETS[self.id]

    def check_endpoint_auth_method(self, method, endpoint):
        return (method == "none") == (SECRETS[self.id] is None)

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return True


@dataclass
class Code(rfc6749.AuthorizationCodeMixin):
    redirect_uri: str
    scope: str
    code_challenge: str
    code_challenge_method: str

    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return self.scope


@dataclass
class Token(rfc6749.TokenMixin):
    issued: dict
    client: Client
    expired: bool = False
    revoked: bool = False

    def check_client(self, client):
        return client == self.client

    def get_scope(self):
        return self.issued.get("scope")

    def is_expired(self):
        return self.expired

    def is_revoked(self):
        return self.revoked

    def is_refresh_token_active(self):
        return not self.revoked


@dataclass
class Provider:
    url: str = ""
    tokens: list = field(default_factory=list)
    grants: list = field(default_factory=list)
    """The `grant_type` of each request for a token."""
    codes: dict = field(default_factory=dict)
    devices: dict = field(default_factory=dict)
    decisions: dict = field(default_factory=dict)
    """User code to whether the person approved."""
    consents: bool = True
    slow_downs: int = 0
    before_answering: object = None

    def find(self, value):
        return next((token for token in self.tokens if value in token.issued.values()), None)


def _app(provider):
    class CodeGrant(rfc6749.AuthorizationCodeGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = METHODS

        def save_authorization_code(self, code, request):
            asked = request.payload
            challenge = asked.data["code_challenge"], asked.data["code_challenge_method"]
            provider.codes[code] = Code(asked.redirect_uri, asked.scope, *challenge)

        def query_authorization_code(self, code, client):
            return provider.codes.pop(code, None)

        def delete_authorization_code(self, authorization_code):
            pass

        def authenticate_user(self, authorization_code):
            return USER

    class RefreshGrant(rfc6749.RefreshTokenGrant):
        TOKEN_ENDPOINT_AUTH_METHODS = METHODS
        INCLUDE_NEW_REFRESH_TOKEN = True

        def authenticate_refresh_token(self, refresh_token):
            token = provider.find(refresh_token)
            return token if token and not token.revoked else None

        def authenticate_user(self, refresh_token):
            return USER

        def revoke_old_credential(self, refresh_token):
            refresh_token.revoked = True

    class DeviceEndpoint(rfc8628.DeviceAuthorizationEndpoint):
        INTERVAL = 0.02

        def get_verification_uri(self):
            return f"{provider.url}/activate"

        def save_device_credential(self, client_id, scope, data):
            provider.devices[data["device_code"]] = rfc8628.DeviceCredentialDict(
                data, client_id=client_id, scope=scope, expires_at=time.time() + data["expires_in"]
            )

    class DeviceGrant(rfc8628.DeviceCodeGrant):
        def query_device_credential(self, device_code):
            return provider.devices.get(device_code)

        def query_user_grant(self, user_code):
            decided = user_code in provider.decisions
            return (USER, provider.decisions[user_code]) if decided else None

        def should_slow_down(self, credential):
            provider.slow_downs -= 1
            return provider.slow_downs >= 0

    class Revocation(rfc7009.RevocationEndpoint):
        CLIENT_AUTH_METHODS = METHODS

        def query_token(self, token_string, token_type_hint):
            return provider.find(token_string)

        def revoke_token(self, token, request):
            token.revoked = True

    class Validator(rfc6750.BearerTokenValidator):
        def authenticate_token(self, token_string):
            return provider.find(token_string)

    app = Flask(__name__)
    app.config["OAUTH2_REFRESH_TOKEN_GENERATOR"] = True
    server = AuthorizationServer(
        app,
        query_client=lambda name: Client(name) if name in SECRETS else None,
        save_token=lambda token, request: provider.tokens.append(Token(token, request.client)),
    )
    server.register_grant(CodeGrant, [rfc7636.CodeChallenge()])
    server.register_grant(RefreshGrant)
    server.register_grant(DeviceGrant)
    server.register_endpoint(DeviceEndpoint)
    server.register_endpoint(Revocation)
    protected = ResourceProtector()
    protected.register_token_validator(Validator())

    @app.get("/authorize")
    def authorize():
        grant = server.get_consent_grant(end_user=USER)
        user = USER if provider.consents else None
        return server.create_authorization_response(grant=grant, grant_user=user)

    @app.post("/token")
    def token():
        provider.grants.append(request.form["grant_type"])
        response = server.create_token_response()
        if provider.before_answering:
            provider.before_answering()
        return response

    @app.post("/<any(device_authorization, revocation):endpoint>")
    def other(endpoint):
        return server.create_endpoint_response(endpoint)

    @app.get("/me")
    @protected()
    def me():
        return {"name": USER}

    return app


@contextmanager
def running():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    provider = Provider()
    server = make_server("127.0.0.1", 0, _app(provider), threaded=True)
    provider.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield provider
    finally:
        server.shutdown()
        server.server_close()
