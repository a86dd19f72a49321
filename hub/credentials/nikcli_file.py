"""Logins in `connectors-auth.json`, which nikcli reads and writes too.

Secrets stand in nikcli's own fields. What else we know stands in the same record under `nikhub`,
which nikcli ignores and keeps, even when it replaces the token. So each note names the token
that it is about.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hub.base.json import digest
from hub.credentials.files import PrivateFile, table
from hub.credentials.logins import (
    CREDENTIAL_FIELDS,
    RENEWAL_FIELDS,
    Login,
    logins_in,
    renewal_fields,
)

NOTES = "nikhub"


class NikcliFile:
    def __init__(self, folder: Path) -> None:
        self.file = PrivateFile(folder / "connectors-auth.json")
        self.place = str(self.file.path)

    def names(self) -> set[str]:
        return set(self.file.read())

    def get(self, name: str, field: str) -> Login | None:
        logins = self.logins(name)
        fields = (field, *CREDENTIAL_FIELDS) if field in CREDENTIAL_FIELDS else (field,)
        return next((logins[field] for field in fields if field in logins), None)

    def logins(self, name: str) -> dict[str, Login]:
        record = table(self.file.read(), name)
        found = {}
        for field, login in logins_in(record).items():
            note = table(table(record, NOTES), field)
            if note.get("about") == digest(login.value):
                refresh_token = login.refresh_token or note.get("refreshToken")
                login = Login.of(login.value, refresh_token, note, self.place)
            elif note.get("beside") == digest(login.refresh_token):
                # nikcli replaced our token, and left what would renew the old account.
                login = Login(login.value, key=login.key)
            found[field] = replace(login, place=self.place)
        return found

    def put(self, name: str, logins: Mapping[str, Login]) -> None:
        content = self.file.read()
        record = table(content, name)
        notes = table(record, NOTES)
        if any(field in CREDENTIAL_FIELDS for field in logins):
            for field in CREDENTIAL_FIELDS + RENEWAL_FIELDS:
                record.pop(field, None)
                notes.pop(field, None)
        for field, login in logins.items():
            record[field] = login.value
            notes[field] = {"about": digest(login.value), **login.facts()}
            if field in CREDENTIAL_FIELDS:
                record.update(renewal_fields(login))
                notes[field]["beside"] = digest(login.refresh_token)
            elif login.refresh_token:
                notes[field]["refreshToken"] = login.refresh_token
        self.file.write(content)

    def remove(self, name: str) -> bool:
        content = self.file.read()
        if name not in content:
            return False
        del content[name]
        self.file.write(content)
        return True
