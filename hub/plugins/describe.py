"""Reads a loaded connector type into its manifest, and checks an entry against it."""

from collections.abc import Mapping
from typing import get_args

from pydantic import SecretStr, ValidationError

from hub.base import validation
from hub.base.errors import ConfigurationError, did_you_mean
from hub.base.json import Json
from hub.config import Entry
from hub.config.fields import DISCOVERY_FIELDS, Field
from hub.plugins.manifest import Manifest, Spec
from hub.plugins.signatures import lean, signature_of
from hub.sdk import Change, Connector, Settings
from hub.sdk.declarations import check_annotation, check_body, return_hint
from hub.sdk.operations import Operation

FIELDS = {"type": "array", "items": {"type": "string"}}


def describe(connector: Connector) -> Manifest:
    """A connector's manifest. Raises if one of its operations is declared wrongly."""
    if (
        dispatch := connector.dispatch
    ):  # The host never applies what a discovered operation returns.
        check_annotation(dispatch, return_hint(dispatch), applied=False)
        check_body(dispatch)
    auth, fields = connector.auth, connector.settings.model_fields
    schema = lean(connector.settings.model_json_schema())
    for key, (kind, description) in (stated := _discovery_fields(connector)).items():
        schema.setdefault("properties", {})[key] = {"description": description, **kind.schema}
    return Manifest(
        type=connector.type,
        title=connector.title or connector.type,
        base_url=connector.base_url,
        api_path=connector.api_path,
        url_setting=connector.url_setting,
        credential_field=auth.field,
        credential_required=auth.required,
        token_page=auth.token_page,
        token_kinds=dict(auth.kinds or {}),
        settings_schema=schema,
        secrets=[
            field.alias or name
            for name, field in fields.items()
            if SecretStr in (field.annotation, *get_args(field.annotation))
        ],
        nikcli_fields=None if connector.nikcli_fields is None else sorted(connector.nikcli_fields),
        discovers=connector.discover is not None,
        discovery_fields=list(stated),
        login_setting=auth.login_setting,
        has_source=connector.source is not None,
        specs=[_spec(name, operation) for name, operation in connector.operations.items()],
    )


def _discovery_fields(connector: Connector) -> dict[str, Field]:
    """A plugin's own setting of the same name keeps its meaning."""
    own = {field.alias or name for name, field in connector.settings.model_fields.items()}
    return {
        k: field for k, field in DISCOVERY_FIELDS.items() if connector.discover and k not in own
    }


def _spec(name: str, operation: Operation) -> Spec:
    signature = signature_of(operation.function)
    if signature.returns_change:  # Its annotation may not have been readable when it was declared.
        check_annotation(operation.function, Change, applied=operation.writes)
    schema = signature.schema()
    if "fields" in schema["properties"]:
        raise TypeError(f"{name} has a parameter called fields, which the host keeps for itself")
    if not operation.writes and not signature.returns_text:
        schema["properties"]["fields"] = FIELDS
    return Spec(
        name=name,
        description=signature.description,
        schema=schema,
        writes=operation.writes,
        destructive=operation.destructive,
        idempotent=operation.idempotent,
        core=operation.core,
        common=operation.common,
        scopes=list(operation.scopes),
        needs=operation.needs,
        keywords=operation.keywords,
        open_ended=operation.open_ended,
    )


def read_settings(connector: Connector, entry: Entry, secrets: Mapping[str, Json]) -> Settings:
    """The entry's own fields as the plugin's model. A fault names its file, line and key."""
    fields = {**entry.extras, **secrets}
    for key, (kind, _) in _discovery_fields(connector).items():
        if key in fields and kind.read(fields.pop(key)) is None:
            message = f"{entry.where(key)}: connectors.{entry.name}.{key}: This must be"
            raise ConfigurationError(f"{message} {kind.expected}.")
    try:
        return connector.settings.model_validate(fields, context={"folder": entry.folder})
    except ValidationError as error:
        fault = validation.first_fault(error)
        key = str(fault["loc"][0]) if fault["loc"] else "type"
        names = [field.alias or name for name, field in connector.settings.model_fields.items()]
        names += ["enabled", "description", "token", "baseUrl", "timeout", "readOnly", "resources"]
        names += _discovery_fields(connector)
        unknown = fault["type"] == "extra_forbidden"
        reason = validation.reason(fault)
        if unknown and key in ("watch", "pollSeconds"):
            reason = f"A {connector.type} connector cannot poll for events."
        elif unknown:
            reason = f"This is not a field of a {connector.type} connector."
        missing = fault["type"] == "missing"
        fix_hint = missing and f"Run: nikhub config set connectors.{entry.name}.{key} VALUE"
        raise ConfigurationError(
            f"{entry.where(key)}: connectors.{entry.name}.{key}: {reason}",
            hint=(unknown and did_you_mean(key, names)) or fix_hint or "See: nikhub config schema",
        ) from None
