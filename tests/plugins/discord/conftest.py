from tests.webhooks.fixtures import hub_of, open_hub  # noqa: F401
