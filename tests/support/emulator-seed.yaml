# Acme, the made-up company, for the emulator. Every name and token is made up.
tokens:
  ghp_emulated_ada: { login: ada, scopes: [repo, user, workflow, "read:org"] }
  ghp_emulated_grace: { login: grace, scopes: [repo, user] }

github:
  users:
    - { login: ada, name: Ada, email: ada@example.com }
    - { login: grace, name: Grace, email: grace@example.com }
  orgs:
    - login: acme
      name: Acme
      members: [{ login: ada, role: admin }, { login: grace, role: member }]
  repos:
    - { owner: acme, name: site, language: Python, auto_init: true }
    - { owner: ada, name: notes, auto_init: true }

slack:
  team: { name: Acme, domain: acme }
  users:
    - { name: ada, real_name: Ada, email: ada@example.com }
    - { name: grace, real_name: Grace, email: grace@example.com }
  channels: [{ name: general }, { name: builds }, { name: eng }]
  strict_scopes: true
  tokens:
    - token: xoxb-emulated-ada
      user: ada
      scopes: [
        "bookmarks:read", "bookmarks:write", "channels:history", "channels:join", "channels:manage",
        "channels:read", "chat:write", "files:read", "files:write", "groups:history", "groups:read",
        "groups:write", "im:history", "im:read", "im:write", "mpim:history", "mpim:read",
        "mpim:write", "pins:read", "pins:write", "reactions:read", "reactions:write", "team:read",
        "users.profile:read", "users:read", "users:read.email",
      ]
    - token: xoxb-emulated-grace
      user: grace
      scopes: ["channels:history", "channels:read", "users:read"]

linear:
  organization: { name: Acme, url_key: acme }
  users:
    - { name: Ada, email: ada@example.com, admin: true }
    - { name: Grace, email: grace@example.com }
  teams: [{ key: ENG, name: Engineering }]
  tokens:
    - { token: lin_api_emulated_ada, user: ada@example.com, scopes: [read, write] }
    - { token: lin_api_emulated_grace, user: grace@example.com, scopes: [read] }
