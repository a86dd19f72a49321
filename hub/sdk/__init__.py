"""All that a plugin sees. See docs/plugins.md."""

from hub.base.errors import (
    AuthError,
    ConfigurationError,
    Conflict,
    HubError,
    InvalidInput,
    NetworkError,
    NotFound,
    OutcomeUnknown,
    PermissionDenied,
    RateLimited,
    ToolError,
    Unavailable,
)
from hub.base.json import Json, digest, dumps, loads, mend_surrogates
from hub.sdk.auth import Auth, Identity, Quota, Token, bearer
from hub.sdk.changes import Change, Undo
from hub.sdk.connector import API_VERSION, Arguments, Connector
from hub.sdk.context import Audience, Context, Image
from hub.sdk.flows import AppSettings, AppTokens, CliLogin, Flows, OAuth, OAuthSettings, Revocation
from hub.sdk.hooks import hookimpl
from hub.sdk.http import Reply, Request, check_status
from hub.sdk.names import choose
from hub.sdk.operations import IMMUTABLE, LIVE, Discovered, Each, Resource, nothing
from hub.sdk.paging import BodyCursor, NextUrl, Page, PageNumber, Pager
from hub.sdk.sandbox import Sandbox, Visit, answer
from hub.sdk.settings import Secret, Settings
from hub.sdk.views import Record, View, dig

__all__ = [
    "API_VERSION",
    "IMMUTABLE",
    "LIVE",
    "AppSettings",
    "AppTokens",
    "Arguments",
    "Audience",
    "Auth",
    "AuthError",
    "BodyCursor",
    "Change",
    "CliLogin",
    "ConfigurationError",
    "Conflict",
    "Connector",
    "Context",
    "Discovered",
    "Each",
    "Flows",
    "HubError",
    "Identity",
    "Image",
    "InvalidInput",
    "Json",
    "NetworkError",
    "NextUrl",
    "NotFound",
    "OAuth",
    "OAuthSettings",
    "OutcomeUnknown",
    "Page",
    "PageNumber",
    "Pager",
    "PermissionDenied",
    "Quota",
    "RateLimited",
    "Record",
    "Reply",
    "Request",
    "Resource",
    "Revocation",
    "Sandbox",
    "Secret",
    "Settings",
    "Token",
    "ToolError",
    "Unavailable",
    "Undo",
    "View",
    "Visit",
    "answer",
    "bearer",
    "check_status",
    "choose",
    "dig",
    "digest",
    "dumps",
    "hookimpl",
    "loads",
    "mend_surrogates",
    "nothing",
]
