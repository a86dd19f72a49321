"""A keyring in memory with Windows' size limit, which can be told to fail."""

from typing import ClassVar

from keyring.backend import KeyringBackend
from keyring.errors import PasswordSetError


class SmallKeyring(KeyringBackend):
    priority = 1
    held: ClassVar = {}
    hooks: ClassVar = []
    """Each is called with the name of every operation, before it runs."""

    @classmethod
    def environ(cls):
        return {"PYTHON_KEYRING_BACKEND": f"{__name__}.{cls.__name__}"}

    @classmethod
    def reset(cls):
        cls.held.clear()
        cls.hooks.clear()

    def get_password(self, service, username):
        self._before("get")
        return self.held.get(service)

    def set_password(self, service, username, password):
        self._before("set")
        if len(password.encode("utf-16-le")) > 2560:
            raise PasswordSetError("too long")
        self.held[service] = password

    def delete_password(self, service, username):
        self._before("delete")
        del self.held[service]

    def _before(self, operation):
        for hook in list(self.hooks):
            hook(operation)
