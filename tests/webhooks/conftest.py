from tests.webhooks.fixtures import hub_of, open_hub, sandbox  # noqa: F401
